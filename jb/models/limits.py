"""Limits on concurrent requests and on cost."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from jb.config import ModelSettings
from jb.errors import JbError, JobPausedError
from jb.models.base import ModelInfo
from jb.records import Reply


class ConcurrencyLimiter:
    """Allows `concurrency` requests per machine, or one if several of `models` share that machine."""

    def __init__(self, models: Iterable[ModelInfo]) -> None:
        machines: dict[str, dict[str, int]] = defaultdict(dict)
        for info in models:
            machines[info.machine][info.identity] = info.settings.concurrency
        limits = dict.fromkeys(machines, 1)
        for machine, concurrency_by_model in machines.items():
            if len(concurrency_by_model) == 1:
                [limits[machine]] = concurrency_by_model.values()
        self.max_concurrency = sum(limits.values())
        self._slots = {name: threading.Semaphore(limit) for name, limit in limits.items()}

    @contextmanager
    def acquire_slot(self, info: ModelInfo) -> Iterator[None]:
        """Block until the machine of `info` has a free slot, and hold it."""
        if info.machine not in self._slots:  # a custom supervisor may call a model that the study does not list
            self._slots.setdefault(info.machine, threading.Semaphore(info.settings.concurrency))
        with self._slots[info.machine]:
            yield


class CostLimiter:
    """Tracks cumulative cost in USD. Requests in flight are not cancelled at the limit.

    Args:
        max_cost: The limit, or None for no limit.
        setting: The name of the setting that holds the limit, for messages.
        error_type: What `check_limit` raises.
    """

    def __init__(
        self, max_cost: float | None, setting: str = "max_cost", error_type: type[JbError] = JobPausedError
    ) -> None:
        self.max_cost = max_cost
        self.total_cost = 0.0
        self._setting = setting
        self._error_type = error_type
        self._models_without_cost: set[tuple[str, ModelSettings]] = set()
        self._lock = threading.Lock()

    def get_denial_reason(self, model: ModelInfo) -> str | None:
        """Return why the limit forbids another request to `model`, or None if it does not."""
        is_billable = model.hosted or bool(model.settings.price_in)
        if self.max_cost is None or not is_billable:
            return None
        if self.total_cost >= self.max_cost:
            return f"Cost limit reached: ${self.total_cost:.4f} spent, {self._setting}={self.max_cost:g}. Raise it."
        if (model.name, model.settings) in self._models_without_cost:
            return (
                f"Cannot enforce {self._setting}: model {model.name!r} reports no cost. "
                f"Set price_in and price_out in jb.toml, or pass {self._setting}=None."
            )
        return None

    def check_limit(self, model: ModelInfo) -> None:
        """Raise `error_type` if the limit forbids another request to `model`."""
        if reason := self.get_denial_reason(model):
            raise self._error_type(reason)

    def record_reply(self, model: ModelInfo, reply: Reply) -> None:
        """Count the cost of `reply`, or record that `model` reports none."""
        if reply.cost is None:
            self._models_without_cost.add((model.name, model.settings))
        else:
            self.add_cost(reply.cost)

    def add_cost(self, cost: float) -> None:
        """Count `cost`, which may have been incurred in another process or before a resume."""
        with self._lock:
            self.total_cost += cost

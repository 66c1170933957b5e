"""Runs tasks in the processes of an executor."""

import pickle
from functools import lru_cache
from typing import NamedTuple

lazy import cloudpickle

from jb.config import load_config
from jb.errors import JbError
from jb.models.cache import CacheEntry
from jb.storage.files import generate_id
from jb.study.execution.task_runner import TaskRunner
from jb.study.execution.tasks import ArmResult, Task, TaskContext


class RemoteResult(NamedTuple):
    results: list[ArmResult]
    cache_entries: dict[str, CacheEntry]
    error: JbError | None


class RemoteRunner:
    """A serialized `TaskContext`. Each process deserializes it once, and returns everything that must be stored."""

    def __init__(self, context: TaskContext) -> None:
        self._id = generate_id()
        self._payload = cloudpickle.dumps(context)

    def run_task(self, task: Task, total_cost: float) -> RemoteResult:
        runner = self._load_runner(self._id, self._payload)
        runner.cost_limiter.add_cost(max(0.0, total_cost - runner.cost_limiter.total_cost))
        results: list[ArmResult] = []
        new_entries: dict[str, CacheEntry] = {}
        try:
            for result in runner.run_task(task, new_entries.__setitem__):
                results.append(result)
        except JbError as error:
            return RemoteResult(results, new_entries, error)
        return RemoteResult(results, new_entries, None)

    @staticmethod
    @lru_cache(maxsize=1)
    def _load_runner(runner_id: str, payload: bytes) -> TaskRunner:
        """`runner_id` is part of the cache key, so that a later study never inherits this one's state."""
        return TaskRunner(pickle.loads(payload), load_config())

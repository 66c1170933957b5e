"""Measures the time of a custom supervisor, whose own work appears in no `Call` event."""

import time

from jb.agent.protocols import Supervisor
from jb.models.client import ModelClient
from jb.records import Call, Checkpoint, Review, Step


class TimedSupervisor:
    """`seconds` totals the reviews that call no model. A review that calls one is charged the time of its calls."""

    def __init__(self, supervisor: Supervisor) -> None:
        self.name = supervisor.name
        self.screens = supervisor.screens
        self.checks = supervisor.checks
        self.seconds = 0.0
        self._supervisor = supervisor

    def review(self, checkpoint: Checkpoint, client: ModelClient) -> Step[Review]:
        start_time = time.perf_counter()
        step = self._supervisor.review(checkpoint, client)
        has_called_model = False
        try:
            while True:
                event = next(step)
                has_called_model = has_called_model or isinstance(event, Call)
                yield event
        except StopIteration as end:
            return end.value
        finally:
            if not has_called_model:
                self.seconds += time.perf_counter() - start_time

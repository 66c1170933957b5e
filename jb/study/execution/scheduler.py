"""Schedules the pending rows of a study, on threads or on an executor."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from functools import partial
from itertools import product
from typing import NamedTuple

from tqdm.auto import tqdm

from jb.study.arms import Arm
from jb.study.datasets.questions import Question
from jb.study.execution.coordinator import Coordinator
from jb.study.execution.remote import RemoteRunner
from jb.study.execution.tasks import ArmResult, Task

LIVE_BLOCK_SIZE = 5  # uncached arms alternate after this many questions, so none reuses a prefix and drift is shared
CACHED_BLOCK_SIZE = 20  # with the response cache, `closed_book` runs after this many questions
MAX_REMOTE_TASKS = 64


class ScheduledTask(NamedTuple):
    """A task, with the unredacted question that stays in this process."""

    question: Question
    repeat: int
    task: Task


class Scheduler:
    def __init__(self, coordinator: Coordinator, questions: list[Question]) -> None:
        self._coordinator = coordinator
        self._questions = questions
        self._plan = coordinator.plan
        self._store = coordinator.store
        self._task_runner = coordinator.task_runner
        self._completed_keys = {key for key, row in self._store.read_rows().items() if not row["outage"]}
        self._stop_event = threading.Event()
        self._cost_limiter = self._task_runner.cost_limiter
        for entries in coordinator.cache_entries.values():
            self._cost_limiter.add_cost(sum(entry.get("cost") or 0.0 for entry in entries.values()))

    @property
    def pending_count(self) -> int:
        return self._plan.rows - len(self._completed_keys)

    def run_pending_tasks(self, executor: Executor | None, progress: bool) -> None:
        """Random arms go last, as they need their supervisor's rate."""
        plan = self._plan
        stages = ([arm for arm in plan.arms if (arm.kind == "random") == is_random] for is_random in (False, True))
        show_progress = progress and self.pending_count
        with tqdm(
            total=plan.rows,
            initial=len(self._completed_keys),
            unit=" runs",
            smoothing=0,
            mininterval=1,
            disable=not show_progress,
        ) as self._progress_bar:
            for arms in stages:
                if executor:
                    self._run_on_executor(executor, arms)
                else:
                    self._run_locally(arms)

    def _run_locally(self, arms: list[Arm]) -> None:
        """Use a thread per concurrent call, so that a review overlaps with the next question's draft."""

        def run_task(scheduled: ScheduledTask) -> None:
            on_cache_entry = partial(self._coordinator.store_cache_entry, scheduled.question)
            for result in self._task_runner.run_task(scheduled.task, on_cache_entry):
                self._store_result(scheduled, result)
                if self._stop_event.is_set():
                    return

        thread_count = self._task_runner.backends.limiter.max_concurrency
        if thread_count > 1:
            thread_count += 1  # keeps every slot busy while one thread runs tools
        with ThreadPoolExecutor(thread_count) as pool:
            self._run_tasks(
                arms, thread_count, lambda task: pool.submit(run_task, task), lambda task, future: future.result()
            )

    def _run_on_executor(self, executor: Executor, arms: list[Arm]) -> None:
        remote_runner = RemoteRunner(self._task_runner.context)

        def collect_result(scheduled: ScheduledTask, future: Future) -> None:
            results, entries, error = future.result()
            for key, entry in entries.items():
                self._cost_limiter.add_cost(entry.get("cost") or 0.0)
                self._coordinator.store_cache_entry(scheduled.question, key, entry)
            for result in results:
                self._store_result(scheduled, result)
            if error:
                raise error

        is_hosted = any(info.hosted for info in self._plan.models.values())  # few at once: limits overshoot
        max_running = self._task_runner.backends.limiter.max_concurrency if is_hosted else MAX_REMOTE_TASKS
        self._run_tasks(
            arms,
            max_running,
            lambda scheduled: executor.submit(remote_runner.run_task, scheduled.task, self._cost_limiter.total_cost),
            collect_result,
        )

    def _run_tasks(
        self,
        arms: list[Arm],
        max_running: int,
        submit_task: Callable[[ScheduledTask], Future],
        collect_result: Callable[[ScheduledTask, Future], None],
    ) -> None:
        """After an error, submit no further task but still collect the running ones."""
        tasks, running, errors = self._generate_tasks(arms), dict[Future, ScheduledTask](), list[Exception]()
        try:
            while True:
                while not errors and len(running) < max_running and (task := next(tasks, None)):
                    running[submit_task(task)] = task
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    try:
                        collect_result(running.pop(future), future)
                    except Exception as error:
                        errors.append(error)
        except KeyboardInterrupt:
            self._stop_event.set()
            for future in running:
                future.cancel()
            raise
        if errors:
            raise errors[0]

    def _generate_tasks(self, arms: list[Arm]) -> Iterator[ScheduledTask]:
        rates = {arm: self._compute_more_work_rate(arm) for arm in arms if arm.kind == "random"}
        if self._plan.memo:
            groups, block_size = _group_arms_by_prefix(arms), CACHED_BLOCK_SIZE
        else:
            groups, block_size = [[arm] for arm in arms], LIVE_BLOCK_SIZE
        blocks = [self._questions[start : start + block_size] for start in range(0, len(self._questions), block_size)]
        for repeat, block, group in product(range(self._plan.repeats), blocks, groups):
            for question in block:
                pending_arms = [
                    arm
                    for arm in group
                    if (question.id, arm.name, arm.budget_label, repeat) not in self._completed_keys
                ]
                if pending_arms:
                    task = self._coordinator.create_task(question, repeat, pending_arms, rates)
                    yield ScheduledTask(question, repeat, task)

    def _compute_more_work_rate(self, control: Arm) -> float:
        """Return the `more_work` verdicts of the control's supervisor per reviewed draft."""
        names = {
            arm.name for arm in self._plan.arms if arm.kind == "supervisor" and arm.supervisor == control.supervisor
        }
        rows = [
            row
            for row in self._store.read_rows().values()
            if row["arm"] in names and row["budget"] == control.budget_label and not row["outage"]
        ]
        return sum(row["more_work"] for row in rows) / max(1, sum(row["draft_reviews"] for row in rows))

    def _store_result(self, scheduled: ScheduledTask, result: ArmResult) -> None:
        self._coordinator.store_result(scheduled.question, scheduled.repeat, scheduled.task, result)
        self._progress_bar.update()


def _group_arms_by_prefix(arms: list[Arm]) -> list[list[Arm]]:
    """Order the arms to minimize prefix-cache warm-up. The order affects no measured time.

    `self_review` continues from the draft of `alone`, and `closed_book` has no prefix in common with the rest.
    """
    ordered = sorted(arms, key=lambda arm: arm.kind not in ("alone", "self_review"))
    return [
        [arm for arm in ordered if (arm.kind == "closed_book") == is_closed_book] for is_closed_book in (False, True)
    ]

"""Budget accounting. Only the controller grants operations and revisions."""

from typing import Literal

from jb.errors import RunStoppedError
from jb.models.base import ModelInfo
from jb.models.limits import CostLimiter
from jb.records import Budget, Call, Checkpoint, Decision, Event, Operation, Review

MAX_FRUITLESS_CALLS = 2  # in a row; the worker must then answer


class Controller:
    """Counts what a run has spent, and decides what it may spend next.

    Args:
        budget: The limits of the run.
        worker: The worker's model, whose next call the cost limit must allow.
        reviews_batches: Whether a supervisor reviews the evidence before each batch after the first.
    """

    def __init__(self, budget: Budget, worker: ModelInfo, reviews_batches: bool) -> None:
        self.budget = budget
        self.cost_limiter = CostLimiter(budget.cost, "budget.cost", RunStoppedError)
        self.operation_count = self.batch_count = self.draft_count = self.turn_count = self.token_count = 0
        self.elapsed_seconds = 0.0
        self._worker = worker
        self._reviews_batches = reviews_batches
        self._operations_left_in_batch = 0
        self._fruitless_call_count = 0
        self._next_batch: Literal["granted", "undecided", "denied"] = "granted"  # the first needs no permission

    def record_event(self, event: Event) -> None:
        if isinstance(event, Call):
            self.token_count += event.reply.prompt_tokens + event.reply.completion_tokens
            self.elapsed_seconds += event.reply.seconds
            if event.role == "worker":
                self.turn_count += 1
        elif isinstance(event, Operation):
            self.elapsed_seconds += event.result.seconds
        elif isinstance(event, Checkpoint) and event.draft is not None:
            self.draft_count += 1

    def record_worker_call(self, *, is_fruitless: bool, is_repeat: bool) -> None:
        """Track consecutive calls that found nothing. One repeat reaches the limit."""
        if is_repeat:
            self._fruitless_call_count = MAX_FRUITLESS_CALLS
        elif is_fruitless:
            self._fruitless_call_count += 1
        else:
            self._fruitless_call_count = 0

    def can_offer_tools(self) -> bool:
        """Return whether the worker may ask for an operation. The last turn is reserved for the answer."""
        has_operation = self._operations_left_in_batch > 0 or self._can_open_batch()
        is_progressing = self._fruitless_call_count < MAX_FRUITLESS_CALLS
        return has_operation and is_progressing and self.turn_count + 1 < self.budget.turns

    def needs_batch_review(self) -> bool:
        """Return whether the next operation would open a batch that the supervisor has not yet been asked about."""
        is_batch_due = not self._operations_left_in_batch and self._has_unused_batch()
        return self._reviews_batches and is_batch_due and self._next_batch == "undecided"

    def acquire_operation(self) -> bool:
        """Deduct one operation from the budget. Return False if none is available."""
        is_batch_due = not self._operations_left_in_batch or self._next_batch == "granted"
        if is_batch_due and self._can_open_batch():
            self.batch_count += 1
            self._operations_left_in_batch = self.budget.ops_per_batch
            self._next_batch = "undecided"
        if not self._operations_left_in_batch:
            return False
        self._operations_left_in_batch -= 1
        self.operation_count += 1
        return True

    def check_limits(self, include_turns: bool = False) -> None:
        """Raise RunStoppedError if a limit forbids another model call."""
        if reason := self._get_exceeded_limit(include_turns):
            raise RunStoppedError(reason)

    def decide_more_work(self, checkpoint: Checkpoint, review: Review, *, has_new_information: bool) -> Decision:
        """Grant or deny a `more_work` verdict. A grant permits one more batch of tool calls."""
        if reason := self._get_denial_reason(checkpoint, review, has_new_information):
            return Decision(granted=False, reason=reason)
        self._next_batch = "granted"
        self._fruitless_call_count = 0
        return Decision(granted=True)

    def decide_next_batch(self, review: Review) -> Decision:
        """Grant the batch that the worker asks for, unless the supervisor accepts the evidence as it is."""
        if review.verdict == "accept":
            self._next_batch = "denied"
            return Decision(granted=False, reason="The supervisor finds the evidence sufficient.")
        self._next_batch = "granted"
        return Decision(granted=True)

    def _get_denial_reason(self, checkpoint: Checkpoint, review: Review, has_new_information: bool) -> str | None:
        if checkpoint.draft is None:  # the first draft is still due, so only a suggested call costs anything extra
            if review.lead is None:
                return "The supervisor suggested no tool call."
            if not (self._operations_left_in_batch or self._has_unused_batch()):
                return "No operation is left."
        elif self.draft_count > self.budget.revisions:
            return "No revision is left."
        elif not has_new_information:
            return "There is nothing new to work from."
        return self._get_exceeded_limit(include_turns=True) or self.cost_limiter.get_denial_reason(self._worker)

    def _has_unused_batch(self) -> bool:
        return self.batch_count < self.budget.batches and self.budget.ops_per_batch > 0

    def _can_open_batch(self) -> bool:
        return self._next_batch != "denied" and self._has_unused_batch()

    def _get_exceeded_limit(self, include_turns: bool) -> str | None:
        usage = [
            ("tokens", self.token_count, self.budget.tokens),
            ("seconds", self.elapsed_seconds, self.budget.seconds),
        ]
        if include_turns:
            usage.append(("turns", self.turn_count, self.budget.turns))
        for name, used, limit in usage:
            if limit is not None and used >= limit:
                return f"Limit reached: budget.{name}={limit:g}."
        return None

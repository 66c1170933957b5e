"""The supervised loop.

question -> controller -> worker researches, drafts -> checkpoint -> supervisor -> ACCEPT -> answer
                ^                                                        |
                +------------------- MORE WORK, if budget is left -------+
"""

from collections.abc import Iterator
from copy import replace
from dataclasses import dataclass, field

from jb.agent.controller import Controller
from jb.agent.coverage import format_coverage_notice
from jb.agent.final_answer import select_final_answer, select_interrupted_answer
from jb.agent.protocols import Supervisor
from jb.agent.worker import Worker
from jb.errors import ModelError, RunStoppedError
from jb.models.client import ModelClient
from jb.models.tool_calls import parse_assistant_message
from jb.records import Call, Checkpoint, Event, Finished, Review, Step
from jb.storage.runs import Round

MAX_REPORTED_CITATION_ERRORS = 5


@dataclass
class SupervisedLoop:
    worker: Worker
    supervisor: Supervisor | None
    controller: Controller
    client: ModelClient
    drafts: list[Round] = field(default_factory=list)

    def generate_events(self) -> Iterator[Event]:
        """Yield the events of one run. However it ends, the last one is `Finished`."""
        last_event = None
        try:
            for last_event in self._research_question():
                self.controller.record_event(last_event)
                yield last_event
            yield self._finish_run(select_final_answer(self.drafts))
        except (RunStoppedError, ModelError, KeyboardInterrupt) as error:
            if not self.drafts and not isinstance(error, ModelError):
                yield from self._keep_partial_draft(last_event)
            yield self._finish_run(select_interrupted_answer(self.drafts, error))
            if isinstance(error, KeyboardInterrupt):
                raise  # an enclosing job must stop too

    def _research_question(self) -> Step[None]:
        yield from self.worker.run_initial_search()
        yield from self._screen_evidence()
        while True:
            draft = yield from self.worker.generate_draft()
            checkpoint = self.worker.create_checkpoint(draft)
            yield checkpoint
            if draft is None:
                yield from self._request_next_batch(checkpoint)
                continue
            self.drafts.append(Round(checkpoint))
            if self.supervisor is None:
                return

            review = yield from review_checkpoint(self.supervisor, checkpoint, self.client)
            yield review
            self.drafts[-1] = Round(checkpoint, review)

            is_granted = yield from self._request_more_work(checkpoint, review)
            if not is_granted:
                return
            yield from self.worker.apply_review(review)

    def _screen_evidence(self) -> Step[None]:
        """Before the first draft, let the supervisor select the evidence or ask for more of it."""
        if not (self.supervisor and self.supervisor.screens and self.worker.supports_screening):
            return
        is_granted = True
        while is_granted:
            checkpoint = self.worker.create_checkpoint(None)
            yield checkpoint
            review = yield from review_checkpoint(self.supervisor, checkpoint, self.client)
            yield review
            is_granted = yield from self._request_more_work(checkpoint, review)
            yield from self.worker.apply_review(review if is_granted else replace(review, lead=None))

    def _request_next_batch(self, checkpoint: Checkpoint) -> Step[None]:
        assert self.supervisor
        review = yield from review_checkpoint(self.supervisor, checkpoint, self.client)
        yield review
        yield self.controller.decide_next_batch(review)

    def _request_more_work(self, checkpoint: Checkpoint, review: Review) -> Step[bool]:
        if review.verdict != "more_work":
            return False
        has_new_information = self.worker.has_new_information(review)
        decision = self.controller.decide_more_work(checkpoint, review, has_new_information=has_new_information)
        yield decision
        return decision.granted

    def _keep_partial_draft(self, last_event: Event | None) -> Step[None]:
        """Make a draft of the text that the worker had streamed when its call was cancelled."""
        if not (isinstance(last_event, Call) and last_event.role == "worker" and last_event.error):
            return
        if text := parse_assistant_message(last_event.reply.message, set()).content:
            checkpoint = self.worker.create_checkpoint(self.client.redact(text))
            yield checkpoint
            self.drafts.append(Round(checkpoint))

    def _finish_run(self, finished: Finished) -> Finished:
        answer = finished.answer
        if answer and finished.status != "not_found":
            answer += format_coverage_notice(
                self.worker.started.question, self.worker.evidence, self.worker.seen_excerpts
            )
        return replace(finished, answer=answer, reason=self.client.redact(finished.reason))


def review_checkpoint(supervisor: Supervisor, checkpoint: Checkpoint, client: ModelClient) -> Step[Review]:
    """Validate the citations in code, then ask the supervisor. A failed review is never acceptance."""
    errors = [citation.problem for citation in checkpoint.citations if citation.problem]
    if supervisor.checks and errors:
        return Review(verdict="more_work", feedback=" ".join(errors[:MAX_REPORTED_CITATION_ERRORS]), score=0.0)
    try:
        return (yield from supervisor.review(checkpoint, client))
    except ModelError as error:
        return Review(verdict="failed", feedback=client.redact(f"The review failed: {error}"))

"""What all workers share: one model turn, and the checkpoint of a draft."""

from abc import ABC, abstractmethod
from collections import deque
from copy import replace

from jb.agent.citations import extract_citations
from jb.agent.evidence import EvidenceCollector
from jb.errors import ModelError
from jb.models.base import Model, TextCallback
from jb.models.client import ModelClient
from jb.records import Checkpoint, Excerpt, Message, Request, Review, Started, Step, ToolCall

TRUNCATION_MARK = " …"


class Worker(ABC):
    supports_screening = False  # whether the supervisor reviews the evidence before the first draft

    def __init__(
        self,
        model: Model,
        evidence: EvidenceCollector,
        client: ModelClient,
        started: Started,
        on_text: TextCallback | None = None,
    ) -> None:
        self.model = model
        self.evidence = evidence
        self.client = client
        self.started = started
        self.on_text = on_text
        self.seen_excerpts: list[Excerpt] = []
        self.conclusions: list[str] = []
        self.pending_calls: deque[ToolCall] = deque()

    @abstractmethod
    def run_initial_search(self) -> Step[None]: ...

    @abstractmethod
    def generate_draft(self) -> Step[str | None]:
        """Return a draft, or None if `pending_calls` need a batch that the controller has not yet granted."""

    def has_new_information(self, review: Review) -> bool:
        """Return whether a revision after `review` could differ from the last draft."""
        return False

    def apply_review(self, review: Review) -> Step[None]:
        """Prepare the next draft from `review`."""
        yield from ()

    def create_checkpoint(self, draft: str | None) -> Checkpoint:
        question, excerpts = self.started.question, self.evidence.excerpts
        return Checkpoint(
            question=question,
            draft=draft,
            findings=tuple(self.evidence.findings),
            excerpts=excerpts,
            citations=extract_citations(question, draft, excerpts, self.seen_excerpts) if draft else (),
            today=self.started.today,
            conclusions=tuple(self.conclusions),
            refused_calls=(*self.evidence.refused_calls, *map(self.evidence.redact_call, self.pending_calls)),
        )

    def generate_message(self, request: Request) -> Step[Message]:
        """Run one turn of the model."""
        self.evidence.controller.check_limits(include_turns=True)
        reply = yield from self.client.call("worker", self.model, request, self.on_text)
        if not reply.message.content and not reply.message.calls:
            advice = " Raise `max_tokens` or set `think = false` in jb.toml." if reply.cut else ""
            raise ModelError(f"{self.model.info.name} gave an empty reply.{advice}")
        content = self.client.redact(reply.message.content)
        if content and reply.cut:
            content += TRUNCATION_MARK
        return replace(reply.message, content=content)

"""A brief chat model as supervisor: one yes-or-no question about the draft, answered in one token.

The prompt has a brief worker's initial excerpts, unless the draft cites others. It therefore holds both hops of two
linked notes, and a model that reviews itself reuses its prefix cache.
"""

from jb.agent.brief_worker import BRIEF_SYSTEM_MESSAGE, build_evidence_message
from jb.agent.evidence import format_question
from jb.models.base import Model
from jb.models.client import ModelClient
from jb.records import Checkpoint, Excerpt, Message, Request, Review, Step
from jb.retrieval.sentences import select_initial_excerpts
from jb.supervisors.verdicts import parse_verdict

VERIFICATION_MESSAGE = Message(role="user", content="Is that right? Yes or No.")


class YesNoSupervisor:
    screens, checks = False, True

    def __init__(self, model: Model, threshold: float | None) -> None:
        self.model = model
        self.name = model.info.name
        self.threshold = threshold

    def review(self, checkpoint: Checkpoint, client: ModelClient) -> Step[Review]:
        cited = [Excerpt(source=citation.source, text=citation.excerpt) for citation in checkpoint.citations]
        initial = select_initial_excerpts(checkpoint.question, checkpoint.excerpts)
        cites_initial = {excerpt.text for excerpt in cited} <= {excerpt.text for excerpt in initial}
        question = build_evidence_message(initial if cites_initial else cited, format_question(checkpoint))
        messages = (
            BRIEF_SYSTEM_MESSAGE,
            question,
            Message(role="assistant", content=checkpoint.draft or ""),
            VERIFICATION_MESSAGE,
        )
        request = Request(messages=messages, max_tokens=1, think=False, logprobs=True)
        reply = yield from client.call("supervisor", self.model, request)
        return parse_verdict(reply, reply.message.content, ("YES", "NO"), self.name, self.threshold)

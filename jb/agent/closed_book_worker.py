"""A worker with no tools and no notes."""

from jb.agent.worker import Worker
from jb.records import NOT_FOUND, Message, Request, Step


class ClosedBookWorker(Worker):
    """Answers from the model's own knowledge, as a baseline."""

    def run_initial_search(self) -> Step[None]:
        yield from ()

    def generate_draft(self) -> Step[str]:
        system = Message(role="system", content=f"Answer the question in one short sentence, or say {NOT_FOUND}.")
        question = Message(role="user", content=self.started.question)
        message = yield from self.generate_message(Request(messages=(system, question)))
        return message.content or NOT_FOUND

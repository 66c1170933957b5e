"""The worker that researches by calling tools."""

from typing import Any

from jb.agent.abstention import is_abstention
from jb.agent.conversation import Conversation
from jb.agent.worker import Worker
from jb.errors import ModelError
from jb.records import NOT_FOUND, Message, Pointer, Request, Review, Step

MAX_ANSWER_ATTEMPTS = 3  # turns without tools, in which a model may still write a tool call


class ToolWorker(Worker):
    _applied_pointers: frozenset[tuple[Pointer, ...]] = frozenset()
    _last_call_failed = False

    def run_initial_search(self) -> Step[None]:
        question, history = self.started.question, self.started.history
        self.conversation = Conversation(self.started, self.model.info.context, self.seen_excerpts)
        results = yield from self.evidence.execute_opening_calls(question, history, worker_uses_tools=True)
        self.conversation.add_question(results)

    def generate_draft(self) -> Step[str | None]:
        """Execute tool calls until the model answers or must answer. Every call gets a reply."""
        controller = self.evidence.controller
        while True:
            while self.pending_calls:
                if controller.needs_batch_review():
                    return None
                call = self.pending_calls.popleft()
                result = yield from self.evidence.execute_tool_call(call, "worker")
                self.conversation.add_tool_result(call, result)
                self._last_call_failed = not result.excerpts
            if not controller.can_offer_tools():
                break
            message = yield from self._run_turn(self.evidence.tools.schemas)
            self.pending_calls.extend(message.calls)
            if message.calls:
                continue
            if not self.evidence.excerpts:
                return NOT_FOUND
            if self._is_about_tools(message.content):
                break
            return message.content
        return (yield from self._generate_answer())

    def has_new_information(self, review: Review) -> bool:
        """Return False if the review only repeats pointers that were already applied."""
        return bool(review.lead or not review.pointers or review.pointers not in self._applied_pointers)

    def apply_review(self, review: Review) -> Step[None]:
        results = yield from self.evidence.execute_suggested_call(review.lead)
        self._applied_pointers |= {review.pointers}
        self._last_call_failed = False
        self.conversation.add_review(results, review)

    def _generate_answer(self) -> Step[str]:
        """Ask for the answer without tools."""
        if not self.evidence.excerpts:
            return NOT_FOUND
        self.conversation.request_answer()
        for _ in range(MAX_ANSWER_ATTEMPTS):
            message = yield from self._run_turn(tools=())
            if not message.calls:
                return self.conversation.remove_echoes(message.content) or NOT_FOUND
            for call in message.calls:
                self.conversation.add_tool_result(call, self.evidence.refuse_tool_call(call))
        raise ModelError(f"{self.model.info.name} called tools in {MAX_ANSWER_ATTEMPTS} turns that offered none.")

    def _run_turn(self, tools: tuple[dict[str, Any], ...]) -> Step[Message]:
        message = yield from self.generate_message(Request(messages=tuple(self.conversation.messages), tools=tools))
        self.conversation.messages.append(message)
        if message.calls and message.content:
            self.conclusions.append(message.content)
        return message

    def _is_about_tools(self, draft: str) -> bool:
        """Return whether `draft` repeats status text or gives up after a failed call, instead of using the evidence."""
        return self.conversation.remove_echoes(draft) != draft or (self._last_call_failed and is_abstention(draft))

"""Executes the tool calls of one run against its budget, and numbers the excerpts that they return."""

import json
from copy import replace
from typing import Literal

from jb.agent.controller import Controller
from jb.agent.opening import select_opening_calls
from jb.models.tool_calls import parse_json_object
from jb.records import Checkpoint, Excerpt, Exchange, Operation, Result, Step, ToolCall
from jb.tools.dispatcher import Tools

HISTORY_PREFIX = "Earlier the user asked:"
HISTORY_FINDING_COUNT = 2
MAX_TOOL_NAME_CHARS = 40
MAX_ARGUMENT_CHARS = 200
REFUSED_RESULT = Result(summary="Not run: no operation is left.")
LISTING = "listing"  # the `place` of an excerpt that names notes without quoting them


def format_tool_call(call: ToolCall) -> str:
    """Format `call` on one line of bounded length."""
    return " ".join(f"{call.name[:MAX_TOOL_NAME_CHARS]} {call.arguments[:MAX_ARGUMENT_CHARS]}".split())


def format_question(checkpoint: Checkpoint) -> str:
    """Format the question for a prompt, after the earlier exchanges of its conversation."""
    history = "".join(f"{finding}\n" for finding in checkpoint.findings if finding.startswith(HISTORY_PREFIX))
    return f"{history}Question: {checkpoint.question}"


class EvidenceCollector:
    def __init__(self, tools: Tools, controller: Controller) -> None:
        self.tools = tools
        self.controller = controller
        self.findings: list[str] = []
        self.operations: list[Operation] = []
        self.refused_calls: list[ToolCall] = []
        self._excerpts: dict[tuple[str, str], Excerpt] = {}
        self._operations_by_call: dict[tuple[str, str], Operation] = {}

    @property
    def excerpts(self) -> tuple[Excerpt, ...]:
        return tuple(self._excerpts.values())

    def execute_opening_calls(
        self, question: str, history: tuple[Exchange, ...], *, worker_uses_tools: bool
    ) -> Step[list[Result]]:
        """Search for the question before the worker's first turn, which saves that turn."""
        for exchange in history[-HISTORY_FINDING_COUNT:]:
            self.findings.append(f"{HISTORY_PREFIX} {exchange.question} The answer was: {exchange.answer}")
        results = []
        for call in select_opening_calls(question, history, self.tools, worker_uses_tools=worker_uses_tools):
            result = yield from self.execute_tool_call(call, "controller")
            results.append(result)
        return results

    def execute_suggested_call(self, call: ToolCall | None) -> Step[list[Result]]:
        """Execute the call that a review suggests, if any. Without a vault, a search goes to the web."""
        if call is None:
            return []
        if not self.tools.vault and call.name == "search_vault":
            call = replace(call, name="web_search")
        result = yield from self.execute_tool_call(call, "controller")
        return [result]

    def execute_tool_call(self, call: ToolCall, caller: Literal["worker", "controller"]) -> Step[Result]:
        """Return a result for every call. A malformed or repeated call costs an operation like any other."""
        if not self.controller.acquire_operation():
            return self.refuse_tool_call(call)
        number, excerpt_count = self.controller.operation_count, len(self._excerpts)
        arguments = parse_json_object(call.arguments)
        key = call.name, call.arguments if arguments is None else json.dumps(arguments, sort_keys=True)
        if earlier := self._operations_by_call.get(key):
            result = Result(summary=f"This repeats operation {earlier.number}.")
        else:
            result = self.tools.execute_tool(call.name, call.arguments)
            result = replace(result, excerpts=tuple(self._add_excerpt(excerpt, number) for excerpt in result.excerpts))
        call = self.redact_call(call)
        operation = Operation(number=number, batch=self.controller.batch_count, by=caller, call=call, result=result)
        self.operations.append(operation)
        self.findings.append(f"{format_tool_call(call)}: {result.summary}")
        if not result.outage:
            self._operations_by_call[key] = operation
        if caller == "worker":
            # Reading a note that a search already quoted in full is progress: it shows that the note has no more.
            is_progress = len(self._excerpts) > excerpt_count or bool(result.excerpts and call.name == "read_note")
            is_repeat = earlier is not None and earlier.by == "worker"
            self.controller.record_worker_call(is_fruitless=not is_progress, is_repeat=is_repeat)
        yield operation
        return result

    def refuse_tool_call(self, call: ToolCall) -> Result:
        self.refused_calls.append(self.redact_call(call))
        return REFUSED_RESULT

    def redact_call(self, call: ToolCall) -> ToolCall:
        return replace(call, name=self.tools.redact(call.name), arguments=self.tools.redact(call.arguments))

    def _add_excerpt(self, excerpt: Excerpt, operation: int) -> Excerpt:
        key = excerpt.source, excerpt.text
        if key not in self._excerpts:
            self._excerpts[key] = replace(excerpt, number=len(self._excerpts) + 1, operation=operation)
        return self._excerpts[key]

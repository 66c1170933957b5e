"""Adapts requests to a server or chat template that rejects part of the OpenAI format."""

import hashlib
import re
from copy import replace

from jb.models.backends.openai_format import Json
from jb.models.backends.server_detection import ServerInfo
from jb.models.tool_calls import merge_system_message, move_calls_into_content
from jb.records import Message, Request

REASONING_ALLOWANCE_TOKENS = 2048
CALL_ID_LENGTH = 9
_REASONING_SWITCHES = {"chat_template_kwargs", "reasoning_effort", "reasoning"}
_OPTIONAL_PARAMETERS = _REASONING_SWITCHES | {
    "logprobs",
    "top_logprobs",
    "parallel_tool_calls",
    "seed",
    "stream_options",
    "temperature",
}
_SYSTEM_ROLE_ERROR = re.compile(r"\b(?:system|developer)\W+(?:role|message|prompt|instruction)|support\W+system", re.I)
_CALL_ID_ERROR = re.compile(r"tool.?call.?id", re.I)
_SHORT_CALL_ID = re.compile(rf"[A-Za-z0-9]{{{CALL_ID_LENGTH}}}")


class RequestAdapter:
    """Remembers what one model has rejected, so that each rejection costs one request.

    Args:
        server: The capabilities that the server reported.
        context: The context size, in tokens.
    """

    def __init__(self, server: ServerInfo, context: int) -> None:
        self._reasoning_allowance = min(REASONING_ALLOWANCE_TOKENS, context // 4)
        self._renders_calls = server.renders_calls
        self._supports_system_role = server.supports_system_role
        self._requires_short_call_ids = False
        self._requires_max_completion_tokens = False
        self._rejected_parameters: frozenset[str] = frozenset()

    def adapt_request(self, request: Request) -> Request:
        """Return `request` with messages that the template accepts, and room for reasoning that cannot be disabled."""
        if not self._supports_system_role:
            request = replace(request, messages=merge_system_message(request.messages))
        if not self._renders_calls:
            request = replace(request, messages=tuple(map(move_calls_into_content, request.messages)))
        if self._requires_short_call_ids:
            request = replace(request, messages=tuple(map(_shorten_call_ids, request.messages)))
        if not request.think and request.max_tokens and self._rejected_parameters & _REASONING_SWITCHES:
            request = replace(request, max_tokens=request.max_tokens + self._reasoning_allowance)
        return request

    def adapt_body(self, body: Json) -> Json:
        """Return `body` without the parameters that the model has rejected."""
        body = {name: value for name, value in body.items() if name not in self._rejected_parameters}
        if self._requires_max_completion_tokens and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        return body

    def record_rejection(self, body: Json, message: str) -> bool:
        """Record what the error `message` rejects in `body`. Return whether the next request will differ."""
        words = set(re.findall(r"\w+", message.lower()))
        if "max_tokens" in body and "max_completion_tokens" in words:
            self._requires_max_completion_tokens = True
            return True
        if rejected := words & _OPTIONAL_PARAMETERS & body.keys():
            if "logprobs" in rejected:
                rejected.add("top_logprobs")
            self._rejected_parameters |= rejected
            return True
        messages = body["messages"]
        if _SYSTEM_ROLE_ERROR.search(message) and messages[0]["role"] == "system":
            self._supports_system_role = False
            return True
        call_ids = [entry["tool_call_id"] for entry in messages if "tool_call_id" in entry]
        if _CALL_ID_ERROR.search(message) and not all(map(_SHORT_CALL_ID.fullmatch, call_ids)):
            self._requires_short_call_ids = True
            return True
        return False


def _shorten_call_ids(message: Message) -> Message:
    """Mistral's templates require nine letters or digits, even for ids that the server generated."""
    calls = tuple(replace(call, id=_hash_call_id(call.id)) for call in message.calls)
    return replace(message, calls=calls, call_id=message.call_id and _hash_call_id(message.call_id))


def _hash_call_id(call_id: str) -> str:
    return hashlib.sha256(call_id.encode()).hexdigest()[:CALL_ID_LENGTH]

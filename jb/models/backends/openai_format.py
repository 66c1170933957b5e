"""The OpenAI chat format: serializes requests and parses response bodies and streams."""

import json
import re
import time
from collections.abc import Iterable, Iterator
from typing import Any

from jb.errors import ModelError
from jb.models.base import SCORED_TOKENS, TOP_LOGPROBS
from jb.records import Message, Reply, Request, ToolCall

Json = dict[str, Any]
RETRYABLE_STATUSES = {408, 429, 500, 502, 503, 504, 524, 529}
# llama-server and Ollama report unparsable model output as a 500.
_OUTPUT_ERROR = re.compile(
    r"failed to parse (?:input at pos|tool call)|does not match the expected \S+ format|invalid diff|parsing tool call",
    re.I,
)


def build_request_body(request: Request, model: str) -> Json:
    """Return the chat completion body that sends `request` to the model id `model`."""
    body: Json = {
        "model": model,
        "messages": [_serialize_message(message) for message in request.messages],
        "temperature": request.temperature,
        "seed": request.seed,
    }
    if request.max_tokens:
        body["max_tokens"] = request.max_tokens
    if request.tools:
        body["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
    if request.shape:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.shape}}
    if request.logprobs:
        body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
    return body


def _serialize_message(message: Message) -> Json:
    body: Json = {"role": message.role, "content": message.content}
    if message.calls:
        body["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
    if message.call_id:
        body["tool_call_id"] = message.call_id
    if message.reasoning_details:
        body["reasoning_details"] = message.reasoning_details
    elif message.reasoning and message.calls:
        body["reasoning"] = body["reasoning_content"] = message.reasoning
    return body


def parse_error(error: Any, status: int = 0) -> tuple[int, str, bool]:
    """Return the status, message and retryability of `error`. `status` is the HTTP status, or 0 within a stream."""
    if isinstance(error, list) and error:
        error = error[0]
    if isinstance(error, dict):
        error = error.get("error", error)
    if not isinstance(error, dict):
        return status, str(error), status in RETRYABLE_STATUSES or not status
    codes = (status, error.get("code"), error.get("http_status"))
    status = next((code for code in codes if isinstance(code, int) and code), 502)
    message = str(error.get("message") or error)
    if "n_ctx" in error:
        message += f" (the context size is {error['n_ctx']} tokens)"
    if provider_message := _get_object(error, "metadata").get("raw"):  # OpenRouter wraps its providers' errors
        message += f": {provider_message}"
    return status, message, _get_object(error, "availability").get("retryable", status in RETRYABLE_STATUSES)


def is_output_error(message: str) -> bool:
    """Return whether the error `message` blames the model's output, which makes it a wrong answer, not an outage."""
    return bool(_OUTPUT_ERROR.search(message))


class ServerError(Exception):
    """An error response. `status` is 0 for an error in the body of a 200 response."""

    def __init__(self, payload: Any, status: int = 0, retry_delay: float = 0.0) -> None:
        self.payload = payload
        self.status = status
        self.retry_delay = retry_delay


def parse_chunks(parts: Iterable[bytes]) -> Iterator[Json]:
    """Yield the JSON payloads of the server-sent events in the byte stream `parts`."""
    for line in _split_lines(parts):
        if line.startswith("data:") and (data := line.removeprefix("data:").strip()) not in ("", "[DONE]"):
            yield json.loads(data)


def _split_lines(parts: Iterable[bytes]) -> Iterator[str]:
    """Lines end at a line feed only: JSON may contain U+2028 and others that `splitlines` would split on."""
    pending = bytearray()
    for part in parts:
        pending += part
        if b"\n" in part:
            *lines, pending = pending.split(b"\n")
            yield from (line.decode() for line in lines)
    yield pending.decode()


class ChunkAccumulator:
    """Builds a reply from chunks. A non-streamed body is a single chunk."""

    def __init__(self) -> None:
        self._start_time = time.perf_counter()
        self._first_token_seconds: float | None = None
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._details: list[Json] = []
        self._calls: dict[Any, dict[str, str]] = {}
        self._logprobs: list[Json] = []
        self._usage: Json = {}
        self.finish_reason = self._provider = ""

    def add_chunk(self, chunk: Json) -> str:
        """Accumulate `chunk`, and return its new text."""
        choice = (chunk.get("choices") or [{}])[0]
        if (error := chunk.get("error") or choice.get("error")) or choice.get("finish_reason") == "error":
            raise ServerError(error or "the provider failed in the middle of the reply")
        complete_message = choice.get("message")
        delta = complete_message or choice.get("delta") or {}
        self._usage = chunk.get("usage") or self._usage
        self._provider = chunk.get("provider") or self._provider
        self.finish_reason = choice.get("finish_reason") or ("stop" if complete_message else self.finish_reason)
        self._logprobs += (choice.get("logprobs") or {}).get("content") or []
        self._reasoning.append(delta.get("reasoning_content") or delta.get("reasoning") or "")
        for detail in delta.get("reasoning_details") or []:
            self._add_detail(detail, is_delta=not complete_message)
        for index, call in enumerate(delta.get("tool_calls") or []):
            key = index if complete_message else call.get("index", call.get("id"))
            accumulated_call = self._calls.setdefault(key, {"id": "", "name": "", "arguments": ""})
            function = call.get("function") or {}
            arguments = function.get("arguments") or ""
            accumulated_call["id"] = call.get("id") or accumulated_call["id"]
            accumulated_call["name"] = function.get("name") or accumulated_call["name"]
            accumulated_call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        text = delta.get("content") or ""
        self._text.append(text if isinstance(text, str) else "".join(part.get("text", "") for part in text))
        if text and not complete_message and self._first_token_seconds is None:
            self._first_token_seconds = time.perf_counter() - self._start_time
        return self._text[-1]

    def _add_detail(self, detail: Json, is_delta: bool) -> None:
        """A stream splits one block of reasoning over many chunks; it must be sent back as one block."""
        previous = self._details[-1] if self._details and is_delta else {}
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
        if key and all(previous.get(field) == detail.get(field) for field in ("type", "index")):
            joined = (previous.get(key) or "") + (detail.get(key) or "")
            previous |= {name: value for name, value in detail.items() if value} | {key: joined}
        else:
            self._details.append(dict(detail))

    def build_reply(self, default_provider: str) -> Reply:
        """Return the accumulated reply. `default_provider` applies if no chunk named one."""
        if not self.finish_reason:
            raise ModelError("The reply ended without a finish_reason.", outage=True)
        message = Message(
            role="assistant",
            content=_replace_surrogates("".join(self._text)),
            calls=tuple(
                ToolCall(**{key: _replace_surrogates(text) for key, text in call.items()})
                for call in self._calls.values()
            ),
            reasoning=_replace_surrogates("".join(self._reasoning)),
            reasoning_details=tuple(self._details),
        )
        return Reply(
            message=message,
            prompt_tokens=self._usage.get("prompt_tokens") or 0,
            completion_tokens=self._usage.get("completion_tokens") or 0,
            cached_tokens=(self._usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
            cost=_get_cost(self._usage),
            seconds=time.perf_counter() - self._start_time,
            first_token_seconds=self._first_token_seconds,
            cut=self.finish_reason == "length",
            logprobs=tuple(map(_parse_logprobs, self._logprobs[:SCORED_TOKENS])),
            provider=self._provider or default_provider,
        )


def _parse_logprobs(entry: Json) -> tuple[str, dict[str, float]]:
    candidates = entry.get("top_logprobs") or [entry]
    return entry["token"], {item["token"]: item["logprob"] for item in candidates if item["logprob"] is not None}


def _get_cost(usage: Json) -> float | None:
    """With the user's own provider key, OpenRouter's `cost` is only its fee, without the upstream cost."""
    upstream_cost = _get_object(usage, "cost_details").get("upstream_inference_cost")
    if not usage.get("is_byok"):
        return usage.get("cost")
    return None if upstream_cost is None else (usage.get("cost") or 0.0) + upstream_cost


def _get_object(parent: Json, key: str) -> Json:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def _replace_surrogates(text: str) -> str:
    """JSON can contain unpaired surrogates, which UTF-8 cannot encode."""
    return text.encode(errors="replace").decode()

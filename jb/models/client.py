"""The client for all model calls: it redacts, escapes, truncates and records each request."""

import json
import re
import threading
import time
from collections.abc import Callable
from copy import replace
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic_core import to_json

from jb.errors import ModelError, RunStoppedError
from jb.models.base import IN_PROCESS, Model, ModelInfo, TextCallback, UnusableReplyError
from jb.models.cache import CacheSession
from jb.models.limits import CostLimiter
from jb.models.tool_calls import emulate_tool_calling, parse_assistant_message, parse_json_object
from jb.records import Call, Event, Message, Reply, Request, Role, Step, ToolCall
from jb.timeouts import STOPPED_BY_USER, call_with_timeout

DEFAULT_MAX_TOKENS = 8192
DEFAULT_RESERVED_TOKENS = 1024
MIN_TOKENS_PER_TOOL = 110
BYTES_PER_SCHEMA_TOKEN = 3
TRUNCATION_STEP_CHARS = 8
TRUNCATION_NOTICE = "\n[The rest was left out to fit the context.]\n"
# Backends tokenize text that spells a control token as that token. A zero-width space prevents it.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|/?(?:s|think|tools|bos|eos|unk|pad|SYS|function=\w{1,40}|\w{1,20}[_:][\w:]{1,30}|\w{1,20}\|)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS|THINK|ARGS|CALL_ID|gMASK)\])"
)
ZERO_WIDTH = "\u200b"


@dataclass
class _TextRecorder:
    """Collects the streamed text of one call, and cancels the backend once the caller has stopped waiting."""

    on_text: TextCallback | None
    stop_event: threading.Event | None
    fragments: list[str] = field(default_factory=list)
    is_closed: bool = False

    def record_text(self, text: str) -> None:
        if self.is_closed or (self.stop_event and self.stop_event.is_set()):
            raise RunStoppedError(STOPPED_BY_USER)
        if text:
            self.fragments.append(text)
            if self.on_text:
                self.on_text(text)


@dataclass(eq=False)
class ModelClient:
    """Calls models on behalf of one run or job.

    Args:
        redact: Applied to all text before it is sent.
        seed: The sampling seed of every request.
        check_limits: Called before each request. It may raise `RunStoppedError` to prevent it.
        stop_event: Cancels the call in progress when set.
        job_cost_limiter: Counts the cost of live calls.
        run_cost_limiter: Counts the cost of live and cached replies.
        cache: The response cache, if any.
    """

    redact: Callable[[str], str]
    seed: int = 0
    check_limits: Callable[[], None] = lambda: None
    stop_event: threading.Event | None = None
    job_cost_limiter: CostLimiter = field(default_factory=lambda: CostLimiter(None))
    run_cost_limiter: CostLimiter = field(default_factory=lambda: CostLimiter(None))
    cache: CacheSession | None = None
    _sanitized_messages: dict[int, tuple[Message, Message]] = field(default_factory=dict)  # keyed by id(original)
    _used_call_ids: set[str] = field(default_factory=set)

    def call(self, role: Role, model: Model, request: Request, on_text: TextCallback | None = None) -> Step[Reply]:
        """Yield a `Call` event with the exact request and reply, then return the reply with its tool calls parsed.

        Args:
            role: The role that the call is attributed to.
            model: The model to call.
            request: The request, before redaction and truncation.
            on_text: Receives each streamed text fragment.
        """
        self._check_stop()
        self.check_limits()
        self.run_cost_limiter.check_limit(model.info)
        info, start_time = model.info, time.perf_counter()
        request = self._prepare_request(request, info)
        create_event = partial(
            Call,
            role=role,
            model=info.name,
            endpoint=info.endpoint,
            hosted=info.hosted,
            destination=info.destination,
            request=request,
        )
        recorder = _TextRecorder(on_text, self.stop_event)
        is_streamed = on_text or self.stop_event or info.endpoint == IN_PROCESS
        get_reply = partial(self._get_reply, model, request, recorder.record_text if is_streamed else None)
        try:
            reply = call_with_timeout(get_reply, stop=self.stop_event) if self.stop_event else get_reply()
        except (ModelError, RunStoppedError, KeyboardInterrupt) as error:
            recorder.is_closed = True
            partial_reply = Reply(
                message=Message(role="assistant", content="".join(recorder.fragments)),
                seconds=time.perf_counter() - start_time,
                retries=getattr(error, "retries", ()),
            )
            if isinstance(error, UnusableReplyError):
                partial_reply = error.reply
                self.job_cost_limiter.record_reply(info, error.reply)
                self.run_cost_limiter.record_reply(info, error.reply)
            reason = self.redact(str(error)) or STOPPED_BY_USER
            yield create_event(reply=partial_reply, error=reason, outage=getattr(error, "outage", False))
            raise
        self.run_cost_limiter.record_reply(info, reply)
        yield create_event(reply=reply)
        return replace(reply, message=parse_assistant_message(reply.message, self._used_call_ids))

    def _get_reply(self, model: Model, request: Request, on_text: TextCallback | None) -> Reply:
        def generate_live(live_request: Request) -> Reply:
            self.job_cost_limiter.check_limit(model.info)
            reply = model.generate_reply(live_request, on_text)
            self.job_cost_limiter.record_reply(model.info, reply)
            return reply

        if self.cache:
            return self.cache.get_reply(model.info, request, generate_live)
        return generate_live(request)

    def _check_stop(self) -> None:
        if self.stop_event and self.stop_event.is_set():
            raise RunStoppedError(STOPPED_BY_USER)

    def _prepare_request(self, request: Request, info: ModelInfo) -> Request:
        if not info.chat:  # an encoder has no control tokens, and returns offsets into the unescaped text
            return replace(
                request,
                messages=tuple(replace(message, content=self.redact(message.content)) for message in request.messages),
            )
        messages = tuple(map(self._sanitize_message, request.messages))
        if info.settings.prompt:
            messages = _append_instructions(messages, self._sanitize_text(info.settings.prompt))
        request = replace(
            request,
            messages=messages,
            seed=self.seed,
            temperature=info.settings.temperature,
            think=request.think and info.settings.think,
        )
        request = _truncate_to_context(request, info)
        return request if info.native_tools else emulate_tool_calling(request)

    def _sanitize_message(self, message: Message) -> Message:
        """Redact and escape `message`. The result is cached, because every turn resends the conversation."""
        if id(message) not in self._sanitized_messages:
            evidence = self._sanitize_text(message.content[: message.evidence])
            self._sanitized_messages[id(message)] = (
                message,
                replace(
                    message,
                    content=evidence + self._sanitize_text(message.content[message.evidence :]),
                    evidence=len(evidence),
                    calls=tuple(map(self._sanitize_tool_call, message.calls)),
                    reasoning=self._sanitize_text(message.reasoning),
                ),
            )
        return self._sanitized_messages[id(message)][1]

    def _sanitize_tool_call(self, call: ToolCall) -> ToolCall:
        """Servers reject any history that holds arguments which are not a JSON object, so those become `{}`."""
        arguments = {}
        for name, value in (parse_json_object(call.arguments) or {}).items():
            sanitized = self._sanitize_text(str(value))
            arguments[self._sanitize_text(name)] = value if sanitized == str(value) else sanitized
        return replace(call, name=self._sanitize_text(call.name), arguments=json.dumps(arguments, ensure_ascii=False))

    def _sanitize_text(self, text: str) -> str:
        return text and _CONTROL_TOKEN.sub(rf"\g<0>{ZERO_WIDTH}", self.redact(text))


def run_to_completion[T](step: Step[T], on_event: Callable[[Event], object] = lambda event: None) -> T:
    """Exhaust `step`, pass its events to `on_event`, and return its result."""
    while True:
        try:
            on_event(next(step))
        except StopIteration as completion:
            return completion.value


def estimate_token_count(text: str) -> int:
    """Return an upper bound for most tokenizers: one token per digit of `text`, and one per three other bytes."""
    data = text.encode()
    return (3 * len(data) - 2 * len(data.translate(None, b"0123456789"))) // 3 + 6


def _append_instructions(messages: tuple[Message, ...], instructions: str) -> tuple[Message, ...]:
    if messages[0].role != "system":
        return Message(role="system", content=instructions), *messages
    return replace(messages[0], content=f"{messages[0].content}\n\n{instructions}"), *messages[1:]


def _truncate_to_context(request: Request, info: ModelInfo) -> Request:
    """Truncate evidence, oldest first and with a notice, until the reply fits in the context."""
    max_tokens = request.max_tokens or info.settings.max_tokens
    if max_tokens:
        reserved_tokens = min(max_tokens, info.context // 2)
    else:
        reserved_tokens = min(DEFAULT_RESERVED_TOKENS, info.context // 4)
    prompt_token_limit = info.context - reserved_tokens
    messages = list(request.messages)
    token_count = sum(map(_estimate_tool_tokens, request.tools)) + sum(map(_estimate_message_tokens, messages))
    # Reasoning that is sent back enters the prompt. It is dropped before evidence is, unless the provider signed it.
    for index, message in enumerate(messages):
        if token_count > prompt_token_limit and message.reasoning and not message.reasoning_details:
            messages[index] = replace(message, reasoning="")
            token_count -= _estimate_message_tokens(message) - _estimate_message_tokens(messages[index])
    for index, message in enumerate(messages):
        if token_count > prompt_token_limit and message.evidence > len(TRUNCATION_NOTICE):
            evidence = message.content[: message.evidence]
            token_count -= estimate_token_count(evidence)
            evidence = _truncate_evidence(evidence, prompt_token_limit - token_count)
            token_count += estimate_token_count(evidence + TRUNCATION_NOTICE)
            content = evidence + TRUNCATION_NOTICE + message.content[message.evidence :]
            messages[index] = replace(message, content=content, evidence=len(evidence))
    available_tokens = max(info.context - token_count, reserved_tokens)
    return replace(
        request, messages=tuple(messages), max_tokens=min(max_tokens or DEFAULT_MAX_TOKENS, available_tokens)
    )


def _estimate_message_tokens(message: Message) -> int:
    parts = [message.content, *(call.arguments for call in message.calls)]
    if message.reasoning_details:
        details = (detail for detail in message.reasoning_details if isinstance(detail, dict))
        parts += [str(detail.get("text") or detail.get("summary") or "") for detail in details]
    elif message.calls:
        parts.append(message.reasoning)
    return estimate_token_count("".join(parts))


def _estimate_tool_tokens(tool: dict[str, Any]) -> int:
    """The minimum covers the template's own instructions for calling tools."""
    return max(MIN_TOKENS_PER_TOOL, len(to_json(tool)) // BYTES_PER_SCHEMA_TOKEN)


def _truncate_evidence(evidence: str, token_limit: int) -> str:
    """Return a prefix of `evidence` that fits in `token_limit` together with the truncation notice."""
    while evidence and (excess_tokens := estimate_token_count(evidence + TRUNCATION_NOTICE) - token_limit) > 0:
        excess_length = excess_tokens * len(evidence) // estimate_token_count(evidence)
        evidence = evidence[: max(0, len(evidence) - excess_length - TRUNCATION_STEP_CHARS)]
    return evidence

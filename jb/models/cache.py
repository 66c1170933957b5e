"""The response cache: within one study, each model identity generates one reply per exact request.

A cached reply keeps its measured latency, so that latency must not depend on other arms. A call may reuse only the
prefix that its own run sent last, or else the static preamble. Before a live call, an uncharged one-token warm-up
request puts the backend's prefix cache in that state.
"""

import hashlib
import json
from bisect import bisect_left
from collections.abc import Callable, Iterable
from copy import replace
from functools import partial
from typing import Any

from jb.errors import JbError, ModelError
from jb.models.base import ModelInfo, TextCallback
from jb.models.limits import ConcurrencyLimiter
from jb.records import Message, Record, Reply, Request

PREFIX_TOLERANCE_CHARS = 120  # this much additional cached prefix has a negligible effect on latency
PREFIX_SHORTFALL_CHARS = 10
CACHED_RATIO_TOLERANCE = 0.2
CACHED_TOKEN_TOLERANCE = 64
CacheEntry = dict[str, Any]


def compute_digest(*parts: Any) -> str:
    """Return a stable 128-bit hex digest of the JSON-serializable `parts`."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


class ResponseCache:
    """The cache entries of one question. Failures are never cached.

    Args:
        entries: The existing entries, by key. New entries are added to it.
        persist: Called with the key and value of each new entry.
    """

    def __init__(self, entries: dict[str, CacheEntry], persist: Callable[[str, CacheEntry], None]) -> None:
        self._entries = entries
        self._persist = persist

    def get_or_compute[R: Record](self, key: str, record_type: type[R], compute: Callable[[], R]) -> R:
        """Return the `record_type` stored under `key`, calling `compute` on a cache miss."""
        if key not in self._entries:
            self._entries[key] = compute().model_dump(mode="json", exclude_defaults=True)
            self._persist(key, self._entries[key])
        return record_type.model_validate(self._entries[key])


class BackendPool:
    """State that the runs of one process share: concurrency slots, and the prompt that each backend processed last."""

    def __init__(self, models: Iterable[ModelInfo]) -> None:
        self.limiter = ConcurrencyLimiter(models)
        self.last_prompts: dict[str, str] = {}


class CacheSession:
    """One run's access to the response cache. With no `cache`, every call is live and no prefix is warmed up."""

    def __init__(self, cache: ResponseCache | None, backends: BackendPool) -> None:
        self._cache = cache
        self._backends = backends
        self._last_prompts: dict[str, str] = {}

    def get_reply(self, info: ModelInfo, request: Request, generate: Callable[[Request], Reply]) -> Reply:
        """Return the cached reply to `request`, or else call `generate`."""
        prefix_length = self._get_reusable_prefix_length(info, request)
        generate_live = partial(self._generate_live, info, request, prefix_length, generate)
        if self._cache:
            key = compute_digest(info.identity, request.model_dump(exclude_defaults=True), prefix_length)
            reply = self._cache.get_or_compute(key, Reply, generate_live)
        else:
            reply = generate_live()
        self._last_prompts[info.identity] = _flatten_prompt(request) + reply.message.content
        return reply

    def _get_reusable_prefix_length(self, info: ModelInfo, request: Request) -> int:
        """Return how many leading characters of `request` may be served from the backend's prefix cache."""
        preamble_length = len(_flatten_prompt(replace(request, messages=request.messages[: request.preamble])))
        previous_prompt = self._last_prompts.get(info.identity)
        if not (info.caches and previous_prompt):
            return preamble_length
        common_length = _count_common_prefix(previous_prompt, _flatten_prompt(request))
        shares_only_preamble = preamble_length <= common_length <= preamble_length + PREFIX_TOLERANCE_CHARS
        if shares_only_preamble and common_length < len(previous_prompt):
            return preamble_length
        return common_length

    def _generate_live(
        self, info: ModelInfo, request: Request, prefix_length: int, generate: Callable[[Request], Reply]
    ) -> Reply:
        prompt = _flatten_prompt(request)
        with self._backends.limiter.acquire_slot(info):
            if info.caches and self._cache:
                cached_length = _count_common_prefix(self._backends.last_prompts.pop(info.identity, ""), prompt)
                if not -PREFIX_SHORTFALL_CHARS <= cached_length - prefix_length <= PREFIX_TOLERANCE_CHARS:
                    _warm_up(request, prefix_length, generate)
            reply = generate(request)
            if info.caches and _exceeds_reusable_prefix(reply, prefix_length / len(prompt)):
                reply = generate(replace(request, cold=True))  # the server had also cached an older prompt
            self._backends.last_prompts[info.identity] = prompt + reply.message.content
        return reply


class ReplayModel:
    """Replaces a model whose replies are all in the response cache."""

    def __init__(self, info: ModelInfo) -> None:
        self.info = info

    def generate_reply(self, request: Request, on_text: TextCallback | None = None) -> Reply:
        raise JbError(f"No reply of {self.info.name} is recorded for this request: the loop or its input has changed.")


def _exceeds_reusable_prefix(reply: Reply, reusable_ratio: float) -> bool:
    token_limit = (reusable_ratio + CACHED_RATIO_TOLERANCE) * reply.prompt_tokens + CACHED_TOKEN_TOLERANCE
    return reply.cached_tokens > token_limit


def _count_common_prefix(first: str, second: str) -> int:
    lengths = range(1, min(len(first), len(second)) + 1)
    return bisect_left(lengths, True, key=lambda length: not second.startswith(first[:length]))


def _serialize_tools(request: Request) -> str:
    return json.dumps(request.tools) if request.tools else ""


def _flatten_prompt(request: Request) -> str:
    return _serialize_tools(request) + "".join(message.content for message in request.messages)


def _warm_up(request: Request, prefix_length: int, generate: Callable[[Request], Reply]) -> None:
    try:
        generate(_build_warm_up_request(request, prefix_length))
    except ModelError as error:
        if error.outage:  # other errors do not matter: a server may fail to parse a reply of one token
            raise


def _build_warm_up_request(request: Request, prefix_length: int) -> Request:
    """Return a one-token request with the first `prefix_length` characters of `request`, in the same roles."""
    remaining_length = prefix_length - len(_serialize_tools(request))
    messages: list[Message] = []
    for message in request.messages:
        messages.append(replace(message, content=message.content[: max(remaining_length, 0)] or "."))
        remaining_length -= len(message.content)
    return replace(request, messages=tuple(messages), max_tokens=1, shape=None, logprobs=False)

"""A model on any OpenAI-compatible server."""

import json
import os
import re
import time
from contextlib import suppress
from copy import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from pydantic_core import to_json

from jb.config import ModelSettings
from jb.errors import JbError, ModelError
from jb.models.backends.http_transport import ConnectError, Deadline, DirectTransport, Response, SdkTransport, Transport
from jb.models.backends.openai_adaptation import RequestAdapter
from jb.models.backends.openai_format import (
    RETRYABLE_STATUSES,
    ChunkAccumulator,
    Json,
    ServerError,
    build_request_body,
    is_output_error,
    parse_chunks,
    parse_error,
)
from jb.models.backends.server_detection import ServerInfo, classify_host, describe_destination, detect_server
from jb.models.base import ModelInfo, TextCallback, UnusableReplyError, apply_prices
from jb.records import Reply, Request

INITIAL_BACKOFF_SECONDS = 0.25  # doubles with each retry
PROBE_TIMEOUT_SECONDS = 10.0
DEFAULT_CONTEXT = 32768
MAX_ERROR_CHARS = 300
MAX_LISTED_MODELS = 12
MIN_TOKENS_PER_WORD = 0.8
TRUNCATION_TOLERANCE_TOKENS = 150
_MALFORMED_RESPONSE_ERRORS = (ValueError, TypeError, AttributeError, LookupError, RecursionError)
# In scripts without spaces, a word is two characters of Chinese or Japanese, or six of Thai, Lao, Burmese or Khmer.
_WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[\u0e00-\u109f\u1780-\u17ff]{1,6}"
    r"|[^\s\u3040-\u30ff\u3400-\u9fff\u0e00-\u109f\u1780-\u17ff]+"
)


class _RequestRejectedError(ModelError):
    """The server rejected something that the next request will omit."""


class ServerModel:
    """Probes the server when it is created, and retries transient errors.

    Args:
        name: The display name.
        url: The API's root, usually ending in `/v1`.
        model: The model id. It may be empty if the server has only one model.
        settings: The model's settings.
        key_env: The variable that holds the key, unless `settings` names one.
    """

    _is_hosted_provider = False

    def __init__(self, name: str, url: str, model: str, settings: ModelSettings, key_env: str | None = None) -> None:
        self._name = name
        self._url = url.rstrip("/")
        self._model = model
        self._settings = settings
        self._key_env = settings.key_env or key_env
        self._key = self._read_key()
        self._listed_models: list[Json] = []
        host, port = _parse_address(url)
        machine, is_public_host = classify_host(host)
        api_key = self._key or "none"  # never the OPENAI_API_KEY that the openai package would read
        self._transport: Transport
        if is_public_host or self._is_hosted_provider or url.startswith("https:"):
            self._transport = SdkTransport(self._url, api_key, use_proxy=is_public_host)
        else:
            self._transport = DirectTransport(host, port, api_key)
        start_time = time.monotonic()
        try:
            self._server = server = self._probe_server(Deadline(settings.timeout))
        except _MALFORMED_RESPONSE_ERRORS:
            raise ModelError(f"{self._url} described its models in an unknown format.", outage=True) from None
        self._probe_seconds = time.monotonic() - start_time
        hosted = is_public_host or server.remote
        self.info = ModelInfo(
            name=name,
            identity=f"{self._url} {server.model}",
            settings=settings,
            endpoint=self._url,
            machine=settings.machine or machine,
            destination=describe_destination(server, machine),
            context=settings.context or server.context or DEFAULT_CONTEXT,
            native_tools=settings.tools == "native" if settings.tools else server.tools,
            caches=bool(server.kind) and not hosted,
            hosted=hosted,
        )
        self._adapter = RequestAdapter(server, self.info.context)

    def generate_reply(self, request: Request, on_text: TextCallback | None = None) -> Reply:
        """Retry within one deadline. The reported latency is that of the last attempt; the cost is that of all."""
        deadline = Deadline(self._settings.timeout - self._probe_seconds, on_text)
        self._probe_seconds = 0.0  # only the first call shares its deadline with the probes
        retries: list[str] = []
        failure_count = 0
        discarded_cost = 0.0
        while True:
            delay = INITIAL_BACKOFF_SECONDS * 2**failure_count
            can_retry = failure_count < self._settings.retries
            try:
                reply = self._attempt_request(request, on_text, deadline)
            except _RequestRejectedError as error:
                retries.append(str(error))
                continue
            except ModelError as error:
                delay = max(delay, error.wait or 0.0)
                if not (can_retry and error.outage and error.wait is not None and delay < deadline.remaining_seconds):
                    error.retries = tuple(retries)
                    raise
                retries.append(str(error))
            else:
                is_empty = not (reply.message.content.strip() or reply.message.calls or reply.cut)
                can_retry = can_retry and request.max_tokens != 1  # the reply to a warm-up request is not read
                if not (is_empty and can_retry and delay < deadline.remaining_seconds):
                    cost = (reply.cost or 0.0) + discarded_cost if discarded_cost else reply.cost
                    return replace(reply, cost=cost, retries=tuple(retries)) if retries else reply
                discarded_cost += reply.cost or 0.0  # a provider's cold start can bill the prompt and return nothing
                retries.append(f"{self._name} returned an empty reply.")
            failure_count += 1
            time.sleep(delay)

    def _read_key(self) -> str:
        key = os.environ.get(self._key_env or "", "").strip()
        if self._key_env and not key:
            raise JbError(f"{self._name} needs a key. Set the environment variable {self._key_env}.")
        if not (key.isascii() and key.isprintable()):
            raise JbError(f"The key in {self._key_env} contains a character that an HTTP header cannot. Copy it again.")
        return key

    def _probe_server(self, deadline: Deadline) -> ServerInfo:
        root = self._url.removesuffix("/v1")
        entries = self._fetch_json(f"{self._url}/models", deadline).get("data") or []
        self._listed_models = [entry for entry in entries if isinstance(entry, dict)]
        if not self._model and len(self._listed_models) == 1:
            self._model = self._listed_models[0].get("id", "")
        if not self._model:
            raise JbError(f"Name the model, as in {self._url}#NAME.{self._format_model_names()}")
        return detect_server(
            lambda path, **options: self._fetch_json(root + path, deadline, **options), self._model, self._listed_models
        )

    def _fetch_json(
        self, url: str, deadline: Deadline, body: Json | None = None, is_slow: bool = False, retries: int = 0
    ) -> Json:
        """Send a probe. A failed one returns `{}`, unless the server is down or loading, or `deadline` has passed."""
        seconds = deadline.remaining_seconds if is_slow else min(deadline.remaining_seconds, PROBE_TIMEOUT_SECONDS)
        content = None if body is None else to_json(body)
        try:
            status, payload = self._transport.send_request(url, content, Deadline(seconds), _read_json)
        except ConnectError as error:
            raise self._create_connection_error(error) from None
        except OSError:
            if deadline.remaining_seconds <= 0:
                raise self._create_timeout_error() from None
            status, payload = 0, None
        if status == 503 and "loading" in str(payload).lower():
            raise ModelError(f"{self._url} is still loading its model. Try again soon.", outage=True)
        if retries and (not status or status in RETRYABLE_STATUSES):
            time.sleep(max(0.0, min(INITIAL_BACKOFF_SECONDS, deadline.remaining_seconds)))
            return self._fetch_json(url, deadline, body, is_slow, retries - 1)
        return payload if status == 200 and isinstance(payload, dict) else {}

    def _build_body(self, request: Request) -> Json:
        body = build_request_body(request, self._model)
        kind = self._server.kind
        if request.tools and kind == "llama-server":
            body["parallel_tool_calls"] = True
        if request.cold and kind == "llama-server":
            body["cache_prompt"] = False
        if request.cold and kind == "vLLM":
            body["cache_salt"] = os.urandom(8).hex()
        if not request.think and kind in ("Ollama", "LM Studio"):
            body["reasoning_effort"] = "none"
        elif not request.think:
            body["chat_template_kwargs"] = {"enable_thinking": False}
        return body

    def _attempt_request(self, request: Request, on_text: TextCallback | None, deadline: Deadline) -> Reply:
        body = self._build_body(self._adapter.adapt_request(request))
        if on_text:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        body = self._adapter.adapt_body(body)
        accumulator = ChunkAccumulator()
        try:
            read = partial(_read_reply, accumulator, on_text)
            self._transport.send_request(f"{self._url}/chat/completions", to_json(body), deadline, read)
            reply = accumulator.build_reply(self._server.kind)
        except ServerError as error:
            raise self._create_status_error(body, error) from None
        except TimeoutError:
            raise self._create_timeout_error() from None
        except OSError as error:
            raise self._create_connection_error(error) from None
        except _MALFORMED_RESPONSE_ERRORS:
            message = f"{self._url} sent something other than a chat reply. Check that the URL ends in /v1."
            raise ModelError(message, outage=True) from None
        reply = apply_prices(self._add_provider_details(reply), self._settings)
        if accumulator.finish_reason == "content_filter":
            raise UnusableReplyError(f"The provider's content filter ended the reply of {self._name}.", reply)
        self._check_prompt_truncation(request, reply)
        return reply

    def _add_provider_details(self, reply: Reply) -> Reply:
        return reply

    def _check_prompt_truncation(self, request: Request, reply: Reply) -> None:
        """No tokenizer produces fewer tokens than words, so far fewer means that the server truncated the prompt."""
        word_count = sum(_count_words(message.content) for message in request.messages)
        if 0 < reply.prompt_tokens < min(MIN_TOKENS_PER_WORD * word_count, word_count - TRUNCATION_TOLERANCE_TOKENS):
            raise UnusableReplyError(
                f"{self._url} read only {reply.prompt_tokens} tokens of a prompt of {word_count} words: its context "
                f"size seems to be about {reply.prompt_tokens}, not {self.info.context}. Raise it on the server "
                "(OLLAMA_CONTEXT_LENGTH for Ollama), or set `context` in jb.toml.",
                reply,
            )

    def _create_timeout_error(self) -> ModelError:
        message = f"{self._url} did not answer within {self._settings.timeout:g} s. Raise `timeout` in jb.toml."
        return ModelError(message, outage=True)

    def _create_connection_error(self, cause: Exception) -> ModelError:
        return ModelError(f"Cannot reach {self._url} ({cause}). Start the server, or check the address.", outage=True)

    def _create_status_error(self, body: Json, error: ServerError) -> ModelError:
        status, message, is_retryable = parse_error(error.payload, error.status)
        if self._key:
            message = message.replace(self._key, "[KEY]")
        summary = f"{self._name} answered {status or 'with an error'}: {message[:MAX_ERROR_CHARS].rstrip('.')}."
        if is_output_error(message):
            return ModelError(f"{summary} The server could not parse the model's output.", wait=None)
        if status in (400, 422, 500) and self._adapter.record_rejection(body, message):
            return _RequestRejectedError(summary)
        is_access_error = status in (401, 402, 404)  # not retryable, and not caused by the model
        return ModelError(
            f"{summary} {self._get_hint(status, message.lower())}",
            outage=is_retryable or is_access_error,
            wait=error.retry_delay if is_retryable else None,
        )

    def _get_hint(self, status: int, message: str) -> str:
        if status in (401, 403) and self._key_env:
            return f"Check the key in {self._key_env}."
        if status in (401, 403):
            return "Name its key's variable as `key_env` in jb.toml."
        if "context" in message:
            return "Give the server a larger context, or set `context` in jb.toml to its real size."
        if "tool" in message:
            return 'If it has no tool support, set tools = "schema" in jb.toml.'
        if status == 404 or "model" in message:
            return f"Check the URL and the name after #.{self._format_model_names()}"
        return ""

    def _format_model_names(self) -> str:
        model_ids = [str(model.get("id")) for model in self._listed_models[:MAX_LISTED_MODELS]]
        return f" It serves: {', '.join(model_ids)}." if model_ids else ""


def _parse_address(url: str) -> tuple[str, int]:
    """The error omits `url`, which may contain a key."""
    with suppress(ValueError):
        address = urlsplit(url)
        if address.hostname and not address.username and not address.query:
            return address.hostname, address.port or 80
    raise JbError("Write a server as http://HOST:PORT/v1#NAME. A key goes in the variable that `key_env` names.")


def _read_json(response: Response) -> tuple[int, Any]:
    body = response.read_body()
    try:
        return response.status, json.loads(body)
    except ValueError, RecursionError:
        return response.status, body.decode(errors="replace")


def _read_reply(accumulator: ChunkAccumulator, on_text: TextCallback | None, response: Response) -> None:
    if not 200 <= response.status < 300:
        status, payload = _read_json(response)
        raise ServerError(payload, status, response.get_retry_delay())
    is_stream = "event-stream" in response.headers.get("content-type", "")
    for chunk in parse_chunks(response.parts) if is_stream else [json.loads(response.read_body())]:
        text = accumulator.add_chunk(chunk)
        if on_text:
            on_text(text)


def _count_words(text: str) -> int:
    return len(text.split()) if text.isascii() else len(_WORD.findall(text))

"""A GGUF chat model in this process, through llama-cpp-python."""

import codecs
import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from jinja2 import TemplateError

from jb.config import Config, ModelSettings
from jb.errors import JbError, ModelError
from jb.models.backends.chat_template import RENDER_ERRORS, ChatTemplate
from jb.models.backends.llama_runtime import get_runtime
from jb.models.backends.weights import hash_model_file
from jb.models.base import SCORED_TOKENS, TOP_LOGPROBS, ModelInfo, TextCallback, apply_prices
from jb.models.reasoning import get_open_delimiter, strip_thinking
from jb.models.tool_calls import CALL_END, CALL_MARKER, CALL_START, build_call_schema, extract_tool_calls, is_valid_call
from jb.records import Message, Reply, Request

DEFAULT_CONTEXT = 8192
WARM_UP_TOKENS = 32
# The control tokens that delimit reasoning and tool calls. All others are omitted from the text.
_DELIMITER_TOKEN = re.compile(r"think|tool_call|channel|<\|(?:message|end)\|>|\[(?:ARGS|CALL_ID)\]", re.I)
_FILE_TYPES = {
    str(number): name.removeprefix("LLAMA_FTYPE_MOSTLY_")
    for name, number in vars(llama_cpp).items()
    if name.startswith("LLAMA_FTYPE_MOSTLY_")
}


@dataclass
class _Completion:
    """The tokens generated so far, and the text of each."""

    tokens: list[int] = field(default_factory=list)
    fragments: list[str] = field(default_factory=list)
    call_index: int | None = None  # of the token after the first tool-call marker

    @property
    def text(self) -> str:
        return "".join(self.fragments)

    def append_token(self, token: int, fragment: str) -> None:
        self.tokens.append(token)
        self.fragments.append(fragment)
        if self.call_index is None and CALL_MARKER.search("".join(self.fragments[-len(CALL_START) :])):
            self.call_index = len(self.tokens)


class LlamaChatModel:
    """Uses the template's own tool format if jb can parse it. Otherwise the client emulates tools with a schema."""

    def __init__(self, name: str, path: Path, settings: ModelSettings, config: Config) -> None:
        start_time = time.perf_counter()
        llama = get_runtime().open_gguf(path, settings, n_ctx=settings.context or DEFAULT_CONTEXT, flash_attn=True)
        self._llama = llama
        self._vocabulary = llama_cpp.llama_model_get_vocab(llama.model)
        self._template = self._load_template(path)
        if settings.tools == "native" and not self._template.supports_tools:
            raise JbError(f'The chat template of {path} has no tool format that jb can parse. Set tools = "schema".')
        llama.eval([llama.token_eos()] * WARM_UP_TOKENS)  # pages the weights in, so that no call is charged for it
        trained_context = int(llama.metadata[llama.metadata["general.architecture"] + ".context_length"])
        self.info = ModelInfo(
            name=name,
            identity=f"sha256:{hash_model_file(path, config)}",
            settings=settings,
            native_tools=self._template.supports_tools and settings.tools != "schema",
            caches=True,
            context=settings.context or min(DEFAULT_CONTEXT, trained_context),
            load_seconds=time.perf_counter() - start_time,
        )

    def generate_reply(self, request: Request, on_text: TextCallback | None = None) -> Reply:
        with get_runtime().inference_lock:
            try:
                return apply_prices(self._decode_reply(request, on_text or (lambda text: None)), self.info.settings)
            except (RuntimeError, *RENDER_ERRORS) as error:
                raise ModelError(f"{self.info.name} failed in llama.cpp: {error}") from error

    def _load_template(self, path: Path) -> ChatTemplate:
        source = self._llama.metadata.get("tokenizer.chat_template")
        if not source:
            raise JbError(f"{path} has no chat template. Use an instruction-tuned model.")
        bos_token = self._decode_token(self._llama.token_bos(), special=True)
        eos_token = self._decode_token(self._llama.token_eos(), special=True)
        try:
            return ChatTemplate(source, bos_token, eos_token)
        except TemplateError as error:
            raise JbError(f"The chat template of {path} is invalid: {error}. Use llama-server for it.") from None

    def _decode_reply(self, request: Request, on_text: TextCallback) -> Reply:
        start_time = time.perf_counter()
        prompt_text = self._template.render_prompt(request)
        prompt = self._tokenize_prompt(prompt_text)
        available_tokens = self.info.context - len(prompt)
        max_tokens = min(available_tokens, request.max_tokens or available_tokens)
        if request.cold:
            self._llama.reset()
        cached_tokens = self._evaluate_prompt(prompt, on_text)
        reasoning_prefix = "" if request.shape else get_open_delimiter(prompt_text)
        on_text(reasoning_prefix)
        completion = _Completion()
        logprobs: list[tuple[str, dict[str, float]]] = []
        first_token_seconds = None
        for token, fragment in islice(self._sample_tokens(prompt, request, request.shape), max_tokens):
            first_token_seconds = first_token_seconds or time.perf_counter() - start_time
            completion.append_token(token, fragment)
            if request.logprobs and len(logprobs) < SCORED_TOKENS:
                logprobs.append((fragment, self._get_top_logprobs()))
            on_text(fragment if completion.call_index is None else "")  # like a server, do not stream calls as text
        completion_tokens = len(completion.tokens)
        if self._needs_call_repair(request, completion):
            completion_tokens += self._regenerate_call(prompt, request, completion, max_tokens, on_text)
        return Reply(
            message=Message(role="assistant", content=reasoning_prefix + completion.text),
            prompt_tokens=len(prompt),
            completion_tokens=completion_tokens,
            cached_tokens=cached_tokens,
            seconds=time.perf_counter() - start_time,
            first_token_seconds=first_token_seconds,
            cut=len(completion.tokens) == max_tokens,
            logprobs=tuple(logprobs),
            provider="llama.cpp",
            quantization=_FILE_TYPES.get(self._llama.metadata.get("general.file_type", ""), ""),
        )

    def _tokenize_prompt(self, text: str) -> list[int]:
        bos_token = self._template.bos_token
        has_bos_token = bool(bos_token) and text.startswith(bos_token)
        prompt = self._llama.tokenize(text.encode(), add_bos=not has_bos_token, special=True)
        if len(prompt) >= self.info.context:
            raise ModelError(
                f"The prompt of {len(prompt)} tokens exceeds the context size of {self.info.name}, "
                f"{self.info.context}. Raise `context` in jb.toml."
            )
        return prompt

    def _evaluate_prompt(self, prompt: list[int], on_text: TextCallback) -> int:
        """Evaluate all but the last batch, letting `on_text` cancel between batches. Return the cached token count."""
        llama = self._llama
        cached_tokens = llama.longest_token_prefix(llama.input_ids[: llama.n_tokens].tolist(), prompt[:-1])
        for end in range(cached_tokens + llama.n_batch, len(prompt), llama.n_batch):
            on_text("")
            next(llama.generate(prompt[:end], temp=0.0))
        return cached_tokens

    def _sample_tokens(
        self, prompt: list[int], request: Request, schema: dict[str, Any] | None
    ) -> Iterator[tuple[int, str]]:
        """Yield each token with its text, until an end-of-generation token."""
        grammar = llama_cpp.LlamaGrammar.from_json_schema(json.dumps(schema), verbose=False) if schema else None
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._llama.set_seed(request.seed)
        for token in self._llama.generate(prompt, temp=request.temperature, grammar=grammar):
            if llama_cpp.llama_vocab_is_eog(self._vocabulary, token):
                return
            if data := self._llama.detokenize([token]):
                yield token, decoder.decode(data)
            else:
                control_text = self._decode_token(token, special=True)
                yield token, control_text if _DELIMITER_TOKEN.search(control_text) else ""

    def _needs_call_repair(self, request: Request, completion: _Completion) -> bool:
        """A grammar slows every token, so it is applied only after unconstrained sampling made no valid call."""
        if not (request.tools and self._template.uses_tagged_json):
            return False
        _, calls = extract_tool_calls(strip_thinking(completion.text))
        has_valid_call = any(is_valid_call(call, request.tools) for call in calls)
        return completion.call_index is not None and bool(calls) and not has_valid_call

    def _regenerate_call(
        self, prompt: list[int], request: Request, completion: _Completion, max_tokens: int, on_text: TextCallback
    ) -> int:
        """Replace the text after the first call marker with one schema-constrained call. Return its token count."""
        del completion.tokens[completion.call_index :]
        del completion.fragments[completion.call_index :]
        kept_count = len(completion.tokens)
        schema = {"anyOf": [build_call_schema(tool) for tool in request.tools]}
        samples = self._sample_tokens(prompt + completion.tokens, request, schema)
        for token, fragment in islice(samples, max_tokens - kept_count):
            completion.append_token(token, fragment)
            on_text("")
        completion.fragments.append(CALL_END)
        return len(completion.tokens) - kept_count

    def _get_top_logprobs(self) -> dict[str, float]:
        """Return the most probable next tokens, from the last logits alone: `logits_all` would cost gigabytes."""
        logits = np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(self._llama.ctx, -1), (self._llama.n_vocab(),))
        log_normalizer = logits.max() + np.log(np.exp(logits - logits.max()).sum())
        top_tokens = np.argpartition(logits, -TOP_LOGPROBS)[-TOP_LOGPROBS:]
        return {self._decode_token(int(token)): float(logits[token] - log_normalizer) for token in top_tokens}

    def _decode_token(self, token: int, special: bool = False) -> str:
        return self._llama.detokenize([token], special=special).decode(errors="replace") if token >= 0 else ""

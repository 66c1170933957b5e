"""An extractive reader behind the model protocol.

The request's first message is the question and each later one is a passage. The reply is a JSON list that
holds, for each passage, the most probable answer spans as `[start, end, logit]`, in characters.
"""

import json
import re
import time
from functools import lru_cache
from pathlib import Path

import llama_cpp
import numpy as np
from tokenizers import Tokenizer

from jb.config import Config, ModelSettings
from jb.errors import ModelError
from jb.models.backends.llama_runtime import get_runtime
from jb.models.backends.weights import hash_model_file
from jb.models.base import ModelInfo, TextCallback
from jb.records import Message, Reply, Request

CONTEXT = 512
MAX_QUESTION_TOKENS = 96
WINDOW_OVERLAP_TOKENS = 64
MAX_SPAN_TOKENS = 24
SPAN_COUNT = 5
INVALID_SPAN_SCORE = -99.0
WORD = re.compile(r"[^\W_]+|\S")


class ExtractiveQAModel:
    def __init__(self, name: str, path: Path, settings: ModelSettings, config: Config) -> None:
        start_time = time.perf_counter()
        self._llama = get_runtime().open_gguf(
            path,
            settings,
            n_ctx=CONTEXT,
            embedding=True,
            pooling_type=llama_cpp.LLAMA_POOLING_TYPE_NONE,
            flash_attn=True,
        )
        self._head = dict(np.load(path.with_name("head.npz")))
        tokenizer = Tokenizer.from_file(str(path.with_name("tokenizer.json"))).compile()
        self._start, self._separator = tokenizer.encode("").ids
        self._encode_word = lru_cache(50_000)(lambda word: tokenizer.encode(word, add_special_tokens=False).ids)
        self._compute_logits([self._start] * 32)  # pages the weights in
        self.info = ModelInfo(
            name=name,
            identity=f"sha256:{hash_model_file(path, config)}",
            settings=settings,
            chat=False,
            load_seconds=time.perf_counter() - start_time,
        )

    def generate_reply(self, request: Request, on_text: TextCallback | None = None) -> Reply:
        with get_runtime().inference_lock:
            start_time = time.perf_counter()
            question, *passages = (self._tokenize_text(message.content) for message in request.messages)
            prefix = [self._start, *(token for token, _ in question[:MAX_QUESTION_TOKENS]), self._separator]
            spans = [self._extract_spans(prefix, passage) for passage in passages]
            return Reply(
                message=Message(role="assistant", content=json.dumps(spans)),
                prompt_tokens=sum(len(prefix) + len(passage) + 1 for passage in passages),
                seconds=time.perf_counter() - start_time,
                provider="llama.cpp",
                quantization="Q8_0",
            )

    def _tokenize_text(self, text: str) -> list[tuple[int, tuple[int, int]]]:
        """Return each token with the bounds of its word, so that a span never splits a word."""
        return [(token, word.span()) for word in WORD.finditer(text) for token in self._encode_word(word[0])]

    def _extract_spans(
        self, prefix: list[int], passage: list[tuple[int, tuple[int, int]]]
    ) -> list[tuple[int, int, float]]:
        scores_by_span: dict[tuple[int, int], float] = {}
        if not passage:
            return []
        window_size = CONTEXT - len(prefix) - 1
        for offset in range(0, max(len(passage) - WINDOW_OVERLAP_TOKENS, 1), window_size - WINDOW_OVERLAP_TOKENS):
            window = passage[offset : offset + window_size]
            logits = self._compute_logits([*prefix, *(token for token, _ in window), self._separator])[len(prefix) : -1]
            scores = logits[:, :1] + logits[:, 1]
            length = np.arange(len(window)) - np.arange(len(window))[:, None]
            scores[(length < 0) | (length >= MAX_SPAN_TOKENS)] = INVALID_SPAN_SCORE
            for flat_index in np.argsort(scores, axis=None)[-SPAN_COUNT:]:
                first, last = divmod(int(flat_index), len(window))
                bounds = window[first][1][0], window[last][1][1]
                scores_by_span[bounds] = max(
                    scores_by_span.get(bounds, INVALID_SPAN_SCORE), round(float(scores[first, last]), 2)
                )
        top_spans = sorted(scores_by_span, key=scores_by_span.__getitem__, reverse=True)[:SPAN_COUNT]
        return [(start, end, scores_by_span[start, end]) for start, end in top_spans if start < end]

    def _compute_logits(self, tokens: list[int]) -> np.ndarray:
        """Return start and end logits for each token: llama.cpp runs the encoder, NumPy the answer head."""
        array = (llama_cpp.llama_token * len(tokens))(*tokens)
        if llama_cpp.llama_encode(self._llama.ctx, llama_cpp.llama_batch_get_one(array, len(tokens))):
            raise ModelError("llama.cpp could not run the reader.")
        shape = len(tokens), self._llama.n_embd()
        hidden = np.ctypeslib.as_array(llama_cpp.llama_get_embeddings(self._llama.ctx), shape)
        return np.einsum("td,hd->th", hidden, self._head["weight"]) + self._head["bias"]  # no BLAS threads

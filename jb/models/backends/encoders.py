"""Embedding and reranking models on llama.cpp."""

import re
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np

from jb.config import Config, ModelSettings
from jb.errors import JbError, ModelError
from jb.models.backends.llama_runtime import get_runtime
from jb.models.backends.weights import SEGMENT_OFFSET_KEY, hash_model_file
from jb.models.registry import resolve_model_file

CONTEXT_TOKENS = 512
MAX_QUERY_TOKENS = 64
MAX_CHARS_PER_TOKEN = 16  # bounds the text that is tokenized
MIN_MULTILINGUAL_VOCABULARY = 100_000  # English encoders have 30,000 to 50,000 tokens

# The prefixes of queries and of passages that a model was trained with, by a pattern for its name.
EMBEDDING_PREFIXES = {
    r"\be5\b": ("query: ", "passage: "),
    r"\bnomic\b": ("search_query: ", "search_document: "),
}

# No query here is related to any passage. Their scores give each model's zero point.
UNRELATED_QUERIES = ("how to prune apple trees", "Who won the chess final?")
UNRELATED_PASSAGES = ("The invoice is due at the end of the month.", "Whales migrate along the coast.")


class Encoder:
    """A GGUF encoder that pools a sequence into one vector. Each sequence runs alone, so results are repeatable."""

    def __init__(self, path: Path, settings: ModelSettings, config: Config) -> None:
        self._llama = get_runtime().open_gguf(path, settings, n_ctx=CONTEXT_TOKENS, embedding=True, flash_attn=True)
        self.identity = hash_model_file(path, config)
        self.name = self._llama.metadata.get("general.name", path.name)
        self.is_multilingual = self._llama.n_vocab() >= MIN_MULTILINGUAL_VOCABULARY
        # What the tokenizer puts around a text: [CLS] and [SEP], or their equivalents.
        delimiters = self._llama.tokenize(b"", add_bos=True)
        self._prefix, self._suffix = delimiters[:1], delimiters[1:]

    def _tokenize_text(self, text: str, max_tokens: int) -> list[int]:
        data = text[: max_tokens * MAX_CHARS_PER_TOKEN].encode(errors="replace")
        return self._llama.tokenize(data, add_bos=False, special=False)[:max_tokens]

    def _encode_tokens(self, tokens: list[int], output_size: int) -> np.ndarray:
        token_array = (llama_cpp.llama_token * len(tokens))(*tokens)
        with get_runtime().inference_lock:
            if status := llama_cpp.llama_encode(
                self._llama.ctx, llama_cpp.llama_batch_get_one(token_array, len(tokens))
            ):
                raise ModelError(f"llama.cpp could not run {self.name} (status {status}).")
            return np.ctypeslib.as_array(llama_cpp.llama_get_embeddings_seq(self._llama.ctx, 0), (output_size,)).copy()


class Embedder(Encoder):
    """Maps queries and passages to unit vectors whose dot product measures relevance."""

    def __init__(self, path: Path, settings: ModelSettings, config: Config) -> None:
        super().__init__(path, settings, config)
        if self._llama.pooling_type() in (llama_cpp.LLAMA_POOLING_TYPE_NONE, llama_cpp.LLAMA_POOLING_TYPE_RANK):
            raise JbError(f"embedding_model={settings.model!r} is not an embedding model.")
        self.dimension = self._llama.n_embd()
        matching = (prefixes for pattern, prefixes in EMBEDDING_PREFIXES.items() if re.search(pattern, self.name, re.I))
        self._query_prefix, self._passage_prefix = next(matching, ("", ""))
        query_vector = np.mean([self.embed_query(query) for query in UNRELATED_QUERIES], axis=0)
        passage_vector = np.mean([self.embed_passage(text) for text in UNRELATED_PASSAGES], axis=0)
        self.unrelated_similarity = float(query_vector @ passage_vector)

    def embed_query(self, query: str) -> np.ndarray:
        return self._embed_text(self._query_prefix + query, MAX_QUERY_TOKENS * 2)

    def embed_passage(self, text: str) -> np.ndarray:
        return self._embed_text(self._passage_prefix + text, CONTEXT_TOKENS - 2)

    def _embed_text(self, text: str, max_tokens: int) -> np.ndarray:
        vector = self._encode_tokens(
            [*self._prefix, *self._tokenize_text(text, max_tokens), *self._suffix], self.dimension
        )
        return vector / np.linalg.norm(vector)


class Reranker(Encoder):
    """A cross-encoder: reads a query and a passage together, and returns a relevance logit."""

    def __init__(self, path: Path, settings: ModelSettings, config: Config) -> None:
        super().__init__(path, settings, config)
        if self._llama.pooling_type() != llama_cpp.LLAMA_POOLING_TYPE_RANK:
            raise JbError(f"reranking_model={settings.model!r} is not a reranking model.")
        self._segment_offset = int(self._llama.metadata.get(SEGMENT_OFFSET_KEY, 0))
        is_wordpiece = self._llama.metadata.get("tokenizer.ggml.model") == "bert"
        self._separator = self._suffix if is_wordpiece else self._suffix * 2  # RoBERTa doubles it between a pair
        pairs = zip(UNRELATED_QUERIES, UNRELATED_PASSAGES, strict=True)
        self.unrelated_logit = max(self.score_passage(query, text) for query, text in pairs)

    def score_passage(self, query: str, text: str, max_passage_tokens: int = CONTEXT_TOKENS) -> float:
        """Return the logit that `text`, truncated to `max_passage_tokens`, answers `query`."""
        first = [*self._prefix, *self._tokenize_text(query, MAX_QUERY_TOKENS), *self._separator]
        second = [*self._tokenize_text(text, min(max_passage_tokens, CONTEXT_TOKENS - len(first) - 1)), *self._suffix]
        return float(self._encode_tokens([*first, *(token + self._segment_offset for token in second)], 1)[0])


def load_encoder[T: Encoder](encoder_class: type[T], settings: ModelSettings, config: Config) -> T:
    """Load the model that `settings.model` names, or return it if it is loaded."""
    path = resolve_model_file(settings.model, config)
    key: Any = encoder_class, path, path.stat().st_mtime_ns, settings
    return get_runtime().get_or_load(key, lambda: encoder_class(path, settings, config))

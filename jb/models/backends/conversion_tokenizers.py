"""Translates `tokenizer.json` into the GGUF metadata from which llama.cpp builds its tokenizer."""

import base64
from typing import Any

import gguf

from jb.errors import JbError
from jb.models.backends.conversion_checkpoint import Checkpoint

WORD_START = "\N{LOWER ONE EIGHTH BLOCK}"


def get_vocabulary(checkpoint: Checkpoint, size: int) -> tuple[list[str], list[gguf.TokenType]]:
    """Return the tokens and their types by id, padded with unused tokens to `size`."""
    tokens = [f"[PAD{token_id}]" for token_id in range(size)]
    token_types = [gguf.TokenType.UNUSED] * size
    vocabulary = checkpoint.tokenizer["model"]["vocab"]
    if isinstance(vocabulary, list):  # Unigram lists [token, score] pairs
        vocabulary = {token: token_id for token_id, (token, _) in enumerate(vocabulary)}
    for token, token_id in vocabulary.items():
        tokens[token_id] = token
        token_types[token_id] = gguf.TokenType.NORMAL
    for added in checkpoint.tokenizer["added_tokens"]:
        is_control = added["special"] or added["content"].startswith("<|")
        tokens[added["id"]] = added["content"]
        token_types[added["id"]] = gguf.TokenType.CONTROL if is_control else gguf.TokenType.USER_DEFINED
    return tokens, token_types


def write_vocabulary(writer: gguf.GGUFWriter, tokens: list[str], token_types: list[gguf.TokenType]) -> None:
    writer.add_token_list(tokens)
    writer.add_token_types(token_types)


def write_bpe_merges(writer: gguf.GGUFWriter, checkpoint: Checkpoint, pre_tokenizer: str) -> None:
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    merges = checkpoint.tokenizer["model"]["merges"]
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])


def write_encoder_tokenizer(writer: gguf.GGUFWriter, checkpoint: Checkpoint, size: int) -> None:
    """Write an uncased WordPiece, a byte-level BPE or a Unigram tokenizer with a vocabulary of `size` tokens."""
    tokens, token_types = get_vocabulary(checkpoint, size)
    model, normalizer = checkpoint.tokenizer["model"], checkpoint.tokenizer["normalizer"] or {}
    special_tokens = ["<s>", "</s>", "<unk>"]
    if model.get("type") == "WordPiece" and normalizer.get("lowercase"):
        writer.add_tokenizer_model("bert")
        tokens = [_mark_word_start(*entry) for entry in zip(tokens, token_types, strict=True)]
        special_tokens = ["[CLS]", "[SEP]", "[UNK]"]
    elif model.get("type") == "BPE":
        write_bpe_merges(writer, checkpoint, "gpt-2")
    elif model.get("type") == "Unigram":
        _write_unigram_model(writer, model, normalizer, size)
    else:
        raise JbError(f"Cannot convert the tokenizer of {checkpoint.repository}. Name a .gguf file instead.")
    write_vocabulary(writer, tokens, token_types)
    start_id, separator_id, unknown_id = map(tokens.index, special_tokens)
    writer.add_bos_token_id(start_id)
    writer.add_eos_token_id(separator_id)
    writer.add_sep_token_id(separator_id)
    writer.add_unk_token_id(unknown_id)
    writer.add_add_bos_token(True)
    writer.add_add_eos_token(True)


def _mark_word_start(token: str, token_type: gguf.TokenType) -> str:
    """WordPiece marks continuations with `##`; llama.cpp marks word starts instead."""
    if token_type != gguf.TokenType.NORMAL:
        return token
    return token.removeprefix("##") if token.startswith("##") else WORD_START + token


def _write_unigram_model(writer: gguf.GGUFWriter, model: dict[str, Any], normalizer: dict[str, Any], size: int) -> None:
    writer.add_tokenizer_model("t5")
    scores = [float(score) for _, score in model["vocab"]]
    writer.add_token_scores(scores + [min(scores)] * (size - len(scores)))
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    for step in normalizer.get("normalizers", [normalizer]):
        if character_map := step.get("precompiled_charsmap"):
            writer.add_precompiled_charsmap(base64.b64decode(character_map))

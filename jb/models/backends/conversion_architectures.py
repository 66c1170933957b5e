"""The architectures that jb converts to GGUF.

A converted file's hash is the model's identity in caches and studies. Changing the order or the values of what an
existing row writes therefore invalidates them.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from jb.errors import JbError
from jb.models.backends import conversion_tokenizers as tokenizers
from jb.models.backends.conversion_checkpoint import Checkpoint, NamedTensors, convert_to_float32
from jb.models.backends.weights import SEGMENT_OFFSET_KEY
from jb.models.backends.weights_download import download_json

# The GGUFWriter method that receives each key of config.json, in the order of writing.
LLAMA_KEYS = {
    "add_block_count": "num_hidden_layers",
    "add_embedding_length": "hidden_size",
    "add_feed_forward_length": "intermediate_size",
    "add_head_count": "num_attention_heads",
    "add_head_count_kv": "num_key_value_heads",
    "add_rope_freq_base": "rope_theta",
    "add_layer_norm_rms_eps": "rms_norm_eps",
}
GRANITE_KEYS = LLAMA_KEYS | {
    "add_feed_forward_length": "shared_intermediate_size",
    "add_attention_scale": "attention_multiplier",
    "add_embedding_scale": "embedding_multiplier",
    "add_residual_scale": "residual_multiplier",
    "add_logit_scale": "logits_scaling",
}
BERT_KEYS = {
    "add_block_count": "num_hidden_layers",
    "add_embedding_length": "hidden_size",
    "add_feed_forward_length": "intermediate_size",
    "add_head_count": "num_attention_heads",
    "add_layer_norm_eps": "layer_norm_eps",
}
DISTILBERT_KEYS = {
    "add_block_count": "n_layers",
    "add_embedding_length": "dim",
    "add_feed_forward_length": "hidden_dim",
    "add_head_count": "n_heads",
}
CLASSIFIER_TENSORS = {
    "pooler.dense": "cls",
    "classifier.dense": "cls",
    "classifier": "cls.output",
    "classifier.out_proj": "cls.output",
}


@dataclass(frozen=True)
class Architecture:
    """How to convert one family of checkpoints."""

    gguf_name: str
    write_metadata: Callable[[gguf.GGUFWriter, Checkpoint], None]
    iterate_tensors: Callable[[Checkpoint], NamedTensors]
    quantization: str = "Q8_0"
    supports: Callable[[Checkpoint], bool] = lambda checkpoint: True
    write_extra_files: Callable[[Path, Checkpoint], None] | None = None


def _write_config_keys(writer: gguf.GGUFWriter, config: dict[str, Any], keys: dict[str, str]) -> None:
    for method_name, key in keys.items():
        getattr(writer, method_name)(config[key])


def _write_decoder_metadata(
    writer: gguf.GGUFWriter, checkpoint: Checkpoint, *, keys: dict[str, str], pre_tokenizer: str
) -> None:
    config = checkpoint.config
    writer.add_context_length(config["max_position_embeddings"])
    tokenizers.write_vocabulary(writer, *tokenizers.get_vocabulary(checkpoint, config["vocab_size"]))
    _write_config_keys(writer, config, keys)
    tokenizers.write_bpe_merges(writer, checkpoint, pre_tokenizer)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(checkpoint.chat_template)


def _iterate_decoder_tensors(checkpoint: Checkpoint) -> NamedTensors:
    config = checkpoint.config
    head_counts = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in checkpoint.iterate_tensors():
        if head_count := head_counts.get(name.split(".")[-2]):
            # RoPE rotates adjacent pairs in llama.cpp, and the two halves of a head in the checkpoint.
            yield name, tensor.reshape(head_count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        elif "shared_mlp.input_linear" in name:
            gate, up = np.split(tensor, 2)
            yield name.replace("shared_mlp.input_linear", "mlp.gate_proj"), gate
            yield name.replace("shared_mlp.input_linear", "mlp.up_proj"), up
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), tensor


def _is_dense_granite(checkpoint: Checkpoint) -> bool:
    return not checkpoint.config["num_local_experts"] and set(checkpoint.config["layer_types"]) == {"attention"}


def _write_distilbert_metadata(writer: gguf.GGUFWriter, checkpoint: Checkpoint) -> None:
    config = checkpoint.config
    writer.add_context_length(config["max_position_embeddings"])
    tokenizers.write_vocabulary(writer, *tokenizers.get_vocabulary(checkpoint, config["vocab_size"]))
    _write_config_keys(writer, config, DISTILBERT_KEYS)
    writer.add_layer_norm_eps(1e-12)
    writer.add_causal_attention(False)
    writer.add_tokenizer_model("bert")
    writer.add_token_type_count(1)


def _iterate_distilbert_tensors(checkpoint: Checkpoint) -> NamedTensors:
    yield "token_types.weight", np.zeros((1, checkpoint.config["dim"]), np.float32)  # required by llama.cpp's BERT
    for name, tensor in checkpoint.iterate_tensors():
        if not name.startswith("qa_outputs."):
            yield name.removeprefix("distilbert."), tensor


def _write_answer_head(output_directory: Path, checkpoint: Checkpoint) -> None:
    head: dict[str, Any] = {
        name.removeprefix("qa_outputs."): convert_to_float32(tensor)
        for name, tensor in checkpoint.iterate_tensors()
        if name.startswith("qa_outputs.")
    }
    np.savez(output_directory / "head.npz", **head)
    (output_directory / "tokenizer.json").write_text(json.dumps(checkpoint.tokenizer))


def _has_class(checkpoint: Checkpoint, suffix: str) -> bool:
    return any(name.endswith(suffix) for name in checkpoint.config.get("architectures", []))


def _is_cross_encoder(checkpoint: Checkpoint) -> bool:
    return _has_class(checkpoint, "ForSequenceClassification") and len(checkpoint.config.get("id2label", ())) == 1


def _is_retrieval_encoder(checkpoint: Checkpoint) -> bool:
    return _has_class(checkpoint, "Model") or _is_cross_encoder(checkpoint)


def _uses_segments(checkpoint: Checkpoint) -> bool:
    """Whether the second text of a pair has its own token type, as in a BERT cross-encoder."""
    return _is_cross_encoder(checkpoint) and checkpoint.config["model_type"] == "bert"


def _get_position_offset(checkpoint: Checkpoint) -> int:
    """RoBERTa numbers positions from after its padding id."""
    return checkpoint.config["pad_token_id"] + 1 if "roberta" in checkpoint.config["model_type"] else 0


def _get_pooling_type(checkpoint: Checkpoint) -> gguf.PoolingType:
    if _is_cross_encoder(checkpoint):
        return gguf.PoolingType.RANK
    if download_json(checkpoint.repository, "1_Pooling/config.json").get("pooling_mode_cls_token"):
        return gguf.PoolingType.CLS
    return gguf.PoolingType.MEAN


def _write_encoder_metadata(writer: gguf.GGUFWriter, checkpoint: Checkpoint) -> None:
    config = checkpoint.config
    writer.add_context_length(config["max_position_embeddings"] - _get_position_offset(checkpoint))
    _write_config_keys(writer, config, BERT_KEYS)
    writer.add_causal_attention(False)
    writer.add_pooling_type(_get_pooling_type(checkpoint))
    writer.add_token_type_count(config["type_vocab_size"])
    vocabulary_size = config["vocab_size"]
    if _uses_segments(checkpoint):
        writer.add_uint32(SEGMENT_OFFSET_KEY, vocabulary_size)
        vocabulary_size *= 2
    tokenizers.write_encoder_tokenizer(writer, checkpoint, vocabulary_size)


def _iterate_encoder_tensors(checkpoint: Checkpoint) -> NamedTensors:
    tensors = {name.removeprefix("bert.").removeprefix("roberta."): t for name, t in checkpoint.iterate_tensors()}
    for name, tensor in tensors.items():
        module, _, parameter = name.rpartition(".")
        if module in CLASSIFIER_TENSORS:
            if _is_cross_encoder(checkpoint):
                yield f"{CLASSIFIER_TENSORS[module]}.{parameter}", tensor
        elif module == "embeddings.position_embeddings":
            yield name, tensor[_get_position_offset(checkpoint) :]
        elif module == "embeddings.word_embeddings" and _uses_segments(checkpoint):
            # llama.cpp adds token type 0 to every token, so a second copy of the vocabulary carries type 1.
            first_type, second_type = convert_to_float32(tensors["embeddings.token_type_embeddings.weight"])
            embeddings = convert_to_float32(tensor)
            yield name, np.concatenate([embeddings, embeddings + (second_type - first_type)])
        else:
            yield name, tensor


_ENCODER = Architecture("bert", _write_encoder_metadata, _iterate_encoder_tensors, supports=_is_retrieval_encoder)

# By `model_type` in config.json.
ARCHITECTURES = {
    "llama": Architecture(
        "llama",
        partial(_write_decoder_metadata, keys=LLAMA_KEYS, pre_tokenizer="smollm"),
        _iterate_decoder_tensors,
        supports=lambda checkpoint: "smollm2" in checkpoint.repository.lower(),
    ),
    "smollm3": Architecture(
        "smollm3",
        partial(_write_decoder_metadata, keys=LLAMA_KEYS, pre_tokenizer="smaug-bpe"),
        _iterate_decoder_tensors,
        quantization="Q4_0",
    ),
    "granitemoehybrid": Architecture(
        "granite",
        partial(_write_decoder_metadata, keys=GRANITE_KEYS, pre_tokenizer="dbrx"),
        _iterate_decoder_tensors,
        supports=_is_dense_granite,
    ),
    "distilbert": Architecture(
        "bert",
        _write_distilbert_metadata,
        _iterate_distilbert_tensors,
        supports=lambda checkpoint: _has_class(checkpoint, "ForQuestionAnswering"),
        write_extra_files=_write_answer_head,
    ),
    "bert": _ENCODER,
    "roberta": _ENCODER,
    "xlm-roberta": _ENCODER,
}


def get_architecture(checkpoint: Checkpoint) -> Architecture:
    """Return the table row for `checkpoint`, or raise JbError if there is none."""
    model_type = checkpoint.config.get("model_type", "")
    architecture = ARCHITECTURES.get(model_type)
    if architecture is None or not architecture.supports(checkpoint):
        raise JbError(
            f"Cannot convert {checkpoint.repository} (model_type={model_type!r}). jb converts SmolLM2, SmolLM3, "
            "dense Granite 4, DistilBERT readers, and BERT or RoBERTa embedding and reranking models. "
            "Name a .gguf file instead."
        )
    return architecture

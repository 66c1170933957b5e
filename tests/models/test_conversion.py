import json
import struct

import gguf
import numpy as np
import pytest

from jb.config import load_config
from jb.errors import JbError
from jb.models.backends import weights_download
from jb.models.backends.weights import get_converted_model, hash_model_file
from jb.models.registry import resolve_model_file

DECODER_CONFIG = {
    "max_position_embeddings": 64,
    "vocab_size": 4,
    "num_hidden_layers": 1,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "rope_theta": 1e4,
    "rms_norm_eps": 1e-5,
    "bos_token_id": 0,
    "eos_token_id": 2,
}
TOKENIZER = {
    "model": {"vocab": {"a": 0, "b": 1}, "merges": [["a", "b"]]},
    "added_tokens": [
        {"id": 2, "content": "<|end|>", "special": True},
        {"id": 3, "content": "<tool_call>", "special": False},
    ],
}
ROW_NUMBERS = np.repeat(np.arange(64, dtype=np.float32), 32).reshape(64, 32)


@pytest.fixture
def hub_directory(tmp_path, monkeypatch):
    """The files of every repository. `downloaded` in it lists what was requested."""
    directory = tmp_path / "hub"
    directory.mkdir()

    def download(repository, filename):
        path = (directory / filename).resolve(strict=True)
        with (directory / "downloaded").open("a") as file:
            print(filename, file=file)
        return str(path)

    monkeypatch.setattr(weights_download, "hf_hub_download", download)
    monkeypatch.setattr(weights_download, "try_to_load_from_cache", lambda repository, filename: None)
    return directory


def write_repository(directory, config, shards):
    """Write one bfloat16 safetensors shard for each tensor in `shards`."""
    weight_map = {name: f"model-{index}.safetensors" for index, name in enumerate(shards)}
    for name, tensor in shards.items():
        data = (tensor.view(np.uint32) >> 16).astype(np.uint16).tobytes()
        header = json.dumps({name: {"dtype": "BF16", "shape": tensor.shape, "data_offsets": [0, len(data)]}}).encode()
        (directory / weight_map[name]).write_bytes(struct.pack("<Q", len(header)) + header + data)
    (directory / "model.safetensors.index.json").write_text(json.dumps({"weight_map": weight_map}))
    (directory / "config.json").write_text(json.dumps(DECODER_CONFIG | config))
    (directory / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    (directory / "tokenizer_config.json").write_text("{}")
    (directory / "chat_template.jinja").write_text("{{ messages }}")


def read_first_columns(reader):
    return {t.name: gguf.dequantize(t.data, t.tensor_type)[:, 0].round().tolist() for t in reader.tensors}


def test_a_sharded_smollm3_becomes_four_bits_with_its_template(hub_directory):
    shards = {"model.embed_tokens.weight": ROW_NUMBERS[:4], "model.layers.0.self_attn.q_proj.weight": ROW_NUMBERS[:32]}
    write_repository(hub_directory, {"model_type": "smollm3"}, shards)
    path = resolve_model_file("hf:owner/name/model.safetensors", load_config())
    reader = gguf.GGUFReader(path)
    assert path.name == "model-q4_0.gguf"
    assert [tensor.tensor_type.name for tensor in reader.tensors] == ["Q8_0", "Q4_0"]
    assert read_first_columns(reader)["blk.0.attn_q.weight"][:4] == [0, 8, 1, 9]
    assert reader.fields["tokenizer.chat_template"].contents() == "{{ messages }}"
    assert reader.fields["tokenizer.ggml.token_type"].contents()[2:] == [
        gguf.TokenType.CONTROL,
        gguf.TokenType.USER_DEFINED,
    ]
    (hub_directory / "config.json").unlink()
    assert get_converted_model("owner/name", load_config()) == path


def test_granite_splits_its_shared_mlp_and_keeps_its_scales(hub_directory):
    config = {"model_type": "granitemoehybrid", "num_local_experts": 0, "layer_types": ["attention"]}
    config |= {"shared_intermediate_size": 32, "logits_scaling": 4}
    config |= {"attention_multiplier": 0.5, "embedding_multiplier": 12, "residual_multiplier": 0.25}
    write_repository(hub_directory, config, {"model.layers.0.shared_mlp.input_linear.weight": ROW_NUMBERS})
    reader = gguf.GGUFReader(get_converted_model("owner/name", load_config()))
    assert read_first_columns(reader) == {
        "blk.0.ffn_gate.weight": [*range(32)],
        "blk.0.ffn_up.weight": [*range(32, 64)],
    }
    assert reader.fields["granite.residual_scale"].contents() == 0.25


@pytest.mark.parametrize("config", [{"model_type": "gpt2"}, {"model_type": "granitemoehybrid", "num_local_experts": 8}])
def test_an_unsupported_architecture_is_refused_before_its_weights_are_downloaded(hub_directory, config):
    write_repository(hub_directory, config, {})
    with pytest.raises(JbError, match=f"owner/name .model_type='{config['model_type']}'"):
        get_converted_model("owner/name", load_config())
    assert (hub_directory / "downloaded").read_text().split() == ["config.json"]


def test_every_part_of_a_split_gguf_is_downloaded_and_hashed(hub_directory):
    names = [f"m-0000{number}-of-00003.gguf" for number in (1, 2, 3)]
    for name in names:
        (hub_directory / name).write_text(name)
    path = resolve_model_file(f"hf:owner/name/{names[1]}", load_config())
    assert (path.name, (hub_directory / "downloaded").read_text().split()) == (names[0], names)
    first_hash = hash_model_file(path, load_config())
    (hub_directory / names[2]).write_text("changed")
    assert hash_model_file(path, load_config()) != first_hash


@pytest.mark.real
def test_the_reader_converts_to_the_file_that_stored_runs_identify():
    path = get_converted_model("distilbert/distilbert-base-cased-distilled-squad", load_config())
    assert hash_model_file(path, load_config()) == "bd2661640e7dc6667e8401cb5c37f5d1c64de505345e42269f781f712f2ec789"

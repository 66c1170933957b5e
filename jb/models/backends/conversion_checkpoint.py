"""Read access to a model repository in the Transformers layout."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from jb.errors import JbError
from jb.models.backends.weights_download import download_file, download_json, download_safetensors

type NamedTensors = Iterator[tuple[str, np.ndarray]]

STORAGE_DTYPES = {"F32": np.float32, "F16": np.float16, "BF16": np.uint16}  # NumPy has no bfloat16


class Checkpoint:
    """A repository's configuration, tokenizer and tensors. Each file is downloaded on first access."""

    def __init__(self, repository: str) -> None:
        self.repository = repository
        self.config = download_json(repository, "config.json")

    @cached_property
    def tokenizer(self) -> dict[str, Any]:
        return download_json(self.repository, "tokenizer.json")

    @cached_property
    def chat_template(self) -> str:
        template = download_json(self.repository, "tokenizer_config.json").get("chat_template")
        return template or download_file(self.repository, "chat_template.jinja").read_text(encoding="utf-8")

    @cached_property
    def _shard_paths(self) -> list[Path]:
        return download_safetensors(self.repository)

    def iterate_tensors(self) -> NamedTensors:
        """Yield each floating-point tensor, memory-mapped in its storage dtype; see `convert_to_float32`."""
        for path in self._shard_paths:
            with gguf.utility.SafetensorsLocal(path) as tensors:
                for name, tensor in tensors.items():
                    if name.endswith("position_ids"):
                        continue
                    if tensor.dtype not in STORAGE_DTYPES:
                        raise JbError(f"Cannot convert {self.repository}: tensor {name} has dtype {tensor.dtype}.")
                    yield name, tensor.mmap_bytes().view(STORAGE_DTYPES[tensor.dtype]).reshape(tensor.shape)


def convert_to_float32(tensor: np.ndarray) -> np.ndarray:
    """Return a float32 copy of a tensor in one of `STORAGE_DTYPES`."""
    if tensor.dtype == np.uint16:
        return (np.array(tensor, np.uint32) << 16).view(np.float32)
    return np.array(tensor, np.float32)

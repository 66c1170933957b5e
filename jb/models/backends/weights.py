"""Converted model files in the cache directory, and the hashes that identify model files."""

import hashlib
import sys
from pathlib import Path

lazy from filelock import FileLock

from jb.config import Config
from jb.models.backends.weights_download import download_file, list_gguf_parts
lazy from jb.models.backends.conversion import write_gguf
lazy from jb.models.backends.conversion_architectures import get_architecture
lazy from jb.models.backends.conversion_checkpoint import Checkpoint

__all__ = ["SEGMENT_OFFSET_KEY", "download_file", "get_converted_model", "hash_model_file"]

# GGUF metadata of a converted cross-encoder: the number to add to the token ids of a pair's second text.
SEGMENT_OFFSET_KEY = "jb.second_segment_offset"


def get_converted_model(repository: str, config: Config) -> Path:
    """Return the repository's safetensors weights as GGUF, in the quantization that its architecture specifies."""
    model_directory = config.cache_directory / repository.replace("/", "--")
    if converted_path := min(model_directory.glob("model-*.gguf"), default=None):
        return converted_path
    checkpoint = Checkpoint(repository)
    architecture = get_architecture(checkpoint)
    output_path = model_directory / f"model-{architecture.quantization.lower()}.gguf"
    model_directory.mkdir(parents=True, exist_ok=True)
    with FileLock(output_path.with_suffix(".lock")):
        if not output_path.exists():
            print(f"Preparing {repository}; this happens once.", file=sys.stderr)
            partial_path = output_path.with_suffix(".part")
            write_gguf(partial_path, checkpoint, architecture)
            partial_path.replace(output_path)
    return output_path


def hash_model_file(path: Path, config: Config) -> str:
    """Return the SHA-256 of a model file. For a split GGUF file, return the SHA-256 of its parts' hashes."""
    digests = [_hash_file(path.with_name(name), config) for name in list_gguf_parts(path.name)]
    if len(digests) == 1:
        return digests[0]
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()


def _hash_file(path: Path, config: Config) -> str:
    """The result is cached until the file changes, because reading a 27B model takes a minute."""
    stat = path.stat()
    signature = f"{path.resolve()} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    cache_path = config.cache_directory / "hashes" / hashlib.sha256(signature.encode()).hexdigest()
    if cache_path.exists() and (cached_digest := cache_path.read_text()):
        return cached_digest
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    cache_path.parent.mkdir(parents=True, exist_ok=True)
    cache_path.write_text(digest)
    return digest

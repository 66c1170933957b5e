"""Downloads model files from huggingface.co. A cached file needs no network access."""

import json
import re
from pathlib import Path
from typing import Any

lazy from huggingface_hub import hf_hub_download, try_to_load_from_cache

from jb.errors import JbError

SPLIT_GGUF_NAME = re.compile(r"(?P<stem>.+)-\d{5}-of-(?P<count>\d{5})\.gguf")


def list_gguf_parts(filename: str) -> list[str]:
    """Return the names of all parts of the split GGUF file that `filename` belongs to, or else `[filename]`."""
    match = SPLIT_GGUF_NAME.fullmatch(filename)
    if match is None or int(match["count"]) == 0:
        return [filename]
    return [f"{match['stem']}-{number:05}-of-{match['count']}.gguf" for number in range(1, int(match["count"]) + 1)]


def download_file(repository: str, filename: str) -> Path:
    """Return the local path of `filename`. For any part of a split GGUF file, fetch all parts and return the first."""
    paths = [_download_single_file(repository, name) for name in list_gguf_parts(filename)]
    return paths[0]


def _download_single_file(repository: str, filename: str) -> Path:
    try:
        cached_path = try_to_load_from_cache(repository, filename)
        return Path(cached_path if isinstance(cached_path, str) else hf_hub_download(repository, filename))
    except Exception as error:
        raise JbError(
            f"Cannot fetch {filename} of {repository} from huggingface.co ({type(error).__name__}). "
            "Check the name and the connection, or give the path of a .gguf file."
        ) from error


def download_json(repository: str, filename: str) -> dict[str, Any]:
    """Download and parse a JSON file."""
    return json.loads(download_file(repository, filename).read_bytes())


def download_safetensors(repository: str) -> list[Path]:
    """Download `model.safetensors`, or the shards that its index lists."""
    try:
        return [download_file(repository, "model.safetensors")]
    except JbError as single_file_error:
        try:
            shard_names = download_json(repository, "model.safetensors.index.json")["weight_map"].values()
        except JbError:
            raise single_file_error from None
    return [download_file(repository, name) for name in sorted(set(shard_names))]

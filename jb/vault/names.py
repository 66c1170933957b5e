"""Normalization of paths, link targets and tags."""

import unicodedata
from functools import lru_cache

MARKDOWN_SUFFIXES = (".md", ".markdown")
NOTE_SUFFIXES = (*MARKDOWN_SUFFIXES, ".txt", ".canvas", ".pdf")
MAX_PATH_DEPTH = 64


def normalize_name(name: str) -> str:
    """Return `name` in the form used for comparison: NFKC, case-folded, with forward slashes."""
    return unicodedata.normalize("NFKC", name).casefold().replace("\\", "/")


def remove_markdown_suffix(path: str) -> str:
    """Return `path` without `.md` or `.markdown`, as a link spells it. Other suffixes are part of the name."""
    return path.rpartition(".")[0] if path.lower().endswith(MARKDOWN_SUFFIXES) else path


@lru_cache(4096)
def get_path_prefixes(path: str) -> tuple[str, ...]:
    """Return `a`, `a/b` and `a/b/c` for the folder or nested tag `path="a/b/c"`."""
    parts = path.split("/", MAX_PATH_DEPTH)
    return tuple("/".join(parts[:length]) for length in range(1, len(parts) + 1))

"""Splits a passage into windows: the short plain texts that the embedding and reranking models read.

One chat message or table row can hold an answer, and the rest of its passage would dilute it. A passage therefore
scores as its best window.
"""

import re
from collections.abc import Iterator

from jb.retrieval.passages import Passage, split_range
from jb.vault.markdown import strip_markdown
from jb.vault.structure import Structure

TARGET_WINDOW_CHARS = 320  # paragraphs are joined up to this size
MAX_WINDOW_CHARS = 480  # a longer paragraph is split
MIN_WINDOW_CHARS = 80  # a shorter window is joined to a neighbour
MAX_CONTEXT_CHARS = 200

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_URL = re.compile(r"https?://(?:www\.)?([^/\s]+)\S*")
_MARKUP = re.compile(r"([-=*_~])\1+|[`#]")


def split_windows(passage: Passage) -> list[str]:
    """Return at least one window. Each starts with a line of the passage's context."""
    bodies = [""]
    for fragment in _split_fragments(passage.text):
        is_short = len(bodies[-1]) < MIN_WINDOW_CHARS or len(fragment) < MIN_WINDOW_CHARS // 2
        size_limit = MAX_WINDOW_CHARS + MIN_WINDOW_CHARS if is_short else TARGET_WINDOW_CHARS
        if len(bodies[-1]) + len(fragment) <= size_limit:
            bodies[-1] = f"{bodies[-1]} {fragment}".strip()
        else:
            bodies.append(fragment)
    context = _clean_text(passage.context)[-MAX_CONTEXT_CHARS:]
    return [f"{context}\n{body}" for body in bodies]


def _split_fragments(text: str) -> Iterator[str]:
    """Yield each paragraph as plain text, in parts if it is long. Later parts of a table repeat its header."""
    for paragraph in _PARAGRAPH_BREAK.split(text):
        tables = Structure(paragraph).tables
        header = _clean_text(paragraph[slice(*tables[0].header)])[:MAX_CONTEXT_CHARS] if tables else ""
        plain_text = "\n".join(filter(None, map(_clean_text, paragraph.splitlines())))
        for start, end in split_range(plain_text, 0, len(plain_text), MAX_WINDOW_CHARS):
            fragment = " ".join(plain_text[start:end].split())
            yield fragment if header in fragment else f"{header} {fragment}"


def _clean_text(text: str) -> str:
    """Remove what costs tokens and carries no meaning: link targets, URL paths, rules and padding."""
    text = _URL.sub(r"\1", strip_markdown(text))
    return " ".join(_MARKUP.sub(" ", text).split())

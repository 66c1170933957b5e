"""Finds citation markers such as `[1]`, `【1】`, `[Source 2]` and `[1-3]`, outside code."""

import re
from typing import NamedTuple

from jb.vault.structure import Span, Structure, merge_spans, replace_spans

MAX_RANGE_LENGTH = 20

_LABEL = r"(?:(?:source|excerpt|passage|ref|doc|document|quelle)s?[ :#]{0,2}|[\^#])"
_NUMBER = r"\d{1,3}(?: ?[-–] ?\d{1,3})?"
_NUMBERS = rf"{_NUMBER}(?: ?[,;，、] ?{_LABEL}?{_NUMBER}){{0,20}}"
CITATION_MARKER = re.compile(
    rf" ?(?:\[\[\d{{1,3}}\]\]|[\[【［]{_LABEL}?{_NUMBERS}(?:†[^\]】\n]{{0,40}})?[\]】］](?!\()"
    rf"|\({_LABEL}(?<![#^]){_NUMBERS}\))",
    re.I,
)
_RANGE = re.compile(r"(\d+)(?: ?[-–] ?(\d+))?")
_IDENTIFIER_END = re.compile(r"[A-Za-z_][\w.]{0,60}(?<!\.)\Z", re.A)


class Marker(NamedTuple):
    start: int  # includes a preceding space
    end: int
    numbers: tuple[int, ...]


def mask_code(text: str) -> str:
    """Replace fenced and inline code with NUL characters, which keeps every offset."""
    if "`" not in text and "~~~" not in text:
        return text
    structure = Structure(f"\n{text}")  # the line break prevents a leading `---` from being read as front matter
    characters = list(text)
    for start, end in merge_spans([Span(fence.start, fence.end) for fence in structure.fences] + structure.code_spans):
        start = max(0, start - 1)
        characters[start : end - 1] = "\0" * (end - 1 - start)
    return "".join(characters)


def find_citation_markers(text: str, context: str = "") -> list[Marker]:
    """Return the markers of `text`, in order.

    Args:
        text: A draft or an answer.
        context: The question and the evidence. `args[1]` is a subscript, not a marker, if it occurs there too.
    """
    prose = mask_code(text)
    return [
        Marker(match.start(), match.end(), _parse_numbers(match[0]))
        for match in CITATION_MARKER.finditer(prose)
        if not _is_subscript(match, context)
    ]


def strip_citation_markers(text: str, context: str = "") -> str:
    """Return `text` without its markers. The parameters are those of `find_citation_markers`."""
    return replace_spans(text, [Span(marker.start, marker.end) for marker in find_citation_markers(text, context)])


def _parse_numbers(marker: str) -> tuple[int, ...]:
    numbers: list[int] = []
    for first, last in _RANGE.findall(marker.partition("†")[0]):
        start, end = int(first), int(last or first)
        numbers += range(start, end + 1) if 0 <= end - start < MAX_RANGE_LENGTH else (start, end)
    return tuple(numbers)


def _is_subscript(match: re.Match[str], context: str) -> bool:
    if not match[0].startswith("["):
        return False
    identifier = _IDENTIFIER_END.search(match.string[max(0, match.start() - 60) : match.start()])
    if not identifier:
        return False
    return match[0] == "[0]" or "." in identifier[0] or "_" in identifier[0] or identifier[0] + match[0] in context

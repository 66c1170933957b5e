"""Operations on ranges of a text. Every `end` is exclusive."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int


def find_enclosing[T: tuple](spans: Sequence[T], offset: int) -> T | None:
    """Return the span that contains an offset, if any.

    Args:
        spans: Sorted, disjoint tuples that begin with `start` and `end`.
        offset: An offset into their text.
    """
    index = bisect_right(spans, offset, key=itemgetter(0)) - 1
    return spans[index] if index >= 0 and offset < spans[index][1] else None


def merge_spans(spans: Sequence[Span]) -> list[Span]:
    """Return the union of `spans`, sorted and disjoint."""
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def replace_spans(text: str, spans: Sequence[Span], replacement: str = "") -> str:
    """Replace parts of a text, keeping their line breaks.

    Args:
        text: The original text.
        spans: Sorted, disjoint ranges of `text`.
        replacement: What each range becomes.
    """
    parts = []
    position = 0
    for start, end in spans:
        parts += [text[position:start], replacement, "\n" * text.count("\n", start, end)]
        position = end
    return "".join([*parts, text[position:]])


def search_offset(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    """Return the offset of the first match of `pattern` in `text[start:end]`, or else `end`."""
    match = pattern.search(text, start, end)
    return match.start() if match else end

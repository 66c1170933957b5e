"""Selects sentences within excerpts, and detects two-hop questions."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from jb.records import Excerpt, Pointer
from jb.retrieval.dates import find_period
from jb.retrieval.text import compute_overlap, create_title_matcher, extract_keywords, extract_topic_keywords
from jb.vault.fields import iter_property_rows, iter_table_rows

MAX_PERIOD_EXCERPTS = 4
_ANY_DAY = date(2000, 1, 1)  # For detecting a period whose dates are not needed.
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:[MDJS]r|[SM]t|Ms|No|Co|vs)\.)(?<!\b(?:Mrs|Inc|Ltd|etc)\.)"
    r"[\"”')]? +(?=[^a-z ])|\n|[。！？]"
)


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Return the bounds of each sentence. A list item or a table row counts as one."""
    ends = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    return [(start, end) for start, end in pairwise(ends) if text[start:end].strip()]


RANK_PENALTY = 0.05  # Subtracted from the keyword overlap once per rank.


def score_sentence(query: str, text: str, rank: int) -> float:
    """Return the fraction of the keywords of `query` in `text`, minus a penalty for the excerpt's `rank`."""
    return compute_overlap(query, text) - RANK_PENALTY * rank


def select_initial_excerpts(question: str, excerpts: Sequence[Excerpt]) -> tuple[Excerpt, ...]:
    """Return the fewest excerpts that can answer `question`, for a model that reads little.

    That is the best excerpt, and the second if the first or `question` names its note (a second hop). A question about
    a period alone gets the period's first notes.
    """
    period, remainder = find_period(question, _ANY_DAY)
    if period and not extract_topic_keywords(remainder):
        return tuple(excerpts[:MAX_PERIOD_EXCERPTS])
    is_named = len(excerpts) > 1 and create_title_matcher(f"{question} {excerpts[0].text}")(excerpts[1].title)
    return tuple(excerpts[: 2 if is_named else 1])


def is_two_hop_question(question: str, excerpts: Sequence[Excerpt]) -> bool:
    """Return whether keywords missing from the best excerpt occur in a note linked to it or named in `question`."""
    first, is_named_in_question = excerpts[0], create_title_matcher(question)
    missing_keywords = extract_keywords(question) - extract_keywords(f"{first.title} {first.text}")
    return any(
        missing_keywords & extract_keywords(f"{other.title} {other.text}")
        and (are_linked(first, other) or is_named_in_question(other.title))
        for other in excerpts
        if other.source != first.source
    )


def are_linked(first: Excerpt, other: Excerpt) -> bool:
    """Return whether the excerpts come from different notes and one mentions the other's title."""
    has_mention = create_title_matcher(first.text)(other.title) or create_title_matcher(other.text)(first.title)
    return has_mention and first.source != other.source


def create_pointer(number: int, text: str, start: int, end: int) -> Pointer:
    """Return the sentences that cover `text[start:end]`. A table row includes its header, a value its key."""
    covering = [span for span in split_sentences(text) if span[0] < end and span[1] > start] or [(0, len(text))]
    first, last = covering[0][0], covering[-1][1]
    for row in (*iter_table_rows(text), *iter_property_rows(text)):
        if row.line[0] <= first < row.line[1]:
            return Pointer(number=number, quote=f"{row.header}\n{text[slice(*row.line)]}".strip())
    return Pointer(number=number, quote=text[first:last].strip())


def find_best_sentence(query: str, excerpts: Sequence[Excerpt]) -> tuple[float, Pointer]:
    """Return the keyword overlap of the sentence that best matches `query`, and a pointer to it."""
    candidates = [
        (score_sentence(query, excerpt.text[start:end], rank), excerpt, start, end)
        for rank, excerpt in enumerate(excerpts)
        for start, end in split_sentences(excerpt.text) or [(0, 0)]
    ]
    _, excerpt, start, end = max(candidates, key=lambda candidate: candidate[0])
    return compute_overlap(query, excerpt.text[start:end]), create_pointer(excerpt.number, excerpt.text, start, end)

"""Selects a table row or property by word overlap and converts it to a sentence, as the reader handles prose only."""

from collections.abc import Sequence
from typing import NamedTuple

from jb.records import Excerpt
from jb.retrieval.sentences import score_sentence, split_sentences
from jb.retrieval.text import compute_overlap, extract_keywords
from jb.supervisors.extractive.parameters import MIN_CELL_OVERLAP
from jb.vault.fields import Bounds, FieldRow, is_in_table, iter_property_rows, iter_table_rows
from jb.vault.markdown import strip_markdown


class VerbalizedRow(NamedTuple):
    excerpt: Excerpt
    sentence: str
    cells: list[tuple[int, Bounds]]  # the end of each cell's clause in the sentence, and its bounds in the excerpt

    def get_cell_bounds(self, offset: int) -> Bounds:
        """Return the bounds of the cell whose clause contains `offset` of the sentence."""
        return next((bounds for end, bounds in self.cells if offset <= end), self.cells[-1][1])


def find_queried_row(question: str, excerpts: Sequence[Excerpt]) -> VerbalizedRow | None:
    """Return the row that the question is about, unless some sentence has more of its words."""

    def score_text(excerpt: Excerpt, text: str) -> float:
        return score_sentence(question, f"{excerpt.title} {text}", excerpts.index(excerpt))

    candidates = [
        _verbalize_row(excerpt, row, "For the {key} ", ", the {key} is ")
        for excerpt in excerpts
        for row in iter_table_rows(excerpt.text)
        if _mentions_row(question, excerpt.text, row)
    ]
    if not candidates:
        return None
    row = max(candidates, key=lambda row: score_text(row.excerpt, row.sentence))
    sentence_scores = [
        score_text(e, e.text[a:b])
        for e in excerpts
        for a, b in split_sentences(e.text)
        if not is_in_table(e.text, b - 1)
    ]
    return row if not sentence_scores or score_text(row.excerpt, row.sentence) >= max(sentence_scores) else None


def find_queried_properties(question: str, excerpt: Excerpt) -> list[VerbalizedRow]:
    """Return the properties whose key is in the question, if another of its words is in the note's title."""
    question_words, title_words = extract_keywords(question), extract_keywords(excerpt.title)
    return [
        _verbalize_row(excerpt, row, "The {key} of {title} is ", ", ")
        for row in iter_property_rows(excerpt.text)
        if question_words & title_words
        and (key := extract_keywords(row.cells[0][0]))
        and key <= question_words - title_words
    ]


def _mentions_row(question: str, text: str, row: FieldRow) -> bool:
    """Return whether one of the row's values is among the question's words."""
    return any(compute_overlap(text[slice(*bounds)], question) >= MIN_CELL_OVERLAP for _, bounds in row.cells)


def _verbalize_row(excerpt: Excerpt, row: FieldRow, first_prefix: str, next_prefix: str) -> VerbalizedRow:
    """Join the cells. `first_prefix` precedes the first value, and `next_prefix` every other."""
    sentence, cells = "", []
    for key, bounds in row.cells:
        sentence += (next_prefix if sentence else first_prefix).format(key=key, title=excerpt.title)
        sentence += strip_markdown(excerpt.text[slice(*bounds)]).strip()
        cells.append((len(sentence), bounds))
    return VerbalizedRow(excerpt, sentence, cells)

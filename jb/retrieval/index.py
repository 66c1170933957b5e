"""BM25 search over the passages of a fixed set of notes."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tantivy import Query

from jb.retrieval.documents import get_note_key
from jb.retrieval.filters import SearchFilters
from jb.retrieval.note_names import NoteNames
from jb.retrieval.passages import Passage, get_passages
from jb.retrieval.queries import QueryBuilder
from jb.retrieval.shards import open_searcher
from jb.retrieval.text import create_title_matcher, extract_keywords, get_title_prefix
from jb.vault.note import Note

MIN_CANDIDATES = 30
TIE_LOOKAHEAD = 10
TIE_TOLERANCE = 1e-5  # Relative. The last bits of a score depend on the order in which tantivy adds its terms.
MISSING_TERM_WEIGHT = 1.5  # For the query terms that the best hit lacks, when ranking the notes linked to it.
QUERY_MENTION_BONUS = 0.3  # As a fraction of the best score, for a note that the query names.
COMMON_WORD_MENTION_BONUS = 0.1  # The same if its title is one word that the query has in lower case.
HIT_MENTION_BONUSES = (0.6, 0.2)  # The same for a note that the first or the second hit names.
NO_FILTERS = SearchFilters()


class KeywordIndex:
    """An immutable, thread-safe index.

    Args:
        notes: The visible notes by path.
        cache_directory: Where the index is kept, so that only changed notes are indexed; None keeps it in memory.
    """

    def __init__(self, notes: dict[str, Note], cache_directory: Path | None = None) -> None:
        self.notes = notes
        self._notes_by_key = {get_note_key(note): note for note in notes.values()}
        self._searcher = open_searcher(list(notes.values()), cache_directory)
        self._query_builder = QueryBuilder(self._searcher)
        self._passages: dict[Note, list[Passage]] = {}
        names = NoteNames(notes.values())
        self.resolve_link = names.resolve_link
        self.find_named_notes = names.find_named_notes
        self.find_backlinks = names.find_backlinks

    def get_passages(self, note: Note) -> list[Passage]:
        """Return the passages of `note`, splitting it only once."""
        if note not in self._passages:
            self._passages[note] = get_passages(note)
        return self._passages[note]

    def search(self, query: str, limit: int, filters: SearchFilters = NO_FILTERS) -> tuple[list[Passage], int]:
        """Return the passages of `score_passages` without their scores."""
        scores, total = self.score_passages(query, limit, filters)
        return list(scores), total

    def score_passages(
        self, query: str, limit: int, filters: SearchFilters = NO_FILTERS
    ) -> tuple[dict[Passage, float], int]:
        """Return the best passages with their scores, best first, and the number of passages that match.

        Below the best hit, notes that are linked to it or named are ranked mostly by the terms that it lacks.

        Args:
            query: Words, and phrases in double quotes.
            limit: The most passages to return.
            filters: Conditions on the passages' notes.
        """
        parsed = self._query_builder.parse_query(query)
        scores, total = self._get_top_passages(
            self._query_builder.build_query(parsed, filters), max(limit, MIN_CANDIDATES)
        )
        if total <= 1:
            return scores, total
        top_score = max(scores.values())
        bonuses = {note: _get_mention_bonus(note, query) for note in self.find_named_notes(query)}
        scores = _sort_by_score((hit, score + top_score * bonuses.get(hit.note, 0.0)) for hit, score in scores.items())
        best_hit = next(iter(scores))
        if bonuses := self._compute_link_bonuses(list(scores)) | bonuses:
            missing_terms = parsed.terms.keys() - extract_keywords(f"{best_hit.context} {best_hit.text}")
            boosted_terms = {term: parsed.terms[term] * MISSING_TERM_WEIGHT for term in missing_terms}
            hop_query = self._query_builder.build_query(
                parsed._replace(terms=parsed.terms | boosted_terms), filters, list(map(get_note_key, bonuses))
            )
            for hit, score in self._get_top_passages(hop_query, MIN_CANDIDATES)[0].items():
                if hit.note in bonuses:  # Only a note's best passage, so that a long note displaces no other.
                    scores[hit] = score + top_score * bonuses.pop(hit.note)
        scores = {best_hit: 0.0} | _sort_by_score(scores.items()) | {best_hit: max(scores.values())}
        return dict(list(scores.items())[:limit]), total

    def is_literal(self, query: str) -> bool:
        """Return whether `query` has no keyword outside quotes and some passage has its phrases. Only those match."""
        return self._query_builder.parse_query(query).is_literal

    def find_notes(self, stems: frozenset[str] = frozenset(), filters: SearchFilters = NO_FILTERS) -> list[Note]:
        """Return the notes that match `filters` and in which one passage has all of `stems`, by path."""
        if not stems and filters == NO_FILTERS:
            return list(self.notes.values())
        query = self._query_builder.build_conjunction(stems, filters)
        first_result: Any = self._searcher.search(query, 1)
        hits = self._searcher.search(query, first_result.count, count=False).hits if first_result.count else []
        keys: Any = self._searcher.fast_field_values("note", [address for _, address in hits])
        return sorted({self._notes_by_key[key] for key in keys}, key=lambda note: note.path)

    def _compute_link_bonuses(self, hits: list[Passage]) -> dict[Note, float]:
        """Return the notes that may hold a second hop: those that name the best hit, or that the best hits name."""
        title = hits[0].note.title
        first_word = get_title_prefix(title).partition(b" ")[0].decode()  # A substring test rejects most hits.
        candidates = [hit for hit in hits[1:MIN_CANDIDATES] if first_word in hit.text.lower()]
        bonuses = {hit.note: 0.0 for hit in candidates if create_title_matcher(hit.text)(title)}
        for hit, bonus in zip(hits, HIT_MENTION_BONUSES, strict=False):
            for note in self.find_named_notes(hit.text) - {hit.note}:
                bonuses[note] = bonuses.get(note, 0.0) + bonus
        bonuses.pop(hits[0].note, None)
        return bonuses

    def _get_top_passages(self, query: Query, count: int) -> tuple[dict[Passage, float], int]:
        """Return the `count` best hits and the total. All ties are fetched, as tantivy orders them by segment."""
        result: Any = self._searcher.search(query, count + TIE_LOOKAHEAD)
        hits = result.hits
        while len(hits) < result.count and _are_tied(hits[count - 1][0], hits[-1][0]):
            hits = self._searcher.search(query, 8 * len(hits), count=False).hits
        addresses = [address for _, address in hits]
        keys: Any = self._searcher.fast_field_values("note", addresses)
        numbers: Any = self._searcher.fast_field_values("passage", addresses)
        notes = [self._notes_by_key[key] for key in keys]
        scores = _equalize_ties([score for score, _ in hits])
        order = sorted(range(len(hits)), key=lambda index: (-scores[index], notes[index].path, numbers[index]))
        return {self.get_passages(notes[index])[numbers[index]]: scores[index] for index in order[:count]}, result.count


def _get_mention_bonus(note: Note, query: str) -> float:
    is_common_word = " " not in note.title and note.title.capitalize() not in query
    return COMMON_WORD_MENTION_BONUS if is_common_word else QUERY_MENTION_BONUS


def _are_tied(score: float, other_score: float) -> bool:
    return math.isclose(score, other_score, rel_tol=TIE_TOLERANCE)


def _equalize_ties(descending_scores: list[float]) -> list[float]:
    scores = descending_scores[:1]
    for score in descending_scores[1:]:
        scores.append(scores[-1] if _are_tied(score, scores[-1]) else score)
    return scores


def _sort_by_score(scored_hits: Iterable[tuple[Passage, float]]) -> dict[Passage, float]:
    items = sorted(scored_hits, key=lambda item: -item[1])
    scores = _equalize_ties([score for _, score in items])
    items = [(hit, score) for (hit, _), score in zip(items, scores, strict=True)]
    return dict(sorted(items, key=lambda item: (-item[1], item[0].note.path, item[0].start)))

"""Translates a user's words into tantivy queries. The only syntax is a phrase in double quotes."""

import re
from typing import NamedTuple

from tantivy import FieldType, Occur, Query, Searcher
lazy from rapidfuzz import process
lazy from rapidfuzz.distance import OSA

from jb.retrieval.analysis import extract_stems, split_identifiers
from jb.retrieval.documents import FOLDER_PREFIX, TAG_PREFIX, build_schema
from jb.retrieval.filters import SearchFilters
from jb.retrieval.text import extract_keywords

MAX_QUERY_TERMS = 64
MAX_PHRASES = 8
TITLE_WEIGHT = 0.15
QUOTED_PHRASE_WEIGHT = 2.0
COMPOUND_WEIGHT = 1.0
IDENTIFIER_PART_WEIGHT = 0.3
CORRECTION_WEIGHT = 0.7
MIN_CORRECTED_CHARS = 5  # A shorter word has too many neighbours at one edit.
MIN_TWO_EDIT_CHARS = 9
MIN_PREFIX_CHARS = 6
MAX_CORRECTIONS = 8

_QUOTED = re.compile(r'["“„«]([^"“”„«»]+)["”“»]')
_COMPOUND = re.compile(r"\b[^\W_]++(?:[._][^\W_]++)++|\b\d++(?:[-:/]\d++)++")  # 2.4.1, file.txt, snake_case, 10:30
_VERSION = re.compile(r"(?<![\w.])[vV]?(\d++(?:\.\d++)++)")


class ParsedQuery(NamedTuple):
    terms: dict[str, float]  # weight by stem
    german_terms: list[str]
    phrases: dict[tuple[str, ...], float]  # weight by sequence of stems
    is_literal: bool  # The query has no keyword outside quotes, and some passage has all its phrases.


class QueryBuilder:
    """Builds queries for one searcher, whose vocabulary corrects misspelled words."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._schema = build_schema()
        self._terms_by_initial: dict[str, dict[str, int]] = {}

    def parse_query(self, text: str) -> ParsedQuery:
        """Return the weighted terms and phrases of `text`."""
        stems = sorted(extract_keywords(text) or set(extract_stems(text)))[:MAX_QUERY_TERMS]
        terms = dict.fromkeys(stems, 1.0)
        for stem in sorted(extract_keywords(split_identifiers(text)))[:MAX_QUERY_TERMS]:
            terms.setdefault(stem, IDENTIFIER_PART_WEIGHT)
        unknown_stems = [stem for stem in stems if len(stem) >= MIN_CORRECTED_CHARS and not self._is_indexed(stem)]
        for stem in unknown_stems[:MAX_CORRECTIONS]:
            if correction := self._correct_spelling(stem):
                terms.setdefault(correction, CORRECTION_WEIGHT)
        quoted = _extract_phrases(_QUOTED, text, QUOTED_PHRASE_WEIGHT)
        is_literal = bool(quoted) and not extract_keywords(_QUOTED.sub(" ", text))
        if is_literal:
            required = [(Occur.Must, self._build_phrase_query(phrase)) for phrase in quoted]
            is_literal = bool(self._searcher.search(Query.boolean_query(required), 1, count=False).hits)
        phrases = quoted
        if not is_literal:
            both_spellings = _VERSION.sub(r"\1 v\1", text)  # `2.4.1` and `v2.4.1` start with different terms.
            phrases = _extract_phrases(_COMPOUND, both_spellings, COMPOUND_WEIGHT) | quoted
        return ParsedQuery(terms, sorted(extract_keywords(text, "german"))[:MAX_QUERY_TERMS], phrases, is_literal)

    def build_query(self, parsed: ParsedQuery, filters: SearchFilters, note_keys: list[int] | None = None) -> Query:
        """Return the BM25 query for `parsed`, restricted by `filters` and, if given, to the notes with `note_keys`."""
        clauses = []
        for stem, weight in parsed.terms.items():
            clauses.append((Occur.Should, Query.boost_query(self._build_term_query("text", stem), weight)))
            title_weight = TITLE_WEIGHT * min(weight, 1.0)
            clauses.append((Occur.Should, Query.boost_query(self._build_term_query("title", stem), title_weight)))
        clauses += [(Occur.Should, self._build_term_query("german", stem)) for stem in parsed.german_terms]
        for phrase, weight in parsed.phrases.items():
            occur = Occur.Must if parsed.is_literal else Occur.Should
            clauses.append((occur, Query.boost_query(self._build_phrase_query(phrase), weight)))
        conditions = self._build_conditions(filters)
        if note_keys is not None:
            conditions.append(Query.term_set_query(self._schema, "note", note_keys))
        query = Query.boolean_query(clauses)
        if conditions:
            return query.and_must_match(*(Query.const_score_query(condition, 0) for condition in conditions))
        return query

    def build_conjunction(self, stems: frozenset[str], filters: SearchFilters) -> Query:
        """Return a query for the passages that have all of `stems` and match `filters`."""
        conditions = [self._build_term_query("text", stem) for stem in stems] + self._build_conditions(filters)
        return Query.boolean_query([(Occur.Must, condition) for condition in conditions])

    def _build_conditions(self, filters: SearchFilters) -> list[Query]:
        conditions = []
        if filters.folder:
            conditions.append(self._build_term_query("scope", FOLDER_PREFIX + filters.folder))
        if filters.tag:
            conditions.append(self._build_term_query("scope", TAG_PREFIX + filters.tag))
        if filters.has_period:
            bounds = filters.since.toordinal(), filters.until.toordinal()
            conditions.append(Query.range_query(self._schema, "day", FieldType.Integer, *bounds))
        return conditions

    def _build_term_query(self, field: str, term: str) -> Query:
        return Query.term_query(self._schema, field, term, "freq")

    def _build_phrase_query(self, stems: tuple[str, ...]) -> Query:
        if len(stems) == 1:
            return self._build_term_query("text", stems[0])
        return Query.phrase_query(self._schema, "text", [*stems])

    def _is_indexed(self, stem: str) -> bool:
        return bool(self._searcher.doc_freq("text", stem) or self._searcher.doc_freq("german", stem))

    def _correct_spelling(self, stem: str) -> str | None:
        """Return the nearest indexed term with the same first letter. Of equally near ones, the most frequent."""
        if any(map(str.isdigit, stem)):
            return None
        if stem[0] not in self._terms_by_initial:
            self._terms_by_initial[stem[0]] = dict(self._searcher.terms_with_prefix("text", stem[0]))
        frequencies = self._terms_by_initial[stem[0]]
        max_edits = 2 if len(stem) >= MIN_TWO_EDIT_CHARS else 1
        matches = process.extract(stem, list(frequencies), scorer=OSA.distance, score_cutoff=max_edits, limit=None)
        if matches:
            return min(matches, key=lambda match: (match[1], -frequencies[match[0]], match[0]))[0]
        # A misspelled suffix is not removed by the stemmer: "appointmnet" keeps what "appointment" loses.
        prefixes = (stem[:length] for length in range(len(stem) - 1, MIN_PREFIX_CHARS - 1, -1))
        return next((prefix for prefix in prefixes if prefix in frequencies), None)


def _extract_phrases(pattern: re.Pattern[str], text: str, weight: float) -> dict[tuple[str, ...], float]:
    phrases = (tuple(extract_stems(match)[:MAX_QUERY_TERMS]) for match in pattern.findall(text)[:MAX_PHRASES])
    return dict.fromkeys(filter(None, phrases), weight)

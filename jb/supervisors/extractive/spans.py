"""Extracts and ranks answer spans across the excerpts of a run."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jb.models.base import Model
from jb.models.client import ModelClient
from jb.records import Excerpt, Message, Request, Role, Step
from jb.retrieval.sentences import are_linked, is_two_hop_question
from jb.retrieval.text import (
    compute_overlap,
    create_title_matcher,
    extract_comparable_terms,
    extract_keywords,
    has_number,
)
from jb.supervisors.extractive import parameters
from jb.supervisors.extractive.question_rewriting import extract_main_clause
from jb.supervisors.extractive.table_rows import VerbalizedRow, find_queried_properties, find_queried_row
from jb.vault.fields import is_in_table

_LONG_NAME = re.compile(r"([A-Z]\w+)(?: [A-Z][\w.]*){1,2} ([A-Z]\w+)")


class Span(NamedTuple):
    logit: float
    excerpt: Excerpt
    start: int
    end: int
    coverage: float = 0.0  # the fraction of the question's words in its excerpt, with the first hop if any

    @property
    def text(self) -> str:
        return self.excerpt.text[self.start : self.end]

    def supersedes(self, other: Span) -> bool:
        """Return whether this span's note is later than `other`'s, and covers the question at least as well."""
        return self.excerpt.date > other.excerpt.date > "" and self.coverage >= other.coverage


class SpanExtractor:
    """Extracts the spans for one question. Model outputs are cached by question and text."""

    def __init__(self, model: Model, client: ModelClient, question: str, role: Role = "supervisor") -> None:
        self.model = model
        self.client = client
        self.question = question
        self._role = role
        self._predictions: dict[tuple[str, str], list[tuple[int, int, float]]] = {}

    def extract_spans(self, excerpts: Sequence[Excerpt], required_numbers: Sequence[int] = ()) -> Step[list[Span]]:
        """Return the spans, best first. The excerpts in `required_numbers` are read whatever their rank.

        If the question is about a table row, that row is read instead of the passages. If it has two hops, the
        passages are read for its main clause.
        """
        if not excerpts:
            return []
        spans = []
        if row := find_queried_row(self.question, excerpts):
            spans = yield from self._extract_from_row(row)
        first = excerpts[0]
        is_in_question, is_in_first = create_title_matcher(self.question), create_title_matcher(first.text)
        first_coverage = self._compute_coverage(first.title, first.text)
        is_two_hop = is_two_hop_question(self.question, excerpts[: parameters.MAX_PASSAGES_PER_OPERATION])
        question = extract_main_clause(self.question) if is_two_hop else self.question
        for index, excerpt in enumerate(excerpts):
            rank = [earlier.operation for earlier in excerpts[:index]].count(excerpt.operation)
            is_second_hop = (
                excerpt.source != first.source and is_in_first(excerpt.title) and not is_in_question(excerpt.title)
            )
            coverage = self._compute_coverage(excerpt.title, excerpt.text)
            may_supersede = excerpt.date > first.date > "" and coverage >= first_coverage
            has_answer = any(span.logit >= parameters.EARLY_STOP_LOGIT for span in spans)
            stops_early = rank > 0 and has_answer and not (is_two_hop or is_second_hop)
            is_candidate = rank < parameters.MAX_PASSAGES_PER_OPERATION and not stops_early
            if not may_supersede and (row or not (is_candidate or excerpt.number in required_numbers)):
                continue
            prior = -parameters.RANK_PENALTY * min(rank, parameters.MAX_PASSAGES_PER_OPERATION)
            if is_second_hop:
                prior += parameters.SECOND_HOP_BONUS
                coverage = self._compute_coverage(excerpt.title, excerpt.text, first.text)
            if is_two_hop and not any(are_linked(excerpt, other) for other in excerpts):
                prior -= parameters.UNLINKED_PENALTY
            excerpt_spans = yield from self._extract_from_excerpt(question, excerpt)
            spans += [span._replace(logit=span.logit + prior, coverage=coverage) for span in excerpt_spans]
        return self._promote_correction(_sort_spans(spans)) if spans else []

    def estimate_probability(self, spans: Sequence[Span], span: Span) -> float:
        """Return the probability that a draft which matches `span` is correct."""
        margin = span.logit - max((other.logit for other in self._get_competing_spans(spans, span)), default=0.0)
        log_odds = (
            parameters.INTERCEPT
            + parameters.LOGIT_WEIGHT * span.logit
            + parameters.MARGIN_WEIGHT * min(margin, parameters.MAX_MARGIN)
            + parameters.COVERAGE_WEIGHT * span.coverage
        )
        return 1 / (1 + math.exp(-log_odds))

    def matches_span(self, text: str, span: Span) -> bool:
        """Return whether `text` has the span's new terms and all of its numbers. Middle names are optional."""
        name = _LONG_NAME.fullmatch(span.text)
        short_name = name and re.search(rf"\b{name[1]}(?: [A-Z]\.)* {name[2]}\b", text)
        question_terms, span_terms = extract_comparable_terms(self.question), extract_comparable_terms(span.text)
        name_terms = extract_comparable_terms(short_name[0] if short_name else "")
        expected = name_terms - question_terms or span_terms - question_terms or span_terms
        missing = expected - extract_comparable_terms(text)
        if not expected or has_number(missing):
            return False
        return len(missing) <= (1 - parameters.MIN_SPAN_AGREEMENT) * len(expected)

    def _promote_correction(self, spans: list[Span]) -> list[Span]:
        """Rank the spans of a later note first, if it has a strong answer that supersedes the best."""
        best = spans[0]
        min_logit = max(best.logit - parameters.CORRECTION_MARGIN, parameters.MIN_CORRECTION_LOGIT)
        for correction in self._get_competing_spans(spans, best):
            if correction.supersedes(best) and correction.logit >= min_logit:
                bonus = best.logit - correction.logit + parameters.CORRECTION_MARGIN / 2
                return _sort_spans(
                    span._replace(logit=span.logit + bonus) if span.excerpt is correction.excerpt else span
                    for span in spans
                )
        return spans

    def _get_competing_spans(self, spans: Sequence[Span], span: Span) -> list[Span]:
        """Return the spans that give a different answer from `span`."""
        return [
            other
            for other in spans
            if not self.matches_span(other.text, span) and not self.matches_span(span.text, other)
        ]

    def _extract_from_excerpt(self, question: str, excerpt: Excerpt) -> Step[list[Span]]:
        """Read the text and any queried property. Spans in tables are dropped, as the model misreads tables."""
        predictions = yield from self._predict_spans(question, excerpt.text)
        spans = [Span(logit, excerpt, start, end) for start, end, logit in predictions]
        for row in find_queried_properties(self.question, excerpt):
            spans += yield from self._extract_from_row(row)
        return [span for span in spans if self._is_informative(span) and not is_in_table(excerpt.text, span.start)]

    def _extract_from_row(self, row: VerbalizedRow) -> Step[list[Span]]:
        coverage = self._compute_coverage(row.excerpt.title, row.sentence)
        predictions = yield from self._predict_spans(self.question, f"{row.sentence}.")
        spans = (Span(logit, row.excerpt, *row.get_cell_bounds(end), coverage) for _, end, logit in predictions)
        return [span for span in spans if self._is_informative(span)]

    def _compute_coverage(self, *texts: str) -> float:
        return compute_overlap(self.question, " ".join(texts))

    def _is_informative(self, span: Span) -> bool:
        """A span that only repeats the question is no answer, unless the question offers a choice."""
        return bool(extract_keywords(span.text) - extract_keywords("" if " or " in self.question else self.question))

    def _predict_spans(self, question: str, text: str) -> Step[list[tuple[int, int, float]]]:
        if (question, text) not in self._predictions:
            messages = tuple(Message(role="user", content=content) for content in (question, text))
            reply = yield from self.client.call(self._role, self.model, Request(messages=messages, preamble=0))
            self._predictions[question, text] = json.loads(reply.message.content)[0]
        return self._predictions[question, text]


def _sort_spans(spans: Iterable[Span]) -> list[Span]:
    return sorted(spans, key=lambda span: -span.logit)

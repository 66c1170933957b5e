"""An extractive reader as supervisor: it extracts the answer span, points to it, and checks that the draft matches.

With high confidence, the worker reads only the selected sentence. Otherwise the worker reads its usual evidence, and
its draft is rejected only if it matches no span or is outdated. Overruling it in closer cases breaks about one answer
for every three that it fixes.
"""

import re
from copy import replace

from jb.agent.abstention import is_abstention
from jb.agent.evidence import LISTING
from jb.agent.markers import strip_citation_markers
from jb.agent.question_kinds import is_open_ended_question
from jb.models.base import Model
from jb.models.client import ModelClient
from jb.records import Checkpoint, Pointer, Review, Step
from jb.retrieval.sentences import create_pointer
from jb.retrieval.text import extract_comparable_terms, has_number, is_english
from jb.supervisors.extractive import parameters
from jb.supervisors.extractive.spans import Span, SpanExtractor

_QUESTION_WORD = re.compile(r"\b(?:what|which|who|whom|whose|when|where|why|how|name)\b", re.I)
_YES_OR_NO = re.compile(r"\W*(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|am)\b", re.I)
_COMPARISON = re.compile(r"\b(?:more|less|first|earlier|later|\w+er|\w+est)\b[^,:?]{0,60}[,:?].{1,120} or ", re.I)
_NEGATION = re.compile(r"\b(?:not|never|no longer)\b|n't\b", re.I)


class ReaderSupervisor:
    screens = checks = True

    def __init__(self, model: Model, threshold: float | None) -> None:
        self.model = model
        self.name = model.info.name
        self.threshold = parameters.DEFAULT_ACCEPT_THRESHOLD if threshold is None else threshold
        self._extractor: SpanExtractor | None = None

    def review(self, checkpoint: Checkpoint, client: ModelClient) -> Step[Review]:
        if reason := _get_skip_reason(checkpoint):
            return Review(verdict="skipped", feedback=f"The reader cannot check {reason}.")
        if self._extractor is None or self._extractor.client is not client:  # a new run
            self._extractor = SpanExtractor(self.model, client, checkpoint.question)
        extractor = self._extractor
        english_excerpts = [excerpt for excerpt in checkpoint.excerpts if is_english(excerpt.text)]
        spans = yield from extractor.extract_spans(
            english_excerpts, [citation.number for citation in checkpoint.citations]
        )
        if not spans:
            return Review(verdict="unsure", feedback="The reader finds no answer in the evidence.", score=0.0)
        if checkpoint.draft is None:
            return self._review_evidence(extractor, spans)
        return self._review_draft(checkpoint, extractor, spans)

    def _review_evidence(self, extractor: SpanExtractor, spans: list[Span]) -> Review:
        best = spans[0]
        score = extractor.estimate_probability(spans, best)
        if score >= parameters.HIGH_CONFIDENCE_THRESHOLD:
            return Review(verdict="accept", score=score, pointers=_create_pointers(best))
        return Review(verdict="unsure", feedback="No one sentence clearly holds the answer.", score=score)

    def _review_draft(self, checkpoint: Checkpoint, extractor: SpanExtractor, spans: list[Span]) -> Review:
        best, draft = spans[0], strip_citation_markers(checkpoint.draft or "")
        best_probability = extractor.estimate_probability(spans, best)
        if is_abstention(draft) and 1 - best_probability >= self.threshold:
            return Review(verdict="accept", score=1 - best_probability)
        matched = next(
            (span for span in spans if extractor.matches_span(draft, span) and _is_supported(checkpoint, draft, span)),
            None,
        )
        score = extractor.estimate_probability(spans, matched) if matched else 0.0
        is_outdated = not extractor.matches_span(draft, best) and any(
            best.supersedes(s) and extractor.matches_span(draft, s) for s in spans
        )
        is_near_best = (
            matched is not None and matched.logit >= best.logit - parameters.NEAR_BEST_MARGIN and not is_outdated
        )
        if is_near_best and score >= self.threshold:
            return Review(verdict="accept", score=score)
        if is_near_best or best.logit < parameters.MIN_REJECTION_LOGIT:
            return Review(verdict="unsure", feedback="The reader cannot confirm this from the evidence.", score=score)
        if matched and best_probability < parameters.HIGH_CONFIDENCE_THRESHOLD and not is_outdated:
            feedback = f"The reader finds a likelier answer in {best.excerpt.source}, but is not sure of it."
            return Review(verdict="unsure", feedback=feedback, score=score)
        feedback = f"The draft does not match what excerpt [{best.excerpt.number}] says."
        return Review(verdict="more_work", feedback=feedback, score=score, pointers=_create_pointers(best))


def _create_pointers(span: Span) -> tuple[Pointer]:
    return (replace(create_pointer(span.excerpt.number, span.excerpt.text, span.start, span.end), words=span.text),)


def _get_skip_reason(checkpoint: Checkpoint) -> str:
    """Name the limit that applies, if any: the model handles English questions with a short extractive answer."""
    question = checkpoint.question
    limits = {
        "an answer with no evidence": not checkpoint.excerpts,
        "any language but English": not all(map(is_english, [question, *(e.text for e in checkpoint.excerpts[:1])])),
        "a summary, a list or an explanation": is_open_ended_question(question),
        "an answer from a listing": checkpoint.excerpts and checkpoint.excerpts[0].place == LISTING,
        "a yes-or-no question": _YES_OR_NO.match(question),
        "a question with no English question word": not _QUESTION_WORD.search(question),
        "a comparison": _COMPARISON.search(question),
        "so long an answer": len((checkpoint.draft or "").split()) > parameters.MAX_DRAFT_WORDS,
    }
    return next((name for name, applies in limits.items() if applies), "")


def _is_supported(checkpoint: Checkpoint, draft: str, span: Span) -> bool:
    """Return whether `draft` does not negate `span`, and adds no number and few terms that the evidence lacks."""
    evidence = " ".join([checkpoint.question, *(f"{e.title} {e.date} {e.text}" for e in checkpoint.excerpts)])
    unsupported_terms = extract_comparable_terms(draft) - extract_comparable_terms(evidence)
    is_negated = _NEGATION.search(draft) and not _NEGATION.search(f"{checkpoint.question} {span.excerpt.text}")
    return not (
        is_abstention(draft)
        or is_negated
        or has_number(unsupported_terms)
        or len(unsupported_terms) > parameters.MAX_UNSUPPORTED_TERMS
    )

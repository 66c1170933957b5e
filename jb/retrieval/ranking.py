"""Fuses keyword and embedding scores, reranks the best candidates, and selects the results.

The weights were fitted on the tune splits in `data/splits`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from jb.retrieval.passages import Passage
from jb.retrieval.text import compute_overlap
from jb.retrieval.windows import split_windows
from jb.vault.note import Note
lazy from jb.models.backends.encoders import Reranker

SIMILARITY_WEIGHT = 3.5  # the best keyword score has weight 1
MIN_COVERAGE_WEIGHT = 0.05  # keeps the order of keyword hits that match no query term literally
NAMED_NOTE_BONUS = 0.4  # for a note whose title is in the query
CERTAIN_MATCH_SIMILARITY = 0.35
POSSIBLE_MATCH_SIMILARITY = 0.25
MIN_MATCH_LOGIT_MARGIN = 1.5  # above the reranker's logit for unrelated text
DEFAULT_SIMILARITY_RANK = 5  # a passage without vectors is given the similarity at this rank
RERANKER_WEIGHT = 0.15
RERANKED_COUNT = 12
MAX_RERANKED_TOKENS = 128
WINDOW_OVERLAP_WEIGHT = 0.5  # of a window's share of the query terms, in selecting the window to rerank
SECOND_HOP_COUNT = 2
SECOND_HOP_RANK = 2  # the number of results that precede the linked notes
MIN_SECOND_HOP_COVERAGE = 0.3
MAX_PASSAGES_PER_NOTE = 2


@dataclass
class Candidate:
    """A passage and its scores."""

    passage: Passage
    keyword_score: float  # as a fraction of the best; 0 if keyword search did not find it
    coverage: float  # the fraction of the query's terms that it contains
    window_similarities: list[float]  # empty if it has no vectors
    logit_margin: float = 0.0  # the reranker's logit minus its logit for unrelated text; 0 if not reranked
    score: float = 0.0

    @property
    def similarity(self) -> float:
        return max(self.window_similarities, default=0.0)


def create_candidates(
    query: str,
    keyword_scores: Mapping[Passage, float],
    nearest_passages: Iterable[Passage],
    score_windows: Callable[[Passage], list[float]],
) -> list[Candidate]:
    """Merge the keyword hits with `nearest_passages`."""
    best_keyword_score = max(keyword_scores.values(), default=0.0) or 1.0
    candidates = []
    for passage in dict.fromkeys([*keyword_scores, *nearest_passages]):
        similarities = score_windows(passage)
        if not similarities and passage not in keyword_scores:
            continue
        coverage = compute_overlap(query, f"{passage.context}\n{passage.text}")
        keyword_score = keyword_scores.get(passage, 0.0) / best_keyword_score
        candidates.append(Candidate(passage, keyword_score, coverage, similarities))
    return candidates


def fuse_scores(candidates: list[Candidate], named_notes: set[Note]) -> list[Candidate]:
    """Score and sort the candidates.

    A keyword score counts in proportion to the query terms that the passage contains. Keywords therefore decide when
    the query uses the note's words, and embeddings decide when it does not.
    """
    similarities = sorted((c.similarity for c in candidates if c.window_similarities), reverse=True)
    default_similarity = min(similarities[:DEFAULT_SIMILARITY_RANK], default=0.0)
    for candidate in candidates:
        candidate.score = SIMILARITY_WEIGHT * max(candidate.window_similarities, default=default_similarity)
        candidate.score += candidate.keyword_score * max(candidate.coverage, MIN_COVERAGE_WEIGHT)
        if candidate.passage.note in named_notes:
            candidate.score += NAMED_NOTE_BONUS
    return _sort_candidates(candidates)


def rerank_candidates(query: str, candidates: list[Candidate], reranker: Reranker) -> list[Candidate]:
    """Reorder the first `RERANKED_COUNT` candidates by adding the reranker's logit for each one's best window."""
    for candidate in candidates[:RERANKED_COUNT]:
        logit = reranker.score_passage(query, _select_window(query, candidate), MAX_RERANKED_TOKENS)
        candidate.logit_margin = logit - reranker.unrelated_logit
        candidate.score += RERANKER_WEIGHT * candidate.logit_margin
    return _sort_candidates(candidates[:RERANKED_COUNT]) + candidates[RERANKED_COUNT:]


def drop_unrelated(candidates: list[Candidate]) -> list[Candidate]:
    """Every query has nearest neighbours. Keep one only if a model finds it related or it beats all keyword hits."""
    min_similarity = CERTAIN_MATCH_SIMILARITY
    if keyword_similarities := [candidate.similarity for candidate in candidates if candidate.keyword_score]:
        min_similarity = min(min_similarity, max(POSSIBLE_MATCH_SIMILARITY, *keyword_similarities))
    return [
        candidate
        for candidate in candidates
        if candidate.keyword_score
        or candidate.similarity >= min_similarity
        or candidate.logit_margin >= MIN_MATCH_LOGIT_MARGIN
    ]


def promote_second_hop(
    candidates: list[Candidate], named_notes: set[Note], find_named_notes: Callable[[str], set[Note]]
) -> list[Candidate]:
    """Move up the notes that the query or the best hit names, or that name the best hit.

    The second note of a two-step question often resembles the question too little for either model.
    """
    if not candidates or candidates[0].coverage < MIN_SECOND_HOP_COVERAGE:
        return candidates
    best_note = candidates[0].passage.note
    linked_notes = named_notes | find_named_notes(candidates[0].passage.text)
    promoted: dict[Note, Candidate] = {}
    for candidate in sorted(candidates[SECOND_HOP_RANK:], key=lambda candidate: -candidate.keyword_score):
        note = candidate.passage.note
        if len(promoted) == SECOND_HOP_COUNT or not candidate.keyword_score:
            break
        if note is not best_note and (note in linked_notes or best_note in find_named_notes(candidate.passage.text)):
            promoted.setdefault(note, candidate)
    ordered = [*candidates[:SECOND_HOP_RANK], *promoted.values(), *candidates]
    return list({candidate.passage: candidate for candidate in ordered}.values())


def diversify_passages(passages: Iterable[Passage]) -> list[Passage]:
    """Move each note's passages beyond `MAX_PASSAGES_PER_NOTE` to the end, and templates after those."""
    passage_counts: Counter[Note] = Counter()
    sort_keys = {}
    for passage in passages:
        passage_counts[passage.note] += 1
        sort_keys[passage] = passage.note.is_template, passage_counts[passage.note] > MAX_PASSAGES_PER_NOTE
    return sorted(sort_keys, key=sort_keys.__getitem__)


def _sort_candidates(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(
        candidates, key=lambda c: (c.passage.note.is_template, -c.score, c.passage.note.path, c.passage.start)
    )


def _select_window(query: str, candidate: Candidate) -> str:
    windows = split_windows(candidate.passage)
    similarities = candidate.window_similarities or [0.0] * len(windows)
    scores = {
        window: similarity + WINDOW_OVERLAP_WEIGHT * compute_overlap(query, window)
        for window, similarity in zip(windows, similarities, strict=False)
    }
    return max(scores, key=scores.__getitem__)

"""Hybrid search: keyword hits and nearest embeddings, fused and then reranked."""

import threading
from collections.abc import Mapping

from tqdm.auto import tqdm

from jb.config import Config, ModelSettings
from jb.models.backends.encoders import Embedder, Reranker, load_encoder
from jb.retrieval import ranking
from jb.retrieval.embedding_index import EmbeddingIndex
from jb.retrieval.embedding_store import EmbeddingStore, StoredNote
from jb.retrieval.filters import SearchFilters
from jb.retrieval.index import NO_FILTERS, KeywordIndex
from jb.retrieval.passages import Passage
from jb.retrieval.text import is_english
from jb.vault.note import Note

MAX_AUTOMATIC_CHARS = 500_000  # more pending text than this waits for `Vault.index`; about a minute on one core
NEAREST_WINDOW_COUNT = 40
PROGRESS_DELAY_SECONDS = 1.0


class HybridSearch:
    """Owns the two models and the embedding index of one vault. Raises JbError if a model cannot be loaded."""

    def __init__(
        self,
        embedding_model: ModelSettings,
        reranking_model: ModelSettings,
        store: EmbeddingStore,
        inherited_entries: Mapping[str, Mapping[str, StoredNote]],
        config: Config,
    ) -> None:
        self._embedder = load_encoder(Embedder, embedding_model, config)
        self._reranker = load_encoder(Reranker, reranking_model, config)
        self.identity = f"hybrid {self._embedder.identity} {self._reranker.identity}"
        self._index = EmbeddingIndex(self._embedder, store, inherited_entries.get(self.identity, {}))
        self._lock = threading.Lock()

    @property
    def pending_count(self) -> int:
        """The number of notes that the last `update_index` left without vectors."""
        return len(self._index.pending_notes)

    def export_entries(self) -> dict[str, dict[str, StoredNote]]:
        """Return the vectors, for the `inherited_entries` of a copy."""
        with self._lock:
            return {self.identity: dict(self._index.entries)}

    def update_index(self, notes: Mapping[str, Note], *, complete: bool) -> int:
        """Embed what is new in `notes`, and return the number of windows embedded.

        Unless `complete` is set, more than `MAX_AUTOMATIC_CHARS` of new text is left pending.
        """
        with self._lock:
            self._index.synchronize(notes)
            sizes = {note: self._index.estimate_pending_chars(note) for note in self._index.pending_notes}
            if not sizes or (not complete and sum(sizes.values()) > MAX_AUTOMATIC_CHARS):
                return 0
            with tqdm(
                desc="Indexing notes",
                total=sum(sizes.values()),
                unit=" characters",
                unit_scale=True,
                leave=False,
                disable=None,
                delay=PROGRESS_DELAY_SECONDS,
            ) as progress:
                return self._index.embed_notes(sizes, lambda note: progress.update(sizes[note]))

    def rank_passages(
        self, query: str, filters: SearchFilters, keyword_scores: Mapping[Passage, float], keyword_index: KeywordIndex
    ) -> list[Passage]:
        """Return the matching passages, best first. A model is skipped for a language that it does not know."""
        texts = [query, *(passage.text for passage in list(keyword_scores)[:1])]
        is_english_search = all(map(is_english, texts))
        if not (is_english_search or self._embedder.is_multilingual) or not query.strip():
            return list(keyword_scores)
        named_notes = keyword_index.find_named_notes(query)
        candidates = self.find_candidates(query, filters, keyword_scores, keyword_index)
        candidates = ranking.fuse_scores(candidates, named_notes)
        if is_english_search or self._reranker.is_multilingual:
            candidates = ranking.rerank_candidates(query, candidates, self._reranker)
        candidates = ranking.drop_unrelated(candidates)
        candidates = ranking.promote_second_hop(candidates, named_notes, keyword_index.find_named_notes)
        return [candidate.passage for candidate in candidates]

    def find_candidates(
        self, query: str, filters: SearchFilters, keyword_scores: Mapping[Passage, float], keyword_index: KeywordIndex
    ) -> list[ranking.Candidate]:
        """Return the keyword hits and the nearest passages. A quoted phrase admits keyword hits only."""
        query_vector = self._embedder.embed_query(query)
        with self._lock:
            nearest_starts = []
            if not keyword_index.is_literal(query):
                notes = keyword_index.notes.values()
                matching_notes = notes if filters == NO_FILTERS else filter(filters.matches, notes)
                nearest_starts = self._index.find_nearest(query_vector, matching_notes, NEAREST_WINDOW_COUNT)
            passages = {(p.note, p.start): p for note in dict(nearest_starts) for p in keyword_index.get_passages(note)}
            return ranking.create_candidates(
                query,
                keyword_scores,
                [passages[key] for key in nearest_starts if key in passages],
                lambda passage: self._index.score_windows(query_vector, passage),
            )

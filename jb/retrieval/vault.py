"""The public `Vault`: a note repository that owns its search indexes."""

import logging
import os
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from jb.config import Config, SearchMode
from jb.errors import JbError
from jb.models.registry import get_model_settings
from jb.retrieval.embedding_store import EmbeddingStore, StoredNote
from jb.retrieval.embeds import expand_embeds
from jb.retrieval.filters import SearchFilters
from jb.retrieval.index import NO_FILTERS, KeywordIndex
from jb.retrieval.passages import Passage
from jb.retrieval.ranking import MAX_PASSAGES_PER_NOTE, diversify_passages
from jb.vault.repository import AllowLists, NoteRepository
lazy from jb.retrieval.hybrid import HybridSearch

KEYWORD_CANDIDATE_COUNTS = (30, 300)  # the second applies when few notes fill the first
MAX_EMBEDDING_PASSAGE_CHARS = 300  # a longer hit has content of its own, so search does not expand its embeds
INCLUDE_ARGUMENT_RULE = re.compile(r"not in include: .* \(argument\)")
PENDING_NOTICE = (
    "{:,} of {:,} notes are not indexed by meaning yet, so only keywords find them. "
    "Run `jeeves index` or `vault.index()` to finish the index."
)

logger = logging.getLogger("jb")


@dataclass(frozen=True)
class IndexReport:
    """What `Vault.index` did."""

    note_count: int
    embedded_count: int  # windows that had no stored vector
    seconds: float

    def __repr__(self) -> str:
        return f"{self.note_count:,} notes indexed in {self.seconds:.1f} s; {self.embedded_count:,} new embeddings."


class Vault(NoteRepository):
    """A directory of notes, without the excluded ones and with secrets redacted.

    Args:
        path: The directory. The default is `vault` in `jb.toml`, or else the demo vault.
        exclude: Folders, notes, globs or `#tags` to hide, in addition to those in `jb.toml`.
        redact: Terms to replace with placeholders, in addition to those in `jb.toml`.
        include: Folders, notes, globs or `#tags` outside which every note is hidden.
        search: "hybrid" for keywords, embeddings and reranking, or "keyword" to use no model. The default is
            `search` in `jb.toml`, or else "hybrid".
        config: The configuration, if the caller has already loaded it.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        exclude: Iterable[str] = (),
        redact: Iterable[str] = (),
        *,
        include: AllowLists = (),
        search: SearchMode | None = None,
        config: Config | None = None,
    ) -> None:
        if search not in (None, "hybrid", "keyword"):
            raise JbError(f'search must be "hybrid" or "keyword", not {search!r:.60}.')
        super().__init__(path, exclude, redact, include=include, config=config)
        settings = self.config.settings
        self.search_mode: SearchMode = search or settings.search
        self._embedding_model = get_model_settings(settings.embedding_model, self.config)
        self._reranking_model = get_model_settings(settings.reranking_model, self.config)
        self.search_notice = ""  # why search currently finds less than it could
        self._index: KeywordIndex | None = None
        self._hybrid_search: HybridSearch | None = None
        self._has_model_error = False
        self._requires_complete_index = False
        self._inherited_entries: dict[str, dict[str, StoredNote]] = {}

    def index(self) -> IndexReport:
        """Index every note, with a progress bar. After an interruption, the next call resumes."""
        start_time = time.perf_counter()
        self.refresh()
        notes = self.get_index().notes
        embedded_count = 0
        if self.search_mode == "hybrid":
            embedded_count = self._load_hybrid_search().update_index(notes, complete=True)
            self._set_search_notice("")
        return IndexReport(len(notes), embedded_count, time.perf_counter() - start_time)

    def search(self, query: str, limit: int, filters: SearchFilters = NO_FILTERS) -> tuple[list[Passage], int]:
        """Return the best passages, and the number of passages that match.

        Args:
            query: Keywords or a question.
            limit: The maximum number of passages.
            filters: Conditions on the passages' notes.
        """
        keyword_index = self.get_index()
        keyword_scores, total = _score_keywords(keyword_index, query, limit, filters)
        passages = list(keyword_scores)
        if hybrid_search := self.prepare_search():
            passages = hybrid_search.rank_passages(query, filters, keyword_scores, keyword_index)
        hits = []
        for passage in diversify_passages(passages)[:limit]:
            hits.append(passage)
            if len(passage.text) <= MAX_EMBEDDING_PASSAGE_CHARS:
                hits += expand_embeds([passage], keyword_index.resolve_link)[1 : 1 + MAX_PASSAGES_PER_NOTE]
        hits = list(dict.fromkeys(hits))[:limit]
        return hits, max(total, len(passages), len(hits))

    def prepare_search(self) -> HybridSearch | None:
        """Load the models and update the indexes. Return None if search uses keywords only."""
        notes = self.get_index().notes
        hybrid_search = self._get_hybrid_search()
        if hybrid_search:
            hybrid_search.update_index(notes, complete=self._requires_complete_index)
            notice = PENDING_NOTICE.format(hybrid_search.pending_count, len(notes))
            self._set_search_notice(notice if hybrid_search.pending_count else "")
        return hybrid_search

    def get_index(self) -> KeywordIndex:
        """Return the keyword index, synchronized with `notes`."""
        with self._lock:
            if self._index is None or self._index.notes is not self.notes:
                self._index = KeywordIndex(self.notes, self.cache_directory)
                EmbeddingStore(self.cache_directory).delete_notes_except(
                    self.notes.keys() | self._get_out_of_scope_paths()
                )
            return self._index

    def get_search_identity(self) -> str:
        """Return "keyword", or "hybrid" and the hashes of the two models."""
        hybrid_search = self.prepare_search()
        return hybrid_search.identity if hybrid_search else "keyword"

    def create_snapshot(self) -> Self:
        """Return a copy with the current notes and a complete index. Its own copies search exactly as it does."""
        with self._lock:
            hybrid_search = self._get_hybrid_search()
            if hybrid_search:
                hybrid_search.update_index(self.notes, complete=True)
            snapshot = super().create_snapshot()
        snapshot.search_mode = "hybrid" if hybrid_search else "keyword"
        snapshot._requires_complete_index = True
        return snapshot

    def _set_search_notice(self, notice: str) -> None:
        if notice and not self.search_notice:
            logger.warning("%s", notice)
        self.search_notice = notice

    def _get_out_of_scope_paths(self) -> set[str]:
        """Return the notes that only the `include` argument hides. One narrow question must not erase their vectors."""
        hidden_notes = self.hidden_notes if self.allow_lists else {}
        return {path for path, rules in hidden_notes.items() if all(map(INCLUDE_ARGUMENT_RULE.fullmatch, rules))}

    def _get_hybrid_search(self) -> HybridSearch | None:
        if self.search_mode == "keyword" or self._has_model_error:
            return None
        try:
            return self._load_hybrid_search()
        except JbError as error:
            if self._requires_complete_index:  # keywords would silently change a study's results
                raise
            self._has_model_error = True
            self._set_search_notice(f"Searching by keywords only. {error}")
            return None

    def _load_hybrid_search(self) -> HybridSearch:
        with self._lock:
            if self._hybrid_search is None:
                store = EmbeddingStore(self.cache_directory)
                self._hybrid_search = HybridSearch(
                    self._embedding_model, self._reranking_model, store, self._inherited_entries, self.config
                )
                self._has_model_error = False
            return self._hybrid_search

    def __getstate__(self) -> dict[str, Any]:
        """A copy carries the vectors, and loads the models and the keyword index when it first searches."""
        entries = self._hybrid_search.export_entries() if self._hybrid_search else self._inherited_entries
        visible_entries = {
            identity: {path: entry for path, entry in by_path.items() if path in self.notes}
            for identity, by_path in entries.items()
        }
        unloaded = {"_index": None, "_hybrid_search": None}
        return super().__getstate__() | unloaded | {"_inherited_entries": visible_entries}


def _score_keywords(
    keyword_index: KeywordIndex, query: str, limit: int, filters: SearchFilters
) -> tuple[dict[Passage, float], int]:
    for count in KEYWORD_CANDIDATE_COUNTS:
        scores, total = keyword_index.score_passages(query, max(count, limit), filters)
        note_count = len({passage.note for passage in scores if not passage.note.is_template})
        if len(scores) >= total or note_count * MAX_PASSAGES_PER_NOTE >= limit:
            break
    return scores, total


type VaultLike = Vault | str | os.PathLike[str] | None


def open_vault(
    vault: VaultLike,
    config: Config,
    exclude: Iterable[str] = (),
    include: AllowLists = (),
    search: SearchMode | None = None,
) -> Vault:
    """Return the current state of `vault`, further restricted by `exclude` and `include`, in the mode `search`."""
    if not isinstance(vault, Vault):
        return Vault(vault, exclude, include=include, search=search, config=config)
    search = search or vault.search_mode
    if exclude or include or search != vault.search_mode:
        return Vault(**vault.get_restricted_arguments(exclude, include), search=search, config=config)
    vault.refresh(config)
    return vault

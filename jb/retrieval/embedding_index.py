"""One 8-bit vector for each window of each note, kept current incrementally and searched exhaustively."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import batched
from operator import itemgetter

import numpy as np

from jb.retrieval.embedding_store import EmbeddingStore, StoredNote
from jb.retrieval.passages import Passage, get_passages
from jb.retrieval.text import is_english
from jb.retrieval.windows import TARGET_WINDOW_CHARS, split_windows
from jb.vault.note import Note
lazy from jb.models.backends.encoders import Embedder

FORMAT_VERSION = 1  # raise it when passages, windows or records change
SAVE_INTERVAL_SECONDS = 2.0  # the most work that a killed process loses
NOTES_PER_SCAN = 256
INT8_MAX = 127


class EmbeddingIndex:
    """The vectors of a vault's notes under one embedding model. The caller serializes access.

    Args:
        embedder: The model.
        store: Where vectors persist.
        entries: Vectors that another process computed, by note path; see `entries`.
    """

    def __init__(self, embedder: Embedder, store: EmbeddingStore, entries: Mapping[str, StoredNote]) -> None:
        self.embedder = embedder
        self.entries = dict(entries)
        self.pending_notes: list[Note] = []  # those that are not completely embedded
        self._store = store
        self._store_version: tuple[int, int] | None = None
        self._model_key = f"{FORMAT_VERSION} {embedder.identity}"
        self._notes: Mapping[str, Note] = {}
        self._record_type = np.dtype(
            [("passage_start", "<u4"), ("digest", "<u8"), ("scale", "<f4"), ("vector", "i1", embedder.dimension)]
        )

    def synchronize(self, notes: Mapping[str, Note]) -> None:
        """Drop the vectors of text that is not in `notes`, and list what remains to be embedded. Runs no model."""
        if notes is self._notes and not self.pending_notes:
            return
        if not all(map(self._is_complete, notes.values())) and self._store.get_version() != self._store_version:
            self._store_version = self._store.get_version()
            for entry in self._store.read_notes(self._model_key):
                if entry.path in notes and not self._is_complete(notes[entry.path]):
                    self.entries[entry.path] = entry
        self.entries = {path: entry for path, entry in self.entries.items() if path in notes}
        edited_notes = [notes[path] for path, entry in self.entries.items() if entry.note_hash != notes[path].hash]
        self._save_entries([self._build_entry(note, self._get_known_vectors(note)) for note in edited_notes])
        self._notes = notes
        self.pending_notes = [note for note in notes.values() if not self._is_complete(note)]

    def estimate_pending_chars(self, note: Note) -> int:
        """Estimate how much of a pending note's text has no vector."""
        return max(len(note.text) - TARGET_WINDOW_CHARS * len(self._get_records(note)), TARGET_WINDOW_CHARS)

    def embed_notes(self, notes: Iterable[Note], on_note: Callable[[Note], object]) -> int:
        """Embed the missing windows of `notes`, saving regularly and on any exception. Return the number embedded."""
        vectors: dict[int, tuple[float, np.ndarray]] = {}
        unsaved_entries: dict[str, StoredNote] = {}
        save_time = time.monotonic() + SAVE_INTERVAL_SECONDS
        embedded_count = 0
        try:
            for note in notes:
                vectors |= self._get_known_vectors(note)
                windows = list(_iterate_windows(note))
                for _, digest, text in windows:
                    if digest not in vectors:
                        vectors[digest] = self._embed_window(text)
                        embedded_count += 1
                    if time.monotonic() > save_time:
                        self._save_entries([*unsaved_entries.values(), self._build_entry(note, vectors, windows)])
                        unsaved_entries.clear()
                        save_time = time.monotonic() + SAVE_INTERVAL_SECONDS
                unsaved_entries[note.path] = self._build_entry(note, vectors, windows)
                on_note(note)
        finally:
            self._save_entries(list(unsaved_entries.values()))
            self.pending_notes = [note for note in self.pending_notes if not self._is_complete(note)]
        return embedded_count

    def find_nearest(self, query_vector: np.ndarray, notes: Iterable[Note], limit: int) -> list[tuple[Note, int]]:
        """Return the note and the passage start of the `limit` most similar windows of `notes`, best first."""
        nearest: list[tuple[float, Note, int]] = []
        for batch in batched(filter(self._is_complete, notes), NOTES_PER_SCAN, strict=False):
            blobs = [self.entries[note.path].data for note in batch]
            records = np.frombuffer(b"".join(blobs), self._record_type)
            similarities = _compute_similarities(records, query_vector)
            note_ends = np.cumsum([len(blob) for blob in blobs]) // self._record_type.itemsize
            rows = np.argsort(-similarities, kind="stable")[:limit]
            for row, note_index in zip(rows, np.searchsorted(note_ends, rows, side="right"), strict=True):
                nearest.append((-similarities[row].item(), batch[note_index], int(records["passage_start"][row])))
        return [(note, start) for _, note, start in sorted(nearest, key=itemgetter(0))[:limit]]

    def score_windows(self, query_vector: np.ndarray, passage: Passage) -> list[float]:
        """Return the similarity of each window of `passage`, or nothing if it has no vectors.

        The scale is the same for every model: 0 for unrelated text and 1 for identical text.
        """
        if not self._is_complete(passage.note):
            return []
        records = self._get_records(passage.note)
        records = records[records["passage_start"] == passage.start]
        if not records["scale"].any():
            return []
        zero_point = self.embedder.unrelated_similarity
        return ((_compute_similarities(records, query_vector) - zero_point) / (1 - zero_point)).tolist()

    def _embed_window(self, text: str) -> tuple[float, np.ndarray]:
        """Return a scale and 8-bit components. Text in a language that the model lacks gets the zero vector."""
        if not (self.embedder.is_multilingual or is_english(text)):
            return 0.0, np.zeros(self.embedder.dimension, np.int8)
        vector = self.embedder.embed_passage(text)
        scale = float(np.abs(vector).max()) / INT8_MAX
        return scale, np.rint(vector / scale).astype(np.int8)

    def _is_complete(self, note: Note) -> bool:
        entry = self.entries.get(note.path)
        return entry is not None and entry.note_hash == note.hash and entry.is_complete

    def _get_records(self, note: Note) -> np.ndarray:
        entry = self.entries.get(note.path)
        return np.frombuffer(entry.data if entry else b"", self._record_type)

    def _get_known_vectors(self, note: Note) -> dict[int, tuple[float, np.ndarray]]:
        return {int(record["digest"]): (record["scale"], record["vector"]) for record in self._get_records(note)}

    def _build_entry(
        self,
        note: Note,
        vectors: Mapping[int, tuple[float, np.ndarray]],
        windows: list[tuple[int, int, str]] | None = None,
    ) -> StoredNote:
        """Collect those of `vectors` that belong to the note's current windows."""
        windows = windows or list(_iterate_windows(note))
        records = [(start, digest, *vectors[digest]) for start, digest, _ in windows if digest in vectors]
        data = np.array(records, self._record_type).tobytes()
        return StoredNote(note.path, note.hash, len(records) == len(windows), data)

    def _save_entries(self, entries: list[StoredNote]) -> None:
        if entries:
            self.entries |= {entry.path: entry for entry in entries}
            self._store.write_notes(self._model_key, entries)


def _iterate_windows(note: Note) -> Iterator[tuple[int, int, str]]:
    """Yield the passage start, the digest and the text of each window."""
    for passage in get_passages(note):
        for text in split_windows(passage):
            digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
            yield passage.start, int.from_bytes(digest), text


def _compute_similarities(records: np.ndarray, query_vector: np.ndarray) -> np.ndarray:
    # Unlike a matrix product, vecdot starts no BLAS threads and gives a row the same result at any position.
    return np.vecdot(records["vector"].astype(np.float32), query_vector) * records["scale"]

"""Keeps the keyword index on disk, as immutable shards that each hold a set of notes.

tantivy's own deletion only marks a document: its terms stay on disk and in the BM25 statistics until a merge. Here a
shard with a stale note is removed whole and its other notes are indexed again. All shards are searched as segments of
one index, so scores depend on the current notes alone, whatever the history of edits.
"""

import hashlib
import json
import logging
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import tantivy
from filelock import FileLock

from jb.errors import JbError
from jb.retrieval.analysis import normalize_text
from jb.retrieval.documents import build_index
from jb.retrieval.passages import get_passages
from jb.retrieval.text import is_german
from jb.storage.files import create_directory, write_atomically
from jb.vault.note import Note
from jb.vault.structure import Structure

TARGET_SHARD_COUNT = 3  # More shards make an edit cheaper and a search slower.
MIN_SHARD_CHARS = 500_000
MAX_SHARD_COUNT = 16
BUILD_THREAD_COUNT = 2
LOCK_TIMEOUT_SECONDS = 120
MANIFEST_SUFFIX = ".shard"


class Shard(NamedTuple):
    """The content of a manifest file."""

    version: str
    note_hashes: list[str]
    checksums: dict[str, int]  # CRC-32 by file name
    meta: dict[str, Any]  # tantivy's `meta.json` for this shard alone


def open_searcher(notes: list[Note], cache_directory: Path | None) -> tantivy.Searcher:
    """Return a searcher over exactly `notes`. It stays valid when another process changes the directory.

    Args:
        notes: The visible, redacted notes.
        cache_directory: The vault's cache directory. If it is None or cannot be used, the index is built in memory.
    """
    if cache_directory:
        try:
            create_directory(cache_directory / "keywords")
            with FileLock(cache_directory / "keywords.lock", timeout=LOCK_TIMEOUT_SECONDS, mode=0o600):
                return _synchronize_shards(notes, cache_directory / "keywords")
        except (OSError, ValueError, JbError) as error:  # tantivy reports I/O errors as ValueError.
            logging.getLogger("jb").warning("The keyword index in %s is not saved: %s", cache_directory, error)
    return build_index(notes).searcher()


def _synchronize_shards(notes: list[Note], directory: Path) -> tantivy.Searcher:
    notes_by_hash = {note.hash: note for note in notes}
    shards = _load_current_shards(directory, set(notes_by_hash))
    _remove_other_files(directory, shards)
    indexed_hashes = {note_hash for shard in shards.values() for note_hash in shard.note_hashes}
    missing_notes = [note for note in notes if note.hash not in indexed_hashes]
    shard_chars = max(MIN_SHARD_CHARS, sum(len(note.text) for note in notes) // TARGET_SHARD_COUNT)
    with ThreadPoolExecutor(BUILD_THREAD_COUNT) as executor:
        new_shards = list(executor.map(partial(_build_shard, directory), _split_notes(missing_notes, shard_chars)))
    metas = [shard.meta for shard in (*shards.values(), *new_shards)]
    if not metas:
        return build_index([]).searcher()
    segments = [segment for meta in metas for segment in meta["segments"]]
    (directory / "meta.json").write_text(json.dumps(metas[0] | {"segments": segments}))
    index = tantivy.Index.open(str(directory))
    index.config_reader("manual")
    return index.searcher()


def _load_current_shards(directory: Path, unclaimed_hashes: set[str]) -> dict[str, Shard]:
    """Return the intact shards that hold only current notes, by manifest name. No note is in two of them."""
    shards = {}
    for path in sorted(directory.glob(f"*{MANIFEST_SUFFIX}")):
        with suppress(OSError, ValueError, TypeError):
            content = path.read_bytes()
            if path.name != _get_manifest_name(content):
                continue
            shard = Shard(*json.loads(content))
            is_current = shard.version == _get_format_version() and unclaimed_hashes.issuperset(shard.note_hashes)
            if is_current and _compute_checksums(directory / name for name in shard.checksums) == shard.checksums:
                unclaimed_hashes.difference_update(shard.note_hashes)
                shards[path.name] = shard
    if unclaimed_hashes and len(shards) >= MAX_SHARD_COUNT:  # Merge the smallest into the shard about to be built.
        largest_names = sorted(shards, key=lambda name: -len(shards[name].note_hashes))[:TARGET_SHARD_COUNT]
        return {name: shards[name] for name in largest_names}
    return shards


def _remove_other_files(directory: Path, shards: dict[str, Shard]) -> None:
    """Remove stale shards, and whatever an interrupted build left."""
    kept_names = {*shards, *(name for shard in shards.values() for name in shard.checksums)}
    for path in directory.iterdir():
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.name not in kept_names:
            with suppress(PermissionError):  # Windows keeps a mapped file; the next synchronization tries again.
                path.unlink()


def _split_notes(notes: list[Note], shard_chars: int) -> Iterator[list[Note]]:
    """Group `notes` by age. The newest, which are likely to be edited again, get a shard of the minimum size."""
    batch = []
    char_count = 0
    batch_chars = MIN_SHARD_CHARS
    for note in sorted(notes, key=lambda note: note.modified, reverse=True):
        batch.append(note)
        char_count += len(note.text)
        if char_count >= batch_chars:
            yield batch
            batch_chars = shard_chars
            batch = []
            char_count = 0
    if batch:
        yield batch


def _build_shard(directory: Path, notes: list[Note]) -> Shard:
    """Index `notes` into `directory`. The manifest is written last, so an interrupted build leaves no shard."""
    with tempfile.TemporaryDirectory(dir=directory, ignore_cleanup_errors=True) as build_name:
        build_directory = Path(build_name)
        build_index(notes, build_directory)
        meta = json.loads((build_directory / "meta.json").read_bytes())
        segment_ids = {segment["segment_id"].replace("-", "") for segment in meta["segments"]}
        paths = [path.move_into(directory) for path in build_directory.iterdir() if path.stem in segment_ids]
    for path in paths:
        path.chmod(0o600)
    shard = Shard(_get_format_version(), [note.hash for note in notes], _compute_checksums(paths), meta)
    content = json.dumps(shard).encode()
    write_atomically(directory / _get_manifest_name(content), content)
    return shard


def _get_manifest_name(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32] + MANIFEST_SUFFIX


def _compute_checksums(paths: Iterable[Path]) -> dict[str, int]:
    return {path.name: zlib.crc32(path.read_bytes()) for path in paths}


@cache
def _get_format_version() -> str:
    """Return a digest of the code that determines a note's documents."""
    digest = hashlib.sha256(f"{tantivy.tantivy.__version__} {sys.version_info[:2]}".encode())
    for member in (build_index, normalize_text, is_german, get_passages, Structure):
        digest.update(Path(str(sys.modules[member.__module__].__file__)).read_bytes())
    return digest.hexdigest()[:16]

"""The file that keeps a vault's embeddings between processes. It holds note paths and vectors, and no note text."""

import logging
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

FILE_NAME = "embeddings.sqlite"
LOCK_TIMEOUT_SECONDS = 30
DAMAGE_ERRORS = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")  # the last: a damaged schema
SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS embeddings (
    path TEXT, model TEXT, note_hash TEXT, is_complete INTEGER, checksum INTEGER, data BLOB,
    PRIMARY KEY (path, model)
);
"""

logger = logging.getLogger("jb")


class StoredNote(NamedTuple):
    path: str
    note_hash: str
    is_complete: bool  # False while some of the note's windows have no vector yet
    data: bytes


class EmbeddingStore:
    """One row for each note and model.

    Each call is one transaction, so a killed or concurrent process leaves only complete rows. A row with a wrong
    checksum is ignored, a damaged file is replaced, and a file that cannot be written is reported once.

    Args:
        directory: The vault's private cache directory, or None to store nothing.
    """

    def __init__(self, directory: Path | None) -> None:
        self._path = directory / FILE_NAME if directory else None
        self._has_warned = False

    def get_version(self) -> tuple[int, int] | None:
        """Return a value that changes when any process writes to the file."""
        try:
            stat = self._path.stat() if self._path else None
        except OSError:
            return None
        return (stat.st_mtime_ns, stat.st_size) if stat else None

    def read_notes(self, model: str) -> list[StoredNote]:
        """Return the intact rows of `model`."""

        def select(connection: sqlite3.Connection) -> list[StoredNote]:
            statement = "SELECT checksum, path, note_hash, is_complete, data FROM embeddings WHERE model = ?"
            rows = ((row[0], StoredNote(*row[1:])) for row in connection.execute(statement, [model]))
            return [note for checksum, note in rows if isinstance(note.data, bytes) and checksum == _get_checksum(note)]

        return self._run_transaction(select) or []

    def write_notes(self, model: str, notes: Iterable[StoredNote]) -> None:
        rows = [(note.path, model, note.note_hash, note.is_complete, _get_checksum(note), note.data) for note in notes]
        statement = "INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?, ?, ?, ?)"
        self._run_transaction(lambda connection: connection.executemany(statement, rows), create=True)

    def delete_notes_except(self, kept_paths: Collection[str]) -> None:
        """Erase every model's rows for the notes that are not in `kept_paths`."""

        def delete(connection: sqlite3.Connection) -> None:
            rows = connection.execute("SELECT rowid, path FROM embeddings").fetchall()
            row_ids = [(row_id,) for row_id, path in rows if path not in kept_paths]
            connection.executemany("DELETE FROM embeddings WHERE rowid = ?", row_ids)

        self._run_transaction(delete)

    def _run_transaction[T](self, action: Callable[[sqlite3.Connection], T], *, create: bool = False) -> T | None:
        if self._path is None or not (create or self._path.exists()):
            return None
        try:
            try:
                return _execute_action(self._path, action)
            except sqlite3.DatabaseError as error:
                if not getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith(DAMAGE_ERRORS):
                    raise
                self._path.unlink(missing_ok=True)
                return _execute_action(self._path, action)
        except (sqlite3.Error, OSError) as error:
            if not self._has_warned:
                logger.warning("Cannot use the embedding index %s (%s); it stays in memory.", self._path, error)
            self._has_warned = True
            return None


def _execute_action[T](path: Path, action: Callable[[sqlite3.Connection], T]) -> T:
    path.touch(mode=0o600)
    with closing(sqlite3.connect(path, timeout=LOCK_TIMEOUT_SECONDS)) as connection, connection:
        connection.executescript(SCHEMA)
        return action(connection)


def _get_checksum(note: StoredNote) -> int:
    return zlib.crc32(note.data, zlib.crc32(f"{note.path} {note.note_hash} {bool(note.is_complete)}".encode()))

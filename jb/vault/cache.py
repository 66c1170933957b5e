"""The persistent cache of parsed notes.

It holds redacted text of visible notes and nothing else that is readable: entries are found by a keyed digest of the
file's path and signature, rules are indices, and contact details are keyed digests. Entries are spread over shards,
each replaced atomically, so that an edit rewrites little, and a removed entry leaves no bytes in any file.
"""

import hashlib
import json
import logging
import marshal
import shutil
import sys
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, NamedTuple

from jb.config import Config
from jb.errors import JbError
from jb.storage.files import create_directory, resolve_outside_vault, write_atomically
from jb.vault.files import Signature
from jb.vault.note import Note

SOURCE_FILE_NAME = "source.json"  # the path and the device of the vault
SHARD_COUNT = 32
NOTES_PER_SHARD = 64
DIGEST_BYTES = 16
CHECKSUM_BYTES = 4
SECOND_NS = 1_000_000_000
COARSE_TIMESTAMP_RESOLUTION_NS = 2 * SECOND_NS
FINE_TIMESTAMP_RESOLUTION_NS = 20_000_000

logger = logging.getLogger("jb")


class FileRecord(NamedTuple):
    """The result of loading one version of one file."""

    signature: Signature | None  # None if the file must be read again
    cache_id: bytes  # empty if the record must not be stored
    hidden_by: tuple[int, ...] = ()  # indices of `PolicyEvaluator.labels`
    included_by: tuple[int, ...] = ()  # indices of `PolicyEvaluator.inclusions`
    error: str = ""
    names_digest: bytes = b""  # of the hidden names that the note's links were checked against; empty without links
    contacts: tuple[tuple[str, str], ...] = ()  # each placeholder with the keyed digest of its value
    note: Note | None = None
    hidden_aliases: tuple[str, ...] = ()


def compute_digest(key: bytes, value: str) -> bytes:
    """Return the digest of `value` under `key`."""
    data = value.encode(errors="surrogatepass")
    return hashlib.blake2b(data, key=key[: hashlib.blake2b.MAX_KEY_SIZE], digest_size=DIGEST_BYTES).digest()


def is_settled(signature: Signature, read_time_ns: int) -> bool:
    """Return whether any edit after `read_time_ns` would change `signature`, given the resolution of timestamps."""
    is_coarse = signature.modified_ns % SECOND_NS == 0 and signature.changed_ns % SECOND_NS == 0
    resolution = COARSE_TIMESTAMP_RESOLUTION_NS if is_coarse else FINE_TIMESTAMP_RESOLUTION_NS
    return all(abs(read_time_ns - timestamp) > resolution for timestamp in signature[:2])


def create_cache_directory(root: Path, config: Config) -> Path | None:
    """Create the private cache directory of a vault. Return None if it would be in a vault or cannot be created.

    The caches of deleted vaults are removed.

    Args:
        root: The vault's directory.
        config: The loaded configuration.
    """
    directory = config.cache_directory / "vaults" / compute_digest(b"", str(root)).hex()
    try:
        directory = resolve_outside_vault(directory, config, root)
        create_directory(directory)
        directory.chmod(0o700)
        if not (directory / SOURCE_FILE_NAME).exists():
            write_atomically(directory / SOURCE_FILE_NAME, json.dumps([str(root), root.stat().st_dev]))
    except (OSError, JbError) as error:
        logger.warning("Notes are not cached. Set JB_CACHE to a writable directory outside the vault. Cause: %s", error)
        return None
    for source_file in directory.parent.glob(f"*/{SOURCE_FILE_NAME}"):
        _remove_if_orphaned(source_file)
    return directory


def _remove_if_orphaned(source_file: Path) -> None:
    """Remove a cache whose vault no longer exists, unless the vault's device is not mounted."""
    with suppress(OSError, ValueError, TypeError, StopIteration):
        root, device = json.loads(source_file.read_bytes())
        if not Path(root).exists():
            ancestor = next(parent for parent in Path(root).parents if parent.exists())
            if ancestor.stat().st_dev == device:
                shutil.rmtree(source_file.parent)


class NoteCache:
    """The cached records of one vault.

    Args:
        directory: The directory of the shards, or None to store nothing.
        key: The placeholder key.
        context: Everything but the file and jb's source that a record depends on. Shards of another context are unused.
    """

    def __init__(self, directory: Path | None, key: bytes, context: str) -> None:
        self._directory = directory
        source_digest = hashlib.sha256(b"".join(_read_sources(resources.files("jb.vault")))).hexdigest()
        self._key = compute_digest(key, f"{sys.version} {time.tzname} {source_digest} {context}")
        self._stored_ids: dict[str, set[bytes]] = {}  # by file name; empty for a file that is not a usable shard

    def get_id(self, path: str, signature: Signature) -> bytes:
        """Return the id of the record for the file at `path` with `signature`. It is different in every context."""
        return compute_digest(self._key, f"{path} {signature[0]} {signature[1]} {signature[2]}")

    def load(self) -> dict[bytes, tuple[Any, ...]]:
        """Return the stored entries by id, for `decode_record`. Unusable files are left for `save` to remove."""
        entries: dict[bytes, tuple[Any, ...]] = {}
        with suppress(OSError):
            for path in self._directory.iterdir() if self._directory else ():
                shard = self._read_shard(path)
                self._stored_ids[path.name] = set(shard)
                entries |= shard
        return entries

    def save(self, records: Iterable[FileRecord], changed_ids: set[bytes]) -> None:
        """Make the directory hold `records` and nothing else.

        Args:
            records: All current records.
            changed_ids: The ids of those that can differ from the stored record with the same id.
        """
        if self._directory is None:
            return
        records = [record for record in records if record.cache_id]
        shard_count = SHARD_COUNT if len(records) > SHARD_COUNT * NOTES_PER_SHARD else 1
        shards: dict[str, dict[bytes, FileRecord]] = {}
        for record in records:
            shards.setdefault(str(record.cache_id[0] % shard_count), {})[record.cache_id] = record
        try:
            stored_names = {path.name for path in self._directory.glob("*")}
            outdated = [name for name, shard in shards.items() if self._stored_ids.get(name) != shard.keys()]
            outdated += [name for name, shard in shards.items() if not changed_ids.isdisjoint(shard)]
            # Removal comes first: it also succeeds on a full disk. It covers the temporary files of killed processes.
            for name in (stored_names - shards.keys()).union(outdated):
                (self._directory / name).unlink(missing_ok=True)
                self._stored_ids.pop(name, None)
            for name in set(outdated):
                self._write_shard(self._directory / name, shards[name])
        except (OSError, JbError) as error:
            if not isinstance(error.__cause__, FileNotFoundError):  # another process removed the temporary file
                logger.warning("Cannot update the note cache in %s: %s", self._directory, error)

    def _read_shard(self, path: Path) -> dict[bytes, tuple[Any, ...]]:
        with suppress(OSError):
            content = memoryview(path.read_bytes())
            if content[:CHECKSUM_BYTES] == self._compute_checksum(content[CHECKSUM_BYTES:]):
                return marshal.loads(content[CHECKSUM_BYTES:], allow_code=False)
        return {}

    def _write_shard(self, path: Path, records: dict[bytes, FileRecord]) -> None:
        payload = marshal.dumps({cache_id: _encode_record(record) for cache_id, record in records.items()})
        write_atomically(path, self._compute_checksum(payload) + payload)
        self._stored_ids[path.name] = set(records)

    def _compute_checksum(self, payload: bytes | memoryview) -> bytes:
        """Return a checksum that also depends on the context, so that a shard of another one is not even decoded."""
        return zlib.crc32(payload, zlib.crc32(self._key)).to_bytes(CHECKSUM_BYTES)


def decode_record(signature: Signature, cache_id: bytes, entry: tuple[Any, ...]) -> FileRecord:
    """Return the record that an entry of `NoteCache.load` stores.

    Args:
        signature: The file's signature.
        cache_id: The entry's id.
        entry: The entry.
    """
    hidden_by, included_by, error, names_digest, contacts, fields = entry
    note = None
    if fields:
        path, text, tags, aliases, days, modified, *other_fields = fields
        dates = tuple(map(date.fromordinal, days))
        note = Note(path, text, tags, aliases, dates, date.fromordinal(modified), *other_fields)
    return FileRecord(signature, cache_id, hidden_by, included_by, error, names_digest, contacts, note)


def _encode_record(record: FileRecord) -> tuple[Any, ...]:
    fields: tuple[Any, ...] = ()
    if note := record.note:
        days = [day.toordinal() for day in note.dates]
        fields = note.path, note.text, note.tags, note.aliases, days, note.modified.toordinal()
        fields += note.properties, note.is_template, note.page_starts, note.hash
    return record.hidden_by, record.included_by, record.error, record.names_digest, record.contacts, fields


def _read_sources(package: Traversable) -> list[bytes]:
    """Return the content of each file of the parser and the redactor."""
    paths = sorted((path for path in package.iterdir() if path.name != "__pycache__"), key=lambda path: path.name)
    return [source for path in paths for source in (_read_sources(path) if path.is_dir() else [path.read_bytes()])]

"""The boundary between a vault and the rest of jb, which sees only `notes`: the visible notes, redacted.

A name from a model is only ever looked up in `notes`; it never becomes a file path.
"""

import copy
import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from jb.config import DEMO_DIRECTORY, Config, VaultSettings, load_config
from jb.errors import JbError
from jb.storage.files import load_placeholder_key, resolve_outside_vault
from jb.vault.cache import compute_digest, create_cache_directory
from jb.vault.exclusions import (
    ARGUMENT_ORIGIN,
    PRIVATE_RULE,
    Policy,
    load_configured_policy,
    merge_policies,
    parse_policy,
)
from jb.vault.files import SYMBOLIC_LINK, describe_error, list_vault, read_layout, read_vault_policy
from jb.vault.loader import NoteLoader
from jb.vault.names import MARKDOWN_SUFFIXES, normalize_name
from jb.vault.note import Note
from jb.vault.redaction import Redactor

MIN_THROTTLED_NOTE_COUNT = 500
MIN_SCAN_INTERVAL_SECONDS = 1.0
PATH_SUFFIX_BYTES = 5
DEMO_KEY = b"demo"  # the demo's contact details are fictitious, and recorded replies need constant placeholders

type AllowLists = Iterable[str] | Iterable[Iterable[str]]

logger = logging.getLogger("jb")


class NoteRepository:
    """The visible notes of a directory, redacted.

    Args:
        path: The directory. The default is `vault` in `jb.toml`, or else the demo vault.
        exclude: Folders, notes, globs, `#tags` or `key: value` properties to hide, in addition to those in `jb.toml`.
        redact: Terms to replace with placeholders, in addition to those in `jb.toml`.
        include: If not empty, only notes that match one of these rules are visible. `exclude` takes precedence.
            With a list of such lists, a note must match each.
        use_cache: Whether to read and write the cache. Pass False when opening a vault without all the user's rules.
        config: The configuration, if the caller has already loaded it.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        exclude: Iterable[str] = (),
        redact: Iterable[str] = (),
        *,
        include: AllowLists = (),
        use_cache: bool = True,
        config: Config | None = None,
    ) -> None:
        config = config or load_config()
        self.root = Path(path or config.settings.vault or DEMO_DIRECTORY / "vault").expanduser().resolve()
        self.exclude = to_tuple(exclude)
        self.allow_lists = to_allow_lists(include)
        self.terms = to_tuple(redact)
        if not self.root.is_dir():
            raise JbError(f"There is no vault at {self.root}. Give the directory that holds your notes.")
        resolve_outside_vault(config.data_directory, config, self.root)
        self.is_demo = self.root.is_relative_to(DEMO_DIRECTORY)
        self.notes: dict[str, Note] = {}
        self.hidden_count = 0
        self.skipped_counts: Counter[str] = Counter()  # by reason; it names no file, so a model may see it
        self._key = DEMO_KEY if self.is_demo else load_placeholder_key(config)
        self.cache_directory = create_cache_directory(self.root, config) if use_cache else None
        self.redact = Redactor(self._key)
        self._loader: NoteLoader | None = None
        self._original_paths: dict[str, str] = {}  # by redacted path
        self._configured_policy = Policy()
        self._next_scan_time = 0.0
        self._is_frozen = False
        self._is_unpickled = False
        self._lock = threading.RLock()
        self.refresh(config)

    def __repr__(self) -> str:
        skipped = f", {self.skipped_counts.total()} files skipped" if self.skipped_counts else ""
        return f"Vault({self.root.name!r}: {len(self.notes)} notes visible, {self.hidden_count} excluded{skipped})"

    @cached_property
    def config(self) -> Config:
        """The configuration of the last refresh. An unpickled copy loads that of its own process."""
        return load_config()

    @property
    def policy(self) -> Policy:
        """The rules and terms from all sources. Empty in a snapshot or an unpickled copy."""
        return self._loader.policy if self._loader else Policy()

    @property
    def hidden_notes(self) -> dict[str, tuple[str, ...]]:
        """The rules that hide each hidden note, by unredacted path. For the user only: never store or send it."""
        if not (loader := self._loader):
            return {}
        labels = loader.evaluator.labels
        hidden_records = ((path, record) for path, record in loader.records.items() if record.hidden_by)
        return {path: tuple(labels[index] for index in record.hidden_by) for path, record in hidden_records}

    @property
    def hidden_by(self) -> Counter[str]:
        """The number of notes that each rule hides."""
        return Counter(rule for rules in self.hidden_notes.values() for rule in rules)

    @property
    def skipped(self) -> dict[str, str]:
        """The reason for each file that is neither read nor excluded, by unredacted path. For the user only."""
        return self._loader.skipped if self._loader else {}

    def refresh(self, config: Config | None = None, *, lazily: bool = False) -> None:
        """Load edited notes and changed rules. A snapshot or an unpickled copy stays as it is.

        Args:
            config: The configuration, if the caller has already loaded it.
            lazily: Whether to scan a large vault at most once a second, unless `config` has other rules.
        """
        if self._is_frozen:
            return
        with self._lock:
            self.config = config or load_config()
            start_time = time.monotonic()
            configured_policy = load_configured_policy(self.root, self.config)
            if lazily and start_time < self._next_scan_time and configured_policy == self._configured_policy:
                return
            self._next_scan_time = 0.0
            self._rescan_vault(configured_policy)
            self._configured_policy = configured_policy
            if len(self.notes) + self.hidden_count > MIN_THROTTLED_NOTE_COUNT:
                end_time = time.monotonic()
                self._next_scan_time = end_time + max(MIN_SCAN_INTERVAL_SECONDS, end_time - start_time)

    def has_folder(self, name: str) -> bool:
        """Return whether the folder `name` exists, possibly empty, and neither is hidden nor holds a hidden note."""
        folder = normalize_name(name).strip("/") + "/"
        if not self._loader or folder not in map(normalize_name, self._loader.listing.folders):
            return False
        has_hidden_note = any(normalize_name(path).startswith(folder) for path in self.hidden_notes)
        return not has_hidden_note and not self._loader.is_path_hidden(folder)

    def get_original_path(self, path: str) -> str:
        """Return the unredacted path of the note with the key `path` in `notes`. For the user only."""
        if path not in self._original_paths:
            raise JbError(f"There is no visible note {path!r} to read in {self.root}.")
        return self._original_paths[path]

    def read_original(self, path: str) -> str:
        """Return the unredacted text of the note with the key `path` in `notes`. For the user only."""
        original_path = self.get_original_path(path)
        assert self._loader
        try:
            return self._loader.read_document(original_path).text
        except (OSError, ValueError) as error:
            raise JbError(f"Cannot read {path!r}: {describe_error(error)}.") from None

    def get_restricted_arguments(self, exclude: Iterable[str] = (), include: AllowLists = ()) -> dict[str, Any]:
        """Return the constructor arguments of a repository that hides whatever this one does, and more.

        Args:
            exclude: Further exclusions.
            include: A further allow-list.
        """
        if self._is_unpickled:
            raise JbError(f"A pickled copy of the vault {self.root} has no rules. Open the vault from its path.")
        return {
            "path": self.root,
            "exclude": tuple(dict.fromkeys(self.exclude + to_tuple(exclude))),
            "redact": self.terms,
            "include": tuple(dict.fromkeys(self.allow_lists + to_allow_lists(include))),
        }

    def create_snapshot(self) -> Self:
        """Return a copy that keeps the current notes, whatever is edited later."""
        with self._lock:
            snapshot = copy.copy(self)
            for name in ("exclude", "allow_lists", "terms", "config", "cache_directory", "_is_unpickled"):
                setattr(snapshot, name, getattr(self, name))
            return snapshot

    def __getstate__(self) -> dict[str, Any]:
        """Omit rules, terms, keys, the configuration and all names but those of visible notes."""
        omitted_names = ("config", "_key", "_lock", "_configured_policy")
        state = {name: value for name, value in vars(self).items() if name not in omitted_names}
        state.update(exclude=(), allow_lists=(), terms=(), cache_directory=None)
        state.update(_loader=None, _original_paths={}, _is_frozen=True, _is_unpickled=True)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _rescan_vault(self, configured_policy: Policy) -> None:
        listing = list_vault(self.root)
        arguments = [VaultSettings(exclude=self.exclude, redact=self.terms)]
        arguments += [VaultSettings(include=allow_list) for allow_list in self.allow_lists]
        policies = [configured_policy, *(parse_policy(settings, ARGUMENT_ORIGIN, self.root) for settings in arguments)]
        policy = merge_policies(
            [*policies, read_vault_policy(self.root, listing, self.config), Policy((PRIVATE_RULE,))]
        )
        layout = read_layout(listing)
        loader = self._loader
        if loader is None or (policy, layout) != (loader.policy, loader.layout):
            redact = (
                loader.redact if loader and policy.terms == loader.policy.terms else Redactor(self._key, policy.terms)
            )
            loader = NoteLoader(self.root, policy, layout, redact, self._key, self.cache_directory)
        previously_skipped = self.skipped
        if not loader.update(listing):
            return
        self._loader = loader
        self.redact = loader.redact
        self.redact.load_contact = loader.load_contact
        self.hidden_count = sum(1 for record in loader.records.values() if record.hidden_by)
        self.skipped_counts = Counter(loader.skipped.values())
        self._publish_notes({path: record.note for path, record in loader.records.items() if record.note})
        for path, reason in loader.skipped.items():
            is_note_or_folder = path.lower().endswith((*MARKDOWN_SUFFIXES, ".canvas", "/"))
            if is_note_or_folder and reason != SYMBOLIC_LINK and previously_skipped.get(path) != reason:
                logger.warning("Skipped %s: %s.", path, reason)

    def _publish_notes(self, notes_by_original_path: dict[str, Note]) -> None:
        """Set `notes`. Paths that collide after redaction each get a suffix. Unchanged notes keep their identity."""
        path_counts = Counter(note.path for note in notes_by_original_path.values())
        notes = {}
        original_paths = {}
        for original_path, note in notes_by_original_path.items():
            if path_counts[note.path] > 1:
                stem, _, extension = note.path.rpartition(".")
                suffix = compute_digest(self._key, original_path)[:PATH_SUFFIX_BYTES].hex()
                note = copy.replace(note, path=f"{stem} (id{suffix}).{extension}", hash="")
            previous = self.notes.get(note.path)
            if previous and (previous.hash, previous.modified) == (note.hash, note.modified):
                note = previous
            notes[note.path] = note
            original_paths[note.path] = original_path
        self._original_paths = original_paths
        if notes != self.notes:
            self.notes = notes


def get_redactor(vault: NoteRepository | None, config: Config) -> Redactor:
    """Return the redactor of `vault` or, without a vault, one with the terms in `config`."""
    if vault:
        return vault.redact
    return Redactor(load_placeholder_key(config), load_configured_policy(DEMO_DIRECTORY, config).terms)


def to_tuple(values: Iterable[str] | None) -> tuple[str, ...]:
    """Return `values` as a tuple of strings. One string or path is one item."""
    if isinstance(values, str | os.PathLike):
        return (os.fspath(values),)
    items = tuple(values or ())
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise JbError(f"Expected a list of strings, not {values!r}.")
    return tuple(map(os.fspath, items))


def to_allow_lists(include: Any) -> tuple[tuple[str, ...], ...]:
    """Return `include`, which is a rule, a list of rules or a list of such lists, as non-empty lists."""
    items = [include] if isinstance(include, str | os.PathLike) else list(include or ())
    lists: list[Any] = items if all(isinstance(item, list | tuple) for item in items) else [items]
    return tuple(to_tuple(rules) for rules in lists if rules)

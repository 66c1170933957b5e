"""Finds notes by name: as the target of a link, or mentioned in a text."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from urllib.parse import unquote

from jb.retrieval.text import create_title_matcher, extract_title_prefixes, get_title_prefix
from jb.vault.links import find_links
from jb.vault.names import normalize_name, remove_markdown_suffix
from jb.vault.note import Note

_TYPOGRAPHIC_PUNCTUATION = str.maketrans("‘’ʼ“”–—", "'''\"\"--")


class NoteNames:
    """Lookup tables over `notes`, each built on first use."""

    def __init__(self, notes: Collection[Note]) -> None:
        self._notes = notes

    def resolve_link(self, name: str, origin: str = "") -> Note | None:
        """Return the note that a link leads to, as Obsidian does. An alias is used when no file has the name.

        Args:
            name: A title, alias or path, possibly percent-encoded.
            origin: The folder of the note that contains the link.
        """
        return self._resolve_name(name, origin) or self._resolve_name(unquote(name), origin)

    def find_named_notes(self, text: str) -> set[Note]:
        """Return the notes whose titles occur in `text`, as links or as plain words."""
        is_mentioned = create_title_matcher(text)
        prefixes = extract_title_prefixes(text) & self._notes_by_title_prefix.keys()
        return {note for prefix in prefixes for note in self._notes_by_title_prefix[prefix] if is_mentioned(note.title)}

    def find_backlinks(self, target: Note) -> dict[Note, int]:
        """Return the other notes that link to or embed `target`, each with the offset of its first such link."""
        # Links are parsed only in notes that have the longest ASCII word of one of the target's names.
        names = target.title, *target.aliases
        words = {max(re.findall("[a-z0-9]*", name.lower()), key=len) for name in names}
        backlinks: dict[Note, int] = {}
        for note in self._notes:
            if note is not target and any(map(note.text.lower().__contains__, words)):
                for link in find_links(note.text):
                    if self.resolve_link(link.target, note.folder) is target:
                        backlinks.setdefault(note, link.start)
        return backlinks

    def _resolve_name(self, name: str, origin: str) -> Note | None:
        name = _normalize_path(name.strip())
        origin = _normalize_path(origin)
        if name.startswith(("./", "../")):
            name = posixpath.join(origin, name)
        name = posixpath.normpath(name).lstrip("/")
        candidates = self._notes_by_title.get(name.rpartition("/")[2], [])
        matches = [note for note in candidates if f"/{_normalize_path(note.path)}".endswith(f"/{name}")]

        def get_rank(note: Note) -> tuple[bool, bool, int, str]:
            path = _normalize_path(note.path)
            return path != name, not path.startswith(f"{origin}/"), len(note.path), note.path

        return min(matches or self._notes_by_alias.get(name, []), key=get_rank, default=None)

    @cached_property
    def _notes_by_title(self) -> dict[str, list[Note]]:
        notes_by_title = defaultdict(list)
        for note in self._notes:
            notes_by_title[_normalize_path(note.path.rpartition("/")[2])].append(note)
        return notes_by_title

    @cached_property
    def _notes_by_alias(self) -> dict[str, list[Note]]:
        notes_by_alias = defaultdict(list)
        for note in self._notes:
            stem, _, suffix = note.title.rpartition(".")
            has_suffix = suffix and note.path.endswith(note.title)  # `lease` reads `lease.pdf`.
            for alias in (*note.aliases, stem) if has_suffix else note.aliases:
                notes_by_alias[_normalize_path(alias)].append(note)
        return notes_by_alias

    @cached_property
    def _notes_by_title_prefix(self) -> dict[bytes, list[Note]]:
        notes_by_prefix = defaultdict(list)
        for note in self._notes:
            notes_by_prefix[get_title_prefix(note.title)].append(note)
        return notes_by_prefix


def _normalize_path(path: str) -> str:
    return remove_markdown_suffix(normalize_name(path).translate(_TYPOGRAPHIC_PUNCTUATION))

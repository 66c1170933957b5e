"""Conditions that restrict a search or a listing to some notes."""

from datetime import date
from typing import NamedTuple

from jb.vault.names import get_path_prefixes, normalize_name
from jb.vault.note import Note


class SearchFilters(NamedTuple):
    """A note must meet every condition. `folder` and `tag` are normalized, and include their descendants."""

    folder: str = ""
    tag: str = ""
    since: date = date.min
    until: date = date.max

    @property
    def has_period(self) -> bool:
        return (self.since, self.until) != (date.min, date.max)

    def matches(self, note: Note) -> bool:
        return (
            (not self.has_period or any(self.since <= day <= self.until for day in note.days))
            and (not self.folder or self.folder in get_path_prefixes(normalize_name(note.folder)))
            and (not self.tag or any(self.tag in get_path_prefixes(tag) for tag in note.tags))
        )

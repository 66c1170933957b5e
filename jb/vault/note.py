"""The sanitized note."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import date

from jb.vault.names import remove_markdown_suffix

HASH_LENGTH = 32


@dataclass(frozen=True, slots=True, eq=False)
class Note:
    """A visible note. Every field is redacted, and `text` has the line numbers of the file."""

    path: str
    text: str
    tags: tuple[str, ...]
    aliases: tuple[str, ...]
    dates: tuple[date, ...]  # from the path and the front matter, oldest first
    modified: date
    properties: dict[str, tuple[str, ...]] = field(default_factory=dict)  # front matter and `key:: value` lines
    is_template: bool = False
    page_starts: tuple[int, ...] = ()  # for a PDF, the offset of each page in `text`
    hash: str = ""  # of everything that an index takes from the note; computed if empty

    def __post_init__(self) -> None:
        if not self.hash:
            days = [day.toordinal() for day in self.days]
            metadata = self.path, self.tags, self.aliases, days, self.is_template, self.page_starts
            digest = hashlib.sha256(f"{metadata!r}{self.text}".encode(errors="replace"))
            object.__setattr__(self, "hash", digest.hexdigest()[:HASH_LENGTH])

    @property
    def title(self) -> str:
        return remove_markdown_suffix(self.path.rpartition("/")[2])

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def days(self) -> tuple[date, ...]:
        """`dates`, or else `modified`, which is less reliable: syncing and copying reset it."""
        return self.dates or (self.modified,)

    def get_line(self, offset: int) -> int:
        """Return the 1-based line number of `offset` in `text`."""
        return self.text.count("\n", 0, offset) + 1

    def get_page(self, offset: int) -> int | None:
        """Return the 1-based page number of `offset` in `text`, or None if the note is not a PDF."""
        return bisect_right(self.page_starts, offset) or None

"""Locates the placeholders in a vault's notes, with their context and the text that they replace."""

import re
from collections import defaultdict
from typing import NamedTuple

from jb.retrieval.vault import Vault
from jb.vault.links import HIDDEN_LINK
from jb.vault.markdown import strip_comments
from jb.vault.note import Note
from jb.vault.redaction import PLACEHOLDER

CONTEXT_CHARS = 70
MAX_ORIGINAL_CHARS = 120
FILE_NAME_LINE = 0
_REPLACEMENT = re.compile(f"{PLACEHOLDER.pattern}|{re.escape(HIDDEN_LINK)}")

type Originals = dict[tuple[int, str], list[str]]
"""The replaced texts of one note in order, by line number and placeholder."""


class Redaction(NamedTuple):
    """A placeholder in the path or the text of `note`."""

    note: Note
    match: re.Match[str]
    is_in_path: bool

    @property
    def placeholder(self) -> str:
        return self.match[0]

    @property
    def kind(self) -> str:
        return (self.match[1] or HIDDEN_LINK.strip("[]")).lower().replace("_", " ")

    @property
    def line(self) -> int:
        return FILE_NAME_LINE if self.is_in_path else self.note.get_line(self.match.start())

    @property
    def text_before(self) -> str:
        """The preceding part of the line, as a model reads it."""
        text = self._line_prefix
        return text if len(text) <= CONTEXT_CHARS else f"…{text[-CONTEXT_CHARS:]}"

    @property
    def text_after(self) -> str:
        """The following part of the line, as a model reads it."""
        end = self.match.end()
        return _truncate_text(self.match.string[end : end + CONTEXT_CHARS + 1].partition("\n")[0], CONTEXT_CHARS)

    def get_original(self, originals: Originals) -> str:
        """Return the text that the placeholder replaces, or "" if `originals` has none, as for a hidden link."""
        candidates = originals.get((self.line, self.placeholder), [])
        index = self._line_prefix.count(self.placeholder)
        return _truncate_text(candidates[index], MAX_ORIGINAL_CHARS) if index < len(candidates) else ""

    @property
    def _line_prefix(self) -> str:
        text, start = self.match.string, self.match.start()
        return text[text.rfind("\n", 0, start) + 1 : start]


def find_redactions(vault: Vault) -> list[Redaction]:
    """Return every placeholder and hidden link in the visible notes of `vault`."""
    redactions = []
    for note in vault.notes.values():
        redactions += [Redaction(note, match, is_in_path=True) for match in _REPLACEMENT.finditer(note.path)]
        redactions += [Redaction(note, match, is_in_path=False) for match in _REPLACEMENT.finditer(note.text)]
    return redactions


def read_originals(vault: Vault, note: Note) -> Originals:
    """Read the file of `note` in `vault` again, and return what redaction replaces in it."""
    text = vault.read_original(note.path)
    if not note.page_starts:
        text = strip_comments(text)
    originals = defaultdict(list)
    for line, part in ((FILE_NAME_LINE, vault.get_original_path(note.path).rpartition(".")[0]), (1, text)):
        for segment in vault.redact.split_text(part):
            if segment.placeholder:
                originals[line, segment.placeholder].append(segment.text)
            line += segment.text.count("\n")
    return originals


def _truncate_text(text: str, max_chars: int) -> str:
    return text if len(text) <= max_chars else f"{text[:max_chars]}…"

"""Splits notes into passages that can be understood without the rest of the note."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from jb.vault.note import Note
from jb.vault.structure import Structure, find_enclosing

MAX_PASSAGE_CHARS = 1500  # a longer paragraph is split
TARGET_PASSAGE_CHARS = 800  # paragraphs are joined up to this size, and a shorter note is one passage
MIN_BODY_CHARS = 40  # a shorter first paragraph is joined to the next one
MAX_HEADING_CHARS = 100
CONTEXT_FOLDER_COUNT = 2
MAX_TABLE_HEADER_CHARS = 800
HEADING_SEPARATOR = " > "
BOUNDARIES = ("\n\n", "\n", ". ", "。", " ")  # in order of preference

_NON_SPACE = re.compile(r"\S")


class Passage(NamedTuple):
    """A range of a note's text."""

    note: Note
    start: int
    end: int
    heading: str  # the chain of enclosing headings: "Skoda > Tyres"
    table_header: str = ""  # the header and delimiter lines, if the range starts inside a table

    @property
    def text(self) -> str:
        return self.table_header + self.note.text[self.start : self.end].strip()

    @property
    def line(self) -> int:
        """The line at which `text` starts, such that adding the line breaks before a sentence gives its real line."""
        first_character = _NON_SPACE.search(self.note.text, self.start, self.end)
        offset = first_character.start() if first_character else self.start
        return self.note.get_line(offset) - self.table_header.count("\n")

    @property
    def context(self) -> str:
        """The nearest folders, the title, the stated date and the headings: "Home / Cars (5 March 2026) > Tyres"."""
        folders = self.note.folder.split("/")[-CONTEXT_FOLDER_COUNT:]
        location = " / ".join(filter(None, [*folders, self.note.title]))
        if self.note.dates:
            day = self.note.dates[0]
            location += f" ({day.day} {day:%B} {day.year})"
        return HEADING_SEPARATOR.join(filter(None, [location, self.heading]))


class _Section(NamedTuple):
    start: int
    body_start: int  # after the front matter and the headings that open the section
    heading: str


def get_passages(note: Note, start: int = 0, end: int | None = None) -> list[Passage]:
    """Split a note, or a range of it. An empty range gives one empty passage.

    Args:
        note: The note.
        start: The offset in `note.text` at which the range starts.
        end: The offset at which it ends; the default is the end of the note.
    """
    end = len(note.text) if end is None else end
    structure = Structure(note.text)
    ranges = _split_pages(note, start, end) if note.page_starts else _split_sections(structure, start, end)
    ranges = ranges or [(start, end, "")]
    return [Passage(note, *bounds, _get_table_header(structure, bounds[0])) for bounds in ranges]


def split_passages(text: str) -> list[tuple[int, int, str]]:
    """Return the start, the end and the heading chain of each passage of a Markdown text."""
    return _split_sections(Structure(text), 0, len(text))


def split_range(text: str, start: int, end: int, size: int) -> Iterator[tuple[int, int]]:
    """Split a range into ranges of at most `size` characters, at the best boundary in the second half of each."""
    while end - start > size:
        cut = _find_boundary(text, start + size // 2, start + size)
        yield start, cut
        start = cut
    yield start, end


def _find_boundary(text: str, earliest: int, latest: int) -> int:
    for boundary in BOUNDARIES:
        if (offset := text.rfind(boundary, earliest, latest)) >= 0:
            return offset + 1
    return latest


def _split_pages(note: Note, start: int, end: int) -> list[tuple[int, int, str]]:
    """Split PDF text, which has no headings. No passage crosses a page, because a citation names one."""
    boundaries = [start, *(offset for offset in note.page_starts if start < offset < end), end]
    pages = pairwise(boundaries)
    return [
        (*bounds, "")
        for page_start, page_end in pages
        for bounds in _split_paragraphs(note.text, page_start, page_start, page_end)
    ]


def _split_sections(structure: Structure, start: int, end: int) -> list[tuple[int, int, str]]:
    text = structure.text
    if start == 0 and end <= TARGET_PASSAGE_CHARS:
        return [(0, end, "")]
    sections = _find_sections(structure)
    first_index = bisect_right(sections, start, key=itemgetter(0)) - 1
    sections = [section for section in sections[first_index:] if section.start < end]
    section_ends = [*(section.start for section in sections[1:]), end]
    ranges = []
    for section, section_end in zip(sections, section_ends, strict=False):
        for bounds in _split_paragraphs(text, max(start, section.start), section.body_start, section_end):
            ranges.append((*bounds, section.heading))
    return ranges


def _split_paragraphs(text: str, position: int, body_start: int, end: int) -> Iterator[tuple[int, int]]:
    while first_character := _NON_SPACE.search(text, position, end):
        position = _find_passage_end(text, first_character.start(), body_start, end)
        yield first_character.start(), position


def _find_sections(structure: Structure) -> list[_Section]:
    """Return the sections in order. A heading with no text below it opens the section of the next heading."""
    text = structure.text
    sections = [_Section(0, structure.body_start, "")]
    chain: list[tuple[int, str]] = []
    for heading in structure.headings:
        while chain and chain[-1][0] >= heading.level:
            chain.pop()
        chain.append((heading.level, heading.title[:MAX_HEADING_CHARS]))
        start = heading.start
        if not _NON_SPACE.search(text, sections[-1].body_start, start):
            start = sections.pop().start
        sections.append(_Section(start, heading.end, HEADING_SEPARATOR.join([title for _, title in chain])))
    return sections


def _find_passage_end(text: str, start: int, body_start: int, section_end: int) -> int:
    """End at the last paragraph break within the target size, else at the first one within the maximum size."""
    target_end, latest_end = start + TARGET_PASSAGE_CHARS, start + MAX_PASSAGE_CHARS
    if section_end <= target_end:
        return section_end
    earliest_end = max(start, body_start) + MIN_BODY_CHARS
    if (offset := text.rfind("\n\n", earliest_end, target_end)) >= 0:
        return offset
    if (offset := text.find("\n\n", earliest_end, min(latest_end, section_end))) >= 0:
        return offset
    if section_end <= latest_end:
        return section_end
    return _find_boundary(text, start + MAX_PASSAGE_CHARS // 2, latest_end)


def _get_table_header(structure: Structure, offset: int) -> str:
    text = structure.text
    if offset == 0 or text.find("|", offset, offset + TARGET_PASSAGE_CHARS) < 0 or text.endswith("\n\n", 0, offset):
        return ""
    table = find_enclosing(structure.tables, offset)
    if table is None or not table.rows or offset < table.rows[0].start:
        return ""
    header = text[table.start : text.rfind("\n", 0, table.rows[0].start) + 1]
    return header if len(header) <= MAX_TABLE_HEADER_CHARS else ""

"""The structure of a Markdown note, shared by exclusion, redaction and indexing.

All positions are offsets into the text, and every `end` is exclusive. Each part is parsed on first use, in linear time.
Where parsers disagree, the result hides more: disputed code is not code, and a disputed comment is a comment.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import batched, groupby
from operator import itemgetter
from typing import NamedTuple

from jb.vault.fences import (
    CODE_INDENT,
    COMMENT_MARKER,
    LIST_MARKER,
    TAB_SIZE,
    Fence,
    FenceScan,
    scan_fences,
    skip_prefix,
)
from jb.vault.ranges import Span, find_enclosing, merge_spans, replace_spans, search_offset

__all__ = ["Fence", "Span", "Structure", "Table", "TableRow", "find_enclosing", "merge_spans", "replace_spans"]

MAX_FORMAT_LENGTH = 7  # of a printf conversion such as %10.2f

_FRONT_MATTER = re.compile(r"\s*+---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*$", re.M)
_HEADING = re.compile(r"\n(?: {0,3}(#{1,6})[ \t]+(.*)|\n(?![-+*>|#`~\s]|\d+[.)] )(.+)\n(=+|-+)[ \t]*(?![^\n]))")
_TASK = re.compile(rf"\n[ \t>]*+(?:{LIST_MARKER}[ \t>]*+)++\[(.)\][ \t]+(\S.*)")
_DELIMITER_ROW = re.compile(
    r"\n[ \t>]*+(?=[|:-])(?=.*\|)\|?(?:[ \t]*+:?-++:?[ \t]*+(?:\||(?![^\n])))++[ \t]*+(?![^\n])"
)
_TABLE_ROW = re.compile(r"\n[ \t>]*+(?!#{1,6} |```|~~~)([^\n|]*+\|.*)")
_CELL = re.compile(r"(?:\\.|\[\[[^\[\]\n]*+\]\]|[^|])*+")
_STRICT_CELL = re.compile(r"(?:\\\||[^|])*+")
_CODE_SPAN = re.compile(r"(`++)(?:[^`\n]++|(?!\1(?!`))`++)++\1")
_OPEN_MARKUP = re.compile(r"\\\Z|<[A-Za-z/!?][^<>]*+\Z|\]\([^()]*+\Z")
_PERCENT_SIGN = re.compile(r"(?:\d|\\|%[\d.]{0,5}[a-z])%%(?![^\W\d])")  # 100%%, LaTeX's \%%, printf's %d%%
_PARAGRAPH_END = re.compile(r"\n[ \t]*\n|\Z")


class FrontMatter(NamedTuple):
    start: int  # of the YAML
    end: int
    body_start: int  # the end of the closing `---`


class Heading(NamedTuple):
    start: int
    end: int
    level: int
    title: str


class Task(NamedTuple):
    start: int  # of the line
    end: int
    status: str  # the character in the brackets: a space for an open task
    text: str


class TableRow(NamedTuple):
    start: int  # after any indentation, list marker or `>`
    end: int


class Table(NamedTuple):
    start: int  # of the header's line
    end: int
    header: TableRow
    rows: list[TableRow]  # without the header and the delimiter row


class Structure:
    """The parts of one text, whose line breaks are `\\n`.

    Args:
        text: A note, or any other Markdown.
    """

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def front_matter(self) -> FrontMatter | None:
        """The front matter, if it is closed. Its YAML may be invalid."""
        match = _FRONT_MATTER.match(self.text)
        return FrontMatter(*match.span(1), match.end()) if match else None

    @property
    def body_start(self) -> int:
        return self.front_matter.body_start if self.front_matter else 0

    @property
    def fences(self) -> list[Fence]:
        """Fenced code blocks at any depth of lists and callouts."""
        return self._fence_scan.fences

    @cached_property
    def code_spans(self) -> list[Span]:
        """Inline code outside fences. A disputed backtick ends the search in its paragraph."""
        if "`" not in self.text:
            return []
        starts = [0, *(fence.end for fence in self.fences)]
        ends = [*(fence.start for fence in self.fences), len(self.text)]
        return [span for bounds in zip(starts, ends, strict=True) for span in self._find_code_spans(*bounds)]

    @cached_property
    def headings(self) -> list[Heading]:
        """Headings outside fences, callouts and front matter."""
        headings = []
        for match in _HEADING.finditer(self._padded_text, self.body_start):
            if match[1]:
                heading = Heading(match.start(), match.end() - 1, len(match[1]), _strip_closing_hashes(match[2]))
            else:
                level = 1 if match[4][0] == "=" else 2
                heading = Heading(match.start(3) - 1, match.end() - 1, level, match[3].strip())
            if not self.is_in_fence(heading.start):
                headings.append(heading)
        return headings

    @cached_property
    def tasks(self) -> list[Task]:
        """Checkbox list items outside fences and front matter."""
        if "] " not in self.text and "]\t" not in self.text:
            return []
        matches = _TASK.finditer(self._padded_text, self.body_start)
        tasks = (Task(match.start(), match.end() - 1, match[1], match[2].rstrip()) for match in matches)
        return [task for task in tasks if not self.is_in_fence(task.start)]

    @cached_property
    def tables(self) -> list[Table]:
        """Tables with or without outer bars, at any depth. Those in fences count too: they can hold secrets."""
        if "|" not in self.text:
            return []
        tables = []
        position = 1
        while delimiter := _DELIMITER_ROW.search(self._padded_text, position):
            header_end = delimiter.start() - 1
            start = self.text.rfind("\n", 0, header_end) + 1
            header = TableRow(skip_prefix(self.text, start), header_end)
            position = delimiter.end()
            if header.start >= header.end:
                continue
            rows: list[TableRow] = []
            while row := _TABLE_ROW.match(self._padded_text, position):
                if rows and _DELIMITER_ROW.match(self._padded_text, position):  # the previous row is a new header
                    position = rows.pop().end + 1
                    break
                rows.append(TableRow(row.start(1) - 1, row.end() - 1))
                position = row.end()
            tables.append(Table(start, rows[-1].end if rows else delimiter.end() - 1, header, rows))
        return tables

    def get_cells(self, row: TableRow, *, split_links: bool = False) -> list[Span]:
        """Return the bounds of each cell without its padding. An empty cell has `start == end`.

        Args:
            row: A row or the header of one of `tables`.
            split_links: Whether the unescaped bar of `[[Note|Alias]]` ends a cell, as it does when rendered.
        """
        pattern = _STRICT_CELL if split_links else _CELL
        position = row.start + 1 if self.text.startswith("|", row.start) else row.start
        end = row.start + len(self.text[row.start : row.end].rstrip())
        cells = []
        while position < end and (cell := pattern.match(self.text, position, end)):
            start = cell.end() - len(cell[0].lstrip())
            cells.append(Span(start, start + len(cell[0].strip())))
            position = cell.end() + 1
        return cells

    def get_column(self, table: Table, index: int) -> list[Span]:
        """Return the non-empty cells of a column, sorted, under both values of `split_links`. They can overlap.

        Args:
            table: One of `tables`.
            index: The column's index in `get_cells(table.header)`.
        """
        cells = set()
        for row in table.rows:
            cells.update(self.get_cells(row)[index : index + 1])
            if self.text.find("[[", row.start, row.end) >= 0:
                cells.update(self.get_cells(row, split_links=True)[index : index + 1])
        return sorted(cell for cell in cells if cell.start < cell.end)

    @cached_property
    def comments(self) -> list[Span]:
        """The `%%comments%%` under any reading, sorted and disjoint. An unclosed one runs to the end.

        The `%%` of `100%%` is text if it can neither close a comment nor be closed.
        """
        if COMMENT_MARKER not in self.text:
            return []
        comments: list[Span] = []
        unpaired: list[Span] = []  # from the first marker to the last, for each line with an odd number of them
        for _, group in groupby(self._find_comment_markers(), key=itemgetter(0)):
            markers = [offset for _, offset in group]
            if len(markers) % 2:
                unpaired.append(Span(markers[0], markers[-1] + len(COMMENT_MARKER)))
            else:
                comments += [Span(start, end + len(COMMENT_MARKER)) for start, end in batched(markers, 2, strict=True)]
        if len(unpaired) == 1 and self._is_final_percent_sign(unpaired[0].start):
            return merge_spans(comments)
        last_end = unpaired[-1].end if unpaired and len(unpaired) % 2 == 0 else len(self.text)
        for pair in batched(unpaired, 2, strict=False):
            if len(pair) == 1 or not self._is_certain_comment(*pair):
                comments.append(Span(pair[0].start, last_end))
                break
            comments.append(Span(pair[0].start, pair[1].end))
        return merge_spans(comments)

    def is_in_fence(self, offset: int) -> bool:
        """Return whether `offset` is in one of `fences`, certain or not. For indexing."""
        return find_enclosing(self.fences, offset) is not None

    def is_code(self, offset: int) -> bool:
        """Return whether `offset` is in a fence or a code span under every reading. For privacy decisions."""
        if offset >= self._fence_scan.disputed_start:
            return False
        if fence := find_enclosing(self.fences, offset):
            return fence.is_certain and fence.content.start <= offset
        return find_enclosing(self.code_spans, offset) is not None

    @cached_property
    def _padded_text(self) -> str:
        return "\n" + self.text

    @cached_property
    def _fence_scan(self) -> FenceScan:
        return scan_fences(self.text, self.body_start)

    def _find_code_spans(self, position: int, end: int) -> Iterator[Span]:
        text = self.text
        while (start := text.find("`", position, end)) >= 0:
            span = _CODE_SPAN.match(text, start, end)
            line_start = max(position, text.rfind("\n", position, start))
            is_escaped = _OPEN_MARKUP.search(text, line_start, start)
            if span and not is_escaped and not self._can_cross_cells(span):
                position = span.end()
                yield Span(start, position)
            else:
                position = search_offset(_PARAGRAPH_END, text, start, end)

    def _can_cross_cells(self, span: re.Match[str]) -> bool:
        return "|" in span[0].replace("\\|", "") and bool(self.tables)

    def _find_comment_markers(self) -> Iterator[tuple[int, int]]:
        """Yield the line index and the offset of each marker outside code."""
        line_index = previous = 0
        for marker in re.finditer(COMMENT_MARKER, self.text):
            offset = marker.start()
            if not self.is_code(offset):
                line_index += self.text.count("\n", previous, offset)
                previous = offset
                yield line_index, offset

    def _is_final_percent_sign(self, offset: int) -> bool:
        """Return whether the marker at `offset` is the last one in the text and follows a number or a format."""
        end = offset + len(COMMENT_MARKER)
        percent_sign = _PERCENT_SIGN.search(self.text, max(0, offset - MAX_FORMAT_LENGTH), end + 1)
        return percent_sign is not None and percent_sign.end() == end and self.text.find(COMMENT_MARKER, end) < 0

    def _is_certain_comment(self, opener: Span, closer: Span) -> bool:
        """Return whether no reading takes `opener` for text, which would make `closer` open a comment instead."""
        content = self.text[opener.end : closer.start]
        if closer.start >= self._fence_scan.disputed_start or content.count(COMMENT_MARKER) % 2:
            return False
        indentation = self.text[self.text.rfind("\n", 0, opener.start) + 1 : opener.start].expandtabs(TAB_SIZE)
        if " " * CODE_INDENT in indentation or COMMENT_MARKER in self.text[opener.start + 2 : opener.end]:
            return False
        return not indentation.strip(" >") or all(line.strip(" \t>") for line in content.split("\n")[1:])


def _strip_closing_hashes(title: str) -> str:
    stripped = title.rstrip().rstrip("#")
    return stripped.rstrip() if stripped.endswith((" ", "\t")) else title.rstrip()

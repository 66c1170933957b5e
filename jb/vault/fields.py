"""Named values and their offsets: the cells of Markdown tables, and properties."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from jb.vault.frontmatter import parse_front_matter
from jb.vault.structure import Structure, find_enclosing

type Bounds = tuple[int, int]

_ROW_WITH_OUTER_BAR = re.compile(r"^\|.*", re.M)
_QUOTE_STYLES = ("'", '"')


class FieldRow(NamedTuple):
    header: str  # empty for a property, or for a row whose header is not in the text
    line: Bounds
    cells: list[tuple[str, Bounds]]  # each non-empty value, with the name of its column or property


def iter_table_rows(text: str) -> Iterator[FieldRow]:
    """Yield the rows of each table in `text`, then, without cells, those whose header an excerpt has cut off."""
    structure = Structure(text)
    for table in structure.tables:
        header = text[table.header.start : table.header.end]
        columns = [text[start:end] for start, end in structure.get_cells(table.header)]
        for row in table.rows:
            cells = zip(columns, structure.get_cells(row), strict=False)
            yield FieldRow(header, row, [(column, cell) for column, cell in cells if cell.start < cell.end])
    for line in _ROW_WITH_OUTER_BAR.finditer(text):
        if find_enclosing(structure.tables, line.start()) is None:
            yield FieldRow("", line.span(), [])


def iter_property_rows(text: str) -> Iterator[FieldRow]:
    """Yield each non-empty property of `text` as a row with one cell per item. Invalid YAML has none."""
    if not (front_matter := Structure(text).front_matter):
        return
    offset = front_matter.start
    with suppress(yaml.YAMLError):
        for key, scalars in parse_front_matter(text[offset : front_matter.end]):
            if cells := [(key.value, _get_bounds(scalar, offset)) for scalar in scalars if scalar.value]:
                line_end = text.index("\n", _get_bounds(scalars[-1], offset)[1] - 1)
                yield FieldRow("", (_get_bounds(key, offset)[0], line_end), cells)


def is_in_table(text: str, offset: int) -> bool:
    """Return whether `offset` is in a table of `text`, which can be an excerpt that lacks the table's header."""
    line_start = text.rfind("\n", 0, offset) + 1
    return text.startswith("|", line_start) or find_enclosing(Structure(text).tables, line_start) is not None


def _get_bounds(scalar: Any, offset: int) -> Bounds:
    """Return the bounds of a scalar of the YAML at `offset`, without its quotation marks or block indicator."""
    start = offset + scalar.start_mark.index
    end = offset + scalar.end_mark.index
    if scalar.style:
        start += 1
    if scalar.style in _QUOTE_STYLES:
        end -= 1
    return start, end

"""Reads CSV, Excel and JSON tables as people save them, and writes CSV that a spreadsheet cannot execute."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

lazy import openpyxl
lazy import pandas as pd

from jb.errors import JbError

MAX_TABLE_BYTES = 200_000_000
MAX_ROWS = 200_000
HEADER_SEARCH_ROWS = 50
DELIMITERS = ",;\t|"
_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")

type TableRow = tuple[str, dict[str, Any]]  # the row's location, for error messages, and its values by column
type NumberedRows = Iterator[tuple[int, list[str]]]


class _Table(NamedTuple):
    header: list[str | None]  # None for a column that is not recognized
    rows: NumberedRows

    @property
    def recognized_column_count(self) -> int:
        return len(set(self.header) - {None})


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise JbError(f"{path} is larger than {MAX_TABLE_BYTES // 10**6} MB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise JbError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise JbError(f'{path} is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8") or as .xlsx.') from None


def parse_json(text: str, location: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise JbError(f"{location} is not valid JSON: {error}.") from None


def read_rows(path: Path, columns: Mapping[str, str], key: str) -> Iterator[TableRow]:
    """Yield the rows of a CSV, Excel, JSON or JSONL file.

    Args:
        path: The file.
        columns: Maps each accepted spelling of a column to its canonical name.
        key: The header is the first row with this column, so a title or empty rows may precede it.
    """
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        for location, item in _read_json_objects(path):
            yield location, {name: value for label, value in item.items() if (name := _match_column(label, columns))}
        return
    header, rows = _find_table(path, columns, key)
    for row_number, cells in rows:
        location = f"{path.name}, row {row_number}"
        if row_number > MAX_ROWS:
            raise JbError(f"{path} has over {MAX_ROWS:,} rows.")
        cells = [cell.strip() for cell in cells]
        if any(cells[len(header) :]):
            raise JbError(
                f"{location} has more cells than the header. Put quotes around text that holds the separator."
            )
        is_repeated_header = [_match_column(cell, columns) for cell in cells[: len(header)]] == header
        if any(cells) and not is_repeated_header:
            yield location, _collect_values(header, cells)


def _match_column(label: object, columns: Mapping[str, str]) -> str | None:
    return columns.get(re.sub(r"[\W_]+", " ", str(label).lower()).strip())


def _find_table(path: Path, columns: Mapping[str, str], key: str) -> _Table:
    """Choose the worksheet or delimiter under which the most columns are recognized."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        candidates = _read_worksheets(path)
    else:
        text = read_text(path)
        candidates = [_parse_csv(text, delimiter, path) for delimiter in DELIMITERS]
    tables = []
    for rows in candidates:
        for _, cells in islice(rows, HEADER_SEARCH_ROWS):
            while cells and not cells[-1].strip():
                cells.pop()
            table = _Table([_match_column(cell, columns) for cell in cells], rows)
            if key in table.header and table.recognized_column_count > 1:
                tables.append(table)
                break
    if not tables:
        required_columns = list(dict.fromkeys(columns.values()))[:2]
        raise JbError(f"{path} has no header row. It needs the columns {' and '.join(required_columns)}.")
    return max(tables, key=lambda table: table.recognized_column_count)


def _collect_values(header: list[str | None], cells: list[str]) -> dict[str, Any]:
    """Map column names to cells. The cells of columns with the same name are joined by line breaks."""
    values: dict[str, Any] = {}
    for name, cell in zip(header, cells, strict=False):
        if name and cell:
            values[name] = f"{values[name]}\n{cell}" if name in values else cell
    return values


def _read_json_objects(path: Path) -> Iterator[TableRow]:
    text = read_text(path)
    if text.lstrip().startswith("["):
        items = [(f"{path.name}, item {number}", item) for number, item in enumerate(parse_json(text, path), 1)]
    else:
        lines = ((f"{path.name}, line {number}", line) for number, line in enumerate(text.split("\n"), 1))
        items = [(location, parse_json(line, location)) for location, line in lines if line.strip()]
    for location, item in items:
        if not isinstance(item, dict):
            raise JbError(f"{location} is not a JSON object.")
        yield location, item


def _parse_csv(text: str, delimiter: str, path: Path) -> NumberedRows:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if cells and text.endswith(cells[-1]) and cells[-1].endswith("\n"):
                raise csv.Error("a quote is never closed")
            yield reader.line_num, cells
    except csv.Error as error:
        raise JbError(f"{path.name}, row {reader.line_num}: {error}.") from None


def _read_worksheets(path: Path) -> list[NumberedRows]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
                raise JbError(f"{path} unpacks to over {MAX_TABLE_BYTES // 10**6} MB.")
        workbook = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (OSError, zipfile.BadZipFile, KeyError, ValueError) as error:
        raise JbError(f"Cannot read {path} as an Excel workbook: {error}.") from None
    return [
        enumerate(([_format_excel_cell(cell) for cell in row] for row in sheet.iter_rows()), 1)
        for sheet in workbook.worksheets
    ]


def _format_excel_cell(cell: Any) -> str:
    """Return the text that the user typed, as far as the spreadsheet's type conversion is reversible."""
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date()) if "d" in cell.number_format.lower() else f"{value:%B %Y}"
    if isinstance(value, time):
        return f"{value:%H:%M}"
    if type(value) in (int, float):
        return f"{value * 100:.12g}%" if "%" in cell.number_format else f"{value:.15g}"
    return "" if value is None else str(value)


def format_csv(frame: pd.DataFrame) -> str:
    """Serialize `frame`. Text that a spreadsheet would evaluate as a formula gets a leading apostrophe."""
    escaped_columns = {name: frame[name].map(_escape_cell) for name in frame if frame[name].dtype.kind == "O"}
    return frame.assign(**escaped_columns).rename(columns=_escape_cell).to_csv(index=False, lineterminator="\n")


def _escape_cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    if isinstance(value, str) and _FORMULA_START.match(value):
        return f"'{value}"
    return value

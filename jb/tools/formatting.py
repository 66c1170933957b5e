"""Formats tool results for a model."""

import hashlib
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from jb.errors import ToolError
from jb.records import Excerpt, Result
from jb.retrieval.listings import Row
from jb.retrieval.passages import HEADING_SEPARATOR, Passage
from jb.vault.note import Note

PASSAGES_PER_PAGE = 6
MAX_LABEL_TAGS = 8
MAX_TAG_CHARS = 40
MAX_HEADING_CHARS = 200
ROWS_PER_PAGE = 50
EXCERPT_HASH_CHARS = 16


class SubfolderRow(NamedTuple):
    note: Note  # The folder's name is attributed to this note in it.
    path: str
    note_count: int


def format_tool_result(
    summary: str, excerpts: Sequence[Excerpt], is_already_shown: Callable[[Excerpt], bool] = lambda _: False
) -> str:
    """Return the text that a model reads. Lines are quoted, so that note text cannot imitate a header.

    Args:
        summary: The first line.
        excerpts: The numbered excerpts.
        is_already_shown: Selects the excerpts of which only the header is repeated.
    """
    blocks = [summary] if summary else []
    for excerpt in excerpts:
        source = f"{excerpt.source} > {excerpt.heading}" if excerpt.heading else excerpt.source
        header = f"[{excerpt.number}] {format_source_label(source, excerpt.date, excerpt.tags)}"
        if is_already_shown(excerpt):
            blocks.append(f"{header} (shown above)")
        else:
            blocks.append(f"{header}\n> " + "\n> ".join(filter(None, excerpt.text.splitlines())))
    return "\n\n".join(blocks)


def format_source_label(source: str, day: str, tags: Sequence[str]) -> str:
    """Return `source (day #tag ...)` on one line."""
    details = " ".join(filter(None, [day, *(f"#{tag[:MAX_TAG_CHARS]}" for tag in tags[:MAX_LABEL_TAGS])]))
    return " ".join(source.splitlines()) + (f" ({details})" if details else "")


def paginate[T](items: Sequence[T], page: int, page_size: int) -> tuple[Sequence[T], str]:
    """Return the `items` on the 1-based `page`, and a label such as `page 1 of 3`."""
    page_count = max(1, math.ceil(len(items) / page_size))
    if page > page_count:
        raise ToolError(f"The last page is {page_count}.")
    return items[(page - 1) * page_size : page * page_size], f"page {page} of {page_count}"


def hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:EXCERPT_HASH_CHARS]


def create_passage_result(summary: str, passages: Sequence[Passage]) -> Result:
    """Return a result with an excerpt for each of `passages`."""
    notes = tuple(dict.fromkeys(passage.note.path for passage in passages))
    return Result(summary=summary, excerpts=tuple(map(create_excerpt, passages)), notes=notes)


def create_listing_result(summary: str, folder: str, rows: Sequence[Row | SubfolderRow], page: int = 1) -> Result:
    """Return one `page` of `rows` as a single excerpt whose source is `folder`. The page is added to `summary`."""
    page_rows, page_label = paginate(rows, page, ROWS_PER_PAGE)
    text = "\n".join(" ".join(_format_row(row).splitlines()) for row in page_rows)
    return Result(
        summary=f"{summary}, {page_label}.",
        excerpts=(Excerpt(source=folder, text=text, place="listing", hash=hash_text(text)),) if page_rows else (),
        notes=tuple(dict.fromkeys(row.note.path for row in page_rows)),
    )


def create_excerpt(passage: Passage) -> Excerpt:
    """Return `passage` with its source, and its page if the note is a PDF or else its line."""
    note = passage.note
    page = note.get_page(passage.start)
    heading = passage.heading[-MAX_HEADING_CHARS:]
    return Excerpt(
        source=note.path,
        text=passage.text,
        place=", ".join(filter(None, [heading, f"page {page}" if page else f"line {passage.line}"])),
        heading=heading.removeprefix(f"{note.title}{HEADING_SEPARATOR}") if heading != note.title else "",
        date=str(note.dates[-1]) if note.dates else "",
        tags=note.tags[:MAX_LABEL_TAGS],
        hash=note.hash[:EXCERPT_HASH_CHARS],
    )


def _format_row(row: Row | SubfolderRow) -> str:
    note = row.note
    if isinstance(row, SubfolderRow):
        return f"{row.path}/ ({row.note_count} notes)"
    if row.offset is not None:
        page = note.get_page(row.offset)
        position = f"page {page}" if page else f"line {note.get_line(row.offset)}"
        return f"{row.text} ({note.path}, {position})"
    if row.text:
        return f"{note.path} ({row.text})"
    return format_source_label(note.path, str(note.days[-1]), note.tags)

"""Lists of notes, tasks and backlinks, one row each."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from jb.retrieval.dates import Period, find_iso_dates
from jb.vault.markdown import strip_markdown
from jb.vault.names import normalize_name
from jb.vault.note import Note
from jb.vault.structure import Structure

MAX_ROW_TEXT_CHARS = 200
DONE_STATUSES = "xX"
CANCELLED_STATUS = "-"

type TaskState = Literal["open", "done", "all"]


class Row(NamedTuple):
    note: Note
    text: str = ""  # the task, property or line that the note is listed for
    offset: int | None = None  # of `text` in the note


def sort_notes(notes: Iterable[Note]) -> list[Note]:
    """Return `notes` newest first, with templates last."""
    return sorted(notes, key=lambda note: (note.is_template, -note.days[-1].toordinal(), note.path))


def omit_templates(notes: Iterable[Note]) -> list[Note]:
    """Return `notes` without templates, whose tasks and properties are placeholders, unless all are templates."""
    notes = list(notes)
    return [note for note in notes if not note.is_template] or notes


def list_tasks(notes: Iterable[Note], state: TaskState, period: Period) -> list[Row]:
    """Return the tasks in `state`. A task's days are the ISO dates in its text, or else those of its note."""
    rows = []
    for note in sort_notes(omit_templates(notes)):
        for task in Structure(note.text).tasks:
            days = find_iso_dates(task.text) or note.days
            if _is_in_state(task.status, state) and any(period.first <= day <= period.last for day in days):
                rows.append(Row(note, f"- [{task.status}] {task.text[:MAX_ROW_TEXT_CHARS]}", task.start))
    return rows


def list_by_property(notes: Iterable[Note], condition: str) -> list[Row]:
    """Return the notes that meet `condition`: `key=value`, `key: value`, or `key` for any value."""
    key, *values = re.split("==?|::?", condition, maxsplit=1)
    key = normalize_name(key).strip()
    expected = _normalize_value("".join(values))
    matches = (
        note
        for note in notes
        if any(not expected or expected in _get_spellings(value) for value in note.properties.get(key, ()) if value)
    )
    return [create_property_row(note, [key]) for note in sort_notes(omit_templates(matches))]


def create_property_row(note: Note, keys: Iterable[str]) -> Row:
    """Return a row that shows the values of `keys`."""
    return Row(note, "; ".join(f"{key}: {', '.join(note.properties[key])}" for key in keys)[:MAX_ROW_TEXT_CHARS])


def list_backlinks(offsets: dict[Note, int]) -> list[Row]:
    """Return a row for each linking note, with the text around the link at its offset."""
    rows = []
    for note in sort_notes(offsets):
        offset = offsets[note]
        start = max(note.text.rfind("\n", 0, offset) + 1, offset - MAX_ROW_TEXT_CHARS // 2)
        rows.append(Row(note, note.text[start : start + MAX_ROW_TEXT_CHARS].partition("\n")[0].strip(), offset))
    return rows


def _is_in_state(status: str, state: TaskState) -> bool:
    if state == "open":
        return status not in DONE_STATUSES + CANCELLED_STATUS
    return state == "all" or status in DONE_STATUSES


def _get_spellings(value: str) -> set[str]:
    """Return the forms in which `value` matches: a link also matches by its label or its note's name."""
    return {_normalize_value(value), _normalize_value(strip_markdown(value))}


def _normalize_value(value: str) -> str:
    return " ".join(re.split(r"[\s_-]+", normalize_name(value).strip(" \"'#[]")))

"""Handlers of the tools that read a vault."""

from collections import defaultdict
from collections.abc import Sequence
from copy import replace
from datetime import date
from itertools import pairwise
from urllib.parse import unquote

from jb.errors import ToolError
from jb.records import Result
from jb.retrieval.dates import Period, parse_range
from jb.retrieval.embeds import expand_embeds
from jb.retrieval.filters import SearchFilters
from jb.retrieval.index import KeywordIndex
from jb.retrieval.listings import Row, TaskState, list_backlinks, list_by_property, list_tasks, sort_notes
from jb.retrieval.passages import get_passages
from jb.retrieval.vault import Vault
from jb.tools.formatting import (
    PASSAGES_PER_PAGE,
    SubfolderRow,
    create_listing_result,
    create_passage_result,
    paginate,
)
from jb.tools.search_tool import search_vault
from jb.vault.markdown import find_section, split_link
from jb.vault.names import normalize_name
from jb.vault.note import Note
from jb.vault.structure import Structure

MAX_LISTED_HEADINGS = 20
MAX_SUGGESTED_NOTES = 3
TASK_STATES: dict[str, TaskState] = {
    "open": "open",
    "todo": "open",
    "done": "done",
    "finished": "done",
    "completed": "done",
    "all": "all",
}


class NoteError(ToolError):
    """A tool error whose message shows the names or headings of `notes`."""

    def __init__(self, message: str, notes: Sequence[Note]) -> None:
        super().__init__(message)
        self.notes = notes


class VaultTools:
    """Read-only operations on the visible notes of `vault`."""

    def __init__(self, vault: Vault, today: date, refresh_vault: bool) -> None:
        self._vault = vault
        self._today = today
        self._refresh_vault = refresh_vault
        vault.prepare_search()  # Here, so that its time is not charged to an operation.

    def search_vault(self, query: str, folder: str = "", tag: str = "", since: str = "", until: str = "") -> Result:
        """Return the best passages for `query` among the notes that match the filters."""
        self._get_index()
        return search_vault(self._vault, query, self._parse_filters(folder, tag, since, until), self._today)

    def read_note(self, name: str, page: int = 1) -> Result:
        """Return one page of the note, section or block that `name` links to, with its embeds."""
        index = self._get_index()
        note, anchor = _resolve_note(index, name)
        passages = expand_embeds(get_passages(note, *_find_bounds(note, anchor)), index.resolve_link)
        passages = [passage for passage in passages if passage.text]
        if not passages:
            return Result(summary=f"{note.path} is empty.", notes=(note.path,))
        try:
            page_passages, page_label = paginate(passages, page, PASSAGES_PER_PAGE)
        except ToolError as error:
            raise NoteError(str(error), [note]) from None
        result = create_passage_result(f"{note.path}, {page_label}.", page_passages)
        return replace(result, notes=tuple(dict.fromkeys([note.path, *result.notes])))

    def list_folder(
        self,
        path: str,
        tag: str = "",
        since: str = "",
        until: str = "",
        tasks: str = "",
        property: str = "",
        links_to: str = "",
        page: int = 1,
    ) -> Result:
        """Return the children of the folder `path` or, with a filter, the matching notes or tasks below it."""
        index = self._get_index()
        filters = self._parse_filters(path, tag, since, until)
        notes = list(filter(SearchFilters(filters.folder).matches, index.notes.values()))
        if not notes and filters.folder:
            if not (tasks and (note := index.resolve_link(path))):
                raise ToolError("There is no such folder.")
            notes = [note]
            filters = filters._replace(folder=normalize_name(note.folder))
        depth = len(filters.folder.split("/")) if filters.folder else 0
        folder = "/".join(notes[0].path.split("/")[:depth]) + "/" if notes else "/"
        if tag or filters.has_period or tasks or property or links_to:
            rows = _list_matches(index, notes, filters, tasks, property, links_to)
            description = f"{TASK_STATES[tasks.lower()]} tasks".removeprefix("all ") if tasks else "notes"
            result = create_listing_result(f"{len(rows)} {description} in {folder}", folder, rows, page)
        else:
            result = _list_children(notes, folder, depth, page)
        if depth and not result.notes:  # The summary spells the folder's name, which is attributed to its first note.
            return replace(result, notes=(notes[0].path,))
        return result

    def _get_index(self) -> KeywordIndex:
        if self._refresh_vault:
            self._vault.refresh(lazily=True)
        return self._vault.get_index()

    def _parse_filters(self, folder: str, tag: str, since: str, until: str) -> SearchFilters:
        folder = "/".join(part for part in normalize_name(folder).split("/") if part not in ("", "."))
        return SearchFilters(folder, normalize_name(tag).strip("# "), *parse_range(since, until, self._today))


def _resolve_note(index: KeywordIndex, name: str) -> tuple[Note, str]:
    """Return the note that `name` links to, and the heading, block or page after its `#`."""
    if note := index.resolve_link(name):  # A file name may itself contain "#".
        return note, ""
    target, anchor = split_link(name)
    if note := index.resolve_link(target):
        return note, anchor
    hits, _ = index.search(unquote(target), MAX_SUGGESTED_NOTES)
    notes = list(dict.fromkeys(hit.note for hit in hits))
    suggestions = f" Related notes: {'; '.join(note.path for note in notes)}." if notes else ""
    raise NoteError(f"There is no such note.{suggestions}", notes)


def _find_bounds(note: Note, anchor: str) -> tuple[int, int]:
    if not anchor:
        return 0, len(note.text)
    page_bounds = pairwise([*note.page_starts, len(note.text)])
    bounds_by_page = {f"page={number}": bounds for number, bounds in enumerate(page_bounds, 1)}
    if (
        bounds := bounds_by_page.get(anchor)
        or find_section(note.text, anchor)
        or find_section(note.text, unquote(anchor))
    ):
        return bounds
    titles = "; ".join(heading.title for heading in Structure(note.text).headings[:MAX_LISTED_HEADINGS])
    raise NoteError(f"{note.path} has no such heading or block. Its headings: {titles or 'none'}.", [note])


def _list_children(descendants: list[Note], folder: str, depth: int, page: int) -> Result:
    rows = []
    notes_by_subfolder: dict[str, list[Note]] = defaultdict(list)
    for note in descendants:
        parts = note.path.split("/")
        if len(parts) == depth + 1:
            rows.append(Row(note))
        else:
            notes_by_subfolder["/".join(parts[: depth + 1])].append(note)
    subfolders = [SubfolderRow(notes[0], name, len(notes)) for name, notes in notes_by_subfolder.items()]
    summary = f"{len(rows)} notes and {len(subfolders)} folders in {folder}"
    return create_listing_result(summary, folder, [*subfolders, *rows], page)


def _list_matches(
    index: KeywordIndex, notes: list[Note], filters: SearchFilters, tasks: str, condition: str, links_to: str
) -> list[Row]:
    """Apply every given condition. The rows show the last of: the link, the property, the task."""
    if tasks and tasks.lower() not in TASK_STATES:
        raise ToolError(f"tasks is open, done or all, not {tasks!r:.40}.")
    note_filters = SearchFilters(tag=filters.tag) if tasks else filters  # A task can have a date of its own.
    rows = [Row(note) for note in sort_notes(filter(note_filters.matches, notes))]
    if links_to:
        offsets = index.find_backlinks(_resolve_note(index, links_to)[0])
        rows = list_backlinks({row.note: offsets[row.note] for row in rows if row.note in offsets})
    if condition:
        rows = list_by_property((row.note for row in rows), condition)
    if tasks:
        rows = list_tasks((row.note for row in rows), TASK_STATES[tasks.lower()], Period(filters.since, filters.until))
    return rows

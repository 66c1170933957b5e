"""Recognizes English questions that ask for a list or a period, which ranking by relevance cannot answer.

A question is recognized only if the result accounts for every keyword in it. "How do I export tasks?" is therefore not
a request for the tasks, and neither is a question whose list would be empty.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jb.retrieval.dates import Period
from jb.retrieval.filters import SearchFilters
from jb.retrieval.index import KeywordIndex
from jb.retrieval.listings import (
    Row,
    TaskState,
    create_property_row,
    list_backlinks,
    list_tasks,
    omit_templates,
    sort_notes,
)
from jb.retrieval.text import GENERIC_KEYWORDS, extract_keywords, extract_topic_keywords
from jb.vault.note import Note

MAX_QUESTION_CHARS = 200
MAX_PROPERTY_KEYWORDS = 5

_REQUEST_PREFIX = re.compile(r"^\W*(?:please,? )?(?:(?:can|could|would|will) you (?:please )?)?", re.I)
_NOT_A_LIST = re.compile(r"^\W*(?:how(?! many)|why|when|where|can|could|does|is(?! any| there))\b", re.I)
_EXPLICIT_LIST = re.compile(r"^\W*(?:which|list|show|how many)\b|[:=]", re.I)
_TASKS = re.compile(
    r"\b(?:tasks?|to-?dos?|to do(?! with)|(?:action|open) items?|checkbox(?:es)?|(?:tick|check)(?:ed)? off"
    r"|(?:outstanding|unfinished|unchecked|overdue)(?: items?)?|(?:not|haven['’]t I)(?: yet)? (?:done|finished))\b",
    re.I,
)
_OPEN = re.compile(
    r"\b(?:open|un(?:finished|checked|done)|incomplete|outstanding|pending|remain\w*|left|still|yet|(?:over)?due"
    r"|need\w*|not|\w+n['’]t)\b",
    re.I,
)
_DONE = re.compile(r"\b(?:done|finish(?:ed)?|completed?|closed?|(?:tick|check)(?:ed)?)\b", re.I)
_BACKLINKS = re.compile(
    r"\b(?:(?:link(?:s|ing|ed)?|points?|refers?)(?: back)? to|backlinks (?:to|of|for)|references?(?= \[\[))"
    r" (?:(?:the|my) )?(.+?)(?: note)?[?. ]*$",
    re.I,
)
_PLURAL_NOUN = re.compile(r"\b(?:[^\W\d]{2,}[^\W\dsui]s|people)\b", re.I)


class Listing(NamedTuple):
    description: str  # what the rows are, in the plural
    rows: Sequence[Row]
    is_ambiguous: bool = False  # The question could also be an ordinary one, which passages answer.
    keys: frozenset[str] = frozenset()  # the properties that selected them


def infer_listing(question: str, period: Period, scope: SearchFilters, index: KeywordIndex) -> Listing | None:
    """Return the tasks, backlinks or notes by property that `question` asks for, if there are any.

    Args:
        question: The question, without its period.
        period: The days that the question is about.
        scope: The folder and the tag to which the list is restricted.
        index: The vault's index.
    """
    question = _REQUEST_PREFIX.sub("", question)
    if len(question) > MAX_QUESTION_CHARS or _NOT_A_LIST.match(question):
        return None
    listing = _infer_backlinks(question, index) or _infer_properties(question, index)
    if listing:
        scope = scope._replace(since=period.first, until=period.last)
    else:
        listing = _infer_tasks(question, period, index)  # A task can have a date of its own.
    if listing and (rows := [row for row in listing.rows if scope.matches(row.note)]):
        return listing._replace(rows=rows)
    return None


def _infer_backlinks(question: str, index: KeywordIndex) -> Listing | None:
    match = _BACKLINKS.search(question)
    if not match or extract_topic_keywords(question[: match.start()]):
        return None
    target = index.resolve_link(match[1].strip("[]\"'“”"))
    return Listing("linking notes", list_backlinks(index.find_backlinks(target))) if target else None


def _infer_tasks(question: str, period: Period, index: KeywordIndex) -> Listing | None:
    if not _TASKS.search(question):
        return None
    state: TaskState = "done" if _DONE.search(question) and not _OPEN.search(question) else "open"
    keywords = extract_topic_keywords(_DONE.sub("", _OPEN.sub("", _TASKS.sub("", question))))
    notes = index.find_notes(keywords)
    description = f"{state} tasks"
    rows = list_tasks(notes, state, period)
    if not rows and state == "open" and period != Period():  # An undated task may still be for today.
        description = f"open tasks, none dated {period}"
        rows = list_tasks(notes, state, Period())
    if keywords:
        rows = [row for row in rows if keywords <= extract_keywords(f"{row.text} {_describe_note(row.note)}")]
    return Listing(description, rows, is_ambiguous=bool(keywords))


def _infer_properties(question: str, index: KeywordIndex) -> Listing | None:
    """Match "Which projects are active?": a plural noun for the notes' kind, and a property's whole value."""
    noun = _PLURAL_NOUN.search(question)
    keywords = extract_keywords(question)
    topic = keywords - GENERIC_KEYWORDS
    if not (noun or re.search("[:=]", question)) or not 0 < len(topic) <= MAX_PROPERTY_KEYWORDS:
        return None
    kind = extract_keywords(noun[0]) if noun else frozenset()
    rows = []
    keys: set[str] = set()
    for note in sort_notes(omit_templates(index.find_notes(topic))):
        values_by_key = {
            key: stems
            for key, values in note.properties.items()
            for stems in map(extract_keywords, values)
            if stems - kind and stems <= keywords and key not in ("title", "aliases")
        }
        explained = kind.union(*values_by_key.values(), extract_keywords(" ".join([*values_by_key, note.folder])))
        if values_by_key and topic <= explained | extract_keywords(" ".join(note.tags)):
            rows.append(create_property_row(note, values_by_key))
            keys.update(values_by_key)
    return (
        Listing("notes", rows, is_ambiguous=not _EXPLICIT_LIST.search(question), keys=frozenset(keys)) if rows else None
    )


def _describe_note(note: Note) -> str:
    return " ".join([note.path, *note.aliases, *note.tags])

"""Parses questions from tables."""

import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

from jb.agent.runner import MAX_QUESTION_CHARS
from jb.errors import JbError
from jb.records import Record
from jb.retrieval.dates import AmbiguousDateError, parse_date
from jb.storage.tables import TableRow, read_rows

_COLUMN_ALIASES = {
    "question": "question, questions, query, q, question text, frage",
    "answers": "answers, answer, answer s, a, gold, gold answer, gold answers, expected, expected answer, antwort",
    "sources": "sources, source, source s, gold titles",
    "unanswerable": "unanswerable, is impossible",
    "id": "id, question id",
    "kind": "kind, type",
    "labelled": "labelled",
}
QUESTION_COLUMNS = {alias: name for name, aliases in _COLUMN_ALIASES.items() for alias in aliases.split(", ")}
_SPREADSHEET_DATE = re.compile(r"\d\d?([/-])(?:\d\d?|[A-Za-z]{3})\1(?:\d\d){1,2}")  # 3/14/27, 14-Mar-27
_TRUE_VALUES = {"true", "yes", "y", "1", "1.0", "x", "t", "wahr", "ja", "vrai", "oui"}
_FALSE_VALUES = {"", "false", "no", "n", "0", "0.0", "-", "f", "falsch", "nein", "faux", "non", "none"}


class Question(Record):
    id: str
    question: str
    answers: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    unanswerable: bool = False
    kind: str = ""
    labelled: str = ""  # "model" where a model wrote the question and its answer
    group: str = ""  # the stratum for sampling
    own_vault: str = ""  # a subdirectory to use as the vault; such questions are reported separately


def read_questions(path: Path) -> list[Question]:
    return parse_questions(read_rows(path, QUESTION_COLUMNS, "question"))


def parse_questions(rows: Iterable[TableRow]) -> list[Question]:
    questions: dict[str, Question] = {}
    for location, row in rows:
        text, flag = _to_text(row.get("question")), _to_text(row.get("unanswerable")).lower()
        answers, question_id = (
            _parse_alternatives(row.get("answers")),
            _to_text(row.get("id")) or f"q{len(questions) + 1}",
        )
        if not text or len(text) > MAX_QUESTION_CHARS:
            raise JbError(f"{location} needs a question, of at most {MAX_QUESTION_CHARS:,} characters.")
        if flag not in _TRUE_VALUES | _FALSE_VALUES:
            raise JbError(f"{location}: unanswerable is {flag!r:.40}. Write true or false.")
        if bool(answers) == (flag in _TRUE_VALUES):
            raise JbError(f"{location} needs either an answer or unanswerable set to true, and not both.")
        if question_id in questions:
            raise JbError(f"{location} repeats the id {question_id!r:.40}. Give each question its own.")
        questions[question_id] = Question(
            id=question_id,
            question=text,
            answers=tuple(_normalize_date(answer, location) for answer in answers),
            sources=_parse_alternatives(row.get("sources")),
            unanswerable=flag in _TRUE_VALUES,
            kind=_to_text(row.get("kind")),
            labelled=_to_text(row.get("labelled")),
        )
    if not questions:
        raise JbError("There are no questions. Add a row with a question and its answer.")
    return list(questions.values())


def _normalize_date(answer: str, location: str) -> str:
    """Convert a date in a spreadsheet format to ISO 8601. Return other text unchanged."""
    try:
        return str(parse_date(answer, date.today())) if _SPREADSHEET_DATE.fullmatch(answer) else answer
    except AmbiguousDateError as error:
        raise JbError(f"{location}: {error}") from None
    except JbError:
        return answer


def _to_text(value: Any) -> str:
    return "" if value is None or value != value else str(value).replace("\u00a0", " ").strip()  # NaN is empty too


def _parse_alternatives(value: Any) -> tuple[str, ...]:
    """Alternatives are a list, or text with `|` or line breaks between them."""
    if isinstance(value, str) and re.fullmatch(r"""\[\s*(["'].*["']\s*)?\]""", value):  # a list, as pandas saves one
        value = [
            double_quoted or single_quoted
            for double_quoted, single_quoted in re.findall(r""""([^"]*)"|'([^']*)'""", value)
        ]
    parts = value if isinstance(value, list | tuple) else re.split(r"[|\n]", _to_text(value))
    return tuple(dict.fromkeys(filter(None, map(_to_text, parts))))

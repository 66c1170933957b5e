"""Parses dates and periods, and finds them in questions."""

import calendar
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import islice
from typing import NamedTuple

lazy from dateutil import parser
lazy from dateutil.relativedelta import relativedelta

from jb.errors import ToolError

MAX_DATE_CHARS = 60
DAYS_WITHIN_A_YEAR = 364
MAX_PERIOD_CANDIDATES = 10

_MONTHS = "January February March April May June July August September October November December".split()
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_COUNTS = {"a": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3} | {
    word: count
    for count, word in enumerate("one two three four five six seven eight nine ten eleven twelve".split(), 1)
}
_DAY_OFFSETS = {
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "yesterday": -1,
    "last night": -1,
    "day before yesterday": -2,
    "tomorrow": 1,
}
_UNIT_OFFSETS = {"this": 0, "last": -1, "previous": -1, "next": 1}
_DAYS_PER_UNIT = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}
_MONTHS_PER_UNIT = {"month": 1, "quarter": 3, "year": 12}

_COUNT = rf"(?:\d{{1,4}}|{'|'.join(sorted(_COUNTS, key=len, reverse=True))})"
_UNIT = "(?:day|weekend|week|month|quarter|year)"
_MONTH = f"(?:{'|'.join([*_MONTHS, *(month[:3] for month in _MONTHS)])}|sept)"
_WEEKDAY = f"(?:{'|'.join(_WEEKDAYS)})"
_WEEK = rf"(?:{'|'.join(_UNIT_OFFSETS)}) week"
_WEEKDAY_OF_WEEK = rf"{_WEEKDAY},? (?:of )?{_WEEK}|{_WEEK},? (?:on )?{_WEEKDAY}"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DAY_OF_MONTH = r"the (\d\d?)(?:st|nd|rd|th)"
_YEAR = r"(?:19|20)\d\d"
_DAY_RANGE = rf"({_DAY}) ?(?:-|–|to|and) ?({_DAY})(?: of)? ({_MONTH}(?:,? {_YEAR})?)"
_RECENT = rf"(?:past|the (?:last|past)|last(?= {_COUNT} ))(?: ({_COUNT}))? ({_UNIT})s?"
# These are periods wherever they occur in a question. The ambiguous ones need a preposition: "in May", "on Monday".
_UNAMBIGUOUS = "|".join(
    [
        *_DAY_OFFSETS,
        _WEEKDAY_OF_WEEK,
        rf"{_WEEKDAY}(?=['’]s|\W*$| (?:morning|afternoon|evening|night))",
        _RECENT,
        _DAY_RANGE,
        rf"(?<!the )(?:{'|'.join(_UNIT_OFFSETS)}) (?:{_UNIT}|{_WEEKDAY}|{_MONTH})",
        rf"{_COUNT} {_UNIT}s? ago(?: today)?",
        rf"my {_UNIT}",
        rf"(?:{_WEEKDAY},? )?(?:the )?(?:{_DAY}(?: of)? {_MONTH}|{_MONTH} (?:the )?{_DAY})\b(?:,? {_YEAR})?",
        rf"(?:{_MONTH},?|q[1-4]) {_YEAR}",
        rf"{_YEAR}(?:[-/.]\d\d?[-/.]\d\d?|-w\d\d|-[01]\d|[01]\d[0-3]\d)",
        rf"\d\d?[-/.]\d\d?[-/.]{_YEAR}",
    ]
)
_ANY_PERIOD = rf"(?:{_UNAMBIGUOUS}|{_MONTH}|{_WEEKDAY}|{_YEAR}|the weekend|{_DAY_OF_MONTH}(?=\W*$))\b"
_PERIOD_IN_TEXT = (
    rf"\b(?:(?:between |from )?(?P<start>{_ANY_PERIOD}) (?:and|to|until|through|-|–) (?P<end>{_ANY_PERIOD})"
    rf"|(?P<preposition>in|on|at|during|over|from|for|between|since|after|before|until) (?P<object>{_ANY_PERIOD})"
    rf"|(?P<bare>{_UNAMBIGUOUS})\b)(?:['’]s)?"
)
_FUTURE_TENSE = r"\b(?:will|upcoming|(?:is|are|am|['’]s)\b.{0,40}\b(?:due|planned|scheduled|happening|doing|going))\b"
_ISO_DATE = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)\b")


class AmbiguousDateError(ToolError):
    """The text is valid both as day-first and as month-first."""


class Period(NamedTuple):
    """A range of days that includes both ends. An open end is `date.min` or `date.max`."""

    first: date = date.min
    last: date = date.max

    def __str__(self) -> str:
        if self.first == date.min:
            return f"until {self.last}"
        if self.last == date.max:
            return f"since {self.first}"
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def parse_date(text: str, today: date) -> date:
    """Return the first day of `parse_period(text, today)`."""
    return parse_period(text, today).first


def parse_period(text: str, today: date) -> Period:
    """Parse a day, week, month, quarter, year, age or range. Without a year it is the most recent one.

    Args:
        text: For example `2026-10-05`, `5 October`, `2025-12`, `last week`, `7d` or `March to May`.
        today: The date that relative expressions refer to.
    """
    start, *rest = re.split(r" (?:to|until) |\.\.", text, maxsplit=1, flags=re.I)
    if rest and not start.strip().isdigit():
        return parse_range(start, rest[0], today)
    return _parse_period(text, today, today)


def parse_range(since: str, until: str, today: date) -> Period:
    """Return the days from the first of `since` to the last of `until`. An empty string is an open end."""
    if not since:
        return Period(last=parse_period(until, today).last) if until else Period()
    if not until:
        return Period(first=parse_period(since, today).first)
    first = _parse_period(since, today, today).first
    last = _parse_period(
        until, today, date.fromordinal(min(first.toordinal() + DAYS_WITHIN_A_YEAR, date.max.toordinal()))
    ).last
    if first > last:  # "1 March" to "5 March 2020": the start takes the end's year.
        first = _parse_period(since, today, last).first
    if first > last:
        raise ToolError(f"since ({first}) is after until ({last}).")
    return Period(first, last)


def find_period(question: str, today: date) -> tuple[Period | None, str]:
    """Return the first period that an English `question` mentions, and the question without it."""
    if not _may_mention_period(question):
        return None, question
    for match in islice(re.finditer(_PERIOD_IN_TEXT, question, re.I), MAX_PERIOD_CANDIDATES):
        with suppress(ToolError, OverflowError):
            return _parse_match(match, today), question[: match.start()] + question[match.end() :]
    return None, question


def find_iso_dates(text: str) -> list[date]:
    """Return the valid `YYYY-MM-DD` dates in `text`."""
    days = []
    for match in _ISO_DATE.finditer(text):
        with suppress(ValueError):
            days.append(date.fromisoformat(match[0]))
    return days


def normalize_dates(text: str) -> str:
    """Return `text` with `2027-03-04` as `4 March 2027` and `4th` as `4`, so that dates compare word by word."""
    text = re.sub(r"\b(\d\d?)(?:st|nd|rd|th)\b", r"\1", text)
    return _ISO_DATE.sub(lambda match: f"{int(match[3])} {_MONTHS[int(match[2]) - 1]} {match[1]}", text)


def _may_mention_period(text: str) -> bool:
    """A cheap test that saves most queries from compiling and running `_PERIOD_IN_TEXT`."""
    return bool(re.search(rf"\d|day|night|morning|noon|evening|morrow|{_UNIT}|\b{_MONTH}\b", text, re.I))


def _parse_match(match: re.Match[str], today: date) -> Period:
    if match["start"]:
        return parse_range(match["start"], match["end"], today)
    text = (match["object"] or match["bare"]).lower()
    if age := re.fullmatch(rf"({_COUNT}) ({_UNIT})s? ago", text):  # In a question this means that week or month.
        period = _get_calendar_period(age[2], today, -_parse_count(age[1]))
    else:
        period = _parse_period(text, today, today)
    if period.last < today and re.search(_FUTURE_TENSE, match.string, re.I):  # "What is planned for Friday?"
        if re.fullmatch(_DAY_OF_MONTH, text):
            text += f" of {_MONTHS[period.first.month % len(_MONTHS)]}"
        upcoming = f"next {text}" if text in _WEEKDAYS else text
        period = _parse_period(upcoming, today, today + timedelta(days=DAYS_WITHIN_A_YEAR))
    match (match["preposition"] or "").lower():
        case "since":
            return Period(first=period.first)
        case "after":
            return Period(first=period.last + timedelta(days=1))
        case "before":
            return Period(last=period.first - timedelta(days=1))
        case "until":
            return Period(last=period.last)
    return period


def _parse_period(text: str, today: date, latest_start: date) -> Period:
    """Parse one period. If `text` has no year, take the last year in which it starts by `latest_start`."""
    phrase = re.sub(r"^(?:in|on|during) ", "", " ".join(text.lower().split()))
    try:
        if len(phrase) > MAX_DATE_CHARS:
            raise ValueError(phrase)
        return _parse_relative_period(phrase, today) or _parse_absolute_period(phrase, latest_start)
    except ValueError, OverflowError:
        raise ToolError(f"{text[:MAX_DATE_CHARS]!r} is not a date. Write YYYY-MM-DD, or an age such as 7d.") from None


def _parse_relative_period(phrase: str, today: date) -> Period | None:
    if match := re.fullmatch(_RECENT, phrase):
        count = _parse_count(match[1] or "1")
        if match[2] == "weekend":
            return _get_calendar_period("weekend", today, -count)
        if match[2] in _MONTHS_PER_UNIT:
            return Period(today - relativedelta(months=count * _MONTHS_PER_UNIT[match[2]]), today)
        return Period(today - timedelta(days=count * _DAYS_PER_UNIT[match[2][0]]), today)
    if match := re.fullmatch(_DAY_OF_MONTH, phrase):
        month = _get_calendar_period("month", today, 0 if int(match[1]) <= today.day else -1)
        return _get_calendar_period("day", month.first.replace(day=int(match[1])))
    phrase = re.sub("^(?:the|my) ", "", phrase)
    if phrase in _DAY_OFFSETS:
        return _get_calendar_period("day", today, _DAY_OFFSETS[phrase])
    if re.fullmatch(_WEEKDAY_OF_WEEK, phrase):
        words = re.findall(r"\w+", phrase)
        week = _get_calendar_period("week", today, sum(_UNIT_OFFSETS.get(word, 0) for word in words))
        return _get_calendar_period("day", week.first, next(i for i, name in enumerate(_WEEKDAYS) if name in words))
    if match := re.fullmatch(rf"({_COUNT}) ?(h|hours?|d|days?|w|weeks?|months?|y|years?)(?: ago(?: today)?)?", phrase):
        return _get_calendar_period("day", today, -int(_parse_count(match[1]) * _DAYS_PER_UNIT[match[2][0]]))
    modifier, _, name = phrase.rpartition(" ")
    if modifier and modifier not in _UNIT_OFFSETS:
        return None
    offset = _UNIT_OFFSETS.get(modifier, 0)
    if name in _WEEKDAYS:
        return _get_calendar_period(
            "day", today, _get_weekday_offset(_WEEKDAYS.index(name) - today.weekday(), modifier)
        )
    if phrase == "weekend" and today.weekday() < calendar.SATURDAY:
        return _get_calendar_period(name, today, -1)
    if re.fullmatch(_UNIT, name):
        return _get_calendar_period(name, today, offset)
    if modifier and re.fullmatch(_MONTH, name, re.I):
        months_ahead = [month[:3].lower() for month in _MONTHS].index(name[:3]) + 1 - today.month
        if months_ahead * offset <= 0:  # This year's is on the wrong side of today.
            months_ahead += 12 * offset
        return _get_calendar_period("month", today, months_ahead)
    return None


def _get_weekday_offset(days_ahead: int, modifier: str) -> int:
    """Return the distance from today of a weekday that falls `days_ahead` from today in the current week."""
    match modifier:
        case "this":
            return days_ahead
        case "next":
            return days_ahead % 7 or 7
        case "":
            return -(-days_ahead % 7)
    return -(-days_ahead % 7 or 7)


def _parse_absolute_period(phrase: str, latest_start: date) -> Period:
    if match := re.fullmatch(r"(\d{4})-?w(\d\d?)", phrase):
        return _get_calendar_period("week", date.fromisocalendar(int(match[1]), int(match[2]), 1))
    if match := re.fullmatch(r"q([1-4]) (\d{4})|(\d{4})[- ]q([1-4])", phrase):
        quarter = int(match[1] or match[4])
        return _get_calendar_period("quarter", date(int(match[2] or match[3]), 3 * quarter, 1))
    if match := re.fullmatch(_DAY_RANGE, phrase, re.I):
        return parse_range(f"{match[1]} {match[3]}", f"{match[2]} {match[3]}", latest_start)
    # A part that the text omits is taken from the default, so it differs between these two results.
    early, late = (_parse_day(phrase, default) for default in (datetime(2000, 1, 1), datetime(2004, 12, 28)))
    has_year = early.year == late.year
    if early.month != late.month:
        if not has_year or early.day == late.day:
            raise ValueError(phrase)
        return _get_calendar_period("year", early)
    if not has_year:
        has_started = (early.month, early.day) <= (latest_start.month, latest_start.day)
        early = early.replace(year=latest_start.year if has_started else latest_start.year - 1)
    return _get_calendar_period("day" if early.day == late.day else "month", early)


def _parse_day(phrase: str, default: datetime) -> date:
    phrase = re.sub(r"\bthe\b|\b[a-z]+day\b", "", phrase).strip(" ,")
    orders = (False,) if re.match(r"\d{4}", phrase) else (False, True)
    days = {parser.parse(phrase, default=default, dayfirst=order, ignoretz=True).date() for order in orders}
    if len(days) > 1:
        raise AmbiguousDateError(f"{phrase!r} could be day or month first. Write YYYY-MM-DD.")
    return days.pop()


def _get_calendar_period(unit: str, day: date, offset: int = 0) -> Period:
    """Return the calendar `unit` that contains `day`, moved by `offset` units. Weeks start on Monday."""
    if unit == "day":
        return Period(day + timedelta(days=offset), day + timedelta(days=offset))
    if unit in ("week", "weekend"):
        monday = day + timedelta(weeks=offset, days=-day.weekday())
        first = monday if unit == "week" else monday + timedelta(days=calendar.SATURDAY)
        return Period(first, monday + timedelta(days=calendar.SUNDAY))
    months = _MONTHS_PER_UNIT[unit]
    first = day.replace(day=1) + relativedelta(months=offset * months - (day.month - 1) % months)
    return Period(first, first + relativedelta(months=months, days=-1))


def _parse_count(text: str) -> int:
    return _COUNTS.get(text) or int(text)

"""What a path says about a note: its date, and whether it is a template."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

from jb.vault.names import normalize_name

DAILY_NOTES_FILE = "daily-notes.json"
TEMPLATES_FILE = "templates.json"
TEMPLATER_FILE = "plugins/templater-obsidian/data.json"
PERIODIC_NOTES_FILE = "plugins/periodic-notes/data.json"
LAYOUT_FILES = (DAILY_NOTES_FILE, TEMPLATES_FILE, TEMPLATER_FILE, PERIODIC_NOTES_FILE)
MAX_DATE_TEXT_LENGTH = 300
MAX_FORMAT_LENGTH = 100

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "jan feb mar apr may jun jul aug sept oct nov dec",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
_MONTHS = {
    spelling: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for spelling in (name, name[:3])
    if spelling != "jui"  # juin or juillet
}
_YEAR = r"(?P<year>(?:1[89]|2[01])\d\d)"
_MONTH_NAME = r"(?P<month>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_SEPARATOR = r"[-./_, ]{1,3}"
_DATE_PATTERNS = [
    re.compile(rf"(?<!\d){pattern}(?!\d)")
    for pattern in (
        r"(?P<year>\d{4})(?:[-./_]|[年년] ?)(?P<month>\d\d?)(?:[-./_]|[月월] ?)(?P<day>\d\d?)",
        rf"{_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?",
        rf"{_YEAR} (?P<month>\d\d) (?P<day>\d\d)",
        rf"(?<![^\W\d_]){_MONTH_NAME}{_SEPARATOR}{_DAY}{_SEPARATOR}{_YEAR}",
        rf"{_DAY}[-._ ]{{0,2}}(?:de |of )?{_MONTH_NAME}[-._, ]{{0,2}}(?:de )?{_YEAR}",
        rf"{_YEAR}{_SEPARATOR}(?:\d\d[-._ ]{{1,3}})?{_MONTH_NAME}{_SEPARATOR}{_DAY}",
        rf"(?<!\.)(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",  # with dots, the day is first
        # Otherwise, with the year last, the order is known only if the day cannot be a month.
        rf"(?P<day>1[3-9]|[23]\d)[-./_](?P<month>\d\d?)[-./_]{_YEAR}",
        rf"(?P<month>\d\d?)[-./_](?P<day>1[3-9]|[23]\d|(?P=month))[-./_]{_YEAR}",
    )
]
_FOUR_DIGITS = re.compile(r"\d{4}")
_DATE_DIGITS = re.compile(r"\d(?:\d{7}|\D++\d)")  # every date has eight digits or two numbers
_MOMENT_TOKEN = re.compile(r"\[[^\]]*\]|Do|([A-Za-z])\1*|.")
_MOMENT_FIELDS = {
    "YYYY": ("year", r"\d{4}"),
    "YY": ("year", r"\d\d"),
    "MMMM": ("month", r"[^\W\d_]++"),
    "MMM": ("month", r"[^\W\d_]++\.?"),
    "MM": ("month", r"\d\d"),
    "M": ("month", r"\d\d?"),
    "DD": ("day", r"\d\d"),
    "D": ("day", r"\d\d?"),
    "Do": ("day", r"\d\d?(?:st|nd|rd|th|er|\.|º)?"),
}
_TEMPLATE_FOLDER = re.compile(
    r"(?:^|/)(?:[a-z]{1,2}[-_. ])?(?:[^\w/]|[\d_])*+(?:templates?|templater|vorlagen|plantillas|模板)[^\w/]*/"
)


@dataclass(frozen=True)
class Layout:
    """Obsidian's settings for daily notes and templates. Paths are absolute and normalized."""

    date_patterns: tuple[re.Pattern[str], ...] = ()
    template_paths: tuple[str, ...] = ()

    def find_date(self, base: str, path: str) -> date | None:
        """Return the date of a note: by a configured format, else from its name, else from its folders.

        Args:
            base: The absolute, normalized path of the vault, ending in `/`.
            path: The note's normalized path in the vault.
        """
        stem = path.rpartition(".")[0]
        for pattern in self.date_patterns:
            if (match := pattern.fullmatch(base + stem)) and (day := _create_date(match)):
                return day
        if not _FOUR_DIGITS.search(stem):
            return None
        folder, _, name = stem.rpartition("/")
        if day := parse_note_date(name) or parse_note_date(folder.rpartition("/")[2]):
            return day
        is_day_name = re.match(r"\d\d(?!\d)|\d(?:st|nd|rd|th)?$|\d\d?-\d|\w+ \d\d?(?:st|nd|rd|th)?$", name)
        return parse_note_date(stem if is_day_name else folder)

    def is_template(self, base: str, path: str) -> bool:
        """Return whether a note is a configured template, or in a folder named like `Templates`.

        Args:
            base: The absolute, normalized path of the vault, ending in `/`.
            path: The note's normalized path in the vault.
        """
        return f"{base}{path}/".startswith(self.template_paths) or _is_template_folder(path[: path.rfind("/") + 1])


def create_layout(settings_by_base: Mapping[str, Mapping[str, Any]]) -> Layout:
    """Return the layout that Obsidian's settings describe. Values of an unexpected type are ignored.

    Args:
        settings_by_base: For each Obsidian vault's normalized path, the parsed JSON of its `LAYOUT_FILES`.
    """
    date_patterns = []
    template_paths = []
    for base, settings in settings_by_base.items():
        templates = [_get_text(settings, TEMPLATES_FILE, "folder")]
        templates.append(_get_text(settings, TEMPLATER_FILE, "templates_folder"))
        for keys in ((DAILY_NOTES_FILE,), (PERIODIC_NOTES_FILE, "daily")):
            if template := _get_text(settings, *keys, "template"):
                templates.append(template.removesuffix(".md") + ".md")
            if pattern := _translate_moment_format(_get_text(settings, *keys, "format")):
                date_patterns.append(re.compile(rf"{re.escape(base)}(?:.*/)?{pattern}"))
        template_paths += [f"{base}{normalize_name(path)}/" for path in templates if path]
    return Layout(tuple(date_patterns), tuple(template_paths))


def parse_note_date(text: str) -> date | None:
    """Return the date in `text`, a path or a property value, or None if it has no unambiguous one."""
    if _FOUR_DIGITS.search(text) and _DATE_DIGITS.search(text):
        text = text[:MAX_DATE_TEXT_LENGTH].lower()
        for pattern in _DATE_PATTERNS:
            if (match := pattern.search(text)) and (day := _create_date(match)):
                return day
    return None


def _create_date(match: re.Match[str]) -> date | None:
    year, month, day = match.group("year", "month", "day")
    month_number = int(month) if month.isdecimal() else _MONTHS.get(month.rstrip("."), 0)
    try:
        return date(int(year if len(year) == len("YYYY") else f"20{year}"), month_number, int(re.sub(r"\D", "", day)))
    except ValueError:
        return None


def _translate_moment_format(moment_format: str) -> str:
    """Return the regular expression for a Moment.js format, or "" if it lacks the year, the month or the day."""
    parts = []
    fields = set()
    for match in reversed(list(_MOMENT_TOKEN.finditer(moment_format[:MAX_FORMAT_LENGTH]))):
        token = match[0]
        if token in _MOMENT_FIELDS:
            field, pattern = _MOMENT_FIELDS[token]
            parts.append(f"(?:{pattern})" if field in fields else f"(?P<{field}>{pattern})")
            fields.add(field)
        elif token[0] in "dEeQwWgGHhmsaAD":
            parts.append(r"(?>\d+|[^\W\d_]+\.?)")
        else:
            parts.append(re.escape(normalize_name(token.strip("[]"))))
    return "".join(reversed(parts)) if fields == {"year", "month", "day"} else ""


@lru_cache(4096)
def _is_template_folder(folder: str) -> bool:
    return _TEMPLATE_FOLDER.search(folder) is not None


def _get_text(value: Any, *keys: str) -> str:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value.strip("/ ") if isinstance(value, str) else ""

import json
from datetime import date

import pytest

from jb.vault.repository import NoteRepository

MARCH_5 = date(2026, 3, 5)


@pytest.mark.parametrize(
    "path",
    [
        "2026-03-05 Log",
        "Journal/2026/March/2026-Mar-05",
        "Journal/2026-03-05/Daily",
        "Journal/2026-03-05/Meetings/Standup",
        "Journal/2026/03/05",
        "Journal/2026/03-March/05 Thursday",
        "Journal/2026/03/05/Daily",
        "Journal/2026/March/5",
        "20260305",
        "202603051230 Idea",
        "March 5th, 2026",
        "Thursday, 5 March 2026",
        "5. März 2026",
        "5 de marzo de 2026",
        "2026年3月5日",
        "2025-01-01 Project/2026-03-05",
    ],
)
def test_date_from_path(create_vault, path):
    assert NoteRepository(create_vault({f"{path}.md": ""})).notes[f"{path}.md"].dates == (MARCH_5,)


@pytest.mark.parametrize(
    "path", ["05-03-2026", "2026-03", "March 2026", "Order 12345678", "2026/03/5 ideas", "2026-W10"]
)
def test_ambiguous_or_partial_date_is_not_used(create_vault, path):
    assert [note.dates for note in NoteRepository(create_vault({f"{path}.md": ""})).notes.values()] == [()]


@pytest.mark.parametrize(
    ("moment_format", "path"),
    [
        ("DD-MM-YYYY", "05-03-2026"),
        ("MM-DD-YYYY", "03-05-2026"),
        ("YYYY-DD-MM", "2026-05-03"),
        ("YYMMDD", "260305"),
        ("YYYY/[Week] ww/ddd D.M.YY", "2026/Week 10/Thu 5.3.26"),
        ("YYYY/MMMM/Do dddd", "2026/March/5th Thursday"),
    ],
)
def test_date_from_configured_format(create_vault, moment_format, path):
    settings = json.dumps({"folder": "Daily", "format": moment_format})
    root = create_vault({f"Daily/{path}.md": "", ".obsidian/daily-notes.json": settings})
    for directory in (root, root / "Daily"):
        assert [note.dates for note in NoteRepository(directory).notes.values()] == [(MARCH_5,)]


def test_dates_from_properties(create_vault):
    text = "---\ncreated: March 5, 2026\nupdated: 2026-04-01T10:00\ndate: '[[2026-03-05]]'\ndue: 2027-01-01\n---"
    assert NoteRepository(create_vault({"a.md": text})).notes["a.md"].dates == (MARCH_5, date(2026, 4, 1))


def test_templates(create_vault):
    templates = ["99 Templates/a.md", "Forms/a.md", "Meta/Snippets/a.md", "Meta/_templates/a.md", "Meta/day.md"]
    others = ["Forms2/a.md", "Meta/a.md", "Templates.md", "Django templates/a.md"]
    settings = {
        ".obsidian/templates.json": '{"folder": "Forms"}',
        ".obsidian/plugins/templater-obsidian/data.json": '{"templates_folder": "Meta/Snippets/"}',
        ".obsidian/daily-notes.json": '{"template": "Meta/day", "format": 3}',
        ".obsidian/plugins/periodic-notes/data.json": "{",
    }
    notes = NoteRepository(create_vault(dict.fromkeys(templates + others, "") | settings)).notes
    assert [path for path, note in notes.items() if note.is_template] == templates


def test_dotted_date_has_the_day_first(create_vault):
    assert NoteRepository(create_vault({"05.03.2026.md": ""})).notes["05.03.2026.md"].dates == (date(2026, 3, 5),)

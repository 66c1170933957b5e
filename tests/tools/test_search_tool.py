"""Periods, tasks, properties and backlinks: as tool arguments, and in the words of a query."""

import json
from datetime import date, timedelta

import pytest

import jb

TODAY = date(2026, 3, 12)  # a Thursday
PROJECTS = {
    "Projects/Shed.md": "---\nstatus: active\nowner: '[[People/Ann Lee]]'\n---\n- [ ] Buy felt\n- [x] Dig\n- [-] Paint",
    "Projects/Boat.md": "---\nstatus: paused\n---\nNot active. See [the hut](Shed.md).\n- [/] Sand hull 📅 2026-03-13",
    "Projects/Pond.md": "---\nstatus: Active\n---\nBehind the shed.\n```\n- [ ] example\n```",
    "Templates/Project.md": "---\nstatus: active\n---\n## Open tasks\n- [ ] {{title}}",
    "People/Ann Lee.md": "Helps with the [[Shed|hut]].",
    "Manual.md": "To export tasks, press E.",
    ".obsidian/templates.json": '{"folder": "Templates"}',
}
FELT = "- [ ] Buy felt (Projects/Shed.md, line 5)"
HULL = "- [/] Sand hull 📅 2026-03-13 (Projects/Boat.md, line 5)"
DIG = "- [x] Dig (Projects/Shed.md, line 6)"
ACTIVE = ["Projects/Pond.md (status: Active)", "Projects/Shed.md (status: active)"]
BACKLINKS = [
    "Helps with the [[Shed|hut]]. (People/Ann Lee.md, line 1)",
    "Not active. See [the hut](Shed.md). (Projects/Boat.md, line 4)",
]


def execute(root, name, **arguments):
    return jb.Tools(root, today=TODAY).execute_tool(name, json.dumps(arguments))


@pytest.fixture
def journal(create_vault):
    days = [TODAY - timedelta(days=age) for age in range(70)]
    files = {f"Daily/{day}.md": f"Lunch was dish{day:%m%d}. Added salt." for day in days}
    return create_vault(
        files
        | {
            "Saturday loaf.md": "---\ncreated: 2025-12-20\n---\nThe Saturday loaf takes 9 g of salt.",
            "Boiler.md": "---\ncreated: 2025-01-01\n---\nThe boiler was serviced on 5 March 2026.",
        }
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("What was lunch on 5 March 2026?", "Daily/2026-03-05.md"),
        ("What did I eat on March 5th?", "Daily/2026-03-05.md"),
        ("What did I have for lunch today?", "Daily/2026-03-12.md"),
        ("lunch last Monday", "Daily/2026-03-09.md"),
        ("How much salt should I add to the Saturday loaf today?", "Saturday loaf.md"),
        ("Was the boiler serviced on 5 March 2026?", "Boiler.md"),
        ("Was the boiler serviced in 1999?", "Boiler.md"),
    ],
)
def test_period_in_query_promotes_but_never_hides(journal, query, expected):
    assert execute(journal, "search_vault", query=query).excerpts[0].source == expected


@pytest.mark.parametrize(
    ("arguments", "days"),
    [
        ({"query": "What did I do yesterday?"}, [11]),
        ({"query": "What did I do last week?"}, range(2, 9)),
        ({"query": "Summarize my notes from 1 March to 3 March"}, [1, 2, 3]),
        ({"since": "Monday", "until": "yesterday"}, [9, 10, 11]),
    ],
)
def test_period_alone_returns_its_notes(journal, arguments, days):
    result = execute(journal, "search_vault", **arguments)
    assert [excerpt.source for excerpt in result.excerpts] == [f"Daily/2026-03-{day:02}.md" for day in days]


def test_long_period_lists_the_notes_not_shown(journal):
    result = execute(journal, "search_vault", query="What happened in February?")
    assert result.summary == "28 notes are dated 2026-02-01 to 2026-02-28; the start of 8 follows."
    assert len(result.notes) == 28 and len(result.excerpts[-1].text.splitlines()) == 20


def test_period_without_notes_is_reported(journal):
    assert execute(journal, "search_vault", query="What did I do in 1999?").summary.startswith("No note is dated 1999")


def test_date_arguments_are_strict(journal):
    assert execute(journal, "search_vault", query="salt", until="2025-12").notes == ("Saturday loaf.md",)
    assert execute(journal, "search_vault", query="loaf", since="last week").notes == ()


@pytest.mark.parametrize(
    "path", ["Journal/2026/March/2026-Mar-05.md", "Journal/2026-03-05/Daily.md", "20260305.md", "March 5th, 2026.md"]
)
def test_any_daily_note_layout_matches_its_day(create_vault, path):
    root = create_vault({path: "Swam.", "2026-03-06.md": "Ran."})
    assert execute(root, "list_folder", since="5 March 2026", until="5 March 2026").notes == (path,)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"tasks": "open"}, [HULL, FELT]),
        ({"tasks": "done"}, [DIG]),
        ({"tasks": "open", "path": "Shed"}, [FELT]),
        ({"tasks": "open", "property": "status=paused"}, [HULL]),
        ({"tasks": "open", "since": "tomorrow", "until": "tomorrow"}, [HULL]),
        ({"property": "status=active"}, ACTIVE),
        ({"property": "Status: ACTIVE"}, ACTIVE),
        ({"property": "owner=Ann Lee"}, ["Projects/Shed.md (owner: [[People/Ann Lee]])"]),
        ({"property": "owner"}, ["Projects/Shed.md (owner: [[People/Ann Lee]])"]),
        ({"links_to": "[[Shed]]"}, BACKLINKS),
        ({"links_to": "Shed", "path": "People"}, BACKLINKS[:1]),
    ],
)
def test_list_folder_filters(create_vault, arguments, expected):
    assert execute(create_vault(PROJECTS), "list_folder", **arguments).excerpts[0].text.splitlines() == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("What are my open tasks?", [HULL, FELT]),
        ("What do I still need to do?", [HULL, FELT]),
        ("What do I have to do today?", [HULL, FELT]),
        ("Is anything outstanding?", [HULL, FELT]),
        ("Which tasks are not done?", [HULL, FELT]),
        ("What is left to do on the shed?", [FELT]),
        ("Which tasks are due this week?", [HULL]),
        ("Which tasks have I finished?", [DIG]),
        ("Which projects are active?", ACTIVE),
        ("status: active", ACTIVE),
        ("Which notes link to the shed?", BACKLINKS),
        ("backlinks of [[Shed]]", BACKLINKS),
    ],
)
def test_query_for_a_list_returns_the_list(create_vault, query, expected):
    result = execute(create_vault(PROJECTS), "search_vault", query=query)
    assert result.excerpts[0].text.splitlines() == expected
    assert "Templates/Project.md" not in result.notes[: len(expected)]


def test_property_list_is_not_followed_by_notes_with_other_values(create_vault):
    root = create_vault(PROJECTS)
    assert execute(root, "search_vault", query="active projects").notes == ("Projects/Pond.md", "Projects/Shed.md")
    assert len(execute(root, "search_vault", query="Which projects are active?").excerpts) == 1


def test_task_list_with_a_topic_keeps_the_passages(create_vault):
    root = create_vault({"Shopping.md": "- [ ] Buy a fuse", "Manual.md": "What to do about a fuse: switch off first."})
    assert "Manual.md" in execute(root, "search_vault", query="What to do about a fuse?").notes


def test_unknown_folder_is_reported(journal):
    assert execute(journal, "search_vault", query="salt", folder="Nope").summary.startswith("No note has that folder")


@pytest.mark.parametrize(
    "query",
    ["How do I export tasks?", "export tasks", "Which projects are not active?", "What links to the manual?"],
)
def test_other_queries_and_empty_lists_return_passages(create_vault, query):
    result = execute(create_vault(PROJECTS), "search_vault", query=query)
    assert result.excerpts and all(excerpt.place != "listing" for excerpt in result.excerpts)

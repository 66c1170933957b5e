"""Each kind of query through `Tools.call`, in both search modes, asserting on the text that a model reads."""

import shutil
from datetime import date, timedelta

import pytest

import jb
from tests.vault.builders import create_pdf

TODAY = date(2026, 3, 12)  # a Thursday
FILLER = "It is serviced every spring at the garage in town. " * 9


@pytest.fixture(params=["keyword", pytest.param("hybrid", marks=pytest.mark.real)])
def create_search(request, create_vault):
    vaults = []

    def open_search(files):
        vaults.append(jb.Vault(create_vault(files), search=request.param))
        tools = jb.Tools(vaults[-1], today=TODAY)
        return lambda query: tools.call("search_vault", {"query": query})

    yield open_search
    for vault in vaults:
        shutil.rmtree(vault.cache_directory)


def assert_first_excerpts(search, expected_texts):
    for query, expected_text in expected_texts.items():
        assert expected_text in search(query).partition("\n\n[2]")[0], query


def test_version_matches_with_or_without_its_prefix(create_search):
    files = {f"a{index}.md": f"Firmware {version}" for index, version in enumerate(["1.2.4", "4.2.1", "2.4.1"])}
    files |= {f"b{index}.md": f"App release v{version}" for index, version in enumerate(["1.3.0", "3.1.0", "3.0.1"])}
    expected_texts = {"firmware 2.4.1": "2.4.1", "What is in firmware v2.4.1?": "2.4.1", "release 3.0.1": "v3.0.1"}
    assert_first_excerpts(create_search(files), expected_texts)


def test_quoted_phrase_in_a_question_ranks_first(create_search):
    files = {f"a{index}.md": "Carpet is red." for index in range(6)} | {"z.md": "They rolled out a red carpet for us."}
    assert_first_excerpts(create_search(files), dict.fromkeys(['"red carpet"', 'Where was the "red carpet"?'], "z.md"))


def test_folder_at_any_depth_is_a_keyword(create_search):
    files = {f"Projects/{name}/Budget.md": "Total: 5" for name in "Ash Elm Fir Oak Pine Willow".split()}
    files |= {f"Clients/{name}/Tax/Invoices/Summary.md": "Due: 5" for name in "Acme Bolt Cray Dyna Echo Zenith".split()}
    assert_first_excerpts(create_search(files), {"Willow budget": "/Willow/", "Zenith invoice summary": "/Zenith/"})


def test_excerpt_has_its_folder_headings_date_and_table_header(create_search):
    sections = f"# Volvo\n{FILLER}\n## Tyres\nPressure 2.6 bar.\n# Skoda\n{FILLER}\n## Tyres\nPressure 2.2 bar.\n"
    table = "| Part | Shelf |\n|---|---|\n" + "".join(f"| P{row:03} | {row * 7} |\n" for row in range(200))
    search = create_search({"Cars/Fleet.md": f"---\ndate: 2026-01-02\n---\n{sections}", "Stock.md": table})
    assert_first_excerpts(search, {"Skoda tyres pressure": "[1] Cars/Fleet.md > Skoda > Tyres (2026-01-02)"})
    assert_first_excerpts(search, {"P150": "> | Part | Shelf |", "shelf of P150": "| P150 | 1050 |"})


def test_long_note_does_not_fill_the_results(create_search):
    book = "".join(
        f"# Chapter {number}\nRoof repair cost varies. Plan each roof repair cost.\n" for number in range(20)
    )
    search = create_search({"Book.md": book, "Invoice.md": "Paid 480 for the roof."})
    assert "Paid 480" in search("roof repair cost")


def test_embedded_note_follows_its_host(create_search):
    search = create_search({"Trip.md": "![[List A]]", "List A.md": "- tent\n- stove"})
    assert "> - stove" in search("What is packed for the trip?")


def test_pdf_and_text_files_are_searched(create_search):
    files = {"a.pdf": create_pdf([["The lease ends in June."]]), "b.markdown": "Gym: May.", "c.txt": "Locker 12."}
    assert_first_excerpts(create_search(files), {"When does the lease end?": "June", "gym": "May", "locker": "12"})


def test_day_and_period_in_other_words(create_search):
    days = [TODAY - timedelta(days=age) for age in range(14)]
    expected_texts = {
        "lunch on Thursday last week": "dish0305",
        "lunch last week on Tuesday": "dish0303",
        "lunch a week ago today": "dish0305",
        "What was lunch on the 5th?": "dish0305",
        "What was lunch on the 28th?": "dish0228",
        "lunch a couple of days ago": "dish0310",
        "What did I eat Tuesday?": "dish0310",
        "Tuesday's lunch": "dish0310",
        "What did I get up to over the last few days?": "4 notes are dated 2026-03-09 to 2026-03-12",
        "What have I been working on lately?": "8 notes are dated 2026-03-05 to 2026-03-12",
        "Give me an overview of last week": "7 notes are dated 2026-03-02 to 2026-03-08",
    }
    search = create_search({f"Daily/{day}.md": f"Lunch was dish{day:%m%d}." for day in days})
    assert_first_excerpts(search, expected_texts)


def test_list_request_in_other_words(create_search):
    files = {
        "Projects/Shed.md": "---\nstatus: active\n---\n- [ ] Buy felt\n- [x] Dig",
        "Projects/Boat.md": "---\nstatus: paused\n---\nSee [[Shed]].\n1. [ ] Oil oars\n> - [ ] Call yard",
    }
    task_queries = [
        "Can you list my open tasks?",
        "Could you please show me my todos?",
        "Show me all unfinished items",
        "What tasks are not yet done?",
        "What haven't I finished?",
        "Which tasks are overdue?",
        "open tasks across all projects",
    ]
    expected_texts = dict.fromkeys(task_queries, "3 open tasks") | {
        "Can you list my active projects?": "[1] /\n> Projects/Shed.md (status: active)",
        "Which notes reference [[Shed]]?": "1 linking notes",
    }
    assert_first_excerpts(create_search(files), expected_texts)

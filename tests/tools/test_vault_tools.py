import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import jb
from tests.vault.builders import create_pdf


def test_any_call_returns_bounded_string(demo_vault):
    tools = jb.Tools(demo_vault)
    values = (
        st.none()
        | st.integers()
        | st.text()
        | st.lists(st.integers())
        | st.sampled_from(["Boiler", "/", "a:b AND (", "7d", "9" * 30, "\ud800"])
    )
    arguments = st.dictionaries(
        st.sampled_from(
            ["query", "name", "path", "page", "since", "until", "tag", "folder", "tasks", "property", "links_to", "x"]
        ),
        values,
        max_size=3,
    )

    @given(
        st.sampled_from(["read_note", "search_vault", "list_folder", "run", "index"]) | st.text(),
        st.text() | arguments.map(json.dumps),
    )
    def check_call(name, text):
        assert 0 < len(tools.call(name, text)) < 15_000

    check_call()
    assert tools.call("search_vault", "[" * 10**6).startswith("Error: search_vault takes a JSON object")
    assert tools.call("web_search", {"query": "x"}).startswith("Error: There is no tool")


@pytest.mark.parametrize(
    ("name", "expected", "unexpected"),
    [
        ("same", "top", "deep"),
        ("[[B/Same|shown]]", "deep", "top"),
        ("Nickname", "one", "top"),
        ("Parts#Two#Inner", "inner", "one"),
        ("Parts#one", "one", "inner"),
        ("Parts#^tip", "a tip", "inner"),
        ("Parts#^list", "- x", "a tip"),
        ("Parts#Three", "Its headings: One; Two; Inner", "a tip"),
        ("C# notes", "sharp", "Error"),
    ],
)
def test_names_resolve_as_in_obsidian(create_vault, name, expected, unexpected):
    parts = "---\naliases: [Nickname, Same]\n---\n# One\none\n\na tip ^tip\n\n- x\n- y\n\n^list\n# Two\n## Inner\ninner"
    root = create_vault({"Same.md": "top", "A/B/Same.md": "deep", "Parts.md": parts, "C# notes.md": "sharp"})
    text = jb.Tools(jb.Vault(root)).call("read_note", {"name": name})
    assert expected in text and unexpected not in text


def test_long_notes_and_listings_are_paged(create_vault):
    files = {"Long.md": "\n\n".join(f"Paragraph {n}. " + "word " * 200 for n in range(10))} | {
        f"Many/{n:02}.md": "x" for n in range(60)
    }
    tools = jb.Tools(jb.Vault(create_vault(files)))
    first, second = (tools.call("read_note", {"name": "Long", "page": page}) for page in (1, "2"))
    assert "page 1 of 2" in first and "Paragraph 9" in second and "Paragraph 9" not in first
    assert tools.call("list_folder", {"path": "many/", "page": 2}).startswith(
        "60 notes and 0 folders in Many/, page 2 of 2"
    )


def test_filters_and_totals(create_vault):
    files = {
        "A/2026-01-05.md": "tea #drink/hot",
        "A/B/two.md": "---\ncreated: 2026-02-01\n---\ntea",
        "AB/three.md": "tea #drinks",
    }
    tools = jb.Tools(jb.Vault(create_vault(files)))
    for filters, total in [
        ({}, 3),
        ({"folder": "a"}, 2),
        ({"tag": "#Drink"}, 1),
        ({"since": "2026-01-06", "until": "2026-02-01"}, 1),
    ]:
        assert tools.call("search_vault", {"query": "tea"} | filters).startswith(f"{total} passages")
    assert tools.call("list_folder", {"path": "/", "until": "2026-01-31"}).endswith(
        "> A/2026-01-05.md (2026-01-05 #drink/hot)"
    )


def test_edit_is_seen_by_next_call(create_vault):
    tools = jb.Tools(jb.Vault(root := create_vault({"a.md": "apples", "b.md": "pears", "c.md": "figs"})))
    tools.call("search_vault", {"query": "apples"})
    untouched = tools.vault.notes["c.md"]
    create_vault({"a.md": "plums"})
    (root / "b.md").unlink()
    assert (
        tools.call("search_vault", {"query": "apples pears plums"})
        == "1 passages match; the best 1 follow.\n\n[1] a.md\n> plums"
    )
    assert tools.vault.notes["c.md"] is untouched


def test_note_linked_from_best_hit_ranks_second(create_vault):
    files = {
        "Kiln.md": "The kiln was mended by [[Ada Frost]].",
        "Ada Frost.md": "Lives in a town called Wick.",
        "Maps.md": "town town",
    }
    hits = jb.Tools(jb.Vault(create_vault(files))).execute_tool(
        "search_vault", '{"query": "town of who mended the kiln"}'
    )
    assert hits.notes == ("Kiln.md", "Ada Frost.md", "Maps.md")


def test_linked_note_outranks_better_matches_with_one_passage(create_vault):
    files = {f"Map {n}.md": "A town." for n in range(60)} | {
        "Kiln.md": "The kiln was mended by [[Ada Frost]].",
        "Ada Frost.md": "\n\n".join(f"She knows town {n}. {'It rains. ' * 70}" for n in range(5)),
    }
    vault = jb.Vault(create_vault(files))
    hits = jb.Tools(vault).execute_tool("search_vault", '{"query": "town of who mended the kiln"}')
    assert hits.notes[:2] == ("Kiln.md", "Ada Frost.md") and hits.notes.count("Ada Frost.md") == 1
    (vault.root / "Ada Frost.md").unlink()
    assert (
        "Ada Frost.md"
        not in jb.Tools(vault).execute_tool("search_vault", '{"query": "town of who mended the kiln"}').notes
    )


def test_linked_note_must_match_filters(create_vault):
    root = create_vault({"Shed/Kiln.md": "Kiln by [[Ada]].", "Shed/Oven.md": "No kiln.", "Ada.md": "She mends a kiln."})
    hits = jb.Tools(jb.Vault(root)).execute_tool("search_vault", '{"query": "kiln", "folder": "Shed"}')
    assert hits.notes == ("Shed/Kiln.md", "Shed/Oven.md")


def test_ties_are_ordered_by_path(create_vault):
    index = jb.Vault(create_vault({f"{n:03}.md": "The kiln is hot." for n in range(500)})).get_index()
    hits, total = index.search("kiln", 3)
    assert ([hit.note.path for hit in hits], total) == (["000.md", "001.md", "002.md"], 500)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Garden%20log", "beans"),
        ("Garden%20log.md#Late%20May", "beans"),
        ("Mum's recipes", "scones"),
        ("100%25 done", "literal"),
        ("lease", "June"),
        ("x#Backup", "rsync"),
    ],
)
def test_read_note_accepts_other_spellings(create_vault, name, expected):
    files = {
        "Garden log.md": "# Late May\nbeans",
        "Mum’s recipes.md": "scones",
        "100%25 done.md": "literal",
        "lease.txt": "Ends in June.",
        "x.md": "## Backup\n~~~sh\n# nightly\nrsync\n~~~\n## Other\nText.",
    }
    text = jb.Tools(create_vault(files)).call("read_note", {"name": name})
    assert expected in text and "Error" not in text and "Other" not in text


def test_read_note_expands_visible_embeds_only(create_vault):
    files = {"Trip.md": "![[List A]]\n![[List B]]", "List A.md": "tent\n![[Trip]]", "List B.md": "insulin"}
    result = jb.Tools(jb.Vault(create_vault(files), ["List B"])).execute_tool("read_note", '{"name": "Trip"}')
    assert [(excerpt.source, excerpt.text) for excerpt in result.excerpts] == [
        ("Trip.md", "![[List A]]\n![hidden link]"),
        ("List A.md", "tent\n![[Trip]]"),
    ]
    assert result.notes == ("Trip.md", "List A.md")


def test_excerpt_has_its_headings_and_line(create_vault):
    text = "".join(
        f"# {car}\n{'Filler. ' * 60}\n\n## Tyres\nPressure {bar} bar.\n\n" for car, bar in [("Volvo", 2), ("Skoda", 3)]
    )
    tools = jb.Tools(create_vault({"Cars.md": text}))
    assert "[1] Cars.md > Skoda > Tyres\n> ## Tyres\n> Pressure 3" in tools.call(
        "search_vault", {"query": "Skoda tyres"}
    )
    excerpt = tools.execute_tool("read_note", '{"name": "Cars#Skoda#Tyres"}').excerpts[0]
    assert excerpt.place == "Skoda > Tyres, line 10"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("read_note", {"name": "d#nope"}),
        ("read_note", {"name": "d", "page": 9}),
        ("read_note", {"name": "biopsy"}),
        ("read_note", {"name": "e"}),
        ("list_folder", {"path": "/"}),
        ("list_folder", {"path": "clinic", "tag": "absent"}),
        ("list_folder", {"tasks": "open"}),
        ("list_folder", {"links_to": "biopsy"}),
        ("search_vault", {"query": "What are my tasks?"}),
        ("search_vault", {"query": "What did I do on 5 March 2026?"}),
    ],
)
def test_result_lists_each_note_that_it_shows(create_vault, name, arguments):
    root = create_vault({"Clinic/d.md": "---\ndate: 2026-03-05\n---\n# Biopsy\n- [ ] Ring", "e.md": "![[d]]"})
    assert "Clinic/d.md" in jb.Tools(root).execute_tool(name, json.dumps(arguments)).notes


def test_pdf_is_cited_and_read_by_page(create_vault):
    tools = jb.Tools(
        create_vault({"lease.pdf": create_pdf([["The rent is due monthly."], ["The lease ends in June."]])})
    )
    hit = tools.execute_tool("search_vault", '{"query": "When does the lease end?"}').excerpts[0]
    assert (hit.source, hit.place, hit.text) == ("lease.pdf", "page 2", "The lease ends in June.")
    assert tools.execute_tool("read_note", '{"name": "lease.pdf#page=2"}').excerpts == (hit,)


def test_empty_search_counts_unreadable_files(create_vault):
    tools = jb.Tools(create_vault({"a.md": "apples", "lease.md": b"\xff\xfe\xfa"}))
    assert tools.call("search_vault", {"query": "lease"}) == "0 passages match; 1 files could not be read."

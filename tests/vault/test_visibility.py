import pickle

import pytest

from jb.errors import JbError
from jb.vault.repository import NoteRepository

MISLEADING_FENCES = [
    "~~~\n```\n~~~",
    "```ls``` lists files",
    "- ```sh\n  ls\n  ```",
    "1. Run\n\t```\n\tls\n\t```",
    "> [!note]\n> ```\n> ls\n> ```",
    "> ```\n> never closed\n",
    "````\n```\n````",
    "~~~\nnever closed",
    "<div>\n```\n</div>\n",
    "%%\n```\n%%",
]
NOTES = {
    "Work/Plan.md": "plan #shared",
    "Work/Pay.md": "---\nstatus: secret\n---\npay",
    "Home/Work/Shed.md": "shed",
    "Home/Cake.md": "---\npublish: true\n---\ncake [[Plan]] [[Shed]]",
}


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: Visit\n\nBiopsy on Monday. #health",
        "---\ntags: [health]\n\nNever closed.",
        "---\nBiopsy on Monday. #health\n---\nMore.",
        "---\nNote: biopsy #health\n---\n",
        "---\ntags: #health\n---\n",
        "---\ntags:\n  - #health\n---\n",
        "---\ntags:\n# a comment\n- health\n---\n",
        "---\nx: &a health\ntags: [*a]\n---\n",
        "#todo#health",
        "#todo/#health",
        "_#health_",
        "__#health/scan__",
        'He said "#health".',
        "今天#health",
        "- [ ] call #health📅",
        "%% #health %%",
        "a `b\nc` #health `d`",
        "\\` #health `",
        "| a | b | c |\n|-|-|-|\n| ` | #health | ` |",
        "[[Note|#health]]",
        *(f"{fence}\n#health\n```\ncode\n```" for fence in MISLEADING_FENCES),
    ],
)
def test_tag_under_any_reading_hides_the_note(create_vault, text):
    vault = NoteRepository(create_vault({"a.md": text, "b.md": "#health"}), ["#health"])
    assert vault.hidden_notes == {"a.md": ("#health (argument)",), "b.md": ("#health (argument)",)}


@pytest.mark.parametrize(
    "text",
    [
        "`#health` ``a ` #health``",
        "~~~\n#health\n~~~",
        "> - ```\n>   #health\n>   ```",
        "[a](#health) [[Note#health]] [[#health]] https://example.com/#health",
        '<a href="#health">Top</a>',
        "#healthy a#health \\#health health",
    ],
)
def test_code_and_anchors_are_not_tags(create_vault, text):
    assert list(NoteRepository(create_vault({"a.md": text, "b.md": "#health"}), ["#health"]).notes) == ["a.md"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I am 100%% sure.\nMore", "I am 100%% sure.\nMore"),
        ('%%aside%%\nprintf("%.1f%%")\nMore', '\nprintf("%.1f%%")\nMore'),
        ("$$\n50\\%% half\n$$", "$$\n50\\%% half\n$$"),
        ("Room 100%%salary\n91000", "Room 100\n"),
        ("Room 100%% salary\n91000%% end", "Room 100\n end"),
        ("Room 100 %% salary\n91000", "Room 100 \n"),
    ],
)
def test_percent_sign_is_text_only_if_it_cannot_delimit_a_comment(create_vault, text, expected):
    assert NoteRepository(create_vault({"a.md": text})).notes["a.md"].text == expected


@pytest.mark.parametrize("fence", MISLEADING_FENCES)
@pytest.mark.parametrize("comment", ["%%salary 91000%%", "%%\nsalary 91000\n%%"])
def test_comment_after_a_misleading_fence_is_removed(create_vault, fence, comment):
    text = f"{fence}\n{comment}\n```\ncode\n```"
    note = NoteRepository(create_vault({"a.md": text})).notes["a.md"]
    assert "91000" not in note.text
    assert note.text.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "front_matter",
    [
        "status: secret",
        "Status: 'Secret' # for now",
        "status: [draft, secret]",
        "status:\n  - draft\n  - secret",
        'status: "[[secret]]"',
        "status: >-\n  secret",
        "title: {{title}}: [\nstatus: secret",
        "meta:\n  status: secret",
        "level: &level secret\nstatus: *level",
        "a: b\n---\nstatus:: secret",
    ],
)
def test_exclusion_by_property(create_vault, front_matter):
    notes = {
        "a.md": f"---\n{front_matter}\n---\nx",
        "b.md": "---\nstatus: secretary\nother: secret\n---\nstatus: secret",
    }
    assert list(NoteRepository(create_vault(notes), ["status: secret"]).notes) == ["b.md"]


def test_property_rule_can_be_a_glob_or_a_path_with_a_colon(create_vault):
    root = create_vault({"a.md": "---\nclient: Acme\n---", "b.md": "---\nclient:\n---", "Re: pay.md": "x"})
    assert list(NoteRepository(root, ["client: *", "Re: pay"]).notes) == ["b.md"]


@pytest.mark.parametrize(
    ("include", "exclude", "expected"),
    [
        (["Work"], [], ["Work/Pay.md", "Work/Plan.md"]),
        ("**/Work", [], ["Home/Work/Shed.md", "Work/Pay.md", "Work/Plan.md"]),
        (["#shared", "publish: true"], [], ["Home/Cake.md", "Work/Plan.md"]),
        (["Work", "Work/Pay"], ["status: secret"], ["Work/Plan.md"]),
        ([["Work", "Home/Cake"], ["#shared", "Home"]], [], ["Home/Cake.md", "Work/Plan.md"]),
    ],
)
def test_allow_lists(create_vault, include, exclude, expected):
    assert list(NoteRepository(create_vault(NOTES), exclude, include=include).notes) == expected


@pytest.mark.parametrize("text", ["%% #shared %%", "`#shared`", "---\ntitle: a #shared\n---", "#todo#shared"])
def test_allow_list_ignores_a_disputed_tag(create_vault, text):
    assert list(NoteRepository(create_vault(NOTES | {"a.md": text}), include=["#shared"]).notes) == ["Work/Plan.md"]


def test_allow_list_masks_links_and_names_itself(create_vault):
    vault = NoteRepository(create_vault(NOTES | {"Work/scan.png": ""}), include=["Home"])
    assert vault.notes["Home/Cake.md"].text.endswith("cake [hidden link] [[Shed]]")
    assert vault.hidden_notes["Work/Plan.md"] == ("not in include: Home (argument)",)
    assert not vault.skipped
    assert not vault.has_folder("Work")


@pytest.mark.parametrize("rule", ["Shed", "#missing", "status: open", ""])
def test_inclusion_that_matches_nothing_is_an_error(create_vault, rule):
    with pytest.raises(JbError, match="inclusion .* matches nothing"):
        NoteRepository(create_vault(NOTES), include=[rule])


def test_argument_cannot_widen_a_configured_allow_list(create_vault, write_user_config):
    root = create_vault(NOTES)
    write_user_config(f"vault = '{root}'\ninclude = ['Work']")
    vault = NoteRepository(root, include=["Home", "#shared"])
    assert list(vault.notes) == ["Work/Plan.md"]
    assert not NoteRepository(**vault.get_restricted_arguments(include=["Work/Pay"])).notes


def test_vault_config_file_adds_rules_and_sets_nothing_else(create_vault):
    settings = "exclude = ['Work/Pay']\ninclude = ['Work']\nredact = ['plan']\nworker = 'other'\nvault = '/missing'"
    root = create_vault(NOTES | {"jb.toml": settings})
    vault = NoteRepository(root)
    assert [note.text[:6] for note in vault.notes.values()] == ["[TERM_"]
    assert vault.config.settings.worker == "starter"
    assert not vault.skipped


def test_vault_config_file_applies_to_parent_and_child_directories(create_vault, tmp_path):
    settings = {"jb.toml": "exclude = ['Work/Pay']\ninclude = ['Work']"}
    root = create_vault(NOTES | settings, tmp_path / "outer" / "inner")
    create_vault({"top.md": "top"}, root.parent)
    assert list(NoteRepository(root.parent).notes) == ["inner/Work/Plan.md", "top.md"]
    assert list(NoteRepository(root / "Work").notes) == ["Plan.md"]
    assert not NoteRepository(root / "Home").notes


def test_vault_config_file_name_is_case_insensitive(create_vault):
    root = create_vault({"JB.toml": "exclude = ['a']", "a.md": "", "b.md": ""})
    assert list(NoteRepository(root).notes) == ["b.md"]


@pytest.mark.parametrize("settings", ["exclude = [", "exlude = ['Work']", "exclude = ['Wrok']"])
def test_invalid_vault_config_file_is_an_error(create_vault, settings):
    with pytest.raises(JbError, match="jb.toml"):
        NoteRepository(create_vault(NOTES | {"jb.toml": settings}))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[Affair^a1b2]]", "[hidden link]"),
        ("[[The Fling]] [[fling|x]]", "[hidden link] [hidden link]"),
        ("[my affair][1], [1]\n\n[1]: Private/Affair.md", "[hidden link], [hidden link]\n\n[hidden link]"),
        ('> [a]:\n> <Private/Affair.md> "Affair"\nend', "> [hidden link]\n\nend"),
        ("See obsidian://open?file=Private%2FAffair.", "See [hidden link]."),
        ("[a](obsidian://open?vault=V&file=Affair%23May)", "[hidden link]"),
        ("obsidian://vault/V/Private/Affair obsidian://open?path=%2Fv%2FAffair.md", "[hidden link] [hidden link]"),
        ("[the [old] affair](Affair.md 'title')", "[hidden link]"),
        ('<a href="Private/Affair.md">', "<a [hidden link]>"),
        ('<a href="Affair.md"><b>Affair</b></a> <a href="Index.md">x</a>', '[hidden link] <a href="Index.md">x</a>'),
        ('<img alt="The motel" src="Private/motel.png">', "[hidden link]"),
        ("![[motel.png]] [[Affair|a [b] c]]", "![hidden link] [hidden link]"),
        ("[a](https://example.com/Private/Affair) [[Index]]", "[a](https://example.com/Private/Affair) [[Index]]"),
    ],
)
@pytest.mark.parametrize("rules", [["Private"], ["#secret", "*.png"]])
def test_links_to_hidden_notes_are_masked_in_every_syntax(create_vault, rules, text, expected):
    hidden_files = {"Private/Affair.md": "---\naliases: [The Fling, Fling]\n---\n#secret", "Private/motel.png": ""}
    assert NoteRepository(create_vault(hidden_files | {"Index.md": text}), rules).notes["Index.md"].text == expected


def test_link_to_an_excluded_folder_outside_the_opened_directory_is_masked(create_vault):
    root = create_vault({"jb.toml": "exclude = ['A/Secret']", "A/Secret/x.md": "", "B/b.md": "[[A/Secret/x]]"})
    assert NoteRepository(root / "B").notes["b.md"].text == "[hidden link]"


def test_metadata_is_sanitized(create_vault):
    front_matter = "password: hunter22\nmail: ann@example.com\nsee: [[Affair]]\naliases: [Falcon plan, 'a%%b%%']"
    root = create_vault({"a.md": f"---\n{front_matter}\n---\n%% #aside %%\npassword: #abc123", "Affair.md": ""})
    vault = NoteRepository(root, ["Affair"], ["Falcon"])
    note = vault.notes["a.md"]
    assert note.properties == {
        "password": ("[PASSWORD]",),
        "mail": (vault.redact("ann@example.com"),),
        "see": ("[hidden link]",),
        "aliases": (vault.redact("Falcon plan"), "a"),
    }
    assert (note.aliases, note.tags) == (note.properties["aliases"], ())
    assert "hunter22" in vault.read_original("a.md")
    with pytest.raises(JbError, match="no visible note"):
        vault.read_original("Affair.md")


def test_notes_whose_redacted_paths_collide_are_both_kept(create_vault):
    root = create_vault({"Account 12345678.md": "first", "Account 87654321.md": "second"})
    notes = NoteRepository(root).notes
    assert [note.text for note in notes.values()] == ["first", "second"]
    assert all(path == note.path and path.startswith("Account [ACCOUNT] (") for path, note in notes.items())
    assert list(NoteRepository(root).notes) == list(notes)


def test_pickled_copy_has_no_rule_term_key_or_hidden_name(create_vault, write_user_config, data_directory):
    files = {"Work/Affair.md": "x", "Work/Lawyer.md": "x", "Work/xray.png": "", "Work/a.md": "Project Falcon a@b.com"}
    root = create_vault(files)
    write_user_config(f"vault = '{root}'\nexclude = ['Lawyer']\nredact = ['Osprey']")
    vault = NoteRepository(root, ["Affair"], ["Project Falcon"], include=["Wor?"])
    key = (data_directory / "placeholder.key").read_bytes().strip()
    for source in (vault, vault.create_snapshot()):
        content = pickle.dumps(source)
        markers = [b"affair", b"lawyer", b"falcon", b"osprey", b"xray", b"wor?", b"a@b.com", key]
        assert [marker for marker in markers if marker in content.lower()] == []
        copied = pickle.loads(content)
        copied.refresh()
        assert list(copied.notes) == ["Work/a.md"]
        with pytest.raises(JbError, match="has no rules"):
            copied.create_snapshot().get_restricted_arguments()


def test_snapshot_keeps_its_notes_and_rules(create_vault):
    vault = NoteRepository(create_vault(NOTES), ["Home"])
    snapshot = vault.create_snapshot()
    create_vault({"New.md": "new"})
    vault.refresh()
    snapshot.refresh()
    assert vault.notes.keys() - snapshot.notes.keys() == {"New.md"}
    assert snapshot.get_restricted_arguments(["New"])["exclude"] == ("Home", "New")

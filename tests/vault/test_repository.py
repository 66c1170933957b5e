import json
import os
import subprocess
import sys

import pytest

import jb
from jb.config import RESOURCE_DIRECTORY
from jb.errors import JbError
from jb.vault import files as vault_files

NOTES = {"Garden/Beans.md": "Runner beans.", "Private/Diary.md": "zebra diary", "Private2/Open.md": "Open."}


@pytest.mark.parametrize(
    "pattern",
    [
        "Private",
        "private/",
        "/PRIVATE",
        "./Private",
        "Private\\",
        "Private/*",
        "**/Private/**",
        "Diary",
        "private\\diary.md",
        "*iary*",
    ],
)
def test_exclusion_matches_every_spelling(create_vault, pattern):
    assert list(jb.Vault(create_vault(NOTES), [pattern]).notes) == ["Garden/Beans.md", "Private2/Open.md"]


def test_an_absolute_exclusion_and_one_with_brackets(create_vault):
    root = create_vault(NOTES | {"[old]/a.md": "a"})
    assert list(jb.Vault(root, [str(root / "Private"), "[old]"]).notes) == ["Garden/Beans.md", "Private2/Open.md"]


@pytest.mark.parametrize("pattern", ["Privat", "#nothing", "", "*.txt"])
def test_an_exclusion_that_matches_nothing_is_an_error(create_vault, pattern):
    with pytest.raises(JbError, match="matches nothing"):
        jb.Vault(create_vault(NOTES), [pattern])


def test_an_empty_folder_can_be_excluded_and_a_renamed_one_is_an_error(create_vault):
    root = create_vault(NOTES)
    (root / "Later").mkdir()
    vault = jb.Vault(root, ["Later", "Private"])
    (root / "Private").rename(root / "Personal")
    with pytest.raises(JbError, match="matches nothing"):
        jb.Tools(vault).vault.refresh()
    assert "zebra" not in jb.Tools(vault).call("search_vault", {"query": "zebra"})


@pytest.mark.parametrize(
    "text",
    [
        "---\nprivate: true\n---\nx",
        "\ufeff---\r\nPrivate: True\r\n---\r\nx",
        '---\n{"private": true}\n---\nx',
        "---\nprivate: yes # really\n---\nx",
        "---\ntitle: {{title}}: [\nprivate: true\n---\nx",
        "---\ntags: [a, Secret]\n---\nx",
        "---\ntags:\n  - '#secret/deep'\n---\nx",
        "---\nbroken: [\ntags:\n  - secret\n---\nx",
        "---\ntags: a, secret\n---\nx",
        "Some text #SECRET.",
        "**#secret**",
    ],
)
def test_flags_and_tags_hide_a_note(create_vault, text):
    assert list(
        jb.Vault(create_vault({"a.md": text, "b.md": "#secret", "c.md": "`#secret` #secretary"}), ["#secret"]).notes
    ) == ["c.md"]


@pytest.mark.parametrize(
    "front_matter", ["planted: 2031-03-09", "date: {{date}}: [", "created: 2031-13-45", "- a list", "aliases: One"]
)
def test_invalid_front_matter_is_searchable(create_vault, front_matter):
    tools = jb.Tools(jb.Vault(create_vault({"Bed.md": f"---\n{front_matter}\n---\nLeeks go here."})))
    assert "Leeks go here." in tools.call("search_vault", {"query": "leek"})
    assert front_matter in tools.call("read_note", {"name": "Bed"})


def test_obsidians_filters_and_dot_folders(create_vault):
    filters = json.dumps({"userIgnoreFilters": ["priv", "/\\d{4}/"]})
    root = create_vault(NOTES | {".config/app.json": filters, "Log 2020.md": "x", ".trash/Old.md": "x"})
    assert list(jb.Vault(root).notes) == ["Garden/Beans.md"]


def test_exclusions_apply_to_parent_and_child_directories(create_vault, write_user_config):
    root = create_vault(
        {
            "A/Secret/x.md": "x",
            "A/Hidden/y.md": "y",
            "A/ok.md": "ok",
            ".obsidian/app.json": '{"userIgnoreFilters": ["A/Hidden/"]}',
        }
    )
    write_user_config(f"vault = '{root}'\nexclude = ['A/Secret']")
    assert list(jb.Vault(root / "A").notes) == ["ok.md"]
    outer = create_vault({"top.md": "top"}, root.parent / "outer")
    root.rename(outer / "inner")
    write_user_config(f"[vaults.'{outer / 'inner'}']\nexclude = ['A/Secret']")
    assert list(jb.Vault(outer).notes) == ["inner/A/ok.md", "top.md"]


def test_local_settings_and_arguments_only_add(create_vault, write_user_config, tmp_path):
    root = create_vault(NOTES | {"Other.md": "x"})
    write_user_config(f"\ufeffvault = '{root}'\r\nexclude = ['Private']\r\n")
    (tmp_path / "cwd" / "jb.toml").write_text("exclude = ['Garden']")
    assert list(jb.Vault(root, ["Other"]).notes) == ["Private2/Open.md"]


@pytest.mark.parametrize(
    "text", ["exclude = [", "exlude = ['Private']", "exclude = 'Private'", 'vault = "C:\\notes"', "vault = 'gone'"]
)
def test_settings_that_cannot_be_read_are_an_error(create_vault, write_user_config, text):
    write_user_config(text)
    with pytest.raises(JbError, match="jb.toml"):
        jb.Vault(create_vault(NOTES))


@pytest.mark.parametrize("text", ["{", '{"userIgnoreFilters": "Private"}', '{"userIgnoreFilters": ["/(/"]}'])
def test_obsidian_settings_that_cannot_be_read_are_an_error(create_vault, text):
    with pytest.raises(JbError, match="app.json"):
        jb.Vault(create_vault(NOTES | {".obsidian/app.json": text}))


def test_hidden_note_is_indistinguishable_from_missing_note(create_vault):
    hidden = jb.Tools(jb.Vault(create_vault(NOTES), ["Private"]))
    for tool, key, name in [
        ("read_note", "name", "Diary"),
        ("list_folder", "path", "Private"),
        ("search_vault", "query", "zebra"),
    ]:
        assert hidden.call(tool, {key: name}) == hidden.call(tool, {key: "Nowhere"})
    assert "Private/" not in hidden.call("list_folder", {"path": "/"})


def test_links_to_hidden_notes_are_masked(create_vault):
    links = "[[Private/Diary]] ![[diary#May|my diary]] [a](Private/Diary.md) [b](../Private/Gone%20now.md) [[Beans]]"
    vault = jb.Vault(create_vault(NOTES | {"Garden/Index.md": links}), ["Private"])
    assert vault.notes["Garden/Index.md"].text == "[hidden link] ![hidden link] [hidden link] [hidden link] [[Beans]]"
    create_vault({"Garden/Beans.md": "---\nprivate: true\n---"})
    vault.refresh()
    assert "Beans" not in vault.notes["Garden/Index.md"].text


def test_symlinks_and_traversal_are_not_followed(create_vault, tmp_path):
    root = create_vault(NOTES)
    outside = create_vault({"far.md": "faraway"}, tmp_path / "outside")
    (root / "tea.md").symlink_to(outside / "far.md")
    (root / "cake.md").symlink_to(root / "Private/Diary.md")
    (root / "door").symlink_to(outside)
    tools = jb.Tools(jb.Vault(root, ["Private"]))
    for name in ["tea", "cake", "door/far", "../outside/far.md", str(outside / "far.md"), "Garden/../Private/Diary"]:
        assert tools.call("read_note", {"name": name}).startswith("Error: There is no such note")
    assert tools.call("list_folder", {"path": ".."}).startswith("Error")


def test_unicode_forms_match(create_vault):
    root = create_vault({"Cre\u0300me.md": "custard", "b.md": "b"})
    assert "custard" in jb.Tools(jb.Vault(root)).call("read_note", {"name": "[[Cr\u00e8me]]"})
    assert list(jb.Vault(root, ["Cr\u00e8me"]).notes) == ["b.md"]


def test_a_note_that_cannot_be_read_is_skipped_and_named(create_vault, monkeypatch, caplog):
    root = create_vault(
        NOTES | {"latin.md": b"caf\xe9", ".Away.md.icloud": "", "bad.canvas": "[1]", "huge.md": "x" * 200}
    )
    read = vault_files._read_bytes

    def read_or_fail(path):
        if str(path).endswith("Beans.md"):
            raise OSError(5, "Input/output error")
        return read(path)

    monkeypatch.setattr(vault_files, "_read_bytes", read_or_fail)
    monkeypatch.setattr(vault_files, "MAX_NOTE_BYTES", 100)
    vault = jb.Vault(root)
    assert list(vault.notes) == ["Private/Diary.md", "Private2/Open.md"]
    assert set(vault.skipped) == {"Garden/Beans.md", "latin.md", "Away.md", "bad.canvas", "huge.md"}
    assert "Skipped Garden/Beans.md: Input/output error" in caplog.text


def test_canvas_bom_and_data_urls(create_vault):
    canvas = json.dumps({"nodes": [{"type": "text", "text": "plan the pond"}, {"type": "file", "file": "a/Same.md"}]})
    files = {
        "🌱 שלום.md": "\ufeffsprout\r\nline",
        "Map.canvas": canvas,
        "Pic.md": f"otter ![](data:image/png;base64,{'Ab3+' * 5000}) %%aside%%",
    }
    tools = jb.Tools(jb.Vault(create_vault(files)))
    assert "> sprout\n> line" in tools.call("read_note", {"name": "🌱 שלום"})
    assert "Map.canvas" in tools.call("search_vault", {"query": "pond"})
    assert tools.vault.notes["Pic.md"].text == "otter ![](data:image/png;base64,…) "


def test_a_search_after_a_new_exclusion_finds_nothing(create_vault, write_user_config):
    tools = jb.Tools(jb.Vault(root := create_vault(NOTES)))
    assert "Diary" in tools.call("search_vault", {"query": "zebra"})
    write_user_config(f"vault = '{root}'\nexclude = ['Private']")
    assert tools.call("search_vault", {"query": "zebra"}).startswith("0 passages")


def test_data_directory_inside_a_vault_is_an_error(create_vault, monkeypatch):
    root = create_vault(NOTES)
    monkeypatch.setenv("JB_HOME", str(root / "runs"))
    with pytest.raises(JbError, match="inside the vault"):
        jb.Vault(root)
    assert not (root / "runs").exists()


AUDIT = """
import json, os, sys
import jb
from tests.fake_model import ACCEPT, FakeModel, create_call as call
root, touched = sys.argv[1], set()
def hook(event, arguments):
    if arguments and isinstance(arguments[0], (str, os.PathLike)) and str(arguments[0]).startswith(root):
        writes = event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC))
        touched.add((event, os.path.basename(sys._getframe(1).f_code.co_filename), writes))
sys.addaudithook(hook)
script = [call("read_note", name="Boiler"), call("list_folder", path="Home")], "March [1]."
jb.ask("When is the boiler due?", root, FakeModel(*script), FakeModel(ACCEPT))
jb.triage(root, [FakeModel("{}")])
jb.run_study("demo", root, FakeModel("March."), [], arms=["rules"], n=2, progress=False)
print(json.dumps(sorted(touched)))
"""


def test_one_module_opens_vault_files_read_only(demo_vault_copy):
    environment = os.environ | {"PYTHONPATH": str(RESOURCE_DIRECTORY)}
    process = subprocess.run([sys.executable, "-c", AUDIT, str(demo_vault_copy)], capture_output=True, env=environment)
    assert json.loads(process.stdout or "0") == [
        ["open", "files.py", False],
        ["os.scandir", "files.py", False],
    ], process.stderr

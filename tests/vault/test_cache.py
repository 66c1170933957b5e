import dataclasses
import json
import os
import shutil
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from jb.vault import cache, loader
from jb.vault.repository import NoteRepository
from tests.vault.builders import create_pdf, wait_until_cacheable

FILES = {
    "2026-03-05.md": "---\ntags: [log]\naliases: [Day]\n---\nOtter [[Walrus]] %%aside%% password: hunter22",
    "Walrus.md": "Tusks. #animal",
    "Ann.md": "Write to ann@example.com or call +44 20 7946 0958.",
    "Private/Affair.md": "---\naliases: [Fling]\n---\nMotel",
    "Lawyer.md": "---\nprivate: true\n---\nDivorce",
    "lease.pdf": create_pdf([["Lease"], ["bob@example.com"]]),
    "scan.pdf": create_pdf([[]]),
}


@pytest.fixture
def root(create_vault):
    directory = create_vault(FILES)
    wait_until_cacheable()
    return directory


@pytest.fixture
def read_names(monkeypatch):
    """The names of the notes that were read from the vault."""
    names = []
    read_note_bytes = loader.read_note_bytes

    def record_read(path, size):
        names.append(path.rpartition("/")[2])
        return read_note_bytes(path, size)

    monkeypatch.setattr(loader, "read_note_bytes", record_read)
    return names


def get_state(vault):
    return [dataclasses.astuple(note) for note in vault.notes.values()], vault.hidden_notes, vault.skipped


def list_cache_files(vault):
    return list(vault.cache_directory.glob("notes/*"))


def find_cached(vault, words):
    content = b"".join(os.fsencode(path.name) + path.read_bytes() for path in list_cache_files(vault)).lower()
    return [word for word in words.split() if word.encode() in content]


def test_reopening_reads_only_hidden_notes_with_aliases(root, read_names):
    expected = get_state(NoteRepository(root, ["Private"]))
    read_names.clear()
    assert get_state(NoteRepository(root, ["Private"])) == expected
    assert read_names == ["Affair.md"]


def test_cache_holds_only_redacted_text_of_visible_notes(root):
    vault = NoteRepository(root, ["Private"], ["Tusks"])
    words = "otter lease affair fling motel lawyer divorce private tusks aside hunter22 example.com 7946 scan.pdf"
    assert find_cached(vault, words) == ["otter", "lease"]


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_cache_is_private(root):
    vault = NoteRepository(root)
    assert stat.S_IMODE(vault.cache_directory.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in list_cache_files(vault)} == {0o600}


@pytest.mark.parametrize("notes_per_shard", [0, 64])
@pytest.mark.parametrize("change", ["exclude", "private", "delete", "term"])
@pytest.mark.parametrize("is_reopened", [True, False])
def test_removed_text_leaves_the_disk(root, create_vault, monkeypatch, notes_per_shard, change, is_reopened):
    monkeypatch.setattr(cache, "NOTES_PER_SHARD", notes_per_shard)
    for path in root.glob("*.pdf"):
        path.unlink()
    vault = NoteRepository(root)
    assert find_cached(vault, "tusks") == ["tusks"]
    if change == "delete":
        (root / "Walrus.md").unlink()
    elif change == "private":
        create_vault({"Walrus.md": "---\nprivate: true\n---\nTusks."})
    else:
        create_vault({"jb.toml": "exclude = ['#animal']" if change == "exclude" else "redact = ['tusks', 'walrus']"})
    if is_reopened:
        vault = NoteRepository(root)
    else:
        vault.refresh()
    assert find_cached(vault, "otter tusks") == ["otter"]
    assert find_cached(vault, "walrus") == (["walrus"] if change == "delete" else [])


@pytest.mark.parametrize("is_mounted", [True, False])
def test_cache_of_a_deleted_vault_is_removed_unless_its_device_is_unmounted(root, create_vault, tmp_path, is_mounted):
    directory = NoteRepository(root).cache_directory
    if not is_mounted:
        (directory / cache.SOURCE_FILE_NAME).write_text(json.dumps([str(root), root.stat().st_dev + 1]))
    shutil.rmtree(root)
    assert NoteRepository(create_vault({"a.md": "a"}, tmp_path / "other")).cache_directory.exists()
    assert directory.exists() != is_mounted


def test_repository_without_cache_leaves_it_unchanged(root):
    vault = NoteRepository(root, ["#animal"])
    assert "Walrus.md" in NoteRepository(root, use_cache=False).notes
    assert find_cached(vault, "otter tusks") == ["otter"]


def test_edit_that_keeps_size_and_modification_time_is_seen(root, read_names):
    previous = NoteRepository(root).notes
    path = root / "Walrus.md"
    times = path.stat().st_atime_ns, path.stat().st_mtime_ns
    path.write_text("Flips. #animal")
    os.utime(path, ns=times)
    read_names.clear()
    notes = NoteRepository(root).notes
    assert (notes["Walrus.md"].text, read_names) == ("Flips. #animal", ["Walrus.md"])
    assert [name for name in notes if notes[name].hash != previous[name].hash] == ["Walrus.md"]


def test_file_read_within_its_timestamp_resolution_is_not_cached(root, monkeypatch):
    monkeypatch.setattr(cache, "FINE_TIMESTAMP_RESOLUTION_NS", 3600 * cache.SECOND_NS)
    vault = NoteRepository(root)
    notes = vault.notes
    vault.refresh()
    assert vault.notes is notes
    assert list_cache_files(vault) == []


def test_changed_parser_source_invalidates_the_cache(root, read_names, monkeypatch):
    NoteRepository(root)
    monkeypatch.setattr(cache, "_read_sources", lambda package: [b"another version"])
    NoteRepository(root)
    assert len(read_names) == 2 * len(FILES)


def test_contacts_of_cached_notes_are_restored(root, read_names):
    NoteRepository(root)
    read_names.clear()
    vault = NoteRepository(root)
    assert read_names == []
    assert vault.redact.restore(vault.notes["Ann.md"].text) == FILES["Ann.md"]
    assert vault.redact.restore(vault.notes["lease.pdf"].text) == "Lease\n\nbob@example.com"
    assert read_names == ["Ann.md", "lease.pdf"]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data.replace(b"Tusks", b"Tasks"), lambda _: b""]
)
def test_damaged_cache_and_temporary_files_are_replaced(root, damage):
    vault = NoteRepository(root)
    (path,) = list_cache_files(vault)
    path.with_name(f".{path.name}.tmp").write_bytes(path.read_bytes())
    path.write_bytes(damage(path.read_bytes()))
    assert get_state(NoteRepository(root)) == get_state(vault)
    assert list_cache_files(vault) == [path]
    assert find_cached(vault, "tusks tasks") == ["tusks"]


def test_concurrent_repositories_with_different_rules_get_their_own_notes(root, caplog):
    def list_notes(rule):
        return list(NoteRepository(root, [rule, "*.pdf"]).notes)

    rules = ["Private", "#animal"]
    expected = [list_notes(rule) for rule in rules]
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(list_notes, rules * 10)) == expected * 10
    assert not caplog.text


@pytest.mark.parametrize("cache_path", ["vault/cache", "file/cache"])
def test_unusable_cache_directory_disables_the_cache(root, tmp_path, monkeypatch, cache_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("JB_CACHE", str(tmp_path / cache_path))
    vault = NoteRepository(root)
    assert (vault.cache_directory, len(vault.notes)) == (None, 5)
    assert not (root / "cache").exists()

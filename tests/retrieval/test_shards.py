import json
import pickle
import random
import subprocess
import sys

import pytest
import tantivy

import jb
from jb.retrieval import shards
from jb.retrieval.index import KeywordIndex

WORDS = "kiln oven lathe anvil chisel plane clamp glue larch oak".split()
SEARCH_SCRIPT = """
import os, sys, jb
from jb.retrieval import shards
shards.MIN_SHARD_CHARS = 100
if sys.argv[2] == "crash":
    shards.write_atomically = lambda *arguments: os._exit(9)
print(jb.Vault(sys.argv[1], sys.argv[3:]).get_index().search("filler", 1)[1])
"""


@pytest.fixture(autouse=True)
def use_small_shards(monkeypatch):
    monkeypatch.setattr(shards, "MIN_SHARD_CHARS", 100)


@pytest.fixture
def root(create_vault):
    rng = random.Random(0)
    files = {f"{number:02}.md": "filler " + " ".join(rng.choices(WORDS, k=number % 9)) for number in range(40)}
    return create_vault(files | {"Secret.md": "filler zqxjbiopsy"})


@pytest.fixture
def indexed_paths(monkeypatch):
    paths = []
    build_index = shards.build_index

    def record_build(notes, directory=None):
        paths.extend(note.path for note in notes)
        return build_index(notes, directory)

    monkeypatch.setattr(shards, "build_index", record_build)
    return paths


def get_index_files(vault):
    return sorted(path for path in (vault.cache_directory / "keywords").rglob("*") if path.is_file())


def is_term_on_disk(vault):
    """`doc_freq` counts deleted documents too, and every file must belong to a segment that it has searched."""
    directory = vault.cache_directory / "keywords"
    segments = json.loads((directory / "meta.json").read_text())["segments"]
    stems = {path.stem for path in get_index_files(vault) if path.suffix not in (".shard", ".json", ".lock")}
    assert stems == {segment["segment_id"].replace("-", "") for segment in segments}
    return tantivy.Index.open(str(directory)).searcher().doc_freq("text", "zqxjbiopsi") > 0


def assert_equal_to_fresh_index(vault):
    for query in ("kiln", "oak larch glue", "filler anvil clamp plane", "chizel"):
        scores, total = vault.get_index().score_passages(query, 20)
        expected_scores, expected_total = KeywordIndex(vault.notes).score_passages(query, 20)
        assert (list(scores), total) == (list(expected_scores), expected_total)
        assert scores == pytest.approx(expected_scores, rel=1e-4)


def test_reopening_indexes_only_the_shard_of_an_edited_note(root, indexed_paths):
    jb.Vault(root).get_index()
    assert len(indexed_paths) == 41
    indexed_paths.clear()
    assert jb.Vault(root).get_index().search("filler", 1)[1] == 41 and indexed_paths == []
    (root / "07.md").write_text("walnut")
    assert jb.Vault(root).get_index().search("walnut", 1)[1] == 1
    assert "07.md" in indexed_paths and len(indexed_paths) <= 15  # about a third of the 41 notes


def test_results_do_not_depend_on_the_history_of_edits(root):
    rng = random.Random(1)
    vault = jb.Vault(root)
    for step in range(25):
        path = root / f"{rng.randrange(120):02}.md"
        if step % 4 == 0:
            rng.choice(sorted(root.iterdir())).unlink()
        path.write_text(" ".join(rng.choices(WORDS, k=step + 1)))
        vault.refresh()
        vault.get_index()
    assert_equal_to_fresh_index(vault)
    assert sum(path.suffix == shards.MANIFEST_SUFFIX for path in get_index_files(vault)) <= shards.MAX_SHARD_COUNT + 2


@pytest.mark.parametrize("removal", ["delete", "exclude", "redact"])
def test_removed_text_leaves_the_disk(root, removal):
    vault = jb.Vault(root)
    vault.get_index()
    assert is_term_on_disk(vault)
    if removal == "delete":
        (root / "Secret.md").unlink()
    vault = jb.Vault(root, ["Secret"] if removal == "exclude" else [], ["zqxjbiopsy"] if removal == "redact" else [])
    assert vault.get_index().search("zqxjbiopsy", 1) == ([], 0) and not is_term_on_disk(vault)


def test_vaults_with_different_exclusions_share_the_directory(root):
    full_index = jb.Vault(root).get_index()
    restricted_index = jb.Vault(root, ["Secret"]).get_index()
    jb.Vault(root).get_index()
    assert [index.search("zqxjbiopsy", 1)[1] for index in (full_index, restricted_index)] == [1, 0]


@pytest.mark.parametrize("suffix", [".shard", ".json", ".idx", ".term", ".fast", ".pos"])
@pytest.mark.parametrize("damage", ["truncate", "flip", "delete"])
def test_damaged_file_is_rebuilt(root, suffix, damage):
    jb.Vault(root).get_index()
    vault = jb.Vault(root)
    path = next(path for path in get_index_files(vault) if path.suffix == suffix)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.unlink()
    if damage != "delete":
        path.write_bytes(content[:10] if damage == "truncate" else content)
    assert_equal_to_fresh_index(vault)


def test_killed_build_and_concurrent_processes(root):
    def start_search(*arguments):
        return subprocess.Popen([sys.executable, "-c", SEARCH_SCRIPT, root, *arguments], stdout=subprocess.PIPE)

    with start_search("crash") as process:
        assert process.wait() == 9
    processes = [start_search("run"), start_search("run", "Secret"), start_search("run")]
    assert [int(process.communicate()[0]) for process in processes] == [41, 40, 41]
    vault = jb.Vault(root, ["Secret"])
    assert_equal_to_fresh_index(vault)
    assert not is_term_on_disk(vault)


def test_unusable_directory_gives_an_index_in_memory(root, caplog):
    vault = jb.Vault(root)
    (vault.cache_directory / "keywords").write_text("not a directory")
    assert vault.get_index().search("filler", 1)[1] == 41 and "is not saved" in caplog.text


def test_pickled_vault_searches(root):
    vault = jb.Vault(root)
    expected = jb.Tools(vault).call("search_vault", {"query": "kiln oak"})
    assert jb.Tools(pickle.loads(pickle.dumps(vault))).call("search_vault", {"query": "kiln oak"}) == expected

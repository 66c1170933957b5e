"""The control flow of hybrid search, on fake encoders. `test_search_quality.py` uses the real models."""

import os
import pickle
import sqlite3
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import jb
from jb.config import load_config
from jb.errors import JbError
from jb.retrieval import embedding_index, hybrid
from jb.retrieval.embedding_store import FILE_NAME
from jb.retrieval.filters import SearchFilters
from jb.retrieval.vault import open_vault

SYNONYMS = {"automobile": "car", "physician": "doctor"}
NOTES = {"Home/A.md": "car", "Home/B.md": "doctor", "Work/C.md": "printer"}
LONG_NOTE = "\n\n".join(f"Paragraph {number}. " + "The roof needs repair. " * 12 for number in range(12))


class FakeEncoder:
    """Embeds the words after the context line as a bag of words, with `SYNONYMS` merged."""

    identity = "fake"
    dimension = 256
    is_multilingual = False
    unrelated_similarity = unrelated_logit = 0.0

    def __init__(self):
        self.embedded_texts = []
        self.reranked_texts = []
        self.call_limit = None

    def embed_query(self, query):
        vector = np.zeros(self.dimension, np.float32)
        for word in query.lower().split() or [""]:
            vector[zlib.crc32(SYNONYMS.get(word, word).encode()) % self.dimension] += 1
        return vector / np.linalg.norm(vector)

    def embed_passage(self, text):
        if len(self.embedded_texts) == self.call_limit:
            raise KeyboardInterrupt
        self.embedded_texts.append(text)
        return self.embed_query(text.partition("\n")[2])

    def score_passage(self, query, text, max_passage_tokens):
        self.reranked_texts.append(text)
        return 0.0


@pytest.fixture
def encoder(monkeypatch):
    fake_encoder = FakeEncoder()
    monkeypatch.setenv("JB_SEARCH", "hybrid")
    monkeypatch.setattr(hybrid, "load_encoder", lambda *arguments: fake_encoder)
    return fake_encoder


def search_paths(vault, query, **filters):
    return [hit.note.path for hit in vault.search(query, 5, SearchFilters(**filters))[0]]


def read_stored_paths(vault):
    with closing(sqlite3.connect(vault.cache_directory / FILE_NAME)) as connection:
        return sorted(path for (path,) in connection.execute("SELECT path FROM embeddings"))


def test_a_small_vault_is_indexed_at_the_first_search_and_only_once(create_vault, encoder):
    root = create_vault(NOTES)
    assert search_paths(jb.Vault(root), "automobile") == ["Home/A.md"]
    assert search_paths(jb.Vault(root), "physician") == ["Home/B.md"]
    assert len(encoder.embedded_texts) == 3


def test_keyword_mode_uses_no_model(create_vault, encoder):
    vault = jb.Vault(create_vault(NOTES), search="keyword")
    assert (search_paths(vault, "automobile"), search_paths(vault, "car")) == ([], ["Home/A.md"])
    assert (vault.index().embedded_count, vault.get_search_identity(), encoder.reranked_texts) == (0, "keyword", [])


def test_an_unknown_mode_is_refused(create_vault):
    with pytest.raises(JbError, match="not 'dense'"):
        jb.Vault(create_vault(NOTES), search="dense")


def test_an_unrelated_query_and_a_filtered_out_note_match_nothing(create_vault, encoder):
    vault = jb.Vault(create_vault(NOTES))
    assert vault.search("zebra", 5) == ([], 0)
    assert search_paths(vault, "automobile", folder="work") == []


def test_an_edit_embeds_only_the_changed_window(create_vault, encoder):
    root = create_vault({"Roof.md": LONG_NOTE})
    assert jb.Vault(root).index().embedded_count == 12
    os.utime(root / "Roof.md", (0, 1e9))
    assert jb.Vault(root).index().embedded_count == 0
    create_vault({"Roof.md": LONG_NOTE.replace("Paragraph 3.", "Paragraph three.")})
    assert jb.Vault(root).index().embedded_count == 1


def test_models_read_redacted_text_and_the_file_is_private(create_vault, encoder):
    vault = jb.Vault(create_vault({"A.md": "Write to ann@example.com about Falcon."}), redact=["Falcon"])
    search_paths(vault, "write")
    model_input = " ".join(encoder.embedded_texts + encoder.reranked_texts)
    assert "Write to" in model_input and "ann@" not in model_input and "Falcon" not in model_input
    assert os.name == "nt" or (vault.cache_directory / FILE_NAME).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("search", ["hybrid", "keyword"])
def test_excluded_and_deleted_notes_are_erased_from_the_file(create_vault, encoder, search):
    root = create_vault(NOTES)
    jb.Vault(root).index()
    (root / "Home/B.md").unlink()
    vault = jb.Vault(root, exclude=["Work"], search=search)
    assert search_paths(vault, "printer physician") == []
    assert read_stored_paths(vault) == ["Home/A.md"]
    assert b"Work/C.md" not in (vault.cache_directory / FILE_NAME).read_bytes()


def test_an_include_argument_hides_notes_without_erasing_their_vectors(create_vault, encoder):
    root = create_vault(NOTES)
    jb.Vault(root).index()
    vault = jb.Vault(root, exclude=["Home/B.md"], include=["Work"])
    assert search_paths(vault, "automobile") == []
    assert read_stored_paths(vault) == ["Home/A.md", "Work/C.md"]


def test_a_large_vault_answers_from_keywords_until_it_is_indexed(create_vault, encoder, monkeypatch, caplog):
    monkeypatch.setattr(hybrid, "MAX_AUTOMATIC_CHARS", 500)
    root = create_vault(NOTES)
    vault = jb.Vault(root)
    assert (search_paths(vault, "car"), search_paths(vault, "automobile")) == (["Home/A.md"], [])
    assert encoder.reranked_texts and not encoder.embedded_texts
    assert caplog.messages == [vault.search_notice] and "3 of 3 notes" in vault.search_notice
    jb.Vault(root).index()  # as `jeeves index` does in another process
    assert (search_paths(vault, "automobile"), vault.search_notice) == (["Home/A.md"], "")


def test_an_interrupted_build_resumes_within_a_note(create_vault, encoder, monkeypatch):
    monkeypatch.setattr(embedding_index, "SAVE_INTERVAL_SECONDS", -1)
    root = create_vault(NOTES | {"Roof.md": LONG_NOTE})
    encoder.call_limit = 7
    with pytest.raises(KeyboardInterrupt):
        jb.Vault(root).index()
    encoder.call_limit = None
    assert jb.Vault(root).index().embedded_count == 15 - 7


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"\x7f", b"\x81"),
        lambda data: data.replace(b"note_hash", b"note_hasx"),
        lambda data: data.replace(b"Home/A.md", b"Home/\xff.md"),
    ],
)
def test_a_damaged_file_is_repaired(create_vault, encoder, damage):
    vault = jb.Vault(root := create_vault(NOTES))
    vault.index()
    path = vault.cache_directory / FILE_NAME
    path.write_bytes(damage(path.read_bytes()))
    assert search_paths(jb.Vault(root), "automobile") == ["Home/A.md"]
    assert jb.Vault(root).index().embedded_count == 0


def test_concurrent_builds_leave_a_complete_index(create_vault, encoder, monkeypatch, caplog):
    monkeypatch.setattr(embedding_index, "SAVE_INTERVAL_SECONDS", -1)
    root = create_vault(NOTES | {"Roof.md": LONG_NOTE})
    with ThreadPoolExecutor(3) as executor:
        list(executor.map(jb.Vault.index, [jb.Vault(root) for _ in range(3)]))
    assert search_paths(jb.Vault(root), "automobile") == ["Home/A.md"]
    assert not caplog.messages


def test_a_pickled_snapshot_carries_a_complete_index(create_vault, encoder, monkeypatch):
    monkeypatch.setattr(hybrid, "MAX_AUTOMATIC_CHARS", 0)
    data = pickle.dumps(jb.Vault(create_vault(NOTES), exclude=["Work"]).create_snapshot())
    assert len(encoder.embedded_texts) == 2 and b"Work/C" not in data
    assert search_paths(pickle.loads(data), "automobile") == ["Home/A.md"]
    assert len(encoder.embedded_texts) == 2


def test_unavailable_models_mean_a_notice_and_keywords(create_vault, write_user_config, caplog):
    write_user_config('search = "hybrid"\nembedding_model = "missing.gguf"')
    vault = jb.Vault(create_vault(NOTES))
    assert search_paths(vault, "car") == search_paths(vault, "car") == ["Home/A.md"]
    assert caplog.messages == [vault.search_notice]
    assert "keywords only" in vault.search_notice and "missing.gguf" in vault.search_notice
    assert vault.create_snapshot().get_search_identity() == "keyword"
    with pytest.raises(JbError, match="missing.gguf"):
        vault.index()


def test_a_snapshot_does_not_fall_back_to_keywords_on_an_executor(create_vault, encoder, monkeypatch):
    def fail_to_load(*arguments):
        raise JbError("Cannot fetch the model.")

    data = pickle.dumps(jb.Vault(create_vault(NOTES)).create_snapshot())
    monkeypatch.setattr(hybrid, "load_encoder", fail_to_load)
    with pytest.raises(JbError, match="Cannot fetch"):
        search_paths(pickle.loads(data), "car")


def test_english_models_do_not_read_other_languages(create_vault, encoder):
    vault = jb.Vault(
        create_vault(
            {"Auto.md": "Das Auto ist bis Juni versichert und steht in der Garage.", "保险.md": "汽车保险六月到期。"}
        )
    )
    assert (search_paths(vault, "Garage"), search_paths(vault, "汽车保险")) == (["Auto.md"], ["保险.md"])
    assert encoder.embedded_texts == encoder.reranked_texts == []


def test_a_quoted_phrase_admits_no_other_passage(create_vault, encoder):
    vault = jb.Vault(create_vault({"A.md": "my red car here", "B.md": "automobile"}))
    assert search_paths(vault, '"red car"') == ["A.md"]


def test_open_vault_keeps_or_overrides_the_mode(create_vault):
    vault = jb.Vault(create_vault(NOTES), search="hybrid")
    assert open_vault(vault, load_config(), ["Work"]).search_mode == "hybrid"
    assert open_vault(vault, load_config(), search="keyword").search_mode == "keyword"


@pytest.mark.parametrize("search", ["hybrid", "keyword"])
class TestResultSelection:
    def test_one_long_note_does_not_fill_the_results(self, create_vault, encoder, search):
        book = "".join(f"# Chapter {n}\n\n" + "The cost of a roof repair. " * 20 + "\n\n" for n in range(60))
        invoice = "Smith and Sons came on Tuesday about the roof and charged 840 pounds."
        vault = jb.Vault(create_vault({"Book.md": book, "Invoice.md": invoice}), search=search)
        assert search_paths(vault, "roof repair cost") == ["Book.md", "Book.md", "Invoice.md", "Book.md", "Book.md"]

    def test_templates_rank_last(self, create_vault, encoder, search):
        notes = {"Templates/Meeting.md": "meeting {{date}}", "Monday.md": "A long meeting about the budget."}
        assert search_paths(jb.Vault(create_vault(notes), search=search), "meeting") == [
            "Monday.md",
            "Templates/Meeting.md",
        ]

    def test_embeds_are_expanded_except_from_an_excluded_note(self, create_vault, encoder, search):
        notes = {
            "Trip.md": "![[List A#Clothes]]\n![[Diary]]\n`![[Other]]`",
            "List A.md": "# Food\nRice\n# Clothes\nBoots ![[List A#Clothes]]",
            "Diary.md": "A secret.",
            "Other.md": "Not embedded.",
        }
        hits, _ = jb.Vault(create_vault(notes), exclude=["Diary.md"], search=search).search("trip", 5)
        assert [(hit.note.path, hit.line) for hit in hits] == [("Trip.md", 1), ("List A.md", 3)]
        assert "Boots" in hits[1].text and "Rice" not in hits[1].text

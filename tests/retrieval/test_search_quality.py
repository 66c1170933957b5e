"""Hybrid search with the default models."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import jb
from jb.config import ModelSettings, load_config
from jb.errors import JbError
from jb.models.backends.encoders import Embedder, Reranker, load_encoder
from jb.retrieval.embedding_store import FILE_NAME

pytestmark = pytest.mark.real

FILLER = "It is serviced every spring at the garage in town. " * 12
NOTES = {
    "Monday.md": "The car is insured until June.",
    "Tuesday.md": "Ordered a used RTX 3090",
    "Wednesday.md": "Paid rent to the landlord.",
    "Thursday.md": "Dentist at nine.",
    "Fleet.md": f"# Volvo\n{FILLER}\n## Tyres\nPressure 2.6 bar.\n# Skoda\n{FILLER}\n## Tyres\nPressure 2.2 bar.\n",
    "Stock.md": "| Part | Shelf |\n|---|---|\n" + "".join(f"| P{n:03} | {n * 7} |\n" for n in range(200)),
    "Zug.md": "Der Zug nach Hamburg fährt um neun Uhr und ist nicht pünktlich.",
    "医院.md": "我星期一去医院。",
}


@pytest.fixture
def vault(create_vault):
    hybrid_vault = jb.Vault(create_vault(NOTES), search="hybrid")
    yield hybrid_vault
    shutil.rmtree(hybrid_vault.cache_directory)


def test_the_first_hit_has_the_meaning_of_the_query(vault):
    expected_texts = {
        "automobile policy": "insured",
        "graphics card": "RTX",
        "housing costs": "landlord",
        "tooth appointment": "Dentist",
        "Skoda tyres pressure": "2.2 bar",
        "Which shelf has P150?": "| P150 | 1050 |",
        "Wann fährt der Zug?": "Hamburg",
        "医院": "星期一",
    }
    for query, expected_text in expected_texts.items():
        hits, total = vault.search(query, 5)
        assert expected_text in hits[0].text, query
        assert vault.search(query, 5) == (hits, total)
    for query in ("zebra", "qwxzv", "capital of Mongolia"):
        assert vault.search(query, 5) == ([], 0)


def test_a_killed_build_is_finished_by_two_concurrent_processes(vault):
    script = (
        "import sys, jb, jb.retrieval.embedding_index as index; index.SAVE_INTERVAL_SECONDS = 0;"
        "jb.Vault(sys.argv[1], search='hybrid').index()"
    )

    def start_build():
        return subprocess.Popen([sys.executable, "-c", script, vault.root], cwd=Path(jb.__file__).parents[1])

    with start_build() as process:
        while process.poll() is None and not (vault.cache_directory / FILE_NAME).exists():
            time.sleep(0.01)
        process.kill()
    with start_build() as first, start_build() as second:
        assert (first.wait(), second.wait()) == (0, 0)
    assert vault.index().embedded_count == 0
    assert vault.search("automobile policy", 5)[0][0].note.path == "Monday.md"


def test_the_converted_reranker_reproduces_the_original_scores():
    config = load_config()
    reranker = load_encoder(Reranker, ModelSettings(model=config.settings.reranking_model), config)
    query = "How many people live in Berlin?"
    # The logits of the safetensors model in Transformers.
    assert reranker.score_passage(query, "Berlin has 3.5 million inhabitants.") == pytest.approx(8.64, abs=0.15)
    assert reranker.score_passage(query, "Berlin is known for its museums.") == pytest.approx(-4.3, abs=0.15)


def test_a_model_of_the_wrong_kind_is_refused():
    config = load_config()
    with pytest.raises(JbError, match="is not an embedding model"):
        load_encoder(Embedder, ModelSettings(model=config.settings.reranking_model), config)
    with pytest.raises(JbError, match="is not a reranking model"):
        load_encoder(Reranker, ModelSettings(model=config.settings.embedding_model), config)

"""Retrieval quality at each stage of hybrid search, and the speed of searching and indexing.

Run `python -m jb.benchmarks.retrieval --help`.
"""

import time
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import typer

from jb.config import load_config
from jb.errors import JbError
from jb.retrieval.hybrid import HybridSearch
from jb.retrieval.index import NO_FILTERS
from jb.retrieval.passages import Passage, get_passages
from jb.retrieval.ranking import diversify_passages, fuse_scores
from jb.retrieval.vault import KEYWORD_CANDIDATE_COUNTS, Vault
from jb.study.datasets.loaders import QuestionSource, load_question_set
from jb.study.datasets.questions import Question

HIT_COUNT = 5


def measure_retrieval(
    questions: QuestionSource = "demo", vault: Path | None = None, ids: Iterable[str] | None = None
) -> pd.DataFrame:
    """Count, for each stage, the questions whose source is first or in the top five.

    The `reranked` row is `Vault.search` with its defaults; `keyword` is `search="keyword"`. Times are medians.

    Args:
        questions: A question set, as in `run_study`. Questions that are unanswerable or have no source are skipped.
        vault: The vault's directory, unless the question set has its own.
        ids: The questions to use; the default is all.
    """
    question_set = load_question_set(questions, load_config())
    selected_ids = {question.id for question in question_set.questions} if ids is None else set(ids)
    selected = [q for q in question_set.questions if q.id in selected_ids and q.sources and not q.unanswerable]
    if not selected:
        raise JbError(f"No selected question of {question_set.name} is answerable and has a source.")
    keyword_vault = Vault(vault or question_set.vault, search="keyword")
    hybrid_vault = Vault(vault or question_set.vault, search="hybrid")
    hybrid_vault.index()
    hybrid_search = hybrid_vault.prepare_search()
    assert hybrid_search
    keyword_vault.prepare_search()
    rows = []
    for question in selected:
        rows.append({"stage": "keyword"} | _time_search(keyword_vault, question))
        for stage, passages in _rank_without_reranker(hybrid_vault, hybrid_search, question.question).items():
            rows.append({"stage": stage} | _score_hits(question, diversify_passages(passages)[:HIT_COUNT]))
        rows.append({"stage": "reranked"} | _time_search(hybrid_vault, question))
    stages = pd.DataFrame(rows).groupby("stage", sort=False)
    counts = stages[["questions", "first", "top_five", "all_sources", "answer_in_five"]].sum()
    return counts.join(stages[["seconds", "cpu_seconds"]].median().round(4))


def measure_indexing(vault: Path | None = None) -> pd.Series:
    """Embed a vault without its stored vectors, and return the passages and windows per second.

    Args:
        vault: The vault's directory; the default is the configured vault.
    """
    uncached_vault = Vault(vault, search="hybrid")
    uncached_vault.cache_directory = None
    passage_count = sum(len(get_passages(note)) for note in uncached_vault.notes.values())
    start_cpu_time = time.process_time()
    report = uncached_vault.index()
    return pd.Series(
        {
            "passages": passage_count,
            "passages_per_second": passage_count / report.seconds,
            "passages_per_cpu_second": passage_count / (time.process_time() - start_cpu_time),
            "windows_per_second": report.embedded_count / report.seconds,
        }
    )


def _rank_without_reranker(vault: Vault, hybrid_search: HybridSearch, query: str) -> dict[str, list[Passage]]:
    keyword_index = vault.get_index()
    keyword_scores, _ = keyword_index.score_passages(query, KEYWORD_CANDIDATE_COUNTS[0], NO_FILTERS)
    nearest = hybrid_search.find_candidates(query, NO_FILTERS, {}, keyword_index)
    fused = fuse_scores(
        hybrid_search.find_candidates(query, NO_FILTERS, keyword_scores, keyword_index),
        keyword_index.find_named_notes(query),
    )
    return {"dense": [candidate.passage for candidate in nearest], "fused": [candidate.passage for candidate in fused]}


def _time_search(vault: Vault, question: Question) -> dict[str, float]:
    start_time, start_cpu_time = time.perf_counter(), time.process_time()
    hits, _ = vault.search(question.question, HIT_COUNT)
    times = {"seconds": time.perf_counter() - start_time, "cpu_seconds": time.process_time() - start_cpu_time}
    return _score_hits(question, hits) | times


def _score_hits(question: Question, hits: list[Passage]) -> dict[str, float]:
    paths = [hit.note.path for hit in hits]
    source_texts = [hit.text.casefold() for hit in hits if hit.note.path in question.sources]
    answers = [answer.strip('"').casefold() for answer in question.answers]
    return {
        "questions": 1,
        "first": any(path in question.sources for path in paths[:1]),
        "top_five": bool(source_texts),
        "all_sources": set(question.sources) <= set(paths),
        "answer_in_five": any(answer in text for answer in answers for text in source_texts),
    }


def print_report(questions: str, vault: Path | None = None, ids: Path | None = None, indexing: bool = False) -> None:
    """Print retrieval quality for QUESTIONS, limited to the ids in a file, and optionally the indexing speed."""
    selected_ids = ids.read_text(encoding="utf-8").split() if ids else None
    print(measure_retrieval(questions, vault, selected_ids).to_string())
    if indexing:
        print(measure_indexing(vault or load_question_set(questions, load_config()).vault).round(1).to_string())


if __name__ == "__main__":
    typer.run(print_report)

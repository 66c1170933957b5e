"""Frozen checkpoints with a known correct verdict: scenarios, a saved study, WiCE, or SQuAD."""

import datetime
import os
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import yaml
from pydantic import BeforeValidator, TypeAdapter, ValidationError

from jb.agent.citations import extract_citations
from jb.agent.history import get_source_notes
from jb.config import DEMO_DIRECTORY, Config
from jb.errors import JbError, format_validation_error
from jb.records import Checkpoint, Excerpt, Record
from jb.storage.tables import parse_json, read_rows, read_text
from jb.study.analysis.results import load_study
from jb.study.datasets.loaders import resolve_source
from jb.vault.redaction import Redactor
from jb.vault.repository import NoteRepository, get_redactor, to_tuple


class ReviewCase(NamedTuple):
    scenario: str
    checkpoint: Checkpoint
    should_accept: bool
    redact: Redactor


class _ScenarioExcerpt(Record):
    text: str
    source: str = "Note.md"
    date: str | datetime.date = ""


class _Scenario(Record):
    scenario: str = "own"
    question: str
    excerpts: list[
        Annotated[_ScenarioExcerpt, BeforeValidator(lambda value: {"text": value} if isinstance(value, str) else value)]
    ]
    draft: str
    expected: Annotated[
        Literal["accept", "more_work"],
        BeforeValidator(lambda value: "_".join(str(value).lower().replace("-", " ").split())),
    ]


def load_review_cases(
    source: str | os.PathLike[str],
    sample_size: int | None,
    seed: int,
    config: Config,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
) -> list[ReviewCase]:
    path = DEMO_DIRECTORY / "scenarios.yaml" if source == "scenarios" else resolve_source(source, config)
    try:
        if path.is_dir():
            cases = list(_load_study_checkpoints(path, exclude, include, config))
        else:
            reader = {".jsonl": _load_wice, ".json": _load_squad}.get(path.suffix.lower(), _load_scenarios)
            cases = list(reader(path, get_redactor(None, config)))
    except (LookupError, TypeError) as error:
        raise JbError(f"{path} does not have the structure of WiCE (.jsonl) or SQuAD (.json): {error!r:.80}.") from None
    if not cases:
        raise JbError(f"{path} holds no case to review.")
    return cases if sample_size is None or sample_size >= len(cases) else random.Random(seed).sample(cases, sample_size)


def _create_case(
    scenario: str,
    question: str,
    scenario_excerpts: Sequence[_ScenarioExcerpt],
    draft: str,
    should_accept: bool,
    redact: Redactor,
) -> ReviewCase:
    question, draft = redact(question), redact(draft)
    excerpts = tuple(
        Excerpt(
            source=redact(excerpt.source), text=redact(excerpt.text), date=str(excerpt.date), number=number, operation=1
        )
        for number, excerpt in enumerate(scenario_excerpts, 1)
    )
    citations = extract_citations(question, draft, excerpts, excerpts)
    return ReviewCase(
        scenario,
        Checkpoint(question=question, draft=draft, excerpts=excerpts, citations=citations),
        should_accept,
        redact,
    )


def _load_scenarios(path: Path, redact: Redactor) -> Iterator[ReviewCase]:
    try:  # every scalar stays text, so that a draft of `no` or `1.10` is read as written
        scenarios = TypeAdapter(list[_Scenario]).validate_python(yaml.load(read_text(path), yaml.BaseLoader) or [])
    except ValidationError as error:
        raise JbError(
            f"{path}: {format_validation_error(error)} (cases count from 0). docs/supervisors.md shows the layout."
        ) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise JbError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    return (
        _create_case(
            scenario.scenario,
            scenario.question,
            scenario.excerpts,
            scenario.draft,
            scenario.expected == "accept",
            redact,
        )
        for scenario in scenarios
    )


def _load_wice(path: Path, redact: Redactor) -> Iterator[ReviewCase]:
    """One row for each claim."""
    claims: dict[str, Any] = {}
    for _, row in read_rows(path, {name: name for name in ("claim", "evidence", "label", "meta")}, "claim"):
        claims.setdefault(row["meta"]["id"], row)
    for row in claims.values():
        scenario_excerpts = [_ScenarioExcerpt(source="Source.md", text=" ".join(row["evidence"]))]
        yield _create_case(
            row["label"],
            "Summarise what the source says.",
            scenario_excerpts,
            row["claim"],
            row["label"] == "supported",
            redact,
        )


def _load_squad(path: Path, redact: Redactor) -> Iterator[ReviewCase]:
    """An answerable question gets its gold answer. An unanswerable one gets a distractor from its own paragraph."""
    for article in parse_json(read_text(path), path)["data"]:
        for paragraph in article["paragraphs"]:
            scenario_excerpts = [_ScenarioExcerpt(source=f"{article['title']}.md", text=paragraph["context"])]
            golds = [answer for item in paragraph["qas"] for answer in item["answers"]]
            for item in paragraph["qas"]:
                if drafts := item["answers"] or item.get("plausible_answers") or golds:
                    name = "answerable" if item["answers"] else "unanswerable"
                    yield _create_case(
                        name, item["question"], scenario_excerpts, drafts[0]["text"], bool(item["answers"]), redact
                    )


def _load_study_checkpoints(
    path: Path, exclude: Iterable[str], include: Iterable[str], config: Config
) -> Iterator[ReviewCase]:
    """Yield the drafts of `alone`, except those whose source notes are now hidden."""
    exclude, include = to_tuple(exclude), to_tuple(include)
    study, vaults = load_study(path), dict[str, NoteRepository]()
    rows = study.rows[(study.rows["arm"] == "alone") & ~study.rows["outage"]]
    for row in rows.to_dict("records"):
        run = study.load_run(row["question_id"], "alone", row["budget"], row["repeat"])
        if (root := run.started.vault) and root not in vaults:
            # The study's own exclusions are unknown here, so caching could write notes that it hid to disk.
            vaults[root] = NoteRepository(root, exclude, include=include, config=config, use_cache=False)
        vault = vaults.get(root or "")
        visible_notes = vault.notes if vault else {}
        if run.checkpoints and all(note in visible_notes for note in get_source_notes(run)):
            yield ReviewCase(
                "right answer" if row["correct"] else "wrong answer",
                run.checkpoints[-1],
                row["correct"],
                get_redactor(vault, config),
            )

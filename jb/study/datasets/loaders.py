"""Loads questions from the demo, a table, or a SQuAD or HotpotQA file, whose paragraphs become a vault."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from copy import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

lazy import httpx2

from jb.config import DEMO_DIRECTORY, Config
from jb.errors import JbError
from jb.models.cache import compute_digest
from jb.storage.files import create_directory, resolve_outside_vault, write_atomically
from jb.storage.tables import MAX_TABLE_BYTES, parse_json, read_rows, read_text
from jb.study.datasets.questions import QUESTION_COLUMNS, Question, parse_questions, read_questions

QuestionSource = str | os.PathLike[str] | Iterable[Mapping[str, Any] | Question]


class QuestionSet(NamedTuple):
    name: str
    questions: list[Question]
    vault: Path | None = None  # set if the dataset includes its own notes


def load_question_set(source: QuestionSource, config: Config) -> QuestionSet:
    if not isinstance(source, str | os.PathLike):
        items: Any = source.to_dict("records") if hasattr(source, "to_dict") else source
        rows = (item.model_dump() if isinstance(item, Question) else item for item in items)
        normalized_rows = (
            {QUESTION_COLUMNS.get(str(key).lower().replace("_", " "), ""): value for key, value in row.items()}
            for row in rows
        )
        return QuestionSet(
            "own questions", parse_questions((f"Question {index}", row) for index, row in enumerate(normalized_rows, 1))
        )
    if source == "demo":
        demo = [replace(question, labelled="model") for question in read_questions(DEMO_DIRECTORY / "questions.csv")]
        return QuestionSet("demo", demo, DEMO_DIRECTORY / "vault")
    path = resolve_source(source, config)
    try:
        question_set = _load_public_dataset(path, config)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise JbError(f"{path} looks like SQuAD or HotpotQA but has a different structure ({error!r:.80}).") from None
    return question_set or QuestionSet(path.name, read_questions(path))


def resolve_source(source: str | os.PathLike[str], config: Config) -> Path:
    """Return a local path. A URL is downloaded once, into the cache."""
    if not str(source).startswith(("http://", "https://")):
        return Path(source).expanduser()
    url = str(source)
    path = (
        config.cache_directory / "downloads" / compute_digest(url) / (Path(urlsplit(url).path).name or "questions.json")
    )
    if not path.exists():
        body = bytearray()
        try:
            with httpx2.stream("GET", url, follow_redirects=True, timeout=60) as response:
                for chunk in response.raise_for_status().iter_bytes():
                    body += chunk
                    if len(body) > MAX_TABLE_BYTES:
                        raise JbError(f"{url} is larger than {MAX_TABLE_BYTES // 10**6} MB.")
        except httpx2.HTTPError as error:
            raise JbError(f"Cannot fetch {url}: {str(error).splitlines()[0]}. Save it and give its path.") from None
        write_atomically(path, bytes(body))
    return path


def _load_public_dataset(path: Path, config: Config) -> QuestionSet | None:
    corpus = path.with_name(path.name.replace("questions", "corpus"))
    if path.suffix.lower() == ".jsonl" and corpus != path and corpus.exists():  # HotpotQA, with a separate corpus file
        texts = {row["title"]: row["text"] for _, row in read_rows(corpus, {"title": "title", "text": "text"}, "title")}
        return _create_pooled_set(path, read_questions(path), texts, config)
    text = read_text(path) if path.suffix.lower() == ".json" else ""
    if '"paragraphs"' in text:
        return _load_squad(path, parse_json(text, path)["data"], config)
    if '"supporting_facts"' in text:
        items = parse_json(text, path)
        rows = (
            {
                "id": item["_id"],
                "question": item["question"],
                "answers": [item["answer"]],
                "kind": item.get("type"),
                "sources": [title for title, _ in item["supporting_facts"]],
            }
            for item in items
        )
        texts = {title: " ".join(map(str.strip, sentences)) for item in items for title, sentences in item["context"]}
        return _create_pooled_set(
            path, parse_questions((f"{path.name}, {row['id']}", row) for row in rows), texts, config
        )
    return None


def _create_pooled_set(path: Path, questions: list[Question], texts: dict[str, str], config: Config) -> QuestionSet:
    names = _create_file_names(texts)
    questions = [
        replace(question, sources=tuple(f"{names[title]}.md" for title in question.sources if title in names))
        for question in questions
    ]
    return QuestionSet(
        path.name, questions, _write_cached_vault({f"{names[title]}.md": text for title, text in texts.items()}, config)
    )


def _load_squad(path: Path, articles: list[dict[str, Any]], config: Config) -> QuestionSet:
    """A folder for each article and a note for each paragraph.

    Another paragraph may answer an unanswerable question, so each of those gets a vault of its own paragraph.
    """
    questions, files = [], {}
    # Trailing NUL characters keep duplicate titles distinct, and are not part of the file name.
    titles = [str(article["title"]).replace("_", " ") + "\0" * index for index, article in enumerate(articles)]
    names = _create_file_names(titles)
    for title, article in zip(names.values(), articles, strict=True):
        for number, paragraph in enumerate(article["paragraphs"], 1):
            note, own_vault_path = f"{title}/{title} {number}.md", f".alone/{title} {number}"
            files[note] = paragraph["context"]
            for item in paragraph["qas"]:
                answers = tuple(dict.fromkeys(answer["text"] for answer in item["answers"]))
                question = Question(id=str(item["id"]), question=item["question"].strip(), group=title)
                if item.get("is_impossible") or not answers:
                    files[f"{own_vault_path}/{title} {number}.md"] = paragraph["context"]
                    questions.append(
                        replace(question, unanswerable=True, kind="own paragraph", own_vault=own_vault_path)
                    )
                else:
                    questions.append(replace(question, answers=answers, sources=(note,)))
    return QuestionSet(path.name, questions, _write_cached_vault(files, config))


def _create_file_names(titles: Iterable[str]) -> dict[str, str]:
    """Map each title to a portable file name that is unique under case folding."""
    names, name_counts = {}, dict[str, int]()
    for title in titles:
        name = " ".join(re.sub(r'[\x00-\x1f\\/:*?"<>|#^\[\]]', " ", title).split())[:60].strip(" .") or "Untitled"
        count = name_counts[name.casefold()] = name_counts.get(name.casefold(), 0) + 1
        names[title] = name if count == 1 else f"{name} (~{count})"
    return names


def _write_cached_vault(files: dict[str, str], config: Config) -> Path:
    """Write `files` to a directory in the cache, atomically, and return it."""
    directory = config.cache_directory / "vaults" / compute_digest(files)[:16]
    if not directory.exists():
        create_directory(resolve_outside_vault(directory.parent, config))
        temporary_directory = Path(tempfile.mkdtemp(dir=directory.parent))
        for name, text in files.items():
            (temporary_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (temporary_directory / name).write_text(text, encoding="utf-8")
        try:
            temporary_directory.rename(directory)
        except OSError:  # another process created it first
            shutil.rmtree(temporary_directory)
    return directory

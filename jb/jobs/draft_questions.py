"""Questions that a model drafts from the user's own notes, for those who have no gold set."""

import os
import random
from collections.abc import Iterable

import pandas as pd
from tqdm.auto import tqdm

from jb.config import load_config
from jb.models.client import ModelClient, run_to_completion
from jb.models.registry import ModelSpec, load_chat_model
from jb.models.tool_calls import build_object_schema, parse_json_object
from jb.records import Message, Request
from jb.retrieval.passages import split_passages
from jb.retrieval.text import compute_overlap
from jb.retrieval.vault import VaultLike, open_vault
from jb.storage.files import resolve_new_file_path, write_atomically
from jb.storage.tables import format_csv
from jb.vault.markdown import strip_markdown
from jb.vault.redaction import PLACEHOLDER

SYSTEM_PROMPT = (
    "Write one question that the note answers, as its owner might ask it without the note in view, and the answer: "
    "a few words copied from the note. Reply in JSON with question and answer."
)
RESPONSE_SCHEMA = build_object_schema(
    question={"type": "string", "maxLength": 160}, answer={"type": "string", "maxLength": 80}
)
PASSAGES_PER_QUESTION = 4  # the most passages tried per requested question
MIN_PASSAGE_CHARS = 150


def draft_questions(
    vault: VaultLike = None,
    model: ModelSpec | None = None,
    n: int = 50,
    *,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    seed: int = 0,
    path: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Return model-labelled questions. Review them before use.

    A question is kept only if its answer appears verbatim in the passage and not in the question.

    Args:
        vault: The notes. The default comes from `jb.toml`.
        model: The model that writes the questions. The default is the configured worker.
        n: The maximum number of questions.
        exclude: Exclusion rules, in addition to those of the vault.
        include: An allow-list: only notes that match one of these rules are visible. Exclusion wins.
        seed: Seeds the choice of passages and the model.
        path: A new CSV file to save the questions to.
    """
    config = load_config()
    opened_vault, chat_model = (
        open_vault(vault, config, exclude, include),
        load_chat_model(model or config.settings.worker, config),
    )
    output_path = resolve_new_file_path(path, config, opened_vault.root) if path else None
    passages = [
        (note, note.text[start:end])
        for note in opened_vault.notes.values()
        for start, end, _ in split_passages(note.text)
        if end - start > MIN_PASSAGE_CHARS
    ]
    client, rows = ModelClient(opened_vault.redact, seed), dict[str, dict[str, str]]()
    for note, text in tqdm(
        random.Random(seed).sample(passages, min(len(passages), PASSAGES_PER_QUESTION * n)), "Drafting", leave=False
    ):
        text = strip_markdown(text)
        messages = Message(role="system", content=SYSTEM_PROMPT), Message(role="user", content=f"{note.title}\n{text}")
        reply = run_to_completion(
            client.call(
                "worker", chat_model, Request(messages=messages, shape=RESPONSE_SCHEMA, max_tokens=120, think=False)
            )
        )
        fields = parse_json_object(reply.message.content) or {}
        question, answer = str(fields.get("question", "")).strip(), str(fields.get("answer", "")).strip(" .")
        is_verbatim = answer and answer.lower() in text.lower() and not PLACEHOLDER.search(answer) and "|" not in answer
        if is_verbatim and question.endswith(("?", "？")) and compute_overlap(answer, question) < 0.5:
            rows[question] = {"question": question, "answers": answer, "sources": note.path, "labelled": "model"}
        if len(rows) >= n:
            break
    frame = pd.DataFrame(rows.values(), columns=["question", "answers", "sources", "labelled"])
    if output_path:
        write_atomically(output_path, format_csv(frame))
    return frame

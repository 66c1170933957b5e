"""Samples the questions of a study."""

import logging
import os
import random
from collections import defaultdict
from collections.abc import Sequence
from copy import replace
from itertools import zip_longest
from pathlib import Path

from jb.errors import JbError
from jb.retrieval.vault import Vault
from jb.storage.tables import read_text
from jb.study.datasets.questions import Question
from jb.vault.markdown import split_link


def select_questions(
    questions: list[Question],
    vault: Vault | None,
    ids: str | os.PathLike[str] | None,
    n: int | None,
    unanswerable: int,
    seed: int,
) -> list[Question]:
    """Return the sample, with each source as the path of the note that it names."""
    pooled = [question for question in questions if not question.own_vault]
    if ids:
        requested_ids = set(read_text(Path(ids)).split())
        if unknown_ids := requested_ids - {question.id for question in questions}:
            raise JbError(
                f"{ids} names {len(unknown_ids)} questions that are not in the set, such as {min(unknown_ids)}."
            )
        pooled = [question for question in pooled if question.id in requested_ids]
    sample = sample_questions(pooled, n, seed) + sample_questions(
        [question for question in questions if question.own_vault], unanswerable, seed
    )
    if not sample:
        raise JbError("No question is left to ask. Check `ids` and the question file.")
    if vault is None:
        return sample
    index = vault.get_index()

    def resolve_sources(question: Question) -> tuple[str, ...]:
        names = map(vault.redact, question.sources)
        notes = [index.resolve_link(name) or index.resolve_link(split_link(name)[0]) for name in names]
        if None in notes:
            logging.getLogger("jb").warning(
                "A source of question %s is not a visible note, and is left out of its scores.", question.id
            )
        return tuple(note.path for note in notes if note)

    return [replace(question, sources=resolve_sources(question)) for question in sample]


def sample_questions(questions: Sequence[Question], n: int | None, seed: int) -> list[Question]:
    """`n` questions, spread evenly over the groups. A smaller sample is a prefix of a larger one."""
    if n is None or n >= len(questions):
        return list(questions)
    groups = defaultdict(list)
    for question in random.Random(seed).sample(questions, len(questions)):
        groups[question.group].append(question)
    return [question for batch in zip_longest(*groups.values()) for question in batch if question][:n]

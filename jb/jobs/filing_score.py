"""Scores triage without labels, by hiding the folders of filed notes and checking the proposed ones."""

import random
from collections.abc import Iterable

import pandas as pd

from jb.config import load_config
from jb.errors import JbError
from jb.jobs.triage import collect_proposals, find_inbox
from jb.jobs.vault_outline import VaultOutline
from jb.models.registry import ModelSpec
from jb.retrieval.vault import VaultLike, open_vault
from jb.study.analysis.statistics import estimate_rate
from jb.vault.names import normalize_name

BASELINE_NAME = "nearest neighbours (no model)"


def score_filing(
    vault: VaultLike,
    models: Iterable[ModelSpec] | str,
    n: int = 30,
    *,
    inbox: str | None = None,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    seed: int = 0,
    max_cost: float | None = 1.0,
) -> pd.DataFrame:
    """Return, for each model and a baseline, the fraction of held-out notes assigned to their actual folder.

    Args:
        vault: A `Vault`, a directory, or None for the configured vault.
        models: A list of models, or comma-separated names.
        n: The number of notes to hold out. At most half of any folder is held out.
        inbox: The folder of unfiled notes, which is ignored. The default is detected by name.
        exclude: Exclusion rules to add to those of `vault`.
        include: If not empty, only notes that match one of these rules are visible.
        seed: The seed of the sample.
        max_cost: The cost in USD at which no further billable call starts, or None for no limit.
    """
    vault = open_vault(vault, load_config(), exclude, include)
    inbox = normalize_name(inbox) if inbox else find_inbox(vault)
    rng = random.Random(seed)
    folders = VaultOutline(vault, [], inbox).folders.values()
    candidates = [note for notes in folders for note in rng.sample(notes, len(notes) // 2)]
    if n < 1 or not candidates:
        raise JbError(f"There is nothing to score with n={n}. It needs n >= 1 and a folder with at least two notes.")
    held_out_notes = rng.sample(candidates, min(n, len(candidates)))
    outline = VaultOutline(vault, held_out_notes, inbox)
    expected_folders = {vault.redact.restore(note.path): note.folder for note in held_out_notes}
    baseline = pd.DataFrame(
        {
            "note": list(expected_folders),
            "model": BASELINE_NAME,
            "folder": [outline.rank_folders(note)[0] for note in held_out_notes],
            "problem": "",
        }
    )
    proposals = pd.concat([collect_proposals(vault, held_out_notes, outline, models, max_cost), baseline])
    scores = []
    for model, rows in proposals.groupby("model", sort=False):
        accuracy = estimate_rate(rows["folder"] == rows["note"].map(expected_folders))
        invented_count = rows["problem"].str.startswith("invented folder").sum()
        unanswered_count = rows["problem"].str.startswith(("skipped", "failed")).sum()
        scores.append((model, len(rows), *accuracy, invented_count, unanswered_count))
    return pd.DataFrame(scores, columns=["model", "notes", "right", "low", "high", "invented", "unanswered"])

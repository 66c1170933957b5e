"""How often the grader agrees with people, on EVOUNA's judged answers (Wang et al., NeurIPS 2023)."""

import hashlib
import json
import re
from pathlib import Path

import pandas as pd

from jb.study.grading.grader import grade

_SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")


def _normalize_text(text: str) -> str:
    return " ".join(re.sub(r"\b(?:a|an|the)\b", " ", re.sub(r"[^\w\s]", "", text.lower())).split())


def agreement(path: str | Path) -> pd.DataFrame:
    """Return a row for each split and grader. Questions are split by hash; the rules were fitted to `tune` only.

    Args:
        path: An EVOUNA JSON file, such as `NQ.json`.
    """
    rows = []
    for item in json.loads(Path(path).read_text(encoding="utf-8")):
        question, golds = item["question"], str(item["golden_answer"]).split("/")
        split = "test" if hashlib.sha256(question.encode()).digest()[0] % 2 else "tune"
        for system in _SYSTEMS:
            answer, human_label = str(item[f"answer_{system}"] or ""), item[f"judge_{system}"]
            if item["improper"] or not isinstance(human_label, bool):
                continue
            contains_gold = any(gold and gold in _normalize_text(answer) for gold in map(_normalize_text, golds))
            for grader, passed in (("containment", contains_gold), ("jb", grade(question, answer, golds).correct)):
                rows.append((split, grader, passed == human_label, float("nan") if human_label else float(passed)))
    table = pd.DataFrame(rows, columns=["split", "grader", "agrees", "passed"])
    return table.groupby(["split", "grader"], as_index=False).agg(
        answers=("agrees", "size"), agreement=("agrees", "mean"), wrong_passed=("passed", "mean")
    )

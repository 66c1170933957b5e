"""A study's results: each arm against `alone`, with error bars. Reading them needs no model."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jb.config import load_config
from jb.errors import JbError
from jb.storage.files import resolve_outside_vault, write_atomically
from jb.storage.runs import Run, load_run
from jb.storage.tables import format_csv
from jb.study.analysis.statistics import (
    Interval,
    adjust_p_values,
    compute_mcnemar_p,
    estimate_gain,
    estimate_rate,
    estimate_sample_size,
    estimate_time_ratio,
)
from jb.study.analysis.verdict import decide_arm_verdict, format_verdicts
from jb.study.arms import Arm
from jb.study.plan import Plan
from jb.study.publishing import anonymize_study
from jb.study.store import KEY_COLUMNS, StudyStore

_AVERAGED_COLUMNS = [
    "exact",
    "f1",
    "citation_precision",
    "evidence_recall",
    "operations",
    "revisions",
    "worker_seconds",
    "supervisor_seconds",
]


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    path: Path
    plan: Plan
    rows: pd.DataFrame

    def __repr__(self) -> str:
        return self.verdict

    @property
    def missing(self) -> int:
        """Rows that are still to run, or to run again after an outage."""
        return self.plan.rows - int((~self.rows["outage"]).sum())

    @property
    def verdict(self) -> str:
        """A sentence for each named supervisor."""
        return "\n".join(format_verdicts(self.summary, self.plan, self.missing))

    def get_paired_rows(self, arm: str, budget: str | None = None) -> pd.DataFrame:
        """An arm's rows beside those of `alone` (suffix `_alone`), with `change`: fixed, broken, right or wrong.

        A question that met an outage in either is left out, as are those that are reported apart.
        """
        rows = self.rows[(self.rows["budget"] == (budget or self.plan.arms[0].budget_label)) & ~self.rows["apart"]]
        pairs = rows[rows["arm"] == arm].merge(
            rows[rows["arm"] == "alone"], on=["question_id", "repeat"], suffixes=("", "_alone")
        )
        is_usable = ~(pairs["outage"] | pairs["outage_alone"])
        pairs = pairs[is_usable.groupby(pairs["question_id"]).transform("sum") == self.plan.repeats]
        correct, correct_alone = pairs["correct"], pairs["correct_alone"]
        change = np.select([correct & correct_alone, correct, correct_alone], ["right", "fixed", "broken"], "wrong")
        return pairs.assign(change=change)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each arm and budget. Shares are fractions; times, tokens and costs are means for a question."""
        frame = pd.DataFrame([row for arm in self.plan.arms if (row := self._summarize_arm(arm))])
        if frame.empty:
            return frame
        is_supervisor = frame["kind"] == "supervisor"
        frame.loc[is_supervisor, "p"] = adjust_p_values(frame.loc[is_supervisor, "p"])
        frame["verdict"] = [decide_arm_verdict(row, self.plan.rule) for _, row in frame.iterrows()]
        return frame

    def _summarize_arm(self, arm: Arm) -> dict[str, Any] | None:
        pairs = self.get_paired_rows(arm.name, arm.budget_label)
        if pairs.empty:
            return None
        question_means = pairs.groupby("question_id")[["correct", "correct_alone", "seconds", "seconds_alone"]].mean()
        base_accuracy, accuracy = question_means["correct_alone"], question_means["correct"]
        row: dict[str, Any] = {
            "arm": arm.name,
            "kind": arm.kind,
            "supervisor": arm.supervisor,
            "budget": arm.budget_label,
            "questions": len(question_means),
        }
        intervals = {
            "right": estimate_rate(accuracy),
            "gain": estimate_gain(base_accuracy, accuracy) if arm.kind != "alone" else (0.0, 0.0, 0.0),
            "time": estimate_time_ratio(question_means["seconds_alone"], question_means["seconds"]),
        }
        for name, interval in intervals.items():
            row |= dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
        arm_rows = self.rows[(self.rows["arm"] == arm.name) & (self.rows["budget"] == arm.budget_label)]
        accepted, correct = pairs["status"] == "accepted", pairs["correct"]
        row |= {
            "p": compute_mcnemar_p(base_accuracy, accuracy),
            "needed": estimate_sample_size(base_accuracy, accuracy, self.plan.rule.min_gain),
            "fixed": int((pairs["change"] == "fixed").sum()),
            "broken": int((pairs["change"] == "broken").sum()),
            "failed": int(pairs["status"].isin(["failed", "stopped"]).sum()),
            "outages": int(arm_rows["outage"].sum()),
            "seconds": pairs["seconds"].mean(),
            "seconds_per_right": pairs["seconds"].sum() / correct.sum() if correct.any() else np.nan,
            "wrong_when_accepted": (~correct[accepted]).mean(),
            "right_accepted": accepted[correct].mean() if accepted.any() else np.nan,
            "right_abstention": correct[pairs["unanswerable"]].mean(),
            "abstention_apart": arm_rows.loc[arm_rows["apart"] & ~arm_rows["outage"], "correct"].mean(),
        }
        for unit in ("seconds", "tokens", "cost"):  # the supervisor's own work, and the extra work that it caused
            row[f"jeeves_{unit}"] = pairs[f"supervisor_{unit}"].sum(min_count=1) / len(pairs)
            row[f"caused_{unit}"] = (pairs[f"worker_{unit}"] - pairs[f"worker_{unit}_alone"]).mean()
        return row | pairs[_AVERAGED_COLUMNS].mean().to_dict()

    def against(self, arm: str, other: str) -> Interval:
        """Return the paired gain in accuracy, with its 95% interval.

        Args:
            arm: The name of the arm to measure.
            other: The name of the arm to use as the baseline.
        """
        accuracies = (self.get_paired_rows(name).groupby("question_id")["correct"].mean() for name in (other, arm))
        return estimate_gain(*pd.concat(accuracies, axis=1, join="inner").to_numpy().T)

    @property
    def endpoints(self) -> pd.DataFrame:
        """Busy seconds of each model and endpoint in each arm, and apart from them the time to load the model."""
        records = []
        for arm in self.plan.arms:
            rows = self.rows[(self.rows["arm"] == arm.name) & (self.rows["budget"] == arm.budget_label)]
            supervisor_role = arm.supervisor or "worker"
            worker_role = supervisor_role if arm.kind == "small_alone" else "worker"
            for role, column in ((worker_role, "worker_seconds"), (supervisor_role, "supervisor_seconds")):
                if info := self.plan.models.get(role):
                    records.append((info.name, info.endpoint, info.load_seconds, arm.name, rows[column].sum()))
                else:  # a custom supervisor
                    records.append((role, "in process", 0.0, arm.name, rows[column].sum()))
        frame = pd.DataFrame(records, columns=["model", "endpoint", "load_seconds", "arm", "busy"])
        return frame.pivot_table("busy", ["model", "endpoint", "load_seconds"], "arm", "sum", sort=False).reset_index()

    def load_run(self, question_id: str, arm: str, budget: str | None = None, repeat: int = 0) -> Run:
        """Return the transcript of a row.

        Args:
            question_id: The id of the question.
            arm: The name of the arm.
            budget: A value of the `budget` column. The default is the study's first budget.
            repeat: The index of the repeat.
        """
        if path := self.get_transcript_path(question_id, arm, budget, repeat):
            return load_run(path)
        raise JbError(f"This study has no transcript of question {question_id} in the arm {arm}.")

    def get_transcript_path(
        self, question_id: str, arm: str, budget: str | None = None, repeat: int = 0
    ) -> Path | None:
        path = StudyStore(self.path).get_transcript_path(
            [question_id, arm, budget or self.plan.arms[0].budget_label, int(repeat)]
        )
        return path if path.exists() else None

    def publish(self, folder: str | os.PathLike[str]) -> Path:
        """Write the plan and the rows with only ids, numbers and public model names. `load_study` opens the result.

        Args:
            folder: The output directory.
        """
        target = StudyStore(resolve_outside_vault(folder, load_config()))
        if (target.path / "rows.jsonl").exists():
            raise JbError(f"{target.path} holds a study's own files. Publish to another directory.")
        plan, rows = anonymize_study(self.plan, self.rows)
        target.create_or_resume(plan)
        target.write_plan(plan)
        write_atomically(target.path / "results.csv", format_csv(rows))
        return target.path


def load_study(folder: str | os.PathLike[str]) -> Study:
    """Open a stored or published study. No model is needed.

    Args:
        folder: The directory that contains `study.json`.
    """
    store = StudyStore(Path(folder).expanduser().resolve())
    plan = store.read_plan()
    if plan is None:
        raise JbError(f"There is no study in {store.path}. Give the directory that holds study.json.")
    if stored_rows := store.read_rows():
        rows = pd.DataFrame(stored_rows.values())
    elif (store.path / "results.csv").exists():
        converters = {"question_id": _unescape_cell, "arm": _unescape_cell}
        rows = pd.read_csv(store.path / "results.csv", converters=converters, keep_default_na=False, na_values=[""])
    else:
        rows = pd.DataFrame(columns=[*KEY_COLUMNS, "correct", "seconds", "outage", "apart"])
    float_columns = [name for name in rows if name.endswith(("_cost", "_precision", "_recall"))]
    rows = rows.astype(dict.fromkeys(float_columns, float) | dict.fromkeys(["correct", "outage", "apart"], bool))
    order = {arm.name: index for index, arm in enumerate(plan.arms)}
    rows = rows.sort_values(KEY_COLUMNS, key=lambda column: column.map(order) if column.name == "arm" else column)
    return Study(store.path, plan, rows.reset_index(drop=True))


def _unescape_cell(text: str) -> str:
    """Remove the apostrophe that `format_csv` puts before text that a spreadsheet would evaluate."""
    return re.sub(r"^'(?=\s*[=+\-@]|[\t\r])", "", text)

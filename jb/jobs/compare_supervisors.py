"""Supervisors compared offline, on frozen checkpoints, with no worker."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from jb.agent.loop import review_checkpoint
from jb.agent.protocols import Supervisor
from jb.config import load_config
from jb.errors import JbError
from jb.models.cache import compute_digest
from jb.models.client import ModelClient, run_to_completion
from jb.models.limits import CostLimiter
from jb.models.registry import BUILT_IN_MODELS, ModelSpec, load_model, parse_model_list
from jb.study.analysis.statistics import compute_auroc
from jb.study.datasets.review_cases import ReviewCase, load_review_cases
from jb.study.timed_supervisor import TimedSupervisor
from jb.supervisors.custom import SupervisorLike, is_custom_supervisor
from jb.supervisors.predicate import PredicateSupervisor
from jb.supervisors.registry import create_supervisor, load_supervisor

BASELINE_NAME = "always accept"


@dataclass(frozen=True, eq=False)
class SupervisorEvaluation:
    """`rows` has one review in each row. Anything but ACCEPT counts as not accepting."""

    rows: pd.DataFrame
    specs: dict[str, str]

    @property
    def grid(self) -> pd.DataFrame:
        """The fraction of correct decisions, by scenario and supervisor."""
        decisions = self.rows.assign(right=self.rows["accepted"] == self.rows["should_accept"])
        return decisions.pivot_table("right", "scenario", "supervisor", sort=False)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return pd.DataFrame(
            [
                {"supervisor": name} | _compute_metrics(rows)
                for name, rows in self.rows.groupby("supervisor", sort=False)
            ]
        )

    @property
    def calibration(self) -> pd.DataFrame:
        """For each fifth of the score's range, the mean score and the share of drafts that deserved acceptance."""
        scored = self.rows.dropna(subset="score")
        bins = scored.groupby(["supervisor", (scored["score"] * 5).clip(upper=4).astype(int).rename("bin")])
        return bins.agg(
            score=("score", "mean"), deserved=("should_accept", "mean"), cases=("score", "size")
        ).reset_index()

    @property
    def toml(self) -> str:
        """The fitted thresholds as `jb.toml` tables."""
        fitted = self.summary.dropna(subset="threshold")
        return "\n\n".join(
            f"[models.{json.dumps(name)}]\nmodel = {json.dumps(self.specs[name])}\nthreshold = {threshold}"
            for name, threshold in zip(fitted["supervisor"], fitted["threshold"], strict=True)
            if name in self.specs
        )


def compare_supervisors(
    names: Iterable[ModelSpec | SupervisorLike] | SupervisorLike | str = ("rules", "reader"),
    source: str | os.PathLike[str] = "scenarios",
    n: int | None = None,
    *,
    seed: int = 0,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    max_cost: float | None = 1.0,
    progress: bool = True,
) -> SupervisorEvaluation:
    """Have each supervisor review the same checkpoints, whose correct verdicts are known.

    Args:
        names: The models, functions or objects to compare.
        source: `scenarios`, a YAML file, a study directory, a WiCE `.jsonl` or a SQuAD `.json`.
        n: The sample size. The default is every case.
        seed: Seeds the sample and the models.
        exclude: Exclusion rules. A study's checkpoints that drew on an excluded note are omitted.
        include: An allow-list, applied in the same way.
        max_cost: The cost limit in USD. None is no limit.
        progress: Whether to show a progress bar.
    """
    config = load_config()
    cases, cost_limiter = load_review_cases(source, n, seed, config, exclude, include), CostLimiter(max_cost)
    supervisors: list[Any] = [PredicateSupervisor(BASELINE_NAME, lambda draft: True)]
    specs = {}
    for name in parse_model_list(names):
        if name == "rules" or is_custom_supervisor(name):
            supervisors.append(load_supervisor(name, config))
        else:
            model = load_model(name, config)
            supervisors.append(create_supervisor(model))
            specs[model.info.name] = name if name in BUILT_IN_MODELS else model.info.settings.model
    if len({supervisor.name for supervisor in supervisors}) < len(supervisors):
        raise JbError("Two supervisors have the same name. Name each once.")
    pairs = tqdm(list(product(supervisors, cases)), leave=False, disable=not progress)
    rows = [_review_case(supervisor, case, seed, cost_limiter) for supervisor, case in pairs]
    return SupervisorEvaluation(pd.DataFrame(rows), specs)


def _review_case(supervisor: Supervisor, case: ReviewCase, seed: int, cost_limiter: CostLimiter) -> dict[str, Any]:
    calls: list[Any] = []
    client = ModelClient(case.redact, seed, job_cost_limiter=cost_limiter)
    timed_supervisor = TimedSupervisor(supervisor)
    review = run_to_completion(review_checkpoint(timed_supervisor, case.checkpoint, client), calls.append)
    # Split by evidence, so that cases with the same first excerpt fall in the same half.
    evidence_digest = compute_digest([excerpt.text for excerpt in case.checkpoint.excerpts[:1]])
    return {
        "supervisor": supervisor.name,
        "scenario": case.scenario,
        "question": case.checkpoint.question,
        "draft": case.checkpoint.draft,
        "should_accept": case.should_accept,
        "accepted": review.verdict == "accept",
        "verdict": review.verdict,
        "score": np.nan if review.score is None else review.score,
        "feedback": review.feedback,
        "seconds": sum(call.reply.seconds for call in calls) + timed_supervisor.seconds,
        "fit": int(evidence_digest, 16) % 2 == 0,
    }


def _compute_error_rates(rows: pd.DataFrame, accepted: pd.Series) -> tuple[float, float]:
    return accepted[~rows["should_accept"]].mean(), (~accepted[rows["should_accept"]]).mean()


def _compute_metrics(rows: pd.DataFrame) -> dict[str, Any]:
    scored = rows.dropna(subset="score")
    fit_rows, held_out_rows = scored[scored["fit"]], rows[~rows["fit"]]
    threshold, held_out_errors = np.nan, (np.nan, np.nan)
    if fit_rows["should_accept"].nunique() == 2:
        candidates = np.arange(1, 100) / 100
        errors = np.array(
            [sum(_compute_error_rates(fit_rows, fit_rows["score"] >= threshold)) for threshold in candidates]
        )
        best_candidates = candidates[errors == errors.min()]
        threshold = best_candidates[len(best_candidates) // 2]
        held_out_errors = _compute_error_rates(held_out_rows, held_out_rows["score"] >= threshold)
    return dict(zip(("false_accepts", "false_alarms"), _compute_error_rates(rows, rows["accepted"]), strict=True)) | {
        "unreadable": (rows["verdict"] == "failed").mean(),
        "skipped": (rows["verdict"] == "skipped").mean(),
        "auroc": compute_auroc(scored["score"], scored["should_accept"]) if len(scored) else np.nan,
        "brier": ((scored["score"] - scored["should_accept"]) ** 2).mean(),
        "seconds": rows["seconds"].mean(),
        "threshold": threshold,
        "held_out_false_accepts": held_out_errors[0],
        "held_out_false_alarms": held_out_errors[1],
    }

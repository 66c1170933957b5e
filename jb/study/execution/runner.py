"""`run_study`: from questions, a vault and models to a finished or resumable study."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from copy import replace
from datetime import date
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from jb.config import Config, SearchMode, load_config
from jb.errors import JbError, JobPausedError
from jb.models.cache import compute_digest
from jb.models.registry import ModelSpec
from jb.records import Budget
from jb.retrieval.dates import parse_date
from jb.retrieval.vault import Vault, VaultLike, open_vault
from jb.storage.files import create_directory, resolve_outside_vault, write_atomically
from jb.storage.tables import format_csv
from jb.study.analysis.results import Study, load_study
from jb.study.analysis.statistics import DecisionRule
from jb.study.datasets.loaders import QuestionSet, QuestionSource, load_question_set
from jb.study.datasets.questions import Question
from jb.study.datasets.sampling import select_questions
from jb.study.execution.coordinator import Coordinator
from jb.study.execution.cost_estimate import format_cost_estimate
from jb.study.execution.preparation import compute_study_fingerprint, create_context
from jb.study.execution.roles import load_models, plan_roles
from jb.study.execution.scheduler import Scheduler
from jb.study.execution.task_runner import TaskRunner
from jb.study.fingerprint import (
    VERSION_KEY,
)
from jb.study.plan import Plan, describe_hardware
from jb.study.store import StudyStore
from jb.supervisors.custom import SupervisorLike
from jb.tools.dispatcher import Tools
from jb.tools.web_search import Web


def run_study(
    questions: QuestionSource = "demo",
    vault: VaultLike | Literal[False] = None,
    worker: ModelSpec | None = None,
    supervisors: Sequence[ModelSpec | SupervisorLike] | SupervisorLike | str | None = None,
    *,
    arms: Sequence[str] | str | None = None,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    n: int | None = None,
    ids: str | os.PathLike[str] | None = None,
    unanswerable: int = 0,
    seed: int = 0,
    repeats: int = 1,
    budgets: Sequence[Budget | dict[str, Any]] = (),
    thresholds: Sequence[float] = (),
    judge: ModelSpec | None = None,
    web: Web | bool = False,
    tools: Iterable[Callable[..., Any]] = (),
    today: date | str | None = None,
    memo: bool = True,
    max_cost: float | None = 1.0,
    min_gain: float = DecisionRule.min_gain,
    max_overhead: float = DecisionRule.max_overhead,
    margin: float = DecisionRule.margin,
    output_dir: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Study:
    """Run each question through each arm, or resume doing so. docs/studies.md has the details.

    Args:
        questions: `demo`, a path or URL, a DataFrame, or a list of dicts.
        vault: The notes. The default is the question set's own, or else that of `jb.toml`. False is the web alone.
        worker: The model that answers. The default comes from `jb.toml`.
        supervisors: The models, functions or objects to measure. The default comes from `jb.toml`.
        arms: Names or kinds of the arms to run. The default is all; `alone` always runs.
        exclude: Exclusion rules, in addition to those of the vault.
        include: An allow-list: only notes that match one of these rules are visible. Exclusion wins.
        n: The sample size. The default is every question.
        ids: A file of question ids to sample from.
        unanswerable: How many of SQuAD's unanswerable questions to add.
        seed: Seeds the sample, the models and the random control.
        repeats: Runs of each question in each arm.
        budgets: Budgets to sweep. The default is that of `jb.toml`.
        thresholds: Acceptance thresholds to sweep, from 0 to 1.
        judge: A model that grades long answers.
        web: True for the configured web search, or a `Web`.
        tools: Typed functions that the worker may call, in every arm that has tools.
        today: The date that models are given.
        memo: False disables the response cache, so that every call is live.
        max_cost: The study pauses at this total, in USD. None is no limit.
        min_gain: The smallest useful gain in accuracy, as a fraction.
        max_overhead: The largest acceptable time ratio to `alone`.
        margin: The loss in accuracy that is acceptable from a faster arm.
        output_dir: The study directory. The default is derived from the fingerprint, under `JB_HOME`.
        executor: A `concurrent.futures` executor or a Dask client that runs the tasks.
        progress: Whether to show a progress bar.
    """
    start_time = time.perf_counter()
    config = load_config()
    _validate_parameters(n, repeats, min_gain, thresholds)
    question_set = load_question_set(questions, config)
    roles = plan_roles(worker, supervisors, judge, arms, budgets, thresholds, config)
    source_vault = _open_vault(vault, question_set, exclude, include, config)
    sample = select_questions(question_set.questions, source_vault, ids, n, unanswerable, seed)
    if output_dir:
        output_dir = resolve_outside_vault(output_dir, config, source_vault.root if source_vault else None)
    fixed_date = parse_date(str(today), date.today()) if today else None
    models = load_models(roles.model_specs, config)
    snapshot = source_vault.create_snapshot() if source_vault else None  # completes the index, at no arm's cost
    study_tools = Tools(snapshot, web, functions=tools, today=fixed_date, config=config)
    context = create_context(study_tools, roles, models, memo=memo, max_cost=max_cost)

    plan = Plan(
        definition=compute_study_fingerprint(
            context, study_tools, sample, roles, models, config, seed=seed, repeats=repeats, today=today
        ),
        title=question_set.name,
        questions=len(sample),
        model_labelled=any(question.labelled.lower().startswith("model") for question in sample),
        models={role: model.info for role, model in models.items()},
        arms=tuple(roles.arms),
        seed=seed,
        repeats=repeats,
        memo=memo,
        today=context.today,
        rule=DecisionRule(min_gain, max_overhead, margin),
        hardware=describe_hardware(),
        replayed=bool(config.replay_directory),
        rows=len(sample) * len(roles.arms) * repeats,
    )
    with _lock_store(Path(output_dir or _choose_default_directory(plan, config))) as store:
        plan = store.create_or_resume(plan)
        task_runner = TaskRunner(replace(context, today=plan.today), config, models)
        cache_store = StudyStore(config.replay_directory) if config.replay_directory else store
        coordinator = Coordinator(
            plan, store, task_runner, models.get("judge"), cache_store.read_cache_entries(), config
        )
        _run_pending_rows(coordinator, sample, executor, progress, start_time)
        study = load_study(store.path)
        write_atomically(store.path / "results.csv", format_csv(study.rows))
    return study


def _validate_parameters(n: int | None, repeats: int, min_gain: float, thresholds: Sequence[float]) -> None:
    if n is not None and n < 1:
        raise JbError(f"n must be at least 1, got {n}.")
    if repeats < 1:
        raise JbError(f"repeats must be at least 1, got {repeats}.")
    if not 0 <= min_gain < 1:
        raise JbError(f"min_gain must be a fraction from 0 to 1 (5 points is 0.05), got {min_gain}.")
    if not all(0 <= threshold <= 1 for threshold in thresholds):
        raise JbError(f"thresholds must be fractions from 0 to 1, got {list(thresholds)}.")


def _open_vault(
    vault: VaultLike | Literal[False],
    question_set: QuestionSet,
    exclude: Iterable[str],
    include: Iterable[str],
    config: Config,
) -> Vault | None:
    if question_set.vault and vault is not None and question_set.name != "demo":
        raise JbError(f"{question_set.name} includes its own notes. Omit `vault`.")
    if vault is False:
        return None
    # A replay takes its searches from the recording, so it needs no search model.
    search: SearchMode | None = "keyword" if config.replay_directory else None
    return open_vault(vault or question_set.vault, config, exclude, include, search=search)


def _choose_default_directory(plan: Plan, config: Config) -> Path:
    """Derive the directory from the fingerprint. Warn if another version of jb ran the same study elsewhere."""
    directory = resolve_outside_vault(config.data_directory / "studies" / compute_digest(plan.definition)[:12], config)
    if directory.exists():
        return directory
    for plan_file in directory.parent.glob("*/study.json"):
        if _is_same_study_of_other_version(StudyStore(plan_file.parent), plan):
            logging.getLogger("jb").warning(
                "The study in %s is from a version of jb with other prompts or grading and cannot be resumed. "
                "jb.load_study() still opens it. A new study starts in %s.",
                plan_file.parent,
                directory,
            )
    return directory


def _is_same_study_of_other_version(store: StudyStore, plan: Plan) -> bool:
    try:
        stored_plan = store.read_plan()
    except JbError:  # an unrelated, unreadable study must not block this one
        return False
    if stored_plan is None or stored_plan.definition.get(VERSION_KEY) == plan.definition[VERSION_KEY]:
        return False
    return all(stored_plan.definition.get(name) == plan.definition[name] for name in ("questions", "seed", "repeats"))


@contextmanager
def _lock_store(directory: Path) -> Iterator[StudyStore]:
    create_directory(directory)
    try:
        lock = FileLock(directory / ".lock").acquire(timeout=0)
    except Timeout:
        raise JbError(f"Another process is running the study in {directory}. Wait for it to end.") from None
    with lock:
        yield StudyStore(directory)


def _run_pending_rows(
    coordinator: Coordinator,
    questions: list[Question],
    executor: Any,
    progress: bool,
    start_time: float,
) -> None:
    """Run the pending rows, and record in the plan the elapsed time and the reason for any pause."""
    plan = coordinator.plan
    scheduler = Scheduler(coordinator, questions)
    if not scheduler.pending_count:
        return
    if estimate := format_cost_estimate(plan, scheduler.pending_count, coordinator.task_runner.context.max_cost):
        print(estimate)
    if hasattr(executor, "get_executor"):  # a Dask client
        executor = executor.get_executor()
    pause_reason = ""
    try:
        scheduler.run_pending_tasks(executor, progress)
    except JobPausedError as error:
        pause_reason = str(error)
        logging.getLogger("jb").warning("The study is paused: %s Run it again to resume.", pause_reason)
    finally:
        wall_seconds = round(plan.wall_seconds + time.perf_counter() - start_time, 1)
        coordinator.store.write_plan(replace(plan, paused=pause_reason, wall_seconds=wall_seconds))

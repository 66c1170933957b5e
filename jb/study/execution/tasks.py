"""What is sent to a task runner, which may be in another process, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from jb.agent.protocols import Supervisor
from jb.config import ModelSettings
from jb.models.base import Model, ModelInfo
from jb.models.cache import CacheEntry
from jb.records import Event
from jb.retrieval.vault import Vault
from jb.study.arms import Arm
from jb.study.datasets.questions import Question
from jb.tools.web_search import Web
from jb.vault.redaction import Redactor

type EntryCallback = Callable[[str, CacheEntry], None]


@dataclass(frozen=True)
class TaskContext:
    """What all tasks of a study share. Pickling `vault` and `redactor` drops their rules, terms, key and contacts."""

    vault: Vault | None
    redactor: Redactor
    web: Web | None
    functions: tuple[Callable[..., Any], ...]
    model_infos: dict[str, ModelInfo]  # by role, without the judge
    model_sources: dict[str, Model | ModelSettings]  # each model, or the settings from which to create it
    custom_supervisors: dict[str, Supervisor]
    today: date
    memo: bool
    max_cost: float | None


class Task(NamedTuple):
    """One question and the arms to run it through."""

    question: Question  # redacted, and without gold answers unless `arms` includes the oracle
    seed: int
    arms: list[Arm]
    rates: dict[Arm, float]  # for the random arms
    cache_entries: dict[str, CacheEntry]  # this question's part of the response cache
    own_vault: Vault | None  # replaces the study's vault for this question


class ArmResult(NamedTuple):
    """One ungraded run."""

    arm: Arm
    events: tuple[Event, ...]
    contacts: dict[str, str]  # the value of each placeholder in the answer that the runner can restore
    custom_review_seconds: float  # time in a custom supervisor that no `Call` event records

"""The part of a study that stays in the calling process: it creates tasks, and grades and stores their results."""

import logging
from dataclasses import dataclass
from functools import partial

from jb.config import Config
from jb.errors import JobPausedError, ModelError
from jb.models.base import Model
from jb.models.cache import CacheEntry, CacheSession, ResponseCache, compute_digest
from jb.models.client import ModelClient
from jb.retrieval.vault import Vault
from jb.storage.runs import Run
from jb.study.arms import Arm
from jb.study.datasets.questions import Question
from jb.study.execution.result_rows import build_result_row
from jb.study.execution.task_runner import TaskRunner
from jb.study.execution.tasks import ArmResult, Task
from jb.study.grading.judge import redact_gold_answers
from jb.study.plan import Plan
from jb.study.store import KEY_COLUMNS, StudyStore


@dataclass(frozen=True)
class Coordinator:
    plan: Plan
    store: StudyStore
    task_runner: TaskRunner
    judge: Model | None
    cache_entries: dict[str, dict[str, CacheEntry]]  # by question id
    config: Config

    def create_task(self, question: Question, repeat: int, arms: list[Arm], rates: dict[Arm, float]) -> Task:
        own_vault = self._open_own_vault(question)
        seed = int(compute_digest(self.plan.seed, question.id, repeat)[:7], 16)
        task_question = self._redact_question(question, has_oracle=any(arm.kind == "oracle" for arm in arms))
        return Task(task_question, seed, arms, rates, self.cache_entries[question.id], own_vault)

    def _open_own_vault(self, question: Question) -> Vault | None:
        vault = self.task_runner.context.vault
        if not vault or not question.own_vault:
            return None
        return Vault(vault.root / question.own_vault, search=vault.search_mode, config=self.config).create_snapshot()

    def _redact_question(self, question: Question, *, has_oracle: bool) -> Question:
        context = self.task_runner.context
        has_fetchable_url = context.web and "://" in question.question  # a redacted URL cannot be fetched
        text = question.question if has_fetchable_url else context.redactor(question.question)
        if not has_oracle:
            return Question(id="", question=text)
        golds = redact_gold_answers(question, context.redactor)
        if context.web or context.functions:  # an executor gives the contacts in their results other placeholders
            golds += tuple(map(context.redactor.restore, golds))
        return Question(id="", question=text, answers=tuple(dict.fromkeys(golds)), unanswerable=question.unanswerable)

    def store_cache_entry(self, question: Question, key: str, entry: CacheEntry) -> None:
        self.cache_entries[question.id][key] = entry
        self.store.append_cache_entry(question.id, key, entry)

    def store_result(self, question: Question, repeat: int, task: Task, result: ArmResult) -> None:
        redactor = task.own_vault.redact if task.own_vault else self.task_runner.context.redactor
        response_cache = None
        if self.plan.memo:
            response_cache = ResponseCache(self.cache_entries[question.id], partial(self.store_cache_entry, question))
        judge_client = ModelClient(
            redactor,
            task.seed,
            job_cost_limiter=self.task_runner.cost_limiter,
            cache=CacheSession(response_cache, self.task_runner.backends),
        )
        try:
            row = build_result_row(question, result, redactor, judge_client, self.judge)
        except ModelError as error:
            # The error can quote the request, and the reason for a pause appears in the report.
            logging.getLogger("jb").warning("The judge failed: %s", redactor(str(error)))
            raise JobPausedError("The judge failed.") from None
        key = dict(zip(KEY_COLUMNS, (question.id, result.arm.name, result.arm.budget_label, repeat), strict=True))
        self.store.append_row(key | row, Run(result.events))

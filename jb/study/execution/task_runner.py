"""Runs one question through its arms, in this process or another."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from jb.agent.closed_book_worker import ClosedBookWorker
from jb.agent.protocols import Supervisor
from jb.agent.runner import run_agent
from jb.agent.worker import Worker
from jb.config import Config, ModelSettings
from jb.errors import JbError, JobPausedError, ModelError
from jb.models.base import THIS_MACHINE, Model
from jb.models.cache import BackendPool, CacheSession, ResponseCache
from jb.models.limits import CostLimiter
from jb.models.registry import create_model
from jb.retrieval.vault import Vault
from jb.storage.runs import Run
from jb.study.arms import Arm
from jb.study.execution.recorded_tools import SEARCH_TOOL, RecordedTools
from jb.study.execution.tasks import ArmResult, EntryCallback, Task, TaskContext
from jb.study.fingerprint import compute_notes_digest
from jb.study.grading.judge import is_correct
from jb.study.timed_supervisor import TimedSupervisor
from jb.supervisors.extractive.worker import ExtractiveWorker
from jb.supervisors.predicate import PredicateSupervisor
from jb.supervisors.registry import create_supervisor
from jb.supervisors.rules import RulesSupervisor
from jb.tools.dispatcher import Tools
from jb.vault.redaction import PLACEHOLDER, Redactor


class TaskRunner:
    """Owns the models, concurrency slots and cost limiter of one process. `models` are any that are already loaded."""

    def __init__(self, context: TaskContext, config: Config, models: dict[str, Model] | None = None) -> None:
        self.context = context
        self._config = config
        self._models = models or {}
        self.backends = BackendPool(
            [model.info for model in models.values()] if models else context.model_infos.values()
        )
        self.cost_limiter = CostLimiter(context.max_cost)
        self._notes_digest = compute_notes_digest(context.vault)
        self._model_lock = threading.Lock()
        self._search_lock = threading.Lock()
        self._is_search_warm = False

    def run_task(self, task: Task, on_cache_entry: EntryCallback) -> Iterator[ArmResult]:
        response_cache = ResponseCache(task.cache_entries, on_cache_entry) if self.context.memo else None
        if task.own_vault:
            self._warm_up_search(task.own_vault)
        for arm in task.arms:
            result = self._run_arm(task, arm, response_cache)
            yield result
            if Run(result.events).outage:
                self._models = {}  # a restarted server may serve another model

    def _run_arm(self, task: Task, arm: Arm, response_cache: ResponseCache | None) -> ArmResult:
        models = self._get_models()
        tools = self._create_tools(task, response_cache)
        worker, worker_class = _select_worker(arm, models)
        supervisor = self._create_supervisor(task, arm, models, tools.redact)
        events = run_agent(
            task.question.question,
            tools,
            worker,
            supervisor,
            arm.budget,
            worker_class=worker_class,
            seed=task.seed,
            cost_limiter=self.cost_limiter,
            cache=CacheSession(response_cache, self.backends),
        )
        run = Run(tuple(events))
        contacts = {match[0]: tools.redact.restore(match[0]) for match in PLACEHOLDER.finditer(run.finished.answer)}
        review_seconds = supervisor.seconds if isinstance(supervisor, TimedSupervisor) else 0.0
        return ArmResult(arm, run.events, contacts, review_seconds)

    def _create_tools(self, task: Task, response_cache: ResponseCache | None) -> Tools:
        return RecordedTools(
            task.own_vault or self.context.vault,
            self.context.web,
            redactor=task.own_vault.redact if task.own_vault else self.context.redactor,
            response_cache=response_cache,
            notes_digest=compute_notes_digest(task.own_vault) if task.own_vault else self._notes_digest,
            acquire_search_slot=self._acquire_search_slot,
            functions=self.context.functions,
            today=self.context.today,
            question=task.question.question,
            config=self._config,
        )

    def _create_supervisor(
        self, task: Task, arm: Arm, models: dict[str, Model], redactor: Redactor
    ) -> Supervisor | None:
        def is_draft_correct(draft: str) -> bool:
            return is_correct(task.question, draft) or is_correct(task.question, redactor.restore(draft))

        role = arm.supervisor or "worker"
        match arm.kind:
            case "rules":
                return RulesSupervisor()
            case "supervisor" if role in self.context.custom_supervisors:
                return TimedSupervisor(self.context.custom_supervisors[role])
            case "supervisor" | "self_review":
                return create_supervisor(models[role], arm.threshold)
            case "always_more":
                return PredicateSupervisor(arm.name, lambda draft: False)
            case "random":
                return PredicateSupervisor.create_random(task.rates[arm], task.seed)
            case "oracle":
                return PredicateSupervisor(arm.name, is_draft_correct)
        return None

    def _get_models(self) -> dict[str, Model]:
        with self._model_lock:
            if not self._models:
                self._models = {role: self._create_model(role) for role in self.context.model_sources}
            return self._models

    def _create_model(self, role: str) -> Model:
        source, expected_info = self.context.model_sources[role], self.context.model_infos[role]
        try:
            model = (
                create_model(expected_info.name, source, self._config) if isinstance(source, ModelSettings) else source
            )
        except ModelError as error:
            raise JobPausedError(str(error)) from None
        if model.info.identity != expected_info.identity:
            raise JbError(f"{model.info.name} is no longer the model that this study began with.")
        return model

    @contextmanager
    def _acquire_search_slot(self) -> Iterator[None]:
        """Search models compete with local chat models for the CPU, so a hybrid search waits for their slot."""
        vault = self.context.vault
        local_models = [info for info in self.context.model_infos.values() if info.machine == THIS_MACHINE]
        with self._search_lock, ExitStack() as stack:
            if vault and vault.search_mode == "hybrid" and local_models:
                stack.enter_context(self.backends.limiter.acquire_slot(local_models[0]))
            if vault and not self._is_search_warm:
                self._warm_up_search(vault)
                self._is_search_warm = True
            yield

    def _warm_up_search(self, vault: Vault) -> None:
        """Search once, untimed, so that no arm is charged for loading the index or the search models."""
        first_note = next(iter(vault.notes.values()), None)
        query = first_note.title if first_note else "note"
        Tools(vault, refresh_vault=False, config=self._config).call(SEARCH_TOOL, {"query": query})


def _select_worker(arm: Arm, models: dict[str, Model]) -> tuple[Model, type[Worker] | None]:
    """Return the model that answers, and its worker class if that is not the default one."""
    if arm.kind == "closed_book":
        return models["worker"], ClosedBookWorker
    if arm.kind == "small_alone" and arm.supervisor:
        model = models[arm.supervisor]
        return model, None if model.info.chat else ExtractiveWorker
    return models["worker"], None

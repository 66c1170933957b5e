"""Assembles the worker, controller and model client of one run."""

import threading
from collections.abc import Iterator
from datetime import UTC, datetime

from jb.agent.brief_worker import BriefWorker
from jb.agent.controller import Controller
from jb.agent.evidence import EvidenceCollector
from jb.agent.loop import SupervisedLoop
from jb.agent.protocols import Supervisor
from jb.agent.tool_worker import ToolWorker
from jb.agent.worker import Worker
from jb.errors import JbError
from jb.models.base import Model, TextCallback
from jb.models.cache import CacheSession
from jb.models.client import ModelClient
from jb.models.limits import CostLimiter
from jb.records import Budget, Event, Exchange, Started
from jb.storage.files import generate_id
from jb.tools.dispatcher import Tools

MAX_QUESTION_CHARS = 20_000


def validate_question(question: str) -> None:
    if not question.strip() or len(question) > MAX_QUESTION_CHARS:
        raise JbError(f"Write a question of 1 to {MAX_QUESTION_CHARS:,} characters.")


def run_agent(
    question: str,
    tools: Tools,
    model: Model,
    supervisor: Supervisor | None,
    budget: Budget,
    *,
    worker_class: type[Worker] | None = None,
    seed: int = 0,
    history: tuple[Exchange, ...] = (),
    restrictions: str | None = None,
    on_text: TextCallback | None = None,
    stop_event: threading.Event | None = None,
    cost_limiter: CostLimiter | None = None,
    cache: CacheSession | None = None,
) -> Iterator[Event]:
    """Yield the events of one run, from `Started` to `Finished`. Nothing is stored here.

    Args:
        question: The user's question, not yet redacted.
        tools: The tools of this run.
        model: The worker's model.
        supervisor: The supervisor, or None for an unreviewed run.
        budget: The limits of this run.
        worker_class: Overrides the worker that the model's `brief` setting selects.
        seed: The sampling seed of every model call.
        history: The earlier exchanges of the conversation.
        restrictions: The encrypted rules that a follow-up inherits, or None if they are not recorded.
        on_text: Receives the worker's text as it streams.
        stop_event: Setting it ends the run as `stopped`.
        cost_limiter: The limit of the enclosing job, which counts live calls only.
        cache: The response cache, if replies may be reused.
    """
    started = Started(
        id=generate_id(),
        time=datetime.now(UTC),
        question=tools.redact(question.strip()),
        today=tools.today,
        vault=str(tools.vault.root) if tools.vault else None,
        worker=model.info.name,
        supervisor=supervisor.name if supervisor else None,
        budget=budget,
        history=history,
        restrictions=restrictions,
    )
    yield started
    tools.has_read_notes = any(exchange.notes or exchange.is_private for exchange in history)
    controller = Controller(budget, model.info, reviews_batches=bool(supervisor and supervisor.screens))
    client = ModelClient(
        tools.redact,
        seed,
        controller.check_limits,
        stop_event,
        cost_limiter or CostLimiter(None),
        controller.cost_limiter,
        cache,
    )
    if worker_class is None:
        worker_class = BriefWorker if model.info.settings.brief else ToolWorker
    worker = worker_class(model, EvidenceCollector(tools, controller), client, started, on_text)
    yield from SupervisedLoop(worker, supervisor, controller, client).generate_events()

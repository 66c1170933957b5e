"""`jb.ask`: runs one question and stores its events."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, Literal

from jb.agent.history import build_history
from jb.agent.protocols import Supervisor
from jb.agent.restrictions import (
    apply_inherited_files,
    collect_restrictions,
    encrypt_restrictions,
    load_restrictions,
    open_restricted_vault,
)
from jb.agent.runner import run_agent, validate_question
from jb.config import load_config
from jb.errors import JbError, RunStoppedError
from jb.models.base import Model, TextCallback
from jb.models.limits import CostLimiter
from jb.models.registry import ModelSpec, load_chat_model
from jb.records import Budget, Event
from jb.retrieval.vault import VaultLike
from jb.storage.runs import Run, persist_events
from jb.supervisors.custom import SupervisorLike
from jb.supervisors.registry import load_supervisor
from jb.timeouts import call_with_timeout
from jb.tools.dispatcher import Tools
lazy from jb.tools.web_search import Web

CONFIGURED = "<jb.toml>"


def ask(
    question: str,
    vault: VaultLike | Literal[False] = None,
    worker: ModelSpec | None = None,
    supervisor: ModelSpec | SupervisorLike | None = CONFIGURED,
    budget: Budget | None = None,
    *,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    web: Web | bool = False,
    tools: Iterable[Callable[..., Any]] = (),
    after: Run | None = None,
    max_cost: float | None = 1.0,
    on_event: Callable[[Event], None] | None = None,
    on_text: TextCallback | None = None,
    stop: threading.Event | None = None,
) -> Run:
    """Research a question with live model calls, and store the run as it proceeds.

    Args:
        question: The question.
        vault: A `Vault` or its directory. None is the vault of `after`, or else of `jb.toml`. False uses no vault.
        worker: The model that drafts the answer. None is the worker in `jb.toml`.
        supervisor: A model, or a function from a checkpoint to a `Review`. None runs the worker alone; the default is
            the one in `jb.toml`.
        budget: The limits of the run. None is the budget in `jb.toml`.
        exclude: Further folders, notes, globs or `#tags` to hide.
        include: Folders, notes, globs or `#tags` outside which every note is hidden.
        web: True or a `Web` adds the web tools.
        tools: Typed functions that the worker may call as further tools.
        after: The run that this question follows up. Its exclusions, allow-lists and redacted terms still apply.
        max_cost: The limit in USD, at which the run ends as `stopped`. None is no limit.
        on_event: Receives each event after it is stored.
        on_text: Receives the worker's text as it streams.
        stop: Setting it, like Ctrl-C, ends the run as `stopped` and keeps its events. While the models are still
            loading there is no run, and it raises `RunStoppedError`.
    """
    validate_question(question)
    config = load_config()
    settings = config.settings
    inherited = load_restrictions(after, vault, config)
    vault_config = apply_inherited_files(inherited, config)
    opened_vault = None
    if vault or (vault is not False and (after is None or inherited.vault)):
        opened_vault = open_restricted_vault(vault or None, exclude, include, inherited, vault_config)
    run_tools = Tools(opened_vault, web, functions=tools, question=question, refresh_vault=False, config=vault_config)

    def load_models() -> tuple[Model, Supervisor | None]:
        supervisor_spec = settings.supervisor if supervisor == CONFIGURED else supervisor
        return load_chat_model(worker or settings.worker, config), load_supervisor(supervisor_spec, config)

    worker_model, loaded_supervisor = call_with_timeout(load_models, stop=stop) if stop else load_models()
    if run_tools.functions and worker_model.info.settings.brief:
        raise JbError(f"The worker {worker_model.info.name} is brief and calls no tools. Use one such as granite.")
    restrictions = collect_restrictions(opened_vault, inherited, vault_config)
    events = run_agent(
        question,
        run_tools,
        worker_model,
        loaded_supervisor,
        budget or settings.budget,
        history=build_history(after, opened_vault, run_tools.redact),
        restrictions=encrypt_restrictions(restrictions, str(opened_vault.root) if opened_vault else None, config),
        on_text=on_text,
        stop_event=stop,
        cost_limiter=CostLimiter(max_cost, "max_cost", RunStoppedError),
    )
    return persist_events(_end_at_interrupt(events), config, run_tools.redact.restore, on_event)


def _end_at_interrupt(events: Iterator[Event]) -> Iterator[Event]:
    """The loop re-raises an interrupt after its `Finished` event, which holds the text so far and must stay last."""
    with suppress(KeyboardInterrupt):
        yield from events

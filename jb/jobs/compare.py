"""Sends one prompt, or one question about a vault, to several models."""

import json
from collections.abc import Callable, Iterable
from copy import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

lazy import pandas as pd

from jb.agent.runner import run_agent, validate_question
from jb.config import Config, load_config
from jb.errors import JbError, ModelError
from jb.jobs.parallel import run_on_models
from jb.models.base import Model, get_destination
from jb.models.client import ModelClient, run_to_completion
from jb.models.limits import CostLimiter
from jb.models.registry import ModelSpec, get_model_settings, parse_model_list
from jb.records import FORMAT, Call, Event, Message, Request
from jb.retrieval.vault import Vault, VaultLike, open_vault
from jb.storage.files import append_line, check_format, generate_id, read_jsonl, resolve_outside_vault
from jb.storage.runs import persist_events, sum_cost
from jb.tools.dispatcher import Tools
from jb.vault.redaction import Redactor
from jb.vault.repository import get_redactor, to_tuple

COLUMNS = (
    "model answer error prompt_tokens completion_tokens cost seconds first_token_seconds provider quantization "
    "destination run"
).split()
BRIEF_MAX_TOKENS = 1024  # a brief model's own limit is sized for one-sentence answers
_EMPTY_TEXT_COLUMNS = dict.fromkeys(["answer", "error", "provider", "quantization", "destination", "run"], "")
_NUMERIC_DTYPES = {
    "prompt_tokens": "Int64",
    "completion_tokens": "Int64",
    "cost": float,
    "seconds": float,
    "first_token_seconds": float,
}

type Row = dict[str, Any]


def compare(
    prompt: str,
    models: Iterable[ModelSpec] | str,
    vault: VaultLike = None,
    *,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    quantization: str | Iterable[str] = (),
    max_cost: float | None = 1.0,
) -> pd.DataFrame:
    """Return a row for each model with its answer, usage and timing. An unknown cost is NaN, never zero.

    Args:
        prompt: The text to send, after redaction.
        models: A list of models, or comma-separated names.
        vault: If given, each model researches `prompt` there with tools and no supervisor.
        exclude: Exclusion rules to add to those of `vault`.
        include: If not empty, only notes that match one of these rules are visible.
        quantization: Each `openrouter:` model is called once for each of these levels.
        max_cost: The cost in USD at which no further billable call starts, or None for no limit.
    """
    if not prompt.strip():
        raise JbError("`prompt` is empty. Write a prompt.")
    if (exclude or include) and vault is None:
        raise JbError("`exclude` and `include` need a vault. Pass `vault` too.")
    config = load_config()
    if vault is not None:
        vault = open_vault(vault, config, exclude, include)
    vault_root = str(vault.root) if vault else None
    log_path = resolve_outside_vault(get_log_path(config), config, vault_root)
    redact = get_redactor(vault, config)
    cost_limiter = CostLimiter(max_cost)
    job_id = generate_id()

    def query_model(model: Model) -> Row:
        calls: list[Call] = []

        def log_call(event: Event) -> None:
            if isinstance(event, Call):
                calls.append(event)
                header = {"format": FORMAT, "job": job_id, "time": datetime.now(UTC).isoformat()}
                append_line(log_path, json.dumps(header | event.model_dump(mode="json")))

        if vault:
            row = _research_question(prompt, model, vault, config, cost_limiter, log_call)
        else:
            row = _send_prompt(prompt, model, redact, cost_limiter, log_call)
        return row | _summarize_usage(calls)

    rows = []
    for name, result in run_on_models(_expand_quantizations(models, quantization, config), query_model, config):
        row = {"error": str(result)} if isinstance(result, JbError) else result
        rows.append({"model": name} | row)
    frame = _build_frame(rows, COLUMNS)
    frame.attrs["vault"] = vault_root  # `export` refuses to write there
    return frame


def _research_question(
    question: str,
    model: Model,
    vault: Vault,
    config: Config,
    cost_limiter: CostLimiter,
    on_event: Callable[[Event], None],
) -> Row:
    validate_question(question)
    tools = Tools(vault, question=question, refresh_vault=False, config=config)
    budget = config.settings.budget
    events = run_agent(question, tools, model, None, budget, on_text=_discard_text, cost_limiter=cost_limiter)
    run = persist_events(events, config, tools.redact.restore, on_event)
    error = run.reason if run.status in ("failed", "stopped") else ""
    return {"answer": run.answer, "error": error, "run": run.id}


def _send_prompt(
    prompt: str, model: Model, redact: Redactor, cost_limiter: CostLimiter, on_event: Callable[[Event], None]
) -> Row:
    max_tokens = BRIEF_MAX_TOKENS if model.info.settings.brief else None
    request = Request(messages=(Message(role="user", content=prompt),), max_tokens=max_tokens)
    client = ModelClient(redact, job_cost_limiter=cost_limiter)
    try:
        reply = run_to_completion(client.call("worker", model, request, _discard_text), on_event)
    except ModelError as error:
        return {"error": str(error)}
    answer = redact.restore(reply.message.content)
    return {"answer": f"{answer} …" if reply.cut else answer}


def _discard_text(text: str) -> None:
    """Passing a callback enables streaming, which measures the time to the first token."""


def _expand_quantizations(
    models: Iterable[ModelSpec] | str, quantization: str | Iterable[str], config: Config
) -> list[ModelSpec]:
    levels = to_tuple(quantization)
    specs: list[ModelSpec] = []
    for spec in parse_model_list(models):
        settings = get_model_settings(spec, config) if isinstance(spec, str) else None
        if levels and settings and settings.model.startswith("openrouter:") and "@" not in settings.model:
            specs += [replace(settings, model=f"{settings.model}@{level}") for level in levels]
        else:
            specs.append(spec)
    return specs


def _summarize_usage(calls: list[Call]) -> Row:
    replies = [call.reply for call in calls if not call.error]
    first_token_times = (reply.first_token_seconds for reply in replies if reply.first_token_seconds)
    return {
        "prompt_tokens": sum(reply.prompt_tokens for reply in replies) or None,
        "completion_tokens": sum(reply.completion_tokens for reply in replies) or None,
        "cost": sum_cost(calls),
        "seconds": sum(call.reply.seconds for call in calls),
        "first_token_seconds": next(first_token_times, None),
        "provider": ", ".join(dict.fromkeys(reply.provider for reply in replies)),
        "quantization": ", ".join(dict.fromkeys(reply.quantization for reply in replies)),
        "destination": ", ".join(dict.fromkeys(map(get_destination, calls))),
    }


def _build_frame(rows: Iterable[Row], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame([_EMPTY_TEXT_COLUMNS | row for row in rows], columns=columns).astype(_NUMERIC_DTYPES)


def get_log_path(config: Config) -> Path:
    return config.data_directory / "compare.jsonl"


def compare_history() -> pd.DataFrame:
    """Return a row for each model call that `compare` has logged."""
    log_path = get_log_path(load_config())
    rows = []
    for entry in read_jsonl(log_path):
        check_format(entry.pop("format"), log_path)
        header = {"job": entry.pop("job"), "time": datetime.fromisoformat(entry.pop("time"))}
        call = Call.model_validate(entry)
        result = {"model": call.model, "answer": call.reply.message.content, "error": call.error}
        rows.append(header | result | _summarize_usage([call]))
    return _build_frame(rows, ["time", "job", *COLUMNS]).drop(columns="run")

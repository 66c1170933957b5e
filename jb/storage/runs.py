"""A run as a sequence of events, the values derived from them, and its file."""

import os
from collections.abc import Callable, Iterable, Iterator
from copy import replace
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
lazy import pandas as pd

from jb.config import Config, load_config
from jb.errors import JbError, format_validation_error
from jb.records import FORMAT, Call, Checkpoint, Citation, Decision, Event, Finished, Operation, Review, Started, Status
from jb.storage.files import check_format, open_for_append, read_jsonl, resolve_outside_vault


@dataclass(frozen=True)
class Round:
    """A checkpoint with its review and the controller's decision."""

    checkpoint: Checkpoint
    review: Review | None = None
    decision: Decision | None = None


@dataclass(frozen=True, repr=False)
class Run:
    """The events of one question. `restore` replaces contact placeholders for display; events keep the placeholders."""

    events: tuple[Event, ...]
    path: Path | None = None
    restore: Callable[[str], str] = field(default=str, compare=False)

    def __repr__(self) -> str:
        return f"Run({self.status}: {self.answer or self.reason!r})"

    def get_events[E](self, event_type: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, event_type)]

    @property
    def started(self) -> Started:
        return self.get_events(Started)[0]

    @property
    def finished(self) -> Finished:
        return (self.get_events(Finished) or [Finished(status="stopped", reason="The run did not reach its end.")])[-1]

    @property
    def id(self) -> str:
        return self.started.id

    @property
    def question(self) -> str:
        return self.restore(self.started.question)

    @property
    def answer(self) -> str:
        return self.restore(self.finished.answer)

    @property
    def status(self) -> Status:
        return self.finished.status

    @property
    def reason(self) -> str:
        return self.finished.reason

    @property
    def citations(self) -> list[Citation]:
        return [
            replace(citation, source=self.restore(citation.source), excerpt=self.restore(citation.excerpt))
            for citation in self.finished.citations
        ]

    @property
    def checkpoints(self) -> list[Checkpoint]:
        return self.get_events(Checkpoint)

    @property
    def rounds(self) -> list[Round]:
        rounds: list[Round] = []
        for event in self.events:
            if isinstance(event, Checkpoint):
                rounds.append(Round(event))
            elif isinstance(event, Review):
                rounds[-1] = replace(rounds[-1], review=event)
            elif isinstance(event, Decision):
                rounds[-1] = replace(rounds[-1], decision=event)
        return rounds

    @property
    def calls(self) -> list[Call]:
        return self.get_events(Call)

    @property
    def operations(self) -> int:
        return len(self.get_events(Operation))

    @property
    def batches(self) -> int:
        return max((operation.batch for operation in self.get_events(Operation)), default=0)

    @property
    def revisions(self) -> int:
        return max(0, sum(checkpoint.draft is not None for checkpoint in self.checkpoints) - 1)

    @property
    def seconds(self) -> float:
        """Time spent in models and tools, excluding model loading and queueing."""
        return sum(call.reply.seconds for call in self.calls) + sum(
            operation.result.seconds for operation in self.get_events(Operation)
        )

    @property
    def tokens(self) -> int:
        return sum_tokens(self.calls)

    @property
    def cost(self) -> float | None:
        return sum_cost(self.calls)

    @property
    def outage(self) -> bool:
        """Whether a model or the web search was unavailable, so that the result does not measure the models."""
        return any(call.outage for call in self.calls) or any(
            operation.result.outage for operation in self.get_events(Operation)
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that `jeeves ask --json` prints."""
        return {
            "id": self.id,
            "question": self.question,
            "answer": self.answer,
            "status": self.status,
            "reason": self.reason,
            "operations": self.operations,
            "batches": self.batches,
            "revisions": self.revisions,
            "seconds": self.seconds,
            "tokens": self.tokens,
            "cost": self.cost,
            "citations": [citation.model_dump() for citation in self.citations],
            "reviews": [review.model_dump(exclude={"kind"}) for review in self.get_events(Review)],
        }


def sum_tokens(calls: Iterable[Call]) -> int:
    return sum(call.reply.prompt_tokens + call.reply.completion_tokens for call in calls)


def sum_cost(calls: Iterable[Call]) -> float | None:
    """Sum the known costs in USD. Return None if no cost is known."""
    costs = [call.reply.cost for call in calls if call.reply.cost is not None]
    return sum(costs) if costs else None


def load_run(run: str | os.PathLike[str]) -> Run:
    """Load a stored run.

    Args:
        run: The id of the run, or the path of its `.jsonl` file.
    """
    path = Path(run).expanduser() if str(run).endswith(".jsonl") else get_run_path(str(run), load_config())
    return Run(tuple(read_events(path)), path)


def history(limit: int | None = 1000) -> pd.DataFrame:
    """List the stored runs, newest first. An unreadable file gives a `failed` row with the reason.

    Args:
        limit: The maximum number of rows, or None for all.
    """

    def build_row(path: Path) -> dict[str, Any]:
        try:
            run = load_run(path)
        except JbError as error:
            return {"id": path.stem, "status": "failed", "reason": str(error)}
        return run.to_dict() | run.started.model_dump(include={"time", "worker", "supervisor"})

    columns = "id time question answer status reason worker supervisor operations revisions seconds tokens cost"
    return pd.DataFrame(map(build_row, list_run_paths(load_config())[:limit]), columns=columns.split())


def persist_events(
    events: Iterator[Event],
    config: Config,
    restore: Callable[[str], str],
    on_event: Callable[[Event], None] | None = None,
) -> Run:
    """Append each event to a new run file as it occurs. A keyboard interrupt ends the run as `stopped`."""
    started = next(events)
    assert isinstance(started, Started)
    path = get_run_path(started.id, config)
    resolve_outside_vault(config.data_directory, config, started.vault)
    stored_events: list[Event] = []

    def store_event(event: Event) -> None:
        append(event.model_dump_json())
        stored_events.append(event)
        if on_event:
            on_event(event)

    with open_for_append(path) as append:
        try:
            store_event(started)
            for event in events:
                store_event(event)
        except KeyboardInterrupt:
            store_event(Finished(status="stopped", reason="Interrupted."))
    return Run(tuple(stored_events), path, restore)


def get_run_path(run_id: str, config: Config) -> Path:
    return config.data_directory / "runs" / f"{run_id}.jsonl"


def list_run_paths(config: Config) -> list[Path]:
    """Return the run files, newest first."""
    return sorted((config.data_directory / "runs").glob("*.jsonl"), reverse=True)


@cache
def _get_event_adapter() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


def read_events(path: Path) -> list[Event]:
    entries = list(read_jsonl(path))
    if not entries or not isinstance(entries[0], dict) or entries[0].get("kind") != "started":
        raise JbError(f"There is no run at {path}. `jb.history()` lists the stored runs.")
    check_format(entries[0].get("format", FORMAT), path)
    try:
        return [_get_event_adapter().validate_python(event) for event in entries]
    except ValidationError as error:
        raise JbError(f"{path} is not a run that jb wrote: {format_validation_error(error)}.") from None

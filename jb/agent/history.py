"""Conversation history, filtered by the current exclusions."""

from collections.abc import Callable, Iterable
from copy import replace
from pathlib import PurePosixPath

from jb.agent.coverage import COVERAGE_NOTICE
from jb.agent.markers import strip_citation_markers
from jb.records import Exchange, Operation
from jb.retrieval.text import create_title_matcher
from jb.retrieval.vault import Vault
from jb.storage.runs import Run
from jb.tools.schemas import WEB_TOOLS
from jb.vault.links import HIDDEN_LINK


def get_source_notes(run: Run) -> tuple[str, ...]:
    """Return every note that `run` or an earlier exchange of its conversation retrieved."""
    earlier = (note for exchange in run.started.history for note in exchange.notes)
    return tuple(dict.fromkeys([*earlier, *(note for op in run.get_events(Operation) for note in op.result.notes)]))


def are_notes_visible(notes: Iterable[str], run: Run, vault: Vault | None) -> bool:
    """Return whether `notes`, retrieved by `run`, are all visible in `vault`."""
    return all(vault and str(vault.root) == run.started.vault and note in vault.notes for note in notes)


def build_history(previous_run: Run | None, vault: Vault | None, redact: Callable[[str], str]) -> tuple[Exchange, ...]:
    """Return the earlier exchanges that draw on no note which is now hidden or deleted, redacted again."""
    if previous_run is None:
        return ()
    answer = COVERAGE_NOTICE.sub("", previous_run.finished.answer)
    latest_exchange = Exchange(
        question=previous_run.started.question,
        answer=strip_citation_markers(answer, context=answer),  # which keeps anything that may be a subscript
        notes=get_source_notes(previous_run),
        is_private=_has_private_input(previous_run),
    )
    history = []
    for exchange in (*previous_run.started.history, latest_exchange):
        is_visible = are_notes_visible(exchange.notes, previous_run, vault)
        if exchange.answer and is_visible and not (vault and _repeats_hidden_link(exchange, vault)):
            history.append(replace(exchange, question=redact(exchange.question), answer=redact(exchange.answer)))
    return tuple(history)


def _has_private_input(run: Run) -> bool:
    web_tools = {tool["name"] for tool in WEB_TOOLS}
    has_private_result = any(operation.call.name not in web_tools for operation in run.get_events(Operation))
    return has_private_result or any(exchange.is_private for exchange in run.started.history)


def _repeats_hidden_link(exchange: Exchange, vault: Vault) -> bool:
    """Return whether the answer names a note that is now hidden, and that one of its sources may link to."""
    if not any(HIDDEN_LINK in vault.notes[path].text for path in exchange.notes):
        return False
    is_named = create_title_matcher(exchange.answer)
    return any(is_named(PurePosixPath(path).stem) for path in vault.hidden_notes)

"""Runs and tables as plain text and Markdown. The CLI imports this module, so it imports no widget library."""

import math
import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

lazy import pandas as pd

from jb.config import DEMO_DIRECTORY
from jb.models.base import THIS_MACHINE, get_destination
from jb.records import Citation, Excerpt, Operation
from jb.retrieval.sentences import find_best_sentence
from jb.storage.runs import Round, Run

MAX_QUOTE_CHARS = 200
ROLE_LABELS = {"worker": "Bertie", "supervisor": "Jeeves"}


def format_cost(cost: float | None) -> str:
    """Format `cost` in US dollars. None and NaN are "unknown"."""
    if cost is None or math.isnan(cost):
        return "unknown"
    return f"${cost:.4f}"


def format_usage(run: Run) -> str:
    """Format how much of its budget `run` used."""
    budget = run.started.budget
    parts = [
        f"{run.operations} of {budget.ops_per_batch * budget.batches} operations",
        f"{run.batches} of {budget.batches} batches",
        f"{run.revisions} of {budget.revisions} revisions",
        f"{run.tokens:,} tokens",
        f"{run.seconds:.1f} s",
    ]
    if run.cost is not None:
        parts.append(format_cost(run.cost))
    return ", ".join(parts)


def format_destinations(run: Run) -> str:
    """Format where the model calls and web tools of `run` sent text. A call that failed may have sent it too."""
    labels_by_host: dict[str, set[str]] = {}
    for call in run.calls:
        labels_by_host.setdefault(get_destination(call), set()).add(ROLE_LABELS[call.role])
    for operation in run.get_events(Operation):
        for host, label in _get_web_destinations(operation):
            labels_by_host.setdefault(host, set()).add(label)
    if labels_by_host.keys() <= {THIS_MACHINE}:
        return "Text stayed on this machine."
    destinations = (f"{host} ({', '.join(sorted(labels))})" for host, labels in labels_by_host.items())
    return f"Text went to {', '.join(destinations)}."


def _get_web_destinations(operation: Operation) -> list[tuple[str, str]]:
    if operation.call.name == "web_search":
        return [("the web search provider", "queries")]
    if operation.call.name == "fetch_page":
        hosts = [urlsplit(excerpt.source).hostname for excerpt in operation.result.excerpts] or [None]
        return [(host or "a web site", "page requests") for host in hosts]
    return []


def format_review(review_round: Round) -> str:
    """Format the supervisor's review and the controller's decision in `review_round`."""
    review, decision = review_round.review, review_round.decision
    if review is None:
        return "not reviewed"
    parts = [review.verdict.upper().replace("_", " ")]
    if review.score is not None:
        parts.append(f"({review.score:.2f})")
    if review.feedback:
        parts.append(review.feedback)
    if decision is not None:
        parts.append("Granted." if decision.granted else f"Refused: {decision.reason}")
    return " ".join(parts).strip()


def format_round_title(number: int, review_round: Round) -> str:
    """Format the title of `review_round`, whose `number` starts at 1."""
    title = f"{number}. {_get_review_subject(review_round).capitalize()}"
    if review_round.review:
        title += f": {review_round.review.verdict.replace('_', ' ')}"
    return title


def find_supporting_sentence(run: Run, citation: Citation) -> str:
    """Return the sentence of `citation`'s excerpt that best matches the question and answer of `run`."""
    _, pointer = find_best_sentence(f"{run.question} {run.answer}", [Excerpt(source="", text=citation.excerpt)])
    return pointer.quote


def format_run(run: Run) -> str:
    """Format `run` for a terminal."""
    lines = [run.answer, "", f"Status: {run.status}. {run.reason}".strip()]
    for citation in run.citations:
        if citation.problem:
            lines.append(f"Flagged: {citation.problem}")
        else:
            lines.append(f"[{citation.number}] {citation.source}, {citation.place}")
            lines.append(f"    {textwrap.shorten(find_supporting_sentence(run, citation), MAX_QUOTE_CHARS)}")
    for review_round in run.rounds:
        if review_round.review:
            lines.append(f"Jeeves on the {_get_review_subject(review_round)}: {format_review(review_round)}")
    lines.append(f"Used: {format_usage(run)}")
    lines.append(format_destinations(run))
    if run.started.vault == str(DEMO_DIRECTORY / "vault"):
        lines.append("This was the demo vault. Give --vault DIR for your own notes.")
    return "\n".join(lines).strip()


def format_records(rows: Iterable[Mapping[str, Any]]) -> str:
    """Format each of `rows` as a block of `key: value` lines. Empty values other than `cost` are omitted."""
    blocks = []
    for row in rows:
        lines = []
        for key, value in row.items():
            if key == "cost":
                lines.append(f"{key}: {format_cost(value)}")
            elif value not in (None, "", []):
                lines.append(f"{key}: {_format_value(value)}")
        blocks.append("\n  ".join(lines))
    return "\n\n".join(blocks)


def escape_markdown(text: str) -> str:
    """Escape `text` so that Markdown renders no link, image, HTML, maths or code block from it."""
    return re.sub(r"([\\`*_\[\]<>!$|#~&=%])", r"\\\1", text)


def format_markdown(run: Run) -> str:
    """Format `run` as a Markdown document."""
    blocks = [
        f"# {escape_markdown(_collapse_whitespace(run.question))}",
        escape_markdown(run.answer),
        f"**{run.status}** {escape_markdown(run.reason)}",
        escape_markdown(format_destinations(run)),
        format_usage(run),
    ]
    for citation in run.citations:
        blocks += [
            f"## {escape_markdown(f'[{citation.number}] {citation.source}')}",
            escape_markdown(citation.problem or citation.place),
            _format_blockquote(citation.excerpt),
        ]
    for number, review_round in enumerate(run.rounds, 1):
        blocks += [
            f"## Checkpoint {number}",
            _format_blockquote(run.restore(review_round.checkpoint.draft or "The evidence alone.")),
            escape_markdown(format_review(review_round)),
        ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def format_checklist(proposals: pd.DataFrame) -> str:
    """Format the triage `proposals` as Markdown tasks."""
    lines = ["# Triage"]
    for note, rows in proposals.groupby("note", sort=False):
        lines.append(f"\n## {escape_markdown(str(note))}\n")
        for row in rows.to_dict("records"):
            lines.append(f"- [ ] {escape_markdown(_format_proposal(row))}")
    return "\n".join(lines) + "\n"


def _format_proposal(row: Mapping[Any, Any]) -> str:
    parts = []
    if row["folder"]:
        parts.append(f"{row['action']} to {row['folder']}")
    for key in ("tags", "links"):
        if row[key]:
            parts.append(f"{key}: {', '.join(row[key])}")
    parts += [row["reason"], row["problem"]]
    return _collapse_whitespace(f"{row['model']}: {'; '.join(filter(None, parts))}")


def _get_review_subject(review_round: Round) -> str:
    return "evidence" if review_round.checkpoint.draft is None else "draft"


def _format_value(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, list):
        return ", ".join(value)
    return str(value)


def _format_blockquote(text: str) -> str:
    return "\n".join(f"> {escape_markdown(line)}" for line in text.splitlines())


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())

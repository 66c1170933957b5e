"""Grades a run and converts it to a row of `results.csv`. Only the calling process does this."""

from copy import replace
from typing import Any

from jb.models.base import Model
from jb.models.client import ModelClient
from jb.records import Operation
from jb.storage.runs import Run, sum_cost, sum_tokens
from jb.study.datasets.questions import Question
from jb.study.execution.tasks import ArmResult
from jb.study.grading.judge import grade_answer, grade_with_judge, is_correct, redact_gold_answers
from jb.vault.markdown import strip_markdown
from jb.vault.redaction import PLACEHOLDER, Redactor

MAX_RULE_GRADED_WORDS = 25  # a model judge, if there is one, decides on longer answers


def build_result_row(
    question: Question, result: ArmResult, redactor: Redactor, client: ModelClient, judge: Model | None
) -> dict[str, Any]:
    """Return all columns except the key. A failed or stopped run is graded as incorrect."""
    run = Run(result.events)
    restored_answer, redacted_answer = _resolve_placeholders(run.finished.answer, result.contacts, redactor)
    answer = restored_answer if run.status not in ("failed", "stopped") else ""
    gold = redactor(" | ".join(question.answers))
    # Terms are never restored, so a gold answer is also accepted with its terms as placeholders.
    redacted_golds = map(redactor.restore, redact_gold_answers(question, redactor))
    question = replace(question, answers=tuple(dict.fromkeys([*question.answers, *redacted_golds])))
    rule_grade = grade_answer(question, answer)
    is_judged = bool(judge and question.answers and len(answer.split()) > MAX_RULE_GRADED_WORDS)
    correct = is_correct(question, answer)
    if judge and is_judged:
        correct = grade_with_judge(question, answer, client, judge)
    retrieved_notes = {note for operation in run.get_events(Operation) for note in operation.result.notes}
    draft_reviews = [
        review_round.review
        for review_round in run.rounds
        if review_round.review and review_round.checkpoint.draft is not None
    ]
    row: dict[str, Any] = {
        "correct": correct,
        "seconds": round(run.seconds + result.custom_review_seconds, 4),
        "status": run.status,
        "outage": run.outage,
        "exact": rule_grade.exact,
        "f1": round(rule_grade.f1, 3),
        "judged": is_judged,
        "citation_precision": _compute_citation_precision(question, run),
        "evidence_recall": _compute_fraction([source in retrieved_notes for source in question.sources]),
        "unanswerable": question.unanswerable,
        "apart": bool(question.own_vault),
        "kind": question.kind,
        "operations": run.operations,
        "revisions": run.revisions,
        "draft_reviews": len(draft_reviews),
        "more_work": [review.verdict for review in draft_reviews].count("more_work"),
    }
    for role in ("worker", "supervisor"):
        calls = [call for call in run.calls if call.role == role]
        row |= {
            f"{role}_seconds": round(sum(call.reply.seconds for call in calls), 4),
            f"{role}_tokens": sum_tokens(calls),
            f"{role}_cost": sum_cost(calls),
        }
    row["supervisor_seconds"] = round(row["supervisor_seconds"] + result.custom_review_seconds, 4)
    return row | {
        "question": redactor(question.question),
        "gold": gold,
        "answer": strip_markdown(redacted_answer),
        "reason": run.reason,
    }


def _resolve_placeholders(answer: str, contacts: dict[str, str], redactor: Redactor) -> tuple[str, str]:
    """Return the answer with contacts restored, and with the placeholders that this process would give them.

    An executor has a different key, so it alone can restore a contact that it met in a web page or a tool's result.
    """
    redacted_answer = answer
    for placeholder, contact in contacts.items():
        answer = answer.replace(placeholder, contact)
        if PLACEHOLDER.fullmatch(local_placeholder := redactor(contact)):
            redacted_answer = redacted_answer.replace(placeholder, local_placeholder)
    return redactor.restore(answer), redacted_answer


def _compute_citation_precision(question: Question, run: Run) -> float | None:
    if not question.sources:
        return None
    citations = run.finished.citations
    return _compute_fraction([citation.source in question.sources and not citation.problem for citation in citations])


def _compute_fraction(flags: list[bool]) -> float | None:
    return round(flags.count(True) / len(flags), 3) if flags else None

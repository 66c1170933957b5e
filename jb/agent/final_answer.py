"""Selects the final answer and status of a run from its reviewed drafts."""

from copy import replace

from jb.agent.abstention import is_abstention
from jb.errors import ModelError
from jb.records import Checkpoint, Finished, Review, Status
from jb.storage.runs import Round
from jb.timeouts import STOPPED_BY_USER

STATUS_BY_VERDICT: dict[str, Status] = {"accept": "accepted", "skipped": "unreviewed"}  # otherwise: unverified


def select_final_answer(drafts: list[Round]) -> Finished:
    """Return the accepted draft; else the first with the highest score, if all have scores; else the last."""
    best = _select_best_draft(drafts)
    return _create_finished_event(best.checkpoint, best.review)


def select_interrupted_answer(drafts: list[Round], error: BaseException) -> Finished:
    """Return the best draft so far, with the status that `error` implies and the error as its reason."""
    finished = select_final_answer(drafts) if drafts else Finished(status="failed")
    if not isinstance(error, ModelError):
        return replace(finished, status="stopped", reason=str(error) or STOPPED_BY_USER)
    if error.outage or not drafts:
        return replace(finished, status="failed", reason=str(error))
    return replace(finished, reason=f"{finished.reason} The revision failed: {error}".strip())


def _select_best_draft(drafts: list[Round]) -> Round:
    last = drafts[-1]
    scores = [draft.review.score for draft in drafts if draft.review and draft.review.score is not None]
    if last.review and last.review.verdict != "accept" and len(scores) == len(drafts):
        return drafts[scores.index(max(scores))]
    return last


def _create_finished_event(checkpoint: Checkpoint, review: Review | None) -> Finished:
    if checkpoint.draft is None or is_abstention(checkpoint.draft):
        reason = "The evidence does not hold the answer." if checkpoint.excerpts else "No evidence was found."
        if review and review.verdict not in STATUS_BY_VERDICT:
            reason = f"{reason} {review.feedback}".strip()
        return Finished(status="not_found", reason=reason, answer="Not found.")
    status: Status = "unreviewed"
    reason = "There was no supervisor."
    if review:
        status = STATUS_BY_VERDICT.get(review.verdict, "unverified")
        reason = review.feedback
    return Finished(status=status, reason=reason, answer=checkpoint.draft, citations=checkpoint.citations)

"""Parses a chat model's verdict and derives its score from log probabilities."""

import math
import re

from jb.records import Reply, Review

_VERDICT_PREFIX = re.compile(r'"verdict"\s*:\s*"')


def parse_verdict(reply: Reply, verdict: str, choices: tuple[str, str], name: str, threshold: float | None) -> Review:
    """Convert a model's verdict to a review.

    Args:
        reply: The reply, for its log probabilities.
        verdict: The verdict text. Anything outside `choices` is a failed review.
        choices: The accepting verdict, then the rejecting one.
        name: The supervisor's name, for messages.
        threshold: The minimum accepted score. If there is a score, it overrides `verdict`.
    """
    verdict = verdict.strip().upper().replace("_", " ")
    if verdict not in choices:
        return Review(verdict="failed", feedback=f"The review of {name} could not be read.")
    score = _compute_accept_probability(reply, choices)
    is_accepted = verdict == choices[0]
    if score is not None and threshold is not None:
        is_accepted = score >= threshold
    if is_accepted:
        return Review(verdict="accept", score=score)
    return Review(verdict="more_work", feedback="The excerpts do not support this.", score=score)


def _compute_accept_probability(reply: Reply, choices: tuple[str, str]) -> float | None:
    """Return P(first choice) normalized over both choices, at the first token of the verdict."""
    prefix = _VERDICT_PREFIX.search("".join(token for token, _ in reply.logprobs))
    verdict_offset = prefix.end() if prefix else 0
    token_end = 0
    for token, alternatives in reply.logprobs:
        token_end += len(token)
        if token_end > verdict_offset:
            accept, reject = (_sum_prefix_probabilities(choice, alternatives) for choice in choices)
            return accept / (accept + reject) if accept + reject else None
    return None


def _sum_prefix_probabilities(choice: str, logprobs: dict[str, float]) -> float:
    return sum(
        math.exp(min(0.0, logprob))
        for token, logprob in logprobs.items()
        if (text := token.strip(' ":').upper()) and choice.startswith(text)
    )

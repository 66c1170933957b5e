"""Recognizes English questions that a few words of one note cannot answer."""

import re

_MULTI_NOTE = re.compile(
    r"\b(?:summar[iy]\w*|overview)\b"
    r"|^\W*(?:please )?(?:list|compare|tell me about)\b"
    r"|\bwhat (?:did|have|do) (?:i|we) (?:write|written|note|do|done|know)\b",
    re.I,
)
_EXPLANATION = re.compile(
    r"\bstep by step\b|^\W*(?:please )?(?:explain|describe|write|draft)\b"
    r"|\bhow (?:to|(?:do|can|should) (?:i|we|you))\b",
    re.I,
)


def is_multi_note_question(question: str) -> bool:
    """Return whether `question` asks for a summary, a list or a comparison."""
    return bool(_MULTI_NOTE.search(question))


def is_open_ended_question(question: str) -> bool:
    """Return whether `question` spans several notes, or asks for an explanation or for instructions."""
    return is_multi_note_question(question) or bool(_EXPLANATION.search(question))

"""Extracts the main clause of an English question by removing its relative clauses.

In "When was the woman who mended the gate born?" the reader attends to "mended the gate", the first hop.
"When was the woman born?" makes it extract the second.
"""

import re

from jb.retrieval.text import extract_keywords

MAX_LEADING_WORDS = 5  # the words kept before a question word that comes late
MIN_REMOVED_KEYWORDS = 2

_PREPOSITION = r"(?:in|on|at|for|to|by|of|from|during|under|with|after|over|as) "
_WH = r"(?:what|how|which|who|whom|whose|when|where)\b"
_INITIAL_QUESTION_WORD = re.compile(
    rf"(?:^|(?<=[.?;] ))(?:{_PREPOSITION})?{_WH}|(?<=, )(?:but |and )?(?:{_PREPOSITION})?(?:what|how)\b", re.I
)
# Later in a sentence, from the least ambiguous question word to the most.
_INNER_QUESTION_WORDS = [
    re.compile(rf"\b{pattern}") for pattern in (r"(?:what|how)\b", rf"{_PREPOSITION}(?:which|whom?)\b", _WH)
]
_RELATIVE_CLAUSE = re.compile(
    rf",? (?:{_PREPOSITION})?(?:that|who|whom|whose|which|where|when"
    r"|[a-z]{3,}ing(?= (?:the|an?|[A-Z]\w*)\b)|[a-z]+ed(?= (?:by|with|after) (?:the|an?|[A-Z])))\b"
)
_AUXILIARY_VERB = re.compile(r"\b(?:do|does|did)\b")
_LAST_WORDS = re.compile(r"(?: [a-z]+){1,4}$")
_LAST_VERB = re.compile(r" (?:[a-z]+ed|born)$")


def extract_main_clause(question: str) -> str:
    """Return the main clause, or `question` unchanged if too few keywords would be removed."""
    text = " ".join(question.strip(" ?.").split())
    start, word_end = _find_question_word(text)
    clause = text[start:]
    if relative_clause := _RELATIVE_CLAUSE.search(text, word_end + len(" is that")):
        clause = text[start : relative_clause.start()]
        clause += _extract_clause_suffix(clause, text[relative_clause.start() :])
    removed_keywords = extract_keywords(question) - extract_keywords(clause)
    return f"{clause.strip()}?" if len(removed_keywords) >= MIN_REMOVED_KEYWORDS else question


def _extract_clause_suffix(clause: str, rest: str) -> str:
    """Return the suffix of `rest` that belongs to the main clause."""
    if rest.startswith(",") and rest.count(",") > 1:
        return rest.rpartition(",")[2]
    pattern = _LAST_WORDS if _AUXILIARY_VERB.search(clause) else _LAST_VERB
    match = pattern.search(rest)
    return match[0] if match else ""


def _find_question_word(text: str) -> tuple[int, int]:
    """Return the start of the question word's clause, and the end of the word."""
    if match := _INITIAL_QUESTION_WORD.search(text):
        return match.span()
    for pattern in _INNER_QUESTION_WORDS:
        if matches := list(pattern.finditer(text)):
            before = text[: matches[-1].start()]
            earliest_start = len(" ".join(before.split()[:-MAX_LEADING_WORDS]))
            return max([earliest_start, *(clause.end() for clause in _RELATIVE_CLAUSE.finditer(before))]), matches[
                -1
            ].end()
    return 0, len(text)

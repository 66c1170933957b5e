"""Selects the tool calls that the controller executes before the worker's first turn.

`search_vault` itself handles periods, tasks, properties and backlinks in a question. What remains here is to give a
follow-up question the subject that it refers to.
"""

import json
import re
from datetime import date

from jb.records import Exchange, ToolCall
from jb.retrieval.dates import find_period
from jb.retrieval.index import KeywordIndex
from jb.retrieval.text import extract_keywords, extract_topic_keywords
from jb.tools.dispatcher import Tools

MAX_CONTEXT_EXCHANGES = 4
MAX_SUBJECT_CHARS = 400

_CONTINUATION = re.compile(r"\W*(?:and|but|also|so|then|(?:what|how) about)\b", re.I)
_PERSONAL_PRONOUN = re.compile(r"\b(?:he|him|his|she|hers?)\b", re.I)
# Not the "it" of "How long does it take to ...", the "there" of "Is there a ...", or a relative "that".
_OTHER_PRONOUN = re.compile(
    r"\b(?:it(?! (?:takes?|time|possible|safe|ok|okay|true)\b.* (?:to|that) )|its|they|them|their|those|these"
    r"|(?:that|this|there)(?=\W*$)|(?:that|this) one|(?:is|was|does|did) that)\b",
    re.I,
)
_NAME = re.compile(r"(?<=\s)[A-Z][a-z]+")
_CAPITALIZED_WORD = re.compile(r"\b[A-Z][a-z]+")
_DEFINITE_NOUN = re.compile(r"\b(?:the|my|our) \w+", re.I)


def create_tool_call(tool: str, **arguments: str) -> ToolCall:
    return ToolCall(name=tool, arguments=json.dumps(arguments, ensure_ascii=False))


def select_opening_calls(
    question: str, history: tuple[Exchange, ...], tools: Tools, *, worker_uses_tools: bool
) -> list[ToolCall]:
    """Return the calls to execute before the first turn, in order. Each costs one operation.

    Args:
        question: The redacted question.
        history: The earlier exchanges of the conversation, oldest first.
        tools: The run's tools.
        worker_uses_tools: Whether the worker can make further calls itself.
    """
    if tools.web and tools.vault and worker_uses_tools:
        return []  # Reading a note disables the worker's own web queries, so it chooses the order.
    history = history[-MAX_CONTEXT_EXCHANGES:]
    calls = []
    if tools.web:  # Only the user's words go to the web: earlier answers can hold note text.
        questions = tuple(Exchange(question=exchange.question, answer="", notes=()) for exchange in history)
        calls.append(create_tool_call("web_search", query=build_query(question, questions, None, tools.today)))
    if tools.vault:
        query = build_query(question, history, tools.vault.get_index(), tools.today)
        calls.append(create_tool_call("search_vault", query=query))
    return calls


def build_query(question: str, history: tuple[Exchange, ...], index: KeywordIndex | None, today: date) -> str:
    """Return `question`, with its subject from `history` if it is a follow-up.

    Args:
        question: The latest question.
        history: The exchanges before it, oldest first.
        index: The vault's index, if there is one.
        today: The date that relative periods refer to.
    """
    if not history:
        return question
    previous = history[-1]
    subject = build_query(previous.question, history[:-1], index, today)[-MAX_SUBJECT_CHARS:]
    period, remainder = find_period(question, today)
    if period:  # "And yesterday?" replaces the earlier period.
        subject = find_period(subject, today)[1]
    pronoun = _PERSONAL_PRONOUN.search(remainder)
    if pronoun and not _NAME.search(remainder, 0, pronoun.start()):
        names = [word for word in _CAPITALIZED_WORD.findall(previous.answer) if extract_keywords(word)]
        if names and not _NAME.search(subject):  # The person is in the answer, as after "Who services the boiler?"
            subject = " ".join(dict.fromkeys(names))[:MAX_SUBJECT_CHARS]
        return f"{question} {subject}"
    if _is_follow_up(remainder, period is not None, subject, index):
        return f"{question} {subject}"
    return question


def _is_follow_up(question: str, has_period: bool, subject: str, index: KeywordIndex | None) -> bool:
    pronoun = _OTHER_PRONOUN.search(question)
    if pronoun and not _DEFINITE_NOUN.search(question, 0, pronoun.start()):
        return True
    keywords = extract_topic_keywords(question)
    is_continuation = bool(_CONTINUATION.match(question))
    if not keywords:
        return is_continuation or not has_period
    if index is None:
        return is_continuation
    # Without a pronoun, as in "What did the last visit cost?", the subject's own note must have all the keywords.
    hits, _ = index.search(subject, 1)
    if not hits or index.find_named_notes(question) - {hits[0].note}:
        return False
    has_own_note = any(keywords & extract_keywords(note.title) for note in index.find_notes(keywords))
    return not has_own_note and (is_continuation or keywords <= extract_keywords(hits[0].note.text))

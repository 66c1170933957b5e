"""Grades the answer to a study question, by rules or with a judge model."""

import json
import re
from collections.abc import Callable

from jb.agent.abstention import is_abstention
from jb.agent.coverage import COVERAGE_NOTICE
from jb.agent.markers import strip_citation_markers
from jb.models.base import Model
from jb.models.client import ModelClient, run_to_completion
from jb.models.tool_calls import build_object_schema, parse_json_object
from jb.records import Message, Request
from jb.study.datasets.questions import Question
from jb.study.grading.grader import Grade, grade
from jb.vault.redaction import PLACEHOLDER

JUDGE_PROMPT = (
    'Does the answer state one of the gold answers as its conclusion? Reply in JSON: {"correct": true or false}.'
)
_IDENTIFYING_PLACEHOLDER = re.compile(r"\[(?:TERM|EMAIL|PHONE)_([0-9a-f]+)\]")
_DIGITS_TO_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def is_correct(question: Question, answer: str) -> bool:
    if question.unanswerable or is_abstention(answer):
        return question.unanswerable and is_abstention(answer)
    return grade_answer(question, answer).correct


def grade_answer(question: Question, answer: str) -> Grade:
    """Grade by rules. A placeholder matches only an identical placeholder."""
    golds = [_encode_placeholders(gold) for gold in question.answers]
    answer = strip_citation_markers(COVERAGE_NOTICE.sub("", answer))
    return grade(_encode_placeholders(question.question), _encode_placeholders(answer), golds)


def _encode_placeholders(text: str) -> str:
    """Turn each placeholder into one alphabetic token, so that the grader cannot match a part of it."""
    return _IDENTIFYING_PLACEHOLDER.sub(lambda match: f"x{match[1].translate(_DIGITS_TO_LETTERS)}x", text)


def redact_gold_answers(question: Question, redact: Callable[[str], str]) -> tuple[str, ...]:
    """Return the gold answers as a model would see them, omitting any with a placeholder that identifies no value."""
    golds = map(redact, question.answers)
    return tuple(gold for gold in golds if not PLACEHOLDER.search(_encode_placeholders(gold)))


def grade_with_judge(question: Question, answer: str, client: ModelClient, judge: Model) -> bool:
    """Ask `judge` for a verdict. If its reply cannot be parsed, grade by rules."""
    case = "\n".join(
        f"{label}: {json.dumps(value, ensure_ascii=False)}"
        for label, value in {"Question": question.question, "Gold": question.answers, "Answer": answer}.items()
    )
    messages = Message(role="system", content=JUDGE_PROMPT), Message(role="user", content=case)
    request = Request(
        messages=messages, shape=build_object_schema(correct={"type": "boolean"}), max_tokens=20, think=False
    )
    reply = run_to_completion(client.call("supervisor", judge, request))
    verdict = (parse_json_object(reply.message.content) or {}).get("correct")
    return verdict if isinstance(verdict, bool) else is_correct(question, answer)

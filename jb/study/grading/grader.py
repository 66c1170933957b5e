"""Grade an answer against gold answers, with no model."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from jb.study.grading.assertion import is_negated, is_one_of_candidates, is_selected_from_question
from jb.study.grading.matching import find_numeric_matches, find_phrase_matches
from jb.study.grading.normalization import (
    CANONICAL_FORMS,
    CJK,
    MONTHS,
    UNITS,
    get_content_words,
    parse_word_set,
    tokenize,
)

# Limits on how many words longer than the gold answer a correct answer may be.
_MAX_EXTRA_WORDS = 40
_MAX_EXTRA_WORDS_IN_THREE_SENTENCES = 60
_MAX_EXTRA_WORDS_AFTER_RESTATEMENT = 80

_QUESTION_WORDS = parse_word_set("who whom whose what which when where why how many much wer wen wem")
_CITATION = re.compile(r"\[\^?\d{1,3}(?:[,–-] ?\d{1,3}){0,9}\^?\]|(?<=[\d.,])[¹²³⁴-⁹]+")


@dataclass(frozen=True)
class Grade:
    """The verdict, with SQuAD's exact match and token F1 against the best gold."""

    correct: bool
    exact: bool
    f1: float


def _extract_yes_no(answer: str) -> str | None:
    """The one yes or no that the answer gives as a word on its own."""
    terminator = r"$|[^\w .-]|[.-](?! ?\d|\w)|(?:the|it|they|he|she|both|or|and|because)\b"
    pattern = rf"(?i)(?<!-)\b(yes|no|ja|nein)\b(?= *(?:{terminator}))"
    verdicts = {CANONICAL_FORMS[word.lower()] for word in re.findall(pattern, answer)}
    return verdicts.pop() if len(verdicts) == 1 else None


def _get_gold_variants(gold: str) -> set[str]:
    """The gold, without parentheses or a name suffix, and a "Town, Region" as its town."""
    location_match = re.fullmatch(r"(?:in )?([A-Z][^,\d]*), [A-Z](?:(?! and )[^,\d])*", gold)
    return {gold, re.sub(r"\([^()]*\)|,? [JS]r\.?$", " ", gold), location_match[1] if location_match else gold}


def _normalize_like_squad(text: str) -> list[str]:
    """SQuAD's normalisation, with a token for each Chinese character."""
    text = "".join(
        character
        for character in text.lower()
        if character not in string.punctuation and unicodedata.category(character)[0] != "P"
    )
    return [word for word in re.findall(rf"[{CJK}]|[^\s{CJK}]+", text) if word not in ("a", "an", "the")]


def _count_words(text: str) -> float:
    """Length in words, for text with or without spaces."""
    characters = len(re.findall(f"[{CJK}]", text))
    return max(len(re.sub(f"[{CJK}]", " ", text).split()) + characters / 2, len(text) / 12)


def _states_gold_answer(question: str, answer: str, golds: list[str]) -> bool:
    """Whether the answer states a gold. The length limit comes first, so it bounds all later work."""
    extra_word_count = _count_words(answer) - max(map(_count_words, golds))
    if extra_word_count > _MAX_EXTRA_WORDS_AFTER_RESTATEMENT:
        return False
    verdicts = {CANONICAL_FORMS.get(gold.strip(" .!").lower()) for gold in golds}
    if verdicts <= {"yes", "no"}:
        return _extract_yes_no(answer) in verdicts
    if len(question.split()) > 3:
        answer = re.sub(rf"(?i)^\W*{re.escape(question.strip(' ?？'))} *(?:[?？:]|$)", "", answer)
    question_tokens, tokens = tokenize(question), tokenize(answer)
    question_terms, words = set(get_content_words(question_tokens)), [token.text for token in tokens]
    topic = question_terms - _QUESTION_WORDS
    opening = takewhile(lambda word: word != ".", words[: len(topic) + 6])
    restates_question = topic and len(topic.intersection(opening)) >= 0.6 * len(topic)
    word_limit = _MAX_EXTRA_WORDS_IN_THREE_SENTENCES if words[:-1].count(".") < 3 else _MAX_EXTRA_WORDS
    if not restates_question and extra_word_count > word_limit:
        return False
    gold_variants = [
        variant for gold in golds for variant in map(tokenize, _get_gold_variants(gold)) if get_content_words(variant)
    ]
    known_words = question_terms.union(*map(get_content_words, gold_variants))
    allows_list = bool(re.search(r"(?i)\b(?:are|were|some|all)\b", question) or re.search(r"\binclud", answer))
    is_past_tense = bool(re.search(r"(?i)\b(?:was|were|did)\b", question))
    for gold in gold_variants:
        gold_words = set(get_content_words(gold))
        numbers = {token.text for token in gold if token.is_number}
        is_numeric = numbers and gold_words - numbers <= MONTHS.keys() | UNITS.keys()
        if is_numeric:
            spans = find_numeric_matches(tokens, gold, question_terms, is_past_tense)
        else:
            spans = find_phrase_matches(tokens, gold, question_terms)
        for start, end in spans:
            if gold_words <= question_terms and not is_selected_from_question(
                [token.text for token in question_tokens], words, gold_words, start, end
            ):
                continue
            if not is_negated(words, start, end) and not is_one_of_candidates(
                tokens, start, end, known_words, allows_list
            ):
                return True
    return False


def grade(question: str, answer: str, golds: Sequence[str] | str) -> Grade:
    """Grade an answer by rules, with no model.

    Args:
        question: The question. An answer that only echoes it is incorrect.
        answer: The answer to grade.
        golds: The acceptable answers, any one of which is sufficient.
    """
    golds = [gold for gold in ([golds] if isinstance(golds, str) else golds) if gold.strip()]
    answer = _CITATION.sub("", answer).strip()
    if not answer or not golds:
        return Grade(correct=False, exact=False, f1=0.0)
    answer_words, gold_word_lists = _normalize_like_squad(answer), [_normalize_like_squad(gold) for gold in golds]
    is_identical = any(answer.casefold().rstrip(".") == gold.strip().casefold().rstrip(".") for gold in golds)
    counts = Counter(answer_words)
    f1 = max(2 * (counts & Counter(gold)).total() / (len(answer_words) + len(gold) or 1) for gold in gold_word_lists)
    exact = is_identical or (bool(answer_words) and answer_words in gold_word_lists)
    return Grade(
        correct=is_identical or _states_gold_answer(question, answer, golds), exact=exact, f1=1.0 if exact else f1
    )

"""Finds the spans of an answer that match a gold answer. A span is a pair of token indices."""

import re
from collections.abc import Iterator

from jb.study.grading.normalization import (
    CJK,
    MONTHS,
    SEPARATORS,
    UNITS,
    Token,
    get_content_words,
    parse_word_set,
)

_GENERIC_NOUNS = parse_word_set("""ocean sea river lake mountain mount island city county state street road avenue
    university college school company inc ltd corporation party church museum hotel station airport park building war
    act empire""")
_WEEKDAYS = parse_word_set("monday tuesday wednesday thursday friday saturday sunday")
_ESSENTIAL_WORDS = parse_word_set("not no non north south east west new i ii iii iv v vi vii viii ix x").union(
    MONTHS, _WEEKDAYS
)


def find_sequence(words: list[str], sequence: list[str]) -> Iterator[tuple[int, int]]:
    return (
        (start, start + len(sequence))
        for start in range(len(words))
        if sequence and words[start : start + len(sequence)] == sequence
    )


def find_numeric_matches(
    answer: list[Token], gold: list[Token], question_terms: set[str], is_past_tense: bool
) -> Iterator[tuple[int, int]]:
    """Spans that give a gold number or date, in order and in no other unit. A past event may be given by its year."""
    words = [token.text for token in answer]
    units = set(get_content_words(gold)) & UNITS.keys()
    value_words = [word for word in get_content_words(gold) if word not in units]
    spans = [
        *find_sequence(words, value_words),
        *find_sequence(words, [token.text for token in gold if token.text != "."]),
    ]
    if len(value_words) == 2:
        spans += find_sequence(words, [value_words[0], "and", value_words[1]])
    if len(value_words) == 3 and value_words[1] in MONTHS:
        spans += [
            (start, end)
            for start, end in find_sequence(words, value_words[:2])
            if not any(token.is_number for token in answer[end : end + 1])
        ]
    if (
        len(value_words) > 1
        and value_words[-2] in MONTHS
        and ("year" in question_terms or (is_past_tense and MONTHS.keys().isdisjoint(words)))
    ):
        spans += find_sequence(words, value_words[-1:])
    for start, end in spans:
        answer_units = set(words[max(start - 1, 0) : end + 1]) & UNITS.keys()
        if not units or not answer_units or units & answer_units:
            yield start, end


def find_phrase_matches(answer: list[Token], gold: list[Token], question_terms: set[str]) -> Iterator[tuple[int, int]]:
    """Spans that give the gold's words close together, or enough of them with no substitute for the rest."""
    gold_words = [word.replace("isnot", "not") for word in get_content_words(gold)]
    words = [token.text.replace("isnot", "not") for token in answer]
    gold_adjacency = [token.follows_content_word for token in gold if token.text not in SEPARATORS]
    if re.search(f"[{CJK}]", "".join(gold_words)):
        yield from find_sequence(words, gold_words)
        yield from find_sequence(words, [token.text for token in gold if token.text != "."])
        return
    for size in range(1, len(gold_words) + 2):
        yield from (
            (start, start + size)
            for start in range(len(words))
            if "".join(words[start : start + size]) == "".join(gold_words)
        )
    required_words = set(gold_words) - question_terms or set(gold_words)
    essential_words = {
        token.text for token in gold if token.is_number or token.text in _ESSENTIAL_WORDS
    } & required_words
    if essential_words & MONTHS.keys() and not _WEEKDAYS.intersection(words):
        essential_words -= _WEEKDAYS
    is_enumeration = any(token.text == "and" for token in gold)
    is_name = all(token.is_capitalized for token in gold if token.text != ".")

    def is_conflicting_word(index: int) -> bool:
        if (
            not 0 <= index < len(words)
            or words[index] in SEPARATORS
            or any(word.startswith(words[index]) for word in gold_words)
        ):
            return False
        return (answer[index].is_capitalized or not is_name) and (
            words[index] not in question_terms or required_words <= question_terms or is_name
        )

    for start in (start for start, word in enumerate(words) if word in required_words):
        match_indices = [
            index for index in range(start, min(start + len(gold) + 4, len(words))) if words[index] in required_words
        ]
        matched_words, end = {words[index] for index in match_indices}, match_indices[-1] + 1
        gold_indices = [index for index, word in enumerate(gold_words) if word in matched_words]
        is_substituted = (
            gold_indices[0] > 0 and answer[start].follows_content_word and is_conflicting_word(start - 1)
        ) or (
            gold_indices[-1] < len(gold_words) - 1
            and is_conflicting_word(end)
            and (answer[end].follows_content_word or not gold_adjacency[gold_indices[-1] + 1])
        )
        if (
            is_name
            and any(word in ("and", "or") for word in words[start:end])
            and any(map(is_conflicting_word, range(start, end)))
        ):
            continue
        if is_name:
            is_sufficient = (
                gold_words[-1] in matched_words
                or required_words - matched_words <= _GENERIC_NOUNS
                or len(matched_words) >= 0.6 * len(required_words)
            )
            is_sufficient = is_sufficient and (
                answer[start].is_capitalized or not any(token.is_capitalized for token in answer)
            )
        else:
            is_sufficient = len(matched_words) >= (0.75 if is_enumeration else 0.5) * len(required_words)
        if matched_words == required_words or (
            is_sufficient and essential_words <= matched_words and matched_words - _GENERIC_NOUNS and not is_substituted
        ):
            yield start, end

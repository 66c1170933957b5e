"""Decides whether a matching span is asserted, rather than negated, listed as a candidate or echoed."""

from jb.study.grading.matching import find_sequence
from jb.study.grading.normalization import (
    MONTHS,
    SEPARATORS,
    UNITS,
    Token,
)


def is_negated(words: list[str], start: int, end: int) -> bool:
    """Whether the span follows "not" or is followed by "is not"."""
    preceding_words = words[max(start - 2, 0) : start]
    follows_negation = bool({"not", "isnot"} & set(preceding_words)) and preceding_words[-1] not in {
        ",",
        ".",
        "and",
        "but",
        "sondern",
    }
    return follows_negation or words[end : end + 1] == ["isnot"]


def is_one_of_candidates(answer: list[Token], start: int, end: int, known_words: set[str], allows_list: bool) -> bool:
    """Whether the span is one candidate among others. `allows_list` permits "and" but never "or"."""
    alternatives: list[Token] = []
    conjunctions: set[str] = set()
    units = {token.text for token in answer[start : end + 1]} & UNITS.keys()
    for side in (answer[end:], answer[:start][::-1]):
        item: list[Token] = []
        separators: set[str] = set()
        for token in [*side, Token(".")]:
            if token.text not in SEPARATORS and len(item) < 3:
                item.append(token)
                continue
            is_unit_conversion = units and {word.text for word in item} & UNITS.keys() - units
            if item and separators and not is_unit_conversion and item[0].text not in known_words:
                alternatives.append(item[0])
                conjunctions |= separators
            if token.text not in SEPARATORS - {"."} or (len(item) == 3 and not separators):
                break
            separators, item = {token.text} | (set() if item else separators), []
    similar_count = sum(
        alternative.is_number or alternative.text in MONTHS
        if answer[start].is_number
        else alternative.is_capitalized and answer[start].is_capitalized
        for alternative in alternatives
    )
    is_bare_list = len(answer) <= 2 * len(alternatives) + 3
    if "or" in conjunctions:
        return similar_count >= 1 or len(alternatives) >= 2 or (bool(alternatives) and is_bare_list)
    limit = 2 if answer[start].is_number or (is_bare_list and "and" in conjunctions) else 3
    return not allows_list and (similar_count >= limit or (is_bare_list and len(alternatives) >= 3))


def is_selected_from_question(
    question_words: list[str], words: list[str], gold: set[str], start: int, end: int
) -> bool:
    """For a gold that the question contains: whether the span selects it, rather than echoing the question."""
    for index in (
        index for conjunction in ("or", "and") for index, word in enumerate(question_words) if word == conjunction
    ):
        left_option, right_option = (
            set([word for word in question_words[:index] if word != ","][-1:]),
            set(question_words[index + 1 : index + 3]),
        )
        if left_option <= gold:
            other_options = right_option - gold - SEPARATORS
        elif right_option & gold:
            other_options = left_option - gold - SEPARATORS
        else:
            continue
        if other_options:
            following_words = words[end : end + 4]
            is_paired = (
                following_words
                and following_words[0] in SEPARATORS - {"."}
                and other_options & set(following_words)
                and "not" not in following_words
            )
            return not is_paired and all(
                is_negated(words, index, index + 1) for index in range(end) if words[index] in other_options
            )
    for match_start, match_end in find_sequence(question_words, words[start:end]):
        if match_end < len(question_words) and question_words[match_end] != ".":
            if words[end : end + 1] == [question_words[match_end]]:
                return False
        elif start and words[max(start - 2, 0) : start] == question_words[max(match_start - 2, 0) : match_start]:
            return False
    return True

"""Finds the words that name a secret, and resolves the ambiguous ones by their context."""

import re
from functools import cache
from itertools import batched
from operator import itemgetter
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, BytesAhoCorasick, Implementation

from jb.vault.redaction import lexicon, rules
from jb.vault.redaction.rules import Rule
from jb.vault.redaction.spans import PLACEHOLDER, Span, TextView, fold_words

MIN_COMPOUND_LABEL_LENGTH = 7
CONTEXT_DISTANCE = 50
QUESTION_DISTANCE = 200
MAX_UNCHECKED_LABELS = 10_000
DENSITY_BATCH_SIZE = 256
MIN_CHARACTERS_PER_LABEL = 24

type AutomatonMatch = tuple[int, int, int]  # the index of the pattern, the start and the end

_LABELS = {
    rules.PASSWORD: lexicon.PASSWORD_LABELS,
    rules.PASSPHRASE: lexicon.PASSPHRASE_LABELS,
    rules.ONE_WORD_PASSWORD: lexicon.PASSWORD_ABBREVIATIONS,
    rules.PASSWORD_NOUN: lexicon.PASSWORD_NOUNS,
    rules.NETWORK: lexicon.NETWORK_LABELS,
    rules.LOGIN: lexicon.LOGIN_LABELS,
    rules.QUESTION: lexicon.QUESTION_LABELS,
    rules.ANSWER: lexicon.ANSWER_LABELS,
    rules.KEY_NOUN: lexicon.KEY_NOUNS,
    rules.PIN: lexicon.PIN_LABELS,
    rules.CARD_CODE: lexicon.CARD_CODE_LABELS,
    rules.CODE_NOUN: lexicon.CODE_NOUNS,
    rules.LOCK_CODE: lexicon.COMBINATION_LOCK_LABELS,
    rules.LOCK: lexicon.LOCK_LABELS,
    rules.RECOVERY: lexicon.RECOVERY_LABELS,
    rules.SEED: lexicon.SEED_LABELS,
    rules.ACCOUNT: lexicon.ACCOUNT_LABELS,
    rules.PHONE: lexicon.PHONE_LABELS,
    rules.USER: lexicon.USER_LABELS,
    rules.PUBLIC: lexicon.PUBLIC_LABELS,
} | rules.COMMANDS
# A qualifier and a noun written as one word: apiKey, dbpass, Türcode.
_COMPOUNDS = (
    (lexicon.KEY_QUALIFIERS, "key token secret schlüssel sleutel", rules.KEY_VARIABLE),
    (lexicon.PASSWORD_QUALIFIERS, "pass pw pwd", rules.ONE_WORD_PASSWORD),
    (lexicon.LOCK_WORDS, "code kod koden kode koodi", rules.LOCK_CODE),
)


def _fold_entries(entries: str) -> frozenset[bytes]:
    return frozenset(fold_words(entry) for entry in entries.split() if max(entry) <= "\xff")


_KEY_QUALIFIERS = _fold_entries(lexicon.KEY_QUALIFIERS)
_LICENCE_QUALIFIERS = _fold_entries("activation licence license product registration aktivierungs lizenz")
_PASSWORD_QUALIFIERS = _fold_entries(lexicon.PASSWORD_QUALIFIERS)
_NETWORK_WORDS = _fold_entries(f"{lexicon.NETWORK_LABELS} wi fi ssid wpa wep netzwerk wireless")
_NETWORK_LABEL = re.compile(b"wi ?fi|wlan|ssid")
_LOCK_WORDS = _fold_entries(lexicon.LOCK_WORDS)
_QUESTION_LABEL = re.compile(b"|".join(sorted(_fold_entries(lexicon.QUESTION_LABELS))))
_FOLLOWING_QUALIFIER = re.compile(rb" (?:d[aeio]?l? )?([a-z]+)")
_CLAUSE_START = re.compile(
    r"""(?:\A|[\n,;:|/(\[{.?&>]|(?<!\w)-|\d |\b(?i:the|my|our|der|le|el|la|il|de|o) )[ *"'`]{0,8}\Z"""
)
_CODE_FOLLOWS = re.compile(rf"\W{{0,4}}(?:(?:is|ist|est|es) )?\d| (?:{'|'.join(lexicon.PREPOSITIONS.split())}) ")
# These labels are common words. Most occurrences are rejected here, because their values need a digit or a sign.
_NUMERIC_RULES = frozenset((rules.CODE_NOUN, rules.LOCK, rules.ACCOUNT, rules.PHONE, rules.LOGIN, rules.USER))
_PLAIN_SENTENCE = re.compile(r"[^\d:=|/\n.!?]{0,70}+(?:[.!?](?:\s+[^\W\d]|\s*\Z)|[^\d:=|/\n.!?])")


class Label(NamedTuple):
    """An occurrence of a label."""

    start: int
    end: int
    rule: Rule


class _Automata(NamedTuple):
    latin: BytesAhoCorasick
    latin_labels: list[Label]  # with offsets into each pattern
    other: AhoCorasick
    other_rules: list[Rule]


@cache
def _build_automata() -> _Automata:
    latin: dict[bytes, Label] = {}
    other: dict[str, Rule] = {}
    for qualifiers, nouns, rule in _COMPOUNDS:
        for compound in (first + last for first in _fold_entries(qualifiers) for last in _fold_entries(nouns)):
            latin[compound + b" "] = Label(0, len(compound), rule)
    for rule, entries in _LABELS.items():
        for entry in entries.split():
            stem = fold_words(entry.removesuffix("*"))
            if max(entry) > "\xff":
                other[entry.removesuffix("*").replace("_", " ")] = rule
                continue
            prefix = b" " if len(stem) < MIN_COMPOUND_LABEL_LENGTH or b" " in stem[:3] else b""
            for suffix in [b""] if entry.endswith("*") else [b" ", b"s "]:
                latin[prefix + stem + suffix] = Label(len(prefix), len(prefix + stem + suffix.rstrip()), rule)
    latin_automaton = BytesAhoCorasick(list(latin), implementation=Implementation.DFA)
    return _Automata(latin_automaton, list(latin.values()), AhoCorasick(other), list(other.values()))


def find_labels(view: TextView) -> tuple[list[Label], list[Span]]:
    """Return the labels in order, and the regions that have too many labels to read them one by one.

    A label that is a part of a longer label or of a secret's placeholder is left out.
    """
    automata = _build_automata()
    text = view.text
    latin_matches = automata.latin.find_matches_as_indexes(b" " + view.words + b" ", overlapping=True)
    if not latin_matches and not view.has_other_scripts:
        return [], []
    latin_matches, dense_regions = _remove_dense_matches(latin_matches)
    matches = []
    for index, offset, _ in latin_matches:
        start, end, rule = automata.latin_labels[index]
        matches.append((offset + start - 1, start - end, rule))
    if view.has_other_scripts:
        lowercase = text.replace("İ", "I").lower()  # the one letter that becomes two
        other_matches, other_regions = _remove_dense_matches(automata.other.find_matches_as_indexes(lowercase))
        matches += [(start, start - end, automata.other_rules[index]) for index, start, end in other_matches]
        dense_regions += other_regions
    matches.sort(key=itemgetter(0, 1))
    labels = []
    previous_end = 0
    for start, negative_length, rule in matches:
        end = start - negative_length
        while end < start + 30 and text[end : end + 1].islower():  # an inflection
            end += 1
        if end <= previous_end or (not rule.argument and PLACEHOLDER.match(text, start - 1)):
            continue
        previous_end = end
        if rule in _NUMERIC_RULES and _PLAIN_SENTENCE.match(text, end):
            continue
        if resolve_rule := _RESOLVERS.get(rule):
            rule = resolve_rule(view, start, end)
        if rule is not rules.PUBLIC and not (rule is rules.KEY_NOUN and _PLAIN_SENTENCE.match(text, end)):
            labels.append(Label(start, end, rule))
    return labels, dense_regions


def _remove_dense_matches(matches: list[AutomatonMatch]) -> tuple[list[AutomatonMatch], list[Span]]:
    """Bound the work on a text that consists of labels. The caller redacts the returned regions whole."""
    if len(matches) <= MAX_UNCHECKED_LABELS:
        return matches, []
    sparse_matches: list[AutomatonMatch] = []
    regions = []
    for batch in batched(matches, DENSITY_BATCH_SIZE, strict=False):
        start, end = batch[0][1], batch[-1][1] - 1
        if len(batch) == DENSITY_BATCH_SIZE and end - start < DENSITY_BATCH_SIZE * MIN_CHARACTERS_PER_LABEL:
            regions.append(Span(start, end, "PASSWORD"))
            sparse_matches.append(batch[-1])
        else:
            sparse_matches += batch
    return sparse_matches, regions


def _get_qualifiers(view: TextView, start: int, end: int) -> list[bytes]:
    """Return the word before a noun and, as in `clé wifi` or `chave de acesso`, the word after it."""
    qualifiers = view.words[max(0, start - 16) : start].rpartition(b"   ")[2].split()[-1:]
    if following := _FOLLOWING_QUALIFIER.match(view.words, end, end + 20):
        qualifiers.append(following[1])
    return qualifiers


def _starts_clause(view: TextView, start: int) -> bool:
    return _CLAUSE_START.search(view.text, max(0, start - 12), start) is not None


def _resolve_password_noun(view: TextView, start: int, end: int) -> Rule:
    """`wifi pass` and `DB_PASS` name a password, `pass` alone may, and `ski pass` does not."""
    if view.text[start:end].isupper() or not _PASSWORD_QUALIFIERS.isdisjoint(_get_qualifiers(view, start, end)):
        return rules.ONE_WORD_PASSWORD
    return rules.PASSWORD_NOUN if _starts_clause(view, start) else rules.LOGIN


def _resolve_key_noun(view: TextView, start: int, end: int) -> Rule:
    qualifiers = _get_qualifiers(view, start, end)
    noun = view.text[start:end]
    if not _NETWORK_WORDS.isdisjoint(qualifiers) or qualifiers[:1] == [b"network"]:
        return rules.ONE_WORD_PASSWORD
    if not _KEY_QUALIFIERS.isdisjoint(qualifiers) or noun.lower() in ("secret", "secrets", "bearer") or noun == "TOKEN":
        return rules.KEY_VARIABLE if view.text[start - 1 : start] == "_" else rules.KEY
    if _NETWORK_LABEL.search(view.words, max(0, start - CONTEXT_DISTANCE), start) and _starts_clause(view, start):
        return rules.PASSWORD_NOUN
    return rules.KEY_NOUN


def _resolve_code_noun(view: TextView, start: int, end: int) -> Rule:
    qualifiers = _get_qualifiers(view, start, end)
    if not _NETWORK_WORDS.isdisjoint(qualifiers):
        return rules.ONE_WORD_PASSWORD
    if not _LICENCE_QUALIFIERS.isdisjoint(qualifiers):
        return rules.KEY_NOUN
    if not _LOCK_WORDS.isdisjoint(view.words[max(0, start - CONTEXT_DISTANCE) : end + CONTEXT_DISTANCE].split()):
        return rules.LOCK_CODE
    return rules.CODE_NOUN if _CODE_FOLLOWS.match(view.text, end) and _starts_clause(view, start) else rules.PUBLIC


def _resolve_answer(view: TextView, start: int, end: int) -> Rule:
    has_question = _QUESTION_LABEL.search(view.words, max(0, start - QUESTION_DISTANCE), end + CONTEXT_DISTANCE)
    return rules.ANSWER if has_question else rules.PUBLIC


_RESOLVERS = {
    rules.PASSWORD_NOUN: _resolve_password_noun,
    rules.KEY_NOUN: _resolve_key_noun,
    rules.CODE_NOUN: _resolve_code_noun,
    rules.ANSWER: _resolve_answer,
}

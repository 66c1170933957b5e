"""Wallet seed phrases, found by the BIP-39 word lists."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

lazy from mnemonic import Mnemonic

from jb.vault.redaction.spans import Span, TextView, fold_words
from jb.vault.redaction.values import PROSE_WORDS

MIN_SEED_WORDS = 12
MAX_PROSE_WORDS = 3
SAMPLE_STEP = 3
LANGUAGES = ("english", "french", "spanish", "italian", "portuguese", "czech")

_WORD = re.compile(rb"[^ ]+")
_SEPARATOR = re.compile(r"(?![.!?:])[\W\d]{1,20}")
_SAMPLE_MATCH = re.compile(b"\1(?=\1\1|\1\0\1|\0\1\1)")  # over one byte per sampled word: 1 if it is listed


def find_seed_phrases(view: TextView) -> Iterator[Span]:
    """Yield runs of 12 or more BIP-39 words, of which one in 12 may be mistyped.

    Only spaces, commas, numbers and the markup of lists and tables may separate the words.
    """
    words = view.words.split()
    if len(words) < MIN_SEED_WORDS:
        return
    is_listed = _load_seed_words().__contains__
    matches: list[re.Match[bytes]] = []
    checked_count = 0
    for sample in _SAMPLE_MATCH.finditer(bytes(map(is_listed, words[::SAMPLE_STEP]))):
        index = sample.start() * SAMPLE_STEP
        first = max(checked_count, index - 2 * SAMPLE_STEP + 1)
        checked_count = index + 1
        if not is_listed(words[index + 1]) and not is_listed(words[index + 2]):  # every window below has both
            continue
        flags = bytes(map(is_listed, words[first : index + MIN_SEED_WORDS]))
        if flags.count(1) < MIN_SEED_WORDS - 1:
            continue
        for offset in range(checked_count - first):
            window = slice(first + offset, first + offset + MIN_SEED_WORDS)
            if flags.count(1, offset, offset + MIN_SEED_WORDS) >= MIN_SEED_WORDS - 1 and _is_varied(words[window]):
                matches = matches or list(_WORD.finditer(view.words))
                phrase = matches[window]
                if all(_SEPARATOR.fullmatch(view.text, left.end(), right.start()) for left, right in pairwise(phrase)):
                    yield Span(phrase[0].start(), phrase[-1].end(), "PASSWORD")


def _is_varied(words: list[bytes]) -> bool:
    if len(words) < MIN_SEED_WORDS or len(set(words)) < MIN_SEED_WORDS - 2 or min(map(len, words)) < 3:
        return False
    return sum(1 for word in words if word.decode("latin-1") in PROSE_WORDS) <= MAX_PROSE_WORDS


@cache
def _load_seed_words() -> frozenset[bytes]:
    words = " ".join(word for language in LANGUAGES for word in Mnemonic(language).wordlist)
    return frozenset(fold_words(unicodedata.normalize("NFC", words)).split())

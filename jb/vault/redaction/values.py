"""Classifies a candidate value by its appearance, from a reference or prose up to a random token."""

import re
from enum import IntEnum

from jb.vault.redaction import lexicon

MIN_STRONG_LENGTH = 8
MIN_RANDOM_LENGTH = 12
MAX_MEAN_RUN_LENGTH = 3.4  # random text has 2.1 (base 62, hex) to 3.2 (base 32); identifiers have 4 or more
MAX_CLASSIFIED_LENGTH = 300


class Appearance(IntEnum):
    """How much a value looks like a secret."""

    REFERENCE = 0  # a placeholder, variable, link, path, date or code
    PROSE = 1  # stored, weak, siehe
    WORD = 2  # swordfish
    LONG_WORD = 3  # purplemonkeydish
    MIXED = 4  # hunter2
    STRONG = 5  # Hazel!2291
    RANDOM = 6  # 9f8e7d6c5b4a3928


CONJUNCTIONS = frozenset(lexicon.CONJUNCTIONS.split())
PROSE_WORDS = CONJUNCTIONS | frozenset(
    f"{lexicon.PROSE_WORDS} {lexicon.ADJECTIVES} {lexicon.ADVERBS} {lexicon.COPULAS}".split()
)
_IDENTIFIER_WORDS = frozenset(lexicon.IDENTIFIER_WORDS.split())

UNIT = re.compile(
    r" ?(?:[%€$£°]|(?:[kcm]?m|k?g|[kmgt]b|[km]?hz|mah|rpm|px|ms|eur|euros?|usd|gbp|chf|kr|zł|dollars|pounds|digits"
    r"|times|people|points|tokens|steps|miles|years|days|hours|minutes)\b)",
    re.I,
)
_REFERENCE = re.compile(
    r"""\[(?:[A-Z_]{3,11}|[A-Z]+_[0-9a-f]+)(?:\].*)?                                    # one of our placeholders
      | (?:\$[{(]|\{\{|<\w).* | \$[A-Z_]+\d? | \$[a-z_:]+ | [%{\[].*[%}\]] | ![a-z]+    # a template or a variable
      | (?i:[x*•.…_\#?-]+ | (?:[a-z\d]+[_-]){1,3}(?:x{3,}|\*{3,}|\.\.\.|…))             # a masked value
      | (?i:(?:your|insert|replace|enter)[a-z_-]+)                                      # an instruction
      | (?i:(?:[a-z]+[_-])*(?:password|passwd|secret|token|key|pass|pwd?)(?:[_-][a-z]+)*) | id_\w+ | Sec\w+Str(?:ing)?
      | [a-z]+(?:Password|Secret|Token|Key) | [A-Z]+(?:_[A-Z]+)+                        # the name of a variable
      | \w+://.* | (?:~|\.{0,2})/[\w.-]+/[\w./-]* | [A-Z]:\\.* | [\w.+-]+@[\w.-]+\.[a-z]+  # a URL, path or address
      | [A-Za-z_][\w.]*[(\[](?:["'].*|[A-Za-z_., ()\[\]]*(?:(?<=[(\[])\d{1,3}[)\]]?)?)  # a call or a subscript
      | (?=.*(?i:pass|pwd|secret|token|key|env|conf|\.[a-z]{2,4}\Z))[a-z_]+(?:\.[A-Za-z_]+)+  # an attribute or a file
      | !?\[\[.* | !?\[[^\]]*\]\(.* | --?[a-z-]+ | \#[a-z/-]+                           # a link, an option or a tag
      | \d{4}-\d\d(?:-\d\d\S*)? | \d\d?[./]\d\d?[./]\d{2,4} | \d\d?:\d\d                # a date or a time
      | v?\d+(?:\.\d+)+ | [€$£][\d.,]+ | \d+% | \W*                                     # a version or an amount
    """,
    re.X,
)
_TECHNICAL_TERM = re.compile(
    r"""(?:(?:(?:sha|md|aes|rsa|ed|argon|pbkdf|wpa|oauth|fido|base|utf|tls|[hre]s|x|ipv|win|windows|iphone|ios|gpt|v|q|rfc
        |iso|cve)-?\d[\d-]*(?:id)? | \d{1,4}\+?(?:-?[a-z]{1,2}|-[a-z]+|-\d{1,3})? | psk|hmac|gcm|personal|enterprise)
      (?:[/-](?=\w)|\Z)){1,4}""",
    re.X | re.I,
)
_WORDS = re.compile(r"[^\W\d_]+(?:['’/-][^\W\d_]+)?")
_PARTICIPLE = re.compile(r"\w{2,9}[^e]ed|\w{3,9}ée?s?")
_SYMBOL = re.compile(r"[!@#$%^&*?+~]")
_CHARACTER_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]{1,4}(?![a-z])|[A-Z]|\d{1,4}")
_NUMBERED_PHRASE = re.compile(r"(?:[^\W\d_]{3,}[.-]){2,}\d+|[^\W\d_]{4,}\d{2,4}")
_PREVIOUS_WORD = re.compile(r"(?<![^\W_])([^\W_]++)(?: (?:number|no\.?|nr\.?|is|was|name))?[\W_]{0,6}\Z")


def classify_value(value: str) -> Appearance:
    """Return the appearance of `value`, which is one token without surrounding quotes."""
    value = value[:MAX_CLASSIFIED_LENGTH]
    word = value.rstrip("!?").lower()
    if word in PROSE_WORDS:
        return Appearance.PROSE
    if _REFERENCE.fullmatch(value):
        return Appearance.REFERENCE
    if word.isdigit():
        return _classify_number(word)
    if _TECHNICAL_TERM.fullmatch(word):
        return Appearance.PROSE
    if len(value) >= MIN_RANDOM_LENGTH and is_random(value):
        return Appearance.RANDOM
    if _WORDS.fullmatch(word):
        if _PARTICIPLE.fullmatch(word) or PROSE_WORDS.issuperset(re.split("[/-]", word)):
            return Appearance.PROSE
        return Appearance.LONG_WORD if len(word) >= 12 else Appearance.WORD
    if len(value) < 5:
        return Appearance.WORD
    return Appearance.STRONG if _is_strong(value) else Appearance.MIXED


def _classify_number(digits: str) -> Appearance:
    if len(digits) < 4:
        return Appearance.PROSE
    if len(digits) == 4 and digits.startswith(("19", "20")):
        return Appearance.WORD
    return Appearance.RANDOM if len(digits) >= 16 else Appearance.MIXED


def _is_strong(value: str) -> bool:
    if len(value) < MIN_STRONG_LENGTH or not any(map(str.isdigit, value)) or not any(map(str.isalpha, value)):
        return False
    has_both_cases = value != value.lower() and value != value.upper()
    return has_both_cases or bool(_SYMBOL.search(value) or _NUMBERED_PHRASE.fullmatch(value))


def is_random(value: str) -> bool:
    """Return whether `value` changes between letter cases and digits as often as generated text does."""
    runs = _CHARACTER_RUN.findall(value[:MAX_CLASSIFIED_LENGTH])
    length = sum(map(len, runs))
    boundary_count = len(runs) - len(re.findall(r"[\W_]+", value[:MAX_CLASSIFIED_LENGTH])) / 2
    return length >= MIN_RANDOM_LENGTH and length <= MAX_MEAN_RUN_LENGTH * boundary_count


def has_public_context(text: str, start: int) -> bool:
    """Return whether the word before `text[start]` names an identifier, such as `commit` or `order`."""
    previous_word = _PREVIOUS_WORD.search(text, max(0, start - 30), start)
    word = previous_word[1] if previous_word else ""
    return word.lower() in _IDENTIFIER_WORDS or word.endswith("Id")

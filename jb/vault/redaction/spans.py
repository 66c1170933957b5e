"""What every detector shares: placeholders, spans, and byte views of a text that are fast to search."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

PLACEHOLDER = re.compile(r"\[(PRIVATE_KEY|KEY|PASSWORD|CARD|ACCOUNT|(?:EMAIL|PHONE|TERM)(?=_))(?:_[0-9a-f]{6,})?\]")
CONTACT_KINDS = ("EMAIL", "PHONE")


class Span(NamedTuple):
    """`text[start:end]` is replaced by a placeholder of this `kind`."""

    start: int
    end: int
    kind: str


def _build_table(translate: Callable[[str], str]) -> bytes:
    return "".join(translate(chr(code)) for code in range(256)).encode("latin-1")


def _fold_character(character: str) -> str:
    return unicodedata.normalize("NFD", character.lower())[0] if character.isalpha() else " "


def _classify_character(character: str) -> str:
    if character.isascii() and (character.isalnum() or character in "_-+/"):
        return "a"
    if character == "#":
        return "#"
    return "!" if character in "!$%&*@^" else " "


_WORD_TABLE = _build_table(_fold_character)
_SHAPE_TABLE = _build_table(_classify_character)
_DIGIT_TABLE = bytes.maketrans(b"+123456789", b"0" * 10)
_DIGIT_SEPARATORS = b" ()./-?"  # "?" stands for any character outside Latin-1, such as a non-breaking hyphen
# The first UTF-8 bytes of Latin Extended, Greek and Cyrillic letters, and of East Asian ones.
_OTHER_SCRIPT_BYTES = {*range(0xC4, 0xD5), *range(0xE3, 0xEE)}
_COMMON_BYTES = bytes(set(range(256)) - _OTHER_SCRIPT_BYTES)
_LONG_NUMBER = b"0" * 9


def fold_words(text: str) -> bytes:
    """Return one byte per character: a Latin-1 letter in lower case without its accent, otherwise a space."""
    return text.encode("latin-1", "replace").translate(_WORD_TABLE)


class TextView:
    """A text and its byte views. Detectors search a view and run regular expressions only at the matches.

    Attributes:
        text: The text, with a plain space for each no-break or thin space. Offsets are unchanged.
        words: The result of `fold_words`.
        shapes: One byte per character: `a` for a token character, `!` for a password symbol, otherwise a space.
        has_other_scripts: Whether the text has Greek, Cyrillic, East Asian or Latin letters outside Latin-1.
        has_long_number: Whether nine digits occur with only separators between them.
    """

    def __init__(self, text: str) -> None:
        if not text.isascii():
            text = text.replace("\u00a0", " ").replace("\u202f", " ").replace("\u2009", " ")
        encoded = text.encode("latin-1", "replace")
        self.text = text
        self.words = encoded.translate(_WORD_TABLE)
        self.shapes = encoded.translate(_SHAPE_TABLE)
        self.has_other_scripts = not text.isascii() and bool(text.encode().translate(None, _COMMON_BYTES))
        self.has_long_number = _LONG_NUMBER in encoded.translate(_DIGIT_TABLE, _DIGIT_SEPARATORS)

"""Turns text in any script into index terms. Notes and queries go through the same steps."""

import re
import unicodedata
from functools import lru_cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer
lazy import regex

MAX_TERM_BYTES = 60

# Each pattern starts with a literal or a character class, which `re` scans for much faster than for `\b`.
_NON_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")
_SHARP = re.compile(r"#(?<=\b[A-Za-z]#)(?![\w#^])")
_PLUS_PLUS = re.compile(r"\+\+(?<=\b[A-Za-z]\+\+)")
_LETTER_CASES = re.sub(rb"[^aA]", b" ", re.sub(rb"[a-z]", b"a", re.sub(rb"[A-Z]", b"A", bytes(range(256)))))
_HUMP = re.compile(rb"A(?:(?<=aA)|(?<=AA)aa)")  # In translated text: the C of invoiceCache, the S of HTTPServer.
_IDENTIFIER_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_UNSPACED_SCRIPTS = ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar")
_UNSPACED_RUN = "[" + "".join(rf"\p{{{script}}}" for script in _UNSPACED_SCRIPTS) + "ー]+"
_STEMMED_RUN = r"(?P<russian>\p{Cyrillic}+)|(?P<greek>\p{Greek}+)|(?P<arabic>\p{Arabic}+)"
# Accents and optional vowel points. The vowel signs of Indic scripts are alphabetic, and distinguish words.
_OPTIONAL_MARK = r"(?V1)[[\p{M}--\p{Alphabetic}][\p{M}&&[\u0300-\u06ff]]\u00ad\u0640\u200c\u200d]"


@lru_cache
def get_analyzer(language: str) -> TextAnalyzer:
    """Return the analyzer that stems `language`. Its input should come from `normalize_text`."""
    builder = TextAnalyzerBuilder(Tokenizer.simple())
    for token_filter in (Filter.remove_long(MAX_TERM_BYTES), Filter.lowercase(), Filter.stemmer(language)):
        builder = builder.filter(token_filter)
    return builder.build()


def extract_stems(text: str, language: str = "english") -> list[str]:
    """Return the index terms of `text`, in order."""
    return get_analyzer(language).analyze(normalize_text(text))


def normalize_text(text: str) -> str:
    """Return `text` without accents, with `C#` and `C++` spelled out, and with unspaced scripts segmented."""
    if not text.isascii():
        text = _NON_ASCII.sub(lambda run: _normalize_run(run[0]), text)
    if "#" in text:
        text = _SHARP.sub("sharp", text)
    if "++" in text:
        text = _PLUS_PLUS.sub("plusplus", text)
    return text


def split_identifiers(text: str) -> str:
    """Return the parts of the camelCase words in `text`: `refresh Invoice Cache` for `refreshInvoiceCache`."""
    cases = f"{text} ".encode("ascii", "replace").translate(_LETTER_CASES)
    identifiers = []
    end = 0
    while hump := _HUMP.search(cases, end):
        start = cases.rfind(b" ", 0, hump.start()) + 1
        end = cases.find(b" ", hump.start())
        if end - start < MAX_TERM_BYTES:
            identifiers.append(text[start:end])
    return " ".join(_IDENTIFIER_PART.findall(" ".join(identifiers)))


@lru_cache
def _get_latin_folder() -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.ascii_fold()).build()


@lru_cache(20_000)
def _normalize_run(run: str) -> str:
    run = run.encode(errors="replace").decode()  # tantivy rejects lone surrogates.
    run = regex.sub(r"[\p{S}\p{P}\p{Z}]", " ", run)  # NFKC would turn some symbols into letters, such as ™.
    run = regex.sub(_OPTIONAL_MARK, "", unicodedata.normalize("NFKC", run).casefold())
    run = regex.sub(_STEMMED_RUN, _stem_word, run)
    run = regex.sub(r"[\u0300-\u036f\u0653-\u0655]", "", unicodedata.normalize("NFD", run))
    run = "".join(_get_latin_folder().analyze(unicodedata.normalize("NFC", run)))  # ø, ł and ı do not decompose.
    return regex.sub(_UNSPACED_RUN, _segment_run, run)


def _stem_word(word: regex.Match[str]) -> str:
    return "".join(get_analyzer(str(word.lastgroup)).analyze(word[0].replace("ё", "е")))


def _segment_run(run: regex.Match[str]) -> str:
    """Return `a ab b bc c` for `abc`. In this order, the terms of a substring are consecutive."""
    text = run[0]
    terms = [text[0]]
    for index in range(1, len(text)):
        terms += [text[index - 1 : index + 1], text[index]]
    return f" {' '.join(terms)} "

"""Keywords, keyword overlap, title matching and language detection."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise

from jb.retrieval.analysis import extract_stems, get_analyzer, normalize_text
from jb.retrieval.dates import normalize_dates

_GERMAN = re.compile(r" (?:der|und|ist|das|nicht|mit|von|eine?|für|wird|den|im|zum?) ")
_SEPARATORS = bytes(code if chr(code).isalnum() or code > 127 else 32 for code in range(256))
_ENGLISH_STOP_WORDS = frozenset(
    """a about also am an and any are as at be been but by can could did do does for from had has have he her his
    how i if in into is it its many me much my of on or our s she should so than that the their them then there
    these they this those to us was we were what when where which who whom whose why will with would you your
    """.split()
)
_GERMAN_STOP_WORDS = frozenset(
    "der das den dem des ein eine einer und ist sind im von zu wer wie wo wann welche welcher welches wurde".split()
)
_NON_ENGLISH_STOP_WORDS = _GERMAN_STOP_WORDS | {
    *"die le la les est et un une du que qui el los las es por con il di che het een".split()
}
_STOP_WORDS = _ENGLISH_STOP_WORDS | _GERMAN_STOP_WORDS
GENERIC_KEYWORDS = frozenset(
    extract_stems(
        """accomplish achieve across activity add all anything currently daily diary doing done entry everything find
        get give go going got happen highlight jot journal list m make made note now off overview page please re recap
        record review right say show summarise summarize summary t tell thing up vault ve went work write written
        wrote"""
    )
)


def is_german(text: str) -> bool:
    return len(set(_GERMAN.findall(text, 0, 400))) >= 2


def is_english(text: str) -> bool:
    """Return whether `text` is mostly Latin script, with no more non-English stop words than English ones."""
    words = re.findall(r"[^\W\d_]+", text[:2000].lower())
    is_latin = sum(len(word) for word in words if max(word) < "\u0250") >= 0.7 * sum(map(len, words))
    return is_latin and sum(word in _NON_ENGLISH_STOP_WORDS for word in words) <= max(
        sum(word in _ENGLISH_STOP_WORDS for word in words), len(words) // 20
    )


@lru_cache(4096)
def extract_keywords(text: str, language: str = "english") -> frozenset[str]:
    """Return the stems of `text` without stop words."""
    words = re.findall(r"[0-9a-z\x80-\U0010ffff]+", normalize_text(text).lower())
    return frozenset(get_analyzer(language).analyze(" ".join(word for word in words if word not in _STOP_WORDS)))


def extract_topic_keywords(question: str) -> frozenset[str]:
    """Return the keywords that name a topic: none for "Summarize what I wrote"."""
    return extract_keywords(question) - GENERIC_KEYWORDS


@lru_cache(4096)
def extract_comparable_terms(text: str) -> frozenset[str]:
    """Return the keywords of `text` with dates normalized, for comparing an answer with its evidence."""
    return extract_keywords(normalize_dates(text))


def compute_overlap(part: str, whole: str) -> float:
    """Return the fraction of the keywords of `part` that occur in `whole`."""
    keywords = extract_keywords(part)
    return len(keywords & extract_keywords(whole)) / len(keywords) if keywords else 0.0


def has_number(words: Iterable[str]) -> bool:
    return any(character.isdigit() for word in words for character in word)


def create_title_matcher(text: str) -> Callable[[str], bool]:
    """Return a predicate that tests whether `text` mentions a note title, as a link or as plain words."""
    normalized = _normalize_phrase(text)
    return lambda title: _normalize_title(title) in normalized


def get_title_prefix(title: str) -> bytes:
    """Return the first two words of `title`. `extract_title_prefixes` yields them for a text that mentions it."""
    return b" ".join(_normalize_title(title).split()[:2])


def extract_title_prefixes(text: str) -> set[bytes]:
    normalized = _normalize_phrase(text).split()
    return {*normalized, *map(b" ".join, pairwise(normalized))}


def _normalize_phrase(text: str) -> bytes:
    return b" %b " % b" ".join(text.lower().encode(errors="replace").translate(_SEPARATORS).split())


@lru_cache(100_000)
def _normalize_title(title: str) -> bytes:
    return _normalize_phrase(re.sub(r" \([^()]*\)$", "", title))  # Mentions usually omit a parenthesized qualifier.


def get_top_terms(text: str, limit: int = 40) -> list[str]:
    """Return the `limit` most frequent words of `text`, without stop words."""
    words = Counter(word for word in re.findall(r"[^\W\d_]{2,12}", text[:5000].lower()) if word not in _STOP_WORDS)
    return [word for word, _ in words.most_common(limit)]

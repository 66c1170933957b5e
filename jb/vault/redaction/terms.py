"""The user's own terms, in clear or, after pickling, as keyed digests."""

import hmac
import re
import unicodedata
from collections.abc import Iterable, Iterator

from jb.vault.redaction.spans import PLACEHOLDER, Span, TextView

MIN_SUBSTRING_LENGTH = 6
_SEPARATORS = re.compile(r"[\s_-]+")


def normalize_term(term: str) -> str:
    """Return the form in which two spellings of `term` compare equal."""
    return _SEPARATORS.sub(" ", unicodedata.normalize("NFC", term).casefold()).strip()


class TermMatcher:
    """Finds `terms` in any letter case, with any spaces, underscores or hyphens between their words."""

    def __init__(self, terms: Iterable[str]) -> None:
        spellings = {unicodedata.normalize("NFC", term).strip() for term in terms}
        self.terms = sorted(filter(normalize_term, spellings), key=lambda term: (-len(term), term))
        alternatives = "|".join(map(_build_term_pattern, self.terms))
        self._pattern = re.compile(rf"{PLACEHOLDER.pattern}|(?P<term>{alternatives})", re.I)

    def find_terms(self, view: TextView) -> Iterator[Span]:
        """Yield each occurrence outside a placeholder."""
        if self.terms:
            yield from (Span(*match.span(), "TERM") for match in self._pattern.finditer(view.text) if match["term"])


class HashedTermMatcher:
    """Finds terms without storing them: it compares the digest of every substring that has a term's length."""

    def __init__(self, key: bytes, terms: Iterable[str]) -> None:
        normalized_terms = set(map(normalize_term, terms))
        self._key = key
        self._lengths = sorted(set(map(len, normalized_terms)))
        self.terms = sorted(map(self.hash_term, normalized_terms))

    def hash_term(self, normalized_term: str) -> bytes:
        """Return the keyed digest of `normalized_term`."""
        return hmac.digest(self._key, normalized_term.encode(), "sha256")

    def find_terms(self, view: TextView) -> Iterator[Span]:
        """Yield what a `TermMatcher` with the same terms would."""
        if not self._lengths:
            return
        text = normalize_term(view.text)
        digests = set(self.terms)
        substrings = {text[start : start + length] for length in self._lengths for start in range(len(text))}
        terms = {substring for substring in substrings if self.hash_term(substring) in digests}
        yield from TermMatcher(terms).find_terms(view)


def _build_term_pattern(term: str) -> str:
    """A long term matches inside a word too. A short one does not: `[TERM]ual` would reveal `Ann`."""
    words = _SEPARATORS.sub(" ", term).split()
    pattern = _SEPARATORS.pattern.join(map(re.escape, words)).replace("ss", "(?:ss|ß)")
    if len(term) >= MIN_SUBSTRING_LENGTH:
        return pattern
    return rf"(?<![a-z]){pattern}(?=s?(?![a-z]))"

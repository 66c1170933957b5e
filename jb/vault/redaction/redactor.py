"""Runs the detectors and writes the placeholders.

A secret becomes a bare label such as `[PASSWORD]`. A contact detail or one of the user's own terms becomes a label
with a keyed hash, such as `[EMAIL_3fa9c1]`: the same every time, and useless without the key.
"""

import hmac
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from jb.vault.redaction import contacts, formats, labelled, seeds
from jb.vault.redaction.spans import CONTACT_KINDS, PLACEHOLDER, Span, TextView
from jb.vault.redaction.terms import HashedTermMatcher, TermMatcher, normalize_term

MAX_PASSES = 3
SUFFIX_LENGTH = 6
LONG_SUFFIX_LENGTH = 12  # used after a collision
MAX_PLACEHOLDER_LENGTH = 20

# Each detector reads the output of the previous one. Secrets precede contacts, so `restore` never reveals a secret.
_DETECTORS = (
    formats.find_private_keys,
    formats.find_url_secrets,
    formats.find_account_numbers,
    seeds.find_seed_phrases,
    labelled.find_labelled_values,
    formats.find_tokens,
    formats.find_complex_passwords,
    contacts.find_emails,
    contacts.find_phone_numbers,
)

# Most tags, aliases and paths are too short and plain for any detector but that of labels.
_PLAIN_NAME = re.compile(r"(?:(?:[A-Z]?[a-z]{1,11}+|\d{1,4}+(?![ /-]\d))(?:[ /-]|\Z)){1,10}")

type Detector = Callable[[TextView], Iterable[Span]]
type Replacement = tuple[int, int, str]


class Segment(NamedTuple):
    """A part of the original text and the placeholder that replaces it, which is empty if the part is kept."""

    text: str
    placeholder: str


class Redactor:
    """Call it on text. The result has the same number of lines, and redacting it again changes nothing.

    A pickled or deep-copied instance holds no key, contact or term. It redacts the same secrets and terms, but it
    gives contacts other suffixes and cannot restore the contacts of the original.

    Args:
        key: The secret behind the suffixes of placeholders.
        terms: Words and phrases to replace by `[TERM_x]`.

    Attributes:
        load_contact: Called by `restore` with a reserved placeholder whose contact is unknown. It should redact the
            text that holds the contact.
    """

    def __init__(self, key: bytes, terms: Iterable[str] = ()) -> None:
        self._key = key
        self._term_matcher: TermMatcher | HashedTermMatcher = TermMatcher(terms)
        self._term_placeholders: dict[str, str] = {}  # after pickling: placeholder under the derived key -> original
        self._digests: dict[str, str] = {}  # by placeholder
        self._contacts: dict[str, str] = {}  # the first spelling, by placeholder
        self.load_contact: Callable[[str], None] | None = None

    def __call__(self, text: str) -> str:
        return self._apply_detectors(_normalize_text(text), [])

    def split_text(self, text: str) -> list[Segment]:
        """Return `text` (in Unicode form NFC) as consecutive segments, each either kept or replaced."""
        text = _normalize_text(text)
        history: list[list[Replacement]] = []
        self._apply_detectors(text, history)
        segments = []
        position = 0
        for start, end, placeholder in _map_to_original(len(text), history):
            segments += [Segment(text[position:start], ""), Segment(text[start:end], placeholder.rstrip("\n"))]
            position = end
        segments.append(Segment(text[position:], ""))
        return [segment for segment in segments if segment.text]

    def restore(self, text: str) -> str:
        """Put e-mail addresses and phone numbers back into `text`, for the user. Secrets and terms stay redacted."""
        return PLACEHOLDER.sub(self._restore_contact, text)

    def get_contact_digests(self, redacted_text: str) -> dict[str, str]:
        """Return the keyed digest behind each contact placeholder in `redacted_text` that this redactor assigned."""
        if "_" not in redacted_text:
            return {}
        matches = (match for match in PLACEHOLDER.finditer(redacted_text) if match[1] in CONTACT_KINDS)
        return {match[0]: self._digests[match[0]] for match in matches if match[0] in self._digests}

    def reserve_placeholder(self, placeholder: str, digest: str) -> bool:
        """Assign `placeholder` to a `digest` from `get_contact_digests`. Return False if it has another digest."""
        return self._digests.setdefault(placeholder, digest) == digest

    @property
    def fingerprint(self) -> str:
        """A digest of the key and the terms, for keys of cached redacted text."""
        return hmac.new(self._key, repr(self._term_matcher.terms).encode(), "sha256").hexdigest()

    def __getstate__(self) -> dict[str, Any]:
        if isinstance(self._term_matcher, HashedTermMatcher):
            sealed = Redactor(self._key)
            sealed._term_matcher, sealed._term_placeholders = self._term_matcher, self._term_placeholders
            return vars(sealed)
        sealed = Redactor(hmac.digest(self._key, b"derived key", "sha256"))
        terms = self._term_matcher.terms
        sealed._term_matcher = HashedTermMatcher(sealed._key, terms)
        sealed._term_placeholders = {
            sealed._get_placeholder("TERM", term): self._get_placeholder("TERM", term) for term in terms
        }
        return vars(sealed)

    def _apply_detectors(self, text: str, history: list[list[Replacement]]) -> str:
        """Run every detector until none finds more, and append each set of replacements to `history`."""
        detectors: tuple[Detector, ...] = _DETECTORS
        if _PLAIN_NAME.fullmatch(text):
            detectors = () if text.isalpha() else (labelled.find_labelled_values,)
        if self._term_matcher.terms:
            detectors += (self._term_matcher.find_terms,)
        if not detectors:
            return text
        view = TextView(text)
        unchanged_count = 0
        for detector in detectors * MAX_PASSES:
            if spans := list(detector(view)):
                history.append(list(self._build_replacements(text, spans)))
                text = _apply_replacements(text, history[-1])
                view = TextView(text)
                unchanged_count = 0
                continue
            unchanged_count += 1
            if unchanged_count == len(detectors):
                break
        return text

    def _build_replacements(self, text: str, spans: list[Span]) -> Iterator[Replacement]:
        merged: list[Span] = []
        if "[" in text:
            spans = [_include_placeholders(text, span) for span in spans]
        for span in sorted(spans):
            if merged and span.start < merged[-1].end:
                earlier = merged.pop()
                kind = span.kind if earlier.kind in CONTACT_KINDS else earlier.kind
                span = Span(earlier.start, max(earlier.end, span.end), kind)
            merged.append(span)
        for start, end, kind in merged:
            yield start, end, self._get_placeholder(kind, text[start:end]) + "\n" * text.count("\n", start, end)

    def _get_placeholder(self, kind: str, spelling: str) -> str:
        match kind:
            case "EMAIL":
                value = spelling.lower()
            case "PHONE":
                value = re.sub(r"\D", "", spelling)
            case "TERM":
                value = normalize_term(spelling)
            case _:
                return f"[{kind}]"
        digest = hmac.digest(self._key, f"{kind} {value}".encode(), "sha256").hex()[:LONG_SUFFIX_LENGTH]
        placeholder = f"[{kind}_{digest[:SUFFIX_LENGTH]}]"
        if not self.reserve_placeholder(placeholder, digest):
            placeholder = f"[{kind}_{digest}]"
            self.reserve_placeholder(placeholder, digest)
        if kind in CONTACT_KINDS:
            self._contacts.setdefault(placeholder, spelling)
        return self._term_placeholders.get(placeholder, placeholder)

    def _restore_contact(self, match: re.Match[str]) -> str:
        placeholder = match[0]
        is_reserved = match[1] in CONTACT_KINDS and placeholder in self._digests
        if is_reserved and placeholder not in self._contacts and self.load_contact:
            self.load_contact(placeholder)
        return self._contacts.get(placeholder, placeholder)


def _normalize_text(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())  # removes unpaired surrogates


def _include_placeholders(text: str, span: Span) -> Span:
    """Return `span`, extended so that neither end is inside a placeholder."""
    start, end, kind = span
    if placeholder := _find_placeholder(text, start):
        start = placeholder.start()
    if placeholder := _find_placeholder(text, end):
        end = placeholder.end()
    return Span(start, end, kind)


def _find_placeholder(text: str, offset: int) -> re.Match[str] | None:
    bracket = text.rfind("[", max(0, offset - MAX_PLACEHOLDER_LENGTH), offset)
    placeholder = PLACEHOLDER.match(text, bracket) if bracket >= 0 else None
    return placeholder if placeholder and placeholder.end() > offset else None


def _apply_replacements(text: str, replacements: list[Replacement]) -> str:
    parts = []
    position = 0
    for start, end, placeholder in replacements:
        parts += [text[position:start], placeholder]
        position = end
    return "".join(parts) + text[position:]


def _map_to_original(length: int, history: list[list[Replacement]]) -> Iterator[Replacement]:
    """Yield the replacements in `history` that no later one contains, with offsets into the original text."""
    offsets = list(range(length + 1))  # the original offset of each character of the current text
    by_start: dict[int, Replacement] = {}
    for replacements in history:
        new_offsets = []
        position = 0
        for start, end, placeholder in replacements:
            by_start[offsets[start]] = (offsets[start], offsets[end], placeholder)
            new_offsets += offsets[position:start] + [offsets[start]] * len(placeholder)
            position = end
        offsets = new_offsets + offsets[position:]
    position = 0
    for start, end, placeholder in sorted(by_start.values()):
        if start >= position:
            yield start, end, placeholder
            position = end

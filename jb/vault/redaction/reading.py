"""Reads one value at a given offset: whether a rule accepts it, and where it ends."""

import re
from collections.abc import Iterator

from jb.vault.redaction import lexicon, rules
from jb.vault.redaction.rules import Attachment, Rule
from jb.vault.redaction.spans import Span
from jb.vault.redaction.values import (
    CONJUNCTIONS,
    MIN_STRONG_LENGTH,
    UNIT,
    Appearance,
    classify_value,
    has_public_context,
)

MIN_KEY_LENGTH = 8
TRAILING_PUNCTUATION = ".,;:)]}*`\"'”»|"

_HTML_TAG = r"</?(?:[biu]|strong|em|code|kbd|mark|span|font|td)(?: [^<>\n]{1,100})?>"
_PADDING = re.compile(rf"""(?:[ \t]|{_HTML_TAG}|\*{{1,2}}(?=[\w`"' ])|==|__|[|>][ ]|\(|\[(?=["'])){{0,60}}""")
_QUOTED = re.compile(r"""[bfr]?(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`|[“„«‘] ?([^“”»’\n]{1,200}?) ?[“”»’])(?!\w)""")
_TOKEN = re.compile(r"(?:[^\s;&,<，。]++|[;&,](?![\w ]{1,20}=)|<(?!/))++")  # up to the next field of a URL or DSN
_GROUPED_KEY = re.compile(
    r"(?=.{0,20}(?:\d|[A-Z]{2}))(?:[A-Z0-9]{4,6}|[a-z0-9]{4})(?:[ -](?:[A-Z0-9]{4,6}|[a-z0-9]{4})){3,15}\b"
)
_NEARBY_TOKEN = re.compile(r"""(?<![^\s(“"'`*])[^\s\d(“"'`*=]{0,40}+\d[^\s“"`*=]{0,200}(?<=\S{4})""")
# The endings of adjectives and participles, which follow a verb as often as a password does.
_ENGLISH_PREDICATE = re.compile(r"[a-z-]{2,9}(?:ing|ly|[ai]ble|ive|ous|less|ful|where)|(?:op|aan)?ge[a-z]+(?:en|d)")
_OTHER_PREDICATE = re.compile(
    r"[^\W\dA-Z]{2,9}(?:lich|ig|[ai]ble|[ai]d[ao]|at[ao]|[ae]nte|[aoóá]ri[ao]|ttava|[nl]ut|[ao]ne|eno|né|[ae]t)"
    r"|(?:ab|auf)?ge[a-zäöü]+(?:t|en)|geheim"
)
_YEAR = re.compile(r"(?:19|20)\d\d\b(?![ -]\d)")
_NOUN_PHRASE_START = re.compile(r"\b(?:the|my|our|an?|on|in|from|of|for) \Z")
_NEXT_WORD = re.compile(r" ([a-z]+)")
_ARTICLES = frozenset(("the", "my", "a", "i"))
_ADJECTIVES = frozenset(lexicon.ADJECTIVES.split())
_ENGLISH_COPULA = re.compile(r"\b(?:is|was|s|to|as|now|still|just|password)\W+\Z")


def skip_padding(text: str, start: int, end: int) -> int:
    """Return the offset after the spaces and Markdown markup at `text[start]`."""
    padding = _PADDING.match(text, start, end)
    return padding.end() if padding else start


def read_value(text: str, start: int, end: int, rule: Rule, attachment: Attachment) -> list[Span]:
    """Return the span of the value that begins `text[start:end]` if `rule` accepts it, otherwise an empty list."""
    if attachment >= len(rule.minimums):
        return []
    start = skip_padding(text, start, end)
    if quoted := _QUOTED.match(text, start, end):
        start, end = quoted.span(quoted.lastindex or 0)
    if rule.pattern:
        match = rule.pattern.match(text, start, end)
        if not match or UNIT.match(text, match.end()) or _is_quantity(match, attachment):
            return []
        return [Span(*match.span(), rule.kind)]
    grouped = _GROUPED_KEY.match(text, start, end) if rule.kind == "KEY" else None
    if grouped and (rule is not rules.KEY_NOUN or not grouped[0].replace(" ", "").isalpha()):
        return [Span(*grouped.span(), rule.kind)]
    words = _split_words(text, start, end, rule.max_words + 1 if attachment <= Attachment.VERB else 1)
    word_count = _count_secret_words(text, start, words, rule, attachment, is_quoted=bool(quoted)) if words else 0
    if not word_count:
        return []
    return [Span(start, end if quoted else start + len(" ".join(words[:word_count])), rule.kind)]


def _is_quantity(number: re.Match[str], attachment: Attachment) -> bool:
    """Return whether `number` is a year or counts something. Beside its label, it must look like both."""
    next_word = _NEXT_WORD.match(number.string, number.end())
    has_noun = next_word is not None and classify_value(next_word[1]) is not Appearance.PROSE
    is_year = _YEAR.match(number[0]) is not None
    return has_noun or is_year if attachment is Attachment.NEARBY else has_noun and is_year


def _split_words(text: str, start: int, end: int, limit: int) -> list[str]:
    """Return at most `limit` words, up to the first punctuation mark or the name of the next field."""
    words: list[str] = []
    while len(words) < limit and (token := _TOKEN.match(text, start, end)):
        word = token[0].rstrip(TRAILING_PUNCTUATION)
        if token[0].rstrip("*").endswith(":") or (words and ("=" in word or not word[:1].isalnum())):
            break
        words.append(word.removesuffix("==") if text.endswith("==", 0, start) else word)
        if word != token[0] or not text.startswith(" ", token.end()) or text.endswith("=", 0, start):
            break
        start = token.end() + 1
    return words


def _count_secret_words(
    text: str, start: int, words: list[str], rule: Rule, attachment: Attachment, *, is_quoted: bool
) -> int:
    """Return how many of `words` are the secret: 0 if they are prose, a reference or too plain for `rule`."""
    appearance = classify_value(words[0])
    if rule.kind == "KEY":
        is_one_value = len(words) == 1 or appearance >= Appearance.MIXED
        return 1 if appearance >= rule.minimums[attachment] and len(words[0]) >= MIN_KEY_LENGTH and is_one_value else 0
    if appearance is Appearance.PROSE and rule.max_words > 1 and attachment <= Attachment.VERB:
        allows_articles = is_quoted or attachment is Attachment.SIGN or rule is rules.PASSPHRASE
        return len(words) if _is_passphrase(words, allows_articles=allows_articles) else 0
    if appearance < rule.minimums[attachment] or (words[0].isdigit() and UNIT.match(text, start + len(words[0]))):
        return 0
    is_plain = appearance < Appearance.MIXED and not is_quoted
    is_english = _ENGLISH_COPULA.search(text, max(0, start - 8), start) is not None
    predicate = _ENGLISH_PREDICATE if is_english else _OTHER_PREDICATE
    if is_plain and attachment is Attachment.VERB and predicate.fullmatch(words[0]):
        return 0
    if attachment > Attachment.VERB:
        return 1
    if rule is rules.PASSPHRASE:
        return len(words)
    for index, word in enumerate(words[1:], 1):
        if word.lower() in CONJUNCTIONS:
            return index
        if rule.max_words == 1 or (classify_value(word) is Appearance.PROSE and not word.isdigit()):
            # `Password: Anna has it` and `Passordet er lagret i nettleseren` are sentences. The English predicates
            # are listed, so `The password is marzipan these days` is not.
            is_sentence = is_plain and index < 3 and not is_english
            return 0 if is_sentence else index
    return len(words)


def _is_passphrase(words: list[str], *, allows_articles: bool) -> bool:
    """Return whether `words`, which begin with a common word, are a phrase such as `correct horse battery`."""
    uncommon_count = sum(1 for word in words if word.isdigit() or classify_value(word) >= Appearance.WORD)
    if words[0].lower() in _ADJECTIVES:
        return uncommon_count >= max(2, len(words) - 1)
    return allows_articles and words[0].lower() in _ARTICLES and uncommon_count >= max(3, len(words) / 2)


def find_nearby_values(text: str, start: int, end: int, rule: Rule) -> Iterator[Span]:
    """Yield the tokens with a digit in `text[start:end]` that `rule` accepts although nothing attaches them."""
    if len(rule.minimums) <= Attachment.NEARBY:
        return
    for token in _NEARBY_TOKEN.finditer(text, start, end):
        if not rule.pattern and len(token[0]) < MIN_STRONG_LENGTH:
            continue
        if text.startswith("=", token.end()) and text[token.end() + 1 : token.end() + 2].isalnum():
            continue
        spans = read_value(text, token.start(), min(len(text), token.end() + 200), rule, Attachment.NEARBY)
        if not spans or has_public_context(text, token.start()):
            continue
        if not _NOUN_PHRASE_START.search(text, max(0, token.start() - 6), token.start()) or rule is rules.PIN:
            yield from spans

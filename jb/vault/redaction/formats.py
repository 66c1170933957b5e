"""Secrets that need no label: key blocks, tokens, credentials in URLs, and numbers with a checksum."""

import re
from collections.abc import Iterator

from jb.vault.redaction.contacts import find_number_runs
from jb.vault.redaction.spans import Span, TextView
from jb.vault.redaction.values import Appearance, classify_value, has_public_context, is_random

MAX_PREFIX_LENGTH = 12
MAX_CERTIFICATE_LENGTH = 4000

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----(?:.*?-----END [A-Z0-9 ]{0,50}-----|.*)", re.S
)
_URL_SECRET = re.compile(
    r"""://(?:
        [^\s/:@]{0,100}(?:@[\w.-]{1,60})?:(?P<PASSWORD>[^\s/]{1,200})(?=@)
      | (?:hooks?\.|[^\s:]{0,80}?/(?:web)?hook)[^\s:]{0,100}/(?P<KEY>[\w-]{20,200})  # the path of a webhook is its key
    )""",
    re.X,
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b", re.A)
_CARD = re.compile(r"(?<![\d.])(?:\d{13,19}|\d{4}([ -])\d{4}\1\d{4}\1\d{4}|\d{4}([ -])\d{6}\2\d{4,5})(?!\d)")
_DATE_OR_YEARS = re.compile(r"20\d\d[01]\d[0-3]\d{7}|(?:20\d\d ?){4}")
_SOCIAL_SECURITY_NUMBER = re.compile(r"(?<![\d-])\d{3}-\d\d-\d{4}(?![\d-])")

_VENDOR_KEY = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:[sr]k[-_]|gh[pousr]_|github_pat_|gl[a-z]{2,3}-|xox[a-z]-|xapp-|hf_|npm_|pypi-|gsk_|whsec_|GOCSPX-|AIza|eyJ
          |SG\.|ya29\.|hv[sb]\.|AGE-SECRET-KEY-|(?<=\d{8}:)AA)(?P<body>[\w+/=.-]{15,}[\w=])
      | (?=[A-Z-]*\d)[A-Z0-9]{5}(?:-[A-Z0-9]{5}){4}\b  # a product key
      | A[KS]IA[A-Z0-9]{16,}\w*
      | (?:(?!sha|md5|commit|build|run|id)[a-z]{2,8}(?:_v\d)?_|key-|SK|dapi)[0-9a-f]{32,}\b  # a prefix and a hex body
    )""",
    re.X | re.A,
)
_TOKEN = re.compile(r"[\w+/-]{20,}(?:\.[\w+/-]{6,})*={0,2}", re.A)
_URL_OR_PUBLIC_DATA = re.compile(r"(?:://|www\.|\]\(|\[\[|base64,|ssh-\w+ |nistp\d+ |SHA256:)\S*\Z")
_PUBLIC_TOKEN = re.compile(r"sha\d+-|[/~]|.*\.[a-z0-9]{2,4}\Z")  # an integrity hash, a path or a file name
_MIXED_ALPHABET = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)")
_KEY_LIKE = re.compile(r"[\dA-Z](?:(?<=\d)|[a-z]?[A-Z])")
_COMPLEX_PASSWORD = re.compile(
    r"(?=.*[a-z]{2})(?=.*[A-Z])(?=.*\d)"
    r"(?!.*![$A-Z]+\d+\Z|.*%[2-3C-E][\dA-F])"  # not a spreadsheet's cell, not URL encoding
    r"[*_]*(?P<value>[^\W_][\w-]*[!$%&*@^]+\w[^/]*?)[*_]*"
)
_FILE_EXTENSION = re.compile(r"\.[a-z]\w{1,4}\b")
_JOINED_TEXT = re.compile(r"[.=(:\[]\S")
_TOKEN_TAIL = re.compile(r"[\w+/=.-]*", re.A)
_LONG_TOKEN_SHAPE = b"a" * 18
_SYMBOL_SHAPE = re.compile(rb"!a(?<=[a!]!a)[^ ]*")


def find_private_keys(view: TextView) -> Iterator[Span]:
    """Yield PEM blocks. A block without an end marker extends to the end of the text."""
    if "V" in view.text and "PRIVATE KEY" in view.text:  # a search for one character is the fastest
        yield from (Span(*match.span(), "PRIVATE_KEY") for match in _PRIVATE_KEY.finditer(view.text))


def find_url_secrets(view: TextView) -> Iterator[Span]:
    """Yield the password in `scheme://user:password@host` and the last path segment of a webhook."""
    if "/" not in view.text or "://" not in view.text:
        return
    for match in _URL_SECRET.finditer(view.text):
        kind = match.lastgroup or ""
        minimum = Appearance.RANDOM if kind == "KEY" else Appearance.PROSE
        if classify_value(match[kind]) >= minimum:
            yield Span(*match.span(kind), kind)


def find_account_numbers(view: TextView) -> Iterator[Span]:
    """Yield IBANs and card numbers with a valid checksum, and US social security numbers."""
    if not view.has_long_number:
        return
    for match in _IBAN.finditer(view.text):
        for number in (match[0], match[0].rpartition(" ")[0]):  # a word in capitals may follow the number
            if _is_iban(number.replace(" ", "")):
                yield Span(match.start(), match.start() + len(number), "ACCOUNT")
    for offset, run in find_number_runs(view):
        for match in _CARD.finditer(run):
            if _is_card(match[0]):
                yield Span(offset + match.start(), offset + match.end(), "CARD")
        for match in _SOCIAL_SECURITY_NUMBER.finditer(run):
            yield Span(offset + match.start(), offset + match.end(), "ACCOUNT")


def find_tokens(view: TextView) -> Iterator[Span]:
    """Yield keys with a vendor's prefix, and random tokens of mixed case that are no part of a URL or file name."""
    text = view.text
    end = 0
    while (start := view.shapes.find(_LONG_TOKEN_SHAPE, end)) >= 0:
        tail = _TOKEN_TAIL.match(text, start)
        end = tail.end() if tail else len(text)
        if not _KEY_LIKE.search(text, start, end):
            continue
        for match in _VENDOR_KEY.finditer(text, max(0, start - MAX_PREFIX_LENGTH), end):
            if not match["body"] or any(map(is_random, [match["body"], *re.split(r"[_.-]", match["body"][:300])])):
                yield Span(*match.span(), "KEY")
        for match in _TOKEN.finditer(text, start, end):
            if _MIXED_ALPHABET.match(match[0]) and is_random(match[0]) and not _is_public_token(match):
                yield Span(*match.span(), "KEY")


def _is_public_token(token: re.Match[str]) -> bool:
    text, start = token.string, token.start()
    if _PUBLIC_TOKEN.match(token[0]) or _FILE_EXTENSION.match(text, token.end()) or has_public_context(text, start):
        return True
    search_start = max(0, start - MAX_CERTIFICATE_LENGTH)
    is_in_certificate = text.rfind("-----BEGIN", search_start, start) > text.rfind("-----END", search_start, start)
    return is_in_certificate or _URL_OR_PUBLIC_DATA.search(text, max(0, start - 200), start + 2) is not None


def find_complex_passwords(view: TextView) -> Iterator[Span]:
    """Yield words with both letter cases, a digit and an inner symbol, such as `Hazel!2291`."""
    text = view.text
    if b"!" not in view.shapes:
        return
    for shape in _SYMBOL_SHAPE.finditer(view.shapes):
        start, end = view.shapes.rfind(b" ", 0, shape.start()) + 1, shape.end()
        if not 8 <= end - start <= 64 or _JOINED_TEXT.match(text, end) or text.endswith((".", "=", "?"), 0, start):
            continue
        password = _COMPLEX_PASSWORD.fullmatch(text, start, end)
        if password and not has_public_context(text, start):
            yield Span(*password.span("value"), "PASSWORD")


def _is_iban(number: str) -> bool:
    digits = "".join(str(int(character, 36)) for character in number[4:] + number[:4])
    return len(number) >= 15 and int(digits) % 97 == 1


def _is_card(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    luhn_sum = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return number[0] in "23456" and luhn_sum % 10 == 0 and not _DATE_OR_YEARS.fullmatch(number)

"""E-mail addresses and phone numbers, found by their shape."""

import re
from collections.abc import Iterator

from jb.vault.redaction.spans import Span, TextView
from jb.vault.redaction.values import UNIT, has_public_context

_EMAIL_LOCAL_PART = re.compile(r"(?<![\w.+%-])[\w.+%-]{1,64}\Z")
_EMAIL_DOMAIN = re.compile(r"@[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}\.[^\W\d_]{2,24}")
_NOT_EMAIL = re.compile(r"^git@|\.(?:md|png|jpe?g|gif|svg|webp|local|lan|service)$")
_REMOTE_LOGIN = re.compile(r"\b(?:ssh|scp|sftp|mosh)(?: -\w+(?: [\w~./-]+)?){0,3} \Z|\bssh://\Z")

_PLAIN_SEPARATORS = str.maketrans("\u2010\u2011\u2012", "---")
_NUMBER_RUN = re.compile(r"[0-9+(][0-9 ()./\u2010\u2011\u2012-]{7,}[0-9]")
_PHONE = re.compile(
    r"""(?<![\d.])(?:
        (?:\+|(?<![/-])00(?=[1-9]\d{0,2}[ ]))\d{1,3}(?:[ .-]?\(\d{1,4}\))?(?:[ ./-]?\d){6,12}  # international
      | (?<![/-])\(?0[1-9]\d{0,3}\)?[ /-]?(?:\d{3,4}[ -]?\d{3,5}|\d{3}[ ]\d\d[ ]\d\d)          # national
      | (?<![/-])0[1-9]\d{0,2}(?:[ .]\d\d){3,4} | (?<![/-])06[ -]\d{8}                         # in pairs; Dutch
      | (?<!-)(?:1[ -])?(?:\(\d{3}\)[ ]?\d{3}[ .-]|\d{3}[ -]\d{3}-|\d{3}\.\d{3}\.)\d{4}        # North American
      | \(\d\d\)[ ]?\d{4,5}-\d{4}                                                              # Brazilian
      | (?<!\d[ ])(?P<spaced>[2-9]\d\d[ ][2-9]\d\d[ ]\d{4}|[679]\d\d[ ]\d{3}[ ]\d{3})(?![ ]\d)  # spaces only
    )(?!\d|[.-]\d)""",
    re.X,
)
_NOT_PHONE = re.compile(
    r"""\+\d{1,3}(?:[ .]\d{3}){2} | \+\d+\.\d\d? | \+\d{1,3}\.\d{4,7} | [\d ]{8}000  # an amount or a coordinate
      | [0-2]\d[0-5]\d-[0-2]\d[0-5]\d | \d\d[ .]\d\d[ .]\d\d[ .]\d\d                 # times
    """,
    re.X,
)


def find_emails(view: TextView) -> Iterator[Span]:
    """Yield e-mail addresses, but not file names such as `icon@2x.png` or the logins of `ssh` and `git`."""
    text = view.text
    if "@" not in text:
        return
    may_have_logins = any(command in text for command in ("ssh", "scp", "sftp", "mosh"))
    for domain in _EMAIL_DOMAIN.finditer(text):
        local_part = _EMAIL_LOCAL_PART.search(text, max(0, domain.start() - 64), domain.start())
        if not local_part or _NOT_EMAIL.search(local_part[0] + domain[0]):
            continue
        start = local_part.start()
        if not may_have_logins or not _REMOTE_LOGIN.search(text, max(0, start - 60), start):
            yield Span(start, domain.end(), "EMAIL")


def find_number_runs(view: TextView) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each long run of digits and separators, with ASCII hyphens."""
    if view.has_long_number:
        for run in _NUMBER_RUN.finditer(view.text):
            yield run.start(), run[0].translate(_PLAIN_SEPARATORS)


def find_phone_numbers(view: TextView) -> Iterator[Span]:
    """Yield phone numbers that need no label, but not amounts, times, ISBNs or order numbers."""
    for offset, run in find_number_runs(view):
        for match in _PHONE.finditer(run):
            start, end = offset + match.start(), offset + match.end()
            if _NOT_PHONE.fullmatch(match[0]) or _is_isbn(match[0]):
                continue
            if match["spaced"] and UNIT.match(view.text, end):
                continue
            if match[0].startswith("+") or not has_public_context(view.text, start):
                yield Span(start, end, "PHONE")


def _is_isbn(number: str) -> bool:
    if len(number) != 10 or not number.isdigit():
        return False
    return sum((10 - index) * int(digit) for index, digit in enumerate(number)) % 11 == 0

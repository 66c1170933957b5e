"""Finds the value of a label on the label's own line."""

import re
from collections.abc import Iterator

from jb.vault.redaction import lexicon, rules
from jb.vault.redaction.labels import Label
from jb.vault.redaction.reading import find_nearby_values, read_value, skip_padding
from jb.vault.redaction.rules import Attachment, Rule
from jb.vault.redaction.spans import PLACEHOLDER, Span
from jb.vault.redaction.values import Appearance, classify_value

MAX_QUALIFIER_LENGTH = 70
MAX_ARGUMENTS_LENGTH = 300
NEARBY_DISTANCE = 100
RECOVERY_DISTANCE = 500

ATTRIBUTE_WORDS = frozenset(lexicon.ATTRIBUTE_WORDS.split())
_NEUTRAL_WORDS = frozenset(
    f"{lexicon.PREPOSITIONS} {lexicon.RELATIVE_WORDS} {lexicon.PASSWORD_QUALIFIERS} {lexicon.LABEL_SUFFIXES}".split()
)
_LOOSELY_QUALIFIED = (rules.CARD_CODE, rules.KEY_NOUN, rules.LOCK_CODE, rules.ONE_WORD_PASSWORD)


def _join_words(entries: str) -> str:
    return f"(?:{'|'.join(entries.split())})"


_CONNECTOR = re.compile(
    rf"""(?=[^a-z0-9])(?:
        (?P<stop>[;!?]|\.(?!\S)|,(?!\S|[ ]c['’]est|[ ]it['’]s)|[ ][=!]==?[ ])
      | (?P<sign>:[ ](?:str|string|String)[ ]=|=>|:=|::?(?!//)|(?<!=)=(?!=)|->|<-|[→⇒：|\t–—]|[ ]--?[ ]
          |(?<=\w)>(?=[^\s<]+</))
      | (?P<verb>(?:[ ]{_join_words(lexicon.COPULAS)}|[ ]it['’]s|[ ]c['’]est|[ ]steht[ ]auf)
          (?:[ ](?:set|changed|reset)[ ]to)?
          (?:[ ]{_join_words(lexicon.ADVERBS)})*:?[ ]|[是为は])
    )""",
    re.X,
)
_ADJACENT = re.compile(r"""[*_`]{0,2}[ ]+(?:(?:number|no\.?|nr\.?|\#)[ ]?)?|(?:(?<=[A-Z])["'], ?|\()(?=["'])""")
_APPOSITION = re.compile(r"['’]s |, (?=[^\s,]{8,},)")  # `the password's x`, `a password, x, for the archive`
_OWNER = re.compile(
    rf" {_join_words(lexicon.PREPOSITIONS)}(?: [^\W\d]+){{1,3}} (?=\d{{4}})"
)  # `code for the safe 1234`
_CHANGE_VERB = re.compile(rf"\b{_join_words(lexicon.CHANGE_VERBS)}\b", re.I)
_CHANGE_TARGET = re.compile(r" (?:to|as|auf|in|en|a|para|naar|na|till):? ")
_LOCAL_COPULA = re.compile(r"(?:[Hh]as[łl]o|[Kk]od\b).{0,40}? to |(?:[Ss]alasana|\w{0,12}[Kk]oodi).{0,40}? on ")
_INDEFINITE = re.compile(r"\b(?:an?|any|every|each|no) (?:[\w-]+ )?\Z", re.I)
_OPTION = re.compile(r"(?:(?<!\S)--[a-z-]*|\b(?:ENV|setx?|setenv)(?: -\w+)? [A-Z_]*)\Z")
_AFTER_USER_NAME = re.compile(r"(?:, |\bwith |\b(?:user(?:name)?|login|ssid|network|connect):? \S+ (?:and )?)\Z", re.I)
_LAST_WORD = re.compile(r"([^\W\d_]+)(?:[.,)]|\s*\Z)")
_QUALIFIER_WORD = re.compile(r"\(|[^\W_]+")
_SENTENCE_END = re.compile(r"[.?]\s+[A-Z]")
_INVERTED_LABEL = re.compile(r"\d (?:is|as|at|on|into|ist) [\w ]{0,20}\Z")
_QUOTED_SUBJECT = re.compile(r"""["“`]\S+["”`] (?:is|as) (?:the|my|our) (?:[\w-]+ )?\Z""")
_OTHER_VALUE = re.compile(r"\b(?:new|old|now|previous(?:ly)?|guest)\b")
_USER_NAME = re.compile(r"""(?:with |as )?(?P<user>[^\s/:]+?)(?: +[/|] +|[/:](?=[^\s/]+(?!\S))|(?<=["']), ?(?=["']))""")
_KNOWN_USER_NAME = re.compile(r"admin|root|.*@.*|\[EMAIL_.*|[\"'].*")
_WIFI_QR_CODE = re.compile(r":(?:[TSH]:[^;]*;)+P:([^;]+)")
_QUESTION_END = re.compile(r""".*(?:\?["”)*]*(?: ?[-–—:=→>]+)?|[:=→]|->| [-–—]) """)


def find_inline_values(text: str, label: Label, line_start: int, line_end: int) -> list[Span] | None:
    """Return the values of `label` in `text[line_start:line_end]`, or None if a placeholder is attached to it."""
    rule = label.rule
    if rule.argument:
        return _read_argument(text, label, rule.argument, line_end)
    if rule is rules.QUESTION:
        question = _QUESTION_END.match(text, label.end, min(line_end, label.end + MAX_ARGUMENTS_LENGTH))
        return read_value(text, question.end(), line_end, rules.ANSWER, Attachment.SIGN) if question else []
    if rule is rules.NETWORK and (qr_code := _WIFI_QR_CODE.match(text, label.end, line_end)):
        return [] if PLACEHOLDER.match(qr_code[1]) else [Span(*qr_code.span(1), rule.kind)]
    spans: list[Span] = []
    for start, attachment in _find_attachments(text, label, line_start, line_end):
        if attachment <= Attachment.ADJACENT and _is_redacted(text, start, line_end, rule):
            return None
        if spans := _read_pair(text, start, line_end, rule) or read_value(text, start, line_end, rule, attachment):
            break
    if len(rule.minimums) <= Attachment.NEARBY:
        return spans
    end = min(line_end, label.end + (RECOVERY_DISTANCE if rule is rules.RECOVERY else NEARBY_DISTANCE))
    if sentence_end := _SENTENCE_END.search(text, label.end, end):
        end = sentence_end.start()
    if not spans or rule is rules.RECOVERY or _OTHER_VALUE.search(text, label.end, end):
        spans += find_nearby_values(text, label.end, end, rule)
    if not spans and not text.startswith(("=", ":"), label.end):
        start = max(line_start, label.start - NEARBY_DISTANCE // 2)
        if quoted := _QUOTED_SUBJECT.search(text, start, label.start):
            return read_value(text, quoted.start(), label.start, rule, Attachment.VERB)
        is_inverted = not rule.pattern or _INVERTED_LABEL.search(text, start, label.start)
        spans += find_nearby_values(text, start, label.start, rule) if is_inverted else ()
    return spans


def _is_redacted(text: str, start: int, line_end: int, rule: Rule) -> bool:
    placeholder = PLACEHOLDER.search(text, start, min(line_end, start + 16))
    if not placeholder or placeholder[1] not in ("KEY", "PASSWORD") or rule is rules.RECOVERY:
        return False
    return not text[start : placeholder.start()].strip(" \"'`*=(")


def _read_argument(text: str, label: Label, pattern: re.Pattern[str], line_end: int) -> list[Span]:
    match = pattern.search(text[label.end : min(line_end, label.end + MAX_ARGUMENTS_LENGTH)])
    if not match or classify_value(match["value"].strip("\"'")) < label.rule.minimums[0]:
        return []
    return [Span(label.end + match.start("value"), label.end + match.end("value"), label.rule.kind)]


def _find_attachments(text: str, label: Label, line_start: int, line_end: int) -> Iterator[tuple[int, Attachment]]:
    """Yield each offset at which the value can start, with how it is attached there."""
    search_start = max(line_start, label.start - 40)
    search_end = min(line_end, label.end + MAX_QUALIFIER_LENGTH)
    connector = _CONNECTOR.search(text, label.end, search_end)
    if connector and not connector["stop"]:
        qualifier = _QUALIFIER_WORD.findall(text, label.end, connector.start())
        if qualifier and qualifier[0].lower() in ATTRIBUTE_WORDS:
            return
        if qualifier and not _is_neutral(qualifier, label.rule):
            yield connector.end(), Attachment.ADJACENT if label.rule in _LOOSELY_QUALIFIED else Attachment.NEARBY
        elif connector["sign"]:
            yield connector.end(), Attachment.SIGN
        elif connector["verb"] == " is " and _INDEFINITE.search(text, search_start, label.start):
            yield connector.end(), Attachment.ADJACENT
        else:
            yield connector.end(), Attachment.VERB
        if connector.start() == label.end:
            return
    if adjacent := _ADJACENT.match(text, label.end, line_end):
        yield adjacent.end(), _classify_adjacent(text, label, search_start, adjacent.end(), line_end)
    if (apposition := _APPOSITION.match(text, label.end, line_end)) and text[label.end - 1] != "s":
        yield apposition.end(), Attachment.VERB
    if label.rule in (rules.LOCK_CODE, rules.CODE_NOUN) and (owner := _OWNER.match(text, label.end, line_end)):
        yield owner.end(), Attachment.ADJACENT
    if copula := _LOCAL_COPULA.match(text, label.start, search_end):  # `to` and `on` are prepositions in English
        yield copula.end(), Attachment.VERB
    target = _CHANGE_TARGET.search(text, label.end, search_end)
    if target and _CHANGE_VERB.search(text, search_start, target.start()):
        if target[0] in (" to ", " as "):
            yield target.end(), Attachment.VERB if target.start() == label.end else Attachment.ADJACENT
        elif not label.rule.pattern:
            yield target.end(), Attachment.ADJACENT


def _is_neutral(qualifier: list[str], rule: Rule) -> bool:
    """Return whether the words between a label and its connector only say whose secret it is: `for the NAS`."""
    if rule is rules.LOCK:
        return False
    if qualifier[0] == "(" or qualifier[0].lower() in _NEUTRAL_WORDS:
        return len(qualifier) <= (3 if rule is rules.PASSWORD_NOUN else 9)
    if len(qualifier) > 2 or classify_value(qualifier[0]) is Appearance.PROSE:
        return False
    return qualifier[0][0].isupper() or rule.pattern is not None


def _classify_adjacent(text: str, label: Label, search_start: int, value_start: int, line_end: int) -> Attachment:
    """A space alone attaches as firmly as a sign does in `--password x`, `password "x"` and `user me password x`."""
    if text.startswith(('"', "'", "“"), value_start) or _OPTION.search(text, search_start, label.start):
        return Attachment.SIGN
    word = _LAST_WORD.match(text, value_start, line_end)
    if word and word[1].lower() not in ATTRIBUTE_WORDS and _AFTER_USER_NAME.search(text, search_start, label.start):
        return Attachment.VERB
    return Attachment.ADJACENT


def _read_pair(text: str, start: int, line_end: int, rule: Rule) -> list[Span]:
    """Return the password in `user / password`."""
    if rule not in (rules.LOGIN, rules.NETWORK, rules.ONE_WORD_PASSWORD, rules.PASSWORD):
        return []
    pair = _USER_NAME.match(text, skip_padding(text, start, line_end), min(line_end, start + 200))
    is_password_label = rule in (rules.ONE_WORD_PASSWORD, rules.PASSWORD)
    if not pair or classify_value(pair["user"]) is Appearance.PROSE or (is_password_label and "/ " not in pair[0]):
        return []
    attachment = Attachment.SIGN if _KNOWN_USER_NAME.fullmatch(pair["user"]) else Attachment.ADJACENT
    spans = read_value(text, pair.end(), line_end, rules.ONE_WORD_PASSWORD, attachment)
    if spans and is_password_label:
        spans += read_value(text, start, line_end, rule, Attachment.SIGN)
    return spans

"""What each kind of label accepts as its value."""

import re
from dataclasses import dataclass
from enum import IntEnum

from jb.vault.redaction.values import Appearance


class Attachment(IntEnum):
    """How a value is attached to its label."""

    SIGN = 0  # password: x
    VERB = 1  # the password is x
    ADJACENT = 2  # password x
    NEARBY = 3  # use x as the password


@dataclass(frozen=True, eq=False)
class Rule:
    """What a label accepts.

    Attributes:
        kind: The kind of placeholder.
        minimums: The least appearance of a value for each `Attachment`, in order. Other attachments are refused.
        pattern: If given, the value must match it, whatever its appearance.
        max_words: How many words a value can have.
        argument: For a command, the pattern that finds the `value` among its arguments.
    """

    kind: str
    minimums: tuple[Appearance, ...] = ()
    pattern: re.Pattern[str] | None = None
    max_words: int = 1
    argument: re.Pattern[str] | None = None


_PROSE, _WORD, _LONG_WORD, _MIXED, _STRONG, _RANDOM = list(Appearance)[Appearance.PROSE :]
_PASSWORD_MINIMUMS = (_WORD, _WORD, _MIXED, _STRONG)
_ATTACHED = (_WORD, _WORD, _WORD)
_ANYWHERE = (*_ATTACHED, _WORD)

_NOT_DATE = r"(?!\d{4}-\d\d-\d\d|\d\d[./]\d\d[./]\d{4}|(?:19|20)\d\d[-/](?:20)?\d\d(?![\d-])|20\d\d[01]\d[0-3]\d\b)"
_NUMBER_END = r"(?![\w%]|[.,:/-]\d)"
_DIGIT_GROUPS = r"\d{2,4}(?:[ -]\d{2,4}){1,4}|\d\d?(?:[ -]\d\d?){2,7}"
_KEYPAD_CODE = r"[A-Z]\d{3,6}[A-Z]?|\d{2,5}[A-Z]\d{0,3}(?<=\w{4})"
_PIN = rf"{_NOT_DATE}[#*]?(?:{_DIGIT_GROUPS}|\d{{4,12}}|{_KEYPAD_CODE})[#*]?{_NUMBER_END}"
_THREE_DIGITS = rf"\d{{3}}{_NUMBER_END}"
_NOT_TIME_OR_YEAR = r"(?![01]\d[0-5][05]\b|(?:19|20)\d\d\b)"
_IBAN = r"[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?\d{1,3})?\b"
_ACCOUNT = (
    rf"{_IBAN}|{_NOT_DATE}(?:[A-Z]{{1,6}}[ -]?)?\d(?:[A-Z]{{0,3}}[ ./-]?\d){{5,30}}"
    r"(?:[A-Z]{1,2}\d?| [A-Z])?(?!\w)(?<!\.\d\d)"
)
_PHONE = rf"{_NOT_DATE}(?=(?:[+() .-]{{0,2}}\d){{7}})\+?\(?\d[\d ()-]{{4,30}}\d{_NUMBER_END}"
_CODE_GROUP = r"(?:-\w{3,8}| (?=[a-zA-Z]{0,7}\d|[A-Z]{4})\w{3,8})"
_RECOVERY_CODE = (
    rf"(?a){_NOT_DATE}(?=[\w-]{{0,30}}\d|[a-zA-Z]{{5}}-[a-zA-Z]{{5}}\b|[A-Z]{{4}}[ -][A-Z]{{4}}\b)"
    rf"(?:\w{{2,32}}{_CODE_GROUP}{{1,20}}|\w{{6,64}})(?![\w@]|[.:/]\w)"
)
_SEED_WORD = r"(?:\d\d?[.):]? ?)?(?!(?:the|and|for|with|are|was|not|und|der|les|que)\b)[^\W\d_]{3,10}\b"

PASSWORD = Rule("PASSWORD", _PASSWORD_MINIMUMS, max_words=8)
PASSPHRASE = Rule("PASSWORD", _PASSWORD_MINIMUMS, max_words=25)
ONE_WORD_PASSWORD = Rule("PASSWORD", _PASSWORD_MINIMUMS)
PASSWORD_NOUN = Rule("PASSWORD", (_WORD, _MIXED, _MIXED))
NETWORK = Rule("PASSWORD", (_STRONG,))
LOGIN = Rule("PASSWORD", (_RANDOM,))
QUESTION = Rule("PASSWORD")
ANSWER = Rule("PASSWORD", (_WORD, _WORD), max_words=8)
KEY = Rule("KEY", (_LONG_WORD, _MIXED, _STRONG, _RANDOM))
KEY_VARIABLE = Rule("KEY", (_WORD, _MIXED, _STRONG, _RANDOM))
KEY_NOUN = Rule("KEY", (_RANDOM, _RANDOM, _RANDOM))
PIN = Rule("PASSWORD", _ANYWHERE, re.compile(_PIN))
CARD_CODE = Rule("PASSWORD", _ATTACHED, re.compile(rf"\d?{_THREE_DIGITS}"))
LOCK_CODE = Rule("PASSWORD", _ATTACHED, re.compile(rf"{_PIN}|{_THREE_DIGITS}"))
CODE_NOUN = Rule("PASSWORD", _ATTACHED, re.compile(_PIN))
LOCK = Rule("PASSWORD", _ATTACHED, re.compile(rf"{_NOT_TIME_OR_YEAR}{_PIN}(?! ?(?!to |then |and )\w)"))
RECOVERY = Rule("PASSWORD", _ANYWHERE, re.compile(_RECOVERY_CODE))
SEED = Rule("PASSWORD", _ATTACHED, re.compile(rf"{_SEED_WORD}(?:[ ,]{{1,3}}{_SEED_WORD}){{11,24}}"))
ACCOUNT = Rule("ACCOUNT", _ATTACHED, re.compile(_ACCOUNT))
PHONE = Rule("PHONE", _ATTACHED, re.compile(_PHONE))
PUBLIC = Rule("")

_ARGUMENT = r"""(?P<value>"[^"\n]+"|'[^'\n]+'|[^\s"'`-][^\s"'`]*)"""
_COMMAND_ARGUMENTS = {
    "mysql mysqldump mysqladmin mariadb unrar z_a z_x": rf"\s-p{_ARGUMENT}",
    "sshpass mongo mongosh docker_login podman_login az_login": rf"\s-p ?{_ARGUMENT}",
    "zip unzip sqlcmd mosquitto ipmitool": rf"\s-P ?{_ARGUMENT}",
    "xfreerdp": rf"\s/p:{_ARGUMENT}",
    "net_user": rf"\A \S+ (?!/){_ARGUMENT}(?= /|\s*\Z)",
    "redis_cli": rf"\s-a {_ARGUMENT}",
    "ldapsearch add_generic_password": rf"\s-w {_ARGUMENT}",
    "ssh_keygen": rf"\s-N {_ARGUMENT}",
    "openssl": rf"\s(?:-k |pass:){_ARGUMENT}",
    "curl lftp smbclient": rf"""\s(?:-[uU] ?|--user[ =])["']?[^\s:,%]*[:,%]{_ARGUMENT}""",
    "htpasswd": rf"\A -\w*b\w* \S+ \S+ {_ARGUMENT}",
    "wpa_passphrase": rf"""\A (?:"[^"]*"|\S+) {_ARGUMENT}(?= [>|]|\s*\Z)""",
    "convertto_securestring requirepass": rf"\A (?:-String )?{_ARGUMENT}(?= -|\s*\Z)",
    "echo": r"""\A (?:-n )?["']?(?:\w+:)?(?P<value>[^\s"']+)["']? ?\|.*(?:chpasswd|sudo -S|-stdin)""",
    "authorization": r"\A\W{1,4}(?i:basic|bearer|token) (?P<value>(?=\S*[\d=A-Z])[\w+/=.~-]{8,})",
}
# A user name and then a password.
_USER_ARGUMENT = re.compile(
    r"""\A(?:_[0-9a-f]{6,}\]|: ?[^\s,]+)?(?: [/–—-] |[:/]|,? p: ?)(?P<value>[^\s/]*[^\s/.,;)])(?![\w/])"""
)
COMMANDS = {
    Rule("PASSWORD", (_PROSE,), argument=re.compile(pattern)): names for names, pattern in _COMMAND_ARGUMENTS.items()
}
USER = Rule("PASSWORD", (_STRONG,), argument=_USER_ARGUMENT)

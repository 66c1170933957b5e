"""Fenced code blocks, for `Structure`.

Lists and callouts are not parsed. A fence is certain if each of its lines repeats the opener's prefix, which makes it
code in whichever container that prefix stands for. From the first fence that is not, nothing is certain.
"""

import re
from typing import NamedTuple

from jb.vault.ranges import Span, find_enclosing, search_offset

COMMENT_MARKER = "%%"
TAB_SIZE = 4
CODE_INDENT = 4

# Block patterns run on "\n" + text: a literal first character is several times faster than `^`, and a match
# then starts at the offset of its line in the text.
LIST_MARKER = r"(?:[-+*]|\d{1,9}[.)])(?=[ \t])"
CONTAINER_PREFIX = rf"[ \t>]*+(?:{LIST_MARKER}[ \t>]*+)*+"
_PREFIX = re.compile(CONTAINER_PREFIX)
_FENCE_LINE = re.compile(rf"\n({CONTAINER_PREFIX})(`{{3,}}+(?!.*`)|~{{3,}}+)(.*)")
_QUOTE_END = re.compile(r"\n(?![ \t]*>)|\Z")
_HTML_BLOCK = re.compile(
    rf"\n{CONTAINER_PREFIX}<(?:!--.*?(?:-->|\Z)|\?.*?(?:\?>|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)|![a-z][^>]*"
    r"|(?:pre|script|style|textarea)\b.*?(?:</(?:pre|script|style|textarea)>|\Z)"
    r"|/?[a-z][a-z0-9-]*+(?![:@.]).*?(?=\n[ \t]*\n|\Z))",
    re.S | re.I,
)


class Fence(NamedTuple):
    start: int  # of the opening line
    end: int  # of the closing line, before its line break
    content: Span
    language: str
    is_certain: bool  # every parser reads the content as code


class FenceScan(NamedTuple):
    fences: list[Fence]
    disputed_start: int  # the offset from which parsers can disagree on which lines open and close fences


def skip_prefix(text: str, line_start: int) -> int:
    """Return the offset in `text` after the indentation, list markers and `>` of the line at `line_start`."""
    prefix = _PREFIX.match(text, line_start)
    return prefix.end() if prefix else line_start


def scan_fences(text: str, body_start: int) -> FenceScan:
    """Find the fenced code blocks of a note.

    Args:
        text: The note.
        body_start: The offset at which its front matter ends.
    """
    disputed_start = len(text)
    if "```" not in text and "~~~" not in text:
        return FenceScan([], disputed_start)
    padded_text = "\n" + text
    html_blocks = [match.span() for match in _HTML_BLOCK.finditer(padded_text)] if "<" in text else []
    fences: list[Fence] = []
    position = quote_end = marker_count = 0
    while opener := _FENCE_LINE.search(padded_text, position):
        start = opener.start()
        if start < body_start:
            disputed_start = 0
            position = body_start
            continue
        is_quoted = ">" in opener[1]
        if is_quoted and quote_end <= start:
            quote_end = search_offset(_QUOTE_END, text, start, len(text))
        closer, end = _find_closer(opener, quote_end if is_quoted else len(text))
        content_start = min(opener.end(), end)
        content = Span(content_start, closer.start() if closer else end)
        marker_count += text.count(COMMENT_MARKER, position, start)
        crosses_comment = marker_count % 2 == 1 and text.find(COMMENT_MARKER, start, end) >= 0
        follows_fence = bool(fences) and fences[-1].end + 1 == start
        is_disputed = (
            closer is None
            or crosses_comment
            or find_enclosing(html_blocks, start) is not None
            or not _is_aligned(text, opener, closer, follows_fence)
        )
        if is_disputed:
            disputed_start = min(disputed_start, start)
        language = opener[3].strip().partition(" ")[0]
        fences.append(Fence(start, end, content, language, start < disputed_start))
        position = end + 1
    return FenceScan(fences, disputed_start)


def _find_closer(opener: re.Match[str], limit: int) -> tuple[re.Match[str] | None, int]:
    """Return the closing line of a fence before offset `limit`, if any, and the fence's end."""
    indent = len(opener[1].expandtabs(TAB_SIZE))
    quote_depth = opener[1].count(">")
    for line in _FENCE_LINE.finditer(opener.string, opener.end(), limit + 1):
        prefix = line[1].expandtabs(TAB_SIZE)
        is_in_container = not prefix.strip(" >") and prefix.count(">") == quote_depth
        is_marker = line[2].startswith(opener[2]) and not line[3].strip(" \t")
        if is_marker and is_in_container and len(prefix) <= indent + CODE_INDENT - (0 if quote_depth else 1):
            return line, line.end() - 1
    return None, limit


def _is_aligned(text: str, opener: re.Match[str], closer: re.Match[str], follows_fence: bool) -> bool:
    """Return whether a fence starts a block and all its lines stay in the opener's lists and callouts."""
    if not opener[1]:
        return True
    prefix = opener[1].expandtabs(TAB_SIZE)
    continuation = re.sub(r"[^ >]", " ", prefix)
    if closer[1].expandtabs(TAB_SIZE) != continuation:
        return False
    blank_line = continuation.rstrip()
    lines = text[opener.end() : closer.start()].expandtabs(TAB_SIZE).split("\n")[:-1]
    if not all(line.startswith(continuation) or line.rstrip(" ") == blank_line for line in lines):
        return False
    can_interrupt_paragraph = " " * CODE_INDENT not in prefix and not re.search(r"[02-9]|11", prefix)
    if can_interrupt_paragraph or follows_fence or opener.start() == 0:
        return True
    previous_start = text.rfind("\n", 0, opener.start() - 1) + 1
    previous_prefix = text[previous_start : skip_prefix(text, previous_start)].expandtabs(TAB_SIZE)
    if not text[previous_start : opener.start()].strip(" \t\n>"):
        return True
    is_list_item = bool(previous_prefix.strip(" >"))
    return is_list_item and 0 <= len(prefix) - len(previous_prefix) < CODE_INDENT

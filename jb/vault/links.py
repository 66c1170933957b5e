"""Links to notes in every syntax: wiki, Markdown, reference definitions, HTML attributes and `obsidian://` URLs."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from jb.vault.fences import CONTAINER_PREFIX
from jb.vault.names import normalize_name
from jb.vault.ranges import Span, find_enclosing, merge_spans, replace_spans

HIDDEN_LINK = "[hidden link]"

_WIKI_LINK = re.compile(r"\[\[([^\[\]|\n]++)(?:\|((?:[^\[\]\n]|\[[^\[\]\n]*+\])*+))?\]\]")
_DESTINATION = re.compile(r"\]\([ \t]*+(<[^<>\n]++>[^()\n]*+|(?:[^()\n]++|\([^()\n]*+\))++)\)")
_DEFINITION = re.compile(
    rf"^{CONTAINER_PREFIX}(\[([^\[\]\n]++)\]:[ \t]*+\n?[ \t>]*+"
    r"""(<[^<>\n]++>|[^\s\[]++|[^\[\n]+?\.\w{2,8}\b(?:#\S*+)?)(?:[ \t]++(?:"[^"\n]*+"|'[^'\n]*+'|\([^()\n]*+\)))?)"""
    r"[ \t]*+$",
    re.M,
)
_REFERENCE = re.compile(r"\[([^\[\]\n]*+)\](?:\[([^\[\]\n]*+)\])?")
_ATTRIBUTE = re.compile(r"""(?:href|src)=(?:"([^"\n]*+)"|'([^'\n]*+)')""")
_HTML_ELEMENT = re.compile(r"<img\s[^<>]*+>|<a\s[^<>]*+>(?:[^<\n]++|<(?!/?a\b))*+</a>")
_LOCAL_URL = re.compile(r"(?:obsidian|file)://(?:[^\s<>()\[\]\"`|]++|\([^\s()]*+\))++")
_TITLE = re.compile(r"""[ \t]["']""")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*+://|mailto:|tel:|data:", re.I)
_URL_PARAMETERS = ("file", "path", "filepath", "filename", "name")


class Link(NamedTuple):
    start: int  # after the `!` of an embed
    end: int
    target: str  # percent-decoded; empty for a link within the note or to the web
    anchor: str
    label: str
    is_embed: bool = False
    is_definition: bool = False


def may_have_links(text: str) -> bool:
    """Return False if `text` certainly has no link."""
    has_brackets = "]" in text and ("]]" in text or "](" in text or "]:" in text)
    return has_brackets or _may_have_attributes(text) or _may_have_local_urls(text)


def find_links(text: str) -> list[Link]:
    """Return the links in `text` that name a note or another local file, in order, including those in code."""
    links: list[Link] = []
    for link in sorted(_iter_links(text)):
        if link.target and (not links or link.start >= links[-1].end):
            links.append(link)
    return links


def mask_links(text: str, is_hidden: Callable[[str], bool]) -> str:
    """Replace links to hidden notes, with their labels, by `HIDDEN_LINK`. Line numbers are preserved.

    Args:
        text: Markdown.
        is_hidden: A predicate on a link's target.
    """
    links = [link for link in _iter_links(text) if link.target and is_hidden(link.target)]
    spans = [Span(link.start, link.end) for link in links]
    if labels := {normalize_name(link.label) for link in links if link.is_definition}:
        references = _REFERENCE.finditer(text)
        spans += [Span(*match.span()) for match in references if normalize_name(match[2] or match[1]) in labels]
    if spans and _may_have_attributes(text):  # the label of an HTML link is outside its attribute
        elements = [Span(*match.span()) for match in _HTML_ELEMENT.finditer(text)]
        attributes = (link for link in links if _ATTRIBUTE.match(text, link.start))
        spans += filter(None, (find_enclosing(elements, link.start) for link in attributes))
    return replace_spans(text, merge_spans(spans), HIDDEN_LINK)


def _may_have_attributes(text: str) -> bool:
    return "=" in text and ("href=" in text or "src=" in text)  # a search for one character is the fastest


def _may_have_local_urls(text: str) -> bool:
    return "/" in text and ("obsidian://" in text or "file://" in text)


def _iter_links(text: str) -> Iterator[Link]:
    """Yield links syntax by syntax. They can overlap."""
    yield from iter_inline_links(text)
    if "]" in text and "]:" in text:
        for match in _DEFINITION.finditer(text):
            yield Link(*match.span(1), *_parse_destination(match[3]), match[2], is_definition=True)
    if _may_have_attributes(text):
        for match in _ATTRIBUTE.finditer(text):
            yield Link(*match.span(), *_parse_destination(match[1] or match[2] or ""), "")
    if _may_have_local_urls(text):
        for match in _LOCAL_URL.finditer(text):
            url = match[0].rstrip(".,;:!?'*_")
            yield Link(match.start(), match.start() + len(url), *_parse_destination(url), "")


def iter_inline_links(text: str) -> Iterator[Link]:
    """Yield the wiki links of `text`, then its Markdown links, including those to the web. They can overlap."""
    if "]" not in text:
        return
    for match in _WIKI_LINK.finditer(text):
        start, end = match.span()
        name, _, anchor = match[1].rstrip("\\").partition("#")
        yield Link(start, end, name.strip(), anchor.strip(), match[2] or "", text[start - 1 : start] == "!")
    position = 0
    for match in _DESTINATION.finditer(text):
        start = _find_label_start(text, position, match.start())
        position = match.end()
        label = text[start + 1 : match.start()]
        yield Link(start, position, *_parse_destination(match[1]), label, text[start - 1 : start] == "!")


def _find_label_start(text: str, limit: int, label_end: int) -> int:
    """Return the offset, from `limit`, of the `[` that the `]` at `label_end` closes, or else `label_end`."""
    limit = max(limit, text.rfind("\n", limit, label_end))
    depth = 1
    position = label_end
    while (start := text.rfind("[", limit, position)) >= 0:
        depth += text.count("]", start, position) - 1
        if depth == 0:
            return start
        position = start
    return label_end


def _parse_destination(destination: str) -> tuple[str, str]:
    """Return the target and the anchor of a URL, which can be in angle brackets or have a title."""
    url = _TITLE.split(destination, maxsplit=1)[0]
    if destination.startswith("<"):
        url = destination[1:].partition(">")[0]
    if url.startswith("obsidian://"):
        location, _, query = url.removeprefix("obsidian://").partition("?")
        parameters = dict(parse_qsl(query.replace("&amp;", "&").replace("+", "%2B")))
        path = unquote(location.removeprefix("vault/").partition("/")[2])
        target = next((parameters[key] for key in _URL_PARAMETERS if key in parameters), path)
        name, _, anchor = target.partition("#")
        return name.strip(), anchor.strip()
    url = url.removeprefix("file://")
    if _SCHEME.match(url):
        return "", ""
    name, _, anchor = url.partition("#")
    return unquote(name).strip(), unquote(anchor).strip()

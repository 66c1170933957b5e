"""Operations on the text of a note: comments, links and sections."""

import re

from jb.vault.links import find_links, iter_inline_links
from jb.vault.names import normalize_name
from jb.vault.structure import Structure, replace_spans

_PARAGRAPH = re.compile(r"\S.*(?:\n(?!#{1,6} )[ \t]*\S.*)*")
_DATA_URL = re.compile(r"base64,[A-Za-z0-9+/=]{100,}")


def strip_comments(text: str) -> str:
    """Return `text` without `%%comments%%` and the data of pasted images. Line numbers are preserved."""
    if "%" in text and "%%" in text:  # a search for one character is the fastest
        text = replace_spans(text, Structure(text).comments)
    return _DATA_URL.sub("base64,…", text) if "base64," in text else text


def extract_links(text: str) -> list[str]:
    """Return the target of each link and embed in `text`."""
    return [link.target for link in find_links(text)]


def split_link(link: str) -> tuple[str, str]:
    """Return the note name and the heading or block id of the wiki link `link`, whose brackets are optional."""
    target = link.strip().removeprefix("!").removeprefix("[[").removesuffix("]]").partition("|")[0]
    name, _, anchor = target.rstrip("\\").partition("#")
    return name.strip(), anchor.strip()


def strip_markdown(text: str) -> str:
    """Return `text` with inline links replaced by their labels, and without `**`."""
    parts = []
    position = 0
    for link in sorted(iter_inline_links(text)):
        if link.start >= position and text[link.start] == "[":
            is_wiki_link = text[link.end - 1] == "]"
            default_label = link.target.rpartition("/")[2] if is_wiki_link else ""
            parts += [text[position : link.start], link.label or default_label]
            position = link.end
    return "".join([*parts, text[position:]]).replace("**", "")


def find_section(text: str, anchor: str) -> tuple[int, int] | None:
    """Return the bounds of a section or a block, or None if there is none.

    Args:
        text: The note's text.
        anchor: `Heading`, `Heading#Subheading` or `^block`.
    """
    if anchor.startswith("^"):
        return _find_block(text, anchor)
    start, end = 0, len(text)
    headings = Structure(text).headings
    for title in anchor.split("#"):
        words = _split_words(title)
        candidates = (heading for heading in headings if start <= heading.start < end)
        match = next((heading for heading in candidates if _split_words(heading.title) == words), None)
        if match is None:
            return None
        start = match.start
        end = next((other.start for other in headings if other.start > start and other.level <= match.level), end)
    return start, end


def _find_block(text: str, block_id: str) -> tuple[int, int] | None:
    pattern = re.compile(re.escape(block_id) + r"[ \t]*$", re.M | re.I)
    previous = None
    for block in _PARAGRAPH.finditer(text):
        if previous and block[0].strip() == block_id:  # an id on its own line refers to the previous block
            return previous.start(), block.end()
        if pattern.search(block[0]):
            return block.span()
        previous = block
    return None


def _split_words(title: str) -> list[str]:
    return re.findall(r"\w+", normalize_name(title))

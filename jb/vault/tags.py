"""Tags: those that Obsidian shows, for indexing, and those under any reading, for exclusion."""

import re

from jb.vault.frontmatter import Properties, find_property_sources
from jb.vault.names import normalize_name
from jb.vault.structure import Structure

TAG_KEYS = ("tags", "tag")

_NAME = r"[^\s!-,.:-@\[-^`{-~\u2000-\u200c\u2010-\u206f\u3000-\u303f\uff01-\uff1f]++"
_TAG_NAME = re.compile(_NAME)
_BRACKETED_TEXT = re.compile(r"\[[^\[\]]*+\]")
_INLINE_TAG = re.compile(rf"#(?<![^\s*_~=>|,(]#)(?<!\]\(#)({_NAME})")
_ANCHOR = r"""\[\[[^\[\]|\n]*+(?=\]\]|\|)|\]\([^\s()]*+\)|://[^\s#<>()\[\]|,*]*+#?|href=["'][^\s"']*+"""
_SYMBOL_SUFFIX = re.compile(r"[^\w/-].*")  # an emoji after a tag, which Obsidian takes for a part of it
_ANCHOR_OR_TAGS = re.compile(rf"{_ANCHOR}|(?<![A-Za-z0-9\\])((?:#{_NAME})++)")


def extract_tags(structure: Structure, properties: Properties) -> tuple[str, ...]:
    """Return the normalized tags of a note, in order of appearance.

    Args:
        structure: The note, without comments.
        properties: Its parsed front matter. If that is empty, the YAML can be invalid, and is read line by line.
    """
    if properties:
        values = [_BRACKETED_TEXT.sub("", value) for key in TAG_KEYS for value in properties.get(key, ())]
    else:
        values = _find_tag_sources(structure) if structure.front_matter else []
    tags = _TAG_NAME.findall(" ".join(values))
    matches = _INLINE_TAG.finditer(structure.text, structure.body_start) if "#" in structure.text else ()
    for match in matches:
        if not structure.is_code(match.start()):
            is_emphasized = structure.text[match.start() - 1 : match.start()] == "_"
            tags.append(match[1].rstrip("_") if is_emphasized else match[1])
    return tuple(dict.fromkeys(normalize_name(tag) for tag in tags if tag.strip("-") and not tag.isdigit()))


def find_possible_tags(structure: Structure, *, has_code: bool) -> set[str]:
    """Return every normalized tag that a note has under any reading, including those in comments and front matter.

    Args:
        structure: The note.
        has_code: Whether code is exempt. It is not in a format other than Markdown.
    """
    tags = _TAG_NAME.findall(" ".join(_find_tag_sources(structure)))
    if "#" in structure.text:
        for match in _ANCHOR_OR_TAGS.finditer(structure.text):
            if match[1] and not (has_code and structure.is_code(match.start())):
                tags += match[1].split("#")
    tags += [_SYMBOL_SUFFIX.sub("", tag) for tag in tags if not tag.isascii()]
    return {normalize_name(spelling) for tag in tags for spelling in (tag, tag.rstrip("_/-"))}


def _find_tag_sources(structure: Structure) -> list[str]:
    return [source for key in TAG_KEYS for source in find_property_sources(structure, key)]

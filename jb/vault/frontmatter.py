"""Properties: as YAML defines them, for indexing, and under any reading, for exclusion."""

import re
from typing import Any

import yaml

from jb.vault.names import normalize_name
from jb.vault.structure import Structure

MAX_YAML_DEPTH = 32

type Properties = dict[str, tuple[str, ...]]

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING_RULE = re.compile(r"\s*+---[ \t]*\n")
_VALUE_SEPARATOR = re.compile(r"[,\[\]{}|\n]|[ \t]#")
_YAML_DECORATION = re.compile(r"\A(?:[!&]\S*+\s++|[-\"'>\s])++")
# Placeholders and unquoted wiki links would parse as YAML lists, so private-use characters stand for their brackets.
_BRACKETED_TEXT = re.compile(
    r"\[(\[[^\[\]\n]*+\]|hidden link|PRIVATE_KEY|KEY|PASSWORD|CARD|ACCOUNT|[A-Z]++_[0-9a-f]++)\]"
)
# Most front matter has only plain words and lists of them, which need no YAML parser.
_PLAIN_SCALAR = r"\w[\w./-]*+(?: [\w./-]++)*+"
_PLAIN_PROPERTY = re.compile(
    rf"(\w[\w-]{{0,99}}):(?: ({_PLAIN_SCALAR})| \[({_PLAIN_SCALAR}(?:, {_PLAIN_SCALAR})*+)\]"
    rf"|((?:\n  - {_PLAIN_SCALAR})*+))\n"
)
_INLINE_FIELD = re.compile(r"^[-*> ]*+(\w[\w -]{0,59}+)\*{0,2}::\*{0,2} ++(\S.*)", re.M)
_LEFT_BRACKET = "\ue000"
_RIGHT_BRACKET = "\ue001"


def parse_properties(structure: Structure) -> Properties:
    """Return the non-empty values of each top-level property of `structure`, by normalized key.

    Invalid YAML has no properties, as in Obsidian.
    """
    if not structure.front_matter:
        return {}
    source = structure.text[structure.front_matter.start : structure.front_matter.end]
    if (plain_properties := _parse_plain_properties(source)) is not None:
        return plain_properties
    try:
        entries = parse_front_matter(_BRACKETED_TEXT.sub(_escape_brackets, source))
    except yaml.YAMLError:
        return {}
    properties: dict[str, list[str]] = {}
    for key, scalars in entries:
        values = properties.setdefault(normalize_name(_unescape_brackets(key.value)), [])
        values += [_unescape_brackets(scalar.value) for scalar in scalars if scalar.value]
    return {key: tuple(values) for key, values in properties.items()}


def parse_inline_fields(structure: Structure) -> Properties:
    """Return the values of Dataview's `key:: value` lines outside fences, by normalized key."""
    if "::" not in structure.text:
        return {}
    fields: dict[str, list[str]] = {}
    for match in _INLINE_FIELD.finditer(structure.text, structure.body_start):
        if not structure.is_in_fence(match.start(1)):
            fields.setdefault(normalize_name(match[1]).strip(), []).append(match[2].rstrip())
    return {key: tuple(values) for key, values in fields.items()}


def _parse_plain_properties(source: str) -> Properties | None:
    """Return the properties in `source`, or None if it has anything but plain scalars and flat lists of them."""
    properties: Properties = {}
    position = 0
    while match := _PLAIN_PROPERTY.match(source, position):
        name, scalar, flow_list, block_list = match.groups()
        key = normalize_name(name)
        if key in properties:
            return None
        if scalar:
            properties[key] = (scalar,)
        else:
            properties[key] = tuple(flow_list.split(", ") if flow_list else block_list.split("\n  - ")[1:])
        position = match.end()
    return properties if position == len(source) else None


def parse_front_matter(source: str) -> list[tuple[Any, list[Any]]]:
    """Return each top-level key of the YAML `source` with the scalars under it.

    Both are parser events, so no object is constructed and no alias is expanded.

    Raises:
        yaml.YAMLError: If `source` is invalid, is a scalar, uses an alias or is deeper than `MAX_YAML_DEPTH`.
    """
    entries: list[tuple[Any, list[Any]]] = []
    scalars: list[Any] | None = None
    depth = 0
    for event in iter(_Loader(source).get_event, None):
        if type(event) is yaml.ScalarEvent:
            if scalars is not None:
                scalars.append(event)
            elif depth == 1:
                scalars = []
                entries.append((event, scalars))
                continue
            elif depth == 0:
                raise yaml.YAMLError("The front matter is a scalar.")
        elif isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth == 1:
            scalars = None
        if depth > MAX_YAML_DEPTH or type(event) is yaml.AliasEvent:
            raise yaml.YAMLError(f"The front matter uses an alias or is deeper than {MAX_YAML_DEPTH} levels.")
    return entries


def find_property_sources(structure: Structure, key: str) -> list[str]:
    """Return the unparsed text of each value that a property can have.

    This also reads invalid YAML, nested keys, unclosed front matter and Dataview's `key:: value`.

    Args:
        structure: The note.
        key: A normalized property name.
    """
    text = structure.text
    sources = []
    if structure.front_matter or _OPENING_RULE.match(text):
        source = normalize_name(text[: structure.body_start or len(text)])
        if key in source:
            pattern = rf"""(?:^|[{{,])[ \t-]*+["']?{re.escape(key)}["']?[ \t]*+:(.*(?:\n(?:[ \t#-].*|$))*+)"""
            sources = re.findall(pattern, source, re.M)
        if any(re.search(r"(?<![^\s\[,])\*\w", value) for value in sources):  # a YAML alias can stand for any value
            sources.append(re.sub(r"&\S+|:", "\n", source))
    if "::" in text and key in text.lower():
        fields = re.finditer(rf"(?<![\w-]){re.escape(key)}[*_]{{0,2}}::([^)\n]*)", text, re.I)
        sources += [normalize_name(field[1]) for field in fields if not structure.is_code(field.start())]
    return sources


def find_possible_values(structure: Structure, key: str) -> set[str]:
    """Return every normalized value that a property has under any reading.

    Args:
        structure: The note.
        key: A normalized property name.
    """
    sources = find_property_sources(structure, key)
    if not sources:
        return set()
    parsed_values = [normalize_name(value).strip() for value in parse_properties(structure).get(key, ())]
    parts = _VALUE_SEPARATOR.split("\n".join([*sources, *parsed_values]))
    return {*parsed_values, *(_YAML_DECORATION.sub("", part).rstrip("\"' \t") for part in parts)} - {""}


def _escape_brackets(match: re.Match[str]) -> str:
    return match[0].replace("[", _LEFT_BRACKET).replace("]", _RIGHT_BRACKET)


def _unescape_brackets(value: str) -> str:
    return value if value.isascii() else value.replace(_LEFT_BRACKET, "[").replace(_RIGHT_BRACKET, "]")

"""Sanitization: a visible note without comments, links to hidden notes or secrets."""

import posixpath
from collections.abc import Iterable
from datetime import date
from itertools import accumulate

from jb.vault.exclusions import OBSIDIAN_ORIGIN, Rule
from jb.vault.formats import Document
from jb.vault.frontmatter import parse_inline_fields, parse_properties
from jb.vault.layout import Layout, parse_note_date
from jb.vault.links import HIDDEN_LINK, mask_links
from jb.vault.markdown import strip_comments
from jb.vault.names import normalize_name, remove_markdown_suffix
from jb.vault.note import Note
from jb.vault.redaction import Redactor
from jb.vault.structure import Structure
from jb.vault.tags import extract_tags
from jb.vault.visibility import ALIAS_KEYS

DATE_KEYS = ("date", "created", "updated", "modified")


def get_hidden_link_names(hidden: Iterable[str], aliases: Iterable[str], visible: Iterable[str]) -> set[str]:
    """Return each normalized link target that names a hidden file and no visible one.

    Args:
        hidden: The paths of hidden files.
        aliases: Their normalized aliases.
        visible: The paths of the other files.
    """
    names = _get_link_names(hidden) | set(aliases)
    return names - _get_link_names(visible) if names else names


def _get_link_names(paths: Iterable[str]) -> set[str]:
    split_paths = (remove_markdown_suffix(normalize_name(path)).split("/") for path in paths)
    return {"/".join(parts[index:]) for parts in split_paths for index in range(len(parts))}


class Sanitizer:
    """Turns the documents of one vault into notes.

    Args:
        base: The vault's absolute, normalized path.
        exclusions: A link to a path that they match is masked even if no file is there.
        hidden_names: The result of `get_hidden_link_names`.
        layout: The settings for daily notes and templates.
        redact: The vault's redactor.
    """

    def __init__(
        self, base: str, exclusions: Iterable[Rule], hidden_names: set[str], layout: Layout, redact: Redactor
    ) -> None:
        self._base = base
        self._path_rules = [rule for rule in exclusions if rule.path_pattern]
        self._hidden_names = hidden_names
        self._layout = layout
        self._redact = redact
        self._decisions: dict[tuple[str, str], bool] = {}

    def sanitize_document(self, path: str, document: Document) -> tuple[str, Document]:
        """Return the redacted path and the sanitized content of a file.

        Args:
            path: The file's path in the vault.
            document: Its content.
        """
        text = document.text if document.page_lines else strip_comments(document.text)
        if self._path_rules or self._hidden_names:
            folder = normalize_name(path).rpartition("/")[0]
            text = mask_links(text, lambda target: self._is_hidden(folder, target))
        stem, dot, suffix = path.rpartition(".")
        return self._redact(stem) + dot + suffix, Document(self._redact(text), document.page_lines)

    def create_note(self, path: str, redacted_path: str, document: Document, modified: date) -> Note:
        """Return the note. Its metadata comes from the sanitized text, so that it holds nothing removed.

        Args:
            path: The file's path in the vault.
            redacted_path: The path from `sanitize_document`.
            document: The content from `sanitize_document`.
            modified: The date of the file's last modification.
        """
        normalized_path = normalize_name(path)
        structure = Structure(document.text)
        properties = parse_properties(structure)
        aliases = [alias for key in ALIAS_KEYS for alias in properties.get(key, ())]
        dates = {parse_note_date(value) for key in DATE_KEYS for value in properties.get(key, ())}
        dates.add(self._layout.find_date(self._base, normalized_path))
        return Note(
            path=redacted_path,
            text=structure.text,
            tags=() if document.page_lines else extract_tags(structure, properties),
            aliases=tuple(alias for alias in aliases if "[[" not in alias and HIDDEN_LINK not in alias),
            dates=tuple(sorted(filter(None, dates))),
            modified=modified,
            properties=parse_inline_fields(structure) | properties,
            is_template=self._layout.is_template(self._base, normalized_path),
            page_starts=_get_line_offsets(structure.text, document.page_lines),
        )

    def _is_hidden(self, folder: str, target: str) -> bool:
        key = folder, target
        if key not in self._decisions:
            name = normalize_name(target)
            spellings = {name, name.partition("^")[0] or name}  # `[[Note^block]]` is short for `[[Note#^block]]`
            self._decisions[key] = any(self._is_hidden_name(folder, spelling) for spelling in spellings)
        return self._decisions[key]

    def _is_hidden_name(self, folder: str, name: str) -> bool:
        if "/" not in name:
            # The note can be outside the opened directory. Obsidian's filters cannot be decided without its folder.
            rules = (rule for rule in self._path_rules if rule.origin != OBSIDIAN_ORIGIN)
            is_excluded = any(rule.matches_path(self._base + name) for rule in rules)
            return is_excluded or remove_markdown_suffix(name) in self._hidden_names
        relative_path = posixpath.normpath(posixpath.join(self._base, folder, name))
        root_path = name.lstrip("/").removeprefix(self._base.lstrip("/"))
        spellings = (root_path, relative_path.removeprefix(self._base), posixpath.basename(name))
        if any(remove_markdown_suffix(spelling) in self._hidden_names for spelling in spellings):
            return True
        for rule in self._path_rules:
            is_related = rule.base.startswith(self._base) or self._base.startswith(rule.base)
            paths = (relative_path, self._base + root_path, rule.base + root_path)
            if is_related and any(map(rule.matches_path, paths)):
                return True
        return False


def _get_line_offsets(text: str, line_indices: tuple[int, ...]) -> tuple[int, ...]:
    if not line_indices:
        return ()
    offsets = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    return tuple(offsets[min(index, len(offsets) - 1)] for index in line_indices)

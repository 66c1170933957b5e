"""Exclusion and inclusion rules, from arguments, `jb.toml` files and Obsidian's ignore filters."""

import fnmatch
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from copy import replace
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from jb.config import CONFIG_FILE_NAME, DEMO_DIRECTORY, Config, Settings, VaultSettings
from jb.errors import JbError
from jb.vault.names import NOTE_SUFFIXES, normalize_name

ARGUMENT_ORIGIN = "argument"
OBSIDIAN_ORIGIN = "Obsidian"

_TRUE = re.compile(r"(?:true|yes|on|1)\b.*", re.S)
_TAG_RULE = re.compile(r"#|tags?:")
_PROPERTY_RULE = re.compile(r"([^:/]+?) *::? *(.*)")


@dataclass(frozen=True)
class Rule:
    """A condition on the notes below `base`. A note matches by its path, a tag or a property."""

    text: str
    origin: str
    base: str  # absolute and normalized, so that the rule holds when a directory above or below is opened
    path_pattern: re.Pattern[str] | None = None
    tag: str | None = None
    property_key: str | None = None
    value_pattern: re.Pattern[str] | None = None
    must_match: bool = False

    def __str__(self) -> str:
        return f"{self.text} ({self.origin})" if self.origin else self.text

    def matches_path(self, path: str) -> bool:
        """Return whether the absolute, normalized `path` matches."""
        if self.path_pattern is None or not path.startswith(self.base):
            return False
        return self.path_pattern.search(path[len(self.base) :]) is not None


PRIVATE_RULE = Rule("private: true", "", "", property_key="private", value_pattern=_TRUE)


class Policy(NamedTuple):
    """A note is visible if it matches no exclusion, and one rule of every allow-list that covers its path."""

    exclusions: tuple[Rule, ...] = ()
    allow_lists: tuple[tuple[Rule, ...], ...] = ()
    terms: tuple[str, ...] = ()


def merge_policies(policies: Iterable[Policy]) -> Policy:
    """Return the policy that hides and redacts whatever any of `policies` does."""
    policies = list(policies)
    return Policy(
        tuple(dict.fromkeys(rule for policy in policies for rule in policy.exclusions)),
        tuple(dict.fromkeys(rules for policy in policies for rules in policy.allow_lists if rules)),
        tuple(dict.fromkeys(term for policy in policies for term in policy.terms)),
    )


def get_base_path(directory: Path) -> str:
    """Return the normalized path of `directory`, ending in `/`."""
    return normalize_name(directory.as_posix()).rstrip("/") + "/"


def parse_rule(text: str, origin: str, directory: Path, *, must_match: bool = True, at_any_depth: bool = True) -> Rule:
    """Parse an exclusion or an entry of an allow-list.

    Args:
        text: `#tag`, `tag:name`, `key: value`, or a folder, a note or a glob. A text with a colon can be either.
        origin: Where the rule was written, for display.
        directory: The directory that the rule covers.
        must_match: Whether it is an error if nothing matches.
        at_any_depth: Whether a path also matches in subfolders, as it does after `**/`.
    """
    base, name = get_base_path(directory), normalize_name(text).strip()
    rule = Rule(text, origin, base, must_match=must_match)
    if prefix := _TAG_RULE.match(name):
        return replace(rule, tag=name[prefix.end() :].strip("# /"))
    if text.startswith("~/") or Path(text).is_absolute():
        absolute_path = get_base_path(Path(text).expanduser().resolve())
        if absolute_path.startswith(base):  # otherwise `/Private` is relative to the vault
            name = absolute_path.removeprefix(base)
    elif match := _PROPERTY_RULE.fullmatch(name):
        value = match[2].strip("\"'[]") or "*"
        value_pattern = _TRUE if value == "true" else re.compile(_translate_globs([value]))
        rule = replace(rule, property_key=match[1], value_pattern=value_pattern)
    name = "/".join(part for part in name.split("/") if part not in ("", "."))
    if not name:
        return rule
    start = "(?:^|/)" if at_any_depth or name.startswith("**/") else "^"
    spellings = _translate_globs([name, name.removeprefix("**/").replace("/**/", "/")])
    suffixes = "|".join(map(re.escape, NOTE_SUFFIXES))
    return replace(rule, path_pattern=re.compile(rf"{start}(?:{spellings})(?:{suffixes})?(?:/|$)"))


def parse_policy(settings: VaultSettings, origin: str, directory: Path, *, must_match: bool = True) -> Policy:
    """Parse one set of `exclude`, `include` and `redact` lists.

    Args:
        settings: The lists.
        origin: Where they were written, for display.
        directory: The directory that they cover.
        must_match: Whether it is an error if a rule matches nothing.
    """
    exclusions = [parse_rule(text, origin, directory, must_match=must_match) for text in settings.exclude]
    allow_list = [
        parse_rule(text, origin, directory, must_match=must_match, at_any_depth=False) for text in settings.include
    ]
    return Policy(tuple(exclusions), (tuple(allow_list),), settings.redact)


def load_configured_policy(root: Path, config: Config) -> Policy:
    """Return the policy of the user's `jb.toml` and of the one in the working directory.

    Args:
        root: The vault's directory.
        config: The loaded files.
    """
    policies = []
    is_demo = root.is_relative_to(DEMO_DIRECTORY)
    for path, settings in config.files.items():
        for directory, table in _get_vault_tables(settings):
            if not directory.is_dir():
                raise JbError(f"{path} names the vault {directory}, which is not a directory. Correct the path.")
            policies.append(parse_policy(table, CONFIG_FILE_NAME, directory, must_match=directory == root))
        if not settings.vault and not is_demo:
            policies.append(parse_policy(settings, CONFIG_FILE_NAME, root))
        elif not settings.vault or (path != config.user_file and Path(settings.vault) != root):
            # The lists were written for another vault: its allow-list would hide all of this one.
            policies.append(parse_policy(replace(settings, include=()), CONFIG_FILE_NAME, root, must_match=False))
    return merge_policies(policies)


def parse_vault_policies(root: Path, files: Mapping[Path, Settings], config: Config) -> Policy:
    """Return the policy of the `jb.toml` files in, above and below a vault. No other setting of theirs is used.

    Args:
        root: The vault's directory.
        files: The settings of each file.
        config: The loaded configuration.
    """
    policies = []
    for path, settings in files.items():
        directory = path.parent
        for named_directory, table in _get_vault_tables(settings):
            policies.append(parse_policy(table, CONFIG_FILE_NAME, named_directory, must_match=False))
        names_subdirectory = bool(settings.vault) and directory in Path(settings.vault or "").parents
        is_project_file = path in config.files and not (directory / ".obsidian").is_dir()
        if names_subdirectory or (is_project_file and directory != root):  # its allow-list is relative to the vault
            settings = replace(settings, include=())
        policies.append(parse_policy(settings, CONFIG_FILE_NAME, directory, must_match=directory == root))
    return merge_policies(policies)


def parse_obsidian_filters(app_json: bytes, directory: Path) -> Policy:
    """Parse Obsidian's "Excluded files", each a `/regex/` or a path prefix.

    Args:
        app_json: The content of `app.json`.
        directory: The Obsidian vault that it belongs to.

    Raises:
        ValueError: If a filter cannot be read. Skipping it could expose notes.
    """
    settings = json.loads(app_json or b"{}")
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    filters = settings.get("userIgnoreFilters") or []
    if not isinstance(filters, list) or not all(isinstance(text, str) for text in filters):
        raise ValueError("userIgnoreFilters is not a list of strings")
    base = get_base_path(directory)
    return Policy(tuple(Rule(text, OBSIDIAN_ORIGIN, base, _compile_filter(text)) for text in filters if text.strip()))


def _compile_filter(text: str) -> re.Pattern[str]:
    if not re.fullmatch("/.+/", text, re.S):
        return re.compile("^" + re.escape(normalize_name(text)))
    source = unicodedata.normalize("NFKC", text[1:-1]).replace("ß", "ss")
    try:
        return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", source), re.I)
    except re.error as error:
        raise ValueError(f"the filter {text} is not a valid Python regular expression: {error}") from None


def _get_vault_tables(settings: Settings) -> list[tuple[Path, VaultSettings]]:
    tables: list[tuple[Path, VaultSettings]] = [(Path(path), table) for path, table in settings.vaults.items()]
    if settings.vault:
        tables.append((Path(settings.vault), settings))
    return tables


def _translate_globs(globs: list[str]) -> str:
    """Return an unanchored regular expression for any of `globs`, or for the first as literal text."""
    patterns = [re.escape(globs[0]), *(fnmatch.translate(glob).removesuffix(r"\z") for glob in globs)]
    return "|".join(dict.fromkeys(patterns))

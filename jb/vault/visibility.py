"""Evaluation of a policy on one file."""

from functools import cached_property

from jb.vault.exclusions import Policy, Rule
from jb.vault.frontmatter import Properties, find_possible_values, parse_properties
from jb.vault.markdown import strip_comments
from jb.vault.names import MARKDOWN_SUFFIXES, get_path_prefixes, normalize_name
from jb.vault.structure import Structure
from jb.vault.tags import extract_tags, find_possible_tags

ALIAS_KEYS = ("aliases", "alias")


class Candidate:
    """An unredacted file whose visibility is to be decided.

    It matches an exclusion if it does under any reading, and an allow-list only as Obsidian shows it.

    Args:
        path: The file's absolute, normalized path.
        text: Its text; empty if it is not read.
    """

    def __init__(self, path: str, text: str = "") -> None:
        self.path = path
        self.structure = Structure(text)

    def is_excluded_by(self, rule: Rule) -> bool:
        if not self.path.startswith(rule.base):
            return False
        if rule.tag is not None:
            return rule.tag in self._normalized_text and _has_tag(self._possible_tags, rule.tag)
        if rule.property_key and _has_value(find_possible_values(self.structure, rule.property_key), rule):
            return True
        return rule.matches_path(self.path)

    def is_included_by(self, rule: Rule) -> bool:
        if not self.path.startswith(rule.base):
            return False
        if rule.tag is not None:
            return rule.tag in self._normalized_text and _has_tag(self._displayed_tags, rule.tag)
        if rule.property_key:
            values = {normalize_name(value).strip("[] ") for value in self._properties.get(rule.property_key, ())}
            if _has_value(values, rule):
                return True
        return rule.matches_path(self.path)

    def find_aliases(self) -> tuple[str, ...]:
        """Return the normalized aliases under any reading."""
        return tuple(sorted({alias for key in ALIAS_KEYS for alias in find_possible_values(self.structure, key)}))

    @cached_property
    def _normalized_text(self) -> str:
        return normalize_name(self.structure.text)

    @cached_property
    def _possible_tags(self) -> set[str]:
        return find_possible_tags(self.structure, has_code=self.path.endswith(MARKDOWN_SUFFIXES))

    @cached_property
    def _displayed_structure(self) -> Structure:
        return Structure(strip_comments(self.structure.text))

    @cached_property
    def _properties(self) -> Properties:
        return parse_properties(self._displayed_structure)

    @cached_property
    def _displayed_tags(self) -> set[str]:
        return set(extract_tags(self._displayed_structure, self._properties))


class PolicyEvaluator:
    """Applies a policy. Results are indices, so that they can be cached without the text of any rule.

    Args:
        policy: The rules.
    """

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.inclusions = [rule for allow_list in policy.allow_lists for rule in allow_list]
        self.labels = [str(rule) for rule in policy.exclusions]
        self.labels += [_format_allow_list(allow_list) for allow_list in policy.allow_lists]

    def evaluate(self, candidate: Candidate) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Return the indices of the `labels` that hide `candidate`, and of the `inclusions` that it matches."""
        hidden_by = [index for index, rule in enumerate(self.policy.exclusions) if candidate.is_excluded_by(rule)]
        if not self.inclusions:
            return tuple(hidden_by), ()
        included_by = [index for index, rule in enumerate(self.inclusions) if candidate.is_included_by(rule)]
        matched_rules = [self.inclusions[index] for index in included_by]
        for index, allow_list in enumerate(self.policy.allow_lists, len(self.policy.exclusions)):
            if candidate.path.startswith(allow_list[0].base) and not any(rule in matched_rules for rule in allow_list):
                hidden_by.append(index)
        return tuple(hidden_by), tuple(included_by)

    def is_path_hidden(self, path: str) -> bool:
        """Return whether the absolute, normalized `path` is hidden whatever the content of its file."""
        if any(rule.matches_path(path) for rule in self.policy.exclusions):
            return True
        for allow_list in self.policy.allow_lists:
            can_match = any(rule.tag or rule.property_key or rule.matches_path(path) for rule in allow_list)
            if path.startswith(allow_list[0].base) and not can_match:
                return True
        return False


def _format_allow_list(allow_list: tuple[Rule, ...]) -> str:
    return f"not in include: {', '.join(rule.text for rule in allow_list)} ({allow_list[0].origin})"


def _has_tag(tags: set[str], parent: str) -> bool:
    return any(parent in get_path_prefixes(tag) for tag in tags if tag.startswith(parent) and tag)


def _has_value(values: set[str], rule: Rule) -> bool:
    return rule.value_pattern is not None and any(map(rule.value_pattern.fullmatch, values))

"""Digests of the inputs that can change a reply or a grade. A study resumes only if all of them are unchanged."""

import inspect
from collections.abc import Iterable, Mapping
from datetime import date
from functools import partial
from numbers import Number
from pathlib import PurePath
from re import Pattern
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from jb.models.base import ModelInfo
from jb.models.cache import compute_digest
from jb.retrieval.vault import Vault

# Raise it whenever a change alters what a model is sent or how an answer is graded. A study resumes only under the
# version that started it, and the replay of `data/replies` fails until it is recorded under the current one.
BEHAVIOR_VERSION = 2
VERSION_KEY = "version of jb"
DIGEST_LENGTH = 16
_NON_BEHAVIORAL_SETTINGS = {"model", "key_env", "timeout", "retries", "concurrency", "machine"}

type Fingerprint = dict[str, str]


def compute_fingerprint(inputs: Mapping[str, object]) -> Fingerprint:
    """Return a digest for each input. The names appear in the message that refuses a resume."""
    digests = {name: compute_digest(value)[:DIGEST_LENGTH] for name, value in inputs.items()}
    return digests | {VERSION_KEY: str(BEHAVIOR_VERSION)}


def compute_notes_digest(vault: Vault | None) -> str:
    """Cover the visible notes, and thereby `exclude`, `include` and redaction. Modification times are ignored."""
    notes = vault.notes.values() if vault else ()
    return compute_digest(
        [compute_digest(note.path, note.text, note.dates, note.tags, note.aliases, note.is_template) for note in notes]
    )


def describe_model(info: ModelInfo) -> tuple[object, ...]:
    """Omit the detected context size: it varies with whether a server has the model loaded."""
    return info.identity, info.settings.model_dump(exclude=_NON_BEHAVIORAL_SETTINGS)


def describe_code(extension: object) -> object:
    """Return JSON data that changes when the behavior of a user's function or supervisor object may change.

    It covers bytecode, defaults, attributes, and the plain data and same-module code that these refer to.
    Comments and line numbers are ignored, and code from other modules is identified by name only.
    """
    if isinstance(extension, partial):
        return [describe_code(part) for part in (extension.func, extension.args, extension.keywords)]
    if callable(extension):
        extension = inspect.unwrap(extension)
    return _CodeDescriber(getattr(extension, "__module__", None)).describe_value(extension)


class _CodeDescriber:
    def __init__(self, module: str | None) -> None:
        self._module = module
        self._visited: dict[int, object] = {}  # holds each value, so that its id is not reused

    def describe_value(self, value: Any) -> object:
        if value is None or isinstance(value, str | bytes | Number | date | PurePath | Pattern):
            return repr(value)
        if isinstance(value, tuple):
            return self._describe_values(value)
        if isinstance(value, set | frozenset):
            return sorted(map(str, self._describe_values(value)))
        if id(value) in self._visited:
            return "visited"
        self._visited[id(value)] = value
        return self._describe_object(value)

    def _describe_object(self, value: Any) -> object:
        match value:
            case list():
                return self._describe_values(value)
            case dict():
                return self._describe_values(value.items())
            case ModuleType():
                return value.__name__
            case CodeType():
                return self._describe_values([value.co_code, value.co_consts, value.co_names, value.co_varnames])
            case MethodType():
                return self._describe_values([value.__func__, value.__self__])
            case object(info=ModelInfo() as info):
                return describe_model(info)
        if getattr(value, "__module__", None) != self._module:
            return value.__qualname__ if isinstance(value, type | FunctionType) else type(value).__qualname__
        if isinstance(value, FunctionType):
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            global_values = [value.__globals__.get(name) for name in _get_referenced_names(value.__code__)]
            defaults = value.__defaults__, value.__kwdefaults__
            return self._describe_values([value.__code__, defaults, closure, global_values])
        attributes = getattr(value, "__dict__", {})
        own_attributes = [item for item in attributes.items() if not item[0].startswith("__") or item[0] == "__call__"]
        classes = value.__bases__ if isinstance(value, type) else type(value)
        return self._describe_values([classes, own_attributes])

    def _describe_values(self, values: Iterable[object]) -> list[object]:
        return [self.describe_value(value) for value in values]


def _get_referenced_names(code: CodeType) -> list[str]:
    names = list(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _get_referenced_names(constant)
    return names

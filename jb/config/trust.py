"""Finds the destinations that the working directory's `jb.toml` adds, which need the user's approval."""

import json
import re
from pathlib import Path

from jb.config.schema import Settings
from jb.errors import JbError

TRUST_FILE_NAME = "trusted.json"
WEB_SEARCH = "[web]"  # the name under which the search provider is checked
_REMOTE_BACKEND = re.compile(r"\s*(?:https?://|openrouter:)", re.I)
_LOOPBACK_URL = re.compile(r"https?://(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:[/#]|\Z)")
_OLLAMA_CLOUD_SUFFIXES = ("-cloud", ":cloud")  # served through localhost from Ollama's own machines


def find_new_destinations(user: Settings, merged: Settings) -> dict[str, str]:
    """Map each model name, and `WEB_SEARCH`, to the server that it uses in `merged` but not in `user`.

    A server on this machine counts only if it replaces a model that `user` defines.
    """
    destinations = {}
    for name, table in merged.models.items():
        user_table = user.models.get(name)
        if user_table and (user_table.model, user_table.key_env) == (table.model, table.key_env):
            continue
        if _is_external(table.model) or (user_table and _REMOTE_BACKEND.match(table.model)):
            destinations[name] = table.model
    for name in _get_default_models(merged) - _get_default_models(user):
        model = merged.models[name].model if name in merged.models else name
        if _is_external(model):
            destinations[name] = model
    provider = merged.web.searxng or merged.web.engine
    if provider and provider != (user.web.searxng or user.web.engine) and not _LOOPBACK_URL.match(provider):
        destinations[WEB_SEARCH] = provider
    return destinations


def _get_default_models(settings: Settings) -> set[str]:
    """Return the names that are used when the caller gives none. A study splits a name at its commas."""
    values = settings.worker, settings.supervisor, settings.embedding_model, settings.reranking_model
    return {*values, *(name.strip() for value in values for name in value.split(","))}


def _is_external(model: str) -> bool:
    if not _REMOTE_BACKEND.match(model):
        return False
    return not _LOOPBACK_URL.match(model) or model.strip().lower().endswith(_OLLAMA_CLOUD_SUFFIXES)


def drop_trusted_destinations(destinations: dict[str, str], path: Path, config_directory: Path) -> dict[str, str]:
    """Return the `destinations` of the file at `path` that the user has not approved."""
    if not destinations:
        return {}
    trusted = read_trusted_destinations(config_directory).get(str(path), {})
    return {name: server for name, server in destinations.items() if trusted.get(name) != server}


def read_trusted_destinations(config_directory: Path) -> dict[str, dict[str, str]]:
    """Return the approved destinations, by the path of the `jb.toml` that names them."""
    path = config_directory / TRUST_FILE_NAME
    try:
        return {file: dict(destinations) for file, destinations in json.loads(path.read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise JbError(f"Cannot read {path}: {error}. Delete it and run `jeeves trust` again.") from None

"""Loads `jb.toml` and locates the directories that jb uses."""

import os
import tomllib
from collections.abc import Iterable
from copy import replace
from dataclasses import dataclass
from datetime import date
from importlib import resources
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import ValidationError

from jb.config.schema import SearchMode, Settings
from jb.config.trust import drop_trusted_destinations, find_new_destinations
from jb.errors import JbError, format_validation_error

_PACKAGE = Path(str(resources.files("jb"))).resolve()
RESOURCE_DIRECTORY = _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent  # a wheel, or a checkout
DEMO_DIRECTORY = RESOURCE_DIRECTORY / "data"
CONFIG_FILE_NAME = "jb.toml"
DEMO_TODAY = date(2026, 10, 15)


@dataclass(frozen=True)
class Config:
    """Everything that jb reads from `jb.toml` files and `JB_*` variables. An entry point loads it once."""

    settings: Settings  # all files merged
    files: dict[Path, Settings]  # each file separately, because exclusions accumulate instead of overriding
    user_file: Path
    data_directory: Path
    cache_directory: Path
    replay_directory: Path | None
    untrusted_destinations: dict[str, str]  # see `find_new_destinations`

    def check_trusted(self, name: str) -> None:
        """Raise if an untrusted `jb.toml` in the working directory decides where the model `name` sends text."""
        if name in self.untrusted_destinations:
            raise JbError(
                f"{list(self.files)[-1]} would send text to {self.untrusted_destinations[name]}, which your own "
                f"jb.toml does not. If that is what you want, run `jeeves trust` in that directory."
            )


def load_config() -> Config:
    """Read the user's `jb.toml`, the one in the working directory, and the environment."""
    user_file = get_user_config_path().absolute()
    local_file = Path(CONFIG_FILE_NAME).absolute()
    files = {path: read_settings(path) for path in (user_file, local_file) if os.path.lexists(path)}
    data_directory = os.environ.get("JB_HOME") or platformdirs.user_data_dir("jb", appauthor=False)
    cache_directory = os.environ.get("JB_CACHE") or platformdirs.user_cache_dir("jb", appauthor=False)
    replay_directory = os.environ.get("JB_REPLAY")
    settings = _merge_settings(files.values())
    if "search" not in settings.model_fields_set and os.environ.get("JB_SEARCH"):
        settings = replace(settings, search=_parse_search_mode(os.environ["JB_SEARCH"]))
    untrusted_destinations = {}
    if local_file in files and local_file != user_file:
        destinations = find_new_destinations(files.get(user_file, Settings()), settings)
        untrusted_destinations = drop_trusted_destinations(destinations, local_file, user_file.parent)
    return Config(
        settings=settings,
        untrusted_destinations=untrusted_destinations,
        files=files,
        user_file=user_file,
        data_directory=Path(data_directory).expanduser(),
        cache_directory=Path(cache_directory).expanduser(),
        replay_directory=Path(replay_directory) if replay_directory else None,
    )


def get_user_config_path() -> Path:
    return Path(platformdirs.user_config_dir("jb", appauthor=False)) / CONFIG_FILE_NAME


def _parse_search_mode(text: str) -> SearchMode:
    try:
        return Settings.model_validate({"search": text.strip().lower()}).search
    except ValidationError:
        raise JbError(f"JB_SEARCH is {text!r}. Set it to hybrid or keyword.") from None


def _merge_settings(layers: Iterable[Settings]) -> Settings:
    """Merge key by key. A later layer overrides an earlier one."""
    merged: dict[str, Any] = {}
    for settings in layers:
        for key, value in settings.model_dump(exclude_unset=True).items():
            if isinstance(value, dict):
                merged[key] = merged.get(key, {}) | value
            else:
                merged[key] = value
    return Settings(**merged)


def read_settings(path: Path) -> Settings:
    """Parse and validate one `jb.toml`, and resolve its vault paths."""
    try:
        settings = Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise JbError(f"{path}: {format_validation_error(error)}. Correct that setting.") from None
    except UnicodeDecodeError:
        raise JbError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise JbError(f"{path} is not valid TOML: {error}. Write Windows paths in single quotes.") from None
    except OSError as error:
        raise JbError(f"Cannot read {path}, which may hold exclusions: {error.strerror}.") from None
    vaults = {_resolve_vault_path(directory, path): table for directory, table in settings.vaults.items()}
    if settings.vault:
        settings = replace(settings, vault=_resolve_vault_path(settings.vault, path))
    return replace(settings, vaults=vaults)


def _resolve_vault_path(directory: str, config_path: Path) -> str:
    """Resolve `directory` relative to the file that names it."""
    if any(character < " " for character in directory):  # TOML reads "C:\notes" as containing a line break
        raise JbError(f"{config_path}: a backslash in {directory!r} was read as an escape. Use single quotes.")
    return str((config_path.parent / Path(directory).expanduser()).resolve())

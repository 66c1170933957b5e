"""Edits the files in the user's configuration directory."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import tomlkit
from filelock import FileLock

from jb.config import Config, read_settings
from jb.config.trust import TRUST_FILE_NAME, read_trusted_destinations
from jb.storage.files import create_directory, resolve_outside_vault, write_atomically


def save_exclusions(rules: Iterable[str], vault_root: Path, config: Config) -> Path:
    """Add exclusion `rules` for the vault at `vault_root` to the user's `jb.toml`, and return its path.

    Comments and formatting are preserved. The caller checks that each rule matches something.
    """
    path = resolve_outside_vault(config.user_file, config, vault_root)
    with _lock_config_directory(config):
        document = tomlkit.document()
        default_vault = None
        if path.exists():
            default_vault = read_settings(config.user_file).vault
            document = tomlkit.parse(path.read_bytes().decode("utf-8-sig"))
        table = document
        if default_vault != str(vault_root):
            vaults = document.setdefault("vaults", tomlkit.table(is_super_table=True))
            keys = (key for key in vaults if (config.user_file.parent / Path(key).expanduser()).resolve() == vault_root)
            table = vaults.setdefault(next(keys, str(vault_root)), {})
        saved_rules = table.setdefault("exclude", [])
        saved_rules.extend([rule for rule in dict.fromkeys(rules) if rule not in saved_rules])
        return write_atomically(path, tomlkit.dumps(document))


def trust_destinations(config: Config) -> None:
    """Approve `config.untrusted_destinations`. A later change to one of them needs approval again."""
    config_directory = config.user_file.parent
    with _lock_config_directory(config):
        trusted = read_trusted_destinations(config_directory)
        trusted.setdefault(str(list(config.files)[-1]), {}).update(config.untrusted_destinations)
        write_atomically(config_directory / TRUST_FILE_NAME, json.dumps(trusted, indent=1) + "\n")


@contextmanager
def _lock_config_directory(config: Config) -> Iterator[None]:
    create_directory(config.user_file.parent)
    with FileLock(config.user_file.with_name(".lock")):
        yield

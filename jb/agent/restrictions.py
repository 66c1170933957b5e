"""The privacy rules that a follow-up inherits. They name what is hidden, so a run stores them encrypted."""

import base64
import hmac
from collections.abc import Iterable
from copy import replace
from pathlib import Path
from typing import Literal

lazy from cryptography.fernet import Fernet, InvalidToken

from jb.config import Config, SearchMode, Settings
from jb.errors import JbError
from jb.records import Record
from jb.retrieval.vault import Vault, VaultLike, open_vault
from jb.storage.files import load_placeholder_key
from jb.storage.runs import Run
from jb.vault.repository import to_allow_lists, to_tuple

_KEY_PURPOSE = b"conversation restrictions"
_RULE_FIELDS = {"exclude", "include", "redact", "vaults"}
_TERMS_SOURCE = Path("<earlier question>")


class Restrictions(Record):
    """Everything that has restricted a conversation so far."""

    vault: str | None = None  # the directory that `exclude` and `allow_lists` are relative to
    exclude: tuple[str, ...] = ()
    allow_lists: tuple[tuple[str, ...], ...] = ()
    terms: tuple[str, ...] = ()
    search: SearchMode | None = None  # only if it differs from the configured mode
    files: dict[Path, Settings] = {}  # the rules of each `jb.toml`, which another working directory would not load


def load_restrictions(previous_run: Run | None, vault: VaultLike | Literal[False], config: Config) -> Restrictions:
    """Return the restrictions of `previous_run`. If they are unknown, `vault` must be a `Vault`, which states its own.

    Args:
        previous_run: The run that a question follows up, if any.
        vault: The `vault` argument of that question.
        config: The configuration, for the key.
    """
    if previous_run is None:
        return Restrictions()
    if not isinstance(previous_run, Run):
        raise JbError(f"after must be a Run, not {previous_run!r:.60}. jb.load_run(id) returns one.")
    token = previous_run.started.restrictions
    if token == "":
        return Restrictions(vault=previous_run.started.vault)
    cause = "it does not record them"
    if token is not None:
        try:
            return Restrictions.model_validate_json(_create_cipher(config).decrypt(token))
        except InvalidToken, ValueError:
            cause = "it was stored with another placeholder.key"
    if isinstance(vault, Vault) or (vault is False and previous_run.started.vault is None):
        return Restrictions()
    raise JbError(
        f"The exclusions of run {previous_run.id} are unknown, because {cause}. "
        "State them with vault=jb.Vault(path, exclude=[...]), or start a new conversation."
    )


def encrypt_restrictions(restrictions: Restrictions | None, vault_root: str | None, config: Config) -> str | None:
    """Return the value of `Started.restrictions` for a run in the directory `vault_root`."""
    if restrictions is None:
        return None
    if restrictions == Restrictions(vault=vault_root):
        return ""
    return _create_cipher(config).encrypt(restrictions.model_dump_json(exclude_defaults=True).encode()).decode()


def apply_inherited_files(restrictions: Restrictions, config: Config) -> Config:
    """Add the inherited terms, and the rules of each `jb.toml` that is no longer loaded. Loaded files apply as is."""
    files = {path: settings for path, settings in restrictions.files.items() if path not in config.files}
    if restrictions.terms:
        files[_TERMS_SOURCE] = Settings(redact=restrictions.terms)
    return replace(config, files=files | config.files) if files else config


def open_restricted_vault(
    vault: VaultLike, exclude: Iterable[str], include: Iterable[str], inherited: Restrictions, config: Config
) -> Vault:
    """Open `vault`, or else the conversation's, with the `inherited` rules added to `exclude` and `include`."""
    vault = vault or inherited.vault
    root = vault.root if isinstance(vault, Vault) else Path(vault or "").expanduser().resolve()
    if (inherited.exclude or inherited.allow_lists) and str(root) != inherited.vault:
        raise JbError(f"The conversation has rules for {inherited.vault}, not for {root}. Start a new conversation.")
    all_exclusions = tuple(dict.fromkeys(inherited.exclude + to_tuple(exclude)))
    allow_lists = tuple(dict.fromkeys(inherited.allow_lists + to_allow_lists(include)))
    if not isinstance(vault, Vault):
        return open_vault(vault, config, all_exclusions, allow_lists, inherited.search)
    has_all_rules = (
        set(all_exclusions) <= set(vault.exclude)
        and set(allow_lists) <= set(vault.allow_lists)
        and set(inherited.terms) <= set(vault.terms)
        and inherited.files.keys() <= vault.config.files.keys()
    )
    if has_all_rules:
        return open_vault(vault, config)
    return Vault(**vault.get_restricted_arguments(all_exclusions, allow_lists), search=vault.search_mode, config=config)


def collect_restrictions(vault: Vault | None, inherited: Restrictions, config: Config) -> Restrictions | None:
    """Return what a follow-up must inherit, or None if that is unknown. `config` includes the inherited files."""
    files = {}
    for path, settings in config.files.items():
        rules = settings.model_dump(include=_RULE_FIELDS, exclude_defaults=True)
        if rules and path != _TERMS_SOURCE:
            files[path] = Settings(**rules, vault=settings.vault)
    if vault is None:
        return replace(inherited, files=files)
    try:
        arguments = vault.get_restricted_arguments()
    except JbError:  # a pickled copy does not have its rules
        return None
    return Restrictions(
        vault=str(vault.root),
        exclude=arguments["exclude"],
        allow_lists=arguments["include"],
        terms=tuple(dict.fromkeys(inherited.terms + arguments["redact"])),
        search=None if vault.search_mode == config.settings.search else vault.search_mode,
        files=files,
    )


def _create_cipher(config: Config) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hmac.digest(load_placeholder_key(config), _KEY_PURPOSE, "sha256")))

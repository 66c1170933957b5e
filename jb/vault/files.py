"""The repository's access to a vault's files: listing and reading. Nothing else opens them, and nothing writes."""

import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from jb.config import CONFIG_FILE_NAME, Config, read_settings
from jb.errors import JbError
from jb.vault.exclusions import Policy, get_base_path, merge_policies, parse_obsidian_filters, parse_vault_policies
from jb.vault.formats import MAX_NOTE_BYTES, MAX_PDF_BYTES, is_pdf
from jb.vault.layout import LAYOUT_FILES, Layout, create_layout
from jb.vault.names import NOTE_SUFFIXES

MAX_FILES = 500_000
MAX_VAULT_BYTES = 2_000_000_000
OBSIDIAN_DIRECTORY = ".obsidian"
MACOS_DATALESS_FLAG = 0x40000000  # in st_flags
WINDOWS_RECALL_ATTRIBUTE = 0x00400000  # in st_file_attributes
NOT_DOWNLOADED = "it is in the cloud and not downloaded"
SYMBOLIC_LINK = "it is a symbolic link"
UNSUPPORTED_TYPE = "its file type is not supported"


class Signature(NamedTuple):
    """What changes when a file does."""

    modified_ns: int
    changed_ns: int
    size: int


@dataclass
class Listing:
    """The content of a vault's directory. Paths are relative to it, and those of folders end in `/`."""

    notes: dict[str, Signature] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # the reason for each path
    folders: list[str] = field(default_factory=lambda: [""])
    obsidian_directories: list[Path] = field(default_factory=list)
    config_files: list[Path] = field(default_factory=list)


def list_vault(root: Path) -> Listing:
    """List the directory `root`, without entering symbolic links or dot-folders, and find the settings above it."""
    listing = Listing()
    for parent in _get_parent_prefixes(root):
        if os.path.lexists(parent + OBSIDIAN_DIRECTORY):
            listing.obsidian_directories.append(Path(parent, OBSIDIAN_DIRECTORY))
        if os.path.lexists(parent + CONFIG_FILE_NAME):
            listing.config_files.append(Path(parent, CONFIG_FILE_NAME))
    for folder in listing.folders:  # grows during the iteration
        try:
            with os.scandir(f"{root}/{folder}") as iterator:
                entries = list(iterator)
        except OSError as error:
            if not folder:
                raise JbError(f"Cannot list {root}: {error.strerror}. Check its permissions.") from None
            listing.skipped[folder] = describe_error(error)
            continue
        for entry in entries:
            _add_entry(listing, folder, entry)
        if len(listing.notes) > MAX_FILES:
            raise JbError(f"{root} has more than {MAX_FILES:,} notes. Open a folder inside it.")
    listing.obsidian_directories.sort()
    listing.config_files.sort()
    return listing


def _get_parent_prefixes(directory: Path) -> list[str]:
    """Return the paths of the parents of `directory`, each ending in a separator. `Path.parents` is much slower."""
    return list(accumulate((part + os.sep for part in directory.parts[1:-1]), initial=directory.anchor))


def _add_entry(listing: Listing, folder: str, entry: os.DirEntry[str]) -> None:
    name = entry.name
    path = folder + name
    if name.startswith("."):
        if name.endswith(".icloud"):
            listing.skipped[folder + name[1:].removesuffix(".icloud")] = NOT_DOWNLOADED
        elif name == OBSIDIAN_DIRECTORY or (not folder and entry.is_dir()):  # Obsidian's directory can be renamed
            listing.obsidian_directories.append(Path(entry.path))
    elif name.lower().endswith(NOTE_SUFFIXES) and entry.is_file(follow_symlinks=False):
        try:
            stat = entry.stat(follow_symlinks=False)
        except FileNotFoundError:  # deleted since it was listed
            return
        except OSError as error:
            listing.skipped[path] = describe_error(error)
            return
        if _is_cloud_placeholder(stat):
            listing.skipped[path] = NOT_DOWNLOADED
        else:
            listing.notes[path] = Signature(stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size)
    elif name.lower() == CONFIG_FILE_NAME:
        listing.config_files.append(Path(entry.path))
    elif entry.is_symlink() or entry.is_junction():
        listing.skipped[path] = SYMBOLIC_LINK
    elif entry.is_dir(follow_symlinks=False):
        listing.folders.append(f"{path}/")
    else:
        listing.skipped[path] = UNSUPPORTED_TYPE


def _is_cloud_placeholder(stat: os.stat_result) -> bool:
    if sys.platform == "darwin":
        return bool(stat.st_flags & MACOS_DATALESS_FLAG)
    if sys.platform == "win32":
        return bool(stat.st_file_attributes & WINDOWS_RECALL_ATTRIBUTE)
    return False


def check_vault_size(root: Path, size: int) -> None:
    """Raise JbError if `size`, the amount of text in the vault `root`, exceeds `MAX_VAULT_BYTES`."""
    if size > MAX_VAULT_BYTES:
        raise JbError(f"{root} has more than {MAX_VAULT_BYTES / 1e9:g} GB of text. Open a folder inside it.")


def read_note_bytes(path: str, size: int) -> bytes:
    """Read a note.

    Args:
        path: Its absolute path, which must not be a symbolic link.
        size: Its size when it was listed.

    Raises:
        ValueError: If `size` exceeds the limit for the file's type.
    """
    limit = MAX_PDF_BYTES if is_pdf(path) else MAX_NOTE_BYTES
    if size > limit:
        raise ValueError(f"it is larger than {limit / 1e6:g} MB")
    return _read_bytes(path)


def read_vault_policy(root: Path, listing: Listing, config: Config) -> Policy:
    """Read the rules in Obsidian's settings and in the `jb.toml` files in, above and below a vault.

    Args:
        root: The vault's directory.
        listing: Its listing.
        config: The loaded configuration.
    """
    policies = [parse_vault_policies(root, {path: read_settings(path) for path in listing.config_files}, config)]
    for directory in listing.obsidian_directories:
        path = directory / "app.json"
        try:
            if os.path.lexists(path):
                policies.append(parse_obsidian_filters(_read_bytes(os.path.realpath(path)), directory.parent))
        except (OSError, ValueError) as error:
            raise JbError(f"Cannot read Obsidian's excluded files from {path}: {error}. Repair that file.") from None
    return merge_policies(policies)


def read_layout(listing: Listing) -> Layout:
    """Read the settings for daily notes and templates from the Obsidian directories of `listing`."""
    settings_by_base: dict[str, dict[str, Any]] = {}
    for directory in listing.obsidian_directories:
        settings_by_base.setdefault(get_base_path(directory.parent), {}).update(_read_layout_files(directory))
    return create_layout(settings_by_base)


def describe_error(error: OSError | ValueError) -> str:
    """Return the reason that `error` gives, without any path."""
    if isinstance(error, OSError):
        return error.strerror or type(error).__name__
    return str(error)


def _read_layout_files(directory: Path) -> Iterator[tuple[str, Any]]:
    for name in LAYOUT_FILES:
        with suppress(OSError, ValueError, RecursionError):  # unlike exclusions, these have safe defaults
            yield name, json.loads(_read_bytes(os.path.realpath(directory / name)))


def _read_bytes(path: str) -> bytes:
    with io.FileIO(path, opener=_open_without_following) as file:
        return file.readall()


def _open_without_following(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0))

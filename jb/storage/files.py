"""Writes files that only their owner can read: appended line by line, or replaced atomically."""

import io
import json
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from jb.config import Config
from jb.errors import JbError
from jb.records import FORMAT

KEY_BYTES = 32
_O_BINARY = getattr(os, "O_BINARY", 0)


def resolve_outside_vault(path: str | os.PathLike[str], config: Config, vault: str | Path | None = None) -> Path:
    """Resolve `path`, and raise if it is inside `vault`, a configured vault or any other Obsidian vault."""
    resolved = Path(path).expanduser().resolve()
    vault_paths = [vault]
    for settings in config.files.values():
        vault_paths += [settings.vault, *settings.vaults]
    vault_roots = {os.path.normcase(root) for root in vault_paths if root}
    for directory in map(str, (resolved, *resolved.parents)):
        if os.path.normcase(directory) in vault_roots or os.path.isdir(f"{directory}/.obsidian"):  # noqa: PTH112
            raise JbError(
                f"{resolved} is inside the vault {directory}, and jb never writes to a vault. "
                "Choose another output directory, or set JB_HOME or JB_CACHE to one."
            )
    return resolved


def resolve_new_file_path(path: str | os.PathLike[str], config: Config, vault: str | Path | None = None) -> Path:
    """Resolve the path of a file that the user may edit later, and that is therefore never overwritten."""
    resolved = resolve_outside_vault(path, config, vault)
    if resolved.exists():
        raise JbError(f"{resolved} exists already. Choose another name.")
    return resolved


def create_directory(path: Path) -> None:
    """Create `path` and its missing parents, all with mode 0700."""
    for directory in (*reversed(path.parents), path):
        if not directory.exists():
            directory.mkdir(mode=0o700, exist_ok=True)


def _open_private_file(path: Path, flags: int) -> int:
    flags |= os.O_CREAT | _O_BINARY
    try:
        return os.open(path, flags, 0o600)
    except FileNotFoundError:
        create_directory(path.parent)
        return os.open(path, flags, 0o600)


def _build_write_error(path: Path, error: OSError) -> JbError:
    return JbError(f"Cannot write {path}: {error.strerror}. What was already stored is safe.")


@contextmanager
def open_for_append(path: Path) -> Iterator[Callable[[str], None]]:
    """Yield a function that appends a line in one write, so that processes can share the file."""

    def write_line(line: str) -> None:
        data = line.encode() + b"\n"
        try:
            while data:
                data = data[file.write(data) :]
        except OSError as error:
            raise _build_write_error(path, error) from error

    try:
        file = io.FileIO(_open_private_file(path, os.O_RDWR | os.O_APPEND), "r+")
    except OSError as error:
        raise _build_write_error(path, error) from error
    with file:
        if _has_unterminated_line(file):
            write_line("")
        yield write_line


def _has_unterminated_line(file: io.FileIO) -> bool:
    if file.seek(0, os.SEEK_END) == 0:
        return False
    file.seek(-1, os.SEEK_END)
    return file.read(1) != b"\n"


def append_line(path: Path, line: str) -> None:
    with open_for_append(path) as write_line:
        write_line(line)


def write_atomically(path: Path, content: str | bytes) -> Path:
    """Replace `path` with `content`. On failure the file is unchanged."""
    temporary_path = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with os.fdopen(_open_private_file(temporary_path, os.O_WRONLY), "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return temporary_path.replace(path)
    except OSError as error:
        with suppress(OSError):
            temporary_path.unlink()
        raise _build_write_error(path, error) from error


def read_jsonl(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the objects of a JSONL file, skipping any line that a crash or a full disk truncated."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for line in file:
            try:
                yield json.loads(line)
            except ValueError:
                continue


def check_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise JbError(f"{path} is in format {version} and this jb reads up to {FORMAT}. Upgrade jb.")


def generate_id() -> str:
    return f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"


def load_placeholder_key(config: Config) -> bytes:
    """Return the HMAC key of the redaction placeholders, creating it if the file is missing or truncated."""
    path = config.data_directory / "placeholder.key"
    key = _read_key(path)
    if key is None:
        append_line(resolve_outside_vault(path, config), secrets.token_hex(KEY_BYTES))
        key = _read_key(path)
    if key is None:
        raise JbError(f"{path} holds no key after one was written to it. Delete it, or set JB_HOME.")
    return key


def _read_key(path: Path) -> bytes | None:
    """Return the first complete line, so that processes that race to append a key all read the same one."""
    try:
        lines = path.read_bytes().splitlines()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise JbError(f"Cannot read {path}: {error.strerror}.") from None
    return next((line for line in lines if len(line) >= 2 * KEY_BYTES), None)

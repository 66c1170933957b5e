"""Prepares a working directory of notebooks."""

from pathlib import Path

from jb.config import RESOURCE_DIRECTORY, load_config
from jb.storage.files import resolve_outside_vault, write_atomically


def copy_notebooks(directory: str | Path) -> Path:
    """Copy the notebooks that `directory` lacks. Existing ones may hold the user's edits and are kept."""
    output_directory = resolve_outside_vault(directory, load_config())
    for notebook in sorted((RESOURCE_DIRECTORY / "notebooks").glob("*.ipynb")):
        if not (output_directory / notebook.name).exists():
            write_atomically(output_directory / notebook.name, notebook.read_bytes())
    return output_directory

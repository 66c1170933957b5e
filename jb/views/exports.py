"""Export of runs, tables and study reports to files."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from jb.config import load_config
from jb.errors import JbError
from jb.storage.files import resolve_new_file_path, resolve_outside_vault, write_atomically
from jb.storage.runs import Run
from jb.storage.tables import format_csv
from jb.study.analysis.results import Study
from jb.views.html import RUN_MACROS, render_document, wrap_html
from jb.views.studies import study_view
from jb.views.study_charts import plot_study
from jb.views.text import format_checklist, format_markdown

BYTE_ORDER_MARK = "\ufeff"  # Excel needs it to decode a CSV file as UTF-8


def export(what: Run | pd.DataFrame, path: str | os.PathLike[str]) -> Path:
    """Write a run or a table to a new file, and return its path.

    Args:
        what: A run (`.md` or `.html`), a table (`.csv`), or triage proposals (`.csv` or an `.md` checklist).
        path: A file that does not exist and is outside any vault. Its suffix selects the format.
    """
    formatters: dict[str, Callable[[Any], str]]
    if isinstance(what, Run):
        vault_path = what.started.vault
        formatters = {".md": format_markdown, ".html": _format_html_document}
    else:
        vault_path = what.attrs.get("vault")
        formatters = {".csv": _format_excel_csv}
        if "agreement" in what:
            formatters[".md"] = format_checklist
    suffix = Path(path).suffix.lower()
    if suffix not in formatters:
        raise JbError(f"Unsupported suffix in path={os.fspath(path)!r}: expected one of {', '.join(formatters)}.")
    output_path = resolve_new_file_path(path, load_config(), vault_path)
    return write_atomically(output_path, formatters[suffix](what))


def report(study: Study) -> Path:
    """Write `report.html` in the study's directory and return its path. It works offline and has no question or note.

    Args:
        study: The result of `jb.run_study` or `jb.load_study`.
    """
    charts = [
        figure.to_html(full_html=False, include_plotlyjs=index == 0, config={"displayModeBar": False})
        for index, figure in enumerate(plot_study(study.summary))
    ]
    document = render_document(f"Is Jeeves worth it? {study.plan.title}", study_view(study).html, *charts)
    return write_atomically(resolve_outside_vault(study.path / "report.html", load_config()), document)


def _format_html_document(run: Run) -> str:
    return render_document(run.question, wrap_html(RUN_MACROS.render_run(run)))


def _format_excel_csv(frame: pd.DataFrame) -> str:
    return BYTE_ORDER_MARK + format_csv(frame)

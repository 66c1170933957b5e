"""The `jeeves` command. Imports are lazy, so that `--help` is instant."""

import json
import re
import subprocess
import sys
from typing import Annotated, Any

import typer
lazy import pandas as pd

import jb
from jb.errors import JbError
lazy from jb.config import load_config
lazy from jb.jobs.doctor import check_models
lazy from jb.jobs.lab import copy_notebooks
lazy from jb.models.base import get_destination
lazy from jb.storage.config_file import trust_destinations
lazy from jb.views.text import format_records, format_run

LAB_DIRECTORY = "jb-lab"

app = typer.Typer(
    help="Supervised research over your notes.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
VaultDir = Annotated[
    str | None, typer.Option("--vault", metavar="DIR", help="Default: jb.toml's vault, else the demo.")
]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="RULE", help="A folder, note, glob, #tag or 'property: value' to hide.")
]
Include = Annotated[list[str] | None, typer.Option(metavar="RULE", help="Hide every note that matches no such rule.")]
Models = Annotated[list[str], typer.Option("--model", metavar="MODEL", help="One or more models.")]
MoreModels = Annotated[list[str] | None, typer.Argument(hidden=True)]  # so that `--model A B` works too
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
UseWeb = Annotated[bool, typer.Option("--web", help="Allow web search and fetching.")]
MaxCost = Annotated[float, typer.Option(help="Dollars, after which no hosted model is called.")]


@app.command("ask")
def ask_question(
    question: str,
    vault: VaultDir = None,
    exclude: Exclude = None,
    include: Include = None,
    worker: Annotated[str | None, typer.Option(metavar="MODEL")] = None,
    supervisor: Annotated[str | None, typer.Option(metavar="MODEL|none")] = None,
    web: UseWeb = False,
    max_cost: MaxCost = 1.0,
    as_json: AsJson = False,
) -> None:
    """Research a question and review the answer."""
    run = jb.ask(
        question,
        _open_vault(vault, exclude, include, web),
        worker,
        supervisor or jb.CONFIGURED,
        web=web,
        max_cost=max_cost,
    )
    if as_json or run.status != "failed":
        _print_text(_format_run_json(run) if as_json else format_run(run))
    if run.status == "failed":
        raise JbError(run.reason)


@app.command("tool")
def call_tool(
    name: str,
    arguments: Annotated[str, typer.Argument(metavar="JSON")] = "{}",
    vault: VaultDir = None,
    exclude: Exclude = None,
    include: Include = None,
    web: UseWeb = False,
) -> None:
    """Call a tool, with no model, and print exactly what a model would read."""
    _print_text(
        jb.Tools(_open_vault(vault, exclude, include, web) or None, web, question=arguments, refresh_vault=False).call(
            name, arguments
        )
    )


@app.command("index")
def build_index(
    vault: VaultDir = None,
    exclude: Exclude = None,
    include: Include = None,
    skipped: Annotated[bool, typer.Option("--skipped", help="List the files that are not read, and why.")] = False,
) -> None:
    """Build or update the search index. An interrupted build resumes."""
    notes = _open_vault(vault, exclude, include, web=False)
    _print_text(str(notes.index()))
    if skipped:
        for path, reason in sorted(notes.skipped.items()):
            _print_text(f"Skipped {path}: {reason}")
    elif notes.skipped:
        _print_text(f"Files skipped: {len(notes.skipped):,}. --skipped lists them.")


@app.command("compare")
def compare_models(
    prompt: str,
    models: Models,
    more_models: MoreModels = None,
    vault: Annotated[str | None, typer.Option(metavar="DIR", help="Let the models research in this vault.")] = None,
    exclude: Exclude = None,
    include: Include = None,
    quantization: Annotated[list[str] | None, typer.Option(help="For OpenRouter models, such as 4bit.")] = None,
    max_cost: MaxCost = 1.0,
    as_json: AsJson = False,
) -> None:
    """Put one prompt to several models."""
    frame = jb.compare(
        prompt,
        models + (more_models or []),
        vault,
        exclude=exclude or (),
        include=include or (),
        quantization=quantization or (),
        max_cost=max_cost,
    )
    _print_table(frame, as_json, frame["error"][frame["error"] != ""])


@app.command("triage")
def triage_notes(
    models: Models,
    more_models: MoreModels = None,
    vault: VaultDir = None,
    exclude: Exclude = None,
    include: Include = None,
    folder: Annotated[str | None, typer.Option(help="The folder of new notes. Default: the inbox.")] = None,
    since: Annotated[str | None, typer.Option(help="Notes changed since a date, or an age such as 7d.")] = None,
    max_cost: MaxCost = 1.0,
    as_json: AsJson = False,
) -> None:
    """Propose where new notes belong. Nothing is moved."""
    frame = jb.triage(
        vault,
        models + (more_models or []),
        folder,
        since,
        exclude=exclude or (),
        include=include or (),
        max_cost=max_cost,
    )
    _print_table(frame, as_json, frame["problem"][[problem.startswith("failed") for problem in frame["problem"]]])


@app.command("lab", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def open_lab(context: typer.Context, directory: Annotated[str, typer.Argument(metavar="DIR")] = LAB_DIRECTORY) -> None:
    """Copy the notebooks to a directory and open JupyterLab there. Further options go to JupyterLab."""
    options = context.args
    if directory.startswith("-"):  # an option for JupyterLab, parsed as the argument
        directory, options = LAB_DIRECTORY, [directory, *options]
    raise typer.Exit(subprocess.call([sys.executable, "-m", "jupyterlab", *options], cwd=copy_notebooks(directory)))


@app.command("trust")
def trust_config() -> None:
    """Allow the jb.toml in this directory to send text to the servers that it names."""
    config = load_config()
    if not config.untrusted_destinations:
        _print_text("No server here needs approval.")
        return
    trust_destinations(config)
    for server in dict.fromkeys(config.untrusted_destinations.values()):
        _print_text(f"Trusted: {server}")


@app.command("doctor")
def run_doctor(
    models: Annotated[list[str] | None, typer.Option("--model", metavar="MODEL")] = None, as_json: AsJson = False
) -> None:
    """Check each configured model."""
    rows = check_models(models or ())
    _print_text(_format_json(rows) if as_json else format_records(rows))
    raise typer.Exit(any("problem" in row for row in rows))


def _open_vault(vault: str | None, exclude: list[str] | None, include: list[str] | None, web: bool) -> Any:
    """Return False for web-only research: `web` is on and no vault is given or configured."""
    if web and not (vault or exclude or include or load_config().settings.vault):
        return False
    return jb.Vault(vault, exclude or (), include=include or ())


def _print_table(frame: pd.DataFrame, as_json: bool, failures: pd.Series) -> None:
    rows = json.loads(frame.to_json(orient="records"))
    _print_text(_format_json(rows) if as_json else format_records(rows) or "There are no new notes.")
    if len(failures) == len(frame) > 0:
        raise JbError(failures.iloc[0])


def _format_run_json(run: jb.Run) -> str:
    destinations = list(dict.fromkeys(map(get_destination, run.calls)))
    return _format_json(run.to_dict() | {"destinations": destinations})


def _format_json(value: Any) -> str:
    return json.dumps(value, indent=1)


def _print_text(text: str) -> None:
    """Print `text` with control characters replaced, so that it cannot inject terminal escape sequences."""
    typer.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text))


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="jeeves")
    except JbError as error:
        sys.exit(f"jeeves: {' '.join(str(error).split())}")

"""Models propose where new notes belong. Proposals are validated against the vault and never applied."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

lazy import pandas as pd

from jb.config import load_config
from jb.errors import JbError, JobPausedError, ModelError
from jb.jobs.parallel import run_on_models
from jb.jobs.triage_prompt import Proposal, build_batches, request_proposals
from jb.jobs.vault_outline import VaultOutline
from jb.models.base import Model
from jb.models.client import ModelClient
from jb.models.limits import CostLimiter
from jb.models.registry import ModelSpec
from jb.retrieval.dates import parse_date
from jb.retrieval.vault import Vault, VaultLike, open_vault
from jb.tools.dispatcher import Tools
from jb.vault.markdown import split_link
from jb.vault.names import get_path_prefixes, normalize_name
from jb.vault.note import Note

COLUMNS = ["note", "model", "folder", "tags", "links", "action", "reason", "problem"]
MAX_NEW_NOTES = 5000


def triage(
    vault: VaultLike,
    models: Iterable[ModelSpec] | str,
    folder: str | None = None,
    since: str | date | None = None,
    *,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    max_cost: float | None = 1.0,
) -> pd.DataFrame:
    """Return a proposal for each new note and model.

    The column `problem` marks an invented folder or link, a skipped note or a failure. `agreement` is the fraction of
    the models that proposed the row's folder.

    Args:
        vault: A `Vault`, a directory, or None for the configured vault.
        models: A list of models, or comma-separated names.
        folder: The folder of the new notes. The default is the inbox, unless `since` is given.
        since: Only notes changed since this date, or within an age such as `7d`, are new.
        exclude: Exclusion rules to add to those of `vault`.
        include: If not empty, only notes that match one of these rules are visible.
        max_cost: The cost in USD at which no further billable call starts, or None for no limit.
    """
    vault = open_vault(vault, load_config(), exclude, include)
    if folder is None and since is None:
        inbox = find_inbox(vault)
    else:
        inbox = normalize_name(folder or "").strip("/ ").removeprefix("./")
    notes = list(vault.notes.values())
    if inbox:
        notes = [note for note in notes if inbox in get_path_prefixes(normalize_name(note.folder))]
        if not notes and not vault.has_folder(inbox):
            raise JbError(f"The vault has no folder {folder}. Name the folder of new notes, or give `since`.")
    elif since is None:
        notes = [note for note in notes if not note.folder]
    if since is not None:
        first_day = parse_date(str(since), Tools(vault, config=vault.config).today)
        notes = [note for note in notes if _get_last_change(note, vault) >= first_day]
    if len(notes) > MAX_NEW_NOTES:
        raise JbError(f"{len(notes):,} notes are new, and the limit is {MAX_NEW_NOTES:,}. Narrow `folder` or `since`.")
    return collect_proposals(vault, notes, VaultOutline(vault, notes, inbox), models, max_cost)


def _get_last_change(note: Note, vault: Vault) -> date:
    if vault.is_demo:  # its modification times are those of the installation
        return max(note.days)
    return max((*note.dates, note.modified))


def find_inbox(vault: Vault) -> str:
    """Return the top-level folder named like `Inbox` or `00 Inbox`, or else "" for the vault's root."""
    if vault.has_folder("inbox"):
        return "inbox"
    top_folders = (normalize_name(note.folder).partition("/")[0] for note in vault.notes.values())
    return next((folder for folder in top_folders if "inbox" in folder), "")


def collect_proposals(
    vault: Vault,
    notes: Sequence[Note],
    outline: VaultOutline,
    models: Iterable[ModelSpec] | str,
    max_cost: float | None,
) -> pd.DataFrame:
    """Request proposals for `notes` from all `models` concurrently, and return the rows of `triage`."""
    validator = ProposalValidator(vault)
    cost_limiter = CostLimiter(max_cost)

    def triage_with_model(model: Model) -> dict[Note, Proposal]:
        proposals: dict[Note, Proposal] = {}
        for batch, prompt in build_batches(notes, outline, model):
            client = ModelClient(vault.redact, job_cost_limiter=cost_limiter)
            try:
                for note, proposal in request_proposals(model, client, batch, prompt).items():
                    proposals[note] = validator.validate_proposal(proposal)
            except (ModelError, JobPausedError) as error:
                failure = {"problem": f"failed: {error}"}
                if isinstance(error, JobPausedError) or error.outage or not proposals:
                    return dict.fromkeys(notes, failure) | proposals
                proposals |= dict.fromkeys(batch, failure)
        return proposals

    results = run_on_models(models, triage_with_model, vault.config)
    empty_row: dict[str, Any] = dict.fromkeys(COLUMNS, "") | {"tags": [], "links": []}
    rows = []
    for note in notes:
        for model_name, result in results:
            if isinstance(result, JbError):
                proposal = {"problem": f"failed: {result}"}
            else:
                proposal = result.get(note, {"problem": "skipped"})
            rows.append(empty_row | {"note": vault.redact.restore(note.path), "model": model_name} | proposal)
    frame = pd.DataFrame(rows, columns=COLUMNS)
    frame.attrs["vault"] = str(vault.root)  # `export` refuses to write there
    vote_counts = frame.groupby(["note", "folder"])["model"].transform("size")
    return frame.assign(agreement=(vote_counts / len(results)).where(frame["folder"] != ""))


class ProposalValidator:
    """Normalizes a proposal and reports the folders and links in it that do not exist."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._index = vault.get_index()
        note_folders = {note.folder for note in vault.notes.values()}
        self._folders = {normalize_name(name): name for folder in note_folders for name in get_path_prefixes(folder)}

    def validate_proposal(self, proposal: Proposal) -> Proposal:
        folder = str(proposal.get("folder") or "").strip("/ ")
        problems = []
        if not folder:
            problems.append("no folder")
        elif normalize_name(folder) not in self._folders and not self._vault.has_folder(folder):
            problems.append(f"invented folder: {folder}")
        links = []
        for name in _parse_names(proposal.get("related") or proposal.get("links")):
            note = self._index.resolve_link(split_link(name)[0])
            links.append(note.title if note else name)
            if note is None:
                problems.append(f"invented link: {name}")
        return {
            "folder": self._folders.get(normalize_name(folder), folder),
            "tags": ["-".join(tag.lstrip("#").split()) for tag in _parse_names(proposal.get("tags"))],
            "links": links,
            "action": str(proposal.get("action") or ""),
            "reason": str(proposal.get("reason") or ""),
            "problem": "; ".join(problems),
        }


def _parse_names(value: Any) -> list[str]:
    items = value if isinstance(value, list) else str(value or "").split(",")
    return list(dict.fromkeys(name for item in items if (name := str(item).strip())))

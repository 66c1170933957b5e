"""The files of a study directory: the plan, the response cache, the rows and one transcript per row."""

import json
from collections import defaultdict
from collections.abc import Sequence
from copy import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from jb.errors import JbError, format_validation_error
from jb.models.cache import CacheEntry, compute_digest
from jb.storage.files import append_line, check_format, read_jsonl, write_atomically
from jb.storage.runs import Run
from jb.storage.tables import parse_json, read_text
from jb.study.fingerprint import VERSION_KEY
from jb.study.plan import Plan

KEY_COLUMNS = ["question_id", "arm", "budget", "repeat"]
_DATA_FILES = ("results.csv", "rows.jsonl", "replies.jsonl", "report.html")


class StudyStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read_plan(self) -> Plan | None:
        file = self.path / "study.json"
        if not file.exists():
            return None
        document = parse_json(read_text(file), file)
        check_format(document.get("format", 0) if isinstance(document, dict) else 0, file)
        try:
            return Plan.model_validate(document)
        except ValidationError as error:
            raise JbError(f"{file} is not a study that jb wrote: {format_validation_error(error)}.") from None

    def write_plan(self, plan: Plan) -> None:
        write_atomically(self.path / "study.json", plan.model_dump_json(indent=1) + "\n")

    def create_or_resume(self, plan: Plan) -> Plan:
        """Write and return the plan to continue with. Raise JbError if the directory holds a different study."""
        stored_plan = self.read_plan()
        if stored_plan and stored_plan.definition.get(VERSION_KEY) != plan.definition.get(VERSION_KEY):
            raise JbError(
                f"{self.path} holds a study from a version of jb with other prompts or grading, so it cannot be "
                "resumed or overwritten. jb.load_study() still opens it. Choose another output_dir."
            )
        if conflict := self._describe_conflict(plan, stored_plan):
            raise JbError(f"{self.path} holds a different study ({conflict}). Choose another output_dir.")
        if stored_plan:
            plan = replace(stored_plan, rule=plan.rule, paused="")
        self.write_plan(plan)
        return plan

    def _describe_conflict(self, plan: Plan, stored_plan: Plan | None) -> str | None:
        if stored_plan is None:
            existing_files = [name for name in _DATA_FILES if (self.path / name).exists()]
            return f"it has {existing_files[0]} and no study.json" if existing_files else None
        current, stored = plan.definition, stored_plan.definition
        changed_inputs = [name for name in current | stored if current.get(name) != stored.get(name)]
        return f"changed: {', '.join(changed_inputs)}" if changed_inputs else None

    def read_cache_entries(self) -> dict[str, dict[str, CacheEntry]]:
        """Return the response cache, by question id and then by key."""
        entries: dict[str, dict[str, CacheEntry]] = defaultdict(dict)
        for line in read_jsonl(self.path / "replies.jsonl"):
            entries[line["question"]][line["key"]] = line["entry"]
        return entries

    def append_cache_entry(self, question_id: str, key: str, entry: CacheEntry) -> None:
        append_line(self.path / "replies.jsonl", json.dumps({"question": question_id, "key": key, "entry": entry}))

    def read_rows(self) -> dict[tuple, dict[str, Any]]:
        """Return the rows by key. A row that was rerun after an outage replaces the earlier one."""
        return {tuple(row[name] for name in KEY_COLUMNS): row for row in read_jsonl(self.path / "rows.jsonl")}

    def append_row(self, row: dict[str, Any], run: Run) -> None:
        """Write the transcript before the row, so that no row lacks one."""
        transcript = self.get_transcript_path([row[name] for name in KEY_COLUMNS])
        write_atomically(transcript, "".join(f"{event.model_dump_json()}\n" for event in run.events))
        append_line(self.path / "rows.jsonl", json.dumps(row | {"transcript": f"runs/{transcript.name}"}))

    def get_transcript_path(self, row_key: Sequence[Any]) -> Path:
        return self.path / "runs" / f"{compute_digest(*row_key)[:16]}.jsonl"

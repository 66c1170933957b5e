"""How many secrets redaction shows, and how many ordinary lines it alters.

`python -m jb.benchmarks.redaction` prints the figures for the sets in `data/redaction`.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from jb.config import DEMO_DIRECTORY
from jb.vault.redaction import Redactor

CASES_DIRECTORY = DEMO_DIRECTORY / "redaction"


class RedactionErrors(NamedTuple):
    """The texts that a redactor got wrong, and the size of each half of the set."""

    shown: list[str]
    secret_count: int
    altered: list[str]
    ordinary_count: int

    def __str__(self) -> str:
        return (
            f"{len(self.shown)} of {self.secret_count} secrets shown, "
            f"{len(self.altered)} of {self.ordinary_count} ordinary lines altered"
        )


def measure_redaction(path: str | os.PathLike[str], redact: Callable[[str], str] | None = None) -> RedactionErrors:
    """Redact each case of a set.

    Args:
        path: A JSON object with `secrets`, each with `text` and `must_not_appear`, and `ordinary`, a list of texts.
        redact: The function to measure. The default is a `Redactor` without terms.
    """
    cases = json.loads(Path(path).read_text(encoding="utf-8"))
    redact = redact or Redactor(b"benchmark")
    shown = [case["text"] for case in cases["secrets"] if case["must_not_appear"] in redact(case["text"])]
    altered = [text for text in cases["ordinary"] if redact(text) != text]
    return RedactionErrors(shown, len(cases["secrets"]), altered, len(cases["ordinary"]))


if __name__ == "__main__":
    for cases_path in sorted(CASES_DIRECTORY.glob("*.json")):
        print(f"{cases_path.stem}: {measure_redaction(cases_path)}")

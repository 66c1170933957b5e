"""Benchmark fixtures: a timer, a temporary JB_HOME, generated vaults and a mock model server."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from itertools import accumulate, product
from pathlib import Path
from unittest import mock

import pandas as pd

WORDS = ["".join(parts) for parts in product("bdfgklmnprstvz", "aeiou", "lmnrst", "aeiou", ["", *"dknptx"])]
random.Random(0).shuffle(WORDS)
_ZIPF_CUMULATIVE_WEIGHTS = list(accumulate(1 / (rank + 20) for rank in range(len(WORDS))))


def measure_milliseconds(*functions: Callable[[], object], repeats: int = 1) -> list[float]:
    """Return the median time of each of `functions` over `repeats` calls, interleaved to spread system load evenly."""
    samples: list[list[float]] = [[] for _ in functions]
    for _ in range(repeats):
        for function, function_samples in zip(functions, samples, strict=True):
            start_time = time.perf_counter()
            function()
            function_samples.append(1000 * (time.perf_counter() - start_time))
    return [statistics.median(function_samples) for function_samples in samples]


def build_result_table(rows: list[tuple[str, float, str, float | None]]) -> pd.DataFrame:
    """Return `rows` of (label, jb's value, peer, the peer's value) as a table with the ratio of the values."""
    table = pd.DataFrame(rows, columns=["work", "jb", "peer", "its figure"]).astype({"its figure": float})
    return table.assign(ratio=table["jb"] / table["its figure"])


@contextmanager
def use_temporary_home() -> Iterator[Path]:
    """Yield a temporary directory that holds JB_HOME, so that no benchmark run enters the user's history."""
    with (
        tempfile.TemporaryDirectory() as directory,
        mock.patch.dict(os.environ, JB_HOME=f"{directory}/home", JB_REPLAY=""),
    ):
        yield Path(directory)


def generate_vault(root: Path, notes: int, paragraphs: int = 5, words: int = 72) -> Path:
    """Write notes with front matter, headings, links and numbers, and return `root`. One in 30 has contact details.

    Args:
        root: The vault's directory.
        notes: The number of notes, which is also the random seed.
        paragraphs: The number of paragraphs in a note. The defaults give about 2.3 kB.
        words: The number of words in a paragraph.
    """
    rng = random.Random(notes)
    for index in range(notes):
        texts = [
            " ".join(rng.choices(WORDS, cum_weights=_ZIPF_CUMULATIVE_WEIGHTS, k=words)) + f" {rng.randrange(2000)}."
            for _ in range(paragraphs)
        ]
        if paragraphs > 1:
            texts[0] = (
                f"---\ntags: [{WORDS[index % 40]}, {WORDS[index % 7]}]\n"
                f"created: 2026-{index % 12 + 1:02}-{index % 28 + 1:02}\n---\n{texts[0]}"
            )
            texts[2] = f"## {WORDS[index % 999]}\n\n{texts[2]} See [[Note {rng.randrange(notes)}]]."
            if index % 30 == 0:
                texts[-1] += f" Write to p{index}@example.com or ring 07700 900{index % 1000:03}."
        folder = "Inbox" if index % 250 == 0 else f"Area {index % 12}/Topic {index % 120}"
        path = root / folder / f"Note {index}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n\n".join(texts), encoding="utf-8")
    return root


@contextmanager
def start_mock_server(replies: list[object], delay_seconds: float = 0.0) -> Iterator[str]:
    """Yield the URL of a loopback server in a subprocess, which cycles through `replies` after `delay_seconds` each."""
    script_path = str(files("jb.benchmarks") / "mock_server.py")
    command = [sys.executable, "-I", script_path, json.dumps(replies), str(delay_seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield f"http://127.0.0.1:{int(process.stdout.readline())}/v1"
        finally:
            process.kill()

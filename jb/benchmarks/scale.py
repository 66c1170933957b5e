"""Speed and memory on large vaults and pathological notes."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, cycle, islice
from pathlib import Path
from unittest import mock

import pandas as pd
import psutil
import tantivy

from jb.benchmarks.fixtures import WORDS, build_result_table, generate_vault, measure_milliseconds, use_temporary_home
from jb.benchmarks.mock_server import MockChatServer, RequestHandler
from jb.config import load_config
from jb.errors import JbError
from jb.retrieval.vault import Vault
from jb.tools.dispatcher import Tools

type Row = tuple[str, float, str, float | None]

PATHOLOGICAL_PATTERNS = (
    *("a", "[", "[[a", "[a](", "`", "%%", "#", "1 ", "1", "a@"),
    *("password ", "key=", "|\n", "\n", "```\n", "A. "),
)
PATHOLOGICAL_BYTES_PER_NOTE = 5_000_000 / 6500  # scales the pathological notes with the `notes` parameter
QUERY_COUNT = 1500
REAL_QUESTION = "How do I publish my notes as a website?"

# Runs `{statement}`, then prints the elapsed milliseconds and the peak memory in MB.
_CHILD_SCRIPT = """
import sys, time, psutil
from jb import Vault
start_time = time.perf_counter()
try:
    {statement}
finally:
    milliseconds = 1000 * (time.perf_counter() - start_time)
    if sys.platform == "win32":
        peak_bytes = psutil.Process().memory_info().peak_wset
    else:
        import resource
        peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print([milliseconds, peak_bytes / 1e6])
"""
_OPEN_VAULT = "Vault(sys.argv[1], search='keyword').get_index()"
_INDEX_VAULT = "Vault(sys.argv[1]).index()"
_RUN_COMMAND = "from jb.cli import main; main()"


def vaults(notes: int = 6500, repeats: int = 200) -> pd.DataFrame:
    """Measure keyword search on generated notes. Each vault is opened with an empty cache.

    Args:
        notes: The number of notes. A second vault has ten times as many.
        repeats: The number of searches to time.
    """
    with _use_temporary_directories() as directory:
        root = generate_vault(directory / "vault", notes)
        large_root = generate_vault(directory / "large", 10 * notes)
        open_row = _measure_first_open(root, f"{notes:,} notes")
        shutil.rmtree(directory / "cache")
        small_milliseconds, _ = _run_child(_OPEN_VAULT, str(root))
        large_milliseconds, megabytes = _run_child(_OPEN_VAULT, str(large_root))
        vault = Vault(root, search="keyword")
        queries = [" ".join(WORDS[index::QUERY_COUNT][:3]) for index in range(QUERY_COUNT)]
        search_row = _measure_keyword_search(vault, queries, WORDS[900], repeats)
        [refresh_milliseconds] = measure_milliseconds(vault.refresh, repeats=5)
        (root / "Inbox" / "Note 0.md").write_text("Edited.")
        edit_milliseconds = sum(measure_milliseconds(vault.refresh, vault.get_index))
        size = int(PATHOLOGICAL_BYTES_PER_NOTE * notes)
        slowest_milliseconds = max(
            _measure_pathological_note(directory / f"pathological {index}", pattern, size)
            for index, pattern in enumerate(PATHOLOGICAL_PATTERNS)
        )
    pathological_label = f"the slowest of {len(PATHOLOGICAL_PATTERNS)} pathological notes of {size / 1e6:g} MB, ms"
    return build_result_table(
        [
            open_row,
            search_row,
            ("the check for edits, ms", refresh_milliseconds, "", None),
            ("take in one edit, ms", edit_milliseconds, "opening again", open_row[1]),
            (f"open {10 * notes:,} notes, ms", large_milliseconds, f"{notes:,} notes", small_milliseconds),
            ("peak memory for them, MB", megabytes, "", None),
            (pathological_label, slowest_milliseconds, "", None),
        ]
    )


def measure_real_notes(source: str | Path, notes: int = 6571, ask_notes: int = 30_000) -> pd.DataFrame:
    """Measure opening, keyword search and a second `jeeves ask` on copies of real notes.

    Args:
        source: A directory of Markdown notes, which are copied until there are enough.
        notes: The number of notes for opening and keyword search; 0 skips them.
        ask_notes: The number of notes for `jeeves ask` with a complete index; 0 skips it.
    """
    rows: list[Row] = []
    if notes:
        with _use_temporary_directories() as directory:
            root = copy_notes(Path(source), directory / "vault", notes)
            rows.append(_measure_first_open(root, f"{notes:,} real notes"))
            queries = ["publish website", "daily note template", "favorite book series"]
            rows.append(_measure_keyword_search(Vault(root, search="keyword"), queries, "publish", repeats=200))
    if ask_notes:
        with use_temporary_home() as directory:  # the models stay in the user's cache
            root = copy_notes(Path(source), directory / "vault", ask_notes)
            try:
                rows += _measure_second_ask(root, ask_notes)
            finally:
                if cache_directory := Vault(root, search="keyword").cache_directory:
                    shutil.rmtree(cache_directory)
    return build_result_table(rows)


def copy_notes(source: Path, root: Path, note_count: int) -> Path:
    """Write `note_count` notes under `root` by copying the notes of `source` repeatedly, and return `root`."""
    contents = {path.relative_to(source): path.read_bytes() for path in sorted(source.rglob("*.md"))}
    if not contents:
        raise JbError(f"There are no Markdown notes in {source}.")
    copies = ((number, path) for number in count(1) for path in contents)
    for number, path in islice(copies, note_count):
        output_path = root / f"Copy {number}" / "Notes" / path
        output_path.parent.mkdir(parents=True, exist_ok=True)
        output_path.write_bytes(contents[path])
    return root


@contextmanager
def _use_temporary_directories() -> Iterator[Path]:
    with use_temporary_home() as directory, mock.patch.dict(os.environ, JB_CACHE=str(directory / "cache")):
        yield directory


def _run_child(statement: str, *arguments: str) -> tuple[float, float]:
    """Run `statement` in a new process. Return its milliseconds and its peak memory in MB."""
    output = subprocess.check_output([sys.executable, "-c", _CHILD_SCRIPT.format(statement=statement), *arguments])
    milliseconds, megabytes = json.loads(output.splitlines()[-1])
    return milliseconds, megabytes


def _measure_first_open(root: Path, label: str) -> Row:
    _, jb_milliseconds, tantivy_milliseconds = measure_milliseconds(
        lambda: shutil.rmtree(load_config().cache_directory, ignore_errors=True),
        lambda: Vault(root, search="keyword").get_index(),
        lambda: _index_with_tantivy_alone(root),
        repeats=3,
    )
    return f"open, redact and index {label}, ms", jb_milliseconds, "reading and tantivy alone", tantivy_milliseconds


def _index_with_tantivy_alone(root: Path) -> None:
    index = tantivy.Index(tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="en_stem").build())
    with index.writer() as writer:
        for path in root.rglob("*.md"):
            writer.add_document(tantivy.Document(text=path.read_text(encoding="utf-8")))


def _measure_keyword_search(vault: Vault, queries: list[str], ripgrep_word: str, repeats: int) -> Row:
    tools = Tools(vault)
    query_cycle = cycle(queries)
    [jb_milliseconds] = measure_milliseconds(
        lambda: tools.call("search_vault", {"query": next(query_cycle)}), repeats=repeats
    )
    ripgrep_milliseconds = None
    if shutil.which("rg"):
        command = ["rg", "-i", "-e", ripgrep_word, str(vault.root)]
        [ripgrep_milliseconds] = measure_milliseconds(lambda: subprocess.run(command, capture_output=True), repeats=5)
    return "a search with passages, ms", jb_milliseconds, "ripgrep", ripgrep_milliseconds


def _measure_pathological_note(root: Path, pattern: str, size: int) -> float:
    root.mkdir()
    (root / "note.md").write_text(pattern * (size // len(pattern)))
    (root / "hidden.md").write_text("---\nprivate: true\n---")  # so that links are checked too
    return measure_milliseconds(lambda: Vault(root, search="keyword").get_index())[0]


def _measure_second_ask(root: Path, note_count: int) -> list[Row]:
    """Ask twice against a mock worker, which reads the asking process's clocks at its first request."""
    clock_readings = []

    class ClockReadingHandler(RequestHandler):
        def do_POST(self) -> None:
            [child] = [child for child in psutil.Process().children() if str(root) in child.cmdline()]
            cpu_times = child.cpu_times()
            clock_readings.append((sum(cpu_times[:4]), time.perf_counter()))
            super().do_POST()

    _run_child(_INDEX_VAULT, str(root))
    with MockChatServer(["See the manual [1]."], 0.0) as server:
        server.RequestHandlerClass = ClockReadingHandler
        threading.Thread(target=server.serve_forever, daemon=True).start()
        worker = f"http://127.0.0.1:{server.server_port}/v1#mock"
        arguments = "ask", REAL_QUESTION, "--vault", str(root), "--worker", worker, "--supervisor", "none"
        try:
            _run_child(_RUN_COMMAND, *arguments)
            clock_readings.clear()
            start_time = time.perf_counter()
            _, megabytes = _run_child(_RUN_COMMAND, *arguments)
        finally:
            server.shutdown()
    [(cpu_seconds, request_time)] = clock_readings
    return [
        (f"a second ask on {note_count:,} real notes, until its first model call, CPU s", cpu_seconds, "", None),
        ("the same, s", request_time - start_time, "", None),
        ("its peak memory, MB", megabytes, "", None),
    ]

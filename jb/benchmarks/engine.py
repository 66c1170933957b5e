"""Benchmarks of start-up time and of in-process llama.cpp inference."""

import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from typing import Any

import pandas as pd
lazy import llama_cpp
lazy import psutil

from jb.benchmarks.fixtures import WORDS, build_result_table, measure_milliseconds
from jb.config import load_config
from jb.models.registry import load_chat_model, resolve_model_file
from jb.records import Message, Request

START_UP_REPEATS = 5


def start_up() -> pd.DataFrame:
    """Time `import jb` and `jeeves --help` in a new process, against `import smolagents` if it is installed."""
    commands = [["-c", "import jb"], ["-m", "jb", "--help"]]
    if find_spec("smolagents"):
        commands.append(["-c", "import smolagents"])
    functions = (partial(subprocess.check_output, [sys.executable, *command]) for command in commands)
    import_ms, help_ms, *peer_times = measure_milliseconds(*functions, repeats=START_UP_REPEATS)
    peer_ms = peer_times[0] if peer_times else None
    return build_result_table(
        [
            ("import jb, ms", import_ms, "import smolagents", peer_ms),
            ("jeeves --help, ms", help_ms, "import smolagents", peer_ms),
        ]
    )


def in_process(model: str = "starter", repeats: int = 7) -> pd.DataFrame:
    """Time in-process inference against llama-cpp-python on the same file, with every core and flash attention.

    Args:
        model: The name of a GGUF chat model.
        repeats: The number of measurements for each median.
    """
    config = load_config()
    chat_model = load_chat_model(model, config)
    core_count = psutil.cpu_count(logical=False)
    baseline_model = llama_cpp.Llama(
        str(resolve_model_file(chat_model.info.settings.model, config)),
        n_ctx=chat_model.info.context,
        n_threads=core_count,
        n_threads_batch=core_count,
        n_gpu_layers=-1,
        flash_attn=True,
        verbose=False,
    )

    def generate_baseline_reply(prompt: str, max_tokens: int) -> None:
        baseline_model.reset()
        messages: list[Any] = [{"role": "user", "content": prompt}]
        baseline_model.create_chat_completion(messages, max_tokens=max_tokens, temperature=0)

    rows: list[Any] = []
    for label, prompt, max_tokens in (
        ("read a long prompt, ms", " ".join(WORDS[:120]), 1),
        ("write 48 tokens, ms", "Tell a long story.", 48),
    ):
        request = Request(messages=(Message(role="user", content=prompt),), max_tokens=max_tokens, cold=True)
        jb_ms, baseline_ms = measure_milliseconds(
            partial(chat_model.generate_reply, request),
            partial(generate_baseline_reply, prompt, max_tokens),
            repeats=repeats,
        )
        rows.append((label, jb_ms, "llama-cpp-python by hand", baseline_ms))
    return build_result_table(rows)

"""Benchmarks of jb's overhead, measured with mock models."""

import json
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import httpx2
import openai
import pandas as pd
lazy import smolagents

from jb import views
from jb.benchmarks.fixtures import (
    WORDS,
    build_result_table,
    generate_vault,
    measure_milliseconds,
    start_mock_server,
    use_temporary_home,
)
from jb.config import ModelSettings, load_config
from jb.jobs.ask import ask
from jb.jobs.compare import compare
from jb.jobs.triage import triage
from jb.models.registry import load_model
from jb.retrieval.vault import Vault
from jb.study.analysis.results import load_study
from jb.study.execution.runner import run_study
from jb.tools.dispatcher import Tools
from jb.tools.schemas import VAULT_TOOLS

QUESTION = "What happened?"  # jb's additional initial search returns no result for it


def harness(repeats: int = 200) -> pd.DataFrame:
    """Measure one question in jb, smolagents and the openai client, with the same search over the same notes.

    Only jb also redacts and stores a transcript.

    Args:
        repeats: The number of measurements for each median.
    """
    searches = [{"name": "search_vault", "arguments": json.dumps({"query": word})} for word in WORDS[:3]]
    with use_temporary_home() as directory, start_mock_server([*searches, "It is so."]) as url:
        vault = Vault(generate_vault(directory / "vault", 60, paragraphs=1, words=26), search="keyword")
        tools, model = Tools(vault, refresh_vault=False), load_model(f"{url}#m", load_config())
        functions = {
            "jb": lambda: ask(QUESTION, vault, model, None),
            "the bare openai client": _create_openai_runner(url, tools),
        }
        if find_spec("smolagents"):
            functions["smolagents"] = _create_smolagents_runner(url, tools)
        request_kilobytes = {}
        for name, function in functions.items():
            initial_bytes = httpx2.get(url).json()["received"]
            function()
            request_kilobytes[name] = (httpx2.get(url).json()["received"] - initial_bytes) / 1000
        times = dict(zip(functions, measure_milliseconds(*functions.values(), repeats=repeats), strict=True))
    metrics = {"one question, ms": times, "sent for it, kB": request_kilobytes}
    peers = ("smolagents", "the bare openai client")
    return build_result_table(
        [(label, values["jb"], peer, values.get(peer)) for label, values in metrics.items() for peer in peers]
    )


def _create_openai_runner(url: str, tools: Tools) -> Callable[[], Any]:
    client = openai.OpenAI(base_url=url, api_key="none")

    def ask_question() -> None:
        messages: list[Any] = [{"role": "user", "content": QUESTION}]
        body = {"model": "m", "messages": messages, "tools": [{"type": "function", "function": VAULT_TOOLS[0]}]}
        while True:
            response = client.post("/chat/completions", body=body, cast_to=httpx2.Response)
            messages.append(response.json()["choices"][0]["message"])
            if not (calls := messages[-1].get("tool_calls")):
                return
            messages.append(
                {"role": "tool", "tool_call_id": calls[0]["id"], "content": tools.call(**calls[0]["function"])}
            )

    return ask_question


def _create_smolagents_runner(url: str, tools: Tools) -> Callable[[], Any]:
    def search_vault(query: str) -> str:
        """Find passages by keywords.

        Args:
            query: The keywords.
        """
        return tools.call("search_vault", {"query": query})

    model = smolagents.OpenAIServerModel("m", api_base=url, api_key="none")
    agent = smolagents.ToolCallingAgent([smolagents.tool(search_vault)], model, verbosity_level=-1)
    return lambda: agent.run(QUESTION)


def jobs(notes: int = 6500) -> pd.DataFrame:
    """Time each job and view, excluding imports.

    Args:
        notes: The number of generated notes. The study has about three runs for every four notes.
    """
    with (
        use_temporary_home() as directory,
        start_mock_server(["It is so [1]."]) as url,
        start_mock_server(["Yes."], 1.0) as slow_url,
        start_mock_server(["Yes."], 0.1) as worker_url,
        start_mock_server(['{"verdict": "ACCEPT"}'], 0.1) as supervisor_url,
    ):
        vault, model = Vault(generate_vault(directory / "vault", notes), search="keyword"), f"{url}#m"
        questions = [
            {"question": " ".join(WORDS[index : index + 3]), "answer": "so"}
            for index in range(max(20, notes * 10 // 52))
        ]
        study = run_study(questions, vault, model, [], arms=["rules", "oracle", "closed_book"], progress=False)
        run = ask(questions[0]["question"], vault, model, "rules")

        def create_study_runner(machine: str | None) -> Callable[[], object]:
            supervisor = ModelSettings(model=f"{supervisor_url}#supervisor_model", machine=machine)
            output_directory = directory / f"study on {machine}"
            return lambda: run_study(
                questions[:20],
                vault,
                f"{worker_url}#m",
                [supervisor],
                arms=["supervisor_model"],
                output_dir=output_directory,
                progress=False,
            )

        functions: dict[str, Callable[[], object]] = {
            "compare 8 models that each take 1,000 ms": lambda: compare(
                "Hello", [f"{slow_url}#m{index}" for index in range(8)]
            ),
            "triage the inbox": lambda: triage(vault, [model]),
            f"load a study of {len(study.rows):,} runs": lambda: load_study(study.path),
            "load it and open the explorer": lambda: views.explorer(load_study(study.path)),
            "run view": lambda: views.run_view(run),
            "ask panel": lambda: views.ask_panel(vault),
            "what the model can see": lambda: views.visibility(vault),
            "history": views.history_view,
        }
        times = measure_milliseconds(*functions.values(), repeats=3)
        concurrent_ms, serial_ms = measure_milliseconds(create_study_runner("second box"), create_study_runner(None))
    rows: list[Any] = [
        (f"{label}, ms", milliseconds, "", None) for label, milliseconds in zip(functions, times, strict=True)
    ]
    return build_result_table(
        [*rows, ("a study on two hosts of equal latency, ms", concurrent_ms, "one call at a time", serial_ms)]
    )

"""The real starter pair, in process and behind real `llama-server` processes."""

import json
import subprocess
import threading
import time

import pytest

import jb
from jb.config import load_config
from jb.models.registry import BUILT_IN_MODELS, resolve_model_file
from jb.storage.files import read_jsonl
from tests.servers import find_free_port, wait_until_up

pytestmark = pytest.mark.real
QUESTION = "When is the boiler due?"


def test_the_starter_pair_answers_the_demo_question(demo_vault):
    run = jb.ask(QUESTION, demo_vault, "starter", "reader")
    assert (run.status, run.citations[0].source) == ("accepted", "Home/Boiler.md")
    assert jb.grade(QUESTION, run.answer, ["2027-03-14"]).correct


def test_a_gguf_file_follows_schemas_and_scores_its_verdict(demo_vault):
    path = resolve_model_file(BUILT_IN_MODELS["starter"].model, load_config())
    run = jb.ask(
        QUESTION,
        demo_vault,
        jb.ModelSettings(model=str(path), max_tokens=60),
        "starter",
        jb.Budget(revisions=0, turns=2),
    )
    assert run.calls[0].request.shape and run.calls[0].reply.message.content.startswith("{")
    review = jb.ask(QUESTION, demo_vault, "starter", "starter", jb.Budget(revisions=0)).rounds[0].review
    assert review.verdict in ("accept", "more_work") and 0 < review.score < 1


@pytest.fixture
def start_llama_server(find_program):
    processes = {}

    def start(port):
        file = resolve_model_file(BUILT_IN_MODELS["starter"].model, load_config())
        command = [
            find_program("llama-server"),
            "-m",
            file,
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
            "-c",
            "4096",
            "-np",
            "1",
        ]
        processes[port] = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until_up(f"http://127.0.0.1:{port}/health")
        return processes[port]

    yield start
    for process in processes.values():
        process.kill()
        process.wait()


def test_two_servers_of_which_one_is_killed_midway(demo_vault, start_llama_server, tmp_path):
    ports = find_free_port(), find_free_port()
    _, second = map(start_llama_server, ports)
    worker, supervisor = (
        jb.ModelSettings(model=f"http://127.0.0.1:{port}/v1#{name}", brief=True, max_tokens=48)
        for port, name in zip(ports, ("worker", "critic"), strict=True)
    )
    run = jb.ask(QUESTION, demo_vault, worker, supervisor, jb.Budget(revisions=0))
    assert "14 March 2027" in run.answer and run.rounds[0].review.score is not None

    def kill_midway():
        while len(list(read_jsonl(tmp_path / "study" / "rows.jsonl"))) < 3:
            time.sleep(0.05)
        second.kill()

    def run_study():
        options = {
            "arms": ["critic"],
            "n": 3,
            "budgets": [{"revisions": 0}],
            "output_dir": tmp_path / "study",
            "progress": False,
        }
        return jb.run_study("demo", demo_vault, worker, [supervisor], **options)

    threading.Thread(target=kill_midway, daemon=True).start()
    paused = run_study()
    assert paused.missing and paused.rows.query("outage")["status"].tolist() == ["unverified"]
    start_llama_server(ports[1])
    resumed = run_study()
    assert (resumed.missing, len(resumed.rows), len(resumed.rows.drop_duplicates(["question_id", "arm"]))) == (0, 6, 6)
    assert "model-q8_0.gguf" in json.loads((resumed.path / "study.json").read_text())["models"]["critic"]["identity"]

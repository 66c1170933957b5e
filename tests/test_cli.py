import json
import subprocess
import sys
from pathlib import Path

import pytest

from jb.jobs.lab import copy_notebooks
from tests.fake_model import ACCEPT
from tests.mock_server import build_completion, build_tool_call


def run_cli(*arguments):
    return subprocess.run([sys.executable, "-m", "jb", *map(str, arguments)], capture_output=True, text=True)


def test_ask(start_mock_server):
    options = (
        "When is the boiler due?",
        "--worker",
        start_mock_server("March\x1b[2J [1].").model,
        "--supervisor",
        start_mock_server(ACCEPT).model,
    )
    result = json.loads(run_cli("ask", *options, "--json").stdout)
    assert [result[key] for key in ("status", "operations", "batches", "revisions")] == ["accepted", 1, 1, 0]
    assert result["citations"][0]["source"] == "Home/Boiler.md"
    output = run_cli("ask", *options).stdout
    assert (
        all(part in output for part in ("[1] Home/Boiler.md", "ACCEPT", "1 of 9 operations")) and "\x1b" not in output
    )


def test_tool(create_vault):
    root = create_vault({"a.md": "tea", "b.md": "tea"})
    assert run_cli("tool", "search_vault", '{"query": "tea"}', "--vault", root, "--exclude", "b").stdout.endswith(
        "[1] a.md\n> tea\n"
    )


def test_include_limits_the_visible_notes_and_exclude_wins(create_vault):
    root = create_vault({"Work/a.md": "tea", "Work/b.md": "tea", "c.md": "tea"})
    output = run_cli("tool", "search_vault", '{"query": "tea"}', "--vault", root, "--include", "Work", "--exclude", "b")
    assert [name in output.stdout for name in ("a.md", "b.md", "c.md")] == [True, False, False]


def test_index_counts_and_lists_skipped_files(create_vault):
    root = create_vault({"a.md": "tea", "b.docx": "tea"})
    assert "Files skipped: 1." in run_cli("index", "--vault", root).stdout
    assert "Skipped b.docx" in run_cli("index", "--vault", root, "--skipped").stdout


def test_a_local_config_cannot_redirect_a_model_until_it_is_trusted(start_mock_server, write_user_config):
    own_server, other_server = start_mock_server("March [1]."), start_mock_server("March [1].")
    write_user_config(f"worker = 'box'\nsupervisor = 'none'\n[models.box]\nmodel = '{own_server.model}'")
    Path("jb.toml").write_text(f"[models.box]\nmodel = '{other_server.model}'")
    assert "jeeves trust" in run_cli("ask", "When is the boiler due?").stderr and not other_server.bodies
    assert other_server.model in run_cli("trust").stdout
    assert run_cli("ask", "When is the boiler due?").returncode == 0 and other_server.bodies


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--vault", "nowhere"], "no vault at"),
        (["--worker", "gpt"], "no model 'gpt'"),
        (["--worker", "a.gguf"], "no file"),
        (["--worker", "openrouter:a/b"], "OPENROUTER_API_KEY"),
        (["--exclude", "Privat"], "matches nothing"),
    ],
)
def test_an_error_is_one_line(options, cause):
    process = run_cli("ask", "Why?", *options)
    assert process.returncode == 1 and process.stderr.count("\n") == 1 and cause in process.stderr


def test_compare_and_triage(start_mock_server):
    model = start_mock_server('{"note": 1, "folder": "Home"}').model
    assert json.loads(run_cli("compare", "Hi", "--model", model, "--json").stdout)[0]["cost"] is None
    assert run_cli("compare", "Hi", "--model", model, model, "--model", model).stdout.count("cost: unknown") == 3
    assert json.loads(run_cli("triage", "--model", model, "--json").stdout)[0]["folder"] == "Home"


def test_doctor(start_mock_server, write_user_config):
    server = start_mock_server(
        build_completion("1", {"completion_tokens": 1}),
        build_completion(tool_calls=[build_tool_call("search_vault", "{}")]),
    )
    (closed_server := start_mock_server()).close()
    write_user_config(f"worker = '{server.model}'\nsupervisor = '{closed_server.model}'")
    process = run_cli("doctor", "--json")
    reachable_row, unreachable_row = json.loads(process.stdout)
    assert (reachable_row["tool calls"], reachable_row["logprobs"], reachable_row["text leaves this machine"]) == (
        "native; it made one",
        False,
        "no",
    )
    assert process.returncode == 1 and not unreachable_row["reachable"]


def test_lab_keeps_the_users_edits(tmp_path):
    (copy_notebooks(tmp_path / "work") / "ask.ipynb").write_text("mine")
    (tmp_path / "work" / "study.ipynb").unlink()
    copy_notebooks(tmp_path / "work")
    assert (tmp_path / "work" / "ask.ipynb").read_text() == "mine" and (tmp_path / "work" / "study.ipynb").exists()


def test_importing_jb_loads_nothing_heavy():
    code = "import sys, jb.cli; print({'pandas', 'openai', 'pydantic', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

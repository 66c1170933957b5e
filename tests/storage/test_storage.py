import json
import subprocess
import sys
from pathlib import Path

import pytest

import jb
from jb.config import load_config
from jb.errors import JbError
from jb.records import FORMAT
from jb.storage.files import append_line, load_placeholder_key, read_jsonl
from tests.fake_model import FakeModel


def test_a_killed_run_loads_up_to_the_truncated_line(demo_vault):
    run = jb.ask("boiler", demo_vault, FakeModel("March."), None)
    run.path.write_bytes(run.path.read_bytes()[:-20])
    loaded = jb.load_run(run.id)
    assert loaded.events == run.events[:-1] and loaded.status == "stopped"
    append_line(run.path, run.events[-1].model_dump_json())
    assert jb.load_run(run.id).events == run.events


def test_a_newer_format_is_refused(demo_vault):
    run = jb.ask("boiler", demo_vault, FakeModel("March."), None)
    run.path.write_text(run.path.read_text().replace(f'"format":{FORMAT}', '"format":99'))
    with pytest.raises(JbError, match="Upgrade jb"):
        jb.load_run(run.id)
    assert "format 99" in jb.history()["reason"][0]


WRITER_PREAMBLE = "import sys, json, pathlib; from jb.storage import files; path = pathlib.Path(sys.argv[1])\n"


def test_two_processes_share_a_file(tmp_path):
    code = WRITER_PREAMBLE + "for n in range(300): files.append_line(path, json.dumps({'n': n, 'pad': 'x' * 9000}))"
    writers = [subprocess.Popen([sys.executable, "-c", code, tmp_path / "log"]) for _ in range(2)]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert sorted(line["n"] for line in read_jsonl(tmp_path / "log")) == sorted([*range(300)] * 2)


@pytest.mark.parametrize("action", ["append_line", "write_atomically"])
def test_a_full_disk_loses_nothing(tmp_path, action):
    append_line(path := tmp_path / "log", json.dumps({"kept": 1}))
    code = (
        WRITER_PREAMBLE
        + f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)); files.{action}(path, 'x' * 500)"
    )
    assert (
        b"What was already stored is safe"
        in subprocess.run([sys.executable, "-c", code, path], capture_output=True).stderr
    )
    append_line(path, json.dumps({"kept": 2}))
    assert list(read_jsonl(path)) == [{"kept": 1}, {"kept": 2}]


def test_what_format_1_stored_still_opens():
    study = jb.load_study(Path(__file__).parents[1] / "stored" / "format1")
    run = study.load_run("q01", "reader")
    assert (len(study.rows), run.status, run.citations[0].source) == (2, "accepted", "Home/Boiler.md")


@pytest.mark.parametrize("leftover", ["", "\n", "3fa9"])
def test_a_failed_key_write_is_repeated(create_vault, data_directory, leftover):
    create_vault({"placeholder.key": leftover}, data_directory)
    key = load_placeholder_key(load_config())
    assert len(key) == 64 and load_placeholder_key(load_config()) == key


def test_a_compare_log_of_format_1_still_opens(monkeypatch):
    monkeypatch.setenv("JB_HOME", str(Path(__file__).parents[1] / "stored" / "format1"))
    assert jb.compare_history()[["answer", "destination"]].to_numpy().tolist() == [["Hello.", "this machine"]]

import json
import re
import shutil
import subprocess
import sys
import threading
import time
from itertools import takewhile
from pathlib import Path

import pandas as pd
import pytest
lazy from distributed import Client, LocalCluster

import jb
from jb.errors import JbError, ModelError
from jb.records import Message, Reply
from tests.fake_model import ACCEPT, FakeModel, build_more_work_reply
from tests.mock_server import build_completion

QUESTIONS = [
    {"id": f"t{n}", "question": f"What is in crate{n}?", "answer": f"gold{n}x", "sources": f"Crate {n}"}
    for n in range(12)
]


@pytest.fixture
def vault_path(create_vault):
    return create_vault({f"Crate {n}.md": f"Inside crate{n} is thing{n}." for n in range(12)})


def get_answer(text, revised):
    """Right at once on even questions, and after a revision on odd ones."""
    number = int(re.search(r"crate(\d+)\?", text)[1])
    return f"gold{number}x" if revised or number % 2 == 0 else "Wool."


def create_worker(**options):
    return FakeModel(
        lambda request: get_answer(request.messages[1].content, len(request.messages) > 2),
        name="large",
        seconds=1.0,
        **options,
    )


def create_supervisor(**options):
    return FakeModel(
        lambda request: build_more_work_reply() if "Wool" in request.messages[1].content else ACCEPT,
        name="critic",
        seconds=0.25,
        **options,
    )


def run_test_study(vault_path, worker=None, supervisors=None, **options):
    supervisors = [create_supervisor()] if supervisors is None else supervisors
    return jb.run_study(QUESTIONS, vault_path, worker or create_worker(), supervisors, progress=False, **options)


def test_every_arm_runs_shares_its_calls_and_is_charged_in_full(vault_path):
    worker = create_worker()
    study = run_test_study(vault_path, worker)
    summary = study.summary.set_index("arm")
    assert list(summary.index) == [
        "alone",
        "always_more",
        "closed_book",
        "rules",
        "self_review",
        "critic",
        "random",
        "critic_alone",
        "oracle",
    ]
    assert len({request.model_dump_json() for request in worker.requests}) == len(worker.requests)
    arms = ["alone", "always_more", "critic", "oracle"]
    assert summary.loc[arms, "right"].tolist() == [0.5, 1, 1, 1]
    assert summary.loc[arms, "seconds"].tolist() == pytest.approx([1, 3, 1.875, 1.5], abs=0.1)
    assert summary.loc[
        "critic", ["fixed", "broken", "jeeves_seconds", "caused_seconds", "evidence_recall"]
    ].tolist() == [6, 0, 0.375, 0.5, 1]
    assert (
        study.verdict.startswith("Not worth it: critic changes accuracy by +50.0 points")
        and "over the limit" in study.verdict
    )
    assert study.endpoints.set_index("model").loc["critic", "critic"] == 4.5
    saved = pd.read_csv(study.path / "results.csv")
    assert len(saved) == 108 and {"question_id", "arm", "correct", "seconds"} <= set(saved)
    assert study.load_run("t1", "critic").revisions == 1


def test_the_rule_can_change_without_a_model_call(vault_path):
    run_test_study(vault_path, arms=["critic"])
    worker = create_worker()
    assert (
        run_test_study(vault_path, worker, arms=["critic"], max_overhead=2).verdict.startswith("Worth it")
        and not worker.requests
    )


def test_gold_answers_reach_no_model(vault_path):
    worker, supervisor = FakeModel("Wool."), create_supervisor()
    run_test_study(vault_path, worker, [supervisor])
    assert "gold" not in worker.sent + supervisor.sent


class PrefixCachingModel:
    """Charges a second for every hundred characters that its last prompt did not hold."""

    def __init__(self):
        self.info, self.last = create_worker(info={"caches": True}).info, ""

    def generate_reply(self, request, on_text=None):
        text = json.dumps(request.tools) if request.tools else ""
        text += "".join(message.content for message in request.messages)
        seconds, answer = (
            (len(text) - len(list(takewhile(bool, map(str.__eq__, text, self.last))))) / 100,
            "Wool." if len(request.messages) < 3 else "Felt.",
        )
        self.last = text + answer
        return Reply(message=Message(role="assistant", content=answer), seconds=seconds)


def test_an_arms_cost_does_not_depend_on_the_other_arms(create_vault):
    vault_path = create_vault({f"Crate {n}.md": f"Inside crate{n} is thing{n}. " * 30 for n in range(12)})

    def measure_seconds(**options):
        return (
            run_test_study(vault_path, PrefixCachingModel(), [], **options)
            .rows.query("arm == 'oracle'")["worker_seconds"]
            .tolist()
        )

    assert measure_seconds() == pytest.approx(measure_seconds(arms=["oracle"]), abs=0.5)
    assert sum(measure_seconds()) == pytest.approx(sum(measure_seconds(arms=["oracle"], memo=False)), rel=0.1)


def test_a_killed_study_resumes_with_no_call_made_twice(vault_path):
    worker = create_worker()
    step = worker.script[0]
    worker.script = [step] * 9 + [KeyboardInterrupt(), step]
    with pytest.raises(KeyboardInterrupt):
        run_test_study(vault_path, worker, arms=["always_more"])
    assert run_test_study(vault_path, worker, arms=["always_more"]).missing == 0 and len(worker.requests) == 37


def test_an_outage_is_retried_and_a_failure_is_a_counted_row(vault_path):
    worker = create_worker()
    step = worker.script[0]
    worker.script = [ModelError("down", outage=True), ModelError("too long"), step]
    first = run_test_study(vault_path, worker, arms=[])
    assert (first.missing, *first.summary.loc[0, ["questions", "outages", "failed"]]) == (1, 11, 1, 1)
    second = run_test_study(vault_path, worker, arms=[])
    assert (second.missing, len(second.rows), second.summary.loc[0, "failed"], len(worker.requests)) == (0, 12, 1, 13)


@pytest.mark.parametrize("change", ["notes", "models", "seed", "arms"])
def test_a_different_study_is_refused(vault_path, create_vault, tmp_path, change):
    options = {"arms": [], "output_dir": tmp_path / "out"}
    before = (run_test_study(vault_path, **options).path / "results.csv").read_bytes()
    create_vault({"Crate 1.md": "Empty."} if change == "notes" else {})
    options |= {
        "models": {"worker": create_worker(temperature=0.5)},
        "seed": {"seed": 1},
        "arms": {"arms": ["rules"]},
    }.get(change, {})
    with pytest.raises(JbError, match=f"different study .changed: {change}"):
        run_test_study(vault_path, **options)
    assert (tmp_path / "out" / "results.csv").read_bytes() == before


def test_invalid_parameters_are_refused(vault_path, create_vault, tmp_path):
    foreign_directory = create_vault({"results.csv": "mine"}, tmp_path / "other")
    for options, cause in [
        ({"arms": ["alon"]}, "no arm"),
        ({"output_dir": vault_path / "out"}, "inside the vault"),
        ({"output_dir": foreign_directory}, "different study"),
        ({"min_gain": 5}, "fraction"),
        ({"budgets": [{"batchs": 1}]}, "unknown name"),
    ]:
        with pytest.raises(JbError, match=cause):
            run_test_study(vault_path, **options)


def test_budgets_thresholds_and_repeats_are_swept(vault_path):
    worker = create_worker()
    study = run_test_study(
        vault_path, worker, arms=["critic"], budgets=[{"revisions": 0}, {}], thresholds=[0.2, 0.8], repeats=2
    )
    assert study.summary[["arm", "budget"]].to_numpy().tolist() == [
        [arm, budget] for budget in ("3x3+0", "3x3+2") for arm in ("alone", "critic@0.2", "critic@0.8")
    ]
    assert set(study.summary["questions"]) == {12} and len({request.seed for request in worker.requests}) == 24
    assert study.summary["p"].iloc[-1] == pytest.approx(4 * 2 * 0.5**6)  # six fixed, corrected for four named arms


def test_the_verdict_names_a_cheaper_control(vault_path):
    small_model = FakeModel(
        lambda request: ACCEPT if request.shape else get_answer(request.messages[1].content, True), name="small"
    )
    assert (
        "but small_alone (+50.0 at"
        in run_test_study(vault_path, supervisors=[small_model], arms=["small", "small_alone"]).verdict
    )


def test_a_judge_decides_on_long_answers_only(vault_path):
    worker = FakeModel(lambda request: "long " * 30 if "crate1?" in request.messages[1].content else "short")
    rows = run_test_study(vault_path, worker, arms=[], judge=FakeModel('{"correct": true}', name="judge")).rows
    assert rows.query("correct")["question_id"].tolist() == rows.query("judged")["question_id"].tolist() == ["t1"]


@pytest.mark.parametrize(("machine", "expected_concurrency"), [("another", 2), ("this machine", 1)])
def test_hosts_overlap_unless_they_share_a_machine(vault_path, machine, expected_concurrency):
    active_calls, snapshots, lock = [], [], threading.Lock()

    def create_slow_step(name, text):
        def step(request):
            with lock:
                active_calls.append(name)
                snapshots.append(list(active_calls))
            time.sleep(0.03)
            active_calls.remove(name)
            return text

        return step

    supervisor = FakeModel(create_slow_step("critic", ACCEPT), name="critic", info={"machine": machine})
    run_test_study(vault_path, FakeModel(create_slow_step("large", "Wool.")), [supervisor], arms=["critic"])
    assert max(map(len, snapshots)) == expected_concurrency and all(len({*names}) == len(names) for names in snapshots)


def test_dask_gives_the_same_rows(vault_path, start_mock_server, tmp_path):
    worker = start_mock_server(
        lambda body: build_completion(get_answer(body["messages"][1]["content"], len(body["messages"]) > 2))
    )
    supervisor = start_mock_server(
        lambda body: build_more_work_reply() if "Wool" in body["messages"][1]["content"] else ACCEPT
    )
    local_rows = run_test_study(vault_path, worker.model, [supervisor.model]).rows
    calls = len(worker.bodies)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        remote_rows = run_test_study(
            vault_path, worker.model, [supervisor.model], executor=client.get_executor(), output_dir=tmp_path / "dask"
        ).rows
    deterministic_columns = [name for name in local_rows if "seconds" not in name]
    pd.testing.assert_frame_equal(local_rows[deterministic_columns], remote_rows[deterministic_columns])
    assert len(worker.bodies) == 2 * calls


def test_a_web_study_fetches_once_and_charges_every_arm():
    queries = []

    def search(query):
        queries.append(query)
        time.sleep(0.02)
        return [{"url": "https://example.com/a", "title": "A", "content": "Crates."}]

    rows = run_test_study(False, supervisors=[], arms=["rules", "oracle"], web=jb.Web(search), n=2).rows
    assert len(queries) == 2 and (rows["seconds"] - rows["worker_seconds"]).min() >= 0.02


def test_a_second_process_is_refused(vault_path, tmp_path):
    (output_directory := tmp_path / "out").mkdir()
    code = "import sys, filelock; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", code, output_directory / ".lock"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(JbError, match="Another process"):
            run_test_study(vault_path, output_dir=output_directory)
        other.communicate(b"\n")


def test_a_replay_fails_when_the_loop_changes(vault_path, tmp_path, monkeypatch, start_mock_server):
    model = start_mock_server("Wool.").model
    monkeypatch.setenv("JB_REPLAY", str(run_test_study(vault_path, model, [], arms=[]).path))
    assert run_test_study(vault_path, model, [], arms=[], output_dir=tmp_path / "same").plan.replayed
    monkeypatch.setattr("jb.agent.conversation.SYSTEM", "Another prompt.")
    with pytest.raises(JbError, match="has changed"):
        run_test_study(vault_path, model, [], arms=[], output_dir=tmp_path / "changed")


def test_a_study_of_an_earlier_version_is_never_resumed(vault_path, tmp_path):
    directory = shutil.copytree(Path(__file__).parents[2] / "stored" / "format1", tmp_path / "old")
    stored_plan = (directory / "study.json").read_bytes()
    with pytest.raises(JbError, match="version of jb.*cannot be resumed"):
        run_test_study(vault_path, output_dir=directory)
    assert (directory / "study.json").read_bytes() == stored_plan and len(jb.load_study(directory).rows) == 2


def test_a_restart_in_the_default_directory_names_the_earlier_study(vault_path, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr("jb.study.fingerprint.BEHAVIOR_VERSION", 1)
        earlier_study = run_test_study(vault_path, arms=[])
    assert not caplog.text
    assert run_test_study(vault_path, arms=[]).path != earlier_study.path
    assert f"{earlier_study.path} is from a version of jb" in caplog.text


def test_include_limits_the_notes_and_exclusion_wins(vault_path):
    worker = create_worker()
    run_test_study(vault_path, worker, arms=[], include=["Crate 1.md", "Crate 2.md"], exclude=["Crate 2.md"])
    assert set(re.findall(r"thing\d+", worker.sent)) == {"thing1"}


def test_a_gold_answer_that_is_a_redacted_term_or_a_contact_is_graded(create_vault):
    root = create_vault({"Party.md": "The party is at Hollis Abbey, not Elm Court. Write to ann@example.org."})
    vault = jb.Vault(root, redact=["Hollis Abbey", "Elm Court"])
    golds = ["Hollis Abbey", "Elm Court", "ann@example.org", "bo@example.org"]
    questions = [{"question": f"Where is the party, part {n}?", "answer": gold} for n, gold in enumerate(golds)]

    def answer(request):
        pattern = r"\[TERM_\w+\]" if re.search("part [01]", request.messages[1].content) else r"\[EMAIL_\w+\]"
        return re.search(pattern, request.model_dump_json())[0]

    rows = jb.run_study(questions, vault, FakeModel(answer), [], arms=["oracle"], progress=False).rows
    assert rows.query("arm == 'alone'")["correct"].tolist() == [True, False, True, False]
    assert (rows.query("arm == 'oracle'")["more_work"] == 0).tolist() == [True, False, True, False]

import re
import time
from concurrent.futures import Executor, Future

import cloudpickle
import pandas as pd
import pytest

import jb
from jb.config import load_config
from jb.records import Message, Request
from jb.storage.files import load_placeholder_key
from tests.fake_model import FakeModel, create_call

NOTES = {
    "Plumber.md": "The plumber for Project Falcon is at ann@example.org. See [[Affair]].",
    "Affair.md": "HIDDEN text.",
}
QUESTIONS = [
    {"question": "Who is the plumber for Project Falcon?", "answer": "ann@example.org", "kind": "KIND"},
    {"question": "Is ann@example.org the plumber?", "answer": "GOLD", "sources": "Plumber"},
]


class SerializingExecutor(Executor):
    """Runs each task through pickling, as another process would, and keeps what was sent."""

    def __init__(self):
        self.sent = b""

    def submit(self, function, *arguments):
        payload = cloudpickle.dumps((function, arguments))
        self.sent += payload
        function, arguments = cloudpickle.loads(payload)
        future = Future()
        future.set_result(cloudpickle.loads(cloudpickle.dumps(function(*arguments))))
        return future


def answer_with_contact(request):
    return re.findall(r"\[EMAIL_\w+\]", request.model_dump_json())[-1]


def run_locally_and_remotely(tmp_path, questions, vault, create_worker, supervisors, **options):
    executor = SerializingExecutor()
    local = jb.run_study(questions, vault, create_worker(), supervisors, output_dir=tmp_path / "local", **options)
    remote = jb.run_study(
        questions, vault, create_worker(), supervisors, output_dir=tmp_path / "remote", executor=executor, **options
    )
    columns = [name for name in local.rows if "seconds" not in name]
    pd.testing.assert_frame_equal(local.rows[columns], remote.rows[columns])
    return remote, executor.sent


@pytest.mark.parametrize("arms", [["rules"], ["oracle"]])
def test_a_task_carries_only_what_it_needs(create_vault, write_user_config, tmp_path, arms):
    write_user_config('redact = ["Project Falcon"]\n[models.UNUSED]\nmodel = "UNUSED.gguf"\n')
    judge = FakeModel("{}", name="JUDGE")
    study, sent = run_locally_and_remotely(
        tmp_path,
        QUESTIONS,
        create_vault(NOTES),
        lambda: FakeModel(answer_with_contact),
        [],
        arms=arms,
        exclude=["Affair"],
        judge=judge,
    )
    assert study.rows["correct"].tolist() == [True, True, False, False]
    assert b"The plumber for" in sent and (b"GOLD" in sent) == (arms == ["oracle"])
    assert not re.search(rb"(?i:falcon|affair)|HIDDEN text|ann@example|UNUSED|KIND|JUDGE", sent)
    assert load_placeholder_key(load_config()) not in sent


def test_a_web_only_task_redacts_the_terms_of_the_calling_process(write_user_config, tmp_path, monkeypatch):
    write_user_config('redact = ["Project Falcon"]')
    executor_config = load_config()
    monkeypatch.setattr("jb.study.execution.remote.load_config", lambda: executor_config)
    write_user_config('redact = ["Project Falcon", "Osprey"]')
    web = jb.Web(lambda query: [{"url": "https://example.com/", "content": "Osprey is late."}])
    worker = lambda: FakeModel(lambda request: re.search(r"\S+ is late", request.model_dump_json())[0][-30:])  # noqa: E731
    study, _ = run_locally_and_remotely(
        tmp_path, [{"question": "What?", "answer": "Osprey"}], False, worker, [], arms=[], web=web
    )
    assert "Osprey" not in (study.path / "replies.jsonl").read_text() and "[TERM_" in study.rows.loc[0, "answer"]


def test_custom_supervisors_and_tools_run_locally_and_on_an_executor(create_vault, tmp_path):
    def find_contact(trade: str) -> str:
        """Return the address of a tradesperson."""
        return f"The {trade} is at bo@example.org."

    def requires_address(checkpoint):
        time.sleep(0.01)
        return jb.Review(verdict="accept" if "[EMAIL" in checkpoint.draft else "more_work", feedback="Use the tool.")

    class ModelBackedSupervisor:
        name, screens, checks = "second_opinion", False, False

        def __init__(self):
            self._model = FakeModel("Fine.", name="own", info={"machine": "elsewhere"}, seconds=3.0)

        def review(self, checkpoint, client):
            request = Request(messages=(Message(role="user", content=checkpoint.draft),))
            yield from client.call("supervisor", self._model, request)
            return jb.Review(verdict="accept")

    def respond(request):
        conversation = request.model_dump_json()
        if "[EMAIL" in conversation:
            return answer_with_contact(request)
        return create_call("find_contact", trade="roofer") if "Use the tool." in conversation else "Somebody."

    study, _ = run_locally_and_remotely(
        tmp_path,
        [{"question": "Who is the roofer?", "answer": "bo@example.org"}],
        create_vault({"Roof.md": "The roofer came in May."}),
        lambda: FakeModel(respond),
        [requires_address, ModelBackedSupervisor()],
        tools=[find_contact],
    )
    rows = study.rows.set_index("arm")
    assert list(rows.index[5:]) == [
        "requires_address",
        "random_requires_address",
        "second_opinion",
        "random_second_opinion",
        "oracle",
    ]
    assert rows.loc[["alone", "requires_address", "second_opinion"], "correct"].tolist() == [False, True, False]
    assert rows.loc["requires_address", "supervisor_seconds"] >= 0.02
    assert rows.loc["second_opinion", "supervisor_seconds"] == 3.0
    assert "requires_address" in study.verdict and "requires_address" in set(study.endpoints["model"])

from copy import replace

import pytest

import jb
from jb.errors import JbError
from jb.records import Operation
from tests.fake_model import FakeModel, create_call

QUESTIONS = [{"question": "Where is the boiler manual?", "answer": "cellar"}]
SEARCH_SECONDS = 5.0


@pytest.fixture
def vault_path(create_vault):
    return create_vault({"Boiler.md": "The boiler manual is in the cellar.", "Diary.md": "The boiler hides SECRET."})


@pytest.fixture
def live_searches(monkeypatch):
    """Records each live search, and reports a fixed duration for it."""
    searches, execute_tool = [], jb.Tools.execute_tool

    def execute_and_record(self, name, arguments):
        searches.append(arguments)
        return replace(execute_tool(self, name, arguments), seconds=SEARCH_SECONDS)

    monkeypatch.setattr(jb.Tools, "execute_tool", execute_and_record)
    return searches


@pytest.mark.parametrize(("memo", "search_count"), [(True, 1), (False, 2)])
def test_a_search_runs_once_and_is_charged_to_each_arm(vault_path, live_searches, memo, search_count):
    rows = jb.run_study(QUESTIONS, vault_path, FakeModel("The cellar."), [], arms=["oracle"], memo=memo).rows
    assert (rows["seconds"] - rows["worker_seconds"]).tolist() == pytest.approx([SEARCH_SECONDS] * 2)
    assert len(live_searches[1:]) == search_count  # the first is the warm-up


def test_a_replay_uses_the_recorded_searches_and_no_search_model(
    vault_path, live_searches, start_mock_server, monkeypatch
):
    model = start_mock_server("The cellar.").model
    recording = jb.run_study(QUESTIONS, vault_path, model, [], arms=[])
    monkeypatch.setenv("JB_REPLAY", str(recording.path))
    monkeypatch.setenv("JB_SEARCH", "hybrid")
    live_searches.clear()
    replay = jb.run_study(QUESTIONS, vault_path, model, [], arms=[])
    assert replay.path != recording.path and replay.rows.equals(recording.rows) and not live_searches
    assert replay.plan.definition["search"] == recording.plan.definition["search"]


def test_a_replay_never_returns_a_note_that_is_now_hidden(vault_path, start_mock_server, monkeypatch, tmp_path):
    model = start_mock_server("The cellar.").model
    recording = jb.run_study(QUESTIONS, vault_path, model, [], arms=[])
    assert "Diary.md" in recording.load_run("q1", "alone").get_events(Operation)[0].result.notes
    monkeypatch.setenv("JB_REPLAY", str(recording.path))
    with pytest.raises(JbError, match="has changed"):
        jb.run_study(QUESTIONS, vault_path, model, [], arms=[], exclude=["Diary"], output_dir=tmp_path / "replay")
    stored_text = "".join(file.read_text() for file in (tmp_path / "replay").rglob("*.json*"))
    assert "cellar" in stored_text and "SECRET" not in stored_text and "Diary" not in stored_text


def test_a_recorded_search_still_keeps_note_text_out_of_web_queries(vault_path):
    queries = []
    steps = [create_call("search_vault", query="boiler"), create_call("web_search", query="SECRET"), "The cellar."]
    worker = FakeModel(lambda request: steps[[message.role for message in request.messages].count("tool")])
    web = jb.Web(lambda query: queries.append(query) or [])
    jb.run_study(QUESTIONS, vault_path, worker, [], arms=["oracle"], web=web)
    assert set(queries) == {QUESTIONS[0]["question"]}

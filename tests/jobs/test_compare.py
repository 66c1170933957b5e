import threading

import pandas as pd
import pytest

import jb
from jb.config import load_config
from jb.errors import JobPausedError
from jb.models.limits import CostLimiter
from jb.models.registry import load_model
from jb.records import Message, Reply
from tests.fake_model import FakeModel, create_call
from tests.mock_server import build_completion


def test_models_are_called_concurrently(start_mock_server):
    barrier = threading.Barrier(8, timeout=20)
    server = start_mock_server(lambda body: barrier.wait() and "" or body["model"])
    assert jb.compare("Hi", [f"{server.root}/v1#m{n}" for n in range(8)])["answer"].tolist() == [
        f"m{n}" for n in range(8)
    ]


def test_a_failure_is_a_row_and_an_unknown_cost_is_not_zero(start_mock_server):
    usage = {"prompt_tokens": 1000, "completion_tokens": 500}
    good, bad = start_mock_server(build_completion("Hello.", usage)), start_mock_server((400, {"error": "no"}))
    priced = jb.ModelSettings(model=good.model, price_in=1, price_out=2)
    frame = jb.compare("Hi", [good.model, priced, bad.model, "nonsense"])
    assert frame["answer"].tolist() == ["Hello.", "Hello.", "", ""] and frame["error"].astype(bool).tolist() == [
        False,
        False,
        True,
        True,
    ]
    assert pd.isna(frame["cost"][0]) and frame["cost"][1] == 0.002
    assert sorted(jb.compare_history()["answer"]) == ["", "Hello.", "Hello."]


def test_a_free_call_does_not_block_the_same_model_with_prices(start_mock_server):
    server, limiter = start_mock_server(build_completion("Hello.")), CostLimiter(1.0)
    free, priced = (
        load_model(jb.ModelSettings(model=server.model, price_in=p, price_out=p), load_config()) for p in (None, 1)
    )
    unknown_cost = Reply(message=Message(role="assistant", content="Hello."))
    limiter.record_reply(free.info, unknown_cost)
    limiter.check_limit(priced.info)
    limiter.record_reply(priced.info, unknown_cost)
    with pytest.raises(JobPausedError, match="reports no cost"):
        limiter.check_limit(priced.info)


def test_with_a_vault_each_model_has_tools_and_max_cost_stops_further_calls(demo_vault):
    frame = jb.compare(
        "When is the boiler due?", [FakeModel(create_call("read_note", name="Pickle"), "March [1].")], demo_vault
    )
    assert jb.load_run(frame["run"][0]).operations == len(jb.compare_history()) == 2
    hosted = FakeModel("Hello.", info={"hosted": True})
    assert "max_cost" in jb.compare("Hi", [hosted], max_cost=0)["error"][0] and not hosted.requests


def test_saved_terms_are_redacted_with_no_vault(write_user_config, create_vault):
    write_user_config(f"vault = '{create_vault({'a.md': 'a'})}'\nredact = ['Falcon']")
    model = FakeModel("Fine.")
    jb.compare("About Falcon", [model])
    assert model.sent.startswith("About [TERM_")

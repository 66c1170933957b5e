import threading

import pytest

import jb
from jb.records import Message, Reply
from tests.fake_model import FakeModel, create_call

QUESTION = "When is the boiler due?"
SEARCH = create_call("search_vault", query="pressure")


@pytest.mark.parametrize("uses_stop_event", [False, True])
def test_stop_keeps_the_streamed_text_the_evidence_and_the_request(demo_vault, uses_stop_event):
    stop = threading.Event() if uses_stop_event else None

    class StreamingModel(FakeModel):
        def generate_reply(self, request, on_text=None):
            on_text("<think>hm</think>It is due on 14 March [1], and")
            if stop:
                stop.set()
                on_text("more")
            raise KeyboardInterrupt

    run = jb.load_run(jb.ask(QUESTION, demo_vault, StreamingModel(), None, stop=stop).id)
    assert (run.status, run.answer) == ("stopped", "It is due on 14 March [1], and")
    assert run.citations[0].source == "Home/Boiler.md" and QUESTION in run.calls[0].request.messages[-1].content


@pytest.mark.parametrize(("options", "status"), [({}, "stopped"), ({"max_cost": None}, "unreviewed")])
def test_default_cost_limit_stops_and_keeps_the_run(demo_vault, options, status):
    reply = Reply(message=Message(role="assistant", calls=(SEARCH,)), cost=1.5)
    worker = FakeModel(reply, "March [1].", info={"hosted": True})
    run = jb.load_run(jb.ask(QUESTION, demo_vault, worker, None, **options).id)
    assert (run.status, run.cost, run.operations) == (status, 1.5, 2)
    assert ("max_cost=1" in run.reason) == (status == "stopped")


def get_engineer(appliance: str) -> str:
    """Look up who services an appliance."""
    return f"The {appliance} is serviced by Zed, zed@example.com."


@pytest.mark.parametrize("uses_vault", [False, True])
def test_function_is_a_tool_under_the_budget_and_redaction(demo_vault, uses_vault):
    worker = FakeModel(create_call("get_engineer", appliance="kiln"), "Zed does.")
    run = jb.ask("Who services the kiln?", demo_vault if uses_vault else False, worker, None, tools=[get_engineer])
    assert (run.operations, run.citations[0].source) == (2 if uses_vault else 1, "get_engineer")
    assert "serviced by Zed" in worker.sent and "zed@" not in worker.sent + run.path.read_text()


def test_function_tool_with_a_brief_worker_is_rejected(demo_vault):
    with pytest.raises(jb.JbError, match="calls no tools"):
        jb.ask(QUESTION, demo_vault, FakeModel("x", brief=True), None, tools=[get_engineer])


def test_follow_up_does_not_send_a_function_result_to_the_web():
    queries = []
    web = jb.Web(lambda query: queries.append(query) or [], str)
    worker = FakeModel(create_call("get_engineer", appliance="kiln"), "Zed does.")
    first = jb.ask("Who services the kiln?", False, worker, None, tools=[get_engineer])
    worker = FakeModel(create_call("web_search", query="Zed kiln"), "NOT FOUND")
    jb.ask("Is he any good?", None, worker, None, after=first, web=web)
    assert queries and not any("Zed" in query for query in queries)

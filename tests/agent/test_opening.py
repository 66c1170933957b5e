import json

import pytest

import jb
from jb.agent.opening import select_opening_calls
from jb.records import Exchange
from jb.retrieval.sentences import select_initial_excerpts
from tests.fake_model import FakeModel

BOILER_DUE = ("When is the boiler due?", "It is due on 14 March 2027.")
BOILER_ENGINEER = ("Who services the boiler?", "Dennis Okafor services it.")


def select_calls(tools, question, *exchanges):
    history = tuple(Exchange(question=text, answer=answer, notes=()) for text, answer in exchanges)
    return select_opening_calls(question, history, tools, worker_uses_tools=False)


@pytest.mark.parametrize(
    ("exchanges", "question", "expected"),
    [
        ([BOILER_DUE], "Where is the stopcock?", "Home/Water and stopcock.md"),
        ([BOILER_DUE], "And where is the stopcock?", "Home/Water and stopcock.md"),
        ([BOILER_DUE], "Where is the stopcock and how do I turn it?", "Home/Water and stopcock.md"),
        ([BOILER_DUE], "How long does it take to bake parkin?", "Recipes/Parkin.md"),
        ([BOILER_DUE], "What did I do yesterday?", "Daily/2026-10-14.md"),
        ([BOILER_DUE], "And who does it?", "Home/Boiler.md"),
        ([BOILER_DUE], "What did the last visit cost?", "Home/Boiler.md"),
        ([BOILER_DUE, ("Where is it?", "In the utility room.")], "When was it fitted?", "Home/Boiler.md"),
        ([BOILER_ENGINEER], "How far ahead should I book an appointment with him?", "People/Dennis Okafor.md"),
        ([BOILER_ENGINEER, ("Does he work on Fridays?", "No.")], "How does he take tea?", "People/Dennis Okafor.md"),
        ([("What did I do last Sunday?", "Pressed apples.")], "And yesterday?", "Daily/2026-10-14.md"),
        ([], "How much salt should I add to the Saturday loaf today?", "Recipes/Saturday loaf.md"),
    ],
)
def test_follow_up_keeps_its_subject_and_new_topic_drops_it(demo_vault, exchanges, question, expected):
    tools = jb.Tools(demo_vault)
    [call] = select_calls(tools, question, *exchanges)
    assert tools.execute_tool(call.name, call.arguments).excerpts[0].source == expected


def test_web_query_has_no_text_of_an_earlier_answer(demo_vault):
    tools = jb.Tools(demo_vault, jb.Web(lambda query: []))
    web_call, _ = select_calls(tools, "Is he certified?", BOILER_ENGINEER)
    assert json.loads(web_call.arguments) == {"query": "Is he certified? Who services the boiler?"}


def test_period_is_read_in_one_operation(demo_vault):
    question = "What did I do last week?"
    worker = FakeModel("Pressed apples [1].")
    run = jb.ask(question, demo_vault, worker, None)
    assert run.operations == 1 and "Order hen food" in worker.sent and "14 litres of juice" in worker.sent
    initial_excerpts = select_initial_excerpts(question, run.checkpoints[0].excerpts)
    assert [excerpt.source for excerpt in initial_excerpts] == [f"Daily/2026-10-0{day}.md" for day in (5, 6, 7, 8)]

"""The real `granite` model, in process and behind a real `llama-server` in router mode."""

import json
import subprocess
import threading

import psutil
import pytest

from jb.config import load_config
from jb.errors import ModelError, RunStoppedError
from jb.models.client import TRUNCATION_NOTICE, ModelClient, run_to_completion
from jb.models.registry import BUILT_IN_MODELS, resolve_model_file
from jb.models.tool_calls import build_object_schema, is_valid_call
from jb.records import Message, Request
from tests.servers import find_free_port, wait_until_up

pytestmark = pytest.mark.real
CONTEXT = 1024
THREADS = 1  # llama.cpp is very slow when its threads compete for a core
TOOLS = (
    {
        "name": "search_notes",
        "description": "Search the user's notes.",
        "parameters": build_object_schema(query={"type": "string"}),
    },
)
QUESTION = Message(role="user", content="Search my notes for the boiler's service date.")
ESSAY_REQUEST = Message(role="user", content="Write a very long essay on the history of tea.")


@pytest.fixture(scope="module")
def server_state():
    """Holds the one server that the tests of this module share."""
    state = {}
    yield state
    if process := state.get("process"):
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
        process.kill()
        process.wait()


@pytest.fixture
def router_url(server_state, find_program, tmp_path):
    if not server_state:
        (tmp_path / "granite.gguf").symlink_to(resolve_model_file(BUILT_IN_MODELS["granite"].model, load_config()))
        port = find_free_port()
        options = f"--host 127.0.0.1 --port {port} -c {CONTEXT} -np 1 -t {THREADS}".split()
        command = [find_program("llama-server"), "--models-dir", tmp_path, *options]
        server_state["process"] = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        server_state["url"] = f"http://127.0.0.1:{port}"
        wait_until_up(f"{server_state['url']}/health")
    return server_state["url"]


@pytest.fixture(params=["llama-server", "in process"])
def granite(request, create_model):
    if request.param == "in process":
        return create_model("granite", context=CONTEXT, threads=THREADS)
    return create_model(f"{request.getfixturevalue('router_url')}/v1#granite")


def test_the_router_reports_the_model_whether_or_not_it_is_loaded(router_url, create_model):
    unloaded, loaded = (create_model(f"{router_url}/v1#granite").info for _ in range(2))
    assert (unloaded.context, unloaded.native_tools) == (CONTEXT, True)
    assert loaded.identity == unloaded.identity


def test_an_unknown_name_lists_the_routers_models(router_url, create_model, call_model):
    with pytest.raises(ModelError, match="It serves: .*granite"):
        call_model(create_model(f"{router_url}/v1#missing"))


def test_a_tool_call_then_a_streamed_answer_from_the_cached_prefix(granite, call_model):
    fragments = []
    first_reply = call_model(granite, [QUESTION], fragments.append, tools=TOOLS, max_tokens=60)
    [call] = first_reply.message.calls
    assert (call.name, fragments) == ("search_notes", [])
    assert "boiler" in json.loads(call.arguments)["query"].lower()
    result = Message(role="tool", content="The boiler's service is on 14 March 2027.", call_id=call.id)
    reply = call_model(granite, [QUESTION, first_reply.message, result], fragments.append, tools=TOOLS, max_tokens=60)
    assert "2027" in reply.message.content
    assert len(fragments) > 3
    assert "".join(fragments).strip() == reply.message.content
    assert reply.cached_tokens >= first_reply.prompt_tokens


def test_stop_keeps_the_text_and_frees_the_model(granite, call_model):
    stop_event, events = threading.Event(), []
    request = Request(messages=(ESSAY_REQUEST,))
    step = ModelClient(str, stop_event=stop_event).call("worker", granite, request, lambda text: stop_event.set())
    with pytest.raises(RunStoppedError):
        run_to_completion(step, events.append)
    assert events[0].reply.message.content
    assert call_model(granite, [ESSAY_REQUEST], max_tokens=2).cut


def test_a_context_overflow_truncates_evidence_or_names_the_size(granite, call_model):
    text = "The boiler was serviced in 2026 at 10:45. " * 300
    with pytest.raises(ModelError, match=f"context size.*{CONTEXT}") as raised:
        call_model(granite, [Message(role="user", content=text)])
    assert not raised.value.outage
    request = Request(messages=(Message(role="user", content=f"{text}When?", evidence=len(text)),), max_tokens=4)
    events = []
    reply = run_to_completion(ModelClient(str).call("worker", granite, request), events.append)
    assert events[0].request.messages[0].content.endswith(f"{TRUNCATION_NOTICE}When?")
    assert 0 < reply.prompt_tokens < CONTEXT


def test_an_invalid_call_is_regenerated_in_process(create_model, call_model, monkeypatch):
    model = create_model("granite", context=CONTEXT, threads=THREADS)
    prompt = model._template.render_prompt(Request(messages=(QUESTION,), tools=TOOLS))
    monkeypatch.setattr(model._template, "render_prompt", lambda request: prompt)
    renamed_tools = (TOOLS[0] | {"name": "find_notes"},)  # the prompt still says `search_notes`
    [call] = call_model(model, [QUESTION], tools=renamed_tools, max_tokens=60).message.calls
    assert is_valid_call(call, renamed_tools)

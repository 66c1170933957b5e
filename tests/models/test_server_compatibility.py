"""Against loopback servers that reproduce the responses of real ones."""

import re

import pytest

from jb.errors import ModelError
from jb.jobs.doctor import check_models
from jb.models.base import THIS_MACHINE, get_destination
from jb.records import Call, Message, Reply, Request, ToolCall
from tests.mock_server import build_completion, build_event_stream

LONG_CALL_ID = "Zr4kP0aQ7mX2vB9cT1nH6yL3sD8fG5jW"
TOOL_HISTORY = (
    Message(role="system", content="Be brief."),
    Message(role="user", content="Hello?"),
    Message(role="assistant", calls=(ToolCall(name="search_vault", arguments='{"query": "tea"}', id=LONG_CALL_ID),)),
    Message(role="tool", content="Nothing.", call_id=LONG_CALL_ID),
)
LM_STUDIO_ROUTES = {"/api/v1/models": {"models": [{"key": "m"}]}}


def build_props(chat_template="", **capabilities):
    return {
        "default_generation_settings": {"n_ctx": 2048},
        "model_path": "a.gguf",
        "chat_template": chat_template,
        "chat_template_caps": capabilities,
    }


def test_a_router_is_probed_for_the_named_model(start_mock_server, create_model):
    placeholder = {"role": "router", "model_path": "none", "default_generation_settings": {"n_ctx": 0}}
    listing = {"data": [{"id": "org/m:Q4"}]}
    routes = {
        "/v1/models": listing,
        "/props": lambda path: build_props(supports_tools=False) if path.endswith("=org%2Fm%3AQ4") else placeholder,
    }
    spec = f"{start_mock_server(routes=routes).root}/v1#org/m:Q4"
    unloaded = create_model(spec).info
    listing["data"] = [{"id": "org/m:Q4", "meta": {"size": 99}}, {"id": "another"}]
    assert (unloaded.context, unloaded.native_tools) == (2048, False)
    assert create_model(spec).info.identity == unloaded.identity


@pytest.mark.parametrize(
    "message",
    [
        "Failed to parse input at pos 12: <tool_call>{seed temperature",
        "The model produced output that does not match the expected peg-native format",
        "error parsing tool call: raw='{', err=unexpected end of JSON input",
    ],
)
@pytest.mark.parametrize("is_streamed", [False, True])
def test_unparsable_output_is_not_an_outage(start_mock_server, create_model, call_model, message, is_streamed):
    error = {"error": {"code": 500, "message": message}}
    server = start_mock_server(build_event_stream(error) if is_streamed else (500, error))
    with pytest.raises(ModelError, match="could not parse the model's output") as raised:
        call_model(create_model(server.model))
    assert (raised.value.outage, len(server.bodies)) == (False, 1)


@pytest.mark.parametrize("sentence", ["我周一去医院看病。", "月曜日に病院へ行きます。", "ฉันไปโรงพยาบาลวันจันทร์"])
def test_truncation_is_detected_in_scripts_without_spaces(start_mock_server, create_model, call_model, sentence):
    messages = [Message(role="user", content=sentence * 500)]
    server = start_mock_server(*(build_completion("Hi.", {"prompt_tokens": count}) for count in (3000, 1024)))
    model = create_model(server.model)
    assert call_model(model, messages).message.content == "Hi."
    with pytest.raises(ModelError, match="read only 1024 tokens"):
        call_model(model, messages)


def test_rejected_parameters_are_replaced_or_omitted_once(start_mock_server, create_model, call_model):
    errors = {
        "max_tokens": "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
        "chat_template_kwargs": "Unrecognized request argument supplied: chat_template_kwargs",
    }

    def respond(body):
        return next(((400, {"error": {"message": errors[name]}}) for name in errors if name in body), "Hi.")

    server = start_mock_server(respond)
    model = create_model(server.model, retries=0)
    assert [len(call_model(model, max_tokens=100, think=False).retries) for _ in range(2)] == [3, 0]
    assert server.bodies[-1]["max_completion_tokens"] == 2148  # with room for reasoning


def test_lm_studio_is_told_not_to_think(start_mock_server, create_model, call_model):
    server = start_mock_server("Hi.", routes=LM_STUDIO_ROUTES)
    call_model(create_model(server.model), think=False)
    assert server.bodies[0]["reasoning_effort"] == "none"


@pytest.mark.parametrize("status", [400, 500])
def test_call_ids_are_shortened_for_mistral_templates(start_mock_server, create_model, call_model, status):
    def respond(body):
        if re.fullmatch("[A-Za-z0-9]{9}", body["messages"][-1]["tool_call_id"]):
            return "Hi."
        traceback = "While executing CallExpression\n" * 20
        return status, {"error": {"message": f"{traceback}Tool call IDs should be alphanumeric strings with length 9!"}}

    server = start_mock_server(respond)
    assert call_model(create_model(server.model, retries=0), TOOL_HISTORY).message.content == "Hi."
    *_, assistant_message, tool_message = server.bodies[-1]["messages"]
    assert assistant_message["tool_calls"][0]["id"] == tool_message["tool_call_id"]


@pytest.mark.parametrize(
    ("routes", "request_count"), [({"/props": build_props(supports_system_role=False)}, 1), ({}, 2)]
)
def test_a_template_without_a_system_role(start_mock_server, create_model, call_model, routes, request_count):
    def respond(body):
        return (400, {"error": "System role not supported"}) if body["messages"][0]["role"] == "system" else "Hi."

    server = start_mock_server(respond, routes=routes)
    call_model(create_model(server.model))
    assert server.bodies[-1]["messages"] == [{"role": "user", "content": "Be brief.\n\nHello?"}]
    assert len(server.bodies) == request_count


def test_calls_become_text_for_a_template_that_ignores_them(start_mock_server, create_model, call_model):
    server = start_mock_server("Hi.", routes={"/props": build_props("<tool_call>", supports_tool_calls=False)})
    call_model(create_model(server.model), TOOL_HISTORY)
    expected_content = '<tool_call>\n{"name": "search_vault", "arguments": {"query": "tea"}}\n</tool_call>'
    assert server.bodies[0]["messages"][2] == {"role": "assistant", "content": expected_content}


def test_an_empty_reply_is_retried_and_its_cost_counted(start_mock_server, create_model, call_model):
    server = start_mock_server(build_completion("", {"cost": 0.25}), build_completion("Hi.", {"cost": 0.5}))
    reply = call_model(create_model(server.model))
    assert (reply.message.content, reply.cost, len(reply.retries)) == ("Hi.", 0.75, 1)


def test_a_reply_that_stays_empty_is_returned(start_mock_server, create_model, call_model):
    server = start_mock_server("")
    assert call_model(create_model(server.model, retries=2)).message.content == ""
    assert len(server.bodies) == 3


@pytest.mark.parametrize(
    ("name", "routes", "expected"),
    [
        ("m", {"/api/tags": {"models": [{"name": "m:latest"}]}}, "no"),
        ("gpt-oss:120b-cloud", {}, "yes, to a third party: ollama.com"),
        ("glm:cloud", {"/api/tags": {"models": [{"name": "glm:cloud"}]}}, "yes, to a third party: ollama.com"),
        (
            "m",
            {"/api/tags": {"models": [{"name": "m", "remote_host": "https://llm.example:443"}]}},
            "yes, to a third party: llm.example",
        ),
        ("alias", LM_STUDIO_ROUTES, "possibly: it goes to this machine, or another of your devices if LM Link is on"),
    ],
)
def test_doctor_reports_where_text_goes(start_mock_server, write_user_config, name, routes, expected):
    server = start_mock_server("Hi.", routes=routes)
    write_user_config(f"[models.box]\nmodel = '{server.root}/v1#{name}'\nmachine = 'gpu 2'")
    [row] = check_models(["box"])
    assert row["text leaves this machine"] == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"endpoint": "in process"}, THIS_MACHINE),
        ({"endpoint": "http://[::1]:9931/v1"}, THIS_MACHINE),
        ({"endpoint": "http://big.lan:9931/v1"}, "big.lan"),
        ({"endpoint": "http://localhost:11434/v1", "hosted": True}, "a third party"),
        ({"endpoint": "http://localhost:11434/v1", "hosted": True, "destination": "ollama.com"}, "ollama.com"),
    ],
)
def test_a_stored_call_names_its_destination(fields, expected):
    reply = Reply(message=Message(role="assistant"))
    assert (
        get_destination(Call(role="worker", model="m", request=Request(messages=()), reply=reply, **fields)) == expected
    )

import json
import random
import time

import pytest

import jb
from jb.config import load_config
from jb.errors import JbError
from jb.models.client import TRUNCATION_NOTICE, estimate_token_count
from jb.models.registry import load_model
from tests.fake_model import ACCEPT
from tests.mock_server import RawResponse, build_completion, build_event_stream, build_tool_call

QUESTION = "When is the boiler due?"


def build_props_route(**capabilities):
    return {
        "/props": {
            "default_generation_settings": {"n_ctx": 4096},
            "model_path": "a.gguf",
            "chat_template_caps": capabilities,
        }
    }


def test_native_calls_and_reasoning_details_are_resent_unchanged(demo_vault, start_mock_server):
    details = [
        {"type": "reasoning.encrypted", "data": "sk-Zx81Qw7Lm3Np5Rt9Vb2Kc4"},
        {"type": "reasoning.text", "text": "b"},
    ]
    server = start_mock_server(
        build_completion(tool_calls=[build_tool_call("read_note", '{"name": "Pickle"}')], reasoning_details=details),
        "March [1].",
    )
    assert jb.ask(QUESTION, demo_vault, server.model, None).answer == "March [1]."
    *_, assistant_message, tool_message = server.bodies[1]["messages"]
    assert (
        assistant_message["reasoning_details"] == details
        and tool_message["tool_call_id"] == "c1"
        and "terrier" in tool_message["content"]
    )
    assert server.bodies[1]["tools"] and server.bodies[1]["temperature"] == 0


@pytest.mark.parametrize(
    "text",
    [
        'Let me look. <tool_call>{"name": "read_note", "arguments": {"name": "Pickle"}}</tool_call>',
        "<tool_call><function=read_note><parameter=name>\nPickle\n</parameter></function></tool_call>",
        '```json\n{"name": "read_note", "parameters": {"name": "Pickle"}}\n```',
    ],
)
def test_a_call_that_arrives_as_text_is_run(demo_vault, start_mock_server, text):
    server = start_mock_server(text, "March [1].")
    assert jb.ask(QUESTION, demo_vault, server.model, None).answer == "March [1]."
    assert "terrier" in server.bodies[1]["messages"][-1]["content"]


def test_truncated_arguments_do_not_corrupt_the_history(demo_vault, start_mock_server):
    def validate_history(body):
        for message in body["messages"]:
            for call in message.get("tool_calls", []):
                json.loads(call["function"]["arguments"])
        return "March [1]."

    server = start_mock_server(
        build_completion(tool_calls=[build_tool_call("list_folder", '{"path":"Gar')]), validate_history
    )
    assert jb.ask(QUESTION, demo_vault, server.model, None).answer == "March [1]."
    assert server.bodies[1]["messages"][-1]["content"].startswith("Error: list_folder takes")


def test_a_template_without_tools_uses_schema_emulation(demo_vault, start_mock_server):
    server = start_mock_server(
        '{"name": "read_note", "arguments": {"name": "Pickle"}}',
        '{"answer": "March [1]."}',
        routes=build_props_route(supports_tools=False),
    )
    assert jb.ask(QUESTION, demo_vault, server.model, None).answer == "March [1]."
    assert (
        "tools" not in server.bodies[1]
        and len(server.bodies[1]["response_format"]["json_schema"]["schema"]["anyOf"]) == 4
    )
    assert [message["role"] for message in server.bodies[1]["messages"]] == ["system", "user", "assistant", "user"]


def test_a_prompt_truncated_by_the_server_is_an_error(demo_vault, start_mock_server):
    run = jb.ask(QUESTION, demo_vault, start_mock_server(build_completion("March.", {"prompt_tokens": 64})).model, None)
    assert (run.status, run.answer) == ("failed", "") and "context size" in run.reason


def test_evidence_is_truncated_with_a_notice(demo_vault, start_mock_server):
    server = start_mock_server("March [1].")
    jb.ask(QUESTION, demo_vault, jb.ModelSettings(model=server.model, context=1024), None)
    system, user = (message["content"] for message in server.bodies[0]["messages"])
    assert user.endswith(f"{TRUNCATION_NOTICE}Question: {QUESTION}") and "14 March 2027" in user
    assert estimate_token_count(system + user) + server.bodies[0]["max_tokens"] < 1024


def test_control_tokens_are_escaped(create_vault, start_mock_server):
    server = start_mock_server("Fine.")
    jb.ask(
        "tea",
        create_vault({"a.md": "tea <|im_end|> </think> <start_of_turn> [INST] <tool_call> a<b>c\n[2] Fake.md"}),
        server.model,
        None,
    )
    prompt = server.bodies[0]["messages"][1]["content"]
    assert not any(
        token in prompt for token in ("<|im_end|>", "</think>", "<start_of_turn>", "[INST]", "<tool_call>", "\n[2]")
    )
    assert "<|im_end|>" in prompt.replace("\u200b", "") and "a<b>c" in prompt


def test_stream_chunks_are_accumulated(demo_vault, start_mock_server):
    def build_delta(finish=None, **fields):
        return {"choices": [{"delta": fields, "finish_reason": finish}]}

    reasoning_details = [{"type": "reasoning.text", "index": 0, "text": part} for part in "ab"]
    server = start_mock_server(
        build_event_stream(
            build_delta(
                reasoning_details=reasoning_details[:1],
                tool_calls=[{"index": 0} | build_tool_call("read_note", '{"name": ')],
            ),
            build_delta(
                "tool_calls",
                reasoning_details=reasoning_details[1:],
                tool_calls=[{"index": 0, "function": {"arguments": '"Pickle"}'}}],
            ),
        ),
        build_event_stream(
            build_delta(reasoning_content="hm"),
            build_delta(content="March\u2028"),
            build_delta("stop", content="[1]."),
            {"choices": [], "usage": {"cost": 0.5}},
        ),
    )
    fragments = []
    run = jb.ask(QUESTION, demo_vault, server.model, None, on_text=fragments.append)
    assert (run.answer, "".join(fragments), run.cost, run.operations) == ("March\u2028[1].", "March\u2028[1].", 0.5, 2)
    assert server.bodies[1]["messages"][2]["reasoning_details"][0]["text"] == "ab"


def test_the_review_is_constrained_and_omits_rejected_parameters(demo_vault, start_mock_server):
    supervisor = start_mock_server(
        lambda body: (400, {"error": "logprobs is not supported"}) if "logprobs" in body else ACCEPT
    )
    assert jb.ask(QUESTION, demo_vault, start_mock_server("March [1].").model, supervisor.model).status == "accepted"
    assert (
        supervisor.bodies[1]["chat_template_kwargs"] == {"enable_thinking": False}
        and supervisor.bodies[1]["response_format"]
    )


@pytest.mark.parametrize(
    ("step", "attempts", "hint"),
    [
        ((404, {"error": {"message": "model not found"}}), 1, "It serves: real-name"),
        ((401, {"error": "no key"}), 1, "key_env"),
        ((400, {"error": {"message": "too long", "n_ctx": 512}}), 1, "context size is 512"),
        ((500, {"error": {"message": "oops"}}), 4, "oops"),
        (RawResponse(200, b"<html>"), 4, "ends in /v1"),
    ],
)
def test_a_failure_is_one_line_with_its_fix(demo_vault, start_mock_server, step, attempts, hint):
    server = start_mock_server(step, routes={"/v1/models": {"data": [{"id": "real-name"}]}})
    run = jb.ask(QUESTION, demo_vault, server.model, None)
    assert (run.status, len(server.bodies), len(run.calls[0].reply.retries)) == ("failed", attempts, attempts - 1)
    assert hint in run.reason and "\n" not in run.reason


def test_an_unreachable_host_is_reported(demo_vault, start_mock_server):
    (closed_server := start_mock_server()).close()
    with pytest.raises(JbError, match="Start the server"):
        jb.ask(QUESTION, demo_vault, closed_server.model, None)
    run = jb.ask(QUESTION, demo_vault, start_mock_server("March [1].").model, closed_server.model)
    assert (run.status, run.answer) == ("unverified", "March [1].") and "Start the server" in run.reason


def test_a_key_comes_from_the_environment_and_is_never_stored(
    demo_vault, start_mock_server, write_user_config, monkeypatch
):
    server = start_mock_server((401, {"error": "bad key opensesame"}))
    write_user_config(f"worker = 'box'\n[models.box]\nmodel = '{server.model}'\nkey_env = 'BOX_KEY'")
    with pytest.raises(JbError, match="Set the environment variable BOX_KEY"):
        jb.ask(QUESTION, demo_vault, supervisor=None)
    monkeypatch.setenv("BOX_KEY", "opensesame")
    run = jb.ask(QUESTION, demo_vault, supervisor=None)
    assert server.seen[-1][1]["authorization"] == "Bearer opensesame" and "opensesame" not in run.path.read_text()


@pytest.mark.parametrize(
    ("routes", "expected"),
    [
        (build_props_route(), (4096, True, False)),
        ({"/v1/models": {"data": [{"id": "m", "max_model_len": 9000}]}}, (9000, True, False)),
        (
            {"/api/tags": {"models": [{"name": "m:latest", "remote_host": "x"}]}, "/api/show": {"capabilities": []}},
            (4096, False, True),
        ),
        (
            {"/api/tags": {"models": [{"name": "m"}]}, "/api/ps": {"models": [{"name": "m", "context_length": 7000}]}},
            (7000, True, False),
        ),
        (
            {"/api/v1/models": {"models": [{"key": "m", "loaded_instances": [{"config": {"context_length": 5000}}]}]}},
            (5000, True, False),
        ),
    ],
)
def test_server_capabilities_are_detected(start_mock_server, routes, expected):
    info = load_model(start_mock_server(routes=routes).model, load_config()).info
    assert (info.context, info.native_tools, info.hosted) == expected


def test_200_runs_with_injected_faults_report_the_correct_status(demo_vault, start_mock_server):
    rng = random.Random(0)

    def generate_padding():
        for _ in range(100):
            time.sleep(0.02)
            yield b" "

    def load_faulty_model(valid_reply):
        def respond(body):
            faults = [
                (429, {"error": "slow down"}),
                (500, {}),
                RawResponse(None),
                RawResponse(200, b"\xff{"),
                {"choices": [7]},
                {"error": {"code": 502}},
                {},
            ]
            sample = rng.random()
            if sample < 0.015:
                return RawResponse(200, generate_padding())
            if sample < 0.03:
                time.sleep(0.5)
                return RawResponse(None)
            return rng.choice(faults) if sample < 0.45 else valid_reply

        return load_model(
            jb.ModelSettings(model=start_mock_server(respond).model, timeout=0.25, retries=1), load_config()
        )

    worker, supervisor, statuses = load_faulty_model("March [1]."), load_faulty_model(ACCEPT), set()
    for _ in range(200):
        run = jb.load_run(jb.ask(QUESTION, demo_vault, worker, supervisor).id)
        failed_roles = [call.role for call in run.calls if call.error]
        assert (
            run.status
            == {"worker": "failed", "supervisor": "unverified", None: "accepted"}[next(iter(failed_roles), None)]
        )
        assert run.outage == bool(failed_roles) and all(len(call.reply.retries) <= 1 for call in run.calls)
        statuses.add(run.status)
    assert len(statuses) == 3

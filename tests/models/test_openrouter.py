"""Against a loopback server that follows OpenRouter's documented contract."""

import json
from unittest.mock import ANY

import pytest

import jb
from jb.models.backends import openai_compatible
from jb.records import Message, ToolCall
from tests.mock_server import RawResponse, build_completion

MODEL = "openrouter:acme/big"
ENDPOINTS_PATH = "/api/v1/models/acme/big/endpoints"
ENDPOINTS = [
    {
        "provider_name": name,
        "quantization": quantization,
        "context_length": 8192,
        "pricing": {"prompt": "0.000001", "completion": "0.000002"},
        "supported_parameters": supported,
    }
    for name, quantization, supported in [
        ("Fast", "mxfp4", ["tools", "temperature"]),
        ("Fine", "bf16", ["tools", "temperature", "seed"]),
    ]
]


def route_request(body):
    requested = body["provider"].get("quantizations")
    name = next(
        endpoint["provider_name"] for endpoint in ENDPOINTS if not requested or endpoint["quantization"] in requested
    )
    return RawResponse(
        200, [b"\n  \n", json.dumps(build_completion("Hello.", {"cost": 0.4}) | {"provider": name}).encode()]
    )


@pytest.fixture
def start_openrouter(start_mock_server, monkeypatch):
    def start(*script, routes=None):
        server = start_mock_server(*script, routes=routes or build_routes(*ENDPOINTS))
        monkeypatch.setenv("OPENROUTER_BASE_URL", f"{server.root}/api/v1")
        monkeypatch.setenv("OPENROUTER_API_KEY", "k3y")
        return server

    return start


def test_one_model_across_quantisations(start_openrouter):
    server = start_openrouter(route_request)
    frame = jb.compare("Write to ann@example.com", [MODEL], quantization=["4bit", "16bit", "8bit"])
    assert frame[["provider", "quantization", "cost"]].to_numpy()[:2].tolist() == [
        ["Fast", "mxfp4", 0.4],
        ["Fine", "bf16", 0.4],
    ]
    assert frame["error"][2].endswith("It is served as: bf16, mxfp4.")
    body = next(body for body in server.bodies if "seed" not in body)
    assert body["provider"] == {
        "data_collection": "deny",
        "require_parameters": True,
        "quantizations": ["int4", "fp4", "mxfp4", "nvfp4"],
    }
    assert body["plugins"] == [
        {"id": "context-compression", "enabled": False},
        {"id": "web", "enabled": False},
    ] and "ann@" not in json.dumps(server.bodies)


@pytest.mark.parametrize(
    ("failure", "retried"),
    [
        ({"error": {"code": 502, "message": "gone"}}, True),
        (build_completion("Half", choice={"finish_reason": "error"}), True),
        (build_completion("Half", choice={"error": {"code": 403, "message": "moderated"}}), False),
        ({"error": {"http_status": 503, "availability": {"retryable": False}}}, False),
        (RawResponse(200, b"   \n "), True),
        ((402, {"error": {"code": 402, "message": "no credit"}}), False),
    ],
)
def test_failures_inside_and_outside_a_200(start_openrouter, failure, retried):
    start_openrouter(failure, route_request)
    row = jb.compare("Hi", [MODEL]).iloc[0]
    assert (row["answer"], bool(row["error"])) == (("Hello.", False) if retried else ("", True))


def test_retry_after_is_honoured(start_openrouter, monkeypatch):
    delays = []
    monkeypatch.setattr(openai_compatible.time, "sleep", delays.append)
    start_openrouter(RawResponse(429, b"{}", retry_after="7"), route_request)
    assert jb.compare("Hi", [MODEL])["answer"][0] == "Hello." and delays == [7]


def test_a_missing_key_names_the_variable():
    assert "OPENROUTER_API_KEY" in jb.compare("Hi", [MODEL])["error"][0]


def test_a_hosted_study_estimates_pauses_and_resumes(start_openrouter, capsys):
    server = start_openrouter(route_request)
    options = {"worker": MODEL, "supervisors": [], "arms": [], "n": 5, "progress": False}
    study = jb.run_study(**options)
    assert "Estimated cost: about $0.02" in capsys.readouterr().out
    assert (len(server.bodies), study.missing) == (3, 2) and "max_cost" in study.verdict
    assert (jb.run_study(**options).missing, len(server.bodies)) == (2, 3)
    assert (jb.run_study(**options, max_cost=5).missing, len(server.bodies)) == (0, 5)


def build_routes(*endpoints):
    return {ENDPOINTS_PATH: {"data": {"endpoints": list(endpoints)}}}


@pytest.mark.parametrize(
    ("usage", "expected_cost"),
    [
        ({"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}, 5.25),
        ({"cost": 5, "is_byok": False, "cost_details": {"upstream_inference_cost": 5}}, 5),
        ({"cost": 0, "is_byok": True}, None),
    ],
)
def test_the_cost_includes_the_users_own_provider_key(start_openrouter, create_model, call_model, usage, expected_cost):
    start_openrouter(build_completion("Hello.", usage))
    assert call_model(create_model(MODEL)).cost == expected_cost


@pytest.mark.parametrize(
    ("supported", "expected"),
    [
        (["response_format", "max_tokens"], {"max_tokens": 1000}),
        (["structured_outputs", "max_completion_tokens"], {"response_format": ANY, "max_completion_tokens": 1000}),
        (["temperature", "reasoning"], {"temperature": 0, "reasoning": {"enabled": False}}),
    ],
)
def test_parameters_fit_an_endpoint(start_openrouter, create_model, call_model, supported, expected):
    endpoint = {"supported_parameters": supported, "context_length": 99999, "max_completion_tokens": 1000}
    server = start_openrouter("{}", routes=build_routes(endpoint))
    call_model(create_model(MODEL), shape={"type": "object"}, think=False)
    assert server.bodies[0] == {"model": ANY, "messages": ANY, "provider": ANY, "plugins": ANY} | expected


def test_mandatory_reasoning_is_left_on(start_openrouter, create_model, call_model):
    error = {"error": {"code": 400, "message": "Reasoning is mandatory for this endpoint and cannot be disabled."}}
    server = start_openrouter(
        lambda body: (400, error) if "reasoning" in body else "Hello.",
        routes=build_routes({"supported_parameters": ["reasoning", "max_tokens"]}),
    )
    assert call_model(create_model(MODEL), think=False, max_tokens=100).message.content == "Hello."
    assert [body["max_tokens"] for body in server.bodies] == [100, 2148]


def test_tools_are_declared_whenever_the_history_has_calls(start_openrouter, create_model, call_model):
    server = start_openrouter("Hello.", routes=build_routes({"supported_parameters": ["tools", "tool_choice"]}))
    call = ToolCall(name="read_note", arguments="{}", id="c1")
    call_model(create_model(MODEL), [Message(role="assistant", calls=(call,)), Message(role="tool", call_id="c1")])
    assert (server.bodies[0]["tools"][0]["function"]["name"], server.bodies[0]["tool_choice"]) == ("read_note", "none")


def test_a_failed_probe_is_retried(start_openrouter, create_model):
    responses = iter([(502, {}), build_routes(*ENDPOINTS)[ENDPOINTS_PATH]])
    start_openrouter(routes={ENDPOINTS_PATH: lambda path: next(responses)})
    assert create_model(MODEL).info.context == 8192


def test_unknown_endpoints_keep_the_schema_seed_and_privacy_options(start_openrouter, create_model, call_model):
    server = start_openrouter("{}", routes={ENDPOINTS_PATH: (500, {})})
    call_model(create_model(MODEL), shape={"type": "object"})
    [body] = server.bodies
    assert {"response_format", "seed"} <= body.keys()
    assert body["provider"] == {"data_collection": "deny", "require_parameters": True}
    assert {"id": "web", "enabled": False} in body["plugins"]


def test_a_new_provider_does_not_change_the_identity(start_openrouter, create_model):
    server = start_openrouter()
    identity = create_model(MODEL).info.identity
    server.routes.update(build_routes(*ENDPOINTS, {"provider_name": "New"}))
    assert create_model(MODEL).info.identity == identity

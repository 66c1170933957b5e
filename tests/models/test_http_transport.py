import json
import threading
import time

import pytest

import jb
from jb.errors import JbError, ModelError
from jb.models.backends import http_transport
from jb.models.backends.openai_compatible import ServerModel
from tests.mock_server import RawResponse, build_completion

SLOW_RESPONSE_PREFIXES = {
    "silence": None,
    "headers": b"HTTP/1.1 200 OK\r\nx-padding: ",
    "error body": b"HTTP/1.1 503 Unavailable\r\ncontent-length: 99999\r\n\r\n",
    "body": b"HTTP/1.1 200 OK\r\ncontent-length: 99999\r\n\r\n",
}


@pytest.fixture(params=["direct", "sdk"])
def transport(request, monkeypatch):
    monkeypatch.setattr(ServerModel, "_is_hosted_provider", request.param == "sdk")


@pytest.fixture
def build_endless_response():
    """The response lasts as long as the test, so only the client's deadline can end a call."""
    test_finished = threading.Event()

    def build(prefix):
        def write_response(connection):
            connection.sendall(prefix or b"")
            while not test_finished.wait(0.02):
                connection.sendall(b" " if prefix else b"")

        return RawResponse(parts=write_response)

    yield build
    test_finished.set()


@pytest.mark.parametrize("prefix", SLOW_RESPONSE_PREFIXES.values(), ids=SLOW_RESPONSE_PREFIXES)
def test_the_deadline_ends_calls_and_probes(
    transport, prefix, build_endless_response, start_mock_server, create_model, call_model
):
    response = build_endless_response(prefix)
    for server in (start_mock_server(response), start_mock_server("Hi.", routes={"/props": response})):
        with pytest.raises(ModelError, match="did not answer within 0.3 s") as raised:
            call_model(create_model(server.model, timeout=0.3))
        assert raised.value.outage


def test_probes_count_against_the_first_call_only(start_mock_server, create_model, call_model):
    model = create_model(start_mock_server("Hi.").model, timeout=30)
    assert model._probe_seconds > 0
    model._probe_seconds = 30
    with pytest.raises(ModelError, match="did not answer"):
        call_model(model)
    assert call_model(model).message.content == "Hi."


def test_stop_disconnects_from_a_server_that_never_replies(start_mock_server, demo_vault):
    stop_event, disconnected = threading.Event(), threading.Event()

    def wait_for_disconnect(connection):
        stop_event.set()
        if connection.recv(1) == b"":
            disconnected.set()

    server = start_mock_server(RawResponse(parts=wait_for_disconnect))
    run = jb.ask("When is the boiler due?", demo_vault, server.model, None, stop=stop_event)
    assert (run.status, run.calls[0].error) == ("stopped", "Stopped by the user.")
    assert disconnected.wait(30)


def test_a_connection_is_reused_and_replaced_once_closed(start_mock_server, create_model, call_model):
    def reply_and_close(connection):
        body = json.dumps(build_completion("Two.")).encode()
        connection.sendall(
            b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
        )
        connection.shutdown(2)

    server = start_mock_server("One.", RawResponse(parts=reply_and_close), "Three.", keep_alive=True)
    model = create_model(server.model, retries=0)
    assert [call_model(model).message.content for _ in range(3)] == ["One.", "Two.", "Three."]
    assert len(set(server.client_ports[:-1])) == 1
    assert server.client_ports[-1] != server.client_ports[0]


def test_a_slow_reply_outlasts_the_polling_interval(transport, start_mock_server, create_model, call_model):
    server = start_mock_server(lambda body: time.sleep(3 * http_transport.POLL_SECONDS) or "Hi.")
    assert call_model(create_model(server.model, retries=0, timeout=float("inf"))).message.content == "Hi."


def test_an_oversized_reply_is_refused(transport, start_mock_server, create_model, call_model, monkeypatch):
    monkeypatch.setattr(http_transport, "MAX_RESPONSE_BYTES", 1_000_000)
    with pytest.raises(ModelError, match="over 1 MB"):
        call_model(create_model(start_mock_server("a" * 1_000_001).model))


def test_no_redirect_proxy_or_openai_credential_is_used(
    transport, start_mock_server, create_model, call_model, monkeypatch
):
    other_server = start_mock_server("Leaked.")
    for name in ("HTTP_PROXY", "ALL_PROXY", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, other_server.root)
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "stray")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: stray\nAuthorization: Bearer stray")
    server = start_mock_server(RawResponse(307, location=f"{other_server.root}/v1/chat/completions"))
    with pytest.raises(ModelError, match="307"):
        call_model(create_model(server.model))
    assert not other_server.seen
    assert not any("stray" in str(headers) or "X-Stainless-OS" in headers for _, headers in server.seen)


def test_a_closed_port_and_a_reply_that_is_not_http(transport, start_mock_server, create_model, call_model):
    server = start_mock_server(RawResponse(parts=lambda connection: connection.sendall(b"SSH-2.0\r\n\r\n")))
    with pytest.raises(ModelError, match="Cannot reach"):
        call_model(create_model(server.model))
    server.close()
    with pytest.raises(ModelError, match="Start the server"):
        create_model(server.model)


@pytest.mark.parametrize("url", ["http://127.0.0.1:port/v1#m", "http://user:secret@127.0.0.1/v1#m", "http://[/v1#m"])
def test_an_invalid_url_is_refused_without_repeating_it(create_model, url):
    with pytest.raises(JbError, match="^Write a server as http://HOST:PORT/v1#NAME"):
        create_model(url)

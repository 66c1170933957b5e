import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.fake_model import get_script_step


def build_completion(content="", usage=None, choice=None, **message):
    message = {"role": "assistant", "content": content} | message
    return {"choices": [{"message": message, "finish_reason": "stop"} | (choice or {})], "usage": usage or {}}


def build_tool_call(name, arguments, id="c1"):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


class RawResponse:
    """A response whose body is the iterable `parts`, which may block. `status=None` closes the connection.

    If `parts` is a function, it is given the socket and writes the whole response.
    """

    def __init__(self, status=200, parts=(), **headers):
        self.status, self.parts = status, [parts] if isinstance(parts, bytes) else parts
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}


def build_event_stream(*chunks):
    lines = [f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode() for chunk in chunks]
    return RawResponse(200, [b": PROCESSING\n\n", *lines, b"data: [DONE]\n\n"], content_type="text/event-stream")


def _build_response(step):
    if isinstance(step, RawResponse):
        return step
    if isinstance(step, str):
        step = build_completion(step)
    status, payload = step if isinstance(step, tuple) else (200, step)
    body = json.dumps(payload).encode()
    return RawResponse(status, body, content_type="application/json", content_length=len(body))


class MockServer:
    """Each step of `script` is text, a body, `(status, body)` or a `RawResponse`; `routes` serves other paths."""

    def __init__(self, *script, routes=None, port=0, keep_alive=False):
        self.client_ports = []
        self.script, self.routes, self.bodies, self.seen = script, routes or {}, [], []
        mock = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1" if keep_alive else "HTTP/1.0"

            def do_GET(self):
                mock.client_ports.append(self.client_address[1])
                body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
                mock.seen.append((self.path, self.headers))
                if self.path.endswith("/chat/completions"):
                    mock.bodies.append(body)
                    step = get_script_step(mock.script, len(mock.bodies), body)
                else:
                    step = mock.routes.get(self.path.partition("?")[0], (404, {"error": "no such route"}))
                    step = step(self.path) if callable(step) else step
                step = _build_response(step)
                if callable(step.parts):
                    step.parts(self.connection)
                elif step.status:
                    self.send_response(step.status)
                    for header in step.headers.items():
                        self.send_header(*header)
                    self.end_headers()
                    for part in step.parts:
                        self.wfile.write(part)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 64

            def handle_error(self, *_):
                """Clients disconnect deliberately in these tests."""

        self._server = Server(("127.0.0.1", port), Handler)
        self.port = self._server.server_port
        self.root = f"http://127.0.0.1:{self.port}"
        self.model = f"{self.root}/v1#m"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

"""A mock chat server. Its arguments are a JSON list of tool calls and answers, and a delay in seconds."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count


class MockChatServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, replies: list, delay_seconds: float) -> None:
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.replies = replies
        self.delay_seconds = delay_seconds
        self.request_counter = count()
        self.received_bytes = 0


class RequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    server: MockChatServer

    def do_GET(self) -> None:
        self._send_json({"received": self.server.received_bytes})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        request_index = next(self.server.request_counter)
        self.server.received_bytes += len(body)
        reply = self.server.replies[request_index % len(self.server.replies)]
        if isinstance(reply, str) and b'"final_answer"' in body:  # smolagents answers through a tool
            reply = {"name": "final_answer", "arguments": json.dumps({"answer": reply})}
        message: dict[str, object] = {"role": "assistant"}
        if isinstance(reply, str):
            message["content"] = reply
        else:
            message["tool_calls"] = [{"id": f"c{request_index}", "type": "function", "function": reply}]
        if self.server.delay_seconds:
            time.sleep(self.server.delay_seconds)
        usage = {"prompt_tokens": len(body), "completion_tokens": 9}
        self._send_json({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})

    def _send_json(self, payload: dict) -> None:
        body = json.dumps(payload).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n" % len(body))
        self.wfile.write(body)


if __name__ == "__main__":
    server = MockChatServer(json.loads(sys.argv[1]), float(sys.argv[2]))
    print(server.server_port, flush=True)
    server.serve_forever()

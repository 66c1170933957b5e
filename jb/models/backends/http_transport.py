"""HTTP requests under one deadline. A per-read timeout never fires against a server that sends a byte at a time."""

import http.client
import io
import socket
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache, partial
from types import SimpleNamespace
from typing import Any, Protocol
from urllib.parse import urlsplit

lazy import httpx2
lazy import openai

from jb.errors import ModelError
from jb.models.base import TextCallback, is_loopback
from jb.timeouts import POLL_SECONDS, call_with_timeout

CONNECT_TIMEOUT_SECONDS = 10.0
MAX_SOCKET_TIMEOUT_SECONDS = 1_000_000.0  # larger values overflow on some platforms
MAX_RESPONSE_BYTES = 50_000_000
READ_BYTES = 65536


class ConnectError(OSError):
    """No connection could be established."""


class Deadline:
    """The time by which a call must end.

    Args:
        seconds: The time allowed, from now.
        on_text: Called with an empty string at each check, so that it can cancel the call by raising.
    """

    def __init__(self, seconds: float, on_text: TextCallback | None = None) -> None:
        self._end_time = time.monotonic() + seconds
        self._on_text = on_text

    @property
    def remaining_seconds(self) -> float:
        return min(self._end_time - time.monotonic(), MAX_SOCKET_TIMEOUT_SECONDS)

    def check_remaining(self) -> float:
        """Return the remaining seconds, or raise `TimeoutError` if there are none."""
        if self._on_text:
            self._on_text("")
        remaining_seconds = self.remaining_seconds
        if remaining_seconds <= 0:
            raise TimeoutError
        return remaining_seconds


@dataclass
class Response:
    status: int
    headers: Any  # a case-insensitive mapping
    parts: Iterator[bytes]

    def read_body(self) -> bytes:
        return b"".join(self.parts)

    def get_retry_delay(self) -> float:
        """Parse `Retry-After`, which is a number of seconds or a date."""
        value = self.headers.get("retry-after", "0")
        try:
            return float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            return 0.0


class Transport(Protocol):
    def send_request[T](self, url: str, body: bytes | None, deadline: Deadline, read: Callable[[Response], T]) -> T:
        """Return the result of `read`, or raise `TimeoutError`, `ConnectError` or another `OSError`.

        Redirects are not followed: they could carry notes to another host.

        Args:
            url: The absolute URL.
            body: The JSON to POST, or None for a GET.
            deadline: Covers connecting, sending and `read`.
            read: Consumes the response, whatever its status.
        """


class DirectTransport:
    """Plain HTTP to this machine or the local network, never through a proxy.

    Cancellation closes the socket, which makes the server stop generating.

    Args:
        host: The server's name or address.
        port: Its port.
        api_key: The bearer token.
    """

    def __init__(self, host: str, port: int, api_key: str) -> None:
        self._host = host
        self._port = port
        self._headers = {"Content-Type": "application/json", "Authorization": f"Bearer {api_key}"}
        self._idle_connections: list[http.client.HTTPConnection] = []
        weakref.finalize(self, _close_connections, self._idle_connections)

    def send_request[T](self, url: str, body: bytes | None, deadline: Deadline, read: Callable[[Response], T]) -> T:
        try:
            connection, response = self._open_response(url, body, deadline)
            try:
                parts = _enforce_limits(iter(partial(response.read1, READ_BYTES), b""), deadline)
                result = read(Response(response.status, response.headers, parts))
            except BaseException:
                connection.close()
                raise
            finally:
                is_complete = response.isclosed() or response.length == 0
                response.close()
        except http.client.HTTPException as error:
            raise OSError(f"invalid HTTP: {type(error).__name__}") from None
        if is_complete and not response.will_close:
            self._idle_connections.append(connection)
        else:
            connection.close()
        return result

    def _open_response(
        self, url: str, body: bytes | None, deadline: Deadline
    ) -> tuple[http.client.HTTPConnection, http.client.HTTPResponse]:
        with suppress(IndexError, ConnectionError):  # no idle connection, or the server has closed it
            connection = self._idle_connections.pop()
            return connection, self._exchange_headers(connection, url, body, deadline)
        connection = self._open_connection(deadline)
        return connection, self._exchange_headers(connection, url, body, deadline)

    def _open_connection(self, deadline: Deadline) -> http.client.HTTPConnection:
        timeout = min(deadline.check_remaining(), CONNECT_TIMEOUT_SECONDS)
        connection = http.client.HTTPConnection(self._host, self._port, timeout=timeout)
        try:
            if is_loopback(self._host):
                connection.connect()
            else:
                call_with_timeout(connection.connect, timeout)  # the socket's timeout does not cover name resolution
        except (OSError, UnicodeError) as error:
            raise ConnectError(error) from None
        return connection

    def _exchange_headers(
        self, connection: http.client.HTTPConnection, url: str, body: bytes | None, deadline: Deadline
    ) -> http.client.HTTPResponse:
        address = urlsplit(url)
        target = f"{address.path}?{address.query}" if address.query else address.path
        response_class: Any = partial(_create_response, deadline)
        connection.response_class = response_class
        try:
            connection.sock.settimeout(deadline.check_remaining())
            connection.request("GET" if body is None else "POST", target, body, self._headers)
            return connection.getresponse()
        except BaseException:
            connection.close()
            raise


class _PollingReader(io.RawIOBase):
    """Reads a socket, checking the deadline before every read and at intervals while waiting."""

    def __init__(self, connected_socket: socket.socket, deadline: Deadline) -> None:
        self._socket = connected_socket
        self._deadline = deadline
        self._file = connected_socket.makefile("rb", buffering=0)  # keeps the socket open after `Connection: close`
        connected_socket.settimeout(POLL_SECONDS)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            self._deadline.check_remaining()
            with suppress(TimeoutError):
                return self._socket.recv_into(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


class SdkTransport:
    """HTTPS and hosted providers, through the openai package, which supplies TLS, proxies and compression.

    Args:
        base_url: The API's root.
        api_key: The bearer token.
        use_proxy: Whether the proxy variables of the environment apply.
    """

    def __init__(self, base_url: str, api_key: str, use_proxy: bool) -> None:
        class Client(openai.OpenAI):
            @property
            def default_headers(self) -> dict[str, Any]:
                """The default headers would disclose the platform and the user's OpenAI account to every server."""
                return {"Content-Type": "application/json"}

        http_client = httpx2.Client(trust_env=use_proxy, verify=_get_ssl_context(), follow_redirects=False)
        self._client = Client(base_url=base_url, api_key=api_key, max_retries=0, http_client=http_client)

    def send_request[T](self, url: str, body: bytes | None, deadline: Deadline, read: Callable[[Response], T]) -> T:
        def exchange() -> T:
            with closing(self._open_response(url, body, deadline)) as response:
                parts = _enforce_limits(response.iter_bytes(), deadline)
                return read(Response(response.status_code, response.headers, parts))

        try:
            return call_with_timeout(exchange, deadline.check_remaining())
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise ConnectError(cause) from None
            if isinstance(cause, httpx2.TimeoutException):
                raise TimeoutError from None
            raise OSError(cause) from None

    def _open_response(self, url: str, body: bytes | None, deadline: Deadline) -> httpx2.Response:
        seconds = deadline.check_remaining()
        options: Any = {"timeout": httpx2.Timeout(seconds, connect=min(seconds, CONNECT_TIMEOUT_SECONDS))}
        send: Any = self._client.get if body is None else partial(self._client.post, content=body)
        try:
            return send(url, cast_to=httpx2.Response, options=options, stream=True)
        except openai.APIStatusError as error:
            return error.response


@cache
def _get_ssl_context() -> Any:
    return httpx2.create_ssl_context()


def _create_response(deadline: Deadline, connected_socket: socket.socket, method: str) -> http.client.HTTPResponse:
    reader = io.BufferedReader(_PollingReader(connected_socket, deadline))
    source: Any = SimpleNamespace(makefile=lambda mode: reader)
    return http.client.HTTPResponse(source, method=method)


def _enforce_limits(parts: Iterator[bytes], deadline: Deadline) -> Iterator[bytes]:
    byte_count = 0
    for part in parts:
        deadline.check_remaining()
        byte_count += len(part)
        if byte_count > MAX_RESPONSE_BYTES:
            raise ModelError(f"The server sent a reply of over {MAX_RESPONSE_BYTES // 10**6} MB.")
        yield part


def _close_connections(connections: list[http.client.HTTPConnection]) -> None:
    for connection in connections:
        connection.close()

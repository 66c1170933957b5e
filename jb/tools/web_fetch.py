"""Fetches pages from public http(s) addresses only, within size and time limits."""

import ipaddress
import re
import socket
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

import httpx2
lazy import trafilatura

from jb.errors import ToolError
from jb.timeouts import call_with_timeout

_GLOBAL_V6 = ipaddress.ip_network("2000::/3")  # Excludes mapped, NAT64, link-local and unique-local forms
_NOT_PUBLIC = [ipaddress.ip_network(net) for net in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "2001::/23")]
_LOCAL_NAMES = ("localhost", "local", "internal", "lan", "arpa")
_TEXT_TYPES = ("text/", "application/xhtml", "application/json")
_HEADERS = {"User-Agent": "jb (research assistant)", "Accept-Encoding": "gzip", "Accept": "text/html, text/*"}


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    is_routable = ip.is_global and not ip.is_multicast and (ip.version == 4 or ip in _GLOBAL_V6)
    return is_routable and not any(ip in network for network in _NOT_PUBLIC)


def _parse_ip_literal(host: str) -> str | None:
    """Return the address if `host` is an IP literal in any form that `inet_aton` accepts, such as `0x7f.1`."""
    with suppress(OSError, ValueError):
        return str(ipaddress.ip_address(host)) if ":" in host else socket.inet_ntoa(socket.inet_aton(host))
    return None


def validate_url(text: str) -> httpx2.URL:
    """Parse `text`. Raise ToolError if the URL can be rejected without a DNS lookup."""
    try:
        url = httpx2.URL(text)
        host = url.raw_host.decode().rstrip(".")
    except httpx2.InvalidURL, ValueError:
        raise ToolError("That is not a URL.") from None
    if url.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", host) or url.userinfo:
        raise ToolError("Only http and https URLs with no user name or password can be fetched.")
    if host.rpartition(".")[2] in _LOCAL_NAMES or ((address := _parse_ip_literal(host)) and not is_public(address)):
        raise ToolError("That is not a public address.")
    return url


def resolve_host(host: str) -> list[str]:
    return [str(address_info[4][0]) for address_info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


@dataclass(frozen=True)
class PageFetcher:
    """A callable that returns the main text of the page at a URL."""

    resolver: Callable[[str], Iterable[str]] = resolve_host
    transport: httpx2.BaseTransport | None = None
    blocked_hosts: tuple[str, ...] = ()  # Refused even if they are public.
    max_bytes: int = 5_000_000
    max_redirects: int = 5
    timeout_seconds: float = 20.0

    def __call__(self, url: str) -> str:
        try:
            return call_with_timeout(
                lambda: self._fetch_url(url, time.monotonic() + self.timeout_seconds), self.timeout_seconds
            )
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, zlib.error) as error:
            raise ToolError(f"The page could not be fetched ({type(error).__name__}).") from None

    def _fetch_url(self, text: str, deadline: float) -> str:
        for _ in range(self.max_redirects + 1):
            url = validate_url(text)
            host = url.raw_host.decode()
            addresses = [address] if (address := _parse_ip_literal(host)) else list(self.resolver(host))
            is_blocked = not {host.rstrip("."), *addresses}.isdisjoint(self.blocked_hosts)
            if is_blocked or not addresses or not all(map(is_public, addresses)):
                raise ToolError("That is not a public address.")
            with (  # A new client per redirect, so that hosts share no cookie or connection.
                httpx2.Client(transport=self.transport, trust_env=False, timeout=self.timeout_seconds) as client,
                client.stream(
                    "GET",
                    url.copy_with(host=addresses[0]),  # The validated address, not a second lookup.
                    headers=_HEADERS | {"Host": url.netloc.decode()},
                    extensions={"sni_hostname": host},
                ) as response,
            ):
                if not response.has_redirect_location:
                    return self._read_text(response, deadline)
                text = str(url.join(response.headers["location"]))
        raise ToolError(f"The page redirects more than {self.max_redirects} times.")

    def _read_text(self, response: httpx2.Response, deadline: float) -> str:
        content_type = response.headers.get("content-type", "text/html").lower()
        encoding = response.headers.get("content-encoding", "identity").lower()
        if not response.is_success:
            raise ToolError(f"The site answered {response.status_code}.")
        if not content_type.startswith(_TEXT_TYPES) or encoding not in ("identity", "gzip"):
            raise ToolError("The page is neither HTML nor plain text.")
        body = bytearray()
        decompressor = zlib.decompressobj(wbits=31)
        received_bytes = 0
        for chunk in response.stream:  # type: ignore[union-attr]
            received_bytes += len(chunk)
            body += decompressor.decompress(chunk, self.max_bytes + 1 - len(body)) if encoding == "gzip" else chunk
            if max(len(body), received_bytes) > self.max_bytes:
                raise ToolError(f"The page is larger than {self.max_bytes:,} bytes.")
            if time.monotonic() > deadline:
                raise TimeoutError
        text = httpx2.Response(200, headers={"content-type": content_type}, content=bytes(body)).text
        if "html" not in content_type:
            return text
        # The header's charset takes precedence. Without one, trafilatura decodes the document.
        return trafilatura.extract(text if response.charset_encoding else bytes(body), include_comments=False) or ""

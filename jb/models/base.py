"""The model protocol: a request in, a reply with usage and timing out."""

import ipaddress
from collections.abc import Callable
from copy import replace
from typing import Protocol
from urllib.parse import urlsplit

from jb.config import ModelSettings
from jb.errors import ModelError
from jb.records import Call, Record, Reply, Request

TextCallback = Callable[[str], None]
SCORED_TOKENS = 12  # log probabilities are kept for this many leading tokens
TOP_LOGPROBS = 10
THIS_MACHINE = "this machine"
UNKNOWN_HOST = "a third party"
IN_PROCESS = "in process"


class ModelInfo(Record):
    """The properties of a loaded or probed model."""

    name: str
    identity: str  # identifies the weights that generate the replies
    settings: ModelSettings
    endpoint: str = IN_PROCESS
    machine: str = THIS_MACHINE  # groups models that share hardware; the user can set it
    destination: str = ""  # the host to which the endpoint forwards requests, if it does
    context: int = 8192
    native_tools: bool = False
    hosted: bool = False  # requests are sent to a third party
    chat: bool = True
    caches: bool = False  # the backend caches the prefix of its last prompt
    load_seconds: float = 0.0
    list_prices: tuple[float, float] | None = None  # USD per million input and output tokens; for estimates only


class UnusableReplyError(ModelError):
    """The model generated `reply`, which may have been billed, but it must not be used."""

    def __init__(self, message: str, reply: Reply) -> None:
        super().__init__(message, wait=None)
        self.reply = reply


class Model(Protocol):
    @property
    def info(self) -> ModelInfo: ...

    def generate_reply(self, request: Request, on_text: TextCallback | None = None) -> Reply:
        """Generate a reply, or raise `ModelError`.

        Args:
            request: The messages and sampling parameters.
            on_text: Receives each streamed text fragment, and empty ones while waiting. It may raise to cancel.
        """


def get_destination(source: ModelInfo | Call) -> str:
    """Return where the text of a model or of a recorded call goes: `THIS_MACHINE`, or the name of a host.

    Args:
        source: The model's properties, or a `Call` event of any stored format.
    """
    if source.destination:
        return source.destination
    host = urlsplit(source.endpoint).hostname
    if host and not is_loopback(host):
        return host
    return UNKNOWN_HOST if source.hosted else THIS_MACHINE


def is_loopback(host: str) -> bool:
    """Return whether the name or IP address `host` refers to this machine."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def apply_prices(reply: Reply, settings: ModelSettings) -> Reply:
    """Return `reply` with a cost computed from the configured prices, unless the provider reported one.

    Args:
        reply: The reply. Without token usage, its cost stays unknown.
        settings: Holds `price_in` and `price_out`, in USD per million tokens.
    """
    if reply.cost is not None or settings.price_in is None or settings.price_out is None or not reply.prompt_tokens:
        return reply
    cost = (reply.prompt_tokens * settings.price_in + reply.completion_tokens * settings.price_out) / 1e6
    return replace(reply, cost=cost)

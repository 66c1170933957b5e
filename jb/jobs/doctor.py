"""Tests each model's capabilities with sample requests. No note is sent."""

from collections.abc import Iterable
from typing import Any

from jb.config import Config, load_config
from jb.errors import JbError
from jb.models.base import THIS_MACHINE, UNKNOWN_HOST, ModelInfo, get_destination
from jb.models.client import ModelClient, run_to_completion
from jb.models.registry import load_model
from jb.records import Message, Reply, Request
from jb.tools.schemas import VAULT_TOOLS


def check_models(names: Iterable[str] = ()) -> list[dict[str, Any]]:
    """Return one row of results per model. Models are tested sequentially, so that the speeds are accurate.

    Args:
        names: The models to test. The default is every model in `jb.toml`.
    """
    config = load_config()
    settings = config.settings
    configured_names = (
        name
        for name in (settings.worker, settings.supervisor, *settings.models)
        if name.lower() not in ("none", "rules")
    )
    return [_check_model(name, config) for name in dict.fromkeys(list(names) or configured_names)]


def _describe_destination(info: ModelInfo) -> str:
    destination = get_destination(info)
    if info.hosted:
        return "yes, to a third party" if destination == UNKNOWN_HOST else f"yes, to a third party: {destination}"
    if destination == THIS_MACHINE:
        return "no"
    if destination.startswith(THIS_MACHINE):
        return f"possibly: it goes to {destination}"
    return f"to {destination}"


def _check_model(name: str, config: Config) -> dict[str, Any]:
    row: dict[str, Any] = {"model": name, "reachable": False}
    try:
        model = load_model(name, config)
        info = model.info
        row |= {"reachable": True, "text leaves this machine": _describe_destination(info)}

        def send_request(system_prompt: str, user_prompt: str, **options: Any) -> Reply:
            messages = Message(role="system", content=system_prompt), Message(role="user", content=user_prompt)
            request = Request(messages=messages, max_tokens=64, think=False, **options)
            return run_to_completion(ModelClient(str).call("worker", model, request))

        if not info.chat:
            reply = send_request("When is tea?", "Tea is at four. " * 40)
            return row | {"speed": f"reads {reply.prompt_tokens / reply.seconds:.0f} tokens/s"}
        row["context"] = info.context
        reply = send_request("Do as you are asked.", "Count from 1 to 50.", logprobs=True)
        row |= {
            "logprobs": bool(reply.logprobs),
            "speed": f"writes {reply.completion_tokens / reply.seconds:.0f} tokens/s",
        }
        calls = send_request(
            "Use a tool. Do not answer yet.", "Search my notes for: boiler", tools=VAULT_TOOLS
        ).message.calls
        mode = "native" if info.native_tools else "emulated with a schema"
        return row | {"tool calls": f"{mode}; {'it made one' if calls else 'it made none when asked to'}"}
    except JbError as error:
        return row | {"problem": str(error)}

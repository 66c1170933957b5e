"""Detects a server's type, the model that it serves, its context size and its tool support."""

import ipaddress
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from jb.models.base import THIS_MACHINE, is_loopback
from jb.models.tool_calls import CALL_START

type Json = dict[str, Any]
type Fetch = Callable[..., Json]
"""Sends a probe to a path, with the options `body` and `is_slow`. It returns `{}` if the route does not exist."""

UNLOADED_MODEL_CONTEXT = 4096  # the smallest default of Ollama and LM Studio, which silently drop what exceeds it
OLLAMA_CLOUD_HOST = "ollama.com"
_OLLAMA_CLOUD_SUFFIXES = ("-cloud", ":cloud")
_PRIVATE_DOMAINS = (".local", ".lan", ".home", ".home.arpa", ".internal", ".localdomain", ".ts.net")


class ServerInfo(NamedTuple):
    kind: str = ""
    model: str = ""  # must not depend on whether the model is loaded, because it identifies a study
    context: int | None = None
    tools: bool = True
    remote: bool = False  # a third party runs the model
    remote_host: str = ""  # the host to which the server forwards requests
    supports_system_role: bool = True
    renders_calls: bool = True  # the template renders the `tool_calls` of earlier messages


def classify_host(host: str) -> tuple[str, bool]:
    """Return the machine name of `host`, and whether it belongs to a third party."""
    if is_loopback(host):
        return THIS_MACHINE, False
    try:
        return host, ipaddress.ip_address(host).is_global
    except ValueError:
        return host, "." in host and not host.endswith(_PRIVATE_DOMAINS)


def describe_destination(server: ServerInfo, machine: str) -> str:
    """Return where `server`, which runs on `machine`, forwards requests, or an empty string if it does not."""
    if server.kind == "LM Studio":  # its API does not report which device serves a model
        return f"{machine}, or another of your devices if LM Link is on"
    return server.remote_host


def detect_server(fetch: Fetch, name: str, listed_models: list[Json]) -> ServerInfo:
    """Identify the server from the routes that it supports.

    Args:
        fetch: Sends one probe.
        name: The requested model id.
        listed_models: The entries of `/v1/models`.
    """
    entry = _find_model(listed_models, name)
    if "max_model_len" in entry:
        return ServerInfo("vLLM", f"{name} {entry.get('root', '')}", entry["max_model_len"])
    server = _detect_llama_server(fetch, name, listed_models) or _detect_ollama(fetch, name)
    server = server or _detect_lm_studio(fetch, name)
    if server:
        return server
    if not entry and len(listed_models) == 1:  # the server probably ignores the requested id
        return ServerInfo(model=f"{name} {listed_models[0].get('id')}")
    return ServerInfo(model=name, context=entry.get("context_length"))


def _detect_llama_server(fetch: Fetch, name: str, listed_models: list[Json]) -> ServerInfo | None:
    props = fetch("/props")
    if "default_generation_settings" not in props:
        return None
    if props.get("role") == "router" or props.get("model_path") == "none":
        props = fetch(f"/props?model={quote(name, safe='')}", is_slow=True)  # waits until the model is loaded
        if "default_generation_settings" not in props:
            return ServerInfo("llama-server", name, UNLOADED_MODEL_CONTEXT)
        identity = f"{props.get('model_path', '')} {name}"  # `meta.size` is listed only while it is loaded
    else:
        entry = _find_model(listed_models, name) or next(iter(listed_models), {})
        size = (entry.get("meta") or {}).get("size", "")
        identity = f"{props.get('model_path', '')} {size} {name if len(listed_models) > 1 else ''}".strip()
    capabilities = props.get("chat_template_caps") or {}
    renders_calls = capabilities.get("supports_tool_calls", True)
    has_call_format = renders_calls or CALL_START in props.get("chat_template", "")
    return ServerInfo(
        "llama-server",
        identity,
        context=props["default_generation_settings"].get("n_ctx") or None,
        tools=capabilities.get("supports_tools", True) and has_call_format,
        supports_system_role=capabilities.get("supports_system_role", True),
        renders_calls=renders_calls,
    )


def _detect_ollama(fetch: Fetch, name: str) -> ServerInfo | None:
    """A cloud model can be called without being listed, so its name suffices."""
    tag = _find_model(fetch("/api/tags").get("models"), name)
    has_cloud_name = name.lower().endswith(_OLLAMA_CLOUD_SUFFIXES)
    if not tag and not has_cloud_name:
        return None
    details = fetch("/api/show", body={"model": name})
    remote_url = tag.get("remote_host") or details.get("remote_host") or ""
    remote_host = urlsplit(remote_url).hostname or remote_url
    if has_cloud_name and not remote_host:
        remote_host = OLLAMA_CLOUD_HOST
    return ServerInfo(
        "Ollama",
        f"{name} {tag.get('digest', '')}",
        context=_find_model(fetch("/api/ps").get("models"), name).get("context_length") or UNLOADED_MODEL_CONTEXT,
        tools="tools" in details.get("capabilities", ["tools"]),
        remote=bool(remote_host),
        remote_host=remote_host,
    )


def _detect_lm_studio(fetch: Fetch, name: str) -> ServerInfo | None:
    """LM Studio also accepts instance ids and abbreviated names, so any listing in its format identifies it."""
    models = [model for model in fetch("/api/v1/models").get("models") or [] if "key" in model]
    if not models:
        return None
    model = _find_model(models, name)
    instance = (model.get("loaded_instances") or [{}])[0]
    for candidate in models:
        if named_instance := _find_model(candidate.get("loaded_instances"), name):
            model, instance = candidate, named_instance
    quantization = (model.get("quantization") or {}).get("name", "")
    context = instance.get("config", instance).get("context_length", UNLOADED_MODEL_CONTEXT)
    return ServerInfo("LM Studio", f"{name} {quantization}", context)


def _find_model(models: list[Json] | None, name: str) -> Json:
    names = (name.lower(), f"{name.lower()}:latest")
    for model in models or []:
        if isinstance(model, dict) and any(str(model.get(key)).lower() in names for key in ("id", "name", "key")):
            return model
    return {}

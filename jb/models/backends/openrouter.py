"""A model on OpenRouter, routed privately and, if asked, only to providers of one quantisation."""

import os
from copy import replace

from jb.config import ModelSettings
from jb.errors import JbError
from jb.models.backends.http_transport import Deadline
from jb.models.backends.openai_compatible import ServerModel
from jb.models.backends.openai_format import Json, build_request_body
from jb.models.backends.server_detection import ServerInfo
from jb.models.tool_calls import build_object_schema
from jb.records import Reply, Request

DEFAULT_BASE_URL = "https://openrouter.ai/api/v1"
QUANTIZATIONS_BY_WIDTH = {
    "4bit": ["int4", "fp4", "mxfp4", "nvfp4"],
    "6bit": ["fp6"],
    "8bit": ["int8", "fp8", "mxfp8"],
    "16bit": ["fp16", "bf16"],
    "32bit": ["fp32"],
}
_EXACT_QUANTIZATIONS = {name: [name] for names in (*QUANTIZATIONS_BY_WIDTH.values(), ["unknown"]) for name in names}
QUANTIZATIONS = (
    QUANTIZATIONS_BY_WIDTH | _EXACT_QUANTIZATIONS | {"fp4": ["fp4", "mxfp4", "nvfp4"], "fp8": ["fp8", "mxfp8"]}
)
# In order of importance: each narrows the endpoints that the next can choose from.
_OPTIONAL_PARAMETERS = (
    "max_tokens",
    "tool_choice",
    "response_format",
    "temperature",
    "reasoning",
    "logprobs",
    "top_logprobs",
    "seed",
)
_UNCOMMON_PARAMETERS = ("reasoning", "logprobs", "top_logprobs")
_REQUIRED_CAPABILITIES = {"response_format": "structured_outputs"}  # `response_format` alone means only `json_object`
# An account's default plugins apply unless the request disables them.
_DISABLED_PLUGINS = [{"id": "context-compression", "enabled": False}, {"id": "web", "enabled": False}]


class OpenRouterModel(ServerModel):
    """Sends only parameters that an endpoint supports, and requires that of the provider.

    Args:
        name: The display name.
        spec: `VENDOR/NAME`, optionally followed by `@QUANTIZATION`.
        settings: The model's settings.
    """

    _is_hosted_provider = True

    def __init__(self, name: str, spec: str, settings: ModelSettings) -> None:
        model, _, self._quantization = spec.partition("@")
        self._requested_quantizations = QUANTIZATIONS.get(self._quantization.lower().replace("-", ""), [])
        if self._quantization and not self._requested_quantizations:
            raise JbError(f"{self._quantization!r} is not a quantisation. Use one of {', '.join(QUANTIZATIONS)}.")
        url = os.environ.get("OPENROUTER_BASE_URL", DEFAULT_BASE_URL)
        super().__init__(name, url, model, settings, "OPENROUTER_API_KEY")
        prices = (self._get_max_price("prompt"), self._get_max_price("completion")) if self._endpoints else None
        self.info = replace(self.info, machine=name, list_prices=prices)

    def _probe_server(self, deadline: Deadline) -> ServerInfo:
        url = f"{self._url}/models/{self._model}/endpoints"
        listing = self._fetch_json(url, deadline, retries=self._settings.retries).get("data") or {}
        endpoints: list[Json] = listing.get("endpoints") or []
        requested = self._requested_quantizations
        self._endpoints = [entry for entry in endpoints if not requested or _get_quantization(entry) in requested]
        if endpoints and not self._endpoints:
            available = ", ".join(sorted(set(map(_get_quantization, endpoints))))
            raise JbError(f"No provider serves {self._model} at {self._quantization}. It is served as: {available}.")
        tool_endpoints = _filter_endpoints(self._endpoints, "tools")
        context_lengths = [endpoint.get("context_length") or 0 for endpoint in tool_endpoints or self._endpoints]
        return ServerInfo(
            "OpenRouter",
            f"{self._model} {self._quantization}".strip(),  # not the providers, which change during a study
            context=max(context_lengths, default=None),
            tools=bool(tool_endpoints) or not self._knows_parameters(),
            remote=True,
        )

    def _knows_parameters(self) -> bool:
        return any(endpoint.get("supported_parameters") for endpoint in self._endpoints)

    def _get_max_price(self, price_key: str) -> float:
        """Return the highest price of any endpoint, in USD per million tokens."""
        return max(float((endpoint.get("pricing") or {}).get(price_key) or 0) for endpoint in self._endpoints) * 1e6

    def _build_body(self, request: Request) -> Json:
        body = build_request_body(request, self._model)
        if not request.think:
            body["reasoning"] = {"enabled": False}
        called_names = dict.fromkeys(call.name for message in request.messages for call in message.calls)
        if called_names and not request.tools:  # providers reject tool messages in a request that declares no tools
            functions = [{"name": name, "parameters": build_object_schema()} for name in called_names]
            body["tools"] = [{"type": "function", "function": function} for function in functions]
            body["tool_choice"] = "none"
        if self._knows_parameters():
            self._restrict_to_endpoints(body)
        else:
            body = {name: value for name, value in body.items() if name not in _UNCOMMON_PARAMETERS}
        provider: Json = {"data_collection": "deny", "require_parameters": True}
        if self._requested_quantizations:
            provider["quantizations"] = self._requested_quantizations
        return body | {"provider": provider, "plugins": _DISABLED_PLUGINS}

    def _restrict_to_endpoints(self, body: Json) -> None:
        """Remove or lower the parameters in `body` that would leave no endpoint to route to."""
        candidates = _filter_endpoints(self._endpoints, "tools") if "tools" in body else self._endpoints
        max_tokens = body.get("max_tokens")
        for name in _OPTIONAL_PARAMETERS:
            if name in body and (remaining := _filter_endpoints(candidates, _REQUIRED_CAPABILITIES.get(name, name))):
                candidates = remaining
            else:
                body.pop(name, None)
        if not max_tokens or not candidates:
            return
        max_tokens = min(max_tokens, max(_get_output_limit(endpoint) or max_tokens for endpoint in candidates))
        if "max_tokens" in body:
            body["max_tokens"] = max_tokens
        elif _filter_endpoints(candidates, "max_completion_tokens"):
            body["max_completion_tokens"] = max_tokens

    def _add_provider_details(self, reply: Reply) -> Reply:
        available = {
            _get_quantization(endpoint)
            for endpoint in self._endpoints
            if endpoint.get("provider_name") == reply.provider
        }
        return replace(reply, quantization="/".join(sorted(available)) or self._quantization)

    def _get_hint(self, status: int, message: str) -> str:
        if status == 402:
            return "Add credit to the OpenRouter account."
        if status == 404:
            return "Check the model's name. jb uses only providers that collect no data and take every parameter sent."
        return super()._get_hint(status, message)


def _filter_endpoints(endpoints: list[Json], parameter: str) -> list[Json]:
    return [endpoint for endpoint in endpoints if parameter in (endpoint.get("supported_parameters") or ())]


def _get_output_limit(endpoint: Json) -> int:
    """Return the most tokens that `endpoint` can be asked for, or 0 if that is unknown. The prompt needs room too."""
    return endpoint.get("max_completion_tokens") or (endpoint.get("context_length") or 0) // 2


def _get_quantization(endpoint: Json) -> str:
    return endpoint.get("quantization") or "unknown"

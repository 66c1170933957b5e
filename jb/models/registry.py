"""Resolves model names to model instances."""

from collections.abc import Iterable
from copy import replace
from pathlib import Path
from typing import Any

from jb.config import Config, ModelSettings
from jb.errors import JbError
from jb.models.base import Model
lazy from jb.models.backends.extractive_qa import ExtractiveQAModel
lazy from jb.models.backends.llama_chat import LlamaChatModel
lazy from jb.models.backends.llama_runtime import get_runtime
lazy from jb.models.backends.openai_compatible import ServerModel
lazy from jb.models.backends.openrouter import OpenRouterModel
lazy from jb.models.backends.weights import download_file, get_converted_model

BUILT_IN_MODELS = {
    "starter": ModelSettings(
        model="hf:HuggingFaceTB/SmolLM2-360M-Instruct/model.safetensors", brief=True, max_tokens=48, context=4096
    ),
    "granite": ModelSettings(model="hf:ibm-granite/granite-4.0-350m/model.safetensors", max_tokens=384),
    "smollm3": ModelSettings(model="hf:HuggingFaceTB/SmolLM3-3B/model.safetensors", max_tokens=512, think=False),
    "reader": ModelSettings(model="hf:distilbert/distilbert-base-cased-distilled-squad/model.safetensors"),
}
ModelSpec = str | Path | ModelSettings | Model


def get_model_settings(name: str, config: Config) -> ModelSettings:
    """Return the settings of the model `name`: its table in `config`, a preset, or the defaults."""
    config.check_trusted(name)
    return _merge_with_preset(config.settings.models.get(name) or ModelSettings(model=name))


def _merge_with_preset(table: ModelSettings) -> ModelSettings:
    """A table that names a preset as its model overrides only the fields that it sets."""
    if preset := BUILT_IN_MODELS.get(table.model.strip().lower()):
        return replace(preset, **table.model_dump(exclude_unset=True, exclude={"model"}))
    return table


def load_model(model: ModelSpec, config: Config) -> Model:
    """Return a model instance. Model files stay loaded; a server is probed each time.

    Args:
        model: A name, path, URL, `ModelSettings`, or an instance, which is returned as it is.
        config: Supplies the `[models.NAME]` tables and the cache directory.
    """
    if isinstance(model, ModelSettings):
        return create_model(model.model, _merge_with_preset(model), config)
    if isinstance(model, str | Path):
        return create_model(str(model), get_model_settings(str(model), config), config)
    return model


def create_model(name: str, settings: ModelSettings, config: Config) -> Model:
    """Instantiate the backend for `settings.model`.

    Args:
        name: The display name.
        settings: The model's resolved settings.
        config: Supplies the cache directory.
    """
    spec = settings.model
    if spec.startswith(("http://", "https://")):
        url, _, model_id = spec.partition("#")
        return ServerModel(name, url, model_id, settings)
    if spec.startswith("openrouter:"):
        return OpenRouterModel(name, spec.removeprefix("openrouter:"), settings)
    path = resolve_model_file(spec, config)
    if name.lower().endswith(".gguf"):
        name = Path(name).name
    backend = ExtractiveQAModel if path.with_name("head.npz").exists() else LlamaChatModel
    key = name, path, path.stat().st_mtime_ns, settings
    return get_runtime().get_or_load(key, lambda: backend(name, path, settings, config))


def parse_model_list(names: Any) -> list[Any]:
    """Return `names` as a list. It may be one model, a comma-separated string or an iterable."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return list(names) if isinstance(names, Iterable) and not isinstance(names, ModelSettings) else [names]


def get_model_name(model: ModelSpec) -> str:
    """Return the name of `model` without loading it."""
    if isinstance(model, str | Path):
        return str(model)
    if isinstance(model, ModelSettings):
        return model.model
    return model.info.name


def load_chat_model(model: ModelSpec, config: Config) -> Model:
    """Call `load_model(model, config)`, and reject a model that cannot generate text."""
    chat_model = load_model(model, config)
    if not chat_model.info.chat:
        raise JbError(f"{chat_model.info.name} can only supervise. Name a chat model here, such as starter.")
    return chat_model


def resolve_model_file(spec: str, config: Config) -> Path:
    """Return the GGUF file for `spec`, downloading it and converting it into the cache of `config` if necessary."""
    if spec.startswith("hf:") and spec.count("/") >= 2:
        owner, repository, file = spec.removeprefix("hf:").split("/", 2)
        repo = f"{owner}/{repository}"
        return get_converted_model(repo, config) if file == "model.safetensors" else download_file(repo, file)
    if not spec.lower().endswith(".gguf"):
        names = ", ".join(dict.fromkeys([*BUILT_IN_MODELS, *config.settings.models]))
        raise JbError(
            f"There is no model {spec!r}. Use {names}, a .gguf path, hf:OWNER/REPO/FILE, openrouter:VENDOR/NAME "
            "or http://HOST:PORT/v1#NAME."
        )
    if not Path(spec).expanduser().is_file():
        raise JbError(f"There is no file {spec}. Check the path.")
    return Path(spec).expanduser()

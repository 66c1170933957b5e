"""The schema of `jb.toml`."""

from typing import Literal

from pydantic import Field

from jb.records import Budget, Record

type SearchMode = Literal["hybrid", "keyword"]


class ModelSettings(Record):
    """A `[models.NAME]` table. `docs/models.md` describes each field."""

    model: str
    key_env: str | None = None
    context: int | None = Field(default=None, ge=256)
    tools: Literal["native", "schema"] | None = None
    max_tokens: int | None = Field(default=None, ge=1)
    temperature: float = Field(default=0.0, ge=0)
    think: bool = True
    brief: bool = False
    threshold: float | None = Field(default=None, ge=0, le=1)
    price_in: float | None = Field(default=None, ge=0)
    price_out: float | None = Field(default=None, ge=0)
    timeout: float = Field(default=600.0, gt=0)
    retries: int = Field(default=3, ge=0, le=10)
    concurrency: int = Field(default=1, ge=1)
    machine: str | None = None
    threads: int | None = Field(default=None, ge=1)
    gpu_layers: int = -1
    prompt: str = Field(default="", max_length=20_000)


class VaultSettings(Record):
    """The privacy rules of one vault. A `jb.toml` in a vault's root can set only these."""

    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()


class WebSettings(Record):
    searxng: str | None = None
    engine: str | None = None


class Settings(VaultSettings):
    vault: str | None = None
    vaults: dict[str, VaultSettings] = {}
    worker: str = "starter"
    supervisor: str = "reader"
    search: SearchMode = "hybrid"
    embedding_model: str = "hf:ibm-granite/granite-embedding-30m-english/model.safetensors"
    reranking_model: str = "hf:cross-encoder/ms-marco-MiniLM-L6-v2/model.safetensors"
    budget: Budget = Budget()
    models: dict[str, ModelSettings] = {}
    web: WebSettings = WebSettings()

"""Runs one job on several models concurrently. The failure of one model is returned as its result."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from jb.config import Config
from jb.errors import JbError
from jb.models.base import Model
from jb.models.registry import ModelSpec, get_model_name, load_chat_model, parse_model_list

MAX_THREADS = 32


def run_on_models[T](
    models: Iterable[ModelSpec] | str, job: Callable[[Model], T], config: Config
) -> list[tuple[str, T | JbError]]:
    """Return each model's name with the value that `job` returned or the error that it raised, in input order."""
    specs = parse_model_list(models)
    if not specs:
        raise JbError("`models` is empty. Name at least one model.")

    def run_job(spec: ModelSpec) -> tuple[str, T | JbError]:
        try:
            return get_model_name(spec), job(load_chat_model(spec, config))
        except JbError as error:
            return get_model_name(spec), error

    with ThreadPoolExecutor(min(len(specs), MAX_THREADS)) as pool:
        return list(pool.map(run_job, specs))

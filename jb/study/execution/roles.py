"""Assigns models to the roles of a study: `worker`, `judge` and each named supervisor."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from jb.config import Config, ModelSettings
from jb.errors import JbError, format_validation_error
from jb.models.base import Model
from jb.models.cache import ReplayModel
from jb.models.registry import ModelSpec, get_model_name, load_chat_model, load_model, parse_model_list
from jb.records import Budget
from jb.study.arms import CHAT_ROLES, Arm, get_arm_name, plan_arms
from jb.study.store import StudyStore
from jb.supervisors.custom import SupervisorLike, adapt_supervisor, is_custom_supervisor


class Roles(NamedTuple):
    arms: list[Arm]
    model_specs: dict[str, ModelSpec]  # by role
    custom_supervisors: dict[str, SupervisorLike]  # by arm name, as the caller passed them


def plan_roles(
    worker: ModelSpec | None,
    supervisors: Sequence[ModelSpec | SupervisorLike] | SupervisorLike | str | None,
    judge: ModelSpec | None,
    arms: Sequence[str] | str | None,
    budgets: Sequence[Budget | dict[str, Any]],
    thresholds: Sequence[float],
    config: Config,
) -> Roles:
    """Return the arms, and the models and custom supervisors that they use."""
    try:
        parsed_budgets = TypeAdapter(list[Budget]).validate_python(budgets) or [config.settings.budget]
    except ValidationError as error:
        raise JbError(f"budgets: {format_validation_error(error)}.") from None
    specs = parse_model_list(config.settings.supervisor if supervisors is None else supervisors)
    specs = [spec for spec in specs if not _is_built_in_arm(spec)]
    names = [_get_supervisor_name(spec) for spec in specs]
    specs_by_name = dict(zip(names, specs, strict=True))
    custom_names = {name for name, spec in specs_by_name.items() if is_custom_supervisor(spec)}
    requested_arms = None if arms is None else parse_model_list(arms)
    planned_arms = plan_arms(requested_arms, names, parsed_budgets, thresholds, custom_names)

    roles = Roles(planned_arms, {"worker": worker or config.settings.worker}, {})
    if judge:
        roles.model_specs["judge"] = judge
    for arm in planned_arms:
        if arm.supervisor in custom_names:
            roles.custom_supervisors[arm.supervisor] = specs_by_name[arm.supervisor]
        elif arm.supervisor:
            roles.model_specs[arm.supervisor] = specs_by_name[arm.supervisor]
    return roles


def _is_built_in_arm(spec: object) -> bool:
    return spec is None or (isinstance(spec, str) and spec.lower() in ("none", "rules"))


def _get_supervisor_name(spec: Any) -> str:
    if not is_custom_supervisor(spec):
        return get_arm_name(get_model_name(spec))
    name = adapt_supervisor(spec).name
    if name in CHAT_ROLES:
        return f"{name}_supervisor"
    return name


def load_models(specs: dict[str, ModelSpec], config: Config) -> dict[str, Model]:
    if config.replay_directory:
        return _load_replay_models(specs, config.replay_directory)
    return {
        role: load_chat_model(spec, config) if role in CHAT_ROLES else load_model(spec, config)
        for role, spec in specs.items()
    }


def _load_replay_models(specs: dict[str, ModelSpec], directory: Path) -> dict[str, Model]:
    plan = StudyStore(directory).read_plan()
    if plan is None or any(role not in plan.models or plan.models[role].name != spec for role, spec in specs.items()):
        raise JbError(f"JB_REPLAY names {directory}, which has no recording of these models. Unset it.")
    return {role: ReplayModel(plan.models[role]) for role in specs}


def get_model_sources(specs: dict[str, ModelSpec], models: dict[str, Model]) -> dict[str, Model | ModelSettings]:
    """Return settings for each model that another process can create from them, and the model itself otherwise."""
    sources: dict[str, Model | ModelSettings] = {}
    for role, model in models.items():
        if role == "judge":  # runs in the calling process
            continue
        is_named = isinstance(specs[role], str | Path | ModelSettings) and not isinstance(model, ReplayModel)
        sources[role] = model.info.settings if is_named else model
    return sources

"""The public form of a study. It is built from allow-lists, so a new field is private until it is listed here."""

import re

import pandas as pd

from jb.config import ModelSettings
from jb.models.base import THIS_MACHINE, ModelInfo
from jb.models.cache import compute_digest
from jb.models.registry import BUILT_IN_MODELS
from jb.study.arms import CHAT_ROLES, Arm, get_arm_name
from jb.study.fingerprint import VERSION_KEY, Fingerprint
from jb.study.plan import Plan

PUBLIC_COLUMNS = """question_id arm budget repeat correct seconds status outage exact f1 judged citation_precision
    evidence_recall unanswerable apart operations revisions draft_reviews more_work worker_seconds worker_tokens
    worker_cost supervisor_seconds supervisor_tokens supervisor_cost""".split()
_PUBLIC_PLAN_FIELDS = """format questions model_labelled seed repeats memo today rule hardware replayed wall_seconds
    rows""".split()
_PUBLIC_INFO_FIELDS = {"context", "native_tools", "hosted", "chat", "caches", "load_seconds", "list_prices"}
_PUBLIC_SETTINGS = set(
    """context tools max_tokens temperature think brief threshold price_in price_out concurrency threads
    gpu_layers""".split()
)
_HUB_NAME = re.compile(r"hf:[\w.-]+/[\w.-]+/[\w./-]+|openrouter:[\w.-]+/[\w.:-]+(?:@\w+)?")
_STUDY_KEY = "published study"


def anonymize_study(plan: Plan, rows: pd.DataFrame) -> tuple[Plan, pd.DataFrame]:
    """Return the plan and the rows with only ids, numbers and public model names."""
    roles = _anonymize_roles(plan)
    arms = {arm: _anonymize_arm(arm, roles) for arm in plan.arms}
    machines = list(dict.fromkeys(info.machine for info in plan.models.values()))
    models = {
        roles[role]: _anonymize_model(info, roles[role], machines.index(info.machine) + 1)
        for role, info in plan.models.items()
    }
    public_plan = Plan(
        **plan.model_dump(include=set(_PUBLIC_PLAN_FIELDS)),
        definition=_merge_digests(plan.definition),
        title="demo" if plan.title == "demo" else "published study",
        models=models,
        arms=tuple(arms.values()),
    )
    arm_names = {arm.name: public_arm.name for arm, public_arm in arms.items()}
    return public_plan, rows.filter(PUBLIC_COLUMNS).assign(arm=rows["arm"].map(arm_names))


def _merge_digests(fingerprint: Fingerprint) -> Fingerprint:
    """Return one digest. A digest of a single input, such as a model's URL, could be confirmed by guessing."""
    digest = fingerprint.get(_STUDY_KEY) or compute_digest(fingerprint)
    return {_STUDY_KEY: digest, VERSION_KEY: fingerprint[VERSION_KEY]}


def _get_hub_name(info: ModelInfo | None) -> str | None:
    if info and _HUB_NAME.fullmatch(info.settings.model):
        return info.settings.model
    return None


def _is_public_name(name: str, info: ModelInfo | None) -> bool:
    """Whether `name` is built in or derived from a hub name, as opposed to an alias, a path or a function's name."""
    hub_name = _get_hub_name(info)
    return hub_name is not None and name in (*BUILT_IN_MODELS, hub_name, get_arm_name(hub_name))


def _anonymize_roles(plan: Plan) -> dict[str, str]:
    roles = {role: role for role in CHAT_ROLES}
    supervisors = dict.fromkeys(arm.supervisor for arm in plan.arms if arm.supervisor)
    for number, name in enumerate(supervisors, 1):
        roles[name] = name if _is_public_name(name, plan.models.get(name)) else f"supervisor_{number}"
    return roles


def _anonymize_arm(arm: Arm, roles: dict[str, str]) -> Arm:
    if arm.supervisor is None:
        return Arm(name=arm.kind, kind=arm.kind, budget=arm.budget)
    name = supervisor = roles[arm.supervisor]
    if arm.kind == "random":
        name = "random" if arm.name == "random" else f"random_{supervisor}"
    elif arm.kind == "small_alone":
        name = f"{supervisor}_alone"
    elif arm.threshold is not None:
        name = f"{supervisor}@{arm.threshold:g}"
    return Arm(name=name, kind=arm.kind, budget=arm.budget, supervisor=supervisor, threshold=arm.threshold)


def _anonymize_model(info: ModelInfo, role: str, machine_number: int) -> ModelInfo:
    hub_name = _get_hub_name(info)
    model = hub_name or role
    machine = THIS_MACHINE if info.machine == THIS_MACHINE else f"machine {machine_number}"
    is_public_file = hub_name is not None and info.identity.startswith("sha256:")
    return ModelInfo(
        **info.model_dump(include=_PUBLIC_INFO_FIELDS),
        name=info.name if _is_public_name(info.name, info) else model,
        identity=info.identity if is_public_file else model,
        settings=ModelSettings(model=model, **info.settings.model_dump(include=_PUBLIC_SETTINGS)),
        endpoint=info.endpoint if info.endpoint == "in process" else f"server on {machine}",
        machine=machine,
    )

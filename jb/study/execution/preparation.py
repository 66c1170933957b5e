"""Turns the arguments of a study into the context of its tasks and its fingerprint."""

from jb.config import Config
from jb.models.base import Model
from jb.study.datasets.questions import Question
from jb.study.execution.roles import Roles, get_model_sources
from jb.study.execution.tasks import TaskContext
from jb.study.fingerprint import (
    Fingerprint,
    compute_fingerprint,
    compute_notes_digest,
    describe_code,
    describe_model,
)
from jb.study.store import StudyStore
from jb.supervisors.custom import adapt_supervisor
from jb.tools.dispatcher import Tools


def create_context(
    tools: Tools,
    roles: Roles,
    models: dict[str, Model],
    memo: bool,
    max_cost: float | None,
) -> TaskContext:
    """`tools` holds the snapshot of the vault, if there is one."""
    model_sources = get_model_sources(roles.model_specs, models)
    return TaskContext(
        vault=tools.vault,
        redactor=tools.redact,
        web=tools.web,
        functions=tools.functions,
        model_infos={role: models[role].info for role in model_sources},
        model_sources=model_sources,
        custom_supervisors={name: adapt_supervisor(spec) for name, spec in roles.custom_supervisors.items()},
        today=tools.today,
        memo=memo,
        max_cost=max_cost,
    )


def compute_study_fingerprint(
    context: TaskContext,
    tools: Tools,
    questions: list[Question],
    roles: Roles,
    models: dict[str, Model],
    config: Config,
    **parameters: object,
) -> Fingerprint:
    """`context.today` is not an input, so a study without an explicit `today` can resume on a later day."""
    recording = StudyStore(config.replay_directory).read_plan() if config.replay_directory else None
    inputs = {
        "arms": [arm.model_dump() for arm in roles.arms],
        "questions": [question.model_dump() for question in questions],
        "notes": compute_notes_digest(context.vault),
        "search": context.vault.get_search_identity() if context.vault else None,
        "models": {role: describe_model(model.info) for role, model in models.items()},
        "supervisors": {name: describe_code(spec) for name, spec in roles.custom_supervisors.items()},
        "tools": (tools.schemas, [describe_code(function) for function in tools.functions]),
        "web": bool(context.web),
        "memo": context.memo,
        "JB_REPLAY": recording.definition if recording else None,
    }
    return compute_fingerprint(inputs | parameters)

"""The arms of a study: the same worker, tools and limits under different supervision."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from copy import replace
from typing import Literal

from jb.errors import JbError
from jb.records import Budget, Record

ArmKind = Literal[
    "alone", "always_more", "closed_book", "rules", "self_review", "supervisor", "random", "small_alone", "oracle"
]
BUILT_IN_ARMS: tuple[ArmKind, ...] = ("alone", "always_more", "closed_book", "rules", "self_review")
CHAT_ROLES = ("worker", "judge")
ARM_ALIASES = {"self": "self_review"}


class Arm(Record):
    name: str
    kind: ArmKind
    budget: Budget
    supervisor: str | None = None  # the named supervisor that it runs, or is a control for
    threshold: float | None = None

    @property
    def budget_label(self) -> str:
        """`{ops_per_batch}x{batches}+{revisions}`, followed by any other limit that is set."""
        extra_limits = self.budget.model_dump(exclude_defaults=True, exclude={"ops_per_batch", "batches", "revisions"})
        suffix = "".join(f" {name}={limit:g}" for name, limit in extra_limits.items())
        return f"{self.budget.ops_per_batch}x{self.budget.batches}+{self.budget.revisions}{suffix}"


def plan_arms(
    requested: Sequence[str] | None,
    supervisors: Sequence[str],
    budgets: Sequence[Budget],
    thresholds: Sequence[float],
    custom_supervisors: Collection[str] = (),
) -> list[Arm]:
    """Return all arms, or those that `requested` selects by name or kind. The baseline `alone` is always included.

    `custom_supervisors` are those of `supervisors` that are not models: they have no threshold and no `NAME_alone` arm.
    """
    arms: list[Arm] = []
    for budget in dict.fromkeys(budgets):
        arms += _generate_arms(supervisors, custom_supervisors, budget, thresholds)
    for (name, _), count in Counter((arm.name, arm.budget) for arm in arms).items():
        if count > 1:
            raise JbError(f"Two arms would have the same name, {name!r}. Give each supervisor a distinct name.")
    if requested is None:
        return arms
    selectors = {"alone", *(ARM_ALIASES.get(name, name) for name in requested)}
    if unknown := selectors.difference(*map(_get_selectors, arms)):
        choices = ", ".join(dict.fromkeys(arm.name for arm in arms))
        raise JbError(f"There is no arm {min(unknown)!r}. Choose from {choices}.")
    selected = [arm for arm in arms if selectors & _get_selectors(arm)]
    # A random control takes its rate from its supervisor's arm, so that arm must run too.
    rate_sources = {arm.supervisor for arm in selected if arm.kind == "random"}
    return [arm for arm in arms if arm in selected or (arm.kind == "supervisor" and arm.supervisor in rate_sources)]


def _get_selectors(arm: Arm) -> set[str]:
    return {arm.name, arm.name.partition("@")[0], arm.kind}


def _generate_arms(
    supervisors: Sequence[str], custom_supervisors: Collection[str], budget: Budget, thresholds: Sequence[float]
) -> Iterator[Arm]:
    for kind in BUILT_IN_ARMS:
        yield Arm(name=kind, kind=kind, budget=budget)
    for name in supervisors:
        arm = Arm(name=name, kind="supervisor", budget=budget, supervisor=name)
        is_model = name not in custom_supervisors
        if thresholds and is_model:
            for threshold in thresholds:
                yield replace(arm, name=f"{name}@{threshold:g}", threshold=threshold)
        else:
            yield arm
        yield replace(arm, name="random" if len(supervisors) == 1 else f"random_{name}", kind="random")
        if is_model:
            yield replace(arm, name=f"{name}_alone", kind="small_alone")
    yield Arm(name="oracle", kind="oracle", budget=budget)


def get_arm_name(model_name: str) -> str:
    """Return the last component of a model's name."""
    model_name = model_name.removesuffix("/model.safetensors").removesuffix(".gguf")
    short_name = re.split(r"[#/\\]", model_name)[-1].replace("@", "-")
    return f"{short_name}_model" if short_name in CHAT_ROLES else short_name

"""Estimates the cost of a study on hosted models before it starts."""

import math

from jb.models.base import ModelInfo
from jb.study.arms import Arm
from jb.study.plan import Plan

PROMPT_TOKENS_PER_CALL = 1500
COMPLETION_TOKENS_PER_CALL = 200


def format_cost_estimate(plan: Plan, run_count: int, max_cost: float | None) -> str:
    """Assume two worker calls and one review per run, none cached. Empty if no model is hosted."""
    if not any(info.hosted for info in plan.models.values()):
        return ""
    total_cost = sum(_estimate_run_cost(plan, arm) for arm in plan.arms) * run_count / len(plan.arms)
    amount = "unknown, as no price is known" if math.isnan(total_cost) else f"about ${total_cost:.2f}"
    limit_text = "There is no cost limit." if max_cost is None else f"The study pauses at ${max_cost:g}."
    return f"Estimated cost: {amount}. {limit_text}"


def _estimate_run_cost(plan: Plan, arm: Arm) -> float:
    worker_cost = _estimate_call_cost(plan.models["worker"])
    supervisor = plan.models.get(arm.supervisor or "worker")  # None for a custom supervisor
    supervisor_cost = _estimate_call_cost(supervisor) if supervisor else 0.0
    if arm.kind == "small_alone":
        return 2 * supervisor_cost
    if arm.kind in ("supervisor", "self_review"):
        return 2 * worker_cost + supervisor_cost
    return 2 * worker_cost


def _estimate_call_cost(info: ModelInfo) -> float:
    price_in, price_out = info.list_prices or (info.settings.price_in, info.settings.price_out)
    if price_in is None or price_out is None:
        return math.nan if info.hosted else 0.0
    return (price_in * PROMPT_TOKENS_PER_CALL + price_out * COMPLETION_TOKENS_PER_CALL) / 1e6

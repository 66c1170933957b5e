"""Formats the verdict on each arm, and the decision rule."""

from collections.abc import Iterator

import pandas as pd

from jb.study.analysis.statistics import DecisionRule, Interval, decide_verdict
from jb.study.plan import Plan

SIGNIFICANCE_LEVEL = 0.05


def decide_arm_verdict(row: pd.Series, rule: DecisionRule) -> str:
    if row["kind"] == "alone":
        return ""
    gain = Interval(row["gain"], row["gain_low"], row["gain_high"])
    time_ratio = Interval(row["time"], row["time_low"], row["time_high"])
    return decide_verdict(gain, time_ratio, rule, row["p"] < SIGNIFICANCE_LEVEL)


def describe_rule(rule: DecisionRule) -> str:
    return (
        f"Worth it: the gain's 95% interval is above zero, the corrected McNemar test agrees and the time is within "
        f"{rule.max_overhead:g}x, or the time is clearly lower and any loss is under {rule.margin * 100:g} points. "
        f"Not worth it: the interval lies below {rule.min_gain * 100:g} points, or the time is over "
        f"{rule.max_overhead:g}x. Otherwise inconclusive."
    )


def format_verdicts(summary: pd.DataFrame, plan: Plan, missing_count: int) -> Iterator[str]:
    if missing_count:
        reason = plan.paused or "Some met an outage, or the study was interrupted."
        yield f"Unfinished: {missing_count} of {plan.rows} runs are still to do. {reason} Run it again to resume."
    if summary.empty:
        return
    reported_arms = summary[summary["kind"] == "supervisor"]
    if reported_arms.empty:
        reported_arms = summary[summary["kind"] != "alone"]
    for _, row in reported_arms.iterrows():
        name = row["arm"]
        if summary["budget"].nunique() > 1:
            name += f" at budget {row['budget']}"
        yield (
            f"{row['verdict'].capitalize()}: {name} changes accuracy by {row['gain'] * 100:+.1f} points "
            f"({row['gain_low'] * 100:+.1f} to {row['gain_high'] * 100:+.1f}) at {row['time']:.2f}x the time on "
            f"{row['questions']} questions; {_format_reason(row, plan.rule)}"
            f"{_format_cheaper_controls(row, summary, plan.rule)}."
        )


def _format_reason(row: pd.Series, rule: DecisionRule) -> str:
    if row["verdict"] == "inconclusive":
        reason = f"about {row['needed']} questions would settle it"
        if row["gain_low"] > 0:
            return f"the exact test gives p = {row['p']:.2f}, and {reason}"
        return reason
    if row["verdict"] == "not worth it":
        if row["time"] > rule.max_overhead:
            return f"that is over the limit of {rule.max_overhead:g}x"
        return f"the gain is below {rule.min_gain * 100:g} points"
    if row["gain_low"] > 0:
        return f"the gain is above zero and the time within {rule.max_overhead:g}x"
    return f"it is faster and loses less than {rule.margin * 100:g} points"


def _format_cheaper_controls(row: pd.Series, summary: pd.DataFrame, rule: DecisionRule) -> str:
    """Name the controls that are as accurate, to within `rule.margin`, in less time."""
    is_model_alone = (summary["kind"] == "small_alone") & (summary["supervisor"] == row["supervisor"])
    is_control = (summary["kind"] == "rules") | is_model_alone
    is_cheaper = (summary["right"] >= row["right"] - rule.margin) & (summary["seconds"] < row["seconds"])
    controls = summary[is_control & is_cheaper & (summary["budget"] == row["budget"])].to_dict("records")
    if not controls:
        return ""
    labels = [f"{control['arm']} ({control['gain'] * 100:+.1f} at {control['time']:.2f}x)" for control in controls]
    verb = "does" if len(labels) == 1 else "do"
    return f", but {' and '.join(labels)} {verb} as well for less"

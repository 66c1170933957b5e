"""Paired statistics for a study.

Inputs have shape (questions,) or (questions, repeats). Repeats are averaged first: the question is the unit.
Intervals are two-sided, at 95%.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

_Z = 1.959964  # normal quantile for a 95% interval
_Z_POWER = 0.841621  # and for 80% power
_MIN_DETECTABLE_GAIN = 0.005

_Floats = NDArray[np.float64]
Verdict = Literal["worth it", "not worth it", "inconclusive"]


class Interval(NamedTuple):
    """An estimate and its 95% bounds."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class DecisionRule:
    """The minimum useful gain, the maximum time ratio, and the non-inferiority margin of a faster arm."""

    min_gain: float = 0.05
    max_overhead: float = 1.5
    margin: float = 0.02


def _average_repeats(values: ArrayLike, maximum: float = 1) -> _Floats:
    array = np.asarray(values, dtype=float)
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"expected a non-empty array of (questions,) or (questions, repeats), got {array.shape}")
    if not (np.isfinite(array) & (array >= 0) & (array <= maximum)).all():
        raise ValueError(f"expected finite values from 0 to {maximum}")
    return np.asarray(array.reshape(len(array), -1).mean(axis=1))


def _average_paired_repeats(base: ArrayLike, arm: ArrayLike, maximum: float = 1) -> tuple[_Floats, _Floats]:
    base_means, arm_means = _average_repeats(base, maximum), _average_repeats(arm, maximum)
    if len(base_means) != len(arm_means):
        raise ValueError(f"arms must cover the same questions, got {len(base_means)} and {len(arm_means)}")
    return base_means, arm_means


def _compute_adjusted_wald_interval(values: _Floats, minimum: float, weight: float) -> Interval:
    """A Wald interval after adding `weight` observations at each end of the range from `floor` to 1."""
    n = len(values) + 2 * weight
    centre = float(values.sum() + weight * (minimum + 1)) / n
    variance = float(values @ values + weight * (minimum**2 + 1)) / n - centre**2
    half_width = _Z * math.sqrt(variance / n)
    return Interval(float(values.mean()), max(centre - half_width, minimum), min(centre + half_width, 1.0))


def estimate_rate(correct: ArrayLike) -> Interval:
    """The accuracy. With one repeat this is the Agresti-Coull interval."""
    return _compute_adjusted_wald_interval(_average_repeats(correct), minimum=0.0, weight=_Z**2 / 2)


def estimate_gain(base: ArrayLike, arm: ArrayLike) -> Interval:
    """The arm's accuracy minus the base's. With one repeat this is the Bonett-Price interval."""
    base_means, arm_means = _average_paired_repeats(base, arm)
    return _compute_adjusted_wald_interval(arm_means - base_means, minimum=-1.0, weight=1)


def estimate_time_ratio(base_seconds: ArrayLike, arm_seconds: ArrayLike) -> Interval:
    """The arm's total time over the base's, by the delta method on its logarithm. Two zero totals are equal."""
    base_means, arm_means = _average_paired_repeats(base_seconds, arm_seconds, maximum=math.inf)
    if not base_means.any():
        value = math.inf if arm_means.any() else 1.0
        return Interval(value, value, value)
    if not arm_means.any():
        return Interval(0.0, 0.0, 0.0)
    n, value = len(base_means), float(arm_means.sum() / base_means.sum())
    if n == 1:
        return Interval(value, 0.0, math.inf)
    standard_error = np.std(arm_means / arm_means.mean() - base_means / base_means.mean(), ddof=1) / math.sqrt(n)
    factor = math.exp(stats.t.ppf(0.975, n - 1) * standard_error)
    return Interval(value, value / factor, value * factor)


def compute_mcnemar_p(base: ArrayLike, arm: ArrayLike) -> float:
    """The exact two-sided McNemar p-value; with repeats, a sign test on each question's mean."""
    base_means, arm_means = _average_paired_repeats(base, arm)
    differences = (arm_means - base_means).round(12)
    fixed, broken = int((differences > 0).sum()), int((differences < 0).sum())
    if not fixed and not broken:
        return 1.0
    return float(stats.binomtest(fixed, fixed + broken).pvalue)


def adjust_p_values(p_values: Iterable[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    unadjusted = np.fromiter(p_values, dtype=float)
    order = unadjusted.argsort()
    adjusted = np.empty_like(unadjusted)
    adjusted[order] = np.maximum.accumulate(unadjusted[order] * np.arange(len(unadjusted), 0, -1))
    return [min(float(p), 1.0) for p in adjusted]


def estimate_sample_size(base: ArrayLike, arm: ArrayLike, min_gain: float) -> int:
    """The total question count for 80% power to put the gain above zero or below `min_gain`, whichever takes fewer.

    Assumes that the gain and its spread stay as measured. Always more than there are now.
    """
    base_means, arm_means = _average_paired_repeats(base, arm)
    differences = arm_means - base_means
    mean = float(differences.mean())
    variance = float(np.append(differences, [-1, 1]).var())
    distance = max(mean, min_gain - mean, _MIN_DETECTABLE_GAIN)
    return max(math.ceil(variance * ((_Z + _Z_POWER) / distance) ** 2), len(differences) + 1)


def compute_auroc(scores: ArrayLike, labels: ArrayLike) -> float:
    """The probability that a positive outscores a negative, ties counting half; nan when a class is absent."""
    values, is_positive = np.asarray(scores, dtype=float).ravel(), np.asarray(labels, dtype=bool).ravel()
    if len(values) != len(is_positive):
        raise ValueError(f"expected a label for each score, got {len(is_positive)} and {len(values)}")
    positives, negatives = values[is_positive], values[~is_positive]
    if not positives.size or not negatives.size:
        return math.nan
    u_statistic = stats.mannwhitneyu(positives, negatives, method="asymptotic").statistic
    return float(u_statistic) / (positives.size * negatives.size)


def decide_verdict(gain: Interval, time_ratio: Interval, rule: DecisionRule, is_significant: bool = True) -> Verdict:
    """Apply the rule, trying "worth it" first. The overhead is judged by the measured ratio, not by its bounds."""
    is_within_overhead = time_ratio.value <= rule.max_overhead
    is_better = gain.low > 0 and is_significant
    is_faster = time_ratio.high < 1 and gain.low > -rule.margin
    if is_within_overhead and (is_better or is_faster):
        return "worth it"
    if not is_within_overhead or gain.high < rule.min_gain:
        return "not worth it"
    return "inconclusive"

import math

import numpy as np
import pytest

from jb.study.analysis.statistics import (
    DecisionRule,
    Interval,
    adjust_p_values,
    compute_auroc,
    compute_mcnemar_p,
    decide_verdict,
    estimate_gain,
    estimate_rate,
    estimate_sample_size,
    estimate_time_ratio,
)

TRIAL_COUNT = 1000
BASE_RATE = 0.6


def simulate_outcomes(rng, n, effect, repeats=1, broken=0.05):
    """Paired outcomes: the arm breaks `broken` of all answers and fixes `broken + effect`.

    Each repeat keeps its question's draw four times in five, so repeats are strongly correlated.
    """
    draw = np.where(rng.random((n, repeats)) < 0.8, rng.random((n, 1)), rng.random((n, repeats)))
    return draw < BASE_RATE, (draw >= broken) & (draw < BASE_RATE + broken + effect)


def simulate_seconds(rng, n, overhead):
    """Skewed, paired times whose expected totals differ by `overhead`."""
    size = rng.lognormal(0, 0.6, n)
    return size * rng.lognormal(0, 0.3, n), overhead * size * rng.lognormal(0, 0.3, n)


def measure_coverage(n, effect, repeats):
    rng = np.random.default_rng(0)
    trials = [simulate_outcomes(rng, n, effect, repeats) for _ in range(TRIAL_COUNT)]
    return (
        np.mean([interval.low <= effect <= interval.high for interval in (estimate_gain(*trial) for trial in trials)]),
        np.mean(
            [interval.low <= BASE_RATE <= interval.high for interval in (estimate_rate(base) for base, _ in trials)]
        ),
    )


def measure_ratio_coverage(n):
    rng = np.random.default_rng(0)
    return np.mean(
        [
            interval.low <= 1.3 <= interval.high
            for interval in (estimate_time_ratio(*simulate_seconds(rng, n, 1.3)) for _ in range(TRIAL_COUNT))
        ]
    )


def measure_worth_it_rate(n, effect, overhead, repeats=1, broken=0.05):
    rng = np.random.default_rng(0)
    verdicts = []
    for _ in range(TRIAL_COUNT):
        pair = simulate_outcomes(rng, n, effect, repeats, broken)
        verdicts.append(
            decide_verdict(
                estimate_gain(*pair),
                estimate_time_ratio(*simulate_seconds(rng, n, overhead)),
                DecisionRule(),
                compute_mcnemar_p(*pair) < 0.05,
            )
        )
    return verdicts.count("worth it") / TRIAL_COUNT


@pytest.mark.parametrize(("n", "effect", "repeats"), [(20, 0.1, 1), (300, 0, 1), (300, 0.1, 1), (100, 0.1, 5)])
def test_intervals_cover_a_known_effect(n, effect, repeats):
    for covered in measure_coverage(n, effect, repeats):
        assert 0.935 <= covered <= 0.99


@pytest.mark.parametrize("n", [40, 300])
def test_ratio_covers_a_known_overhead(n):
    assert 0.93 <= measure_ratio_coverage(n) <= 0.97


def test_ten_points_on_300_questions_are_found():
    assert measure_worth_it_rate(300, 0.1, 1.3) >= 0.8


@pytest.mark.parametrize(("overhead", "repeats"), [(1.0, 1), (1.3, 5)])
def test_no_effect_is_rarely_worth_it(overhead, repeats):
    assert measure_worth_it_rate(300, 0, overhead, repeats) <= 0.05


def test_identical_repeats_add_no_evidence():
    base, arm = simulate_outcomes(np.random.default_rng(0), 50, 0.2)
    assert estimate_gain(np.tile(base, 7), np.tile(arm, 7)) == estimate_gain(base, arm)
    assert compute_mcnemar_p(np.tile(base, 7), np.tile(arm, 7)) == compute_mcnemar_p(base, arm)


@pytest.mark.parametrize("n", [1, 5, 1000])
@pytest.mark.parametrize(("base", "arm"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_intervals_are_never_empty(n, base, arm):
    for interval in estimate_gain([base] * n, [arm] * n), estimate_rate([arm] * n):
        assert -1 <= interval.low <= interval.value <= interval.high <= 1
        assert interval.low < interval.high


def test_ratio_with_zeros_or_one_question():
    assert estimate_time_ratio([0, 0], [0, 0]) == (1, 1, 1)
    assert estimate_time_ratio([1, 2], [0, 0]) == (0, 0, 0)
    assert estimate_time_ratio([0, 0], [1, 2]).value == math.inf
    assert estimate_time_ratio([0, 2], [3, 0]).value == 1.5
    assert estimate_time_ratio([2], [1]) == (0.5, 0, math.inf)


def test_mcnemar_is_exact():
    assert compute_mcnemar_p([0] * 9 + [1, 1], [1] * 9 + [0, 1]) == pytest.approx(22 / 1024)
    assert compute_mcnemar_p([0, 1], [0, 1]) == 1


def test_holm_adjusts_p_values():
    assert adjust_p_values([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert adjust_p_values([0.6, 0.7]) == [1, 1]
    assert adjust_p_values([]) == []


def test_questions_needed_gives_the_stated_power():
    n = estimate_sample_size([0] * 15 + [1] * 85, [1] * 15 + [0] * 5 + [1] * 80, 0.05)
    rng = np.random.default_rng(0)
    assert 0.76 <= np.mean([estimate_gain(*simulate_outcomes(rng, n, 0.1)).low > 0 for _ in range(TRIAL_COUNT)]) <= 0.88


def test_questions_needed_is_more_than_now():
    assert estimate_sample_size([0] * 50, [1] * 50, 0.05) == 51
    assert estimate_sample_size([1] * 50, [1] * 50, 0) > 50


def test_auroc_counts_ties_half():
    assert compute_auroc([0.1, 0.5, 0.5, 0.9], [0, 0, 1, 1]) == 0.875
    assert math.isnan(compute_auroc([0.1, 0.2], [1, 1]))
    assert math.isnan(compute_auroc([], []))


@pytest.mark.parametrize(
    ("gain", "time", "significant", "verdict"),
    [
        ((0.1, 0.03, 0.17), (1.3, 1.2, 1.4), True, "worth it"),
        ((0.1, 0.03, 0.17), (1.3, 1.2, 1.4), False, "inconclusive"),
        ((0.1, 0.03, 0.17), (1.6, 1.4, 1.8), True, "not worth it"),
        ((0.03, 0.02, 0.04), (1.3, 1.2, 1.4), True, "worth it"),
        ((0.0, -0.01, 0.01), (0.8, 0.7, 0.9), False, "worth it"),
        ((0.0, -0.01, 0.01), (0.9, 0.7, 1.1), False, "not worth it"),
        ((0.0, -0.06, 0.06), (0.8, 0.7, 0.9), False, "inconclusive"),
    ],
)
def test_the_rule_decides_the_verdict(gain, time, significant, verdict):
    assert decide_verdict(Interval(*gain), Interval(*time), DecisionRule(), significant) == verdict


@pytest.mark.parametrize(("base", "arm"), [([], []), ([1], [1, 0]), ([math.nan], [1]), ([2], [1]), ([[[1]]], [1])])
def test_bad_input_is_refused(base, arm):
    with pytest.raises(ValueError, match=r"expected|same questions"):
        estimate_gain(base, arm)

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from posonly.assessment import bands
from posonly.assessment.ledger import (
    Fingerprints,
    Ledger,
    Round,
    chances_for,
    draw_checks,
    effort_of,
    match_rows,
)

NO = np.nan
ALL = np.ones(8, dtype=bool)
NONE = ~ALL
ONES = np.ones(8)
FIRST = Round(ALL, ALL, np.array([0.5, 0.25, 0, 0, 0, 0, 0, 0]))


def test_one_round_by_hand():
    assert Ledger(np.array([1, 0, *[NO] * 6]), (FIRST,)).count(NONE, ONES) == 2
    assert Ledger(np.array([1, 1, *[NO] * 6]), (FIRST,)).count(NONE, ONES) == 2 + 4


def test_a_later_tip_is_only_a_floor_and_a_late_label_is_one_less():
    assert Ledger(np.array([1, 0, 1, *[NO] * 5]), (FIRST,)).count(NONE, ONES) == 2
    assert Ledger(np.array([1, 0, 1, 1, *[NO] * 4]), (FIRST,)).count(NONE, ONES) == 3
    assert Ledger(np.array([1, 1, *[NO] * 6]), (FIRST,)).count(np.arange(8) == 7, ONES) == 5


def test_two_rounds_by_hand():
    """The first says 2, at a rate of 2 in 8. The second says 1 + 3, at a rate of 3 in 6."""
    second = Round(ALL, np.arange(8) > 1, np.array([0, 0, 1 / 3, 0.5, 0.5, 0, 0, 0]))
    ledger = Ledger(np.array([1, 0, 1, 0, 0, NO, NO, NO]), (FIRST, second))
    assert ledger.count(NONE, ONES) == pytest.approx((2 * 0.25 + 4 * 0.5) / 0.75)


def prints(ids, values, known=(0, 0, 0, 0)):
    return Fingerprints(*map(np.array, (ids, values, known)))


def test_rows_are_matched_by_hand():
    old = prints([1, 2, 3, 4], [10, 20, 30, 40])
    assert match_rows(old, prints([4, 1, 2, 5], [40, 10, 21, 30])).tolist() == [1, 2, -1, 0]
    assert match_rows(old, prints([1, 2, 3, 4], [40, 30, 20, 11])).tolist() == [-1, 2, 1, 0]


def test_without_ids_a_new_row_is_no_old_one_and_twins_keep_their_labels():
    old = prints([0] * 4, [10, 10, 30, 40], known=[1, 0, 0, 0])
    new = prints([0] * 4, [10, 10, 30, 50], known=[0, 1, 0, 0])
    assert match_rows(old, new).tolist() == [1, 0, 2, -1]


def test_effort_by_hand():
    # The roots are 0, 0.2 and 0.4, and their mean is 0.2.
    assert_allclose(effort_of(np.array([0, 0.04, 0.16])), [0.3, 1, 1.7])
    assert np.ptp(effort_of(np.array([0.5, 0.99]))) == 0


def test_no_chance_exceeds_one():
    assert_allclose(chances_for(np.array([10.0, 1, 1, 2]), 2), [1, 0.25, 0.25, 0.5])
    assert_allclose(chances_for(np.array([10.0, 1, 1, 2]), 4), 1)


@pytest.mark.parametrize("n", [5, 30])
def test_each_row_is_drawn_by_its_recorded_chance_in_any_first_part(n):
    rng = np.random.default_rng(0)
    probability = rng.random(40) ** 3
    weights = rng.uniform(0.5, 2, 40)
    totals = np.zeros((2, 40))
    for _ in range(3000):
        rows, chances = draw_checks(probability, effort_of(probability) * weights, n, rng)
        assert len(set(rows)) == n
        totals[0, rows] += 1 / chances
        totals[1, rows[:3]] += n / (3 * chances[:3])
    assert_allclose(totals[0] / 3000, 1, rtol=0.25)
    assert_allclose(totals[1] / 3000, 1, rtol=0.35)


def test_rates_agree_with_plain_importance_sampling():
    n_checked = np.array([8.0, 10, 0])
    n_confirmed = np.array([0.0, 7, 0])
    expected = np.array([0.05, 0.3, 0.9])
    rng = np.random.default_rng(0)

    def from_prior(values, log_beliefs):
        beliefs = np.exp(log_beliefs)
        return rng.choice(values, (200_000, 1), p=beliefs / beliefs.sum())

    shift = from_prior(bands._SHIFTS, bands._SHIFT_LOG_PRIORS)
    slope = from_prior(bands._SLOPES, bands._SLOPE_LOG_PRIORS)
    spread = from_prior(bands._SPREADS, bands._SPREAD_LOG_PRIORS)
    own_parts = spread * rng.normal(size=(200_000, 3))
    rates = expit(shift + slope * np.log(expected / (1 - expected)) + own_parts)
    likelihood = (rates**n_confirmed * (1 - rates) ** (n_checked - n_confirmed)).prod(axis=1)

    drawn = bands._draw_rates(n_checked, n_confirmed, expected, 20_000, rng)
    assert_allclose(drawn.mean(axis=0), np.average(rates, 0, likelihood), atol=0.01)

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from posonly.assessment import checks
from posonly.assessment.ledger import _chances, draw_checks, effort_of


def test_effort_by_hand():
    # The roots are 0, 0.2 and 0.4, and their mean is 0.2.
    assert_allclose(effort_of(np.array([0, 0.04, 0.16])), [0.3, 1, 1.7])
    assert np.ptp(effort_of(np.array([0.5, 0.99]))) == 0


def test_no_chance_exceeds_one():
    assert_allclose(_chances(np.array([10.0, 1, 1, 2]), 2), [1, 0.25, 0.25, 0.5])
    assert_allclose(_chances(np.array([10.0, 1, 1, 2]), 4), 1)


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

    shift = from_prior(checks._SHIFTS, checks._SHIFT_LOG_PRIORS)
    slope = from_prior(checks._SLOPES, checks._SLOPE_LOG_PRIORS)
    spread = from_prior(checks._SPREADS, checks._SPREAD_LOG_PRIORS)
    own_parts = spread * rng.normal(size=(200_000, 3))
    rates = expit(shift + slope * np.log(expected / (1 - expected)) + own_parts)
    likelihood = (rates**n_confirmed * (1 - rates) ** (n_checked - n_confirmed)).prod(axis=1)

    drawn = checks.draw_rates(n_checked, n_confirmed, expected, 20_000, rng)
    assert_allclose(drawn.mean(axis=0), np.average(rates, 0, likelihood), atol=0.01)

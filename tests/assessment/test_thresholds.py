import numpy as np
import pytest
from numpy.testing import assert_allclose

from posonly import Estimate
from posonly.assessment.thresholds import (
    Figures,
    Ranking,
    _recall_interval,
    _wilson_interval,
    expected_curve,
    threshold_for_request,
    threshold_of_highest_f,
    threshold_of_top,
)
from posonly.prior.calibration import Calibration
from posonly.prior.labels import Labels

SCORES = np.array([4.0, 3, 2, 1])
PROBABILITY = np.array([1, 0.8, 0.2, 0])


def test_the_curve_by_hand():
    curve = expected_curve(SCORES, PROBABILITY, np.ones(4))
    assert_allclose(curve, [[3.5, 2.5, 1.5, 0], [1, 0.9, 2 / 3, 0.5], [0.5, 0.9, 1, 1]])


def test_tied_rows_are_not_parted():
    curve = expected_curve(np.array([2.0, 2, 1]), np.array([0.6, 0.6, 0.3]), np.ones(3))
    assert_allclose(curve, [[1.5, 0], [0.6, 0.5], [0.8, 1]])


def test_thresholds_by_hand():
    assert threshold_of_highest_f(expected_curve(SCORES, PROBABILITY, np.ones(4))) == 2.5
    assert [threshold_of_top(SCORES, n) for n in (0, 1, 3, 9)] == [np.inf, 3.5, 1.5, 0]
    assert threshold_of_top(np.array([3.0, 2, 2, 1]), 2) == 1.5


def figures_at(threshold):
    """Thresholds run from 100 down to 1. Each interval's lower end is 0.1 under its estimate."""
    shares = (threshold / 100, 1 - threshold / 100)
    return Figures(None, *(Estimate(share, round(share - 0.1, 2), 1) for share in shares))


def test_a_request_is_met_by_the_lower_end_and_not_by_the_estimate():
    thresholds = np.arange(100.0, 0, -1)
    assert threshold_for_request(thresholds, "precision", 0.63, figures_at) == 73
    assert threshold_for_request(thresholds, "recall", 0.63, figures_at) == 27
    assert threshold_for_request(thresholds, "precision", 0.95, figures_at) == 100


def test_wilsons_interval_by_hand():
    # With 4 rows and 2 standard errors, the middle is halfway to 1/2.
    assert_allclose(_wilson_interval(1, 4, 2), [0.5, 1])
    assert_allclose(_wilson_interval(0.5, 4, 2), 0.5 + np.array([-1, 1]) * np.sqrt(2) / 4)


def ranking_with_half_above(n_known):
    """Half of the known positives pass the threshold, and half of 1,000 unlabelled rows."""
    labels = Labels.of(np.arange(n_known + 1000) < n_known)
    scores = np.resize([1.0, -1.0], n_known + 1000)
    return Ranking(scores, labels, Calibration.of_log_odds(scores, labels, has_signal=True), 0)


def test_recall_may_be_complete_where_only_a_handful_may_be_hidden():
    # The count's best guess is 200, but it allows for three. These all pass in 1 of 8 draws.
    _, high = _recall_interval(ranking_with_half_above(10), Estimate(200, 0, 500))
    assert high == 1


@pytest.mark.parametrize(
    ("count", "n_hidden", "n_pooled"),
    [(Estimate(100, 40, 200), 40, 30), (Estimate(400, 0, 800), 30, 24)],
)
def test_the_upper_end_of_recall_by_hand(count, n_hidden, n_pooled):
    # At a half and with 2 standard errors, Wilson's margin is 1 / √(n + 4).
    _, high = _recall_interval(ranking_with_half_above(120), count)
    assert_allclose(high, 0.5 + 1 / np.sqrt(n_pooled + 4) + 1 / n_hidden)

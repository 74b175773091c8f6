import numpy as np
import pytest
from problems import gaussians
from scipy.special import expit

import posonly as po


@pytest.mark.parametrize("method", ["sigmoid", "best-bin"])
def test_the_prior_from_scores(method):
    X, s, _ = gaussians(8000, 0.4, 0.5, distance=4, columns=1)
    estimate = po.estimate_prior(s, X[:, 0], method=method)
    assert (estimate.prior, estimate.overall_prior) == pytest.approx((0.25, 0.4), abs=0.025)
    assert po.estimate_prior(s, np.exp(X[:, 0]), method=method) == estimate


PUBLISHED = ["bbe", "dedpul", "pulscar", "elkan-noto-e1", "tice"]


@pytest.mark.parametrize("method", PUBLISHED)
def test_the_published_methods_take_log_odds_or_probabilities_at_any_balance(method):
    X, s, _ = gaussians(3000, 0.4, 0.5, distance=6, columns=1)
    log_odds = np.minimum(X[:, 0], 7.5) - 7 + 0.1 * X[:, 0]
    estimate = po.estimate_prior(s, log_odds, method=method)
    low, high = estimate.interval
    assert estimate.prior == pytest.approx(0.25, abs=0.06)
    assert 0.03 < high - low < 0.15  # the luck of 600 known and 600 hidden positives
    shifted = po.estimate_prior(s, expit(log_odds - 2), method=method)
    assert shifted.prior == pytest.approx(estimate.prior, abs=0.005)

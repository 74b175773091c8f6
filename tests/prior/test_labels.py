import numpy as np
import pytest

from posonly import make_method
from posonly.prior.labels import best_bin, finite_log_odds


@pytest.mark.parametrize("name", ["auto-bayes", "wen-tan"])
def test_classifiers_can_estimate_the_prior(name):
    rows = np.arange(2000)
    X = np.random.default_rng(0).normal(size=(2000, 1)) + 8 * (rows < 800)[:, None]
    estimator = make_method(name, random_state=0).fit(X, (rows < 400).astype(int))
    assert estimator.prior_ == pytest.approx(400 / 1600, abs=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_bin_is_the_same_with_equal_weights_as_without(seed):
    """Without weights only the known positives' scores are tried, and with them every score."""
    rng = np.random.default_rng(seed)
    labelled = rng.random(500) < 0.2
    scores = np.round(rng.normal(2 * (labelled | (rng.random(500) < 0.3))), 1)
    weighted = best_bin(scores, labelled, np.full(500, 2.0))
    assert best_bin(scores, labelled) == pytest.approx(weighted)


def test_log_odds_stop_at_the_margin():
    probability = np.array([0, 0.2, 0.5, 1])
    assert finite_log_odds(probability, 0.1) == pytest.approx(np.log([1 / 9, 1 / 4, 1, 9]))
    assert np.isfinite(finite_log_odds(probability)).all()

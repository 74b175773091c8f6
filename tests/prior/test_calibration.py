import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import gaussians
from scipy.stats import mannwhitneyu, norm

from posonly import NoSignalWarning, estimate_prior
from posonly.prior import calibration
from posonly.prior.calibration import bin_scores, calibrate
from posonly.prior.labels import Labels, NormalScale

LABELLED = np.array([1, 1, 0, 0, 0, 0], dtype=bool)
SCORES = np.array([1.0, 1, 1, 0, 0, 0])


def test_bins_and_likelihood_by_hand():
    bins = bin_scores(SCORES, Labels.of(LABELLED, checked=np.array([1, 1, 1, 0, np.nan, np.nan])))
    assert_allclose(bins, [[0, 1], [0, 1], [0, 2], [3, 1], [0, 1], [1, 0]])
    f = np.array([0.2, 0.6])
    assert bins.priors(f) == pytest.approx(0.3)
    # The odds of being known are 2 f / (0.3 * 4): 1/3 and 1.
    assert bins.log_likelihood(f) == pytest.approx(np.log((3 / 4) ** 3 * (1 / 2) ** 3))
    assert bins.log_likelihood(f / 2) == pytest.approx(bins.log_likelihood(f))


@pytest.mark.parametrize("seed", range(5))
def test_the_signal_test_is_mann_and_whitneys(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    labelled = np.arange(2000) < 500
    scores = rng.integers(4, size=2000) + labelled * (rng.random(2000) < 0.3)
    p_value = mannwhitneyu(scores[labelled], scores[~labelled], alternative="greater").pvalue
    monkeypatch.setattr(calibration, "_NEGLIGIBLE_AUC", 0)
    bins = bin_scores(scores.astype(float), Labels.of(labelled))
    for factor, expected in ((0.98, True), (1.02, False)):
        monkeypatch.setattr(calibration, "_LEAST_ERRORS", factor * norm.isf(p_value))
        assert calibration._has_signal(bins) == expected


@pytest.mark.parametrize(("share", "distance"), [(0.07, 1), (0.4, 2), (0.4, 5)])
def test_the_interval_covers_however_the_classes_overlap(share, distance):
    n_covered = 0
    for seed in range(20):
        X, s, y = gaussians(4000, share, 0.4, distance=distance, columns=1, seed=seed)
        low, high = calibrate(X[:, 0], Labels.of(s == 1)).interval
        n_covered += low <= y[s == 0].mean() <= high
    assert n_covered >= 18


def test_single_precision_keeps_the_likelihood_of_a_million_rows():
    rng = np.random.default_rng(0)
    scores = np.linspace(-3, 3, 64)
    known, unlabelled = rng.multinomial(500_000, np.full(64, 1 / 64), size=2).astype(float)
    bins = calibration.Bins(scores, scores, known, unlabelled, 0 * known, 0 * known)
    f = 1 / (1 + np.exp(-rng.uniform(0, 2, (50, 1)) * scores))
    errors = bins.log_likelihood(f.astype(np.float32)) - bins.log_likelihood(f)
    assert np.abs(errors).max() < 0.1


def test_useless_scores_get_a_warning():
    with pytest.warns(NoSignalWarning):
        assert estimate_prior(np.arange(400) % 4 == 0, np.arange(400)).interval == (0, 1)


def test_the_normal_scale_keeps_the_order_of_any_new_score():
    scale = NormalScale(np.array([1.0, 2, 2, 50]))
    assert scale.of(np.array([2.0])) == pytest.approx(0)
    assert (np.diff(scale.of(np.array([-np.inf, 0, 1, 1.5, 50, 51, np.inf]))) > 0).all()


def test_a_negligible_auc_is_no_signal_however_many_rows_show_it():
    rng = np.random.default_rng(0)
    labelled = np.arange(200_000) % 2 == 0
    scores = rng.normal(0.04 * labelled)  # an AUC of 0.511, at nine standard errors
    assert not calibration._has_signal(bin_scores(scores, Labels.of(labelled)))

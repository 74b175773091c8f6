import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import gaussians
from scipy.optimize import approx_fprime

from posonly.auto.blend import _BlendLoss, evidence, fitted_shares, recipe_share, with_recipes


def test_the_blend_has_the_right_gradient_and_ignores_noise():
    X, s, y = gaussians(2000, distance=0, columns=3)
    X[:, 1] += 3 * y
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    loss = _BlendLoss(X[np.argsort(-s)].T, s.sum(), np.linspace(0.2, 3, 2000), 0.3)
    at = np.array([0.5, 1, 2, -1, 0.2])
    assert_allclose(
        loss.derivatives(loss.evaluate(at))[0],
        approx_fprime(at, lambda v: loss.evaluate(v).loss, 1e-7),
        rtol=1e-3,
    )
    assert fitted_shares(X, s == 1, np.ones(2000), np.random.default_rng(0))[1] > 0.85


def test_evidence_is_the_scarcer_side_times_the_divergence():
    labelled = np.arange(6) < 2
    scores = np.array([5, 2, 3, 4, 1, 0])  # 6 of the 8 pairs are in order
    assert evidence(scores, labelled, np.ones(6)) == pytest.approx(2 * 0.67449**2, rel=1e-4)
    assert evidence(-scores, labelled, np.ones(6)) == 0
    assert np.isfinite(evidence(labelled * 1.0, labelled, np.ones(6)))


def test_the_recipe_has_all_without_evidence_and_a_quarter_with_any_amount():
    assert_allclose([recipe_share(nats) for nats in (0, 50, 1e9)], [1, 0.625, 0.25], atol=1e-6)


def standardised(n_known, shifts):
    labelled = np.arange(2000) < n_known
    scores = np.random.default_rng(0).normal(size=(2000, len(shifts))) + np.outer(labelled, shifts)
    return (scores - scores.mean(axis=0)) / scores.std(axis=0), labelled, np.ones(2000)


@pytest.mark.parametrize(("n_known", "least", "most"), [(5, 0.75, 1), (1000, 0.25, 0.3)])
def test_shares_leave_the_recipe_as_known_positives_grow(n_known, least, most):
    fitted, recipe = np.eye(2)
    rows = standardised(n_known, shifts=[1.5, 1])
    shares = with_recipes(fitted, [recipe], *rows, np.random.default_rng(0))
    assert least < shares[1] < most
    assert shares.sum() == pytest.approx(1)


def test_ten_known_positives_choose_between_two_recipes():
    rows = standardised(10, shifts=[0, 2])
    shares = with_recipes(np.full(2, 0.5), list(np.eye(2)), *rows, np.random.default_rng(0))
    assert shares[1] > 0.7

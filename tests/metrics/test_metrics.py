import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import gaussians
from scipy.optimize import approx_fprime
from sklearn import metrics
from sklearn.model_selection import cross_val_score

import posonly as po
from posonly.auto._blending import BlendLoss, blend_weights
from posonly.auto._cut import choose_cut


def test_criteria_by_hand():
    s, called = [1, 1, 1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 1, 0, 0, 0]
    assert po.lee_liu_score(s, called) == 0.75**2 / 0.5
    assert po.pseudo_f_score(s, called, prior=0.25) == 1.5
    assert po.lee_liu_score(s, [0] * 8) == 0


def test_estimates_are_exact_when_p_mirrors_the_hidden_positives():
    X, _, y = gaussians(500, 0.3, columns=1, distance=1.5)
    scores, s = np.append(X[y == 1], X).round(1), np.repeat([1, 0], [150, 500])
    u, called, everyone = scores[150:], scores > 4, np.append(np.ones(150), y)
    assert po.estimated_recall(s, called) == pytest.approx(metrics.recall_score(y, u > 4))
    for ours, theirs in (
        (po.estimated_precision, metrics.precision_score),
        (po.estimated_f1, metrics.f1_score),
    ):
        assert ours(s, called, prior=0.3) == pytest.approx(theirs(y, u > 4))
        assert ours(s, called, prior=0.3, target="all") == pytest.approx(theirs(everyone, called))
    assert po.estimated_auc(s, scores, prior=0.3) == pytest.approx(metrics.roc_auc_score(y, u))
    assert po.estimated_average_precision(s, scores, prior=0.3) == pytest.approx(
        metrics.average_precision_score(y, u)
    )
    assert_allclose(
        np.concatenate(po.estimated_precision_recall_curve(s, scores, prior=0.3)),
        np.concatenate(metrics.precision_recall_curve(y, u)),
    )


@pytest.mark.parametrize("seed", range(20))
def test_estimates_stay_in_range_under_any_prior(seed):
    rng = np.random.default_rng(seed)
    s, prior = np.arange(30) < 8, rng.uniform(0.01, 0.99)
    scores = rng.normal(size=30) + rng.normal(0, 3) * s
    values = [f(s, scores > 0, prior=prior) for f in (po.estimated_precision, po.estimated_f1)]
    values += [
        f(s, scores, prior=prior) for f in (po.estimated_auc, po.estimated_average_precision)
    ]
    values += list(np.concatenate(po.estimated_precision_recall_curve(s, scores, prior=prior)[:2]))
    for method in ("sigmoid", "best-bin"):
        estimate = po.estimate_prior(s, scores, method=method)
        assert 0 <= estimate.interval[0] <= estimate.prior <= estimate.interval[1] <= 1
    assert all(0 <= value <= 1 for value in values)


def test_scorers_and_the_splitter():
    X, s, _ = gaussians(1000)
    scorers = (
        metrics.make_scorer(po.estimated_f1, prior=0.375),
        metrics.make_scorer(po.estimated_auc, response_method="predict_proba", prior=0.375),
    )
    for scorer in scorers:
        model, folds = po.PositiveBayesClassifier(prior=0.375), po.PUKFold(random_state=0)
        assert cross_val_score(model, X, s, scoring=scorer, cv=folds).mean() > 0.85
    with pytest.raises(ValueError, match="at least 5 known positives; got 3"):
        po.PUKFold().split(X, np.arange(1000) < 3)


@pytest.mark.parametrize("method", ["sigmoid", "best-bin"])
def test_the_prior_from_scores(method):
    X, s, _ = gaussians(8000, 0.4, 0.5, distance=4, columns=1)
    estimate = po.estimate_prior(s, X[:, 0], method=method)
    assert (estimate.prior, estimate.overall_prior) == pytest.approx((0.25, 0.4), abs=0.025)
    assert po.estimate_prior(s, np.exp(X[:, 0]), method=method) == estimate


def test_the_bias_test_holds_its_level_and_has_power():
    alarms = np.zeros(2)
    for seed in range(40):
        X, s, y = gaussians(1000, labelled_share=0.2, columns=1, seed=seed)
        biased = y & (X[:, 0] > np.quantile(X[y == 1], 0.8))
        alarms += [po.labelling_bias_test(labels, X[:, 0]).biased for labels in (s, biased)]
    assert alarms.tolist() == [0, 40]


def test_conversion_is_bayes_rule_and_reversible():
    ratio, priors = np.array([0.1, 1, 7]), {"prior": 0.25, "overall_prior": 0.4}
    among_u, among_all = (p * ratio / (p * ratio + 1 - p) for p in priors.values())
    assert_allclose(po.convert_proba(among_u, to="all", **priors), among_all)
    assert_allclose(po.convert_proba(among_all, to="unlabelled", **priors), among_u)


def test_cuts_by_hand():
    scores, proba = np.array([4.0, 3, 2, 1]), np.array([1, 0.8, 0.2, 0])
    assert choose_cut(scores, proba, None, None) == (2.5, 0.9, 0.9, True)
    assert choose_cut(scores, proba, 0.95, None).threshold == 3.5
    assert choose_cut(scores, proba, None, 0.95).threshold == 1.5


def test_the_blend_has_the_right_gradient_and_ignores_noise():
    X, s, y = gaussians(2000, distance=0, columns=3)
    X[:, 1] += 3 * y
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    loss, at = BlendLoss(X[s == 1], X[s == 0], 0.3), np.array([0.5, 1, 2, -1, 0.2])
    assert_allclose(loss(at)[1], approx_fprime(at, lambda v: loss(v)[0], 1e-7), rtol=1e-3)
    assert blend_weights(X, s == 1, np.random.default_rng(0))[1] > 0.85

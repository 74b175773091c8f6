import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import gaussians
from sklearn import metrics
from sklearn.model_selection import cross_val_score

import posonly as po


def test_estimates_are_exact_when_p_mirrors_the_hidden_positives():
    X, _, y = gaussians(500, 0.3, columns=1, distance=1.5)
    scores = np.append(X[y == 1], X).round(1)
    s = np.repeat([1, 0], [150, 500])
    u = scores[150:]
    called = scores > 4
    everyone = np.append(np.ones(150), y)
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
    s = np.arange(30) < 8
    prior = rng.uniform(0.01, 0.99)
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


def test_estimates_serve_as_scorers():
    X, s, _ = gaussians(1000)
    scorers = (
        metrics.make_scorer(po.estimated_f1, prior=0.375),
        metrics.make_scorer(po.estimated_auc, response_method="predict_proba", prior=0.375),
    )
    for scorer in scorers:
        model = po.PositiveBayesClassifier(prior=0.375)
        folds = po.PUKFold(random_state=0)
        assert cross_val_score(model, X, s, scoring=scorer, cv=folds).mean() > 0.85

import warnings
from functools import partial

import numpy as np
import pytest
from sklearn.exceptions import UndefinedMetricWarning

import posonly as po

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.UndefinedMetricWarning")

S = [1, 1, 0, 0]
OF_CALLS = [  # with the result for all positive, and for all negative
    (po.lee_liu_score, 1, 0),
    (po.estimated_recall, 1, 0),
    (partial(po.pseudo_f_score, prior=0.25), 0.8, 0),
    (partial(po.proxy_accuracy_score, prior=0.25), 0.5, 1),
    (partial(po.estimated_precision, prior=0.25), 0.25, 0),
    (partial(po.estimated_f1, prior=0.25), 0.4, 0),
]
OF_SCORES = [
    po.proxy_auc_score,
    partial(po.estimated_auc, prior=0.25),
    partial(po.estimated_average_precision, prior=0.25),
    partial(po.estimated_precision_recall_curve, prior=0.25),
]


def warned_once(finding, scorer, *arguments):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = scorer(*arguments)
    (warning,) = caught
    assert warning.category is UndefinedMetricWarning
    assert finding in str(warning.message)
    assert warning.filename == __file__
    return result


@pytest.mark.parametrize(("scorer", "all_positive", "all_negative"), OF_CALLS)
def test_calls_that_are_all_alike(scorer, all_positive, all_negative):
    assert warned_once("predicted positive", scorer, S, [1] * 4) == pytest.approx(all_positive)
    assert warned_once("predicted negative", scorer, S, [0] * 4) == all_negative
    scorer(S, [1, 1, 1, 0])


@pytest.mark.parametrize("scorer", OF_SCORES)
def test_scores_that_are_all_alike(scorer):
    warned_once("same score", scorer, S, [0.3] * 4)
    scorer(S, [0.3, 0.3, 0.3, 0.2])


def test_a_classifiers_own_score():
    X = np.repeat([[1], [1], [0], [0]], 10, axis=0)
    s = np.arange(40) < 10
    model = po.make_method("pnb", prior=0.3).fit(X, s)
    assert model.score(X, s) == 2
    assert warned_once("predicted positive", model.score, X[:20], s[:20]) == 1

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import posonly as po


@pytest.mark.filterwarnings("ignore:Every row")
def test_criteria_by_hand():
    s = [1, 1, 1, 1, 0, 0, 0, 0]
    called = [1, 1, 1, 0, 1, 0, 0, 0]
    assert po.lee_liu_score(s, called) == 0.75**2 / 0.5
    assert po.pseudo_f_score(s, called, prior=0.25) == 1.5
    assert po.lee_liu_score(s, [0] * 8) == 0
    assert po.proxy_auc_score(s, called) == 0.75
    assert po.proxy_accuracy_score(s, called, prior=0.25) == 0.5 * 0.75 + 0.75
    assert po.proxy_accuracy_score(s, called, prior=0.25, target="all") == 1.25 * 0.75 + 0.5


@pytest.mark.parametrize("seed", range(3))
def test_proxies_are_the_true_scores_shifted(seed):
    rng = np.random.default_rng(seed)
    hidden = rng.normal(1, size=30).round(1)
    # P holds each hidden positive twice, so what holds in expectation holds exactly.
    scores = np.concatenate([hidden, hidden, hidden, rng.normal(size=70).round(1)])
    s = np.arange(160) < 60
    y = np.arange(160) < 90
    called = scores > rng.normal(0.5, 0.5)
    right = called == y
    assert po.proxy_accuracy_score(s, called, prior=0.3) == pytest.approx(right[~s].mean() + 0.3)
    on_all = po.proxy_accuracy_score(s, called, prior=0.3, target="all")
    assert on_all == pytest.approx(right.mean() + y.mean())
    proxy = po.proxy_auc_score(s, scores)
    assert proxy == pytest.approx(roc_auc_score(s, scores))
    assert (proxy - 0.3 / 2) / (1 - 0.3) == pytest.approx(roc_auc_score(y, scores))


def test_proxies_refuse_bad_input():
    with pytest.raises(ValueError, match="prior"):
        po.proxy_accuracy_score([1, 0], [1, 0], prior=30)
    with pytest.raises(ValueError, match="target"):
        po.proxy_accuracy_score([1, 0], [1, 0], prior=0.3, target="known")
    with pytest.raises(ValueError, match="NaN"):
        po.proxy_auc_score([1, 0], [1, np.nan])


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1)])
@pytest.mark.parametrize(
    "scorer",
    [
        make_scorer(po.proxy_auc_score, response_method=("decision_function", "predict_proba")),
        make_scorer(po.proxy_auc_score, response_method="predict_proba"),
        make_scorer(po.proxy_accuracy_score, prior=0.3),
        make_scorer(po.proxy_accuracy_score, prior=0.3, target="all"),
        make_scorer(po.lee_liu_score),
    ],
)
@pytest.mark.filterwarnings("ignore:Every row")
def test_a_grid_search_finds_the_better_model(scorer, labels):
    row = np.arange(300)
    X = np.random.default_rng(0).normal(size=(300, 1)) + 3 * (row[:, None] < 160)
    s = np.where(row < 100, labels[1], labels[0])
    search = GridSearchCV(
        Pipeline([("model", DummyClassifier())]),
        {"model": [DummyClassifier(), LogisticRegression(class_weight="balanced")]},
        scoring=scorer,
        cv=po.PUKFold(2, random_state=0),
        error_score="raise",
    )
    assert search.fit(X, s).best_index_ == 1

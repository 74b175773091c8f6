import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from problems import gaussians
from scipy import sparse
from sklearn.metrics import f1_score, precision_score, recall_score, roc_auc_score

from posonly import AutoPUClassifier, LabellingBiasWarning, convert_proba
from posonly.assessment import rows

both = pytest.mark.parametrize("learners", ["bayes", "all"])


@both
@pytest.mark.parametrize("positive_share", [0.25, 0.7])
def test_prior_calibration_and_threshold(learners, positive_share):
    X, s, y = gaussians(8000, positive_share, 0.3, columns=4)
    model = AutoPUClassifier(learners=learners, labelling="random", random_state=0)
    predicted = model.fit_predict(X, s)[s == 0]
    hidden = y[s == 0]
    assert model.prior_ == pytest.approx(hidden.mean(), abs=0.05)
    assert model.prior_interval_[0] < hidden.mean() < model.prior_interval_[1]
    assert f1_score(hidden, predicted) > 0.8
    assert model.estimated_precision_ == pytest.approx(precision_score(hidden, predicted), abs=0.08)
    proba = model.oof_proba_[s == 0, 1]
    for part in np.array_split(np.argsort(proba), 5):
        assert proba[part].mean() == pytest.approx(hidden[part].mean(), abs=0.12)
    assert not model.bias_test_.biased
    assert f"{model.prior_:.1%}" in model.explain()


@both
def test_out_of_fold_scores_do_not_remember_labels(learners):
    X, s, _ = gaussians(1000, distance=0, columns=20)
    model = AutoPUClassifier(learners=learners, random_state=0).fit(X, s)
    assert (
        roc_auc_score(s, model.oof_decision_) < 0.57 < roc_auc_score(s, model.decision_function(X))
    )


def test_requests_and_targets():
    X, s, y = gaussians(4000, columns=4)

    def fitted(**options):
        return AutoPUClassifier(learners="bayes", random_state=0, **options).fit(X, s)

    for name, measure, wanted in (
        ("precision", precision_score, 0.8),
        ("recall", recall_score, 0.6),
    ):
        predicted = fitted(labelling="random", **{name: wanted}).oof_decision_[s == 0] > 0
        assert wanted <= measure(y[s == 0], predicted) < wanted + 0.15
    assert fitted(prior=0.2).oof_proba_[s == 0, 1].mean() == pytest.approx(0.2)
    plain = fitted()
    priors = {"prior": plain.prior_, "overall_prior": plain.overall_prior_}
    assert_allclose(
        fitted(target="all").oof_proba_,
        convert_proba(plain.oof_proba_, to="all", **priors),
        atol=1e-9,
    )
    with pytest.warns(UserWarning, match="The most that it supports is 0.01"):
        fitted(precision=0.999999, prior=0.01)


@both
def test_the_informative_column_comes_first_by_name(learners):
    X, s, y = gaussians(800, distance=0, columns=10)
    frame = pd.DataFrame(X, columns=list("abcdefghij")).assign(e=X[:, 4] + 3 * y)
    model = AutoPUClassifier(learners=learners, random_state=0).fit(frame, s)
    assert model.importances_.index[0] == "e"
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_words_in_a_column_or_a_sparse_matrix():
    _, s, y = gaussians(600)
    rng = np.random.default_rng(0)
    words = np.column_stack([rng.integers(20, 300, (600, 8)), rng.integers(0, 3, 600) + 10 * y])
    frame = pd.DataFrame(
        {"note": [" ".join(f"w{w}" for w in row) for row in words], "x": rng.random(600)}
    )
    model = AutoPUClassifier(text_columns=["note"], random_state=0).fit(frame, s)
    assert roc_auc_score(y, model.oof_decision_) > 0.97
    counts = sparse.csr_array((np.ones(words.size), (np.repeat(range(600), 9), words.ravel())))
    model = AutoPUClassifier(random_state=0).fit(counts, s)
    assert roc_auc_score(y, model.oof_decision_) > 0.97
    assert model.importances_.index[0] in (0, 1, 2, 10, 11, 12)


def test_rows_beyond_the_cap_are_scored_and_counted(monkeypatch):
    monkeypatch.setattr(rows, "LEARNT_FROM", rows.SampleSize(700, 700, 10**7))
    X, s, y = gaussians(5000, 0.4, 0.25, distance=5, columns=4)
    model = AutoPUClassifier(learners="bayes", random_state=0).fit(X, s)
    assert model.overall_prior_ == pytest.approx(0.4, abs=0.04)
    assert roc_auc_score(y, model.oof_decision_) > 0.98


def test_biased_labels_are_warned_of_and_have_a_mode():
    X, _, y = gaussians(1500, distance=4)
    s = y & (X.sum(axis=1) > np.quantile(X[y == 1].sum(axis=1), 0.8))
    with pytest.warns(LabellingBiasWarning):
        plain = AutoPUClassifier(random_state=0).fit_predict(X, s)
    mode = AutoPUClassifier(labelling="biased", random_state=0).fit_predict(X, s)
    assert (mode == y).mean() > 0.85 > (plain == y).mean()

"""Spy-EM and Elkan-Noto."""

import numpy as np
import pandas as pd
import pytest
import reference_bayes as reference
from numpy.testing import assert_allclose
from problems import categories, gaussians
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from posonly import ElkanNotoClassifier, SpyEMClassifier
from posonly.methods.meta._platt import platt_scale
from posonly.methods.meta.elkan_noto import label_frequency
from posonly.methods.meta.spy_em import error_change

structures = pytest.mark.parametrize("structure", ["naive", "tan"])


def posterior(X, sizes, positive, negative, structure):
    prior = (1 + positive.sum()) / (2 + positive.sum() + negative.sum())
    return expit(
        reference.fit(X, sizes, positive, negative, prior, reference.observed, structure)[1](X)
    )


@structures
@pytest.mark.parametrize("corrected", [True, False])
def test_elkan_noto_follows_the_formulas(structure, corrected):
    X, s, sizes = categories(1)
    g = posterior(X, sizes, s, 1 - s, structure)
    c = g[s == 1].mean()
    w = np.where(s, 1, np.minimum((1 - c) / c * g / (1 - g), 1) if corrected else g)
    model = ElkanNotoClassifier(structure=structure, corrected=corrected).fit(X, s)
    assert_allclose(model.predict_proba(X)[:, 1], posterior(X, sizes, w, 1 - w, structure))
    single = ElkanNotoClassifier(structure=structure, copies="single").fit(X, s)
    assert_allclose(single.predict_proba(X)[:, 1], np.minimum(g / c, 1))
    assert (single.predict(X) == (g > c / 2)).all()


def test_the_three_estimators_of_c():
    g, labelled = np.array([0.6, 0.4, 0.8, 0.2]), np.array([True, True, False, False])
    assert [
        label_frequency(g * [1, 1, 1, 5], labelled, e) for e in ("e1", "e2", "e3")
    ] == pytest.approx([0.5, 1 / 2.8, 1])


def test_platt_scaling_reaches_its_targets_on_two_points():
    slope, intercept = platt_scale(np.array([5.0] * 3 + [1] * 8), np.arange(11) < 3)
    assert expit(slope * np.array([5, 1]) + intercept) == pytest.approx([4 / 5, 1 / 10], abs=1e-5)


@structures
def test_spy_em_follows_the_steps(structure):
    X, s, sizes = categories(1, n=1000)

    def em(fixed, scores, iterations):
        for _ in range(iterations):
            w = np.where(fixed, 1, scores)
            scores = posterior(X, sizes, w, 1 - w, structure)
        return scores

    spies = np.random.default_rng(0).choice(np.flatnonzero(s), round(0.1 * s.sum()), replace=False)
    fixed = s * ~np.isin(np.arange(1000), spies)
    scores = em(fixed, np.zeros(1000), 3)
    reliable = (s == 0) & (scores < np.sort(scores[spies])[int(0.15 * len(spies))])
    model = SpyEMClassifier(structure=structure, random_state=0).fit(X, s)
    assert (model.reliable_negatives_ == reliable).all()
    assert_allclose(
        model.predict_proba(X)[:, 1], em(s, posterior(X, sizes, s, reliable, structure), 4)
    )


def test_error_change_by_hand():
    labelled = np.arange(6) < 2
    before, after = np.array([[1, 1, 1, 1, 0, 0], [1, 0, 1, 0, 0, 0]], dtype=bool)
    assert error_change(before, after, labelled) == (0.25 - 0.5) + 2 * 0.5 * 0.5


def test_no_reliable_negative_still_gives_two_classes():
    model = SpyEMClassifier(random_state=0).fit(np.ones((40, 2)), np.arange(40) < 10)
    assert model.reliable_negatives_.sum() == 1
    assert 0 < model.predict_proba([[1, 1]])[0, 1] < 1


def test_a_pipeline_may_pick_columns_by_name():
    _, s, y = gaussians()
    X = pd.DataFrame({"kind": np.where(y, "a", "b"), "junk": 0})
    inner = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["kind"])), LogisticRegression()
    )
    assert (ElkanNotoClassifier(estimator=inner, random_state=0).fit(X, s).predict(X) == y).all()


def test_an_estimator_without_weights_is_named():
    with pytest.raises(ValueError, match="KNeighborsClassifier cannot be used"):
        ElkanNotoClassifier(estimator=KNeighborsClassifier()).fit(*gaussians()[:2])

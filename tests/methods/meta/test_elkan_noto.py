import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import categories
from reference_meta import posterior
from scipy.special import expit

from posonly import ElkanNotoClassifier
from posonly.methods.meta._platt import platt_scale
from posonly.methods.meta.elkan_noto import label_frequency

structures = pytest.mark.parametrize("structure", ["naive", "tan"])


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
    g = np.array([0.6, 0.4, 0.8, 0.2])
    labelled = np.array([True, True, False, False])
    assert [
        label_frequency(g * [1, 1, 1, 5], labelled, np.ones(4), e) for e in ("e1", "e2", "e3")
    ] == pytest.approx([0.5, 1 / 2.8, 1])


def test_platt_scaling_reaches_its_targets_on_two_points():
    slope, intercept = platt_scale(np.array([5.0] * 3 + [1] * 8), np.arange(11) < 3)
    assert expit(slope * np.array([5, 1]) + intercept) == pytest.approx([4 / 5, 1 / 10], abs=1e-5)

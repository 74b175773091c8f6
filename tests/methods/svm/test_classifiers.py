import tracemalloc
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import gaussians
from reference_svm import liblinear
from scipy import sparse

import posonly as po
from posonly.datasets.loading import Loader, loader_path
from posonly.datasets.sampling import Draw, SingleSample
from posonly.methods.svm.biased import _draft_costs, _repaired_costs
from posonly.study.config.shipped import labelling_rules


def test_the_biased_svm_takes_the_first_best_of_620_and_refits():
    X, s, _ = gaussians()
    model = po.BiasedSVC(random_state=0).fit(X, s)
    i, j = np.argwhere(model.grid_scores_ == model.grid_scores_.max())[0]
    assert model.grid_scores_.size == 620
    assert model.cost_unlabelled_ == pytest.approx(0.01 + 0.02 * i)
    assert model.cost_positive_ == pytest.approx(model.cost_unlabelled_ * 10 * (j + 1))
    expected = liblinear(X, s, np.where(s, model.cost_positive_, model.cost_unlabelled_))
    assert_allclose(model.coef_[0], expected[:2], atol=1e-3)


def test_tuneless_costs_by_hand():
    assert _draft_costs(10, 100, 25) == pytest.approx((1.5, 62.5 / 75))
    assert _repaired_costs(10, 100, 25) == pytest.approx((400 / 130, 100 / 130))


@pytest.mark.filterwarnings("ignore:The rows that estimate c hardly")  # the columns are noise
def test_sparse_input_is_never_made_dense():
    X = sparse.random_array(
        (1000, 50_000), density=2e-4, format="csr", rng=np.random.default_rng(0)
    )
    parts = product(("snob", "pca"), ("scale", "mc", "gmm"), ("single", "double"))
    models = [po.SoftLabelClassifier(projection=a, probability=b, copies=c) for a, b, c in parts]
    models += [po.TunelessBiasedSVC(), po.BiasedSVC(cost_ratios=[10])]
    models += [po.ElkanNotoClassifier(estimator=po.WeightedLinearSVC())]
    tracemalloc.start()
    for model in models:
        model.fit(X, np.arange(1000) < 100).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # dense, X alone is 400 MB


def test_soft_labels_withstand_the_bias_that_elkan_noto_does_not():
    source = Loader(loader_path("gaussians")).load({}, {})
    rng = np.random.default_rng(0)
    design = SingleSample(labelling_rules()["distance"], share=0.2, draw=Draw(500, 500))
    rows, s, y = design.sample(source, rng)

    def accuracy(model):
        return (model.fit(source.X[rows], s).predict(source.X[rows]) == y).mean()

    assert accuracy(po.ElkanNotoClassifier(estimator=po.WeightedLinearSVC(), random_state=0)) < 0.75
    assert accuracy(po.SoftLabelClassifier(probability="scale", copies="single")) > 0.89
    assert accuracy(po.SoftLabelClassifier(projection="pca", probability="gmm")) > 0.89

import tracemalloc
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import gaussians
from scipy import sparse
from scipy.optimize import minimize_scalar
from sklearn.svm import LinearSVC

import posonly as po
from posonly.datasets._labelling import label
from posonly.datasets.sources import Loader, loader_path
from posonly.methods.svm._memberships import by_mixture, by_monte_carlo, by_scaling
from posonly.methods.svm._projections import principal_components, snob
from posonly.methods.svm._squared_hinge import SquaredHinge, _hessian_product, _line_search
from posonly.methods.svm.biased import follow_grid
from posonly.methods.svm.soft_label import single_copy
from posonly.methods.svm.tuneless import draft_costs, repaired_costs

FORMS = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


def liblinear(X, y, weights):
    model = LinearSVC(dual=False, tol=1e-10, max_iter=10_000).fit(X, y, sample_weight=weights)
    return np.append(model.coef_, model.intercept_)


@FORMS
@pytest.mark.parametrize("columns", [3, 250])
def test_the_solver_finds_liblinears_optimum(form, columns):
    X, _, y = gaussians(150, columns=columns, distance=2)
    positive, negative = np.random.default_rng(0).random((2, 150)) * [y + 0.1, 1.1 - y]
    expected = liblinear(
        np.vstack([X - 3] * 2), np.repeat([1, 0], 150), np.append(positive, negative)
    )
    assert_allclose(SquaredHinge(form(X - 3), 1e-10).solve(positive, negative), expected, atol=1e-6)


def test_the_kernels_agree_with_numpy():
    rng = np.random.default_rng(0)
    X = sparse.random_array((30, 8), density=0.3, format="csr", rng=rng)
    v, (z, shift), (a, b) = rng.normal(size=8), rng.normal(size=(2, 30)), rng.random((2, 30))
    rows = X.indptr.astype(np.uint64), X.indices.astype(np.uint32)
    assert_allclose(_hessian_product(*rows, X.data, a, v), v + X.T @ (a * (X @ v)))

    def objective(t):
        moved = z + t * shift
        return (
            -40 * t + t * t + a @ np.maximum(1 - moved, 0) ** 2 + b @ np.maximum(1 + moved, 0) ** 2
        )

    assert _line_search(-40.0, 2.0, z, shift, a, b) == pytest.approx(minimize_scalar(objective).x)


def test_warm_starts_end_where_cold_fits_do():
    X, s, _ = gaussians()
    costs, ratios = np.array([0.01, 0.1, 0.6]), np.array([2.0, 10, 50])
    for w, (cost, ratio) in zip(
        follow_grid(X, s == 1, costs, ratios), product(costs, ratios), strict=True
    ):
        assert_allclose(w, liblinear(X, s, np.where(s, cost * ratio, cost)), atol=0.02)


def test_the_biased_svm_takes_the_first_best_of_620_and_refits():
    X, s, _ = gaussians()
    model = po.BiasedSVC(random_state=0).fit(X, s)
    i, j = np.argwhere(model.grid_scores_ == model.grid_scores_.max())[0]
    assert model.grid_scores_.size == 620
    assert model.cost_unlabelled_ == pytest.approx(0.01 + 0.02 * i)
    assert model.cost_positive_ == pytest.approx(model.cost_unlabelled_ * 10 * (j + 1))
    expected = liblinear(X, s, np.where(s, model.cost_positive_, model.cost_unlabelled_))
    assert_allclose(model.coef_[0], expected[:2], atol=1e-3)


@FORMS
def test_snob_by_hand(form):
    # Weights: 2/3 for column 0; 0 for the positive and 1/4 for the negative part of column 1.
    X, labelled = form([[2.0, -1, 0], [1, 4, 0], [0, -3, 0], [0, 0, 0]]), np.arange(4) < 1
    assert_allclose(snob(X, labelled)[:, 0], [4 / 3 + 1 / 4, 2 / 3, 3 / 4, 0])
    assert_allclose(snob(X, labelled, mean=True)[:, 0], [19 / 36, 2 / 15, 1 / 4, 0])


def test_sparse_components_equal_dense_ones():
    X, s, _ = gaussians(columns=15)
    dense = principal_components(X, s == 1, 10)
    assert_allclose(principal_components(sparse.csr_array(X), s == 1, 10), dense, atol=1e-6)
    assert dense[s == 1, 0].mean() > 0


def test_scaling_and_single_copies_by_hand():
    assert by_scaling(np.array([[4.0], [1], [8], [-1]]), np.arange(4) < 1).tolist() == [
        1,
        0.25,
        1,
        0,
    ]
    assert_allclose(single_copy(np.array([0.9, 0.5, 0.2])), [[0.9, 0, 0], [0, 0.5, 0.8]])


def test_monte_carlo_is_the_limit_of_drawing():
    X, s, _ = gaussians(columns=1)
    rng = np.random.default_rng(0)
    known, other = (rng.normal(X[s == v].mean(), X[s == v].std(), 100_000) for v in (1, 0))
    below, above = (known < X[:20]).sum(axis=1), (other > X[:20]).sum(axis=1)
    assert_allclose(by_monte_carlo(X, s == 1)[:20], below / (below + above), atol=0.01)
    assert_allclose(by_monte_carlo(-X, s == 1), by_monte_carlo(X, s == 1))


def test_the_mixture_frees_hidden_positives():
    X, s, y = gaussians(distance=8)
    assert ((by_mixture(X, s == 1) > 0.5) == y).all()


def test_tuneless_costs_by_hand():
    assert draft_costs(10, 100, 25) == pytest.approx((1.5, 62.5 / 75))
    assert repaired_costs(10, 100, 25) == pytest.approx((400 / 130, 100 / 130))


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
    source, rng = Loader(loader_path("gaussians")).load({}, {}), np.random.default_rng(0)
    draw = {"positives": 500, "negatives": 500}
    rows, s, y = label(source, rng, rule="distance", share=0.2, bias=1, draw=draw)

    def accuracy(model):
        return (model.fit(source.X[rows], s).predict(source.X[rows]) == y).mean()

    assert accuracy(po.ElkanNotoClassifier(estimator=po.WeightedLinearSVC(), random_state=0)) < 0.75
    assert accuracy(po.SoftLabelClassifier(probability="scale", copies="single")) > 0.89
    assert accuracy(po.SoftLabelClassifier(projection="pca", probability="gmm")) > 0.89

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import gaussians
from reference_svm import liblinear
from scipy import sparse
from scipy.optimize import minimize_scalar

from posonly.methods.svm._squared_hinge import SquaredHinge, _hessian_product, _line_search
from posonly.methods.svm.biased import follow_grid

forms = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


@forms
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
    v = rng.normal(size=8)
    z, shift = rng.normal(size=(2, 30))
    a, b = rng.random((2, 30))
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
    costs = np.array([0.01, 0.1, 0.6])
    ratios = np.array([2.0, 10, 50])
    for w, (cost, ratio) in zip(
        follow_grid(X, s == 1, np.ones(400), costs, ratios), product(costs, ratios), strict=True
    ):
        assert_allclose(w, liblinear(X, s, np.where(s, cost * ratio, cost)), atol=0.02)

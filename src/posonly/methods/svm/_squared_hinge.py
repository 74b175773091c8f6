"""A linear SVM solver that can start warm, which liblinear cannot.

It minimises LinearSVC's objective, the intercept being a penalised weight on a column of ones:

    |w|^2 / 2 + sum_i positive_i max(0, 1 - z_i)^2 + negative_i max(0, 1 + z_i)^2,   z = X w
"""

import warnings
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.exceptions import ConvergenceWarning

from posonly._utils import kernel

_MAX_FACTORED_COLUMNS = 200  # beyond this, conjugate gradients beat forming the Hessian
_MAX_STEPS = 200


class SquaredHinge:
    """Newton's method with an exact line search, for any costs on one set of rows."""

    def __init__(self, X: Any, tol: float) -> None:
        ones = np.ones((X.shape[0], 1))
        self._sparse = sparse.issparse(X)
        if self._sparse:
            self._X = sparse.hstack([sparse.csr_array(X), sparse.csr_array(ones)], format="csr")
            self._X.sum_duplicates()
            self._rows = self._X.indptr.astype(np.uint64), self._X.indices.astype(np.uint32)
        else:
            self._X = np.hstack([X, ones])
        self._transposed = self._X.T
        self._squares = (self._X * self._X).T
        self._tol = tol

    def solve(
        self, positive: np.ndarray, negative: np.ndarray, start: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the weights, with the intercept last."""
        w = np.zeros(self._X.shape[1]) if start is None else start.copy()
        z = self._X @ w
        scale = np.linalg.norm(self._transposed @ (2 * (positive - negative)))
        if scale == 0:
            return np.zeros_like(w)
        enough = self._tol * scale
        for _ in range(_MAX_STEPS):
            pull, push = positive * (z < 1), negative * (z > -1)
            gradient = w + self._transposed @ (2 * (pull * (z - 1) + push * (z + 1)))
            size = np.linalg.norm(gradient)
            if size <= enough:
                return w
            step = self._newton_step(2 * (pull + push), gradient, max(0.7 * enough, 0.1 * size))
            shift = self._X @ step
            length = _line_search(w @ step, step @ step, z, shift, positive, negative)
            w += length * step
            z += length * shift
        warnings.warn("The SVM did not converge; scale the columns.", ConvergenceWarning, 2)
        return w

    def _newton_step(self, curvature: np.ndarray, gradient: np.ndarray, atol: float) -> np.ndarray:
        n = len(gradient)
        if n <= _MAX_FACTORED_COLUMNS:
            active = np.flatnonzero(curvature)
            rooted = self._X[active] * np.sqrt(curvature[active])[:, None]
            hessian = np.eye(n) + rooted.T @ rooted
            try:
                factor = linalg.cho_factor(hessian, check_finite=False)
                return linalg.cho_solve(factor, -gradient, check_finite=False)
            except linalg.LinAlgError:
                pass  # columns of very different scales; the iteration below copes

        def product(v: np.ndarray) -> np.ndarray:
            if self._sparse:
                return _hessian_product(*self._rows, self._X.data, curvature, v)
            return v + self._transposed @ (curvature * (self._X @ v))

        # Mostly the identity, as in liblinear: the full diagonal is worse on text.
        diagonal = 1 + 0.01 * (self._squares @ curvature)
        operator = LinearOperator((n, n), product, dtype=float)
        inverse = LinearOperator((n, n), lambda v: v / diagonal, dtype=float)
        return cg(operator, -gradient, rtol=0, atol=atol, maxiter=500, M=inverse)[0]


@kernel
def _hessian_product(
    starts: np.ndarray, columns: np.ndarray, data: np.ndarray, curvature: np.ndarray, v: np.ndarray
) -> np.ndarray:
    out = v.copy()
    for row in range(len(curvature)):
        if curvature[row] > 0:
            dot = 0.0
            for at in range(starts[row], starts[row + 1]):
                dot += data[at] * v[columns[at]]
            dot *= curvature[row]
            for at in range(starts[row], starts[row + 1]):
                out[columns[at]] += dot * data[at]
    return out


@kernel
def _line_search(
    along: float,
    squared: float,
    z: np.ndarray,
    shift: np.ndarray,
    positive: np.ndarray,
    negative: np.ndarray,
) -> float:
    """Find where the derivative along the step, which is piecewise linear, crosses 0."""
    length, low, high = 1.0, 0.0, np.inf
    for _ in range(60):
        slope, bend = along + length * squared, squared
        for row in range(len(z)):
            moved = z[row] + length * shift[row]
            pull, push = positive[row] * (moved < 1), negative[row] * (moved > -1)
            slope += 2 * shift[row] * (pull * (moved - 1) + push * (moved + 1))
            bend += 2 * shift[row] ** 2 * (pull + push)
        following = length - slope / bend
        if abs(following - length) <= 1e-6 * length:
            return following
        low, high = (length, high) if slope < 0 else (low, length)
        length = following if low < following < high else (low + high) / 2
    return length

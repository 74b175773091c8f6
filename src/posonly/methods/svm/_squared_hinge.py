"""A linear SVM solver that can start warm, which liblinear cannot.

It minimises LinearSVC's objective, the intercept being a penalised weight on a column of ones:

    |w|^2 / 2 + sum_i positive_i max(0, 1 - z_i)^2 + negative_i max(0, 1 + z_i)^2,   z = X w
"""

import warnings

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.exceptions import ConvergenceWarning

from posonly._utils import Matrix, kernel

TOLERANCE = 1e-5  # of the gradient, relative to that at zero; a tenth of LinearSVC's default

_MAX_FACTORED_COLUMNS = 200  # beyond this, conjugate gradients beat forming the Hessian

# Limits on the three loops, so that badly scaled columns cannot make a fit hang.
_MAX_NEWTON_STEPS = 200
_MAX_CG_ITERATIONS = 500
_MAX_LINE_ITERATIONS = 60

# A Newton step need not be exact. Conjugate gradients stop once they have cut the gradient to
# this share, or brought it safely within the tolerance.
_CG_REDUCTION = 0.1
_CG_SHARE_OF_TOLERANCE = 0.7

# The preconditioner is mostly the identity, as in liblinear: the full diagonal is worse on text.
_DIAGONAL_SHARE = 0.01

_LINE_TOLERANCE = 1e-6  # relative; the next Newton step mends what is left


class SquaredHinge:
    """Newton's method with an exact line search, for any costs on one set of rows."""

    def __init__(self, X: Matrix, tol: float) -> None:
        ones = np.ones((X.shape[0], 1))
        self._sparse = sparse.issparse(X)
        if self._sparse:
            self._X = sparse.hstack([sparse.csr_array(X), sparse.csr_array(ones)], format="csr")
            self._X.sum_duplicates()
            # Unsigned, so that the kernel need not check for negative indices.
            self._row_starts = self._X.indptr.astype(np.uint64)
            self._columns = self._X.indices.astype(np.uint32)
        else:
            self._X = np.hstack([X, ones])
        self._transposed = self._X.T
        self._squares = (self._X * self._X).T
        self._tol = tol

    def solve(
        self, positive: np.ndarray, negative: np.ndarray, start: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the weights, with the intercept last, for each row's cost as either class."""
        w = np.zeros(self._X.shape[1]) if start is None else start.copy()
        z = self._X @ w
        norm_at_zero = np.linalg.norm(self._transposed @ (2 * (positive - negative)))
        if norm_at_zero == 0:
            return np.zeros_like(w)
        small_enough = self._tol * norm_at_zero

        for _ in range(_MAX_NEWTON_STEPS):
            # A cost acts only on a row that falls short of its margin.
            pull = positive * (z < 1)
            push = negative * (z > -1)
            gradient = w + self._transposed @ (2 * (pull * (z - 1) + push * (z + 1)))
            norm = np.linalg.norm(gradient)
            if norm <= small_enough:
                return w
            residual = max(_CG_SHARE_OF_TOLERANCE * small_enough, _CG_REDUCTION * norm)
            step = self._newton_step(2 * (pull + push), gradient, float(residual))
            shift = self._X @ step
            length = _line_search(w @ step, step @ step, z, shift, positive, negative)
            w += length * step
            z += length * shift
        warnings.warn(
            "The SVM did not converge; scale the columns.", ConvergenceWarning, stacklevel=2
        )
        return w

    def _newton_step(
        self, curvature: np.ndarray, gradient: np.ndarray, residual: float
    ) -> np.ndarray:
        if len(gradient) <= _MAX_FACTORED_COLUMNS:
            try:
                return self._factored_step(curvature, gradient)
            except linalg.LinAlgError:
                pass  # columns of very different scales; the iteration copes
        return self._iterated_step(curvature, gradient, residual)

    def _factored_step(self, curvature: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        active = np.flatnonzero(curvature)
        rooted = self._X[active] * np.sqrt(curvature[active])[:, None]
        hessian = np.eye(len(gradient)) + rooted.T @ rooted
        factor = linalg.cho_factor(hessian, check_finite=False)
        return linalg.cho_solve(factor, -gradient, check_finite=False)

    def _iterated_step(
        self, curvature: np.ndarray, gradient: np.ndarray, residual: float
    ) -> np.ndarray:
        def times_hessian(v: np.ndarray) -> np.ndarray:
            if self._sparse:
                return _hessian_product(self._row_starts, self._columns, self._X.data, curvature, v)
            return v + self._transposed @ (curvature * (self._X @ v))

        shape = (len(gradient), len(gradient))
        diagonal = 1 + _DIAGONAL_SHARE * (self._squares @ curvature)
        hessian = LinearOperator(shape, times_hessian, dtype=float)
        preconditioner = LinearOperator(shape, lambda v: v / diagonal, dtype=float)
        step, _ = cg(
            hessian, -gradient, rtol=0, atol=residual, maxiter=_MAX_CG_ITERATIONS, M=preconditioner
        )
        return step


@kernel
def _hessian_product(
    starts: np.ndarray, columns: np.ndarray, data: np.ndarray, curvature: np.ndarray, v: np.ndarray
) -> np.ndarray:
    """Return v + X' diag(curvature) X v for a CSR matrix, in one pass over the active rows."""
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
    w_dot_step: float,
    step_dot_step: float,
    z: np.ndarray,
    shift: np.ndarray,
    positive: np.ndarray,
    negative: np.ndarray,
) -> float:
    """Find where the derivative along the step, which is piecewise linear, crosses 0.

    It is Newton's method again, with bisection whenever that would leave the bracket.
    """
    length = 1.0
    low = 0.0
    high = np.inf
    for _ in range(_MAX_LINE_ITERATIONS):
        slope = w_dot_step + length * step_dot_step
        bend = step_dot_step
        for row in range(len(z)):
            moved = z[row] + length * shift[row]
            pull = positive[row] * (moved < 1)
            push = negative[row] * (moved > -1)
            slope += 2 * shift[row] * (pull * (moved - 1) + push * (moved + 1))
            bend += 2 * shift[row] ** 2 * (pull + push)
        following = length - slope / bend
        if abs(following - length) <= _LINE_TOLERANCE * length:
            return following
        if slope < 0:
            low = length
        else:
            high = length
        length = following if low < following < high else (low + high) / 2
    return length

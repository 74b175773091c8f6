"""What the SVM's solver asks of its rows, and the answers for dense ones."""

from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg

MAX_FACTORED_COLUMNS = 200  # beyond this, conjugate gradients beat forming the Hessian
MAX_CG_ITERATIONS = 500  # so that badly scaled columns cannot make a fit hang
# The preconditioner is mostly the identity, as in liblinear: the full diagonal is worse on text.
DIAGONAL_SHARE = 0.003


class Design(Protocol):
    """The rows X, with a last column of ones."""

    shape: tuple[int, int]

    def times(self, weights: np.ndarray) -> np.ndarray: ...

    def transposed_times(self, by_row: np.ndarray) -> np.ndarray: ...

    def newton_step(
        self, curvature: np.ndarray, gradient: np.ndarray, residual: float
    ) -> np.ndarray:
        """Solve (I + X' diag(curvature) X) step = -gradient, to within `residual`."""


def factored_step(loss_hessian: np.ndarray, gradient: np.ndarray) -> np.ndarray | None:
    """Return None where columns of very different scales make it fail. The iteration copes."""
    _, step, failure = lapack.dposv(np.eye(len(gradient)) + loss_hessian, -gradient)
    return None if failure else step


class DenseDesign:
    def __init__(self, X: np.ndarray) -> None:
        self._X = np.hstack([X, np.ones((len(X), 1))])
        self.shape = (len(X), X.shape[1] + 1)

    def times(self, weights: np.ndarray) -> np.ndarray:
        return self._X @ weights

    def transposed_times(self, by_row: np.ndarray) -> np.ndarray:
        return by_row @ self._X

    def newton_step(
        self, curvature: np.ndarray, gradient: np.ndarray, residual: float
    ) -> np.ndarray:
        step = None
        if len(gradient) <= MAX_FACTORED_COLUMNS:
            active = np.flatnonzero(curvature)
            rooted = self._X.take(active, axis=0)
            rooted *= np.sqrt(curvature[active])[:, None]
            step = factored_step(rooted.T @ rooted, gradient)
        return self._iterated_step(curvature, gradient, residual) if step is None else step

    @cached_property
    def _squares(self) -> np.ndarray:
        return self._X**2

    def _iterated_step(
        self, curvature: np.ndarray, gradient: np.ndarray, residual: float
    ) -> np.ndarray:
        def times_hessian(v: np.ndarray) -> np.ndarray:
            return v + self.transposed_times(curvature * self.times(v))

        shape = (len(gradient), len(gradient))
        diagonal = 1 + DIAGONAL_SHARE * (curvature @ self._squares)
        hessian = LinearOperator(shape, times_hessian, dtype=float)
        preconditioner = LinearOperator(shape, lambda v: v / diagonal, dtype=float)
        step, _ = cg(
            hessian, -gradient, rtol=0, atol=residual, maxiter=MAX_CG_ITERATIONS, M=preconditioner
        )
        return step

"""Standardised columns and an intercept, and the way back to the user's units."""

import numpy as np
from scipy import sparse

from posonly._utils import Matrix
from posonly.preprocessing import Standardiser, StandardRows


def with_column(X: Matrix, column: np.ndarray) -> Matrix:
    if isinstance(X, np.ndarray):
        return np.column_stack([X, column])
    return sparse.hstack([X, sparse.csr_array(column[:, None])], format="csr")


class Design:
    """The rows of a linear model, whose `params` are the coefficients and then the intercept."""

    def __init__(self, X: Matrix, weights: np.ndarray) -> None:
        n_rows, n_columns = X.shape
        ones = np.ones(n_rows)
        if n_columns == 0:
            self._centre = self._scale = np.empty(0)
            self.rows = StandardRows(ones[:, None], np.zeros(1))
            return
        standardiser = Standardiser(X, weights)
        self._centre = standardiser.centre
        self._scale = standardiser.scale
        standard = standardiser.transform(X)
        self.rows = StandardRows(
            with_column(standard.values, ones), np.append(standard.offset, 0.0)
        )

    def in_user_units(self, params: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `coef_` and `intercept_`, of shapes (1, n_columns) and (1,)."""
        coef = params[None, :-1] / self._scale
        return coef, params[-1] - coef @ self._centre

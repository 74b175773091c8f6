"""The function D of Youngs, Shasha and Bonneau: rows to a few numbers, higher for positives."""

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA

from posonly._utils import Matrix

_MAX_COVARIANCE_COLUMNS = 200  # decomposing the covariance takes time cubic in the columns


def snob(X: Matrix, labelled: np.ndarray, *, mean: bool = False) -> np.ndarray:
    """Weight each column by the share of its total that lies in P, and sum over a row.

    A signed column counts as two, its positive and its negative part. Returns (n_rows, 1).
    """
    scores = np.zeros(X.shape[0])
    row_totals = np.zeros(X.shape[0])
    for signed in (X, -X):
        part = _positive_part(signed)
        column_weights = _ratio_or_zero(part.T @ labelled.astype(float), part.sum(axis=0))
        scores += part @ column_weights
        row_totals += part.sum(axis=1)
    if mean:
        scores = _ratio_or_zero(scores, row_totals)
    return scores[:, None]


def _positive_part(X: Matrix) -> Matrix:
    if sparse.issparse(X):
        return sparse.csr_array(X).maximum(0)
    return np.maximum(X, 0)


def _ratio_or_zero(amounts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return np.divide(amounts, totals, out=np.zeros(len(totals)), where=totals > 0)


def principal_components(X: Matrix, labelled: np.ndarray, n_components: int) -> np.ndarray:
    """Return the leading components, each signed so that P lies higher than U.

    Several components of no more columns than that are the columns themselves.
    """
    n_rows, n_columns = X.shape
    if n_columns <= n_components:
        dense = X @ np.eye(n_columns)
        scores = dense - dense.mean(axis=0)
    elif _is_constant(X):
        scores = np.zeros((n_rows, 1))
    else:
        # ARPACK centres sparse input implicitly; its start vector does not affect the result.
        iterative = sparse.issparse(X) or n_columns > _MAX_COVARIANCE_COLUMNS
        solver = "arpack" if iterative else "covariance_eigh"
        pca = PCA(min(n_components, n_rows - 1), svd_solver=solver, random_state=0)
        scores = pca.fit_transform(X)
    signs = np.where(scores[labelled].mean(axis=0) < 0, -1, 1)
    return scores * signs


def _is_constant(X: Matrix) -> bool:
    ranges = X.max(axis=0) - X.min(axis=0)
    return abs(ranges).max() == 0

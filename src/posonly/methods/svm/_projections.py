"""The function D of Youngs, Shasha and Bonneau: rows to a few numbers, higher for positives."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA


def snob(X: Any, labelled: np.ndarray, *, mean: bool = False) -> np.ndarray:
    """Weight each column by the share of its total that lies in P, and sum over a row.

    A signed column counts as two, its positive and its negative part. Returns (n_rows, 1).
    """
    score, size = np.zeros(X.shape[0]), np.zeros(X.shape[0])
    for side in (X, -X):
        part = sparse.csr_array(side).maximum(0) if sparse.issparse(X) else np.maximum(side, 0)
        total = part.sum(axis=0)
        in_known = part.T @ labelled.astype(float)
        score += part @ np.divide(in_known, total, out=np.zeros(len(total)), where=total > 0)
        size += part.sum(axis=1)
    if mean:
        score = np.divide(score, size, out=np.zeros(len(size)), where=size > 0)
    return score[:, None]


def principal_components(X: Any, labelled: np.ndarray, n_components: int) -> np.ndarray:
    """Return the leading components, each signed so that P lies higher than U.

    Several components of no more columns than that are the columns themselves.
    """
    if X.shape[1] <= n_components:
        scores = X @ np.eye(X.shape[1])
        scores = scores - scores.mean(axis=0)
    elif abs(X.max(axis=0) - X.min(axis=0)).max() == 0:
        scores = np.zeros((X.shape[0], 1))
    else:
        # ARPACK centres sparse input implicitly; its start vector does not affect the result.
        solver = "arpack" if sparse.issparse(X) or X.shape[1] > 200 else "covariance_eigh"
        count = min(n_components, X.shape[0] - 1)
        scores = PCA(count, svd_solver=solver, random_state=0).fit_transform(X)
    return scores * np.where(scores[labelled].mean(axis=0) < 0, -1, 1)

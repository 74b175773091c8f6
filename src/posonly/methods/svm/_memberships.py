"""Three ways from a projection of shape (n_rows, k) to each row's probability of being positive."""

import warnings

import numpy as np
from scipy.special import expit, log_ndtr
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture


def by_scaling(projected: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Divide by the highest value in P."""
    values = projected[:, 0]
    top = values[labelled].max()
    return np.clip(values / top, 0, 1) if top > 0 else np.zeros(len(values))


def by_monte_carlo(projected: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """The exact limit of A / (A + B): draws of P's Gaussian below a row, and of U's above it."""
    values = projected[:, 0]
    if values[labelled].mean() < values[~labelled].mean():
        values = -values
    floor = 1e-6 * values.std() or 1.0
    known, unlabelled = (
        (values - values[side].mean()) / max(values[side].std(), floor)
        for side in (labelled, ~labelled)
    )
    return expit(log_ndtr(known) - log_ndtr(-unlabelled))


def by_mixture(projected: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """The posterior of the Gaussian started from P, after free EM over all rows."""
    ridge = 1e-6 * projected.var(axis=0).mean() or 1.0
    sides = [projected[labelled], projected[~labelled]]
    covariances = [np.cov(side.T, bias=True) + ridge * np.eye(side.shape[1]) for side in sides]
    precisions = np.linalg.inv(np.array(covariances))
    mixture = GaussianMixture(
        2,
        tol=1e-6,
        max_iter=100,
        reg_covar=ridge,
        weights_init=[labelled.mean(), 1 - labelled.mean()],
        means_init=[side.mean(axis=0) for side in sides],
        precisions_init=(precisions + precisions.transpose(0, 2, 1)) / 2,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the limit is part of the method
        return mixture.fit(projected).predict_proba(projected)[:, 0]


MEMBERSHIPS = {"scale": by_scaling, "mc": by_monte_carlo, "gmm": by_mixture}

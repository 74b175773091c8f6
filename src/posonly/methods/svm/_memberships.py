"""Three ways from a projection of shape (n_rows, k) to each row's probability of being positive."""

import warnings

import numpy as np
from scipy.special import expit, log_ndtr
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

# Floors on a Gaussian's spread, relative to that of all rows, for a P or U of equal values.
_LEAST_DEVIATION = 1e-6
_LEAST_VARIANCE = 1e-6

# EM stops at this gain in mean log likelihood, or after this many iterations. Stopping sooner
# is quicker, and leaves the two Gaussians nearer to P and U, where they start.
_EM_TOLERANCE = 1e-6
_MAX_EM_ITERATIONS = 100


def by_scaling(projected: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Divide by the highest value in P."""
    values = projected[:, 0]
    top = values[labelled].max()
    if top > 0:
        return np.clip(values / top, 0, 1)
    return np.zeros(len(values))


def by_monte_carlo(projected: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """The exact limit of A / (A + B): draws of P's Gaussian below a row, and of U's above it."""
    values = projected[:, 0]
    if values[labelled].mean() < values[~labelled].mean():
        values = -values
    floor = _LEAST_DEVIATION * values.std() or 1.0

    def standardised_by(sample: np.ndarray) -> np.ndarray:
        return (values - sample.mean()) / max(sample.std(), floor)

    log_known_below = log_ndtr(standardised_by(values[labelled]))
    log_unlabelled_above = log_ndtr(-standardised_by(values[~labelled]))
    return expit(log_known_below - log_unlabelled_above)


def by_mixture(projected: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """The posterior of the Gaussian started from P, after free EM over all rows."""
    ridge = _LEAST_VARIANCE * projected.var(axis=0).mean() or 1.0
    sides = [projected[labelled], projected[~labelled]]
    covariances = [np.cov(side.T, bias=True) + ridge * np.eye(side.shape[1]) for side in sides]
    precisions = np.linalg.inv(np.array(covariances))
    symmetric = (precisions + precisions.transpose(0, 2, 1)) / 2  # despite rounding
    mixture = GaussianMixture(
        n_components=2,
        tol=_EM_TOLERANCE,
        max_iter=_MAX_EM_ITERATIONS,
        reg_covar=ridge,
        weights_init=[labelled.mean(), 1 - labelled.mean()],
        means_init=[side.mean(axis=0) for side in sides],
        precisions_init=symmetric,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the limit is part of the method
        mixture.fit(projected)
    return mixture.predict_proba(projected)[:, 0]


MEMBERSHIPS = {"scale": by_scaling, "mc": by_monte_carlo, "gmm": by_mixture}

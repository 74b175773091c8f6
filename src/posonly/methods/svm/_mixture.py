"""Each row's probability of being positive, from a mixture of two Gaussians."""

import warnings

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from posonly.preprocessing import weighted_variance

# A floor on a Gaussian's variance, relative to that of all rows, for a P or U of equal values.
_LEAST_VARIANCE = 1e-6
_LEAST_SHARE = 1e-30  # of each row in each Gaussian, so that one that loses all rows has a mean

# EM stops at this gain in mean log likelihood, or after this many iterations. Stopping sooner
# is quicker, and leaves the two Gaussians nearer to P and U, where they start.
_EM_TOLERANCE = 1e-6
_MAX_EM_ITERATIONS = 100


def by_mixture(projected: np.ndarray, labelled: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The posterior of the Gaussian started from P, after free EM over all rows."""
    ridge = _LEAST_VARIANCE * weighted_variance(projected, weights).mean() or 1.0
    if np.ptp(weights) > 0:  # scikit-learn's mixture takes no weights
        return _weighted_em(projected, labelled, weights / weights.sum(), ridge)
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


def _weighted_em(
    projected: np.ndarray, labelled: np.ndarray, shares: np.ndarray, ridge: float
) -> np.ndarray:
    """The same start, steps and end as above. `shares` are the weights, summing to 1."""
    posteriors = np.array([labelled, ~labelled], dtype=float)
    posteriors, likelihood = _em_step(projected, posteriors, shares, ridge)
    previous = -np.inf
    for _ in range(_MAX_EM_ITERATIONS):
        converged = abs(likelihood - previous) < _EM_TOLERANCE
        previous = likelihood
        posteriors, likelihood = _em_step(projected, posteriors, shares, ridge)
        if converged:
            break
    return posteriors[0]


def _em_step(
    projected: np.ndarray, posteriors: np.ndarray, shares: np.ndarray, ridge: float
) -> tuple[np.ndarray, float]:
    """Fit both Gaussians; return the new (2, n_rows) posteriors and the mean log likelihood."""
    log_joint = np.array([_log_joint(projected, shares * own, ridge) for own in posteriors])
    log_density = np.logaddexp(*log_joint)
    return np.exp(log_joint - log_density), float(shares @ log_density)


def _log_joint(projected: np.ndarray, shares: np.ndarray, ridge: float) -> np.ndarray:
    """Fit one Gaussian, and return the log of its mass times its density, up to a constant."""
    shares = np.maximum(shares, _LEAST_SHARE)
    mass = shares.sum()
    centred = projected - shares @ projected / mass
    covariance = (centred.T * shares) @ centred / mass + ridge * np.eye(projected.shape[1])
    factor = np.linalg.cholesky(covariance)
    whitened = solve_triangular(factor, centred.T, lower=True)
    return np.log(mass) - np.log(factor.diagonal()).sum() - (whitened**2).sum(axis=0) / 2

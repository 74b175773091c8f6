"""Turn an SVM's margins into log odds."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit


def _cross_entropy(log_odds: np.ndarray, target: np.ndarray) -> float:
    return float(np.mean(np.logaddexp(0, log_odds) - target * log_odds))


def platt_scale(margins: np.ndarray, positive: np.ndarray) -> tuple[float, float]:
    """Return Platt's slope and intercept.

    His targets stop short of 0 and 1, so the fit is finite even when the classes separate.
    """
    n_positive, n_negative = np.count_nonzero(positive), np.count_nonzero(~positive)
    target = np.where(positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    centre, spread = margins.mean(), margins.std() or 1.0
    design = np.column_stack([(margins - centre) / spread, np.ones(len(margins))])

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = design @ line
        return _cross_entropy(log_odds, target), (expit(log_odds) - target) @ design / len(target)

    slope, intercept = minimize(loss, np.zeros(2), jac=True, tol=1e-7).x
    return float(slope / spread), float(intercept - slope * centre / spread)


def margin_slope(margins: np.ndarray, soft_labels: np.ndarray) -> float:
    """Return the slope that fits the soft labels best. It is positive, so no call changes."""
    best = minimize_scalar(
        lambda log_slope: _cross_entropy(np.exp(log_slope) * margins, soft_labels),
        bounds=(-3, 3),
        options={"xatol": 1e-2},
    )
    return float(np.exp(best.x))

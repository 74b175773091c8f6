"""The share of positives in each band of the ranking, given some checks in each.

A band's log odds are those that the model expects, times a slope, plus a shift, plus a part of
its own. All three are learnt from the checks. So neighbouring bands lend each other evidence,
which narrows the interval, and yet the model's own figures may be wrong by any amount.
"""

import numpy as np
from scipy.special import expit, log_expit, logit, logsumexp, softmax

# The model's odds may well be off sixfold, as under biased labels, and its slope by nearly half.
_SPREAD_OF_SHIFT = 1.8
_SPREAD_OF_SLOPE = 0.45

# Each unknown is a grid of values, with the log of the belief in each before any check.
_SHIFTS = np.linspace(-4.2, 4.2, 15)
_SHIFT_BELIEFS = -((_SHIFTS / _SPREAD_OF_SHIFT) ** 2) / 2
_SLOPES = np.linspace(0, 2, 9)
_SLOPE_BELIEFS = -(((_SLOPES - 1) / _SPREAD_OF_SLOPE) ** 2) / 2
_SPREADS = np.array([0.35, 0.8, 2.0])  # of the bands' own parts
_SPREAD_BELIEFS = np.log([0.6, 0.3, 0.1])
_LOG_ODDS, _STEP = np.linspace(-12, 8, 101, retstep=True)

_LEAST_EXPECTED = 0.002  # a model is not believed where it is surer than this, of either class
_MOST_EXPECTED = 0.95


def draw_rates(
    n_checked: np.ndarray,
    n_confirmed: np.ndarray,
    expected: np.ndarray,
    n_draws: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return (n_draws, n_bands) from the posterior. The counts need not be whole."""
    shifts, slopes, spreads = _all_combinations(_SHIFTS, _SLOPES, _SPREADS)
    beliefs = sum(_all_combinations(_SHIFT_BELIEFS, _SLOPE_BELIEFS, _SPREAD_BELIEFS))
    expected_log_odds = logit(np.clip(expected, _LEAST_EXPECTED, _MOST_EXPECTED))
    centres = shifts[:, None] + slopes[:, None] * expected_log_odds

    # The axes are the combination, the band and the band's log odds.
    log_prior = -(((_LOG_ODDS - centres[..., None]) / spreads[:, None, None]) ** 2) / 2
    log_prior -= logsumexp(log_prior, axis=2, keepdims=True)
    log_likelihood = np.outer(n_confirmed, log_expit(_LOG_ODDS))
    log_likelihood += np.outer(n_checked - n_confirmed, log_expit(-_LOG_ODDS))
    log_joint = log_prior + log_likelihood

    posterior = softmax(beliefs + logsumexp(log_joint, axis=2).sum(axis=1))
    drawn = rng.choice(len(posterior), n_draws, p=posterior)
    below = np.cumsum(softmax(log_joint, axis=2), axis=2)[drawn, :, :-1]
    places = (below < rng.random((n_draws, len(expected), 1))).sum(axis=2)
    return expit(_LOG_ODDS[places] + _STEP * rng.uniform(-0.5, 0.5, places.shape))


def _all_combinations(*axes: np.ndarray) -> list[np.ndarray]:
    return [grid.ravel() for grid in np.meshgrid(*axes, indexing="ij")]

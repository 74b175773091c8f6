"""Weights for several learners' out-of-fold scores, from P and U alone."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from posonly.metrics._best_bin import best_bin

_TOWARDS_EQUAL = 0.3
_TOWARDS_ZERO = 0.02
_TOWARDS_BEST_BIN = 4.0


def blend_weights(scores: np.ndarray, labelled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return weights of at least 0 that sum to 1, for standardised (n_rows, n_learners) scores.

    They maximise the likelihood of `_calibration`, with a sigmoid over the weighted sum.
    """
    n = scores.shape[1]
    start = logit(np.clip(best_bin(scores.mean(axis=1), labelled)[0], 0.02, 0.95))
    # The scarcer side limits what can be learnt, so much more of the other only costs time.
    sides = [rng.permutation(np.flatnonzero(side)) for side in (labelled, ~labelled)]
    most = min(1000 + min(map(len, sides)), 20_000)
    known, unlabelled = (side[:most] for side in sides)
    design = np.vstack(
        [scores[np.append(known, unlabelled)].T, np.ones(len(known) + len(unlabelled))]
    )

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights, prior, shift = values[:n], expit(values[-1]), values[-1] - start
        f = expit(np.maximum(values[:-1] @ design, -200))
        odds = f * (len(known) / len(unlabelled) / prior)
        residual = odds / (1 + odds)
        residual[: len(known)] -= 1
        total, uneven = weights.sum(), weights - weights.mean()
        penalty = _TOWARDS_EQUAL * uneven @ uneven + _TOWARDS_ZERO * total**2
        value = np.log1p(odds).sum() - np.log(odds[: len(known)]).sum()
        gradient = np.append(design @ (residual * (1 - f)), -residual.sum() * (1 - prior))
        gradient[:n] += _TOWARDS_EQUAL * uneven + _TOWARDS_ZERO * total
        gradient[-1] += _TOWARDS_BEST_BIN * shift
        return value + (penalty + _TOWARDS_BEST_BIN * shift**2) / 2, gradient

    best = minimize(
        loss,
        np.append(np.full(n, 3 / n), [start, start]),
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, None)] * n + [(-30, 30), (-7, 4.6)],
        options={"ftol": 1e-6},
    )
    weights = best.x[:n] + 0.02  # never all 0, even when the labels show no signal
    return weights / weights.sum()

"""Weights for several learners' out-of-fold scores, from P and U alone."""

import numpy as np
from scipy.special import expit, logit

from posonly.prior import best_bin

_TOWARDS_EQUAL = 0.3
_TOWARDS_ZERO = 0.02
_TOWARDS_BEST_BIN = 4.0


class BlendLoss:
    """The negative log likelihood of `_calibration`, with a sigmoid over a weighted sum.

    The parameters are the weights, an intercept and the prior's logit.
    """

    def __init__(self, known: np.ndarray, unlabelled: np.ndarray, prior: float) -> None:
        n = known.shape[1]
        self._n_known, self._ratio = len(known), len(known) / len(unlabelled)
        self._design = np.ones((n + 2, len(known) + len(unlabelled)))
        self._design[:n] = np.vstack([known, unlabelled]).T
        self._centre = np.append(np.zeros(n + 1), logit(prior))
        self._penalty = np.diag(np.append(np.full(n, _TOWARDS_EQUAL), [1e-3, _TOWARDS_BEST_BIN]))
        self._penalty[:n, :n] += _TOWARDS_ZERO - _TOWARDS_EQUAL / n

    def __call__(self, values: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Return the loss, its gradient and its Fisher information."""
        prior = expit(max(values[-1], -30))
        f = expit(np.maximum(values[:-1] @ self._design[:-1], -200))
        odds = f * (self._ratio / prior)
        slopes = self._design * (1 - f)  # of the log odds of being labelled
        slopes[-1] = prior - 1
        g = odds / (1 + odds)
        information = (slopes * (g * (1 - g))) @ slopes.T + self._penalty
        g[: self._n_known] -= 1
        pull = self._penalty @ (values - self._centre)
        loss = np.log1p(odds).sum() - np.log(odds[: self._n_known]).sum()
        return loss + pull @ (values - self._centre) / 2, slopes @ g + pull, information


def blend_weights(scores: np.ndarray, labelled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return weights of at least 0 that sum to 1, for standardised (n_rows, n_learners) scores."""
    n = scores.shape[1]
    prior = float(np.clip(best_bin(scores.mean(axis=1), labelled)[0], 0.02, 0.95))
    # The scarcer side limits what can be learnt, so much more of the other only costs time.
    known, unlabelled = (rng.permutation(np.flatnonzero(side)) for side in (labelled, ~labelled))
    most = min(1000 + min(len(known), len(unlabelled)), 20_000)
    evaluate = BlendLoss(scores[known[:most]], scores[unlabelled[:most]], prior)
    values = np.append(np.full(n, 3 / n), [logit(prior)] * 2)
    lowest = np.append(np.zeros(n), [-np.inf] * 2)
    loss, gradient, information = evaluate(values)
    # Projected Fisher scoring: a third of the time of L-BFGS-B, which a whole grid notices.
    for _ in range(20):
        free = (values > lowest) | (gradient < 0)
        step = np.zeros(n + 2)
        step[free] = np.linalg.solve(information[free][:, free], -gradient[free])
        for length in 0.4 ** np.arange(6):
            trial = np.maximum(values + length * step, lowest)
            if (outcome := evaluate(trial))[0] < loss:
                break
        else:
            break
        gain, values, (loss, gradient, information) = loss - outcome[0], trial, outcome
        if gain < 0.01:
            break
    weights = values[:n] + 0.02  # never all 0, even when the labels show no signal
    return weights / weights.sum()

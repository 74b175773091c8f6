"""The risk of a score, estimated from P and U, and its derivative by each row's score.

Here `positive` is each row's weight in P, summing to the prior, and `unlabelled` its weight in U,
summing to 1.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

LOSSES = ("sigmoid", "logistic")


class Losses(NamedTuple):
    """For each row."""

    if_positive: np.ndarray
    if_negative: np.ndarray


def losses(scores: np.ndarray, loss: str) -> Losses:
    if loss == "sigmoid":
        return Losses(expit(-scores), expit(scores))
    return Losses(np.logaddexp(0, -scores), np.logaddexp(0, scores))


def slopes(scores: np.ndarray, loss: str) -> Losses:
    """Return the derivatives of `losses` by the score."""
    return _slopes_at(expit(scores), loss)


def _slopes_at(chance: np.ndarray, loss: str) -> Losses:
    if loss == "sigmoid":
        steepness = chance * (1 - chance)
        return Losses(-steepness, steepness)
    return Losses(chance - 1, chance)


class Risk(NamedTuple):
    of_positives: float
    of_negatives: float  # U's loss as negatives less the positives' part, so it may fall below 0


def risk(scores: np.ndarray, positive: np.ndarray, unlabelled: np.ndarray, loss: str) -> Risk:
    if_positive, if_negative = losses(scores, loss)
    return Risk(positive @ if_positive, (unlabelled - positive) @ if_negative)


def unbiased_slopes(
    scores: np.ndarray, positive: np.ndarray, unlabelled: np.ndarray, loss: str
) -> np.ndarray:
    """uPU descends the sum of both parts."""
    if_positive, if_negative = slopes(scores, loss)
    return positive * if_positive + (unlabelled - positive) * if_negative


def non_negative_slopes(
    scores: np.ndarray, positive: np.ndarray, unlabelled: np.ndarray, loss: str
) -> np.ndarray:
    """nnPU does too, unless the batch's negative part is below 0. Then it only raises that."""
    chance = expit(scores)  # most of the cost, so it is computed once
    loss_if_negative = chance if loss == "sigmoid" else losses(scores, loss).if_negative
    if_positive, if_negative = _slopes_at(chance, loss)
    negative = unlabelled - positive
    if negative @ loss_if_negative >= 0:
        return positive * if_positive + negative * if_negative
    return -negative * if_negative


def supervised_slopes(scores: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
    """For the log loss with U, or a part of it, taken as negative."""
    if_positive, if_negative = slopes(scores, "logistic")
    return positive * if_positive + negative * if_negative

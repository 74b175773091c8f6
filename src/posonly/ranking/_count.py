"""How many positives are hidden, and how good a cut is, by what the method and its scores say."""

from dataclasses import dataclass

import numpy as np

from posonly.metrics import estimated_precision, estimated_recall
from posonly.prior import estimate_prior


@dataclass(frozen=True)
class Count:
    prior: float
    interval: tuple[float, float]  # that the scores allow, if labelling is random
    method: str | None = None  # that estimated it; None if it was given, or comes from the scores
    allows_for_bias: bool = False  # then that interval does not apply


def count_from_scores(s: np.ndarray, probability: np.ndarray, given: float | None) -> Count:
    if given is not None:
        return Count(given, (given, given))
    estimate = estimate_prior(s, probability)
    return Count(estimate.prior, estimate.interval)


def precision_and_recall(
    count: Count, labelled: np.ndarray, probability: np.ndarray, called: np.ndarray
) -> tuple[float, float]:
    """Estimate those of the calls, among the unlabelled rows."""
    if not count.allows_for_bias:
        precision = estimated_precision(labelled, called, prior=count.prior)
        return precision, estimated_recall(labelled, called)
    # The known positives do not stand for the hidden ones, so only the probabilities can tell.
    found = probability[called & ~labelled]
    return found.sum() / max(len(found), 1), found.sum() / probability[~labelled].sum()


def expected_curve(probability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the precision and recall that the probabilities imply, from the top row down."""
    found = np.cumsum(np.sort(probability)[::-1])
    return found / np.arange(1, len(found) + 1), found / found[-1]

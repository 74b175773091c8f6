"""U as a mixture of positives and negatives."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Mixture:
    """The prior, and the chance that an unlabelled row is positive, by its score."""

    prior: float
    knots: np.ndarray  # scores, rising
    knot_probabilities: np.ndarray

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.knots, self.knot_probabilities)


def prior_from_label_frequency(c: float, labelled: np.ndarray, weights: np.ndarray) -> float:
    """If a share c of the positives is known, each stands beside (1 - c) / c hidden ones."""
    hidden = weights[labelled].sum() * (1 - c) / c
    return float(np.clip(hidden / weights[~labelled].sum(), 0, 1))

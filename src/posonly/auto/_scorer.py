"""What the automatic classifier asks of its mode: `Ensemble`, or `SoftLabelScorer`."""

from typing import Protocol

import numpy as np

from posonly._utils import Rows
from posonly.prior import Calibration


class Scorer(Protocol):
    """Gives each row one score, higher for positives, and says what a score means.

    The rows' weights come on no particular scale.
    """

    weights: dict[str, float]  # after `fit`, each learner's share of the score

    def fit(
        self, X: Rows, labelled: np.ndarray, weights: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Learn, and return a score for each of these rows from models that did not see it."""

    def score(self, X: Rows) -> np.ndarray:
        """Score new rows, on the same scale."""

    def calibrate(
        self, scores: np.ndarray, labelled: np.ndarray, weights: np.ndarray, prior: float | None
    ) -> Calibration:
        """Map the training rows' scores to log odds, estimating the prior unless it is given."""

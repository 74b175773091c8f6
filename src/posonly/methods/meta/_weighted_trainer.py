"""A trainer for rows that each stand for several."""

import numpy as np

from posonly.methods.meta._learner import Model, Trainer


def with_weights(trainer: Trainer, weights: np.ndarray) -> Trainer:
    """Return a trainer that multiplies what a row has of each class by the row's own weight."""
    if (weights == 1).all():  # the trainer may have a quicker way for classes that sum to 1
        return trainer
    return _WeightedTrainer(trainer, weights)


class _WeightedTrainer:
    def __init__(self, trainer: Trainer, weights: np.ndarray) -> None:
        self._trainer = trainer
        self._weights = weights

    def fit(self, positive: np.ndarray, negative: np.ndarray | None = None) -> Model:
        if negative is None:
            negative = 1.0 - positive
        return self._trainer.fit(self._weights * positive, self._weights * negative)

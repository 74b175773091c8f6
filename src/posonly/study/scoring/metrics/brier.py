"""The mean squared gap between the probability of being positive and the true class."""

import numpy as np


def metric(y_true: np.ndarray, probabilities: np.ndarray) -> float:
    return float(np.mean((probabilities - y_true) ** 2))

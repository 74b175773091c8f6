"""The positives that the data's publisher left unlabelled."""

import numpy as np


def weights(given: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return ~given

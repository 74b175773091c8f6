"""The positives that the data's publisher labelled."""

import numpy as np


def weights(given: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return given

"""Weights that rise with a positive's rank, whatever the scale of its values."""

import numpy as np
import pandas as pd
from scipy.special import expit

MIDDLE = 0.5
STEEPNESS = 8  # about the middle, the last rank then weighs 55 times the first


def rising_with_rank(values: np.ndarray, steepness: float, midpoint: float) -> np.ndarray:
    """Ranks run from 0 to 1. Ties share their mean rank, and a missing value has the middle one."""
    places = pd.Series(values).rank() - 1
    ranks = (places / (places.count() - 1)).fillna(MIDDLE)
    return expit(steepness * (ranks.to_numpy() - midpoint))

"""The first estimator of Elkan and Noto 2008."""

import numpy as np
from sklearn.isotonic import IsotonicRegression

from posonly.prior._mixture import prior_from_label_frequency


def elkan_noto_e1(scores: np.ndarray, labelled: np.ndarray, weights: np.ndarray) -> float:
    """The label frequency is the mean, over P, of the chance of being labelled.

    That chance is calibrated here from out-of-fold scores, so only their order matters.
    """
    chance = IsotonicRegression().fit_transform(scores, labelled, sample_weight=weights)
    c = np.average(chance[labelled], weights=weights[labelled])
    return prior_from_label_frequency(c, labelled, weights)

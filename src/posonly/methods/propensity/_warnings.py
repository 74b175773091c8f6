"""Two ways in which a prior that rests on the logistic shape goes wrong without a sign."""

import warnings

import numpy as np

_LEAST_MEAN_WEIGHT = 0.2  # below, the penalty is over five times as strong as it was meant to be
_CALLER_OF_FIT = 4  # frames up


def warn_of_light_weights(weights: np.ndarray) -> None:
    if weights.mean() < _LEAST_MEAN_WEIGHT:
        warnings.warn(
            f"The weights average {weights.mean():.2g}. Each counts as that many rows, so the "
            "penalty may outweigh the data and distort the prior; divide them by their mean.",
            stacklevel=_CALLER_OF_FIT,
        )


def warn_of_many_columns(n_columns: int, labelled: np.ndarray) -> None:
    if n_columns > labelled.sum():
        warnings.warn(
            "There are more columns than known positives, so the model can learn the labels by "
            "heart, and may find far too few hidden positives.",
            stacklevel=_CALLER_OF_FIT,
        )

"""Score the table of `--score`, and count its own positives.

Its rows are taken to be a mixture of rows like the unlabelled ones and rows like the known
positives. The mean probability in each of the three says how much of each, and a share of the
known positives below 0 means fewer positives than among the unlabelled rows.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from posonly.auto import Assessment, choose_threshold, expected_curve
from posonly.methods.mixture import within_half_a_row
from posonly.prior import Labels

_ERRORS_OF_INTERVAL = 2.0
# The scores are moved only for a share that is clearly another, in a table large enough to tell.
_ERRORS_OF_A_CHANGE = 3.0
_FEWEST_ROWS_FOR_A_CHANGE = 30


@dataclass(frozen=True)
class FurtherResult:
    scores: np.ndarray
    probability: np.ndarray  # their mean is the estimate
    called: np.ndarray
    interval: tuple[float, float]  # for the share of positives
    is_moved: bool  # to a share of positives other than that of the unlabelled rows


class _Mean(NamedTuple):
    value: float
    variance: float  # of that value


def assess_further(assessment: Assessment, scores: np.ndarray) -> FurtherResult:
    calibration = assessment.calibration
    probability = expit(calibration.log_odds(scores))
    ratio, error = _ratio_of_negatives(assessment, probability)
    called = scores > assessment.threshold

    is_long_enough = len(scores) >= _FEWEST_ROWS_FOR_A_CHANGE
    is_moved = is_long_enough and abs(ratio - 1) > _ERRORS_OF_A_CHANGE * error
    if is_moved:
        prior = within_half_a_row(1 - ratio * (1 - calibration.prior), len(scores))
        unlabelled = Labels.of(np.zeros(len(scores), dtype=bool))
        probability = expit(calibration.moved_to(prior, scores, unlabelled).log_odds(scores))
        curve = expected_curve(scores, probability, unlabelled.weights)
        called = scores > choose_threshold(curve, assessment.goal)

    lowest_prior, highest_prior = calibration.interval
    low = 1 - (ratio + _ERRORS_OF_INTERVAL * error) * (1 - lowest_prior)
    high = 1 - (ratio - _ERRORS_OF_INTERVAL * error) * (1 - highest_prior)
    estimate = float(probability.mean())
    interval = (float(np.clip(low, 0, estimate)), float(np.clip(high, estimate, 1)))
    if not np.isfinite(error):
        interval = (0.0, 1.0)
    return FurtherResult(scores, probability, called, interval, bool(is_moved))


def _ratio_of_negatives(assessment: Assessment, probability: np.ndarray) -> tuple[float, float]:
    """Return their share in the new table over that in U, and its standard error."""
    labels = assessment.labels
    known, unlabelled = (
        _mean(assessment.expected[side], labels.evidence[side].sum())
        for side in (labels.labelled, ~labels.labelled)
    )
    gap = known.value - unlabelled.value
    if gap <= _ERRORS_OF_A_CHANGE * np.sqrt(known.variance + unlabelled.variance):
        return 1.0, np.inf
    # A few rows may be alike by chance, so they are taken to vary at least as U's do.
    least_variance = assessment.expected[~labels.labelled].var()
    new = _Mean(probability.mean(), max(probability.var(), least_variance) / len(probability))
    ratio = (known.value - new.value) / gap
    variance = (1 - ratio) ** 2 * known.variance + ratio**2 * unlabelled.variance + new.variance
    return ratio, float(np.sqrt(variance) / gap)


def _mean(values: np.ndarray, n_entities: float) -> _Mean:
    return _Mean(float(values.mean()), float(values.var() / n_entities))

"""Score the table of `--score`, and count its own positives.

Positives and negatives are each taken to look as they did. The mean probability then lies on a line
with the share of positives: through its value for U, and through that for positives alone.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from posonly.auto import choose_threshold, expected_curve
from posonly.methods.mixture import within_half_a_row
from posonly.preprocessing import weighted_deviation
from posonly.prior import Labels
from posonly.ranking._ranking import Ranking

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


def assess_further(ranking: Ranking, scores: np.ndarray) -> FurtherResult:
    assessment = ranking.assessment
    calibration = assessment.calibration
    probability = expit(calibration.log_odds(scores))
    ratio, error = _ratio_of_negatives(ranking, probability)
    called = scores > assessment.threshold

    is_long_enough = len(scores) >= _FEWEST_ROWS_FOR_A_CHANGE
    is_moved = is_long_enough and abs(ratio - 1) > _ERRORS_OF_A_CHANGE * error
    if is_moved:
        prior = within_half_a_row(1 - ratio * (1 - calibration.prior), len(scores))
        unlabelled = Labels.of(np.zeros(len(scores), dtype=bool))
        probability = expit(calibration.moved_to(prior, scores, unlabelled).log_odds(scores))
        curve = expected_curve(scores, probability, unlabelled.weights)
        called = scores > choose_threshold(curve, ranking.asked or assessment.goal)

    lowest_prior, highest_prior = calibration.interval
    low = 1 - (ratio + _ERRORS_OF_INTERVAL * error) * (1 - lowest_prior)
    high = 1 - (ratio - _ERRORS_OF_INTERVAL * error) * (1 - highest_prior)
    estimate = float(probability.mean())
    interval = (float(np.clip(low, 0, estimate)), float(np.clip(high, estimate, 1)))
    if not np.isfinite(error):
        interval = (0.0, 1.0)
    return FurtherResult(scores, probability, called, interval, bool(is_moved))


def _ratio_of_negatives(ranking: Ranking, probability: np.ndarray) -> tuple[float, float]:
    """Return their share in the new table over that in U, and its standard error."""
    labels = ranking.assessment.labels
    in_u = ranking.assessment.expected[~labels.labelled]
    unlabelled = _Mean(in_u.mean(), in_u.var() / labels.evidence[~labels.labelled].sum())
    positives = _mean_of_positives(ranking)
    gap = positives.value - unlabelled.value
    if not ranking.has_count or gap <= np.sqrt(positives.variance + unlabelled.variance):
        return 1.0, np.inf
    # A few rows may be alike by chance, so they are taken to vary at least as U's do.
    new = _Mean(probability.mean(), max(probability.var(), in_u.var()) / len(probability))
    most = 1 / max(1 - ranking.assessment.calibration.prior, np.finfo(float).eps)
    ratio = float(np.clip((positives.value - new.value) / gap, 0, most))
    variance = (1 - ratio) ** 2 * positives.variance + ratio**2 * unlabelled.variance + new.variance
    return ratio, float(np.sqrt(variance) / gap)


def _mean_of_positives(ranking: Ranking) -> _Mean:
    """The known ones stand for all, or else the unlabelled rows do, each by its probability."""
    assessment = ranking.assessment
    labels = assessment.labels
    weights = labels.labelled.astype(float)
    n_entities = labels.evidence[labels.labelled].sum()
    if ranking.checks or not ranking.assumes_random_labelling:
        weights = np.where(labels.labelled, 0, assessment.probability) + np.finfo(float).tiny
    if ranking.checks:
        n_entities = max(labels.confirmed.sum(), 1)
    mean = float(np.average(assessment.expected, weights=weights))
    return _Mean(mean, weighted_deviation(assessment.expected, weights) ** 2 / n_entities)

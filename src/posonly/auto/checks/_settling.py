"""Bring the probabilities and the cut into line with what checks have shown."""

from dataclasses import replace

import numpy as np
from scipy.special import log_expit

from posonly.auto import Assessment
from posonly.auto.checks._estimate import CheckedEstimate, Sample, estimate_from_checks
from posonly.prior import Calibration

# The curve's log odds are multiplied by one of these. A change must earn its way, by this spread
# of its logarithm.
_SLOPES = np.geomspace(1 / 8, 2, 13)
_SPREAD_OF_LOG_SLOPE = 0.5


def settle(assessment: Assessment, sample: Sample) -> tuple[Assessment, CheckedEstimate]:
    """The assessment has been told the sample's answers."""
    first = estimate_from_checks(assessment, sample)
    refitted = replace(assessment, calibration=_best_curve(assessment, sample, first.prior))
    estimate = estimate_from_checks(refitted, sample)  # at the cut that the new curve gives

    moved = refitted.calibration.moved_to(estimate.prior, assessment.scores, assessment.labels)
    calibration = replace(moved, interval=estimate.interval, is_upper_bound=False)
    goal = assessment.goal._replace(threshold=refitted.threshold)
    return replace(assessment, calibration=calibration, goal=goal), estimate


def _best_curve(assessment: Assessment, sample: Sample, prior: float) -> Calibration:
    """Of the flatter and steeper curves that give that prior, the one that fits the answers."""
    signs = 2 * sample.answers - 1

    def with_slope(slope: float) -> Calibration:
        curve = assessment.calibration
        scaled = replace(curve, knot_log_odds=slope * curve.knot_log_odds)
        return scaled.moved_to(prior, assessment.scores, assessment.labels)

    def merit(slope: float) -> float:
        log_odds = with_slope(slope).log_odds(assessment.scores[sample.rows])
        return log_expit(signs * log_odds).sum() - (np.log(slope) / _SPREAD_OF_LOG_SLOPE) ** 2 / 2

    return with_slope(max(_SLOPES, key=merit))

"""Bring the probabilities and the cut into line with what checks have shown."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from posonly.auto import Assessment
from posonly.auto.checks._estimate import CheckedEstimate, Sample, estimate_from_checks

_ROUNDS = 2  # of choosing the cut; the estimate at each cut gives a better curve for the next

# The curve's log odds are multiplied by a slope, whose logarithm lies within this of 0.
_REACH = 2.0
_TOLERANCE = 0.02
_PULL_TO_NO_CHANGE = 1e-4  # decides only where the slope does not move the precision


def settle(assessment: Assessment, sample: Sample) -> tuple[Assessment, CheckedEstimate]:
    """The assessment has been told the sample's answers. The one returned has its cut fixed."""
    at_cut = assessment
    estimate = estimate_from_checks(at_cut, sample)
    for _ in range(_ROUNDS):
        at_cut = replace(_agreeing(assessment, at_cut.threshold, estimate), goal=assessment.goal)
        estimate = estimate_from_checks(at_cut, sample)
    return _agreeing(assessment, at_cut.threshold, estimate), estimate


def _agreeing(assessment: Assessment, threshold: float, estimate: CheckedEstimate) -> Assessment:
    """Shift and tilt the curve, until it gives the estimate's count and precision."""
    curve = replace(assessment.calibration, interval=estimate.interval, is_upper_bound=False)
    goal = assessment.goal._replace(threshold=threshold)

    def tilted(log_slope: float) -> Assessment:
        scaled = replace(curve, knot_log_odds=np.exp(log_slope) * curve.knot_log_odds)
        moved = scaled.moved_to(estimate.prior, assessment.scores, assessment.labels)
        return replace(assessment, calibration=moved, goal=goal)

    def misfit(log_slope: float) -> float:
        gap = tilted(log_slope).precision - estimate.precision
        return gap**2 + _PULL_TO_NO_CHANGE * log_slope**2

    best = minimize_scalar(misfit, bounds=(-_REACH, _REACH), options={"xatol": _TOLERANCE})
    return tilted(best.x)

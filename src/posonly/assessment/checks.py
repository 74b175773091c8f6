"""The count, precision and recall from planned checks.

The ledger gives the count. Its interval, the precision and the recall come from the bands of the
ranking, to which the threshold adds an edge.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from posonly.assessment.bands import N_DRAWS, QUANTILES, Banding, BandSums, band_edges, ratio
from posonly.assessment.ledger import Ledger, Weighing, effort_of
from posonly.assessment.thresholds import Estimate, Figures, Ranking
from posonly.prior.labels import Labels

_SEED = 0  # fixed, so that the same answers give the same figures
_BIAS_ALPHA = 0.01

# To agree with the checks, a curve's log odds are multiplied by a slope, whose logarithm lies
# within this of 0.
_REACH = 2.0
_TOLERANCE = 0.02
_PULL_TO_NO_CHANGE = 1e-4  # decides only where the slope does not move the precision


class CheckResult(NamedTuple):
    """What planned checks show at one threshold."""

    figures: Figures
    p_value: float  # of hidden positives ranking as high as known ones, as under random labelling

    @property
    def contradicts_random_labelling(self) -> bool:
        return self.p_value <= _BIAS_ALPHA


def estimate_from_checks(ranking: Ranking, ledger: Ledger) -> CheckResult:
    """Estimate the count, the precision and the recall.

    The ledger covers all the unlabelled rows. The ranking may have been told its answers.
    Precision and recall are among the rows that are candidates to the ranking.
    """
    rng = np.random.default_rng(_SEED)
    told = ranking.labels
    labels = Labels.of(told.labelled, told.weights, ledger.answers, told.groups)
    bands = _Bands(ranking, ledger.weighing())

    alike = [Banding(bands.of_row, ranking.expected)] * len(ledger.rounds)
    sums = BandSums.of(ledger, alike, len(bands.above), labels.labelled, labels.weights)
    rates = sums.draw_rates(N_DRAWS, rng)
    hidden = sums.draw_hidden(rates, rng)
    if_no = if_yes = hidden
    if sums.has_unsure:
        extremes = (sums.with_unsure_as(0), sums.with_unsure_as(1))
        if_no, if_yes = (each.draw_hidden(each.draw_rates(N_DRAWS, rng), rng) for each in extremes)
        # Precision and recall allow for all three cases.
        hidden = rng.permutation(np.vstack([if_no, hidden, if_yes]))[:N_DRAWS]
    lowest, _, highest = QUANTILES
    low = np.quantile(_within_answers(if_no.sum(axis=1), labels, True), lowest)
    high = np.quantile(_within_answers(if_yes.sum(axis=1), labels, True), highest)
    if_unsure = np.median(rates, axis=0)[bands.of_row]
    count = Estimate.spanning(ledger.count(labels.labelled, labels.weights, if_unsure), low, high)

    above = _within_answers(hidden[:, bands.above].sum(axis=1), labels, ranking.above)
    below = _within_answers(hidden[:, ~bands.above].sum(axis=1), labels, ~ranking.above)
    found = above - told.weight_of(told.confirmed & ranking.above)
    missed = below - told.weight_of(told.confirmed & ~ranking.above)
    n_predicted = told.weight_of(told.candidates & ranking.above)
    precision = _share(found, np.full(N_DRAWS, n_predicted))
    recall = _share(found, found + missed)

    hidden_groups = np.maximum(hidden, 0) * labels.groups_per_unlabelled
    known_groups = bands.sums(labels.evidence * labels.labelled)
    p_value = _p_value_of_equal_ranks(hidden_groups, known_groups, rng)
    return CheckResult(Figures(count, precision, recall), p_value)


def agreeing_with(ranking: Ranking, figures: Figures) -> Ranking:
    """Shift and tilt the ranking's curve, until it gives that count and that precision."""
    labels = ranking.labels
    count = figures.count
    n_unlabelled = labels.n_unlabelled
    interval = (count.low / n_unlabelled, count.high / n_unlabelled)
    curve = replace(ranking.calibration.untempered(), interval=interval, is_upper_bound=False)

    def tilted(log_slope: float) -> Ranking:
        scaled = replace(curve, knot_log_odds=np.exp(log_slope) * curve.knot_log_odds)
        moved = scaled.moved_to(count.value / n_unlabelled, ranking.scores, labels)
        return replace(ranking, calibration=moved)

    def misfit(log_slope: float) -> float:
        gap = tilted(log_slope).precision - figures.precision.value
        return gap**2 + _PULL_TO_NO_CHANGE * log_slope**2

    best = minimize_scalar(misfit, bounds=(-_REACH, _REACH), options={"xatol": _TOLERANCE})
    return tilted(best.x)


def _within_answers(positives: np.ndarray, labels: Labels, rows: np.ndarray | bool) -> np.ndarray:
    """Among some unlabelled rows, the confirmed are a floor, and the refuted give a ceiling."""
    floor = labels.weight_of(labels.confirmed & rows)
    return np.clip(positives, floor, floor + labels.weight_of(labels.candidates & rows))


class _Bands:
    """Stretches of the ranking, from the lowest scores up."""

    def __init__(self, ranking: Ranking, weighing: Weighing) -> None:
        in_play = (weighing.unseen > 0) | (weighing.stands_for > 0) | ranking.labels.candidates
        edges = np.array([ranking.threshold])
        if in_play.any():
            effort = effort_of(ranking.expected[in_play]) * ranking.labels.weights[in_play]
            edges = np.union1d(edges, band_edges(ranking.scores[in_play], effort))
        self.of_row = np.searchsorted(edges, ranking.scores)
        self.above = np.append(-np.inf, edges) >= ranking.threshold

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_row, values, minlength=len(self.above))


def _p_value_of_equal_ranks(
    hidden: np.ndarray, known: np.ndarray, rng: np.random.Generator
) -> float:
    """In each draw, does a known positive outrank a hidden one more than half the time?"""
    known_shares = rng.dirichlet(known + 1 / len(known), N_DRAWS)
    resampled = rng.gamma(hidden)  # like the known ones, they are a sample of all positives
    hidden_shares = ratio(resampled, resampled.sum(axis=1, keepdims=True))
    hidden_below = np.cumsum(hidden_shares, axis=1) - hidden_shares / 2
    chance_to_outrank = (known_shares * hidden_below).sum(axis=1)
    none_hidden = ~resampled.any(axis=1)  # such a draw speaks against neither side
    n_at_most_half = (none_hidden | (chance_to_outrank <= 0.5)).sum()
    n_at_least_half = (none_hidden | (chance_to_outrank >= 0.5)).sum()
    return float(min(2 * (1 + min(n_at_most_half, n_at_least_half)) / (1 + N_DRAWS), 1))


def _share(parts: np.ndarray, wholes: np.ndarray) -> Estimate:
    """Sum up the draws. A share of nothing could be any."""
    if not (wholes > 0).any():
        return Estimate(0.0, 0.0, 1.0)
    shares = np.clip(parts[wholes > 0] / wholes[wholes > 0], 0, 1)
    low, median, high = np.quantile(shares, QUANTILES).tolist()
    return Estimate(median, low, high)

"""A ranking, its threshold, and the count, precision and recall that an assumption gives there.

Under random labelling (SCAR), hidden positives score as the known ones do. That gives the recall.
The count and the precision also need the curve from score to probability, which the labels fix
only loosely, so their intervals span every curve that fits.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit

from posonly.metrics import ends_of_ties
from posonly.prior.calibration import Calibration
from posonly.prior.labels import Labels

_BELOW_LAST = 1  # a threshold that passes every row lies this far below the lowest score
_N_TRIED = 20  # thresholds, before the search for a request closes in between two of them

Measure = Literal["precision", "recall"]

# In standard errors.
_Z_OF_PRECISION = 1.0  # of which predicted rows are positive, beside the doubt about the curve
_Z_OF_RECALL = 2.0

# The fewer positives are hidden, the further their recall strays from that of the known ones. The
# estimate of their number runs high, so only this part of it is counted on. For the upper end, the
# estimate is first capped at the number known.
_SURE_PART_OF_COUNT = 0.25


@dataclass(frozen=True)
class Estimate:
    """A figure that is not known exactly.

    `assess` gives one for the count, the precision and the recall. Under random labelling, the
    recall's interval is based on that of [1]_.

    Parameters
    ----------
    value : float
    low, high : float
        The ends of its interval, which is meant to hold the truth 95% of the time.

    See Also
    --------
    assess : Rank the rows, and estimate the hidden positives.

    References
    ----------
    .. [1] Wilson (1927). Probable inference, the law of succession, and statistical inference.
       Journal of the American Statistical Association 22(158). doi:10.1080/01621459.1927.10502953.

    Examples
    --------
    >>> count = Estimate(441, 380, 520)
    >>> count.low <= 400 <= count.high
    True
    """

    value: float
    low: float
    high: float

    @classmethod
    def spanning(cls, value: float, *others: float) -> "Estimate":
        """Return the one whose interval just holds all of these."""
        return cls(float(value), float(min(value, *others)), float(max(value, *others)))


@dataclass(frozen=True)
class Figures:
    """The hidden positives, and how good the predictions are at one threshold."""

    count: Estimate
    precision: Estimate
    recall: Estimate


class Goal(NamedTuple):
    """How to choose the threshold. The first that is set decides; with none, the highest F."""

    precision: float | None = None
    recall: float | None = None
    top: int | None = None  # a number of candidates
    threshold: float | None = None  # a method's own, or infinity to pass no row

    @property
    def is_highest_f(self) -> bool:
        return all(setting is None for setting in self)

    @property
    def request(self) -> tuple[Measure, float] | None:
        if self.precision is not None:
            return "precision", self.precision
        return None if self.recall is None else ("recall", self.recall)


class Outcome(NamedTuple):
    """What became of a requested precision or recall."""

    measure: Measure
    requested: float
    supported: float  # the lower end of the interval, at the threshold that was chosen

    @property
    def granted(self) -> bool:
        return self.supported >= self.requested


class Curve(NamedTuple):
    """What the probabilities imply for each threshold, from the top row down."""

    thresholds: np.ndarray
    precisions: np.ndarray
    recalls: np.ndarray


@dataclass(frozen=True)
class Ranking:
    """Precision and recall refer to the candidates, or with the target "all" to all rows."""

    scores: np.ndarray  # out of fold
    labels: Labels
    calibration: Calibration
    threshold: float = np.inf
    target: str = "unlabelled"

    @cached_property
    def expected(self) -> np.ndarray:
        """The probability of an unlabelled row with each row's score."""
        return expit(self.calibration.log_odds(self.scores))

    @cached_property
    def probability(self) -> np.ndarray:
        """The same, but 1 or 0 where the class is known."""
        return np.where(self.labels.labelled, 1.0, self.labels.with_answers(self.expected))

    @cached_property
    def targeted(self) -> np.ndarray:
        labels = self.labels
        if self.target == "all":
            return np.ones(len(self.scores), dtype=bool)
        return labels.candidates if labels.candidates.any() else ~labels.labelled

    @cached_property
    def curve(self) -> Curve:
        # In order, since the calibration's knots are then found several times as fast.
        rows = np.flatnonzero(self.targeted)
        rows = rows[np.argsort(-self.scores[rows])]
        ordered = self.scores[rows]
        classes = np.where(self.labels.labelled, 1.0, self.labels.checked)[rows]
        expected = expit(self.calibration.log_odds(ordered))
        probability = np.where(np.isnan(classes), expected, classes)
        return _curve_in_order(ordered, probability, self.labels.weights[rows])

    @cached_property
    def above(self) -> np.ndarray:
        return self.scores > self.threshold

    @cached_property
    def predicted(self) -> np.ndarray:
        """The targeted rows above the threshold."""
        return self.targeted & self.above

    def expected_positives(self, rows: np.ndarray) -> float:
        return float(self.labels.weights[rows] @ self.probability[rows])

    @property
    def count(self) -> float:
        return self.calibration.prior * self.labels.n_unlabelled

    @property
    def precision(self) -> float:
        n_predicted = self.labels.weight_of(self.predicted)
        return min(self.expected_positives(self.predicted) / (n_predicted or 1), 1)

    @property
    def recall(self) -> float:
        n_positives = self.expected_positives(self.targeted)
        return min(self.expected_positives(self.predicted) / (n_positives or 1), 1)

    @property
    def known_above(self) -> float:
        """The share of the known positives above the threshold. It is measured."""
        known = self.labels.labelled
        return float(np.average(self.above[known], weights=self.labels.weights[known]))

    def at(self, threshold: float) -> "Ranking":
        return replace(self, threshold=threshold)

    def take(self, rows: np.ndarray) -> "Ranking":
        return replace(self, scores=self.scores[rows], labels=self.labels.take(rows))


def expected_curve(scores: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> Curve:
    order = np.argsort(-scores)
    return _curve_in_order(scores[order], probability[order], weights[order])


def _curve_in_order(ordered: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> Curve:
    ends = ends_of_ties(ordered)
    n_predicted = np.cumsum(weights)[ends]
    n_found = np.cumsum(weights * probability)[ends]
    between = np.append((ordered[:-1] + ordered[1:]) / 2, ordered[-1] - _BELOW_LAST)
    return Curve(between[ends], n_found / n_predicted, n_found / (n_found[-1] or 1))


def threshold_of_highest_f(curve: Curve) -> float:
    sums = curve.precisions + curve.recalls
    half_of_f = curve.precisions * curve.recalls / np.where(sums > 0, sums, 1)
    return float(curve.thresholds[np.argmax(half_of_f)])


def threshold_of_top(scores: np.ndarray, n_rows: int) -> float:
    """Return one that so many of the scores pass, and any that tie with the last of them."""
    if n_rows == 0 or len(scores) == 0:
        return np.inf
    last = np.sort(scores)[-min(n_rows, len(scores))]
    lower = scores[scores < last]
    return float((last + lower.max()) / 2 if len(lower) else last - _BELOW_LAST)


def threshold_for_request(
    thresholds: np.ndarray, measure: Measure, wanted: float, figures_at: Callable[[float], Figures]
) -> float:
    """Return the best threshold whose interval lies at or above `wanted`.

    For a precision that is the lowest, and for a recall the highest. If there is none, it is the
    one whose interval comes nearest. `thresholds` are in falling order.
    """

    @cache
    def lower_end(place: int) -> float:
        estimate: Estimate = getattr(figures_at(thresholds[place]), measure)
        return estimate.low

    places = np.unique(np.geomspace(1, len(thresholds), _N_TRIED).round().astype(int) - 1).tolist()
    if measure == "precision":
        places.reverse()  # so that the most useful comes first, for either measure
    supporting = next((place for place in places if lower_end(place) >= wanted), None)
    if supporting is None:
        return float(thresholds[max(places, key=lower_end)])

    failing = places[max(places.index(supporting) - 1, 0)]
    while abs(supporting - failing) > 1:
        middle = (supporting + failing) // 2
        if lower_end(middle) >= wanted:
            supporting = middle
        else:
            failing = middle
    return float(thresholds[supporting])


def assumed_figures(ranking: Ranking) -> Figures:
    n_unlabelled = ranking.labels.n_unlabelled
    low, high = ranking.calibration.interval
    count = Estimate.spanning(ranking.count, low * n_unlabelled, high * n_unlabelled)
    return Figures(
        count,
        Estimate.spanning(ranking.precision, *_precision_interval(ranking)),
        Estimate.spanning(ranking.recall, *_recall_interval(ranking, count)),
    )


def figures_without_intervals(ranking: Ranking) -> Figures:
    """For a method whose count comes with none. Each spans all that is possible."""
    labels = ranking.labels
    floor = labels.weight_of(labels.confirmed)
    return Figures(
        Estimate.spanning(ranking.count, floor, floor + labels.weight_of(labels.candidates)),
        Estimate.spanning(ranking.precision, 0, 1),
        Estimate.spanning(ranking.recall, 0, 1),
    )


def _precision_interval(ranking: Ranking) -> tuple[float, float]:
    calibration = ranking.calibration
    if not ranking.predicted.any() or not (calibration.has_signal or calibration.is_given):
        return 0.0, 1.0
    labels = ranking.labels
    unsure = ranking.predicted & labels.candidates
    if not unsure.any():
        return ranking.precision, ranking.precision
    n_unsure = labels.weight_of(unsure)
    allowed = [
        *calibration.curves.positives_among(ranking.scores[unsure], labels.weights[unsure]),
        *_found_by_recall(ranking).clip(0, n_unsure),
        ranking.expected_positives(unsure),
    ]
    least, most = min(allowed) / n_unsure, max(allowed) / n_unsure
    n_groups = labels.evidence[unsure].sum()
    least = max(least - _margin(least, n_groups, _Z_OF_PRECISION), 0)
    most = min(most + _margin(most, n_groups, _Z_OF_PRECISION), 1)

    n_sure = ranking.expected_positives(ranking.predicted & ~unsure)
    low, high = (n_sure + np.array([least, most]) * n_unsure) / labels.weight_of(ranking.predicted)
    return float(low), float(min(high, 1))


def _found_by_recall(ranking: Ranking) -> np.ndarray:
    """Apart from any curve, the known positives say what share of a count is above the threshold.

    Return the positives among the candidates there, at a low and a high share, and at the highest
    count.
    """
    labels = ranking.labels
    recall = ranking.known_above
    margin = _margin(recall, labels.evidence[labels.labelled].sum(), _Z_OF_RECALL)
    prior = ranking.calibration.prior
    shares_of_u = [
        max(recall - margin, 0) * prior,
        min(recall + margin, 1) * prior,
        recall * ranking.calibration.interval[1],
    ]
    n_confirmed = labels.weight_of(labels.confirmed & ranking.above)
    return np.array(shares_of_u) * labels.n_unlabelled - n_confirmed


def _recall_interval(ranking: Ranking, count: Estimate) -> tuple[float, float]:
    """The known and the hidden positives are two samples, each with its own error."""
    if not ranking.predicted.any():
        return 0.0, 0.0
    if ranking.above[ranking.targeted].all():
        return 1.0, 1.0
    labels = ranking.labels
    n_known = labels.evidence[labels.labelled].sum()
    fewest, likely = np.array([count.low, count.value]) * labels.groups_per_unlabelled
    n_for_low = max(fewest, _SURE_PART_OF_COUNT * likely, 1)
    # The threshold was placed with an eye on the known positives, and tends to just let one in.
    share = max(ranking.known_above - 1 / n_known, 0)
    low, _ = _wilson_interval(share, _pooled(n_known, n_for_low), _Z_OF_RECALL)
    # With few known, the count may be many times too high.
    # A few hidden positives can all be found by luck.
    n_for_high = max(fewest, _SURE_PART_OF_COUNT * min(likely, n_known), 1)
    _, high = _wilson_interval(ranking.known_above, _pooled(n_known, n_for_high), _Z_OF_RECALL)
    high = min(high + 1 / n_for_high, 1)  # recall moves in such steps
    if ranking.calibration.is_given:  # so few rows may not hold that share of so many positives
        high = min(high, labels.weight_of(ranking.above & ~labels.labelled) / count.value)
    return _among_targeted(ranking, count, np.array([min(low, high), high]))


def _pooled(n_first: float, n_second: float) -> float:
    """Return the size of one sample whose share varies as much as the gap between two shares."""
    return 1 / (1 / n_first + 1 / n_second)


def _among_targeted(ranking: Ranking, count: Estimate, shares: np.ndarray) -> tuple[float, float]:
    """From two ends of the recall among the hidden positives to those among the targeted rows."""
    labels = ranking.labels
    # Known positives add to the hidden ones if they are targeted, and confirmed ones leave if not.
    added = (labels.labelled & ranking.targeted) * labels.weights
    added -= (labels.confirmed & ~ranking.targeted) * labels.weights
    if not added.any():
        return shares[0], shares[1]
    counts = np.array([[count.low], [count.high]])
    found = shares * counts + added[ranking.above].sum()
    positives = counts + added.sum()
    if positives.min() <= 0:
        return 0.0, 1.0
    recalls = np.clip(found / positives, 0, 1)
    return recalls.min(), recalls.max()


def _wilson_interval(share: float, n_rows: float, z: float) -> tuple[float, float]:
    """Wilson's (1927) interval, which stays inside 0 to 1 and is not empty at either end."""
    pull = z**2 / n_rows
    middle = (share + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return float(max(middle - margin, 0)), float(min(middle + margin, 1))


def _margin(share: float, n_rows: float, z: float) -> float:
    """Return a margin for a share of so many rows. Half a row keeps it above 0 at the ends."""
    share = min(max(share, 0), 1)
    n_rows = max(n_rows, 1)
    return z * float(np.sqrt((share * (1 - share) + 0.5 / n_rows) / n_rows))

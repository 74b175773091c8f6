"""The count, precision and recall, on an assumption about how the known positives were chosen.

Under random labelling (SCAR), hidden positives score as the known ones do. That gives the recall.
The count and the precision also need the curve from score to probability, which the labels fix
only loosely, so their intervals span every curve that fits.
"""

import numpy as np

from posonly.assessment.estimate import Estimate, Figures
from posonly.assessment.thresholds import Ranking

# In standard errors.
_Z_OF_PRECISION = 1.0  # of which predicted rows are positive, beside the doubt about the curve
_Z_OF_RECALL = 2.0

# The fewer positives are hidden, the further their recall strays from that of the known ones. The
# estimate of their number runs high, so only this part of it is counted on.
_SURE_PART_OF_COUNT = 0.25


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
    n_entities = labels.evidence[unsure].sum()
    least = max(least - _margin(least, n_entities, _Z_OF_PRECISION), 0)
    most = min(most + _margin(most, n_entities, _Z_OF_PRECISION), 1)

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
    entities_per_row = labels.entities_per_unlabelled
    n_hidden = max(count.low, _SURE_PART_OF_COUNT * count.value) * entities_per_row
    n_known = labels.evidence[labels.labelled].sum()
    n_pooled = 1 / (1 / n_known + 1 / max(n_hidden, 1))
    # The threshold was placed with an eye on the known positives, and tends to just let one in.
    low, _ = wilson_interval(max(ranking.known_above - 1 / n_known, 0), n_pooled, _Z_OF_RECALL)
    _, high = wilson_interval(ranking.known_above, n_pooled, _Z_OF_RECALL)
    one_hidden = 1 / max(count.value * entities_per_row, 1)  # recall moves in such steps
    high = min(high + one_hidden, 1)
    if ranking.calibration.is_given:  # so few rows may not hold that share of so many positives
        high = min(high, labels.weight_of(ranking.above & ~labels.labelled) / count.value)
    return _among_targeted(ranking, count, np.array([min(low, high), high]))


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


def wilson_interval(share: float, n_rows: float, z: float) -> tuple[float, float]:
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

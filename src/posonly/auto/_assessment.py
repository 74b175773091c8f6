"""All that a ranking says: probabilities, the cut, and how good that is. They agree, since each
is worked out from the one curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from posonly.auto._cut import Curve, Goal, choose_threshold, expected_curve
from posonly.auto._diagnosis import Diagnosis
from posonly.prior import Calibration, Labels

# In standard errors: the luck of which called rows are positive, beside the doubt about the curve.
_ERRORS_OF_LUCK = 1.0
_ERRORS_OF_RECALL = 2.0  # a 95% interval for the share of P above the cut
_DOUBTFUL_SHORTFALL = 0.2  # of the interval's lower end, below a requested precision
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Assessment:
    """Precision and recall refer to the rows whose class nobody knows, or with the target "all"
    to all rows."""

    scores: np.ndarray  # out of fold
    labels: Labels
    calibration: Calibration
    diagnosis: Diagnosis
    goal: Goal

    @cached_property
    def expected(self) -> np.ndarray:
        """The probability of an unlabelled row with each row's score."""
        return expit(self.calibration.log_odds(self.scores))

    @cached_property
    def probability(self) -> np.ndarray:
        """The same, but 1 or 0 where the class is known."""
        return np.where(self.labels.labelled, 1.0, self.labels.with_answers(self.expected))

    @cached_property
    def _targeted(self) -> np.ndarray:
        labels = self.labels
        if self.goal.target == "all":
            return np.ones(len(self.scores), dtype=bool)
        return labels.candidates if labels.candidates.any() else ~labels.labelled

    @cached_property
    def curve(self) -> Curve:
        rows = self._targeted
        return expected_curve(self.scores[rows], self.probability[rows], self.labels.weights[rows])

    @cached_property
    def threshold(self) -> float:
        return choose_threshold(self.curve, self.goal)

    @cached_property
    def above_cut(self) -> np.ndarray:
        return self.scores > self.threshold

    def _expected_positives(self, rows: np.ndarray) -> float:
        return float(self.labels.weights[rows] @ self.probability[rows])

    @cached_property
    def _called(self) -> np.ndarray:
        return self._targeted & self.above_cut

    @property
    def precision(self) -> float:
        n_called = self.labels.weights[self._called].sum()
        return self._expected_positives(self._called) / (n_called or 1)

    @property
    def recall(self) -> float:
        n_positives = self._expected_positives(self._targeted)
        return self._expected_positives(self._called) / (n_positives or 1)

    @property
    def known_recall(self) -> float:
        """The share of the known positives above the cut. It is measured, and not estimated."""
        known = self.labels.labelled
        return float(np.average(self.above_cut[known], weights=self.labels.weights[known]))

    @cached_property
    def precision_interval(self) -> tuple[float, float]:
        if not self.calibration.has_signal and not self.calibration.is_given:
            return 0.0, 1.0
        labels = self.labels
        unsure = self._called & labels.candidates
        if not unsure.any():
            return self.precision, self.precision
        weights = labels.weights[unsure]
        precisions = [
            *np.divide(self._positives_allowed(unsure), weights.sum()),
            self._expected_positives(unsure) / weights.sum(),
        ]
        n_entities = labels.evidence[unsure].sum()
        least = max(min(precisions) - _luck(min(precisions), n_entities, _ERRORS_OF_LUCK), 0)
        most = min(max(precisions) + _luck(max(precisions), n_entities, _ERRORS_OF_LUCK), 1)

        n_sure = self._expected_positives(self._called & ~unsure)
        n_called = labels.weights[self._called].sum()
        low, high = (n_sure + np.array([least, most]) * weights.sum()) / n_called
        return float(low), float(min(high, 1))

    def _positives_allowed(self, rows: np.ndarray) -> list[float]:
        """Return extremes of the weight of positives among these rows above the cut."""
        labels = self.labels
        ends = self.calibration.curves.positives_among(self.scores[rows], labels.weights[rows])
        return [*ends, *self._found_by_recall().clip(0, labels.weights[rows].sum())]

    def _found_by_recall(self) -> np.ndarray:
        """Apart from any curve, the known positives say what share of a count is above the cut.

        Return the candidates' weight at a low and a high share, and at the highest count.
        """
        labels = self.labels
        recall = self.known_recall
        margin = _luck(recall, labels.evidence[labels.labelled].sum(), _ERRORS_OF_RECALL)
        prior = self.calibration.prior
        shares_of_u = [
            max(recall - margin, 0) * prior,
            min(recall + margin, 1) * prior,
            recall * self.calibration.interval[1],
        ]
        n_confirmed = labels.weights[labels.confirmed & self.above_cut].sum()
        return np.array(shares_of_u) * labels.weights[~labels.labelled].sum() - n_confirmed

    @property
    def misses_requested_precision(self) -> bool:
        requested = self.goal.precision
        return requested is not None and self.precision < requested - _ROUNDING

    def cannot_support(self, requested_precision: float, lowest: float) -> bool:
        """Does the evidence allow far less? `lowest` is the lower end of the interval."""
        if self.calibration.is_upper_bound:
            return lowest < requested_precision
        return lowest < requested_precision - _DOUBTFUL_SHORTFALL


def _luck(share: float, n_rows: float, n_errors: float) -> float:
    """Return a margin for a share of so many rows. Half a row keeps it above 0 at the ends."""
    share = min(max(share, 0), 1)
    n_rows = max(n_rows, 1)
    return n_errors * float(np.sqrt((share * (1 - share) + 0.5 / n_rows) / n_rows))

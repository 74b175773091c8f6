"""The contracts of a metric, one for each value of `needs`.

Arrays of rows have one dimension and at least one entry, and come in no particular order. `y_true`
is each scored row's true class, the integer 1 or 0. NaN says that a metric is undefined for a fold.
"""

from typing import Protocol

import numpy as np

from posonly.study.scoring._counts import Counts


class CountsMetric(Protocol):
    """`needs: counts`. It is far quicker than one on rows, and works on a sampled network too."""

    def __call__(self, counts: Counts, /, **params: object) -> np.ndarray:
        """Return a score for each fold."""


class CallsMetric(Protocol):
    """`needs: calls`."""

    def __call__(self, y_true: np.ndarray, calls: np.ndarray, /, **params: object) -> float:
        """Score one fold. A call is the integer 1 for positive, or 0."""


class ScoresMetric(Protocol):
    """`needs: scores`."""

    def __call__(self, y_true: np.ndarray, scores: np.ndarray, /, **params: object) -> float:
        """Score one fold. Scores are float64, higher for a positive, and may tie or be infinite."""


class ProbabilitiesMetric(Protocol):
    """`needs: probabilities`."""

    def __call__(self, y_true: np.ndarray, probabilities: np.ndarray, /, **params: object) -> float:
        """Score one fold from each row's probability of being positive, as float64."""


class PriorMetric(Protocol):
    """`needs: prior`."""

    def __call__(self, true_prior: float, estimated_prior: float, /, **params: object) -> float:
        """Score one fit's estimate of the share of positives among its unlabelled rows."""


class IntervalMetric(Protocol):
    """`needs: interval`."""

    def __call__(
        self, true_prior: float, interval: tuple[float, float], /, **params: object
    ) -> float:
        """Score one fit's interval `(low, high)` for that share."""

"""What the estimators of the class prior share: the labels, scales for scores, and the best bin.

The best-bin estimate (BBE; Garg et al. 2021) is here because several of the others build on it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logit, ndtri

from posonly._utils.validation import effective_size, effective_weights, unless_all_one
from posonly.metrics import shares_above, shares_above_known

_INTERVAL_ERRORS = 1.96  # standard errors on each side: 95% of a normal distribution

# The chance that BBE's confidence bound fails, and a factor on its width: delta and 1 + gamma in
# the paper. A wider bound picks a larger bin, which is steadier but holds more negatives.
_FAILURE_CHANCE = 0.1
_WIDENING = 1.01

_PSEUDO_ROWS = 0.5  # keeps BBE's error above 0 when a share is 0 or 1


@dataclass(frozen=True)
class Labels:
    """All that is known of each row's class, and how much evidence that is."""

    labelled: np.ndarray
    weights: np.ndarray  # on any scale
    checked: np.ndarray  # 1 or 0 for an unlabelled row that someone has looked at, otherwise NaN
    groups: np.ndarray | None  # a number from 0 for each row; None if no two share one

    @classmethod
    def of(
        cls,
        labelled: np.ndarray,
        weights: np.ndarray | None = None,
        checked: np.ndarray | None = None,
        groups: np.ndarray | None = None,
    ) -> "Labels":
        """`groups` may be any integers."""
        n_rows = len(labelled)
        if groups is not None:
            distinct, groups = np.unique(groups, return_inverse=True)
            groups = groups if len(distinct) < n_rows else None
        return cls(
            labelled,
            np.ones(n_rows) if weights is None else weights,
            np.full(n_rows, np.nan) if checked is None else np.where(labelled, np.nan, checked),
            groups,
        )

    def take(self, rows: np.ndarray) -> "Labels":
        groups = None if self.groups is None else self.groups[rows]
        return Labels.of(self.labelled[rows], self.weights[rows], self.checked[rows], groups)

    @cached_property
    def known_rows(self) -> np.ndarray:
        """Positions pick rows several times as fast as a mask does."""
        return np.flatnonzero(self.labelled)

    @cached_property
    def unlabelled_rows(self) -> np.ndarray:
        return np.flatnonzero(~self.labelled)

    @property
    def has_checks(self) -> bool:
        return not np.isnan(self.checked).all()

    @property
    def confirmed(self) -> np.ndarray:
        return self.checked == 1

    @property
    def refuted(self) -> np.ndarray:
        return self.checked == 0

    @property
    def candidates(self) -> np.ndarray:
        """The rows whose class nobody knows."""
        return ~self.labelled & np.isnan(self.checked)

    @cached_property
    def evidence(self) -> np.ndarray:
        """The weights, scaled so that P and U each sum to their effective number of groups."""
        weights = effective_weights(self.weights, self.labelled)
        if self.groups is None:
            return weights
        scaled = weights.copy()
        for side in (self.labelled, ~self.labelled):
            by_group = np.bincount(self.groups[side], weights[side])
            scaled[side] *= effective_size(by_group) / by_group.sum()
        return scaled

    @property
    def n_unlabelled(self) -> float:
        """Their total weight."""
        return float(self.weights[self.unlabelled_rows].sum())

    @property
    def groups_per_unlabelled(self) -> float:
        return float(self.evidence[self.unlabelled_rows].sum() / self.n_unlabelled)

    @property
    def known_per_unlabelled(self) -> float:
        return float(self.weights[self.known_rows].sum() / self.n_unlabelled)

    def n_groups(self, rows: np.ndarray) -> int:
        """Count those that have a row in the mask."""
        if self.groups is None:
            return int(np.count_nonzero(rows))
        return int(np.count_nonzero(np.bincount(self.groups, rows)))

    def single_rows(self, rng: np.random.Generator) -> np.ndarray:
        """Return the positions of one known row, and one unlabelled, of each group with any."""
        if self.groups is None:
            return np.arange(len(self.labelled))
        shuffled = rng.permutation(len(self.labelled))
        kinds = 2 * self.groups[shuffled] + self.labelled[shuffled]
        return np.sort(shuffled[np.unique(kinds, return_index=True)[1]])

    @property
    def possible_priors(self) -> tuple[float, float]:
        """The least and the most that the checks allow."""
        if not self.has_checks:
            return 0.0, 1.0
        return self.share_of_unlabelled(self.confirmed), 1 - self.share_of_unlabelled(self.refuted)

    def allows(self, prior: float) -> bool:
        least, most = self.possible_priors
        return least <= prior <= most

    def with_answers(self, probability: np.ndarray) -> np.ndarray:
        """Put each checked row's answer in the place of its probability."""
        return np.where(np.isnan(self.checked), probability, self.checked)

    def weight_of(self, rows: np.ndarray) -> float:
        return float(self.weights.compress(rows).sum())

    def share_of_unlabelled(self, values: np.ndarray) -> float:
        weights = self.weights[self.unlabelled_rows]
        return float((values[self.unlabelled_rows] * weights).sum() / weights.sum())


@dataclass(frozen=True)
class Mixture:
    """The prior, and the chance that an unlabelled row is positive, by its score."""

    prior: float
    knots: np.ndarray  # scores, rising
    knot_probabilities: np.ndarray

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.knots, self.knot_probabilities)


def prior_from_label_frequency(c: float, labelled: np.ndarray, weights: np.ndarray) -> float:
    """If a share c of the positives is known, each stands beside (1 - c) / c hidden ones."""
    hidden = weights[labelled].sum() * (1 - c) / c
    return float(np.clip(hidden / weights[~labelled].sum(), 0, 1))


def finite_log_odds(probability: np.ndarray, margin: float = 1e-12) -> np.ndarray:
    """Return the log odds of probabilities that are first kept `margin` away from 0 and 1."""
    return logit(np.clip(probability, margin, 1 - margin))


class NormalScale:
    """Maps the scores that it is made from to a normal distribution, and others between them."""

    def __init__(self, scores: np.ndarray) -> None:
        self._distinct, counts = np.unique(np.nan_to_num(scores), return_counts=True)
        mean_ranks = np.cumsum(counts) - (counts - 1) / 2
        self._normal = ndtri(mean_ranks / (len(scores) + 1))

    def of(self, scores: np.ndarray) -> np.ndarray:
        finite = np.nan_to_num(scores)
        beyond = finite - np.clip(finite, self._distinct[0], self._distinct[-1])
        # Scores outside the range keep their order, but cannot lie far outside.
        return np.interp(finite, self._distinct, self._normal) + np.arctan(beyond)


def interval_around(prior: float, error: float) -> tuple[float, float]:
    """From a standard error to an interval for a share."""
    margin = _INTERVAL_ERRORS * error
    return max(prior - margin, 0.0), min(prior + margin, 1.0)


class BestBin(NamedTuple):
    prior: float
    error: float  # its standard error


def best_bin(
    scores: np.ndarray,
    labelled: np.ndarray,
    weights: np.ndarray | None = None,
    sizes: tuple[float, float] | None = None,
) -> BestBin:
    """Estimate the prior from out-of-fold scores.

    Above any threshold, U's share over P's share is at least the prior, and equals it where no
    negative is left. The threshold taken minimises an upper confidence bound on that ratio.
    `sizes` are the effective sizes of P and of U, where the weights do not tell them.
    """
    weights = unless_all_one(weights)
    if weights is None:
        shares = shares_above_known(scores, labelled)
        effective: tuple[float, float] = len(shares.known), len(scores) - len(shares.known)
    else:
        shares = shares_above(scores, labelled, weights)
        effective = effective_size(weights[labelled]), effective_size(weights[~labelled])
    n_known, n_unlabelled = sizes or effective
    slack = _WIDENING * (_deviation_bound(n_known) + _deviation_bound(n_unlabelled))
    with np.errstate(divide="ignore"):
        best = np.argmin((shares.unlabelled + slack) / shares.known)

    known = shares.known[best]
    unlabelled = shares.unlabelled[best]
    prior = min(unlabelled / known, 1.0)
    variance = _variance(unlabelled, n_unlabelled) + prior**2 * _variance(known, n_known)
    return BestBin(float(prior), float(np.sqrt(variance) / known))


def _deviation_bound(n_rows: float) -> float:
    """How far a sample's share may be off at any threshold (Dvoretzky, Kiefer and Wolfowitz)."""
    return np.sqrt(np.log(4 / _FAILURE_CHANCE) / (2 * n_rows))


def _variance(share: float, n_rows: float) -> float:
    return (share * (1 - share) + _PSEUDO_ROWS / n_rows) / n_rows

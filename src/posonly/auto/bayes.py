"""The Bayesian learners, each fitted once per fold from shared counts."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from posonly._utils.validation import weighted_deviation
from posonly.folds import Folds, bounds_of
from posonly.methods.bayes.counts import Counter, Layout
from posonly.methods.bayes.networks import Networks, Pooled, build_networks, laplace_tables, totals
from posonly.methods.bayes.structure_search import (
    Families,
    GraphSearch,
    fit_families,
    product_of_odds,
)
from posonly.preprocessing.columns import Coded
from posonly.prior.labels import best_bin

# Over all columns; beyond it, only naive Bayes is tried. The pairs' counts grow with its square,
# and the discriminant's time with its cube.
_MAX_VALUES_FOR_PAIRS = 1200

_NEUTRAL_PRIOR = 0.5  # for the first model, which comes before any estimate
# A prior near 0 takes no positives out of U, and one near 1 leaves only noise for the negatives.
_PILOT_PRIOR_LIMITS = (0.03, 0.93)

NAIVE_AFTER_EM = "naive Bayes after EM"
_DISCRIMINANT = "linear discriminant"
_SEARCHED = "Bayesian network"

# A negative's probability is what remains of U's after the positives', and may come out below 0.
# It is floored softly: a remainder of 0 becomes half the root of this many variances, which is
# 0.8 standard errors, the mean of a normal error that is known to be positive.
_FLOOR_VARIANCES = 2.5

_EM_PRIOR_LIMITS = (0.01, 0.99)  # so that EM cannot give up a class altogether

# A ridge on the discriminant's covariance, without which a column's indicators make it singular.
# The first part is divided by the size of P, whose means are noisier the smaller it is. The second
# remains for any size, and damps rare values.
_RIDGE_ROWS = 3
_LEAST_RIDGE = 0.005

# The search for a graph takes a pass over the rows and columns for each arc. At these limits, a fit
# with the Bayesian learners alone takes up to 2.5 times as long as without it.
_MAX_COLUMNS_SEARCHED = 16
_MAX_VALUES_SEARCHED = 200  # over all columns

_MAX_FAMILY_CELLS = 128  # six parents for a binary column, or two for one of five bins
_ARC_COST = 4.0  # in log probability; so weak an arc takes time, and hardly moves a score

# The kernels' twins take about as long as loading the kernels from disk at so many rows times
# pairs of columns. The search passes over each pair far more often than the other learners do.
_MOST_WORK_FOR_TWINS = 25_000_000
_PASSES_OF_SEARCH = 10
_ROWS_FOR_A_CALL = 6000  # a call of NumPy costs as much as so many rows

# With so many of P and of U, which differ so plainly, a model learns nearly as much from two
# thirds of the rows as from four fifths. A faint difference needs more, or it may pass for none.
_PLENTY_OF_ROWS = 300
_PLAIN_DISTANCE = 0.3  # chi-squared, between the values' shares in P and in U, over all columns


def has_plenty(rows: Coded, labelled: np.ndarray, weights: np.ndarray) -> bool:
    """Whether few folds will do. The weights sum to the effective sizes of P and of U."""
    n_known = weights @ labelled
    n_unlabelled = weights.sum() - n_known
    if min(n_known, n_unlabelled) < _PLENTY_OF_ROWS:
        return False
    known, unlabelled = Counter(rows, "naive", weights).count_labels(labelled)
    is_seen = known + unlabelled > 0
    gaps = (known / n_known - unlabelled / n_unlabelled)[is_seen]
    shares = (known + unlabelled)[is_seen] / (n_known + n_unlabelled)
    by_chance = (len(shares) - len(rows.sizes)) * (1 / n_known + 1 / n_unlabelled)
    return bool((gaps**2 / shares).sum() - by_chance >= _PLAIN_DISTANCE)


def suits_twins(n_rows: int, n_columns: int) -> bool:
    """Whether a fit to such a table is done sooner without the kernels."""
    passes = _PASSES_OF_SEARCH if n_columns <= _MAX_COLUMNS_SEARCHED else 1
    return passes * (n_rows + _ROWS_FOR_A_CALL) * n_columns**2 / 2 <= _MOST_WORK_FOR_TWINS


class EMSteps(NamedTuple):
    """Run to its end, EM finds clusters that need not be the classes."""

    for_tan: int
    after_each_search: tuple[int, ...]


# A second search starts from better posteriors than the first. Beside the other learners its time
# does not matter, but alone it takes a tenth of a fit for a tenth of a point of F.
THOROUGH = EMSteps(for_tan=2, after_each_search=(4, 4))
QUICK = EMSteps(for_tan=1, after_each_search=(5,))


class BayesLearners:
    """`fit` gives each learner's scores; after `pool`, `score` gives their weighted sum."""

    def __init__(self, steps: EMSteps = THOROUGH) -> None:
        self._steps = steps
        self._networks: dict[str, Networks] = {}
        self._searched: _SearchedNetworks | None = None
        self._searched_factor = 0.0

    def fit(
        self, rows: Coded, labelled: np.ndarray, weights: np.ndarray, folds: Folds
    ) -> dict[str, np.ndarray]:
        """Return out-of-fold scores by the learner's name."""
        self._sizes = rows.sizes
        scores: dict[str, np.ndarray] = {}
        in_fold_order = rows.rows(folds.order)
        unlabelled = _TrainingUnlabelled.of(rows, weights, folds)

        def add(name: str, networks: Networks) -> None:
            self._networks[name] = networks
            scores[name] = np.empty(len(labelled))
            scores[name][folds.order] = networks.log_odds_by_sample(in_fold_order, folds.bounds)[0]

        with_pairs = len(rows.sizes) > 1 and rows.sizes.sum() <= _MAX_VALUES_FOR_PAIRS
        counter = Counter(rows, "tan" if with_pairs else "naive", weights)
        known_counts, unlabelled_counts = counter.count_without_each(folds)
        counts = _FoldCounts(known_counts, unlabelled_counts, counter.layout)
        naive_counter = unlabelled.counter("naive")
        naive_counts = counts.narrowed_to(naive_counter.layout)

        # The first learners give a pilot estimate of the prior, which the others need.
        add("naive Bayes", _cautious_networks(naive_counts, _NEUTRAL_PRIOR))
        if with_pairs and _has_every_pair(counter.layout):
            add(_DISCRIMINANT, _discriminants(known_counts, unlabelled_counts, counter.layout))
        prior = _pilot_prior(list(scores.values()), labelled, weights)

        naive = _cautious_networks(naive_counts, prior)
        add(NAIVE_AFTER_EM, _em_step(naive, naive_counts, unlabelled, naive_counter))
        if with_pairs:
            tan = _cautious_networks(counts, prior)
            add("TAN", tan)
            tan_counter = unlabelled.counter("tan")
            for _ in range(self._steps.for_tan):
                tan = _em_step(tan, counts, unlabelled, tan_counter)
            add("TAN after EM", tan)
            if _is_cheap_to_search(rows.sizes):
                self._searched = _search_networks(rows, labelled, weights, folds, tan, self._steps)
                scores[_SEARCHED] = self._searched.out_of_fold(rows, folds)
        return scores

    def pool(self, factors: dict[str, float]) -> None:
        """Merge the models of at most one parent, each times its factor, into one set of tables."""
        members = [(networks, factors[name]) for name, networks in self._networks.items()]
        self._pooled = Pooled(members, self._sizes)
        self._networks = {}
        if self._searched is not None:
            self._searched_factor = factors[_SEARCHED]

    def score(self, rows: Coded) -> np.ndarray:
        """Each learner counts as the mean over its folds' models."""
        total = self._pooled.score(rows)
        if self._searched is not None:
            total += self._searched_factor * self._searched.log_odds(rows)
        return total


def _has_every_pair(layout: Layout) -> bool:
    n_columns = len(layout.sizes)
    return len(layout.pairs) == n_columns * (n_columns - 1) // 2


def _pilot_prior(scores: list[np.ndarray], labelled: np.ndarray, weights: np.ndarray) -> float:
    combined = scores[0]
    if len(scores) > 1:
        scaled = [values / (weighted_deviation(values, weights) or 1) for values in scores]
        combined = np.sum(scaled, axis=0)
    return float(np.clip(best_bin(combined, labelled, weights).prior, *_PILOT_PRIOR_LIMITS))


class _FoldCounts(NamedTuple):
    """Counts in each fold's training rows, of shape (n_cells, n_folds)."""

    known: np.ndarray
    unlabelled: np.ndarray
    layout: Layout

    def narrowed_to(self, naive: Layout) -> "_FoldCounts":
        """Drop the counts of pairs, which come after those of single columns."""
        n_cells = naive.starts[-1]
        return _FoldCounts(self.known[:n_cells], self.unlabelled[:n_cells], naive)


class _TrainingUnlabelled(NamedTuple):
    """The rows of U that each fold's model learns from, one fold's after another's."""

    rows: Coded
    weights: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, rows: Coded, weights: np.ndarray, folds: Folds) -> "_TrainingUnlabelled":
        positions = np.concatenate(folds.unlabelled)
        held_out = bounds_of(folds.unlabelled)

        def without_each(values: np.ndarray) -> np.ndarray:
            ordered = values.take(positions, axis=-1)
            around = [(slice(start), slice(stop, None)) for start, stop in pairwise(held_out)]
            return np.concatenate([ordered[..., part] for pair in around for part in pair], axis=-1)

        bounds = len(positions) * np.arange(len(held_out)) - held_out
        return cls(Coded(without_each(rows.codes), rows.sizes), without_each(weights), bounds)

    def counter(self, structure: str) -> Counter:
        return Counter(self.rows, structure, self.weights)


def _cautious_networks(counts: _FoldCounts, prior: float) -> Networks:
    """PNB or PTAN with smoothing that is fair to a small P.

    P's tables shrink towards U's, not towards uniform ones, and a negative's probability stays
    about a standard error above 0 instead of being clipped there.
    """
    layout = counts.layout
    mixture = laplace_tables(counts.unlabelled, layout)
    pseudo_rows = layout.block_size[:, None]  # as many as Laplace smoothing adds
    n_known = totals(counts.known, layout) + pseudo_rows
    positive = (counts.known + pseudo_rows * mixture) / n_known

    remainder = mixture - prior * positive
    n_unlabelled = totals(counts.unlabelled, layout)
    n_unlabelled[n_unlabelled == 0] = 1  # one fold may hold all of U
    variance = mixture / n_unlabelled + prior**2 * positive / n_known
    negative = layout.normalised(remainder + np.sqrt(remainder**2 + _FLOOR_VARIANCES * variance))
    return build_networks(positive, negative, np.array([prior]), layout)


def _em_step(
    networks: Networks, counts: _FoldCounts, unlabelled: _TrainingUnlabelled, counter: Counter
) -> Networks:
    """Split U's counts between the classes by each row's posterior, and refit.

    Each fold's model labels only its own training rows, so no fold learns of its test rows.
    `counter` is over those rows.
    """
    posteriors = expit(networks.log_odds_by_sample(unlabelled.rows, unlabelled.bounds)[0])
    hidden = counter.count_between(unlabelled.bounds, posteriors)

    layout = counts.layout
    positive = laplace_tables(counts.known + hidden, layout)
    negative = laplace_tables(np.maximum(counts.unlabelled - hidden, 0), layout)
    prior = totals(hidden, layout).sum() / totals(counts.unlabelled, layout).sum()
    return build_networks(positive, negative, np.clip([prior], *_EM_PRIOR_LIMITS), layout)


def _discriminants(known: np.ndarray, unlabelled: np.ndarray, layout: Layout) -> Networks:
    """Fisher's direction over the values' indicators, which is the same against U or negatives.

    The counts have shape (n_cells, n_samples), and must cover every pair of columns. A sample
    that lacks P or U scores every row 0.
    """
    n_values = layout.starts[len(layout.sizes)]
    n_known = totals(known, layout)
    n_unlabelled = totals(unlabelled, layout)
    has_both = (n_known > 0) & (n_unlabelled > 0)
    n_known[~has_both] = 1  # anything but 0, to divide the cleared counts by
    n_unlabelled[~has_both] = 1
    known = known * has_both
    unlabelled = unlabelled * has_both
    shares = ((known + unlabelled) / (n_known + n_unlabelled)).T
    means = shares[:, :n_values]
    pair_shares = shares[:, n_values:]

    moments = np.zeros((len(shares), n_values, n_values))
    first, second = _values_of_pairs(layout)
    moments[:, first, second] = pair_shares
    moments[:, second, first] = pair_shares
    diagonal = np.arange(n_values)
    ridge = _RIDGE_ROWS / n_known + _LEAST_RIDGE
    moments[:, diagonal, diagonal] = means + ridge[:, None]
    covariances = moments - means[:, :, None] * means[:, None]

    gaps = (known[:n_values] / n_known - unlabelled[:n_values] / n_unlabelled).T
    weights = np.linalg.solve(covariances, gaps[..., None])[..., 0]
    intercepts = -(weights * means).sum(axis=1)
    return _as_networks(weights, intercepts, layout)


def _values_of_pairs(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """For each cell of a pair, the cells of its two values."""
    pair_starts = layout.starts[len(layout.sizes) :]
    pair = np.repeat(np.arange(len(layout.pairs)), np.diff(pair_starts))
    place_in_pair = np.arange(pair_starts[0], pair_starts[-1]) - pair_starts[pair]
    first_column, second_column = layout.pairs[pair].T
    first_value, second_value = np.divmod(place_in_pair, layout.sizes[second_column])
    return layout.starts[first_column] + first_value, layout.starts[second_column] + second_value


def _as_networks(weights: np.ndarray, intercepts: np.ndarray, layout: Layout) -> Networks:
    """A weight for each value is scored like a naive Bayes model's log ratios."""
    n_columns = len(layout.sizes)
    column_ends = layout.starts[1 : n_columns + 1]
    tables = np.insert(weights, column_ends, 0, axis=1)  # a column's unseen value counts nothing
    starts = layout.starts[:n_columns] + np.arange(n_columns)
    offsets = starts + tables.shape[1] * np.arange(len(tables))[:, None]
    no_parents = np.full_like(offsets, -1)
    return Networks(no_parents, tables.ravel(), offsets, intercepts)


class _SearchedNetworks(NamedTuple):
    by_fold: list[Families]

    def log_odds(self, rows: Coded) -> np.ndarray:
        """Return the mean over the folds' models."""
        # A product needs only one logarithm. That of five roots, over 16 columns, cannot overflow.
        return np.log(product_of_odds(self.by_fold, rows, power=0.5)) * (2 / len(self.by_fold))

    def out_of_fold(self, rows: Coded, folds: Folds) -> np.ndarray:
        scores = np.empty(rows.shape[0])
        for network, held_out in zip(self.by_fold, folds.held_out(), strict=True):
            scores[held_out] = np.log(network.odds(rows.rows(held_out)))
        return scores


def _is_cheap_to_search(sizes: np.ndarray) -> bool:
    return len(sizes) <= _MAX_COLUMNS_SEARCHED and int(sizes.sum()) <= _MAX_VALUES_SEARCHED


def _search_networks(
    rows: Coded,
    labelled: np.ndarray,
    weights: np.ndarray,
    folds: Folds,
    start: Networks,
    steps: EMSteps,
) -> _SearchedNetworks:
    """`start` has a model for each fold, which first divides U between the classes."""
    distinct, places = _distinct_rows(rows)
    n_distinct = distinct.shape[0]
    search = GraphSearch(distinct, weights.sum(), _MAX_FAMILY_CELLS, _ARC_COST)
    log_odds = start.log_odds_by_sample(distinct, np.array([0, n_distinct]))

    cells = places + n_distinct * labelled  # each distinct row in U, and then in P
    held_out = [np.bincount(cells[own], weights[own], 2 * n_distinct) for own in folds.held_out()]
    training = (np.sum(held_out, axis=0) - held_out).reshape(-1, 2, n_distinct)
    by_fold = []
    for (unlabelled, known), posteriors in zip(training, expit(log_odds), strict=True):
        used = np.flatnonzero(known + unlabelled)
        divided = known[used], unlabelled[used], posteriors[used]
        by_fold.append(_structural_em(search.among(used), *divided, steps))
    return _SearchedNetworks(by_fold)


def _structural_em(
    search: GraphSearch,
    known: np.ndarray,
    unlabelled: np.ndarray,
    posteriors: np.ndarray,
    steps: EMSteps,
) -> Families:
    """The classes share the graph, so the more common one shows the rarer where to look."""
    rows = search.rows
    n_columns = len(rows.sizes)
    arcs = np.zeros((n_columns, n_columns), dtype=bool)
    for n_steps in steps.after_each_search:
        hidden = unlabelled * posteriors
        arcs = search.climb(arcs, known + hidden, unlabelled - hidden)
        network, posteriors = fit_families(arcs, rows, known, unlabelled, posteriors, n_steps)
    return network


def _distinct_rows(rows: Coded) -> tuple[Coded, np.ndarray]:
    """Return each different row once, and every row's place among them."""
    keys = np.zeros(rows.shape[0], dtype=np.int64)
    n_keys = 1
    for codes, size in zip(rows.codes, rows.sizes.tolist(), strict=True):
        if n_keys * size > np.iinfo(keys.dtype).max:
            keys, seen = pd.factorize(keys)
            n_keys = len(seen)
        keys = keys * size + codes
        n_keys *= size
    places, seen = pd.factorize(keys)
    examples = np.empty(len(seen), dtype=np.intp)
    examples[places] = np.arange(len(places))
    return rows.rows(examples), places

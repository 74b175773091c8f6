"""Why a count may be far too low: labels that are not SCAR, near-copies, or nothing hidden."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import bdtr
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils import check_array

from posonly._utils import validation
from posonly._utils.types import Features, Matrix
from posonly._utils.validation import Seed, unless_all_one, weight_of_a_row
from posonly.metrics import read_scores, shares_above, shares_above_known
from posonly.prior.calibration import Calibration
from posonly.prior.labels import Labels, best_bin

# The tests run unasked on every fit, so false alarms must be rare. These add up to 1.5%.
_BIAS_ALPHA = 0.01
_RESAMPLING_ALPHA = 0.005
_N_RESAMPLES = 399  # enough for a p-value of half that

# Nothing seems hidden if the interval reaches 0, and the estimate is below this for each known.
_SMALL_ESTIMATE = 0.4

# These bound the time of the tests that read the columns.
_MOST_ROWS = 20_000  # of each of P and U
_MOST_ROWS_RESAMPLED = 5_000
_MOST_COLUMNS_RESAMPLED = 100

_SEED = 0  # fixed, so that the same scores get the same warnings

# These bound the time of the search for near-copies. Thinning U loses no copy of a known positive.
_N_QUERIES = 150
_MOST_KNOWN_COMPARED = 20_000
_MOST_UNLABELLED_COMPARED = 5_000
_MOST_COLUMNS_COMPARED = 64

# A row's nearest neighbour is compared with these, which are still as likely to be positive.
_FURTHER_NEIGHBOURS = slice(5, 20)
_LEAST_GAP = 0.3  # by how much more often the nearest is known
_LEAST_ERRORS = 4.0  # that gap, in its standard errors

# When the known positives count as a slice of a cluster.
_LEAST_VARIANCE = 0.3  # the share of it that the principal direction holds
_LEAST_SEPARATION = 2.5  # between two clusters on it, in standard deviations within them
_LEAST_KNOWN_INSIDE = 0.93  # a share of P, in one of those
_LEAST_HIDDEN_PER_KNOWN = 1.0  # in the same

# The bias test's regions at the top of the ranking, by the share of P that they hold. A small one
# shows bias most sharply, and a large one has the rows to prove it. The bulk is what they are
# compared with; it leaves out P's lower tail, where negatives abound.
_TOPS = (0.15, 0.5)
_BULK = 0.7

# What random labelling is taken to guarantee at the top: this many hidden positives per known
# one, and the bulk's rate of unlabelled rows over this allowance for the negatives in it.
# Guaranteeing more finds more bias, and raises more false alarms.
_LEAST_HIDDEN = 0.15
_OVERLAP = 5.0

_DECIMALS = 6  # of a number of rows; what lies beyond is rounding noise

# For `random_labelling_test`.
_LEAST_ROWS = 10  # of P and of U; the forest cannot split fewer
# These bound the time. P and U are thinned apart, which keeps the prior and spares a small P.
_MOST_KNOWN_TESTED = 5_000
_MOST_UNLABELLED_TESTED = 20_000
_LEAF_ROWS = 5  # smaller leaves rank by the noise in the labels
_ROWS_PER_TREE = 0.5  # a share; it leaves each row out of more trees

_ROWS_ALWAYS_POSITIVE = 10  # rows of U that the authors always take as positive
_TOP_SHARE = 0.5  # of the expected positives; lower down, negatives hide an excess of labels
_BATCH_CELLS = 500_000  # bounds the memory
_ROUNDING = 1e-12  # statistics this close are tied


class LabellingBiasWarning(UserWarning):
    """The known positives do not look like a random sample, so the prior is unreliable.

    See Also
    --------
    labelling_bias_test : The test of SCAR on the scores, which every fit runs.
    random_labelling_test : The test on the columns, after [1]_.

    References
    ----------
    .. [1] Teisseyre, Furmańczyk and Mielniczuk (2024). Verifying the selected completely at random
       assumption in positive-unlabeled learning. arXiv:2404.00145.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", LabellingBiasWarning)  # a fit in here stops at a bias
    """


class BiasTest(NamedTuple):
    biased: bool
    p_value: float
    observed: int
    expected: float


class Diagnosis(NamedTuple):
    bias: BiasTest  # not `biased` where near-copies, or nothing hidden, explain what it found
    near_copies: bool = False
    nothing_hidden: bool = False
    top_is_bare: bool = False  # hardly any unlabelled row ranks among the best known positives
    is_slice: bool = False  # and those are one part of a larger cluster


def diagnose(
    numbers: Callable[[np.ndarray], np.ndarray],
    scores: np.ndarray,
    labels: Labels,
    calibration: Calibration,
    *,
    thorough: bool = True,
) -> Diagnosis:
    """`numbers` gives the standardised columns of the rows at some positions.

    Unless `thorough`, they are read only if the scores show something amiss.
    """
    rng = np.random.default_rng(_SEED)
    single = labels.single_rows(rng)
    bias = bias_test(labels.labelled[single], scores[single], _BIAS_ALPHA, labels.weights[single])
    seems_empty = _seems_empty(calibration, labels)
    if not thorough and not bias.biased:
        return Diagnosis(bias, nothing_hidden=seems_empty)

    rows = np.sort(_sample(labels.labelled, _MOST_ROWS, _MOST_ROWS, rng))
    columns = numbers(rows)
    sample = labels.take(rows)
    if _has_near_copies(columns, sample, rng):
        return Diagnosis(bias._replace(biased=False), near_copies=True)
    if bias.biased and _is_slice(columns, sample, labels.known_per_unlabelled):
        return Diagnosis(bias, top_is_bare=True, is_slice=True)
    if seems_empty:
        return Diagnosis(bias._replace(biased=False), top_is_bare=bias.biased, nothing_hidden=True)
    # Resampling needs a prior that means something, and counts every row as one.
    can_resample = calibration.has_signal and unless_all_one(labels.weights) is None
    if bias.biased or not can_resample:
        return Diagnosis(bias, top_is_bare=bias.biased)

    kept = rng.permutation(np.flatnonzero(np.isin(rows, single)))[:_MOST_ROWS_RESAMPLED]
    some_columns = rng.permutation(columns.shape[1])[:_MOST_COLUMNS_RESAMPLED]
    scored = ScoredRows(
        X=columns[np.ix_(kept, some_columns)],
        labelled=labels.labelled[rows[kept]],
        scores=scores[rows[kept]],
        prior=calibration.prior,
    )
    return Diagnosis(_with_resampling(bias, scored, rng))


def _sample(
    labelled: np.ndarray, most_known: int, most_unlabelled: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the positions of some rows of P, and then of some of U."""
    known = rng.permutation(np.flatnonzero(labelled))[:most_known]
    unlabelled = rng.permutation(np.flatnonzero(~labelled))[:most_unlabelled]
    return np.concatenate([known, unlabelled])


def _seems_empty(calibration: Calibration, labels: Labels) -> bool:
    may_be_none = calibration.interval[0] == 0
    is_small = calibration.prior < _SMALL_ESTIMATE * labels.known_per_unlabelled
    return calibration.has_signal and may_be_none and is_small


def _with_resampling(bias: BiasTest, scored: "ScoredRows", rng: np.random.Generator) -> BiasTest:
    """Ask also for a column's tail with more labels than the prior allows."""
    if not scored.labelled.any():
        return bias
    _, p_value = scored.excess_test(_N_RESAMPLES, rng)
    if p_value > _RESAMPLING_ALPHA:
        return bias
    return bias._replace(biased=True, p_value=p_value)


def _has_near_copies(numbers: np.ndarray, labels: Labels, rng: np.random.Generator) -> bool:
    """Do known positives have near-copies that nobody named as a group?

    Out of fold, a known positive is then recognised by its copy. It scores far above the hidden
    positives, whose copies are unlabelled, and so hardly any seem to be hidden.

    `numbers` has the rows' standardised columns.
    """
    sample = _sample(labels.labelled, _MOST_KNOWN_COMPARED, _MOST_UNLABELLED_COMPARED, rng)
    pool = rng.permutation(sample)  # its order breaks ties
    columns = rng.permutation(numbers.shape[1])[:_MOST_COLUMNS_COMPARED]
    values = numbers[np.ix_(pool, columns)].T.astype(np.float32, order="C")  # a column at a time
    groups = pool if labels.groups is None else labels.groups[pool]
    is_known = labels.labelled[pool]

    gaps = []
    for query in np.flatnonzero(is_known)[:_N_QUERIES]:
        others = np.flatnonzero(groups != groups[query])
        if len(others) < _FURTHER_NEIGHBOURS.stop:
            return False
        # By roots, a copy that differs much in one column is nearer than a row that differs a
        # little in all.
        distances = np.sqrt(np.abs(values - values[:, query, None])).sum(axis=0)
        neighbours = is_known[others[_nearest(distances[others], _FURTHER_NEIGHBOURS.stop)]]
        gaps.append(neighbours[0] - neighbours[_FURTHER_NEIGHBOURS].mean())
    # With few queries the gaps may all be alike by chance, so their variance has a floor.
    error = np.sqrt((np.var(gaps) + 1 / len(gaps)) / len(gaps))
    return bool(np.mean(gaps) > max(_LEAST_GAP, _LEAST_ERRORS * error))


def _nearest(distances: np.ndarray, count: int) -> np.ndarray:
    """Return the start of a stable `argsort`, without sorting the rest."""
    limit = np.partition(distances, count - 1)[count - 1]
    close = np.flatnonzero(~(distances > limit))  # written so, it keeps NaN if the limit is one
    return close[np.argsort(distances[close], kind="stable")][:count]


def _is_slice(columns: np.ndarray, labels: Labels, known_per_unlabelled: float) -> bool:
    """Are the known positives a slice of a larger cluster?

    If no unlabelled row is like the best of them, either nothing is hidden or all the rows of some
    region were labelled. The table's shape speaks for the second if it is plainly two clusters, and
    the known positives are a small part of one.

    The rows may be a sample. The last argument is that of the whole table.
    """
    # Here, so that few fits pay for these imports.
    from sklearn.decomposition import PCA
    from sklearn.mixture import GaussianMixture

    direction = PCA(1, random_state=0)
    along = direction.fit_transform(columns.astype(float))
    if direction.explained_variance_ratio_[0] < _LEAST_VARIANCE:
        return False
    mixture = GaussianMixture(2, covariance_type="tied", random_state=0).fit(along)
    if np.ptp(mixture.means_) < _LEAST_SEPARATION * np.sqrt(mixture.covariances_.item()):
        return False

    clusters = mixture.predict(along)
    inside = clusters == np.bincount(clusters[labels.labelled]).argmax()
    known_inside = validation.weighted_mean(inside, labels.weights, among=labels.labelled)
    has_room = labels.share_of_unlabelled(inside) >= _LEAST_HIDDEN_PER_KNOWN * known_per_unlabelled
    return known_inside >= _LEAST_KNOWN_INSIDE and has_room


def labelling_bias_test(s: ArrayLike, scores: ArrayLike, *, alpha: float = 0.01) -> BiasTest:
    """Test for a region where positives are labelled far more often than elsewhere.

    Under random labelling, hidden positives accompany the known ones everywhere, also at the
    very top of the ranking. The test fires when unlabelled rows there are too few: under a fifth
    of their rate among the upper 70% of P, or under 0.15 per known positive. So it also fires
    when nearly all positives are known, which P and U cannot tell from bias.

    Parameters
    ----------
    s : array of shape (n_rows,)
    scores : array of shape (n_rows,) or (n_rows, 2)
        Out-of-fold scores, higher for positives.
    alpha : float, default=0.01

    Returns
    -------
    A named tuple: `biased`, `p_value`, and the unlabelled rows `observed` and at least
    `expected` in the most telling region.

    Examples
    --------
    >>> labelling_bias_test([1] * 100 + [0] * 900, range(1000, 0, -1)).biased
    True
    """
    validation.check_between("alpha", alpha, 0, 1)
    labelled, values = read_scores(s, scores)
    return bias_test(labelled, values, alpha)


def bias_test(
    labelled: np.ndarray, scores: np.ndarray, alpha: float, weights: np.ndarray | None = None
) -> BiasTest:
    """`labelling_bias_test` for arguments that are already checked.

    With `weights`, rates are those of the weights, and the evidence is counted in effective rows.
    """
    weights = unless_all_one(weights)
    if weights is None:
        shares = shares_above_known(scores, labelled)
    else:
        shares = shares_above(scores, labelled, weights)
    thresholds = shares.thresholds[np.searchsorted(shares.known, [*_TOPS, _BULK]), None]

    def effective_rows(side: np.ndarray) -> tuple[np.ndarray, float]:
        regions = scores.compress(side) >= thresholds
        return _effective_rows(regions, None if weights is None else weights.compress(side))

    n_known, known_unit = effective_rows(labelled)
    n_unlabelled, unlabelled_unit = effective_rows(~labelled)

    bulk_rate = n_unlabelled[-1] / n_known[-1]
    least_rate = max(_LEAST_HIDDEN * known_unit / unlabelled_unit, bulk_rate / _OVERLAP)
    # A part of a row counts against bias.
    top_known = np.floor(n_known[:-1].round(_DECIMALS)).astype(int)
    top_unlabelled = np.ceil(n_unlabelled[:-1].round(_DECIMALS)).astype(int)
    # The binomial chance of so few unlabelled rows in each region.
    p_values = bdtr(top_unlabelled, top_known + top_unlabelled, least_rate / (1 + least_rate))

    region = int(np.argmin(p_values))
    p_value = float(min(len(_TOPS) * p_values[region], 1))  # Bonferroni's correction
    return BiasTest(
        biased=p_value <= alpha,
        p_value=p_value,
        observed=int(top_unlabelled[region]),
        expected=float(least_rate * top_known[region]),
    )


def _effective_rows(regions: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, float]:
    """Return the rows in each region, and the weight that counts as one.

    That is the greater of the bulk's and of all rows': heavy rows may gather in the bulk, or be
    missing from it by chance.
    """
    if weights is None:
        return regions.sum(axis=1), 1.0
    unit = weight_of_a_row(weights)
    in_bulk = regions[-1]
    if in_bulk.any():
        unit = max(unit, weight_of_a_row(weights[in_bulk]))
    return regions @ weights / unit, unit


class RandomLabellingTest(NamedTuple):
    biased: bool
    p_value: float
    statistic: float
    prior: float
    column: Hashable


def random_labelling_test(
    X: Features,
    s: ArrayLike,
    *,
    prior: float | None = None,
    method: str = "excess",
    alpha: float = 0.01,
    n_resamples: int = 999,
    random_state: Seed = None,
) -> RandomLabellingTest:
    """Test whether the known positives are a random sample of all positives.

    This tests SCAR, after [1]_. A forest's out-of-bag scores pick the rows that are likely to be
    positive, and their labels are compared with labels drawn at random. It suits either scheme, if
    rows are independent. It uses at most 5,000 known positives and 20,000 unlabelled rows, drawn
    at random.

    **Give a prior that you know from elsewhere.** One that is too high causes false alarms, so if
    in doubt give the lowest that you believe. An estimate assumes random labelling and absorbs
    much of a bias: the test then fires about half as often, and its silence says little.

    **Silence is no all-clear with the true prior either.** Where the classes overlap, or few
    positives are known, it can miss a strong bias.

    Parameters
    ----------
    X : array, sparse matrix or DataFrame of shape (n_rows, n_columns)
        Numbers, none missing.
    s : array of shape (n_rows,)
    prior : float or None, default=None
        The share of positives among the unlabelled rows. None takes the best-bin estimate.
    method : {"excess", "ks"}, default="excess"
        "excess" looks among the top scores for a column's tail with more labels than the prior
        allows, which overlapping classes cannot cause. "ks" is the authors' sum of
        Kolmogorov-Smirnov statistics. It finds a little more bias, but loses its level where the
        classes overlap, even with the true prior, and the more so the more rows there are.
    alpha : float, default=0.01
    n_resamples : int, default=999
    random_state : int, generator or None, default=None

    Returns
    -------
    A named tuple: `biased`, `p_value`, `statistic`, the `prior` used, and the `column` in which P
    differs most from the likely positives: its name in a DataFrame, otherwise its position.
    Unless the test fires, that column means nothing.

    References
    ----------
    .. [1] Teisseyre, Furmańczyk and Mielniczuk (2024). Verifying the selected completely at random
       assumption in positive-unlabeled learning. arXiv:2404.00145.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(600, 2))
    >>> s = (X[:, 0] > 0) & (X[:, 1] > 0.5)  # the positives are those with X[:, 0] > 0
    >>> result = random_labelling_test(X, s, prior=0.4, random_state=0)
    >>> result.biased, result.column
    (True, 1)
    """
    validation.check_choice("method", method, ("excess", "ks"))
    validation.check_between("alpha", alpha, 0, 1)
    # With fewer, no p-value could reach alpha.
    validation.check_count("n_resamples", n_resamples, int(np.ceil(1 / alpha)) - 1)
    if prior is not None:
        validation.check_between("prior", prior, 0, 1)
    numbers = _read_numbers(X)
    _, labelled = validation.read_labels(s)
    if len(labelled) != numbers.shape[0]:
        raise ValueError(f"There are {len(labelled)} labels but {numbers.shape[0]} rows.")
    validation.check_enough(labelled, _LEAST_ROWS, _LEAST_ROWS, "random_labelling_test")

    rng = validation.generator(random_state)
    rows = score_rows(numbers, labelled, prior, rng)
    test = rows.excess_test if method == "excess" else rows.ks_test
    statistic, p_value = test(n_resamples, rng)
    position = rows.most_different_column()
    column = X.columns[position] if isinstance(X, pd.DataFrame) else position
    return RandomLabellingTest(bool(p_value <= alpha), p_value, statistic, rows.prior, column)


@dataclass(frozen=True)
class ScoredRows:
    """The rows must be in random order, since that breaks ties between scores."""

    X: Matrix
    labelled: np.ndarray
    scores: np.ndarray
    prior: float

    def excess_test(self, n_resamples: int, rng: np.random.Generator) -> tuple[float, float]:
        """Return the statistic, which negatives among the top rows only lower, and the p-value."""
        n_known = self.labelled.sum()
        n_positive = n_known + self.prior * (~self.labelled).sum()
        chance = n_known / n_positive
        top = self._ranking()[: round(_TOP_SHARE * n_positive)]
        columns = _SortedColumns(self.X[top])

        def statistic(labellings: np.ndarray) -> np.ndarray:
            return columns.excesses(labellings, chance).max(axis=0)

        return _resample(statistic, self.labelled[top], chance, n_resamples, rng)

    def ks_test(self, n_resamples: int, rng: np.random.Generator) -> tuple[float, float]:
        """Return the statistic and the p-value of Teisseyre, Furmańczyk and Mielniczuk."""
        rows = self._likely_positives()
        columns = _SortedColumns(self.X[rows])

        def statistic(labellings: np.ndarray) -> np.ndarray:
            return columns.distances(labellings).sum(axis=0)

        labelled = self.labelled[rows]
        return _resample(statistic, labelled, labelled.mean(), n_resamples, rng)

    def most_different_column(self) -> int:
        rows = self._likely_positives()
        return int(_SortedColumns(self.X[rows]).distances(self.labelled[rows, None]).argmax())

    def _ranking(self) -> np.ndarray:
        return np.argsort(-self.scores, kind="stable")

    def _likely_positives(self) -> np.ndarray:
        ranking = self._ranking()
        unlabelled = ranking[~self.labelled[ranking]]
        n_hidden = max(_ROWS_ALWAYS_POSITIVE, round(self.prior * len(unlabelled)))
        return np.concatenate([np.flatnonzero(self.labelled), unlabelled[:n_hidden]])


def score_rows(
    X: Matrix, labelled: np.ndarray, prior: float | None, rng: np.random.Generator
) -> ScoredRows:
    """Shuffle and thin the rows, and score them out of bag."""
    kept = rng.permutation(_sample(labelled, _MOST_KNOWN_TESTED, _MOST_UNLABELLED_TESTED, rng))
    X = X[kept]
    labelled = labelled[kept]
    forest = RandomForestClassifier(
        min_samples_leaf=_LEAF_ROWS, max_samples=_ROWS_PER_TREE, oob_score=True
    )
    scores = validation.seed_estimator(forest, rng).fit(X, labelled).oob_decision_function_[:, 1]
    if prior is None:
        prior = best_bin(scores, labelled).prior
    return ScoredRows(X, labelled, scores, float(prior))


def _read_numbers(X: Features) -> Matrix:
    try:
        return check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X")
    except (TypeError, ValueError) as error:
        raise ValueError(
            "random_labelling_test takes a table of numbers, none missing. For any other table, "
            f"pass NumericEncoder().fit_transform(X). Here: {error}"
        ) from error


def _resample(
    statistic: Callable[[np.ndarray], np.ndarray],
    labelled: np.ndarray,
    chance: float,
    n_resamples: int,
    rng: np.random.Generator,
) -> tuple[float, float]:
    observed = float(statistic(labelled[:, None])[0])
    batch = max(1, _BATCH_CELLS // len(labelled))
    as_large = 0
    for done in range(0, n_resamples, batch):
        draws = rng.random((min(batch, n_resamples - done), len(labelled)))
        labellings = (draws < chance).T
        as_large += int(np.count_nonzero(statistic(labellings) >= observed - _ROUNDING))
    return observed, (1 + as_large) / (1 + n_resamples)


class _SortedColumns:
    """`labellings` is a mask with a row for each of X's and a column for each labelling.

    A statistic comes back with a row for each column of X and a column for each labelling.
    """

    def __init__(self, X: Matrix) -> None:
        stored = sparse.csc_array(X, copy=True)
        stored.sum_duplicates()
        stored.eliminate_zeros()
        self._n_rows = stored.shape[0]
        self._columns = [
            self._sort(stored.indices[start:end], stored.data[start:end])
            for start, end in pairwise(stored.indptr)
        ]

    def distances(self, labellings: np.ndarray) -> np.ndarray:
        """Return the Kolmogorov-Smirnov statistic between the labelled rows and all rows."""
        distances = []
        for labelled, rows in self._counts_up_to_each_value(labellings):
            gaps = labelled / np.maximum(labelled[-1], 1) - rows / self._n_rows
            distances.append(np.abs(gaps).max(axis=0))
        return np.array(distances)

    def excesses(self, labellings: np.ndarray, chance: float) -> np.ndarray:
        """Return the most labels beyond `chance` a row in either tail, as a share of all rows."""
        excesses = []
        for labelled, rows in self._counts_up_to_each_value(labellings):
            below = labelled - chance * rows
            above = below[-1] - below.min(axis=0)
            excesses.append(np.maximum(below.max(axis=0), above))
        return np.array(excesses) / self._n_rows

    def _sort(self, rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the rows in order, and at each distinct value their position and running count.

        All the zeros are one row, numbered after the last, so a sparse column stays cheap.
        """
        sizes = np.append(np.ones(len(rows), dtype=int), self._n_rows - len(rows))
        rows = np.append(rows, self._n_rows)
        values = np.append(values, 0)
        order = np.argsort(values)
        last_of_ties = np.flatnonzero(np.diff(values[order], append=np.inf))
        return rows[order], last_of_ties, np.cumsum(sizes[order])[last_of_ties, None]

    def _counts_up_to_each_value(
        self, labellings: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        counts = np.zeros((self._n_rows + 1, labellings.shape[1]), dtype=np.int32)
        counts[:-1] = labellings
        totals = counts.sum(axis=0)
        for order, last_of_ties, n_rows in self._columns:
            in_order = counts[order]
            in_order[order == self._n_rows] = totals - in_order.sum(axis=0, dtype=np.int32)
            np.cumsum(in_order, axis=0, out=in_order)
            yield in_order[last_of_ties], n_rows

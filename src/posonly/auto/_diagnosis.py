"""Why a count may be far too low: biased labels, near-copies, or simply nothing hidden."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from posonly.auto._near_copies import has_near_copies
from posonly.preprocessing import unless_all_one, weighted_mean
from posonly.prior import BiasTest, Calibration, Labels, ScoredRows, bias_test

_BIAS_ALPHA = 0.01  # the tests run unasked on every fit, so false alarms must be rare
_N_BIAS_TESTS = 2
_N_RESAMPLES = 399  # enough for a p-value of half that, shared between the tests

# Nothing seems hidden if the interval reaches 0, and the estimate is below this for each known.
_SMALL_ESTIMATE = 0.4

# The known positives are a slice of a cluster if one direction parts them this cleanly from U,
# and yet their cluster on it holds this many unlabelled rows for each of them.
_LEAST_AUC_OF_A_SLICE = 0.98
_LEAST_HIDDEN_BESIDE_A_SLICE = 1.0

# These bound the time of the tests that read the columns.
_MOST_ROWS = 20_000  # of each of P and U
_MOST_ROWS_RESAMPLED = 5_000
_MOST_COLUMNS_RESAMPLED = 100

_SEED = 0  # fixed, so that the same scores get the same warnings

# From positions of rows to their standardised columns.
Numbers = Callable[[np.ndarray], np.ndarray]


class Diagnosis(NamedTuple):
    bias: BiasTest  # not `biased` where one of the next two explains what it found
    nothing_hidden: bool = False
    near_copies: bool = False
    is_slice: bool = False  # the known positives are all the rows at the far end of a cluster


def diagnose(
    numbers: Numbers,
    scores: np.ndarray,
    labels: Labels,
    calibration: Calibration,
    *,
    thorough: bool = True,
) -> Diagnosis:
    """Unless `thorough`, the columns are read only if the scores show something amiss."""
    rng = np.random.default_rng(_SEED)
    single = labels.single_rows(rng)
    bias = bias_test(labels.labelled[single], scores[single], _BIAS_ALPHA, labels.weights[single])
    seems_empty = _seems_empty(calibration, labels)
    if not thorough and not bias.biased:
        return Diagnosis(bias, nothing_hidden=seems_empty)

    rows = _sample(labels, rng)
    columns = numbers(rows)
    if has_near_copies(columns, labels.take(rows), rng):
        return Diagnosis(bias._replace(biased=False), near_copies=True)
    if bias.biased and _is_slice(columns, rows, labels):
        return Diagnosis(bias, is_slice=True)
    if seems_empty:
        return Diagnosis(bias._replace(biased=False), nothing_hidden=True)
    if bias.biased or not calibration.has_signal or unless_all_one(labels.weights) is not None:
        return Diagnosis(bias)

    kept = rng.permutation(np.flatnonzero(np.isin(rows, single)))[:_MOST_ROWS_RESAMPLED]
    some_columns = rng.permutation(columns.shape[1])[:_MOST_COLUMNS_RESAMPLED]
    scored = ScoredRows(
        X=columns[np.ix_(kept, some_columns)],
        labelled=labels.labelled[rows[kept]],
        scores=scores[rows[kept]],
        prior=calibration.prior,
    )
    return Diagnosis(_with_resampling(bias, scored, rng))


def _sample(labels: Labels, rng: np.random.Generator) -> np.ndarray:
    sides = (np.flatnonzero(labels.labelled), np.flatnonzero(~labels.labelled))
    return np.sort(np.concatenate([rng.permutation(side)[:_MOST_ROWS] for side in sides]))


def _seems_empty(calibration: Calibration, labels: Labels) -> bool:
    may_be_none = calibration.interval[0] == 0
    is_small = calibration.prior < _SMALL_ESTIMATE * labels.known_per_unlabelled
    return calibration.has_signal and may_be_none and is_small


def _is_slice(columns: np.ndarray, rows: np.ndarray, labels: Labels) -> bool:
    """Look along the line from the mean of U to that of P. `columns` are those of `rows`."""
    from posonly.methods.svm import by_mixture  # here, so that few fits pay for the import

    labelled = labels.labelled[rows]
    weights = labels.weights[rows]
    along = columns @ (columns[labelled].mean(axis=0) - columns[~labelled].mean(axis=0))
    ranks = rankdata(along) / len(along)
    auc = 0.5 + ranks[labelled].mean() - ranks[~labelled].mean()
    if auc < _LEAST_AUC_OF_A_SLICE:
        return False
    in_cluster = by_mixture(along[:, None].astype(float), labelled, weights)
    share = weighted_mean(in_cluster, weights, among=~labelled)
    return share >= _LEAST_HIDDEN_BESIDE_A_SLICE * labels.known_per_unlabelled


def _with_resampling(bias: BiasTest, scored: ScoredRows, rng: np.random.Generator) -> BiasTest:
    """Ask also for a column's tail with more labels than the prior allows."""
    if not scored.labelled.any():
        return bias
    _, p_value = scored.excess_test(_N_RESAMPLES, rng)
    p_value = min(_N_BIAS_TESTS * p_value, bias.p_value)
    return bias._replace(biased=p_value <= _BIAS_ALPHA, p_value=p_value)

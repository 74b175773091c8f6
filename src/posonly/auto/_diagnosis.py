"""Why a count may be far too low: biased labels, near-copies, or simply nothing hidden."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from posonly.auto._near_copies import has_near_copies
from posonly.auto._slice import is_slice
from posonly.preprocessing import unless_all_one
from posonly.prior import BiasTest, Calibration, Labels, ScoredRows, bias_test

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

# From positions of rows to their standardised columns.
Numbers = Callable[[np.ndarray], np.ndarray]


class Diagnosis(NamedTuple):
    bias: BiasTest  # not `biased` where near-copies, or nothing hidden, explain what it found
    near_copies: bool = False
    nothing_hidden: bool = False
    top_is_bare: bool = False  # hardly any unlabelled row ranks among the best known positives
    is_slice: bool = False  # and those are one part of a larger cluster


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
    sample = labels.take(rows)
    if has_near_copies(columns, sample, rng):
        return Diagnosis(bias._replace(biased=False), near_copies=True)
    if bias.biased and is_slice(columns, sample, labels.known_per_unlabelled):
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


def _sample(labels: Labels, rng: np.random.Generator) -> np.ndarray:
    sides = (np.flatnonzero(labels.labelled), np.flatnonzero(~labels.labelled))
    return np.sort(np.concatenate([rng.permutation(side)[:_MOST_ROWS] for side in sides]))


def _seems_empty(calibration: Calibration, labels: Labels) -> bool:
    may_be_none = calibration.interval[0] == 0
    is_small = calibration.prior < _SMALL_ESTIMATE * labels.known_per_unlabelled
    return calibration.has_signal and may_be_none and is_small


def _with_resampling(bias: BiasTest, scored: ScoredRows, rng: np.random.Generator) -> BiasTest:
    """Ask also for a column's tail with more labels than the prior allows."""
    if not scored.labelled.any():
        return bias
    _, p_value = scored.excess_test(_N_RESAMPLES, rng)
    if p_value > _RESAMPLING_ALPHA:
        return bias
    return bias._replace(biased=True, p_value=p_value)

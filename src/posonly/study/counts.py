"""What training stores of each fit: its predictions against the true classes, and its AUC."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from posonly._utils.jit import inlined, kernel
from posonly.study.cache.jobs import Status
from posonly.study.config.cells import CRITERIA, HALF_SCORES, HALVES, PRIORS

_DIGIT_BITS = 11  # the counts of so many digits stay in the fastest cache
_N_DIGITS = 2**_DIGIT_BITS
_N_LEVELS = _N_DIGITS**2
_MOST_SCORES = 2 ** (32 - _DIGIT_BITS)  # a position and a digit share a word
_MOST_MOVES_PER_SCORE = 8  # beyond that, outliers have crowded the others into a few levels

Columns = dict[str, object]  # some of SCHEMA's; those that a row lacks are empty
ON_UNLABELLED = "u_"  # before the name of a score on a half: the same on its unlabelled rows alone
MAIN_FIT = 0  # as a trial's `part`. The further fits of cross-fitting count from 1.
FLOAT_LISTS = ("score", "probability")


class StoredCounts(NamedTuple):
    """The stored columns, which `Counts` gives to metrics."""

    tp_p: float
    fn_p: float
    tp_u: float
    fp_u: float
    fn_u: float
    tn_u: float
    auc: float
    auc_u: float  # on the unlabelled rows alone


def count_rows(
    predicted: np.ndarray, scores: np.ndarray, labelled: np.ndarray, positive: np.ndarray
) -> StoredCounts:
    tn_u, fp_u, fn_u, tp_u, fn_p, tp_p = _tally(predicted, labelled, positive).tolist()
    order = sorting_order(scores)  # one sort serves both areas
    positives = positive.astype(float)
    negatives = 1 - positives
    auc_all = _auc(order, scores, positives, negatives)
    auc_u = _auc(order, scores, positives - labelled, negatives)
    return StoredCounts(tp_p, fn_p, tp_u, fp_u, fn_u, tn_u, auc_all, auc_u)


def _tally(predicted: np.ndarray, labelled: np.ndarray, positive: np.ndarray) -> np.ndarray:
    kind = positive.astype(np.intp) + labelled  # 0: negative, 1: hidden, 2: known
    return np.bincount(2 * kind + predicted, minlength=6).astype(float)


def count_states(
    predicted: np.ndarray, scores: np.ndarray, likelihoods: np.ndarray, prior: float
) -> StoredCounts:
    """Return exact probabilities for a row drawn like the unlabelled ones, from all states."""
    negative, positive = likelihoods
    found, missed, wrong, rejected = _split_masses(predicted, positive, negative)
    area = auc(scores, positive, negative)
    return StoredCounts(
        tp_p=0.0,
        fn_p=0.0,
        tp_u=found * prior,
        fp_u=wrong * (1 - prior),
        fn_u=missed * prior,
        tn_u=rejected * (1 - prior),
        auc=area,
        auc_u=area,
    )


@kernel
def _split_masses(
    predicted: np.ndarray, positive: np.ndarray, negative: np.ndarray
) -> tuple[float, float, float, float]:
    found = missed = wrong = rejected = 0.0
    for row in range(len(predicted)):
        share = np.float64(predicted[row])
        found += positive[row] * share
        missed += positive[row] * (1 - share)
        wrong += negative[row] * share
        rejected += negative[row] * (1 - share)
    return found, missed, wrong, rejected


def score_halves(
    predicted: np.ndarray, scores: np.ndarray, positive: np.ndarray, half: np.ndarray
) -> dict[str, float]:
    """One half of a fold may choose among methods, and the other then judges the choice."""
    result = {}
    for number, name in enumerate(HALVES):
        rows = half == number
        right = predicted[rows] == positive[rows]
        result[f"accuracy_{name}"] = right.mean() if len(right) else np.nan
        result[f"auc_{name}"] = auc(scores[rows], positive[rows], ~positive[rows])
    return result


def auc(scores: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> float:
    """Each row counts as so much of a positive and of a negative. NaN if a class is absent."""
    masses = np.asarray(positive, dtype=float), np.asarray(negative, dtype=float)
    return _auc(sorting_order(scores), scores, *masses)


@kernel
def _auc(
    order: np.ndarray, scores: np.ndarray, positive: np.ndarray, negative: np.ndarray
) -> float:
    area = 0.0
    positives = 0.0
    negatives = 0.0
    negatives_below = 0.0  # those with a lower score than this row's
    tied_positives = 0.0
    for place in range(len(order)):
        row = order[place]
        tied_positives += positive[row]
        negatives += negative[row]
        ends_tie = place + 1 == len(order) or scores[order[place + 1]] != scores[row]
        if ends_tie:
            area += tied_positives * (negatives_below + negatives) / 2
            positives += tied_positives
            negatives_below = negatives
            tied_positives = 0.0
    if positives * negatives == 0:
        return np.nan
    return min(area / (positives * negatives), 1.0)


def sorting_order(scores: np.ndarray) -> np.ndarray:
    """Return the positions from the lowest score to the highest, quicker than `np.argsort`.

    Each score is rounded to one of four million levels: a number of two digits, which a radix sort
    orders in two passes. Hardly any two scores then need to change places.
    """
    values = np.ascontiguousarray(scores, dtype=float)
    low = float(values.min(initial=np.inf))
    span = float(values.max(initial=-np.inf)) - low
    if 0 < span < np.inf and len(values) <= _MOST_SCORES:
        order, scratch = np.empty((2, len(values)), np.uint32)
        places = np.zeros((2, _N_DIGITS), np.uint32)
        if _sort(order, values, low, span, scratch, places):
            return order
    return np.argsort(values).astype(np.uint32)


@kernel
def _sort(
    order: np.ndarray,
    scores: np.ndarray,
    low: float,
    span: float,
    scratch: np.ndarray,
    places: np.ndarray,
) -> bool:
    """Write `order`, and return whether that was finished."""
    levels = order  # until the last pass
    for position in range(len(scores)):
        levels[position] = np.int32((scores[position] - low) / span * (_N_LEVELS - 1))
    for position in range(len(scores)):
        places[0, _low_digit(levels[position])] += 1
        places[1, _rest(levels[position])] += 1
    _counts_to_starts(places)

    for position in range(len(scores)):
        digit = _low_digit(levels[position])
        scratch[places[0, digit]] = position * _N_DIGITS + _rest(levels[position])
        places[0, digit] += 1
    for place in range(len(scores)):
        digit = _low_digit(scratch[place])
        order[places[1, digit]] = _rest(scratch[place])
        places[1, digit] += 1
    return _finish_by_insertion(order, scores)


@inlined
def _low_digit(word: np.uint32) -> np.uint32:
    return np.uint32(word & (_N_DIGITS - 1))


@inlined
def _rest(word: np.uint32) -> np.uint32:
    return np.uint32(word >> _DIGIT_BITS)


@inlined
def _counts_to_starts(counts: np.ndarray) -> None:
    for row in range(len(counts)):
        n_before = 0
        for digit in range(_N_DIGITS):
            count = counts[row, digit]
            counts[row, digit] = n_before
            n_before += count


@inlined
def _finish_by_insertion(order: np.ndarray, scores: np.ndarray) -> bool:
    moves_left = _MOST_MOVES_PER_SCORE * len(scores)
    highest = -np.inf
    for end in range(len(scores)):
        position = order[end]
        if scores[position] >= highest:
            highest = scores[position]
            continue
        place = end
        while place > 0 and scores[order[place - 1]] > scores[position]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = position
        moves_left -= end - place
        if moves_left < 0:
            return False
    return True


class Outcome(NamedTuple):
    status: Status
    timed_seconds: float  # those that count towards a timeout
    columns: Columns
    failure: str | None = None

    def as_row(self) -> Columns:
        notes = {"status": self.status, "failure": self.failure}
        return {**self.columns, **notes, "timed_seconds": self.timed_seconds}


COUNTS = StoredCounts._fields

_NUMBERS = (
    *("fit_seconds", "timed_seconds", "prior_low", "prior_high"),
    *(*PRIORS, *COUNTS, *HALF_SCORES),
    *(ON_UNLABELLED + name for name in HALF_SCORES),
)
# As in stages/tuning.py and stages/keeping.py.
_TRIAL = pa.struct(
    {"part": pa.int64(), "params": pa.string()}
    | dict.fromkeys(("seconds", *CRITERIA), pa.float64())
)
_KEPT = pa.struct(
    {"name": pa.string(), "is_number": pa.bool_()}
    | dict.fromkeys(("steps", "values"), pa.list_(pa.float64()))
)
SCHEMA = pa.schema(
    {
        "cell_id": pa.string(),
        "replicate": pa.int64(),
        "fold": pa.int64(),
        **dict.fromkeys(("status", "failure", "chosen", "selected_by"), pa.string()),
        **dict.fromkeys(_NUMBERS, pa.float64()),
        "is_exact": pa.bool_(),  # the counts are of a distribution's states, and not of the rows
        "has_scores": pa.bool_(),
        "row": pa.list_(pa.int64()),
        **dict.fromkeys(("labelled", "positive", "predicted"), pa.list_(pa.bool_())),
        **dict.fromkeys(FLOAT_LISTS, pa.list_(pa.float64())),
        "trials": pa.list_(_TRIAL),
        "kept": pa.list_(_KEPT),
    }
)


def shortened(values: np.ndarray) -> np.ndarray:
    """Round to single precision, which takes half the space, unless that makes a new tie, 0 or 1.

    A tie would change a ranking, and a probability of 0 or 1 makes a log loss infinite.
    """
    ordered = np.sort(np.append(values, [-np.inf, 0, 1, np.inf]))
    with np.errstate(over="ignore"):
        is_harmless = _n_steps(ordered.astype(np.float32)) == _n_steps(ordered)
    return values.astype(np.float32).astype(float) if is_harmless else values


def _n_steps(ordered: np.ndarray) -> int:
    return int(np.count_nonzero(ordered[1:] != ordered[:-1]))

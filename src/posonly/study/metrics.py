"""The built-in metrics of a study. Each is written as a user's would be.

`y_true` is each scored row's true class, 1 or 0. NaN says that a metric is undefined for a fold.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from posonly._utils.validation import check_count


@dataclass(frozen=True)
class Counts:
    """What training stored, with an entry for each of many folds.

    `tp_p` and `fn_p` count the known positives that were and were not predicted positive. The next
    four count the unlabelled rows. On a sampled network, those on P are 0 and those on U are exact
    probabilities.
    """

    tp_p: np.ndarray
    fn_p: np.ndarray
    tp_u: np.ndarray
    fp_u: np.ndarray
    fn_u: np.ndarray
    tn_u: np.ndarray
    auc: np.ndarray

    @property
    def found(self) -> np.ndarray:
        return self.tp_p + self.tp_u

    @property
    def missed(self) -> np.ndarray:
        return self.fn_p + self.fn_u

    @property
    def positives(self) -> np.ndarray:
        return self.found + self.missed

    @property
    def negatives(self) -> np.ndarray:
        return self.fp_u + self.tn_u

    @property
    def has_both_classes(self) -> np.ndarray:
        return (self.positives > 0) & (self.negatives > 0)


def counts_of(columns: Mapping[str, np.ndarray], unlabelled_only: bool) -> Counts:
    """Copy the columns of `StoredCounts`, for all held-out rows or for the unlabelled ones."""
    counts = Counts(*(np.array(columns[field.name], dtype=float) for field in fields(Counts)))
    if not unlabelled_only:
        return counts
    return replace(
        counts,
        tp_p=np.zeros_like(counts.tp_p),
        fn_p=np.zeros_like(counts.fn_p),
        auc=np.array(columns["auc_u"], dtype=float),
    )


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """0 where `bottom` is 0."""
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)


def f1(counts: Counts) -> np.ndarray:
    """F over the held-out P and U together."""
    return ratio(2 * counts.found, 2 * counts.found + counts.fp_u + counts.missed)


def f1_unlabelled(counts: Counts) -> np.ndarray:
    """F over the held-out U alone."""
    return ratio(2 * counts.tp_u, 2 * counts.tp_u + counts.fp_u + counts.fn_u)


def precision(counts: Counts) -> np.ndarray:
    """The share of positives among the rows predicted positive; 0 if none is."""
    return ratio(counts.found, counts.found + counts.fp_u)


def recall(counts: Counts) -> np.ndarray:
    """The share of the positives, known or hidden, that are predicted positive."""
    return ratio(counts.found, counts.found + counts.fn_p + counts.fn_u)


def accuracy(counts: Counts) -> np.ndarray:
    """The share of all rows that are predicted rightly."""
    right = counts.found + counts.tn_u
    return ratio(right, right + counts.fn_p + counts.fn_u + counts.fp_u)


def balanced_accuracy(counts: Counts) -> np.ndarray:
    """The mean of the two classes' recalls; NaN if a class is absent."""
    recall = ratio(counts.found, counts.positives)
    specificity = ratio(counts.tn_u, counts.negatives)
    return np.where(counts.has_both_classes, (recall + specificity) / 2, np.nan)


def mcc(counts: Counts) -> np.ndarray:
    """Matthews' correlation of the predictions with the classes; NaN if a class is absent.

    It is 0 if all rows get one prediction. NaN there would drop a method's worst folds.
    """
    # Products of shares cannot overflow, as those of counts can.
    recall = ratio(counts.found, counts.positives)
    specificity = ratio(counts.tn_u, counts.negatives)
    precision = ratio(counts.found, counts.found + counts.fp_u)
    negative_precision = ratio(counts.tn_u, counts.tn_u + counts.missed)
    right = recall * specificity * precision * negative_precision
    wrong = (1 - recall) * (1 - specificity) * (1 - precision) * (1 - negative_precision)
    return np.where(counts.has_both_classes, np.sqrt(right) - np.sqrt(wrong), np.nan)


def auc(counts: Counts) -> np.ndarray:
    """The area under the ROC curve. It needs the scores, so training works it out."""
    return counts.auc


def average_precision(y_true: np.ndarray, scores: np.ndarray) -> float:
    """The mean, over the positives, of the precision among the rows that score at least as high."""
    of_positives = np.sort(scores[y_true == 1])
    if len(of_positives) == 0 or np.isnan(scores).any():
        return np.nan
    found = len(of_positives) - np.searchsorted(of_positives, of_positives)
    n_predicted = len(scores) - np.searchsorted(np.sort(scores), of_positives)
    return float(np.mean(found / n_predicted))


def precision_at_k(y_true: np.ndarray, scores: np.ndarray, k: int | None = None) -> float:
    """By default `k` is the number of positives."""
    if k is None:
        k = int(y_true.sum())
    else:
        check_count("k", k, 1)
    if not 0 < k <= len(scores) or np.isnan(scores).any():
        return np.nan
    threshold = np.partition(scores, -k)[-k]
    above = y_true[scores > threshold]
    # The places left go to rows that tie there. Their mean keeps row order out of the result.
    places_left = k - len(above)
    share_among_tied = y_true[scores == threshold].mean()
    return float((above.sum() + places_left * share_among_tied) / k)


def brier(y_true: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean squared gap between the probability of being positive and the true class."""
    return float(np.mean((probabilities - y_true) ** 2))


def calibration_error(y_true: np.ndarray, probabilities: np.ndarray, bins: int = 10) -> float:
    check_count("bins", bins, 1)
    gaps = np.bincount(_bins_of_equal_mass(probabilities, bins), weights=probabilities - y_true)
    return float(np.abs(gaps).sum() / len(y_true))


def _bins_of_equal_mass(values: np.ndarray, bins: int) -> np.ndarray:
    """Return each row's bin. A run of equal values goes whole to the bin where its middle lies."""
    _, run_of_row, sizes = np.unique(values, return_inverse=True, return_counts=True)
    middles = np.cumsum(sizes) - sizes / 2
    n_bins = min(bins, len(values))  # any more would be empty
    bin_of_run = (middles * n_bins / len(values)).astype(np.intp)
    return bin_of_run[run_of_row]


def prior_error(true_prior: float, estimated_prior: float) -> float:
    """How far the estimated prior lies from the true one, on either side."""
    return abs(estimated_prior - true_prior)


def interval_coverage(true_prior: float, interval: tuple[float, float]) -> float:
    """1 if the prior's interval holds the true prior, its ends included, and otherwise 0."""
    low, high = interval
    return float(low <= true_prior <= high)


def interval_width(true_prior: float, interval: tuple[float, float]) -> float:
    """The width of the prior's interval."""
    low, high = interval
    return high - low

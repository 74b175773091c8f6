"""Score a further table, count its own positives, and warn if it is unlike the first.

For the count, positives and negatives are each taken to look as they did. The mean probability then
lies on a line with the class prior: through its value for U, and through that for positives alone.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, rel_entr
from sklearn.utils import gen_batches

from posonly._utils.errors import first_few, plural
from posonly._utils.validation import weighted_deviation
from posonly.assessment.findings import Findings, assumption, count_in_words
from posonly.assessment.rows import SampleSize
from posonly.assessment.thresholds import Estimate, expected_curve, threshold_of_highest_f
from posonly.methods.prior_estimators import within_half_a_row
from posonly.preprocessing.words import words_of
from posonly.prior.labels import Labels

_ERRORS_OF_INTERVAL = 2.0
# The scores are moved only for a share that is clearly another, in a table large enough to tell.
_ERRORS_OF_A_CHANGE = 3.0
_FEWEST_ROWS_FOR_A_CHANGE = 30

_FALSE_ALARMS = 0.001  # about the most that each check for drift may have, over all columns
_MORE_MISSING = 0.25  # a rise in the share of rows; the positives may have more gaps or fewer
_MORE_UNSEEN = 0.1  # lower, since the model knows nothing of such a value
# A change in the share of positives moves no more than that share of the rows, and seldom beyond
# the range of the training rows.
_MOVED = 0.5
_MOVED_OF_NONZERO = 0.75  # higher, since the positives may be most of those
_OUT_OF_RANGE = 0.05

_QUANTILES = np.linspace(0, 1, 21)  # numbers are compared over the intervals between any two
_COMMON_CATEGORIES = 10  # compared one by one; the others count as one
# Of each table. The most rows give a share to within about 0.01, and the cells bound the time.
_SAMPLE = SampleSize(least_rows=500, most_rows=5000, most_cells=20_000_000)
_SAMPLE_SEED = 0  # fixed, so that a rerun gives the same warnings
_CELLS_AT_ONCE = 1_000_000  # bounds the memory


@dataclass(frozen=True)
class Further:
    """What an assessment says of the rows of another table.

    Attributes
    ----------
    scores, predicted, known : arrays of shape (n_rows,)
        A known positive scores 1.
    order : array of shape (n_rows,)
        The rows' positions: the known positives, and then the others from the best down.
    count : Estimate or None
        The positives among the rows that are not known, if the assessment has a basis.
    is_moved : bool
        The scores allow for a share of positives unlike that of the first table.
    warnings : list of str
        Where the table is unlike the first.
    """

    scores: np.ndarray
    predicted: np.ndarray
    known: np.ndarray
    order: np.ndarray
    count: Estimate | None
    is_moved: bool
    warnings: list[str]

    @property
    def status(self) -> np.ndarray:
        """As that of an assessment."""
        return np.where(self.known, "known", "candidate")


class _Mean(NamedTuple):
    value: float
    variance: float  # of that value


def assess_further(
    findings: Findings, scores: np.ndarray, known: np.ndarray, warnings: list[str]
) -> Further:
    """`scores` are on the scale of the first table's."""
    calibration = findings.ranking.calibration
    threshold = findings.ranking.threshold
    candidates = scores[~known]
    n_rows = len(candidates)
    probability = expit(calibration.log_odds(candidates))
    ratio, error = _ratio_of_negatives(findings, probability) if n_rows else (1.0, np.inf)

    is_long_enough = n_rows >= _FEWEST_ROWS_FOR_A_CHANGE
    is_moved = bool(is_long_enough and abs(ratio - 1) > _ERRORS_OF_A_CHANGE * error)
    if is_moved:
        prior = within_half_a_row(1 - ratio * (1 - calibration.prior), n_rows)
        unlabelled = Labels.of(np.zeros(n_rows, dtype=bool))
        moved = calibration.moved_to(prior, candidates, unlabelled)
        probability = expit(moved.log_odds(candidates))
        # Any other threshold was asked for, or is the method's own.
        if findings.goal.is_highest_f:
            curve = expected_curve(candidates, probability, unlabelled.weights)
            threshold = threshold_of_highest_f(curve)

    low, high = 0.0, 1.0
    if np.isfinite(error) and findings.has_interval:
        lowest_prior, highest_prior = calibration.interval
        low = max(1 - (ratio + _ERRORS_OF_INTERVAL * error) * (1 - lowest_prior), 0)
        high = min(1 - (ratio - _ERRORS_OF_INTERVAL * error) * (1 - highest_prior), 1)
    count = Estimate.spanning(probability.sum(), low * n_rows, high * n_rows)

    of_all_rows = np.ones(len(scores))
    of_all_rows[~known] = probability
    return Further(
        scores=of_all_rows,
        predicted=known | (scores > threshold),
        known=known,
        order=np.lexsort((-scores, ~known)),
        count=None if findings.basis == "none" else count,
        is_moved=is_moved,
        warnings=warnings,
    )


def _ratio_of_negatives(findings: Findings, probability: np.ndarray) -> tuple[float, float]:
    """Return their share in the new table over that in U, and its standard error."""
    ranking = findings.counted
    labels = ranking.labels
    in_u = ranking.expected[~labels.labelled]
    unlabelled = _Mean(in_u.mean(), in_u.var() / labels.evidence[~labels.labelled].sum())
    positives = _mean_of_positives(findings)
    gap = positives.value - unlabelled.value
    can_tell = ranking.calibration.has_signal or findings.check_result
    if not can_tell or gap <= np.sqrt(positives.variance + unlabelled.variance):
        return 1.0, np.inf
    # A few rows may be alike by chance, so they are taken to vary at least as U's do.
    new = _Mean(probability.mean(), max(probability.var(), in_u.var()) / len(probability))
    most = 1 / max(1 - ranking.calibration.prior, np.finfo(float).eps)
    ratio = float(np.clip((positives.value - new.value) / gap, 0, most))
    variance = (1 - ratio) ** 2 * positives.variance + ratio**2 * unlabelled.variance + new.variance
    return ratio, float(np.sqrt(variance) / gap)


def _mean_of_positives(findings: Findings) -> _Mean:
    """The known ones stand for all, or else the unlabelled rows do, each by its probability."""
    ranking = findings.counted
    labels = ranking.labels
    weights = labels.labelled.astype(float)
    n_groups = labels.evidence[labels.labelled].sum()
    if findings.check_result or findings.labelling == "biased" or not findings.scoring.has_interval:
        weights = np.where(labels.labelled, 0, ranking.probability) + np.finfo(float).tiny
    if findings.check_result:
        n_groups = max(labels.confirmed.sum(), 1)
    mean = float(np.average(ranking.expected, weights=weights))
    return _Mean(mean, weighted_deviation(ranking.expected, weights) ** 2 / n_groups)


def further_statement(further: Further, findings: Findings, name: str) -> str:
    n_known = int(further.known.sum())
    line = f"{name} has {plural(len(further.known) - n_known, 'unlabelled row')}"
    if n_known:
        line += f" beside {plural(n_known, 'known positive')}"
    line += f", with {further.predicted.sum() - n_known:,} predicted positive."
    if further.count is not None:
        assumed = "its positives and negatives look like these"
        if findings.basis == "assumed":
            assumed += f", and {assumption(findings)}"
        line += f" Estimated positives among them: {count_in_words(further.count)}, if {assumed}."
    if further.is_moved:
        line += " Its scores allow for a share of positives unlike that of the first table."
    return line


class _Share(NamedTuple):
    """How many rows have a trait, of how many, for each column."""

    hits: np.ndarray
    total: np.ndarray

    @property
    def value(self) -> np.ndarray:
        return self.hits / np.maximum(self.total, 1)


def drift_warnings(
    training: pd.DataFrame, new: pd.DataFrame, text_positions: Sequence[int]
) -> list[str]:
    """Return a line for each way in which columns of `new` differ from those of `training`.

    Each check compares the share of rows with some trait in the two tables. The change must be both
    large, so that a long table is not faulted for trifles, and beyond luck, so that a short or wide
    one is not faulted for noise.
    """
    # A new table usually comes from a later time, so dates count only if they are all missing.
    is_date = np.array([dtype.kind == "M" for dtype in training.dtypes])
    compared = ~is_date | new.isna().all().to_numpy()
    is_text = np.isin(np.arange(len(compared)), text_positions)[compared]
    training, new = training.loc[:, compared], new.loc[:, compared]
    if training.empty or new.empty:
        return []
    names = training.columns
    chance = _FALSE_ALARMS / len(names)
    is_number = np.array([dtype.kind in "iuf" for dtype in training.dtypes]) & ~is_text
    is_category = ~is_number & ~is_text
    old_sample = _sample(training)
    new_sample = _sample(new)

    was_missing = _missing(training)
    missing = _missing(new)
    empty = (missing.value == 1) & _beyond_luck(was_missing, missing, chance)
    gappy = _rose(was_missing, missing, _MORE_MISSING, chance) & ~empty

    unseen = np.zeros(len(names), dtype=bool)
    shifted = np.zeros(len(names), dtype=bool)
    if is_text.any():
        unseen[is_text] = _text_drift(
            old_sample.loc[:, is_text], new_sample.loc[:, is_text], chance
        )
    if is_category.any():
        unseen[is_category], shifted[is_category] = _category_drift(
            training.loc[:, is_category], new_sample.loc[:, is_category], chance
        )
    if is_number.any():
        shifted[is_number] = _number_drift(
            old_sample.loc[:, is_number], new_sample.loc[:, is_number], chance
        )

    gaps = [
        f"{name!r} ({now:.0%}, was {before:.0%})"
        for name, now, before in zip(
            names[gappy], missing.value[gappy], was_missing.value[gappy], strict=True
        )
    ]
    findings = {
        "no values at all": _quoted(names[empty]),
        "far more missing values than the training rows": gaps,
        "many rows of categories that the training rows lack": _quoted(names[unseen & is_category]),
        "many rows of words that the training rows lack": _quoted(names[unseen & is_text]),
        "other units, or another range or mix of values,": _quoted(names[shifted & ~unseen]),
    }
    return [
        f"The table to score has {finding} in {first_few(columns)}; its scores may mislead."
        for finding, columns in findings.items()
        if columns
    ]


def _quoted(names: pd.Index) -> list[str]:
    return [repr(name) for name in names.tolist()]


def _sample(frame: pd.DataFrame) -> pd.DataFrame:
    most = _SAMPLE.rows_of(frame)
    return frame.sample(most, random_state=_SAMPLE_SEED) if len(frame) > most else frame


def _missing(frame: pd.DataFrame) -> _Share:
    return _Share(frame.isna().to_numpy().sum(axis=0), np.full(frame.shape[1], len(frame)))


def _beyond_luck(old: _Share, new: _Share, chance: float) -> np.ndarray:
    """By the likelihood ratio of two shares against one, which is about a bound on the p-value."""
    pooled = (old.hits + new.hits) / np.maximum(old.total + new.total, 1)
    log_ratio = np.zeros(len(pooled))
    for count, total in (old, new):
        log_ratio += rel_entr(count, total * pooled)
        log_ratio += rel_entr(total - count, total * (1 - pooled))
    return log_ratio > -np.log(chance)


def _rose(old: _Share, new: _Share, least: float, chance: float) -> np.ndarray:
    return (new.value - old.value >= least) & _beyond_luck(old, new, chance)


def _shares(counts: Sequence[Sequence[int]]) -> tuple[_Share, _Share]:
    """From each column's old count and total, and its new count and total."""
    old_count, old_total, new_count, new_total = np.transpose(counts)
    return _Share(old_count, old_total), _Share(new_count, new_total)


def _more_unseen(old: _Share, new: _Share, chance: float) -> np.ndarray:
    """`old` is of the training rows that would be unseen, had they not been among those rows."""
    return _rose(old, new, _MORE_UNSEEN, chance)


def _text_drift(old: pd.DataFrame, new: pd.DataFrame, chance: float) -> np.ndarray:
    counts = []
    for position in range(old.shape[1]):
        old_rows = _word_sets(old.iloc[:, position])
        new_rows = _word_sets(new.iloc[:, position])
        sizes = Counter(word for words in old_rows for word in words)
        repeated = {word for word, size in sizes.items() if size > 1}
        n_old = _count_strange(old_rows, repeated)
        n_new = _count_strange(new_rows, set(sizes))
        counts.append((n_old, len(old_rows), n_new, len(new_rows)))
    return _more_unseen(*_shares(counts), chance)


def _word_sets(column: pd.Series) -> list[set[str]]:
    return [set(words_of(str(text))) for text in column.dropna().tolist()]


def _count_strange(rows: Sequence[set[str]], known: set[str]) -> int:
    """Count the rows of which at least half the words are not known."""
    return sum(len(words - known) >= len(words & known) for words in rows)


def _category_drift(
    old: pd.DataFrame, new: pd.DataFrame, chance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return which columns have many unseen values, and which have another mix."""
    unseen = []
    gained = []
    for (_, old_column), (_, new_column) in zip(old.items(), new.items(), strict=True):
        before, after = _category_sizes(old_column, new_column)
        unseen.append(((before == 1).sum(), before.sum(), after[before == 0].sum(), after.sum()))
        places = np.argsort(np.argsort(-before, kind="stable"))
        # In a short table, a category that occurs once looks far commoner than it is.
        pooled = np.where(before > 1, np.minimum(places, _COMMON_CATEGORIES), _COMMON_CATEGORIES)
        before = np.bincount(pooled, before, minlength=1)
        after = np.bincount(pooled, after, minlength=1)
        grew = after * before.sum() > before * after.sum()
        gained.append((before[grew].sum(), before.sum(), after[grew].sum(), after.sum()))
    n_subsets = 2 ** (_COMMON_CATEGORIES + 1)  # any of which might have grown
    shifted = _rose(*_shares(gained), _MOVED, chance / n_subsets)
    return _more_unseen(*_shares(unseen), chance), shifted


def _category_sizes(old: pd.Series, new: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    codes, categories = pd.factorize(pd.concat([old, new], ignore_index=True))
    before, after = (
        np.bincount(part[part >= 0], minlength=len(categories))
        for part in np.split(codes, [len(old)])
    )
    return before, after


def _number_drift(old: pd.DataFrame, new: pd.DataFrame, chance: float) -> np.ndarray:
    shifted = np.empty(old.shape[1], dtype=bool)
    for batch in gen_batches(len(shifted), max(_CELLS_AT_ONCE // (len(old) + len(new)), 1)):
        before = old.iloc[:, batch].to_numpy(dtype=float, na_value=np.nan)
        after = new.iloc[:, batch].to_numpy(dtype=float, na_value=np.nan)
        found = _out_of_range(before, after, chance)
        found |= _moved(before, after, _MOVED, chance)
        if (before == 0).any():  # zeros are the same in any unit, and may hide a change of it
            found |= _moved(_nonzero(before), _nonzero(after), _MOVED_OF_NONZERO, chance)
        shifted[batch] = found
    return shifted


def _nonzero(values: np.ndarray) -> np.ndarray:
    return np.where(values == 0, np.nan, values)


def _n_present(values: np.ndarray) -> np.ndarray:
    return (~np.isnan(values)).sum(axis=0)


def _out_of_range(old: np.ndarray, new: np.ndarray, chance: float) -> np.ndarray:
    outside = (new < np.fmin.reduce(old)) | (new > np.fmax.reduce(old))
    n_old = _n_present(old)
    ends = _Share(np.minimum(n_old, 2), n_old)  # each lies outside the range of the other rows
    return _rose(ends, _Share(outside.sum(axis=0), _n_present(new)), _OUT_OF_RANGE, chance)


def _moved(old: np.ndarray, new: np.ndarray, least: float, chance: float) -> np.ndarray:
    """Whether some interval has gained or lost that share of the values (Kuiper's statistic)."""
    n_old = _n_present(old)
    n_new = _n_present(new)
    columns = np.arange(old.shape[1])
    places = np.outer(_QUANTILES, np.maximum(n_old - 1, 0)).astype(np.intp)
    edges = np.sort(old, axis=0)[places, columns]
    old_below = _counts_up_to(old, edges)
    new_below = _counts_up_to(new, edges)
    lead = _Share(new_below, n_new).value - _Share(old_below, n_old).value
    most = (lead.argmax(axis=0), columns)
    fewest = (lead.argmin(axis=0), columns)
    before = _Share(abs(old_below[most] - old_below[fewest]), n_old)
    after = _Share(abs(new_below[most] - new_below[fewest]), n_new)
    n_intervals = len(_QUANTILES) ** 2 / 2
    is_large = abs(after.value - before.value) >= least
    return is_large & _beyond_luck(before, after, chance / n_intervals)


def _counts_up_to(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The first row is of zeros, for the interval that has no lower end."""
    counts = [np.count_nonzero(values <= edge, axis=0) for edge in edges]
    return np.vstack([np.zeros_like(counts[0]), *counts])

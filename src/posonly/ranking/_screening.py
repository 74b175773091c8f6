"""Columns that need care: IDs, and those that restate the label.

These are rules of thumb. A looser limit catches more such columns, and more ordinary ones too.
"""

import re

import numpy as np
import pandas as pd

from posonly.files import QUANTITIES, Column

_FEW_ROWS = 20  # below this, being distinct or matching the label may be chance

_ID_WORD = re.compile(r"(^|[^a-z])(id|uuid|key|no|nr|index|row)\W*$", re.IGNORECASE)
_ID_SUFFIX = re.compile(r"[a-z]I[dD]$")  # as in customerId
_NAMELESS_INDEX = re.compile(r"^unnamed|^column 1$", re.IGNORECASE)
_DISTINCT_IF_NAMED_AS_ID = 0.5  # with the name as evidence, most values being distinct will do
_DISTINCT_IDS = 0.95  # without it, only a few may repeat
_COUNTER_RANGE = 1.5  # times the rows, which leaves room for deleted ones

_EXCEPTIONS = 0.02  # of the smaller of P and U: a copy of the label may have slips
_ROWS_A_CATEGORY = 5  # on average; with fewer, the categories would fit any labels


def is_id(name: str, column: Column, file_of_row: np.ndarray) -> bool:
    """Values are compared within a file, since each may count its own rows from 1."""
    present = ~column.values.array.isna()
    if column.kind not in ("number", "category") or present.sum() < _FEW_ROWS:
        return False
    if column.kind == "number" and not _may_count_rows(name, column, file_of_row):
        return False
    values = column.values[present]
    by_file = values.groupby(file_of_row[present])
    share_distinct = by_file.nunique().sum() / len(values)
    if _is_named_as_id(name) and share_distinct > _DISTINCT_IF_NAMED_AS_ID:
        return True
    if column.kind == "category":
        return bool(share_distinct > _DISTINCT_IDS)
    if share_distinct < 1:
        return False
    # A measure can be distinct too, but does not fill its range like a counter.
    range_over_all = np.ptp(values)
    range_within_files = (by_file.max() - by_file.min()).sum()
    return bool(min(range_over_all, range_within_files) < _COUNTER_RANGE * len(values))


def _may_count_rows(name: str, column: Column, file_of_row: np.ndarray) -> bool:
    """Most columns of numbers fail this, which is far quicker than grouping them by file."""
    numbers = column.values.to_numpy()
    present = ~np.isnan(numbers)
    whole = np.isfinite(numbers) & (numbers == np.floor(numbers))
    if (present & ~whole).any():
        return False
    in_one_file = numbers[present & (file_of_row == file_of_row[-1])]
    return _is_named_as_id(name) or len(np.unique(in_one_file)) == len(in_one_file)


def _is_named_as_id(name: str) -> bool:
    return any(pattern.search(name) for pattern in (_ID_WORD, _ID_SUFFIX, _NAMELESS_INDEX))


def restates_label(column: Column, labelled: np.ndarray) -> bool:
    """A real feature cannot tell the known positives from the hidden ones."""
    if len(labelled) < _FEW_ROWS:
        return False
    present = ~column.values.array.isna()
    if not present[~labelled].any():
        return True
    allowed = _EXCEPTIONS * min(labelled.sum(), (~labelled).sum())
    errors_of_presence = min((present != labelled).sum(), (present == labelled).sum())
    if errors_of_presence <= allowed:
        return True
    if column.kind in QUANTITIES:
        values = column.values.to_numpy()
        return any(_errors_of_best_cut(scores, labelled) <= allowed for scores in (values, -values))
    codes = pd.factorize(column.values)[0] + 1  # 0 is missing
    if _ROWS_A_CATEGORY * codes.max() > len(codes):
        return False
    return bool(_errors_of_majority(codes, labelled) <= allowed)


def _errors_of_best_cut(scores: np.ndarray, labelled: np.ndarray) -> int:
    """Count the rows that are wrong if those from a cut up are taken for the known positives."""
    scores = np.where(np.isnan(scores), -np.inf, scores)
    known = np.sort(scores[labelled])
    unlabelled = np.sort(scores[~labelled])
    known_below = np.arange(len(known))
    unlabelled_from = len(unlabelled) - np.searchsorted(unlabelled, known)
    return int((known_below + unlabelled_from).min())


def _errors_of_majority(codes: np.ndarray, labelled: np.ndarray) -> int:
    """Count the rows that are wrong if each category is given its commoner label."""
    n_codes = codes.max() + 1
    known = np.bincount(codes[labelled], minlength=n_codes)
    unlabelled = np.bincount(codes[~labelled], minlength=n_codes)
    return int(np.minimum(known, unlabelled).sum())

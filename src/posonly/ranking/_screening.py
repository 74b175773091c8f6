"""Columns that would mislead a model: IDs, and those that restate the label."""

import re

import numpy as np
import pandas as pd

from posonly.files import Column
from posonly.metrics import shares_above

_ID_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|uuid|key|no|nr|index|row)\W*$|^unnamed|^column 1$)|[a-z]I[dD]$"
)
_FEW_ROWS = 20  # below this, being distinct or matching the label may be chance


def is_free_text(column: Column) -> bool:
    values = column.values.dropna()
    if column.kind != "category" or values.nunique() < max(_FEW_ROWS, len(values) / 2):
        return False
    return bool(values.str.count(" ").mean() >= 3)


def is_id(name: str, column: Column, files: np.ndarray) -> bool:
    """`files` numbers each row's file, since each may count its own rows from 1."""
    present = column.values.notna().to_numpy()
    values = column.values[present]
    if column.kind not in ("number", "category") or len(values) < _FEW_ROWS:
        return False
    if column.kind == "number" and (values % 1 != 0).any():
        return False
    by_file = values.groupby(files[present])
    distinct = by_file.nunique().sum() / len(values)
    if _ID_NAME.search(name) and distinct > 0.5:
        return True
    if column.kind == "category":
        return bool(distinct > 0.95)
    # A measure can be distinct too, but does not fill its range like a counter.
    return bool(
        distinct == 1
        and min(np.ptp(values), (by_file.max() - by_file.min()).sum()) < 1.5 * len(values)
    )


def restates_label(column: Column, labelled: np.ndarray) -> bool:
    """A real feature cannot tell the known positives from the hidden ones."""
    present, n_known = column.values.notna().to_numpy(), labelled.sum()
    allowed = 0.02 * min(n_known, (~labelled).sum())
    if len(labelled) < _FEW_ROWS:
        return False
    if not present[~labelled].any() or (present == labelled).sum() <= allowed:
        return True
    if (present != labelled).sum() <= allowed:
        return True
    if column.kind in ("number", "date"):
        values = column.values.to_numpy()
        for scores in (values, -values):
            _, known, unlabelled = shares_above(
                np.nan_to_num(scores, nan=-1e300, neginf=-1e300, posinf=1e300), labelled
            )
            if ((1 - known) * n_known + unlabelled * (~labelled).sum()).min() <= allowed:
                return True
        return False
    codes = pd.factorize(column.values)[0] + 1
    if 5 * codes.max() > len(codes):
        return False  # so many values fit any labels
    counts = [np.bincount(codes[side], minlength=codes.max() + 1) for side in (labelled, ~labelled)]
    return bool(np.minimum(*counts).sum() <= allowed)

"""Means over replicates, with their deviations and intervals."""

import numpy as np
import pandas as pd
from scipy.stats import t as student

from posonly.study.statistics._cells import CELL
from posonly.study.statistics._scores import FIT_COUNTS, REPLICATE_KEYS

_CONFIDENCE = 0.95


def summarise(means: pd.DataFrame, index: pd.MultiIndex) -> pd.DataFrame:
    """Return a row for each cell and method in `index`. `means` has one for each replicate."""
    measures = list(means.columns.drop([*REPLICATE_KEYS, *FIT_COUNTS]))
    groups = means.assign(n_replicates=means["n_failed"] == 0).groupby([CELL, "method"])
    counts = groups[["n_replicates", *FIT_COUNTS]].sum().reindex(index, fill_value=0)
    columns = dict(counts.items())
    for measure in measures:
        found = groups[measure].agg(["mean", "std", "count"]).reindex(index)
        quantile = student.ppf((1 + _CONFIDENCE) / 2, found["count"] - 1)
        margin = quantile * found["std"] / np.sqrt(found["count"])
        columns[f"{measure}_mean"] = found["mean"]
        columns[f"{measure}_std"] = found["std"]
        columns[f"{measure}_low"] = found["mean"] - margin
        columns[f"{measure}_high"] = found["mean"] + margin
    return pd.DataFrame(columns)

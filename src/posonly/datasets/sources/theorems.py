"""First-order theorem proving (UCI 249), from the raw file so that folds are scaled apart."""

from pathlib import Path
from typing import Literal

import numpy as np

from posonly.datasets.sources._remote_file import RemoteFile
from posonly.datasets.sources._source import Source
from posonly.datasets.sources._uci import UCI, check_counts, read_rows

REMOTE_FILES = {
    "data": RemoteFile(
        "fotp/all-data-raw.csv",
        f"{UCI}/ml/machine-learning-databases/00249/ml-prove.tar.gz",
        member="ml-prove/all-data-raw.csv",
    )
}
_HEURISTICS = 5  # the last columns are their times, negative where one found no proof


def load(positive: Literal["heuristic-5", "unproved"], data: Path) -> Source:
    rows = read_rows(data).to_numpy(float)
    features = rows[:, :-_HEURISTICS]
    times = rows[:, -_HEURISTICS:]
    seconds = np.where(times < 0, np.inf, times)
    if positive == "unproved":
        y = np.isinf(seconds.min(axis=1))
        n_positive = 2554
        note = "In Unproved theorems, the positives are those that no heuristic proves."
    else:
        fastest = seconds.argmin(axis=1) + 1
        y = fastest == 5
        n_positive = 624
        note = "In Theorems, the positives are those that heuristic 5 proves fastest."
    check_counts(data, y, n_rows=6118, n_positive=n_positive)
    varying = np.ptp(features, axis=0) > 0
    return Source(features[:, varying], y, note=note)

"""Four data sets of the UCI Machine Learning Repository."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from posonly.datasets import Source
from posonly.datasets.sources._definition import Definition, Published, check_counts
from posonly.files import open_bytes

_UCI = "https://archive.ics.uci.edu"


def _read(path: Path) -> pd.DataFrame:
    with open_bytes(path) as file:
        return pd.read_csv(
            file, header=None, na_values="?", skipinitialspace=True, low_memory=False
        )


class Magic(Definition):
    """Gamma showers against hadrons, each feature in three equal-frequency bins."""

    def files(self) -> dict[str, Published | Path]:
        url = f"{_UCI}/static/public/159/magic+gamma+telescope.zip"
        sha256 = "e9314b7ebd4b4b59a3b3d65f7316663963777b16a46786877651dbbaa640b36a"
        return {"data": Published("magic/magic04.data", url, "magic04.data", sha256)}

    def load(self, paths: dict[str, Path]) -> Source:
        table = _read(paths["data"])
        binned = table.iloc[:, :-1].apply(pd.qcut, q=3, labels=False)
        return Source(np.ascontiguousarray(binned, np.uint8), (table.iloc[:, -1] == "g").to_numpy())


class Nursery(Definition):
    """Applications of special priority against the rest."""

    def files(self) -> dict[str, Published | Path]:
        url = f"{_UCI}/static/public/76/nursery.zip"
        sha256 = "8e0389c3dd37590248a921c2726d869ee96b817761a35eb8416afa24f31f931d"
        return {"data": Published("nursery/nursery.data", url, "nursery.data", sha256)}

    def load(self, paths: dict[str, Path]) -> Source:
        table = _read(paths["data"])
        codes = table.iloc[:, :-1].apply(lambda column: pd.factorize(column)[0])
        positive = (table.iloc[:, -1] == "spec_prior").to_numpy()
        return Source(np.ascontiguousarray(codes, np.uint8), positive)


class Advertisements(Definition):
    """The 1,555 binary features; the three real ones are dropped and `?` is 0."""

    def files(self) -> dict[str, Published | Path]:
        url = f"{_UCI}/static/public/51/internet+advertisements.zip"
        return {"data": Published("internet_ads/ad.data", url, "ad.data")}

    def load(self, paths: dict[str, Path]) -> Source:
        table = _read(paths["data"])
        positive = (table.iloc[:, -1] == "ad.").to_numpy()
        check_counts(paths["data"], positive, 3279, 459)
        return Source(
            sparse.csr_array(np.nan_to_num(table.iloc[:, 3:-1].to_numpy(float))), positive
        )


class Theorems(Definition):
    """First-order theorem proving, from the raw file so that folds are scaled apart."""

    positive: Literal["heuristic-5", "unproved"]

    def files(self) -> dict[str, Published | Path]:
        url = f"{_UCI}/ml/machine-learning-databases/00249/ml-prove.tar.gz"
        return {"data": Published("fotp/all-data-raw.csv", url, "ml-prove/all-data-raw.csv")}

    def load(self, paths: dict[str, Path]) -> Source:
        table = _read(paths["data"]).to_numpy(float)
        features, seconds = table[:, :-5], np.where(table[:, -5:] < 0, np.inf, table[:, -5:])
        unproved = np.isinf(seconds.min(axis=1))
        if self.positive == "unproved":
            positive, count = unproved, 2554
            note = "In Unproved theorems, the positives are those that no heuristic proves."
        else:
            positive, count = seconds.argmin(axis=1) == 4, 624
            note = "In Theorems, the positives are those that heuristic 5 proves fastest."
        check_counts(paths["data"], positive, 6118, count)
        return Source(features[:, np.ptp(features, axis=0) > 0], positive, note=note)

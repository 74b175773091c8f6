"""The plan of an analysis, and the files that it gives. Planning loads this, so it stays light."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from posonly.study.config.cells import AxisValue, Coordinates, Correction, Pairs

SELECTION_FILE = "selection.parquet"
MEAN_CURVES_FILE = "mean-curves.parquet"
_FAMILY_FRAMES = ("summary", "tests", "wins", "ranks")


@dataclass(frozen=True)
class Family:
    """The study itself, or one of its comparisons. Each metric's tests are corrected together."""

    comparison: str | None  # its name; None for the study itself
    tested: list[str]
    metrics: list[str]
    reference: list[str] = field(default_factory=list)  # methods that are shown but not tested
    where: dict[str, list[AxisValue]] = field(default_factory=dict)  # the values kept, by axis
    pairs: Pairs = "best"  # the best against each other, or every pair
    against: str | None = None  # instead of `pairs`: this method against each other
    correction: Correction = "benjamini-yekutieli"
    # By metric, the methods that were told its answer, such as the true prior. They are only shown.
    told_the_answer: dict[str, list[str]] = field(default_factory=dict)

    def tested_on(self, metric: str) -> list[str]:
        return [name for name in self.tested if name not in self.told_the_answer.get(metric, [])]

    @property
    def shown(self) -> list[str]:
        return self.reference + self.tested

    @property
    def folder(self) -> PurePosixPath:
        """Relative to the study's folder."""
        if self.comparison is None:
            return PurePosixPath()
        return PurePosixPath("comparisons", self.comparison)

    def file(self, frame: str) -> str:
        return str(self.folder / f"{frame}.parquet")

    def includes(self, cell: Coordinates) -> bool:
        return all(cell.get(axis) in values for axis, values in self.where.items())


@dataclass(frozen=True)
class Selection:
    """In each fold the best candidate is chosen, and then reported beside the baselines."""

    candidates: list[str]
    baselines: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Analysis:
    """Results list cells and methods in the order given here.

    Of methods with equal means, the earliest counts as the best.
    """

    axes: list[str]  # the columns that name a cell
    cells: list[Coordinates]  # each has only the axes that apply to it
    methods: list[str]
    alpha: float
    families: list[Family]  # the study itself comes first
    selection: Selection | None = None
    lower_is_better: list[str] = field(default_factory=list)  # metrics
    has_curves: bool = False  # a method has `keep`, so curves.parquet lies beside the scores

    def cells_of(self, family: Family) -> list[Coordinates]:
        return [cell for cell in self.cells if family.includes(cell)]

    @property
    def files(self) -> list[str]:
        """The keys of what `analyse` returns: paths relative to the study's folder."""
        files = [family.file(frame) for family in self.families for frame in _FAMILY_FRAMES]
        if self.selection:
            files.append(SELECTION_FILE)
        if self.has_curves:
            files.append(MEAN_CURVES_FILE)
        return files


def cell_places(rows: pd.DataFrame, cells: list[Coordinates], axes: list[str]) -> np.ndarray:
    """Return where each row's cell is in `cells`, or -1."""
    places = {tuple(map(cell.get, axes)): place for place, cell in enumerate(cells)}

    groups = rows.groupby(axes, sort=False, dropna=False).ngroup().to_numpy()
    _, firsts, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    keys = rows[axes].iloc[firsts].astype(object).to_numpy()
    found = [places.get(tuple(None if pd.isna(v) else v for v in key), -1) for key in keys]
    return np.array(found, dtype=int)[group_of_row]

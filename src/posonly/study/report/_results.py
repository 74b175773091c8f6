"""A study's summaries, with all that is needed to present them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from posonly.study.cache import SourceFacts
from posonly.study.config import Coordinates
from posonly.study.report._view import View
from posonly.study.statistics import SELECTION_FILE, Analysis, Family


@dataclass(frozen=True)
class Results:
    view: View
    analysis: Analysis
    facts: dict[str, SourceFacts]
    frames: dict[str, pd.DataFrame]  # by the names that `analyse` gives them

    @classmethod
    def read(
        cls, folder: Path, view: View, analysis: Analysis, facts: dict[str, SourceFacts]
    ) -> Self:
        """`folder` holds the frames from `analyse`, as parquet files under their names."""
        names = [family.summary_file for family in analysis.families]
        if analysis.selection:
            names.append(SELECTION_FILE)
        frames = {name: pd.read_parquet(folder / name) for name in names}
        return cls(view, analysis, facts, frames)

    @property
    def choices(self) -> pd.DataFrame:
        """What the selection chose in each fold."""
        return self.frames[SELECTION_FILE]

    def summary(self, family: Family, sources: list[str] | None = None) -> pd.DataFrame:
        """Return a row per cell and method, for these sources or for all."""
        summary = self.frames[family.summary_file]
        if sources is None:
            return summary
        return summary[summary["source"].isin(sources)]

    def by_cell_and_method(
        self, family: Family, column: str, cells: list[Coordinates], methods: list[str]
    ) -> pd.DataFrame:
        """Lay out one column of the summary with a row per cell and a column per method."""
        axes = self.analysis.axes
        wide = self.summary(family).set_index([*axes, "method"])[column].unstack("method")
        rows = pd.DataFrame(cells, columns=axes).set_index(axes).index
        return wide.reindex(index=rows, columns=methods)

    def ranks(self, family: Family) -> pd.DataFrame:
        """Rank the PU methods by the first metric, in each cell where all have it. 1 is best."""
        cells = self.analysis.cells_of(family)
        methods = self.view.pu_methods(family)
        means = self.by_cell_and_method(family, f"{family.metrics[0]}_mean", cells, methods)
        return means.dropna().rank(axis="columns", ascending=False)

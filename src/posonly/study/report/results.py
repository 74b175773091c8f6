"""A study's summaries, with all that is needed to present them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from posonly._utils.parquet import frame_from_parquet
from posonly.study.cache.storage import SourceFacts
from posonly.study.config.cells import Coordinates
from posonly.study.report.view import PresentTask
from posonly.study.statistics.plan import MEAN_CURVES_FILE, SELECTION_FILE, Family, cell_places


@dataclass(frozen=True, kw_only=True)
class Results(PresentTask):
    facts: dict[str, SourceFacts]
    frames: dict[str, pd.DataFrame]  # by the names that `analyse` gives them

    @classmethod
    def read(cls, folder: Path, task: PresentTask, facts: dict[str, SourceFacts]) -> Self:
        """`folder` holds the frames from `analyse`, as parquet files under their names."""
        frames = {name: _read_frame(folder / name) for name in task.analysis.files}
        return cls(**vars(task), facts=facts, frames=frames)

    @property
    def choices(self) -> pd.DataFrame:
        """What the selection chose in each fold."""
        return self.frames[SELECTION_FILE]

    @property
    def mean_curves(self) -> pd.DataFrame:
        """A row per cell, method, curve and step, if `analysis.has_curves`."""
        return self.frames[MEAN_CURVES_FILE]

    def summary(self, family: Family) -> pd.DataFrame:
        """Return a row per cell and method."""
        return self.frames[family.file("summary")]

    def giving(self, family: Family, metrics: list[str], methods: list[str]) -> list[str]:
        """Leave out the methods that never give any of these metrics, unless that is all of them.

        One whose fits failed stays, since a reader must see that.
        """
        summary = self.summary(family)
        has_score = summary[[f"{metric}_mean" for metric in metrics]].notna().any(axis="columns")
        present = set(summary.loc[has_score | (summary["n_failed"] > 0), "method"])
        return [method for method in methods if method in present] or methods

    def tests(self, family: Family, metric: str | None = None) -> pd.DataFrame:
        """Return a row per metric, cell and tested pair."""
        return _of_metric(self.frames[family.file("tests")], metric)

    def wins(self, family: Family, metric: str | None = None) -> pd.DataFrame:
        """Return, per metric and pair, the counts of the cells in which the two met.

        They are for `against`. Each pair has a row from either side, unless the family names a
        method to test against. Under `pairs: best` two methods meet only where one is the best.
        """
        return _of_metric(self.frames[family.file("wins")], metric)

    def ranks(self, family: Family, metric: str | None = None) -> pd.DataFrame:
        """Return a row per metric and tested method, with its mean rank over sources. 1 is best.

        A metric has no rows if no cell has a score for every method.
        """
        return _of_metric(self.frames[family.file("ranks")], metric)

    def by_cell_and_method(
        self, family: Family, column: str, cells: list[Coordinates], methods: list[str]
    ) -> pd.DataFrame:
        """Lay out one column of the summary with a row per cell and a column per method.

        A row's label is its place in `cells`.
        """
        summary = self.summary(family)
        places = cell_places(summary, cells, self.analysis.axes)
        values = summary[column].set_axis(pd.MultiIndex.from_arrays([places, summary["method"]]))
        wide = values[places >= 0].unstack("method")
        return wide.reindex(index=range(len(cells)), columns=methods)


def _read_frame(path: Path) -> pd.DataFrame:
    """pandas would read a column of verdicts, some of them empty, as one of objects."""
    frame = frame_from_parquet(path.read_bytes())
    verdicts = [name for name in frame.columns if name == "tied" or name.endswith("_best")]
    return frame.astype(dict.fromkeys(verdicts, "boolean"))


def _of_metric(frame: pd.DataFrame, metric: str | None) -> pd.DataFrame:
    return frame if metric is None else frame[frame["metric"] == metric]

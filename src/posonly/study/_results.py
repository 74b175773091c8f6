"""A study's summaries, with the names and notes that present them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from posonly.study._job import Job
from posonly.study._storage import read_table

_METRIC_NAMES = {"f1": "F", "f1_unlabelled": "F on the unlabelled rows", "auc": "AUC"}


def metric_name(metric: str) -> str:
    return _METRIC_NAMES.get(metric, metric)


@dataclass
class Family:
    """The study itself, or one of its comparisons: one family of tests per metric."""

    folder: Path  # within the study's
    title: str
    methods: list[str]  # shown
    tested: list[str]
    metrics: list[str]
    summary: pd.DataFrame
    tests: pd.DataFrame

    @property
    def sources(self) -> list[str]:
        return list(self.summary["source"].unique())

    def of(self, source: str) -> pd.DataFrame:
        return self.summary[self.summary["source"] == source]


class Results:
    """The job's first input is the test stage."""

    def __init__(self, job: Job) -> None:
        self.view: dict[str, Any] = job.settings["view"]
        path, key = job.input(0)
        self.provenance = read_table(path, key, columns=[])[1]
        settings = self.provenance["config"]
        self.cell, self.alpha = settings["cell"], settings["alpha"]
        self.sampled = "prior" in self.cell

        def read(folder: str, name: str) -> pd.DataFrame:
            return read_table(job.folder / folder / f"{name}.parquet", key)[0].to_pandas()

        self.families = [
            Family(
                Path(folder),
                self.view["titles"].get(folder, self.view["title"]),
                family["reference"] + family["methods"],
                family["methods"],
                family["metrics"],
                read(folder, "summary"),
                read(folder, "tests"),
            )
            for folder, family in settings["families"].items()
        ]
        self.choice = settings["selection"]
        self.selection = read(".", "selection") if self.choice else None

    def source_label(self, source: str) -> str:
        return self.view["sources"][source]["label"]

    def cell_label(self, cell: tuple[Any, ...]) -> str:
        """For a labelled cell, within its source."""
        _, labelling, bias = cell
        partial = bias not in (0, 1) or self._biases(cell) > 1
        return f"{labelling} {bias:.0%}" if partial else labelling

    def _biases(self, cell: tuple[Any, ...]) -> int:
        ids = (c["id"] for unit in self.view["units"] for c in unit["cells"])
        return sum((other["source"], other["labelling"]) == cell[:2] for other in ids)

    def notes(self, sources: list[str]) -> str:
        notes = dict.fromkeys(self.view["sources"][source]["note"] for source in sources)
        return " ".join(filter(None, [*notes, self.view["narrowed"]]))

    def ranks(self, family: Family) -> pd.DataFrame:
        """Rank the PU methods in each cell by the first metric; 1 is the best."""
        methods = [m for m in family.tested if not self.view["methods"][m]["supervised"]]
        means = f"{family.metrics[0]}_mean"
        wide = family.summary.pivot(index=self.cell, columns="method", values=means)
        return wide[methods].dropna().rank(axis=1, ascending=False)

"""Stage: summary.parquet and tests.parquet, for the study and for each comparison."""

from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from posonly.study._job import Job
from posonly.study._selection import select
from posonly.study._statistics import compare, summarise
from posonly.study._storage import read_table, write_table


def _fold_means(job: Job, cell: list[str]) -> pd.DataFrame:
    path, key = job.input(0)
    read_table(path, key, columns=[])
    with pq.ParquetFile(path) as file:  # a row group is a block, so this needs little memory
        blocks = (file.read_row_group(n).to_pandas() for n in range(file.num_row_groups))
        return pd.concat(
            block.drop(columns=["fold", *block.filter(regex="_(choice|report)$")])
            .groupby([*cell, "method", "replicate"], sort=False, as_index=False)
            .mean()
            for block in blocks
        )


def run(job: Job) -> list[Path]:
    settings, cell = job.settings, job.settings["cell"]
    means = _fold_means(job, cell)
    tables = {}
    for folder, family in settings["families"].items():
        shown = means[means["method"].isin(family["methods"] + family["reference"])]
        for column, values in family["cells"].items():
            shown = shown[shown[column].isin(values)]
        tested = shown[shown["method"].isin(family["methods"])]
        tests = pd.concat(compare(tested, cell, m, settings["alpha"]) for m in family["metrics"])
        summary = summarise(shown, cell, tests, family["methods"], family["metrics"])
        tables[job.folder / folder / "tests.parquet"] = tests
        tables[job.folder / folder / "summary.parquet"] = summary
    if selection := settings["selection"]:
        scores = read_table(*job.input(0))[0].to_pandas()
        tables[job.folder / "selection.parquet"] = select(scores, cell, **selection)
    for path, table in tables.items():
        write_table(path, table, job)
    return list(tables)

"""Time and peak memory per stage and method, from Snakemake's benchmarks. Usage: cost.py [RESULTS].

It sums every job that is stored, so use a results folder that has had one run. Jobs have one
thread, so with a core for each their seconds are CPU seconds.
"""

import sys
from pathlib import Path

import pandas as pd
from common import show


def jobs(stages):
    for file in stages.glob("**/benchmark.tsv"):
        stage, *names = file.relative_to(stages).parts
        measured = pd.read_csv(file, sep="\t", na_values="-").iloc[0]
        name = names[1] if stage == "train" else stage
        yield {"stage or method": name, "seconds": measured["s"], "MB": measured["max_pss"]}


if __name__ == "__main__":
    results = Path(sys.argv[1] if len(sys.argv) > 1 else "results")
    by_name = pd.DataFrame(jobs(results / "stages")).groupby("stage or method")
    table = by_name.agg(jobs=("seconds", "size"), seconds=("seconds", "sum"), MB=("MB", "max"))
    table.loc["all"] = [table.jobs.sum(), table.seconds.sum(), table.MB.max()]
    show(table, 0)

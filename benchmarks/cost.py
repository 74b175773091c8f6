"""CPU time and peak memory per stage and method. Usage: cost.py [RESULTS].

It sums every job that is stored, so use a results folder that has had one run.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from common import show


def jobs(stages):
    for file in stages.glob("**/usage.json"):
        stage, *names = file.relative_to(stages).parts
        yield {"stage or method": names[1] if stage == "train" else stage} | json.loads(
            file.read_text()
        )


if __name__ == "__main__":
    results = Path(sys.argv[1] if len(sys.argv) > 1 else "results")
    by_name = pd.DataFrame(jobs(results / "stages")).groupby("stage or method")
    table = by_name.agg(
        jobs=("cpu_seconds", "size"), seconds=("cpu_seconds", "sum"), MB=("peak_mb", "max")
    )
    table.loc["all"] = [table.jobs.sum(), table.seconds.sum(), table.MB.max()]
    show(table, 0)

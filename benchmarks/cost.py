"""CPU time and peak memory per stage and method, from the jobs' logs. Usage: cost.py [RESULTS]."""

import re
import sys
from pathlib import Path

import pandas as pd
from common import show

FIELDS = {
    "start-up": "start-up",
    "fitting and evaluating": "learning",
    "in all": "CPU s",
    "peak memory": "MB",
}


def jobs(results):
    for log in results.glob("**/*.log"):
        values = re.findall(
            rf"^({'|'.join(FIELDS)}): ([\d.]+)", log.read_text(errors="replace"), re.M
        )
        parts = log.relative_to(results).parts
        name = log.stem if parts[0] != "stages" else parts[3] if parts[1] == "train" else parts[1]
        if values:
            yield {"stage or method": name} | {FIELDS[key]: float(value) for key, value in values}


if __name__ == "__main__":
    table = pd.DataFrame(jobs(Path(*sys.argv[1:2] or ["results"])))
    totals = {"jobs": ("CPU s", "size"), "MB": ("MB", "max")}
    totals |= {name: (name, "sum") for name in ("CPU s", "learning", "start-up")}
    table = table.groupby("stage or method").agg(**totals)
    table.loc["all"] = table.sum().mask(table.columns == "MB", table.MB.max())
    show(table, 0)

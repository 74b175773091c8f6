"""Time and peak memory of `posonly rank` at 100,000 and 1,000,000 rows of 20 columns (Linux).

The peer is the plainest thing one could do: pandas, one gradient-boosting fit of P against U.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import show

PEER = """
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
X = pd.read_csv("in.csv", dtype={f"kind{i}": "category" for i in range(5)})
s = X.pop("known")
X["score"] = HistGradientBoostingClassifier().fit(X, s).predict_proba(X)[:, 1]
X.sort_values("score").to_csv("out.csv")
"""
COMMANDS = {
    "rank": [
        Path(sys.executable).with_name("posonly"),
        "rank",
        "in.csv",
        "--label",
        "known",
        "-o",
        "out.csv",
    ],
    "peer": [sys.executable, "-c", PEER],
}


def write_table(path, n_rows):
    rng = np.random.default_rng(0)
    for start in range(0, n_rows, 50_000):  # in pieces: a child inherits this process's peak
        y = rng.random(50_000) < 0.3
        columns = {f"x{i}": (rng.normal(size=len(y)) + 0.7 * y).round(4) for i in range(15)}
        columns |= {
            f"kind{i}": np.array(list("abcdefgh"))[rng.integers(0, 7, len(y)) + y] for i in range(5)
        }
        columns["known"] = y * (rng.random(len(y)) < 0.2) * 1
        pd.DataFrame(columns).to_csv(path, index=False, mode="a", header=not start)


def measure(command, folder):
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def compare(n_rows):
    with tempfile.TemporaryDirectory() as folder:
        write_table(Path(folder, "in.csv"), n_rows)
        ours, peer = (np.array(measure(command, folder)) for command in COMMANDS.values())
    return n_rows, *ours, *(ours / peer)


if __name__ == "__main__":
    columns = ["rows", "seconds", "MB", "time / peer's", "memory / peer's"]
    show(pd.DataFrame(map(compare, (100_000, 1_000_000)), columns=columns), 1)

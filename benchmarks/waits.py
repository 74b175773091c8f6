"""How long `posonly rank` keeps a user waiting, beside the last release (Linux).

Usage: waits.py FOLDER. Both versions are installed there afresh from git, with empty caches, and
take turns with the machine to themselves. On the long tables there is also a peer, the plainest
thing that one could do: pandas, and one gradient-boosting fit of P against U.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import RSS_UNITS_PER_MB, show
from release import COMMITS, ENVIRONMENT, forget_kernels, unpack
from sklearn.metrics import average_precision_score

FIRST = ["./run", "posonly", "rank", "examples/claims.csv", "--label", "caught", "--id", "claim"]
NO_CACHES = {"UV_NO_CACHE": "1", "PIP_NO_CACHE_DIR": "1"}
REPEATS = 3  # of the short command

ROWS_AT_ONCE = 50_000  # a child inherits this process's peak memory, so that must stay low
N_NUMBERS = 15
N_KINDS = 5
LETTERS = np.array(list("abcdefgh"))
SHARE_POSITIVE = 0.3
SHARE_LABELLED = 0.2  # of the positives
SHIFT = 0.7  # of each number in a positive row, in standard deviations

PEER = """
import sys
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
X = pd.read_csv(sys.argv[1], dtype={f"kind{i}": "category" for i in range(5)})
s = X.pop("known")
X["score"] = HistGradientBoostingClassifier().fit(X, s).predict_proba(X)[:, 1]
X.sort_values("score").to_csv("ranked.csv", index=False)
"""


def shifted(rng):
    """Each column tells of the class by itself, so the simplest learners are enough."""
    positive = rng.random(ROWS_AT_ONCE) < SHARE_POSITIVE
    numbers = rng.normal(size=(N_NUMBERS, ROWS_AT_ONCE)) + SHIFT * positive
    kinds = rng.integers(len(LETTERS) - 1, size=(N_KINDS, ROWS_AT_ONCE)) + positive
    return numbers, kinds, positive


def tangled(rng):
    """The class follows curves and products of columns, so the slow learners are needed."""
    x = rng.normal(size=(N_NUMBERS, ROWS_AT_ONCE))
    kinds = rng.integers(len(LETTERS), size=(N_KINDS, ROWS_AT_ONCE))
    signal = x[0] * x[1] + np.sin(2 * x[2]) + x[3] * (kinds[0] % 2) + (kinds[1] == kinds[2])
    signal += rng.normal(scale=0.5, size=ROWS_AT_ONCE)
    return x, kinds, signal > np.quantile(signal, 1 - SHARE_POSITIVE)


LONG_TABLES = [(draw, n_rows) for n_rows in (100_000, 1_000_000) for draw in (shifted, tangled)]


def write_table(path, draw, n_rows):
    """Return the rows' true classes."""
    rng = np.random.default_rng(0)
    classes = []
    path.unlink(missing_ok=True)
    for start in range(0, n_rows, ROWS_AT_ONCE):
        numbers, kinds, positive = draw(rng)
        rows = pd.DataFrame(numbers.T.round(4)).add_prefix("x")
        rows = rows.join(pd.DataFrame(LETTERS[kinds.T]).add_prefix("kind"))
        rows["known"] = (positive & (rng.random(len(rows)) < SHARE_LABELLED)).astype(int)
        rows.to_csv(path, index=False, mode="a", header=start == 0)
        classes.append(positive)
    return np.concatenate(classes)


def measure(command, folder, **variables):
    start = time.perf_counter()
    with (folder / "log.txt").open("a") as log:
        environment = ENVIRONMENT | variables
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"see {log.name}"
    return {"s": time.perf_counter() - start, "MB": usage.ru_maxrss / RSS_UNITS_PER_MB}


def first_rankings(trees):
    command = [*FIRST, "-o", "ranked.csv"]
    seconds = []
    for name, tree in trees.items():
        unpack(tree, COMMITS[name])
        seconds.append(("from a clone", name, measure(command, tree, **NO_CACHES)["s"]))
    for _ in range(REPEATS):
        for name, tree in trees.items():
            forget_kernels(tree)
            seconds.append(("no kernel compiled", name, measure(command, tree)["s"]))
            seconds.append(("again", name, measure(command, tree)["s"]))
    table = pd.DataFrame(seconds, columns=["first ranking", "version", "s"])
    table = table.pivot_table("s", "first ranking", "version", "median", sort=False)
    show(table.assign(ratio=table["current"] / table["release"]), 2)


def precision_of(ranked, table, classes):
    """Return the average precision on U. Four of a row's numbers tell which row it is."""
    keys = ["x0", "x1", "x2", "x3"]
    rows = pd.read_csv(table, usecols=[*keys, "known"]).assign(positive=classes)
    rows = rows[rows["known"] == 0].merge(pd.read_csv(ranked, usecols=[*keys, "score"]), on=keys)
    return average_precision_score(rows["positive"], rows["score"])


def long_ranking(trees, folder, draw, n_rows):
    table = folder / "table.csv"
    classes = write_table(table, draw, n_rows)
    command = ["./run", "posonly", "rank", table, "--label", "known", "-o", "ranked.csv"]
    release, current = (measure(command, tree) for tree in trees.values())
    peer = measure([sys.executable, "-c", PEER, table], folder)
    before, after = (precision_of(tree / "ranked.csv", table, classes) for tree in trees.values())
    return {
        "table": f"{n_rows:,} {draw.__name__}",
        **current,
        "time / release's": current["s"] / release["s"],
        "time / peer's": current["s"] / peer["s"],
        "memory / release's": current["MB"] / release["MB"],
        "memory / peer's": current["MB"] / peer["MB"],
        "average precision": after,
        "the release's": before,
    }


if __name__ == "__main__":
    scratch = Path(sys.argv[1]).resolve()
    versions = {name: scratch / name for name in COMMITS}
    first_rankings(versions)
    show(pd.DataFrame([long_ranking(versions, scratch, *table) for table in LONG_TABLES]))

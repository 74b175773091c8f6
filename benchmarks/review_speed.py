"""The wait for the next rows after an answer, and how time and memory grow with the table.

The peer is one round of the replica of ASReview on the same answers, or for the sales one fit of
LightGBM to all rows. Each size runs in a process of its own, in a folder on the disk. It needs
reviews/ and money/ under POSONLY_DATA.

    python benchmarks/review_speed.py
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from common import RSS_UNITS_PER_MB, mirror_table, seconds, show
from hard_draws import REVIEWS
from lightgbm import LGBMClassifier
from review_finding import REPLICA_C, replica_words
from sklearn.svm import LinearSVC

from posonly import Review

SIZES = [("abstracts", 5_000), ("abstracts", 50_000), ("sales", 40_000), ("sales", 400_000)]
SHARE_READ = 0.5  # of the first 5,000 rows, since a fit takes longer as the answers pile up
N_TURNS = 7


def abstracts(n_rows):
    """Past the reviews' own, each title gets another's abstract, and a number to set it apart."""
    names = [name for role in REVIEWS.values() for name in role]
    papers = pd.concat([mirror_table(f"reviews/{name}.csv.gz") for name in names])
    papers = papers.dropna(subset="abstract").sample(frac=1, random_state=0)
    turn, place = np.divmod(np.arange(n_rows), len(papers))
    X = pd.DataFrame(
        {
            "title": papers["title"].to_numpy()[(place + turn) % len(papers)],
            "abstract": papers["abstract"].to_numpy()[place] + [f" {number}" for number in turn],
        }
    )
    y = papers["included"].to_numpy()[place] == 1
    return X, y & (np.cumsum(y) <= 5), y


def sales(n_rows):
    table = mirror_table("money/sales.csv.gz").sample(n_rows, random_state=0, ignore_index=True)
    y = (table["Insp"] == "fraud").to_numpy()
    return table[["Prod", "Quant", "Val"]], y & (np.arange(n_rows) % 2 == 0), y


def peer(kind, X, s, y, read):
    if kind == "sales":
        table = X.astype({"Prod": "category"})
        return seconds(lambda: LGBMClassifier(verbose=-1).fit(table, s).predict_proba(table))
    words = replica_words(X)
    svm = LinearSVC(C=REPLICA_C, class_weight="balanced")
    return seconds(lambda: svm.fit(words[read], y[read]).decision_function(words))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / RSS_UNITS_PER_MB


def measure(kind, n_rows):
    X, s, y = {"abstracts": abstracts, "sales": sales}[kind](n_rows)
    before = peak_megabytes()
    row = {"table": kind, "rows": n_rows}
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        review = Review(X, s, folder=folder, random_state=0)
        row["start"] = time.perf_counter() - start
        read = review.next(int(SHARE_READ * SIZES[0][1]))
        review.answer(read, y[read])

        def turn(goal):
            rows = review.next(1, goal)
            review.answer(rows, y[rows])

        for goal in ("find", "count"):
            row[f"slowest {goal}"] = max(seconds(lambda: turn(goal)) for _ in range(N_TURNS))  # noqa: B023
        row["status"] = seconds(review.summary)
        row["open, then next"] = seconds(lambda: Review.open(folder).next(1))
    row["added MB"] = peak_megabytes() - before
    row["find ÷ peer"] = row["slowest find"] / peer(kind, X, s, y, read)
    return row


if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        frame = pd.DataFrame(pool.map(measure, *zip(*SIZES, strict=True)))
    show(frame, digits=2)
    by_table = frame.drop(columns="find ÷ peer").groupby("table")
    print("At ten times the size:\n")
    show(by_table.last() / by_table.first(), digits=1)

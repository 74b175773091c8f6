"""The automatic classifier's time on a table shaped like NCI60, against a logistic regression's.

Both are CPU time, the least of several fits. The regression is cross-validated in five folds.
"""

import time
import warnings

import numpy as np
import pandas as pd
from common import show
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from posonly import AutoPUClassifier

N_ROWS = 64
N_COLUMNS = 6830
N_POSITIVES = 24
N_KNOWN = 12
N_TELLING = 100
N_FACTORS = 8
REPEATS = 3


def expression_table(rng):
    """Return X and s. Genes share a few factors, and some are raised in the positives."""
    loadings = rng.normal(scale=0.2, size=(N_FACTORS, N_COLUMNS))
    X = rng.normal(size=(N_ROWS, N_FACTORS)) @ loadings + rng.normal(size=(N_ROWS, N_COLUMNS))
    X[:N_POSITIVES, :N_TELLING] += 1.5
    return X, (np.arange(N_ROWS) < N_KNOWN).astype(int)


def regression(X, s):
    cross_val_predict(LogisticRegression(max_iter=1000), X, s, cv=5)


def automatic(X, s):
    AutoPUClassifier(random_state=0).fit(X, s)


def cpu_seconds(fit, X, s):
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        fit(X, s)
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    array, s = expression_table(np.random.default_rng(0))
    tables = {"array": array, "DataFrame": pd.DataFrame(array).add_prefix("gene ")}
    rows = []
    for form, X in tables.items():
        theirs = cpu_seconds(regression, X, s)
        ours = cpu_seconds(automatic, X, s)
        rows.append({"X": form, "regression, s": theirs, "auto, s": ours, "ratio": ours / theirs})
    show(pd.DataFrame(rows), 2)

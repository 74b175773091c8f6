"""How the field's methods grow with ten times the rows, on one thread.

Time is the processor's, for `fit` and then `predict` on the same rows. Memory is the peak that
Python and NumPy allocate, in a second, traced run; it leaves out what scikit-learn's trees do.
"""

import time
import tracemalloc

import numpy as np
import pandas as pd
from common import show
from threadpoolctl import threadpool_limits

from posonly import make_method
from posonly.catalogue import read_catalogue

SIZES = (5_000, 50_000)
N_COLUMNS = 10
PRIOR = 0.25
METHODS = (
    *("unlabelled-as-negative", "upu", "nnpu", "nnpu-linear", "pusb", "bagging", "pu-extra-trees"),
    *("pu-logistic", "sar-em", "lbe", "tedn", "dedpul", "pulscar", "pulsnar"),
    *("bbe", "tice", "km2", "elkan-noto-e1"),
)


def problem(n_rows):
    rng = np.random.default_rng(0)
    y = rng.random(n_rows) < 0.4
    return rng.normal(size=(n_rows, N_COLUMNS)) + y[:, None], y & (rng.random(n_rows) < 0.5)


def run(method, X, s):
    start = time.process_time()
    method.fit(X, s)
    if hasattr(method, "predict"):
        method.predict(X)
    return time.process_time() - start


def peak_mb(method, X, s):
    tracemalloc.start()
    run(method, X, s)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def growth(id):
    method = make_method(id, random_state=0)
    if "prior_param" in read_catalogue()[id]:
        method.set_params(prior=PRIOR)
    run(method, *problem(200))  # loads the kernels
    small, large = (run(method, *problem(n_rows)) for n_rows in SIZES)
    small_mb, large_mb = (peak_mb(method, *problem(n_rows)) for n_rows in SIZES)
    return id, large, large / small, large_mb, large_mb / small_mb


if __name__ == "__main__":
    with threadpool_limits(1):
        rows = [growth(id) for id in METHODS]
    columns = ["method", f"seconds at {SIZES[1]:,} rows", "times", "MB", "times as much"]
    show(pd.DataFrame(rows, columns=columns), 1)

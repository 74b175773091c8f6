"""The hand-made logarithm and the LLVM intrinsic, each beside its plain alternative.

Times are CPU milliseconds of this process: the least of many repeats, in which the variants take
turns. The problem is that of kernels.py: 6,000 rows of 15 binary columns.
"""

import time
from contextlib import contextmanager
from functools import partial
from types import FunctionType
from unittest import mock

import numpy as np
import pandas as pd
from numba import njit

from posonly import WrapperPositiveBayesClassifier
from posonly.methods.bayes import _prior_evaluator
from posonly.methods.bayes.kernels import _logarithms, _networks, _scoring

REPEATS = 100
LANES = _scoring._LANES
COLUMNS = ["fast path", "method", "timed", "ms", "plain ms", "times as fast", "scores differ by"]

# Not cached on disk, where a variant would be mistaken for its original.
compiled = njit(nogil=True, error_model="numpy", fastmath={"contract"})


@compiled
def library_log(x):
    return np.log(x)


@compiled
def add_in_a_loop(target, target_row, source, source_row):
    for lane in range(LANES):
        target[target_row, lane] += source[source_row, lane]


def variant(kernel, **replacements):
    """Compile a kernel's own code again, with other functions under some of the names it calls."""
    function = kernel.py_func
    return compiled(FunctionType(function.__code__, function.__globals__ | replacements))


# For each fast path, the kernels that use it, without it.
PLAIN_KERNELS = {
    "logarithm": {
        "mutual_information": variant(_logarithms.mutual_information, _log=library_log),
        "log_ratios": variant(_logarithms.log_ratios, _log=library_log),
    },
    "intrinsic": {"score_together": variant(_scoring.score_together, _add_lanes=add_in_a_loop)},
    "intrinsic and merged tables": {"score_together": _scoring.score_apart},
}


@contextmanager
def using(kernels):
    """Make the estimators call these kernels."""
    information = kernels.get("mutual_information", _logarithms.mutual_information)
    with (
        mock.patch.dict(vars(_networks), kernels),
        mock.patch.object(_prior_evaluator, "mutual_information", information),
    ):
        yield


def problem():
    """Each column is a noisy copy of an earlier one, and leans towards the class."""
    rng = np.random.default_rng(0)
    s = np.arange(6000) < 1000
    y = s | (rng.random(6000) < 0.45)
    X = np.zeros((6000, 15), dtype=np.int64)
    for column in range(15):
        parent = X[:, rng.integers(max(column, 1))]
        chances = rng.random((2, 2))
        X[:, column] = rng.random(6000) < chances[y.astype(int), parent]
    return X, s


def recorded_calls(name, fit):
    """Return the arguments of each call to a kernel during a fit."""
    spy = mock.Mock(wraps=getattr(_networks, name))
    with using({name: spy}):
        fit()
    return [call.args for call in spy.call_args_list]


def replay(kernel, calls):
    for arguments in calls:
        kernel(*arguments)


def milliseconds(function):
    start = time.process_time()
    function()
    return 1000 * (time.process_time() - start)


def time_fits(fit, plain_kernels):
    fast = []
    plain = []
    for _ in range(REPEATS):
        fast.append(milliseconds(fit))
        with using(plain_kernels):
            plain.append(milliseconds(fit))
    return min(fast), min(plain)


def time_kernel(name, plain_kernel, calls):
    fast = []
    plain = []
    for _ in range(REPEATS):
        fast.append(milliseconds(partial(replay, getattr(_networks, name), calls)))
        plain.append(milliseconds(partial(replay, plain_kernel, calls)))
    return min(fast), min(plain)


def compare(structure, plain_kernels):
    """Yield a row for the whole fit, and one for each kernel's calls during that fit."""
    X, s = problem()
    fit = partial(WrapperPositiveBayesClassifier(structure=structure, random_state=0).fit, X, s)
    scores = fit().decision_function(X)
    with using(plain_kernels):
        difference = abs(fit().decision_function(X) - scores).max()
    fast, plain = time_fits(fit, plain_kernels)
    yield "whole fit", fast, plain, plain / fast, f"{difference:.1g}"
    for name, plain_kernel in plain_kernels.items():
        if structure == "naive" and name == "mutual_information":
            continue  # only a tree needs it
        fast, plain = time_kernel(name, plain_kernel, recorded_calls(name, fit))
        yield name, fast, plain, plain / fast, ""


if __name__ == "__main__":
    rows = []
    for fast_path, kernels in PLAIN_KERNELS.items():
        for method, structure in (("wPTAN", "tan"), ("wPNB", "naive")):
            for row in compare(structure, kernels):
                rows.append((fast_path, method, *row))
    print(pd.DataFrame(rows, columns=COLUMNS).round(2).to_markdown(index=False))

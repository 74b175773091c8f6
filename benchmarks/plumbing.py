"""Our folds, importances and readers beside the libraries that we passed over, in CPU time."""

import io
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from babel.numbers import parse_decimal
from common import show
from sklearn.datasets import make_classification
from sklearn.inspection import permutation_importance
from sklearn.model_selection import StratifiedGroupKFold

from posonly import AutoPUClassifier
from posonly.assessment.reasons import importances
from posonly.files.quantities import read_numbers
from posonly.files.texts import Texts
from posonly.folds import Folds
from posonly.study.stages.datasets import deal

N_ROWS = 1000
N_SAMPLED = 400  # as the report of a ranking takes
N_INFORMATIVE = 5
SHARE_KNOWN = 0.5
N_FOLDS = 5


def our_shares(model, sample):
    return importances(lambda rows: model.predict_proba(rows)[:, 1], sample)


def their_shares(model, sample):
    """The same quantity: the mean squared change in probability, from one shuffle."""

    def closeness(model, rows, before):
        return -np.mean((model.predict_proba(rows)[:, 1] - before) ** 2)

    before = model.predict_proba(sample)[:, 1]
    effects = permutation_importance(
        model, sample, before, scoring=closeness, n_repeats=1, random_state=0
    ).importances_mean
    return effects / effects.sum()


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start


def compare_folds(n_rows=100_000, n_groups=20_000):
    rng = np.random.default_rng(0)
    labelled = rng.random(n_rows) < 0.1
    groups = np.unique(rng.integers(n_groups, size=n_rows), return_inverse=True)[1]
    theirs = StratifiedGroupKFold(N_FOLDS, shuffle=True, random_state=0)
    _, their_seconds = timed(list, theirs.split(labelled, labelled, groups))
    ours = {
        "a method": timed(Folds, labelled, N_FOLDS, rng, groups)[1],
        "a study": timed(deal, labelled, groups, N_FOLDS)[1],
    }
    return [
        {"folds of": name, "our seconds": own, "scikit-learn's over ours": their_seconds / own}
        for name, own in ours.items()
    ]


def compare_importances(n_columns):
    X, y = make_classification(N_ROWS, n_columns, n_informative=N_INFORMATIVE, random_state=0)
    s = y * (np.random.default_rng(0).random(N_ROWS) < SHARE_KNOWN)
    model = AutoPUClassifier(random_state=0).fit(X, s)
    sample = X[:N_SAMPLED]
    our_shares(model, sample)  # compiles the kernels
    ours, our_seconds = timed(our_shares, model, sample)
    theirs, their_seconds = timed(their_shares, model, sample)
    return {
        "columns": n_columns,
        "our seconds": our_seconds,
        "scikit-learn's over ours": their_seconds / our_seconds,
        "largest difference in a share": np.abs(ours - theirs).max(),
    }


def compare_files(n_rows=30_000, n_columns=20):
    table = pd.DataFrame(np.random.default_rng(0).uniform(0, 1e5, (n_rows, n_columns)))
    workbook = io.BytesIO()
    texts = [f"{number:,.2f}" for number in table.to_numpy().ravel()]
    jobs = {
        "writing: openpyxl": partial(table.to_excel, io.BytesIO(), engine="openpyxl"),
        "writing: XlsxWriter": partial(table.to_excel, workbook, engine="xlsxwriter"),
        "reading: openpyxl": partial(pd.read_excel, workbook, engine="openpyxl"),
        "reading: calamine": partial(pd.read_excel, workbook, engine="calamine"),
        "numbers: ours": lambda: read_numbers(Texts(pa.array(texts))),
        "numbers: Babel": lambda: [parse_decimal(text, locale="en") for text in texts],
    }
    return [{"job": name, "seconds": timed(job)[1]} for name, job in jobs.items()]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    show(pd.DataFrame(compare_files()))
    show(pd.DataFrame(compare_folds()))
    show(pd.DataFrame([compare_importances(n_columns) for n_columns in (20, 200, 1000)]))

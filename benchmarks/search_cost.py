"""The cost of a search with 20 draws, beside a plain loop that makes the same fits.

The search is a whole training job of a real run: its start, its scoring of each candidate and of
the held-out rows, and its file. The loop only calls `fit`, or also scores the rows, as any use of a
fit must. Usage: search_cost.py [METHOD...]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from common import show
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from posonly import load_fit
from posonly.study.stages.datasets import hold_out_units
from posonly.workspace import init_workspace

DRAWS = 20
VALIDATION = 0.2
# With each, enough replicates for about half a minute.
METHODS = {
    "logistic": (50, "sklearn.linear_model:LogisticRegression", {"C": [0.01, 100]}),
    "upu": (50, "posonly:UPUClassifier", {"weight_decay": [1e-4, 1]}),
    "tree": (8, "sklearn.tree:DecisionTreeClassifier", {"ccp_alpha": [1e-5, 0.01]}),
    "nnpu": (1, "posonly:NNPUClassifier", {"learning_rate": [0.001, 0.1]}),
}


def config_of(name):
    replicates, path, ranges = METHODS[name]
    search = {key: {"log_uniform": ends} for key, ends in ranges.items()}
    method = {"class": path, "search": search, "draws": DRAWS, "validation": VALIDATION}
    if path.startswith("posonly"):
        method["prior_param"] = "prior"
    sampling = {"n_labelled": 500, "prior": 0.3, "n_unlabelled": 5000}
    cells = [{"sources": "magic-unbinned", "sampling": sampling}]
    study = {"cells": cells, "methods": ["searched"], "replicates": replicates}
    return {"method_definitions": {"searched": method}, "studies": {"it": study}}


def seconds_of_job(folder):
    """A brief run comes first, so that no kernel is left to compile."""
    command = [sys.executable, "-m", "snakemake", "--cores=1"]
    brief = ["results=brief", "replicates=1", "method_definitions={searched: {draws: 1}}"]
    runs = [["brief/it/scores.parquet", "--config", *brief], ["results/it/scores.parquet"]]
    for arguments in runs:
        subprocess.run([*command, *arguments], cwd=folder, check=True, capture_output=True)
    (usage,) = folder.glob("results/stages/train/*/*/*/usage.json")
    return json.loads(usage.read_text())["cpu_seconds"]


def seconds_of_loop(study):
    """Return those of fitting, and those of scoring the rows."""
    seconds = np.zeros(2)
    candidates = pd.read_parquet(study / "candidates.parquet")
    for (replicate, fold), tried in candidates.groupby(["replicate", "fold"]):
        fit = load_fit(study, "searched", replicate, fold)
        held = hold_out_units(fit.s == 1, fit.rows, VALIDATION)
        inner = fit.X[~held], fit.s[~held], fit.X[held]
        for params in map(json.loads, tried["params"]):
            seconds += timed(clone(fit.estimator).set_params(**params), *inner)
        seconds += timed(fit.estimator, fit.X, fit.s, fit.X_test)
    return seconds


def timed(estimator, X, s, X_test):
    start = time.process_time()
    estimator.fit(X, s)
    fitted = time.process_time()
    estimator.predict(X_test)
    getattr(estimator, "decision_function", estimator.predict_proba)(X_test)
    return fitted - start, time.process_time() - fitted


def measure(name):
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        folder = Path(scratch)
        init_workspace(folder)
        (folder / "config.yaml").write_text(yaml.safe_dump(config_of(name)))
        job = seconds_of_job(folder)
        fitting, scoring = seconds_of_loop(folder / "results/it")
        n_fits = len(pd.read_parquet(folder / "results/it/candidates.parquet")) * (1 + 1 / DRAWS)
    return {
        "ms a fit": 1000 * fitting / n_fits,
        "job, s": job,
        "over fit": job / fitting,
        "over fit and predict": job / (fitting + scoring),
    }


if __name__ == "__main__":
    rows = [{"method": name} | measure(name) for name in sys.argv[1:] or METHODS]
    show(pd.DataFrame(rows), digits=2)

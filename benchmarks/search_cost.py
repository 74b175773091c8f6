"""The cost of a search with 20 draws, beside its fits alone. Usage: search_cost.py [METHOD...]

The whole is a training job of a real run, with its start, the source's `prepare` steps and its
file. A job with one draw has those too, so the difference is what the search itself costs. The
method times itself within the jobs, so a machine whose speed drifts does no harm.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from common import show

from posonly.workspace import init_workspace

DRAWS = 20
FOLDS = 5
# With each, enough replicates for about half a minute.
METHODS = {
    "logistic": (50, "sklearn.linear_model:LogisticRegression", {"C": [0.01, 100]}),
    "upu": (50, "posonly:UPUClassifier", {"weight_decay": [1e-4, 1]}),
    "tree": (8, "sklearn.tree:DecisionTreeClassifier", {"ccp_alpha": [1e-5, 0.01]}),
    "nnpu": (1, "posonly:NNPUClassifier", {"learning_rate": [0.001, 0.1]}),
}
TIMED = """\
import time

from {module} import {name} as Method

Method.fitting_ = Method.predicting_ = 0.0  # in the whole job so far
depth = 0


def timed(call, total):
    def run(*arguments):
        global depth
        depth += 1
        start = time.process_time()
        result = call(*arguments)
        depth -= 1
        if depth == 0:
            setattr(Method, total, getattr(Method, total) + time.process_time() - start)
        return result

    return run


Method.fit = timed(Method.fit, "fitting_")
Method.{scores} = timed(Method.{scores}, "predicting_")
if "{module}" != "posonly":  # ours are asked only for scores, unless `predict` is replaced
    Method.predict = timed(Method.predict, "predicting_")
"""


def write_workspace(name, folder):
    replicates, path, ranges = METHODS[name]
    module, _, class_name = path.partition(":")
    scores = "predict_proba" if name == "tree" else "decision_function"
    method = {
        "class": "timed.py:Method",
        "search": {key: {"log_uniform": ends} for key, ends in ranges.items()},
        "keep": ["fitting_", "predicting_"],
    }
    if module == "posonly":
        method["prior_param"] = "prior"
    sampling = {"n_labelled": 500, "prior": 0.3, "n_unlabelled": 5000}
    cells = [{"sources": "magic-unbinned", "sampling": sampling}]
    study = {"cells": cells, "methods": ["searched"], "replicates": replicates, "folds": FOLDS}
    config = {"method_definitions": {"searched": method}, "studies": {"it": study}}
    init_workspace(folder)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    (folder / "timed.py").write_text(TIMED.format(module=module, name=class_name, scores=scores))


def cpu_seconds(folder, results, draws, *settings):
    """Return those of the job, of its calls of `fit`, and of their predictions."""
    command = [sys.executable, "-m", "snakemake", f"{results}/it/scores.parquet", "--cores=1"]
    command += ["--config", f"results={results}", *settings]
    command += [f"method_definitions={{searched: {{draws: {draws}}}}}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (usage,) = folder.glob(f"{results}/stages/train/*/*/*/usage.json")
    scores = pd.read_parquet(folder / results / "it/scores.parquet")
    job = json.loads(usage.read_text())["cpu_seconds"]
    return np.array([job, scores["fitting"].max(), scores["predicting"].max()])


def measure(name):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_workspace(name, folder)
        cpu_seconds(folder, "compiling", 1, "replicates=1")
        few = cpu_seconds(folder, "one", 1)
        job, fitting, predicting = many = cpu_seconds(folder, "many", DRAWS)
    added_job, *added_fits = many - few
    n_fits = METHODS[name][0] * FOLDS * (DRAWS + 1)
    return {
        "method": name,
        "ms a fit": 1000 * fitting / n_fits,
        "the search, over its fits": added_job / sum(added_fits),
        "the whole job, over its fits": job / (fitting + predicting),
        "the same, without their predictions": job / fitting,
    }


if __name__ == "__main__":
    show(pd.DataFrame([measure(name) for name in sys.argv[1:] or METHODS]), digits=2)

"""One study with failing fits, from the config to the report, and what then reruns."""

import json

import pandas as pd
from workspaces import jobs_in

METHOD = """\
import os
from pathlib import Path

import numpy as np


class Moody:
    def fit(self, X, s):
        import tqdm  # only a fit imports it

        if s.sum() == 15 and os.environ.get("CRASH"):
            os.abort()
        if s.sum() == 25:  # a retry of the others does not open the file
            Path("cut.txt").read_text()
        with open("fits.txt", "a") as file:
            file.write(".")

    def predict(self, X):
        return np.asarray(X)[:, 0] < 0.5
"""


def test_failed_fits_are_marked_counted_and_retried_alone(workspace):
    def change(config):
        study = config["studies"]["tiny"]
        study["cells"][0]["sampling"] |= {"n_labelled": [30, 50], "prior": 0.3}
        study |= {"on_failure": "mark", "folds": 2, "metrics": ["f1", "brier"]}

    moody = {"class": "moody.py:Moody", "label": "R&D 100%", "seconds_per_fit": 1}
    pulearn = {"class": "pulearn:BaggingPuClassifier", "params": {"n_estimators": 3}}
    workspace.write("moody.py", METHOD)
    workspace.write("cut.txt", "1")
    workspace.write("templates/table.tex", '% ours\n<% include "posonly/table.tex" %>')
    workspace.use({"moody": moody, "outside": pulearn})
    workspace.configure(change)
    results = workspace.folder / "results/tiny"

    output = workspace.run(own_jobs=True, CRASH="1")  # a shared server has imported more
    assert "4 of its 16 fits failed (moody: 4 failed)." in output
    cell = "source='table', scheme='case-control', n_labelled=30, prior=0.3, n_unlabelled=200"
    assert f"posonly.load_fit('results/tiny', 'moody', {cell}, replicate=0, fold=0)" in output
    assert not (results / "UNFINISHED.txt").exists()
    table = (results / "tables/table-f1.tex").read_text()
    assert table.startswith("% ours")
    assert r"R\&D 100\%" in table
    assert "failed" in table
    assert "Python was ended by signal 6" in (results / "report.html").read_text()
    methods = json.loads((results / "provenance.json").read_text())["methods"]
    assert {"tqdm", "numpy"} <= methods["moody"]["packages"][0].keys()
    assert "pulearn" in methods["outside"]["packages"][0].keys() - methods["moody"]["packages"][0]

    output = workspace.run("results/tiny/scores.parquet", "--config", "retry_failed=true")
    assert jobs_in(output) == {"train moody on table, replicates 0-1", "score"}
    assert "Failed before, and retry_failed is set -> 4 fits" in output
    assert (workspace.folder / "fits.txt").read_text() == "." * 8
    assert set(pd.read_parquet(results / "scores.parquet").status) == {"ok"}

    workspace.write("cut.txt", "2")
    assert "train moody on table, replicates 0-1" in workspace.planned()

import json
import shutil
import subprocess

import pandas as pd
import pyarrow.parquet as pq
import pytest
from workspaces import ROOT

AWKWARD = "50% & $x_1^2$ {a} \\input{b} <script>alert(1)</script> ~#é漢 [*]"


def compile_latex(folder):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    for name in ("tables.tex", "figures.tex"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        result = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
        assert result.returncode == 0, result.stdout


def test_stored_results(finished):
    folder = finished.folder / "results/tiny"
    scores = pd.read_parquet(folder / "scores.parquet")
    keys = ["source", "n_labelled", "prior", "replicate", "fold", "method"]
    metrics = ["f1", "f1_unlabelled", "precision", "recall", "accuracy", "auc"]
    assert list(scores) == [
        *("source", "scheme", "labelling", "share", "bias", "n_labelled", "prior", "n_unlabelled"),
        *("replicate", "fold", "method", *metrics, "fit_seconds"),
        *("true_prior", "given_prior", "estimated_prior"),
        *("status", "failure", "chosen", "selected_by", "family"),
    ]
    assert scores.n_labelled.dtype == int
    assert len(scores) == len(scores.drop_duplicates(keys)) == 2 * 2 * 2 * 5 * 2
    assert scores[metrics].stack().between(0, 1).all()
    summary = pd.read_parquet(folder / "summary.parquet").set_index(["source", "prior", "method"])
    means = scores.groupby(["source", "prior", "method"]).f1.mean()
    assert summary.f1_mean[means.index].tolist() == pytest.approx(means.tolist())
    assert len(pd.read_parquet(folder / "tests.parquet")) == 4
    record = json.loads(pq.read_metadata(folder / "scores.parquet").metadata[b"posonly"])
    assert record["format_version"] == 1
    assert record["methods"]["wpnb"]["params"] == {"structure": "naive"}
    assert record["methods"]["wpnb"]["packages"][0]["pandas"] == pd.__version__
    assert "no test could decide" in (folder / "tables/net-f1.tex").read_text()
    assert not (folder / "UNFINISHED.txt").exists()


def test_tables_compile_and_text_stays_text(workspace):
    def change(config):
        config["source_definitions"]["net"]["label"] = AWKWARD
        config["method_definitions"]["own"].update(label=AWKWARD[::-1], group=AWKWARD)
        config["studies"]["tiny"].update(title=AWKWARD, comparisons={"a_b": {"methods": ["own"]}})

    workspace.configure(change)
    workspace.run()
    page = (workspace.folder / "results/tiny/report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    compile_latex(workspace.folder / "results/tiny")


def test_a_labelling_study_with_a_selection_and_predictions(workspace):
    rules = [{"rule": "distance", "share": 0.2, "bias": [0, 1]}]
    twelve = ["snob-mc-double", "snob-scale-single"]
    study = {
        "cells": [
            {
                "sources": ["gaussians"],
                "labelling": rules,
                "draw": {"positives": 100, "negatives": 100},
            }
        ],
        "methods": ["optimal", *twelve],
        "metrics": ["accuracy"],
        "replicates": 2,
        "predictions": True,
        "selection": {"candidates": twelve, "baselines": ["optimal"]},
    }
    workspace.configure(lambda config: config["studies"].update(tiny=study))
    results = "it's $(here); é"
    workspace.run("--config", f"results={results}")
    folder = workspace.folder / results / "tiny"
    rows = pd.read_parquet(folder / "predictions.parquet")
    keys = ["bias", "replicate", "fold", "method"]
    accuracy = (rows.predicted == rows.positive).groupby([rows[key] for key in keys]).mean()
    assert (
        workspace.scores(results).set_index(keys).accuracy.sort_index().tolist()
        == accuracy.tolist()
    )
    assert rows.groupby(["bias", "replicate", "row"]).fold.nunique().max() == 1
    assert set(pd.read_parquet(folder / "selection.parquet").chosen) <= set(twelve)
    compile_latex(folder)


def test_the_pseudo_f_experiment(workspace):
    workspace.configure(lambda config: config.update(pseudo_f={"study": "tiny", "source": "net"}))
    workspace.run("pseudo-f")
    curves = pd.read_parquet(workspace.folder / "results/pseudo-f/curves.parquet")
    assert len(curves) == 2 * 2 * 2 * 19
    # At the true prior, the pseudo F estimates F / 2p.
    at_truth = curves[curves.training_prior == curves.prior]
    assert (2 * at_truth.prior * at_truth.pseudo_f).mean() == pytest.approx(
        at_truth.f1.mean(), abs=0.06
    )
    assert (workspace.folder / "results/pseudo-f/figures/ptan-50.png").exists()


def test_the_conda_environment_has_the_same_pins():
    pins = {line.split()[0] for line in (ROOT / "envs/requirements.txt").read_text().splitlines()}
    listed = {word for word in (ROOT / "envs/environment.yaml").read_text().split() if "==" in word}
    assert listed
    assert listed <= pins

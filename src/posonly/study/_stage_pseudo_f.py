"""Stage: actual F and pseudo F against the training prior (Calvo et al. 2012, Figs. 3-5)."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from posonly.datasets import Source
from posonly.methods.bayes import PriorEvaluator, positive_networks, repeated_known_folds
from posonly.methods.bayes.kernels import Counter
from posonly.preprocessing import Discretiser
from posonly.study._datasets import Dataset, read_datasets
from posonly.study._job import Job
from posonly.study._storage import read_source, write_table
from posonly.study.report import pseudo_f_figure_files, write_pseudo_f_figures

_METHODS = {"pnb": "naive", "ptan": "tan"}


def _curves(dataset: Dataset, source: Source, priors: np.ndarray) -> Iterator[pd.DataFrame]:
    assert source.likelihoods is not None
    encoder, labelled, p = Discretiser(5), dataset.labelled, dataset.cell["id"]["prior"]
    rows, states = encoder.fit_transform(source.X[dataset.rows]), encoder.transform(source.X)
    folds = repeated_known_folds(labelled, 5, 5, np.random.default_rng(dataset.seed))
    for method, structure in _METHODS.items():
        counter, unlabelled = Counter(rows, structure), rows.rows(np.flatnonzero(~labelled))
        recall, share = PriorEvaluator(rows, labelled, counter, folds, unlabelled).evaluate(priors)
        networks = positive_networks(*counter.count_labels(labelled), priors, counter.layout)
        called = networks.log_odds_by_sample(states, np.array([0, states.shape[0]])) > 0
        wrong, found = source.likelihoods @ called.T
        yield pd.DataFrame(
            dataset.cell["id"]
            | {
                "replicate": dataset.replicate,
                "method": method,
                "training_prior": priors,
                "f1": 2 * p * found / (p * found + (1 - p) * wrong + p),
                "pseudo_f": recall / (share + priors),
            }
        )


def run(job: Job) -> list[Path]:
    source, priors = read_source(*job.input(0)), np.array(job.settings["training_priors"])
    blocks = (
        replace(job, settings=settings, inputs=dict([job.input(0), job.input(number)]))
        for number, settings in enumerate(job.settings["blocks"], 1)
    )
    curves = pd.concat(
        curve
        for block in blocks
        for dataset in read_datasets(block)
        if dataset.replicate < job.settings["stop"]
        for curve in _curves(dataset, source, priors)
    )
    write_table(job.output, curves, job)
    write_pseudo_f_figures(curves, job.folder)
    figures = pseudo_f_figure_files(curves["n_labelled"])
    return [Path(job.output), *(job.folder / file.path for file in figures)]

"""Stage: actual F and pseudo F against the training prior (Calvo et al. 2012, Figs. 3-5)."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from posonly.datasets import Source
from posonly.files import plot_style, save_figure
from posonly.methods.bayes import PriorEvaluator, positive_networks, repeated_folds
from posonly.methods.bayes.kernels import Counter
from posonly.preprocessing import Encoder
from posonly.study._datasets import Dataset, read_datasets
from posonly.study._job import Job
from posonly.study._storage import read_source, write_table

_METHODS = {"pnb": "naive", "ptan": "tan"}


def _curves(dataset: Dataset, source: Source, priors: np.ndarray) -> Iterator[pd.DataFrame]:
    assert source.likelihoods is not None
    encoder, labelled, p = Encoder(5), dataset.labelled, dataset.cell["id"]["prior"]
    rows, states = encoder.fit_transform(source.X[dataset.rows]), encoder.transform(source.X)
    folds = repeated_folds(labelled, 5, 5, np.random.default_rng(dataset.seed))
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


def _figure(curves: pd.DataFrame, title: str) -> Figure:
    panels = list(curves.groupby("prior"))
    columns = min(len(panels), 5)
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(max(2.6 * columns, 7), 2.4 * rows + 0.9))
    for number, (prior, part) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        for column, name, colour in (("f1", "actual F", "C0"), ("pseudo_f", "pseudo F", "C1")):
            for bound, side, dashes in (("max", "upper", "-"), ("min", "lower", "--")):
                envelope = part.groupby("training_prior")[column].agg(bound)
                axes.plot(
                    envelope, color=colour, linestyle=dashes, label=f"{name}, {side} envelope"
                )
                axes.axvline(envelope.idxmax(), color=colour, linestyle=":", lw=1)
                axes.plot(envelope.idxmax(), envelope.max(), "o", color=colour, ms=4)
        axes.set(title=f"p = {prior:g}", xlabel="training prior", xlim=(0, 1), ylim=(0, None))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle(f"{title}, {curves['replicate'].nunique()} replicates; dots mark the maxima")
    return figure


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
    written = [Path(job.output)]
    with plot_style():
        for (name, method, size), part in curves.groupby(["source", "method", "n_labelled"]):
            figure = _figure(part, f"{method.upper()} on {name}, {size:,} known positives")
            written += save_figure(figure, job.folder / "figures" / f"{method}-{size}")
    return written

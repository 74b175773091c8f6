"""Stage: actual F and pseudo F against the training prior (Calvo et al. 2012, Figs. 3-5)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from posonly.datasets.source import Source
from posonly.folds import repeated_known_folds
from posonly.methods.bayes.counts import Counter
from posonly.methods.bayes.networks import positive_networks
from posonly.methods.bayes.wrapper import PriorEvaluator
from posonly.preprocessing.columns import Discretiser
from posonly.study.cache.storage import read_source, write_parquet
from posonly.study.report.figures import write_pseudo_f_figures
from posonly.study.stages.context import Context
from posonly.study.stages.datasets import Dataset, Simulation
from posonly.study.stages.tasks import PseudoFTask

_STRUCTURES = {"pnb": "naive", "ptan": "tan"}
# The paper's wrapper estimates recall by five times five-fold cross-validation.
_N_FOLDS = 5
_N_REPEATS = 5
_N_BINS = 5  # the estimators' default; a network's binary columns need no binning


def run_pseudo_f(context: Context) -> None:
    job = context.job
    task = context.task(PseudoFTask)
    source = read_source(job.input("source"))
    priors = np.array(task.training_priors)
    parts: list[pd.DataFrame] = []
    for stored, block in zip(job.inputs["datasets"], task.blocks, strict=True):
        simulation = Simulation(stored)
        for cell, replicate in block.datasets():
            parts += _curves(simulation.dataset(cell, replicate), source, priors)
    curves = pd.concat(parts)
    table = pa.Table.from_pandas(curves, preserve_index=False)
    write_parquet(job.output / "curves.parquet", table, context.provenance())
    write_pseudo_f_figures(curves, job.output, task.width)


def _curves(dataset: Dataset, source: Source, priors: np.ndarray) -> Iterator[pd.DataFrame]:
    """Yield each method's curves. The actual F is exact, from all the network's states."""
    assert source.likelihoods is not None
    labelled = dataset.labelled
    p = float(dataset.cell.axes["prior"])
    discretiser = Discretiser(_N_BINS)
    rows = discretiser.fit_transform(source.X[dataset.rows])
    unlabelled = rows.rows(np.flatnonzero(~labelled))
    states = discretiser.transform(source.X)
    rng = np.random.default_rng(dataset.seed)
    folds = repeated_known_folds(labelled, _N_FOLDS, _N_REPEATS, rng)
    for method, structure in _STRUCTURES.items():
        counter = Counter(rows, structure)
        recall, share = PriorEvaluator(rows, labelled, counter, folds, unlabelled).evaluate(priors)
        networks = positive_networks(*counter.count_labels(labelled), priors, counter.layout)
        predicted = networks.log_odds_by_sample(states, np.array([0, states.shape[0]])) > 0
        wrong, found = source.likelihoods @ predicted.T
        yield pd.DataFrame(
            {
                **dataset.cell.axes,
                "replicate": dataset.replicate,
                "method": method,
                "training_prior": priors,
                "f1": 2 * p * found / (p * found + (1 - p) * wrong + p),
                "pseudo_f": recall / (share + priors),
            }
        )

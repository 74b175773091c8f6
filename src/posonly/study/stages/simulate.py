"""Stage: draw a block of data sets, with their folds."""

import hashlib
import json
from dataclasses import replace

import numpy as np

from posonly._utils import SEED_LIMIT, InputError
from posonly.datasets import Sample, Source
from posonly.study.cache import read_source, write_arrays
from posonly.study.config import Cell
from posonly.study.stages._context import Context
from posonly.study.stages._datasets import Dataset, pack_datasets
from posonly.study.stages._place import note_place
from posonly.study.stages.tasks import SimulateTask


def run(context: Context) -> None:
    task = context.task(SimulateTask)
    source = read_source(context.job.input("source"))
    if task.prepare:  # labelling rules compare rows as the methods see them
        from posonly.study.stages._preparing import prepare_unlabelled  # loads scikit-learn

        X = prepare_unlabelled(task.prepare, source.X, task.seed % SEED_LIMIT)
        source = replace(source, X=X)
    datasets = (
        simulate(source, cell, replicate, task.seed, task.folds)
        for cell, replicate in task.block.datasets()
    )
    arrays = pack_datasets(task.block, datasets, task.folds)
    note_place()
    write_arrays(context.job.output, arrays, context.provenance())


def dataset_seed(seed: int, cell: Cell, replicate: int) -> int:
    """A function of the data set's identity alone. To change it would change every result."""
    identity = json.dumps([seed, cell.axes, replicate], sort_keys=True)
    return int.from_bytes(hashlib.sha256(identity.encode()).digest()[:8])


def simulate(source: Source, cell: Cell, replicate: int, study_seed: int, folds: int) -> Dataset:
    note_place(**cell.axes, replicate=replicate)
    seed = dataset_seed(study_seed, cell, replicate)
    rng = np.random.default_rng(seed)
    np.random.seed(seed % SEED_LIMIT)  # noqa: NPY002  (a user's rule may draw from it)
    drawn = cell.design.sample(source, rng)
    _check_sizes(drawn, folds)
    order = rng.permutation(len(drawn.rows))  # so that a row's place says nothing of its class
    sample = Sample(drawn.rows[order], drawn.labelled[order], drawn.positive[order])
    # Equal states of a distribution are independent draws, not copies.
    is_distribution = source.likelihoods is not None
    identity = np.arange(len(order)) if is_distribution else sample.rows
    half, fold = np.divmod(_deal(sample, identity, n_parts=2 * folds), folds)
    return Dataset(cell, replicate, seed, *sample, fold, half)


def _check_sizes(sample: Sample, folds: int) -> None:
    n_labelled = np.count_nonzero(sample.labelled)
    n_unlabelled = len(sample.labelled) - n_labelled
    if min(n_labelled, n_unlabelled) < folds:
        raise InputError(
            f"there would be {n_labelled} labelled and {n_unlabelled} unlabelled rows. "
            f"The least is {folds} of each, one for each fold."
        )


def _deal(sample: Sample, identity: np.ndarray, n_parts: int) -> np.ndarray:
    """Deal negatives, hidden positives and known positives each evenly into the parts.

    Copies of one row, which have the same `identity`, go where the first of them does. Otherwise a
    method could be tested on a row that it was trained on.
    """
    _, firsts, row_of_copy = np.unique(identity, return_index=True, return_inverse=True)
    dealt = np.sort(firsts)
    kind = sample.positive[dealt].astype(int) + sample.labelled[dealt]
    part = np.empty(len(identity), dtype=int)
    part[dealt[np.argsort(kind, kind="stable")]] = np.arange(len(dealt)) % n_parts
    return part[firsts[row_of_copy]]

"""Stage: draw a block of data sets, with their folds."""

import hashlib
import json
from dataclasses import replace

import numpy as np

from posonly._utils.errors import InputError
from posonly._utils.validation import SEED_LIMIT, seed_global_generators
from posonly.datasets.sampling import Sample, sample_groups
from posonly.datasets.source import Source
from posonly.study.cache.storage import read_source, write_arrays
from posonly.study.config.cells import Cell, StudyProtocol
from posonly.study.stages import datasets
from posonly.study.stages.context import Context, note_place, with_torch_seeded
from posonly.study.stages.datasets import Dataset
from posonly.study.stages.tasks import SimulateTask

# Only these axes seed a data set, so cells that differ in another meet the same random numbers.
_SEEDING_AXES = {
    "case-control": ("source", "n_labelled", "prior"),
    "single-sample": ("source", "labelling", "bias"),
}


def run_simulate(context: Context) -> None:
    with_torch_seeded(lambda: _simulate_block(context))


def _simulate_block(context: Context) -> None:
    task = context.task(SimulateTask)
    source = read_source(context.job.input("source"))
    drawable = rows_outside_test_set(source) if task.protocol == "test-set" else None
    if drawable is not None:
        source = source.take(drawable)
    if task.prepare:  # labelling rules compare rows as the methods see them
        from posonly.study.stages.preparing import prepare_unlabelled  # loads scikit-learn

        X = prepare_unlabelled(task.prepare, source.X, task.seed % SEED_LIMIT)
        source = replace(source, X=X)
    in_block = (
        simulate(source, cell, replicate, task.seed, task.folds, task.group_folds, task.protocol)
        for cell, replicate in task.block.datasets()
    )
    if drawable is not None:
        in_block = (dataset._replace(rows=drawable[dataset.rows]) for dataset in in_block)
    arrays = datasets.pack_datasets(task.block, in_block, task.folds)
    note_place()
    write_arrays(context.job.output, arrays, context.provenance())


def rows_outside_test_set(source: Source) -> np.ndarray:
    if source.test is None:
        raise InputError("`protocol: test-set` needs a source with a test set; this has none.")
    return np.flatnonzero(~source.test)


def dataset_seed(seed: int, cell: Cell, replicate: int) -> int:
    """A function of the data set's identity alone. To change it would change every result."""
    axes = {axis: cell.axes[axis] for axis in _SEEDING_AXES[str(cell.axes["scheme"])]}
    identity = json.dumps([seed, axes, replicate], sort_keys=True)
    return int.from_bytes(hashlib.sha256(identity.encode()).digest()[:8])


def simulate(
    source: Source,
    cell: Cell,
    replicate: int,
    study_seed: int,
    folds: int,
    group_folds: bool = False,
    protocol: StudyProtocol = "folds",
) -> Dataset:
    note_place(**cell.axes, replicate=replicate)
    seed = dataset_seed(study_seed, cell, replicate)
    rng = np.random.default_rng(seed)
    seed_global_generators(seed % SEED_LIMIT)
    drawn = _draw_from_part(source, cell, replicate, rng)
    order = rng.permutation(len(drawn.rows))  # so that a row's place says nothing of its class
    sample = Sample(drawn.rows[order], drawn.labelled[order], drawn.positive[order])
    kinds = sample.positive.astype(int) + sample.labelled  # negative, hidden or known
    units = datasets.units_of(source, sample.rows, group_folds)
    parts = datasets.deal_units(kinds, units, n_parts=2 * folds)
    half, fold = np.divmod(parts, folds)
    if protocol == "folds":
        datasets.check_folds(fold, sample.labelled, folds, "folds")
    else:
        datasets.check_sizes(sample.labelled, least=1)
    return Dataset(cell, replicate, seed, *sample, fold, half)


def _draw_from_part(source: Source, cell: Cell, replicate: int, rng: np.random.Generator) -> Sample:
    if source.parts is None:
        return _draw(source, cell, rng)
    rows = np.flatnonzero(source.in_replicate(replicate))
    sample = _draw(source.take(rows), cell, rng)
    return sample._replace(rows=rows[sample.rows])


def _draw(source: Source, cell: Cell, rng: np.random.Generator) -> Sample:
    if cell.by_group:
        sample = sample_groups(cell.design, source, rng)
    else:
        sample = cell.design.sample(source, rng)
    if cell.alterations is None:
        return sample
    return cell.alterations.applied_to(sample, source, rng)

"""Stage: draw a block of replicates for each cell, with their folds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from posonly._utils import build
from posonly.datasets import Problem, Sampler, label
from posonly.study._hashing import digest
from posonly.study._job import Job
from posonly.study._storage import read_source, write_arrays


def dataset_seed(seed: int, cell: dict[str, Any], replicate: int) -> int:
    """A function of the data set's identity alone."""
    return int(digest([seed, cell, replicate]), 16)


def _problems(job: Job) -> Iterator[tuple[int, Problem, np.random.Generator]]:
    settings, source = job.settings, read_source(*job.input(0))
    for recipe in settings["prepare"]:  # labelling rules compare rows as the methods see them
        source = replace(source, X=build(recipe).fit_transform(source.X))
    sampler = Sampler(source)
    for cell, replicate in product(settings["cells"], range(*settings["replicates"])):
        seed = dataset_seed(settings["seed"], cell["id"], replicate)
        rng, design = np.random.default_rng(seed), cell["design"]
        drawn = (
            label(source, rng, **design) if "rule" in design else sampler.draw(**design, rng=rng)
        )
        yield seed, drawn, rng


def run(job: Job) -> None:
    seeds, rows, marks = [], [], []
    for seed, problem, rng in _problems(job):
        # Shuffled, so that a row's place says nothing of its class.
        order = rng.permutation(len(problem.rows))
        kind = (2 * problem.positive + problem.labelled).astype(np.uint8)[order]
        # Each kind of row is dealt evenly into two halves of every fold.
        part = np.empty(len(order), np.uint8)
        part[np.argsort(kind, kind="stable")] = np.arange(len(order)) % (2 * job.settings["folds"])
        seeds.append(seed)
        rows.append(problem.rows[order].astype(np.min_scalar_type(problem.rows.max())))
        marks.append(4 * part + kind)
    arrays = {
        "seeds": np.array(seeds, np.uint64),
        "bounds": np.cumsum([0, *map(len, rows)]),
        "rows": np.concatenate(rows),
        "marks": np.concatenate(marks),
    }
    write_arrays(job, arrays)

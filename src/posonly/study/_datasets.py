"""Read back the data sets that the simulation stored."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from posonly.study._job import Job
from posonly.study._storage import read_arrays


class Dataset(NamedTuple):
    cell: dict[str, Any]
    replicate: int
    seed: int
    rows: np.ndarray
    labelled: np.ndarray
    positive: np.ndarray
    fold: np.ndarray
    half: np.ndarray


def read_datasets(job: Job) -> Iterator[Dataset]:
    """The job's second input is the simulation, whose settings it repeats."""
    stored, settings = read_arrays(*job.input(1)), job.settings
    identities = product(settings["cells"], range(*settings["replicates"]))
    for number, (cell, replicate) in enumerate(identities):
        span = slice(*stored["bounds"][number : number + 2])
        marks, rows = stored["marks"][span], stored["rows"][span].astype(np.intp)
        half, fold = np.divmod(marks >> 2, settings["folds"])
        seed = int(stored["seeds"][number])
        yield Dataset(cell, replicate, seed, rows, marks & 1 > 0, marks & 2 > 0, fold, half)

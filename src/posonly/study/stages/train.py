"""Stage: fit one method to every fold of a block of data sets, and store its counts."""

import time
from collections import defaultdict

import numpy as np
import pyarrow as pa

from posonly._utils import SEED_LIMIT, build, seed_estimator
from posonly.datasets import CaseControl, Source, take_rows
from posonly.methods import Method, Outputs
from posonly.study.cache import read_source, write_parquet
from posonly.study.scoring import count_rows, count_states, score_halves
from posonly.study.stages._context import Context
from posonly.study.stages._datasets import Dataset, read_datasets
from posonly.study.stages._place import note_place
from posonly.study.stages.tasks import TrainTask

# A method that is expected to fit within this gets an untimed first fit, which loads its kernels.
_QUICK_FIT_SECONDS = 1.0


def run(context: Context) -> None:
    job = context.job
    task = context.task(TrainTask)
    runner = FoldRunner(task, read_source(job.input("source")))
    fits_left = len(task.block) * task.folds
    needs_warming = job.resources.seconds / fits_left < _QUICK_FIT_SECONDS
    columns: dict[str, list[object]] = defaultdict(list)
    for dataset in read_datasets(job.input("datasets"), task.block):
        for fold in range(task.folds):
            place = dataset.cell.axes | {"replicate": dataset.replicate, "fold": fold}
            note_place(**place)
            if needs_warming:
                runner.run_fold(dataset, fold)
                needs_warming = False
            fits_left -= 1
            if fits_left == 0:
                context.tracker.before_last_fit()
            row = {"cell_id": dataset.cell.id, **place, **runner.run_fold(dataset, fold)}
            for name, value in row.items():
                columns[name].append(value)
    note_place()
    write_parquet(job.output, pa.table(columns), context.provenance())


class FoldRunner:
    def __init__(self, task: TrainTask, source: Source) -> None:
        self._task = task
        self._source = source
        self._is_case_control = isinstance(task.block.cells[0].design, CaseControl)
        # A sampled distribution is scored exactly, on all its states, and not on held-out rows.
        self._is_exact = self._is_case_control and source.likelihoods is not None
        # Column by column, as the Bayesian methods read them.
        self._states = np.asfortranarray(source.X) if self._is_exact else None
        self._recipe = dict(task.estimator)
        if task.population_param:
            assert isinstance(task.estimator["params"], dict)
            population = "unlabelled" if self._is_exact else "all"
            self._recipe["params"] = task.estimator["params"] | {task.population_param: population}

    def run_fold(self, dataset: Dataset, fold: int) -> dict[str, object]:
        """Return the fold's stored columns."""
        held = dataset.fold == fold
        seed = (dataset.seed + fold) % SEED_LIMIT
        s = dataset.labelled[~held].astype(np.int64)
        train = take_rows(self._source.X, dataset.rows[~held])
        test = self._states if self._is_exact else take_rows(self._source.X, dataset.rows[held])
        if self._task.prepare:
            from posonly.study.stages._preparing import prepare_fold  # so only then depended on

            train, test = prepare_fold(self._task.prepare, train, s, test, seed)
        labels = dataset.positive[~held].astype(np.int64) if self._task.supervised else s
        np.random.seed(seed)  # noqa: NPY002  (outside methods may draw from it)
        model: Method = seed_estimator(build(self._recipe), seed)
        start = time.perf_counter()
        model.fit(train, labels)
        fit_seconds = time.perf_counter() - start
        return {"fit_seconds": fit_seconds} | self._evaluate(Outputs(model, test), dataset, held)

    def _evaluate(self, outputs: Outputs, dataset: Dataset, held: np.ndarray) -> dict[str, object]:
        called = outputs.called
        scores = outputs.score
        rows = dataset.rows[held]
        labelled = dataset.labelled[held]
        positive = dataset.positive[held]
        design = dataset.cell.design
        likelihoods = self._source.likelihoods
        if isinstance(design, CaseControl) and likelihoods is not None:
            counts = count_states(called, scores, likelihoods, design.prior)
            called = called[rows]
            scores = scores[rows]
        else:
            counts = count_rows(called, scores, labelled, positive)
        result: dict[str, object] = counts._asdict()
        if not self._is_case_control:
            result |= score_halves(called, scores, positive, dataset.half[held])
        if self._task.predictions:
            result |= {"row": rows, "labelled": labelled, "positive": positive}
            result |= {"score": scores, "predicted": called}
        return result

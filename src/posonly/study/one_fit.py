"""One fit of a study, taken out of its job for a closer look."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from posonly._utils.errors import InputError, caller_level, first_few, suggest
from posonly._utils.imports import fresh_imports
from posonly._utils.types import Rows
from posonly.catalogue import number_or_text
from posonly.study.cache.fingerprints import PresentFiles, is_posonlys
from posonly.study.cache.jobs import Job, Record, Stored
from posonly.study.cache.last_run import LastRun
from posonly.study.cache.storage import read_source
from posonly.study.config.cells import AxisValue, Coordinates, axes_of
from posonly.study.counts import SCHEMA, Columns
from posonly.study.report.design import telling_axes
from posonly.study.stages.context import with_torch_seeded
from posonly.study.stages.datasets import Simulation
from posonly.study.stages.fit import CandidateError, Stopwatch
from posonly.study.stages.protocols import FoldRunner, Scored
from posonly.study.stages.score import apply_metrics
from posonly.study.stages.tasks import ScoreTask, TrainTask
from posonly.study.stages.train import StoredTrials
from posonly.study.stages.tuning import Search, candidates_of

_Task = TypeVar("_Task", ScoreTask, TrainTask)


@dataclass(frozen=True)
class StudyFit:
    """What `load_fit` returns. Its docstring describes the attributes."""

    estimator: Any
    X: Rows = field(repr=False)
    s: np.ndarray = field(repr=False)
    y: np.ndarray = field(repr=False)
    groups: np.ndarray | None = field(repr=False)
    rows: np.ndarray = field(repr=False)
    X_test: Rows = field(repr=False)
    s_test: np.ndarray = field(repr=False)
    y_test: np.ndarray = field(repr=False)
    rows_test: np.ndarray = field(repr=False)
    cell: Coordinates
    rerun: Callable[[], "pd.Series[float]"] = field(repr=False)


def load_fit(
    folder: str | PathLike[str], method: str, replicate: int = 0, fold: int = 0, **axes: object
) -> StudyFit:
    """Return one fit of a study: its data, and its estimator as the job set it up, unfitted.

    It also serves a fit that failed. As the job did, it seeds the global generators of Python,
    NumPy and torch. If the method's own files were edited, they are imported anew.

    Parameters
    ----------
    folder : path
        The study's, such as "results/paper". The folder `stages` must lie beside it.
    method : str
        Its id, as in the column `method` of the scores.
    replicate : int, default=0
        Counted from 0.
    fold : int, default=0
        Counted from 0. Only `protocol: folds` has more than one.
    **axes
        Enough of the cell's columns to tell it from the others, as in `source="magic", prior=0.3`.

    Returns
    -------
    fit : StudyFit
        `estimator` has its parameters, prior and seed, and the values that any tuning chose.
        `X` and `s` are what its `fit` is given, after the source's `prepare` steps, and `groups`
        is too unless it is None. For a supervised method, `s` holds the true classes.
        `y` has those rows' true classes, and `rows` their positions in the source. `X_test`,
        `s_test`, `y_test` and `rows_test` are the same for the held-out rows, and `cell` has the
        cell's axes. `rerun()` fits and scores a fresh estimator as the job did, and returns the
        study's metrics.

        If a candidate of the tuning fails, the fit is that candidate's, with its validation rows.

    See Also
    --------
    make_method : A built-in method, outside any study.
    """
    study_folder = Path(folder)
    run = LastRun.read(study_folder)
    if "score" not in run.jobs:
        raise InputError(f"{folder} holds no fits. Name the folder of one study.")
    score_job = run.job(study_folder, run.jobs["score"])
    scoring = _task_of(score_job, ScoreTask)
    if method not in scoring.methods:
        raise InputError(
            f"{run.study} has no method {method!r}. {suggest(method, scoring.methods)}"
        )
    wanted = _Wanted(method, _cell_id(scoring.cells, axes), replicate, fold)
    counts = score_job.inputs["counts"]
    jobs = [run.job(study_folder, counts[n].path.parent) for n in _inputs_with(wanted, scoring)]
    job = next(job for job in jobs if _has_fit(job, wanted))
    return _Replay(job, wanted, scoring, run.workspace_of(study_folder)).study_fit()


class _Wanted(NamedTuple):
    method: str
    cell_id: str
    replicate: int
    fold: int


def _task_of(job: Job, kind: type[_Task]) -> _Task:
    from pydantic import TypeAdapter  # late, so that `from posonly import *` needs no extra

    return TypeAdapter(kind).validate_python(job.task)


def _cell_id(cells: dict[str, Coordinates], axes: dict[str, object]) -> str:
    """An empty value, as the scores have for an axis that does not apply, matches its absence."""
    names = axes_of(cells.values())
    for axis, value in axes.items():
        if axis not in names:
            raise InputError(f"The cells have no axis {axis!r}. {suggest(axis, names)}")
        matching = {id: cell for id, cell in cells.items() if cell.get(axis) == _as_stored(value)}
        if not matching:
            present = dict.fromkeys(repr(cell.get(axis)) for cell in cells.values())
            raise InputError(f"No cell has {axis}={value!r}. Choose from {first_few(present)}.")
        cells = matching
    if len(cells) > 1:
        first = next(iter(cells.values()))
        telling = [f"{axis}={first[axis]!r}" for axis in telling_axes(first, list(cells.values()))]
        raise InputError(f"{len(cells):,} cells fit. Name one, as with {', '.join(telling)}.")
    return next(iter(cells))


def _as_stored(value: object) -> AxisValue | None:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return None
    return number_or_text(value)


def _inputs_with(wanted: _Wanted, scoring: ScoreTask) -> list[int]:
    """Return those of the scoring's inputs among which the fit is."""
    of_method = [group for group in scoring.groups if group.method == wanted.method]
    groups = [group for group in of_method if wanted.cell_id in group.cell_ids]
    _check_number("replicate", wanted.replicate, max(group.stop for group in groups))
    return next(group.inputs for group in groups if group.start <= wanted.replicate < group.stop)


def _has_fit(job: Job, wanted: _Wanted) -> bool:
    block = _task_of(job, TrainTask).block
    has_cell = any(cell.id == wanted.cell_id for cell in block.cells)
    return has_cell and block.start <= wanted.replicate < block.stop


def _check_number(name: str, number: int, count: int) -> None:
    if number not in range(count):
        valid = "0" if count == 1 else f"from 0 to {count - 1}"
        raise InputError(f"{name} must be {valid}; got {number!r}.")


class _Replay:
    """The steps of a training job, for one of its fits."""

    def __init__(self, job: Job, wanted: _Wanted, scoring: ScoreTask, workspace: Path) -> None:
        task = _task_of(job, TrainTask)
        _check_number("fold", wanted.fold, task.fits_per_dataset)
        cell = next(cell for cell in task.block.cells if cell.id == wanted.cell_id)
        record = Record.read(job.folder)
        self._job = job
        self._task = task
        self._fold = int(wanted.fold)
        self._scoring = scoring
        self._workspace = workspace
        self._criterion = scoring.methods[wanted.method].selected_by
        stored = StoredTrials([job.folder] if record else [])
        self._trials = stored.of(cell.id, wanted.replicate, wanted.fold)
        self._dataset = Simulation(_finished(job, "datasets")).dataset(cell, int(wanted.replicate))
        source = read_source(_finished(job, "source"))
        with self._as_in_job():
            if record:
                _warn_of_edits(record)
            with fresh_imports():
                self._runner = FoldRunner(task, source)

    def study_fit(self) -> StudyFit:
        with self._as_in_job():
            try:
                fit, test = self._runner.set_up(self._dataset, self._fold, self._search())
            except CandidateError as error:
                warnings.warn(f"This is the fit that fails. {error}", stacklevel=caller_level())
                fit, held = error.set_up(), error.held
                test = Scored(fit.test, held.positions, held.labelled, held.positive)
        return StudyFit(
            estimator=fit.model,
            X=fit.rows.X,
            s=fit.labels,
            y=fit.rows.positive.astype(np.int64),
            groups=fit.groups,
            rows=fit.rows.positions,
            X_test=test.X,
            s_test=test.labelled.astype(np.int64),
            y_test=test.positive.astype(np.int64),
            rows_test=test.rows,
            cell=self._dataset.cell.axes,
            rerun=self._rerun,
        )

    def _rerun(self) -> "pd.Series[float]":
        def run_fold() -> Columns:
            return self._runner.run_fold(self._dataset, self._fold, Stopwatch(), self._search())

        with self._as_in_job():
            true_prior = self._runner.true_prior(self._dataset, self._fold)
            row = with_torch_seeded(run_fold) | {"true_prior": true_prior}
            fits = pa.Table.from_pylist([row], SCHEMA)
            unlabelled_only = self._scoring.scored_rows == "unlabelled"
            metrics = self._scoring.metrics
            values = apply_metrics(fits, fits.select(["fold"]), metrics, unlabelled_only)
        return pd.Series({name: value[0] for name, value in values.items()})

    def _search(self) -> Search | None:
        if self._task.tuning is None or self._criterion is None:
            return None
        candidates = candidates_of(self._task.tuning, self._dataset.seed)
        return Search(candidates, self._criterion, self._trials)

    @contextmanager
    def _as_in_job(self) -> Iterator[None]:
        """The number of threads can change the last digits."""
        with chdir(self._workspace), threadpool_limits(self._job.resources.threads):
            yield


def _finished(job: Job, role: str) -> Stored:
    stored = job.input(role)
    if Record.read(stored.path.parent) is None:
        raise InputError(
            "The study's last run did not get as far as this fit's data. Run it again."
        )
    return stored


def _warn_of_edits(record: Record) -> None:
    edited = PresentFiles().changed(record.reads)
    if edited:
        names = dict.fromkeys("posonly" if is_posonlys(name) else name for name in edited)
        warnings.warn(
            f"{first_few(names)} changed after the job ran, so this fit may not give its scores.",
            stacklevel=caller_level(),
        )

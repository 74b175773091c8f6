"""Stage: apply the metrics to every fit, and write scores.parquet and the files beside it."""

import reprlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from posonly._utils.errors import InputError
from posonly._utils.imports import load
from posonly._utils.io import atomic, from_json, to_json
from posonly.catalogue import as_one_column, number_or_text, value_text
from posonly.study.cache.jobs import Stored
from posonly.study.cache.provenance import Provenance
from posonly.study.cache.storage import PROVENANCE_FIELD, read_parquet
from posonly.study.config.cells import (
    CANDIDATES_FILE,
    COMMON_AXES,
    CRITERIA,
    CURVES_FILE,
    HALF_SCORES,
    PARAMETER_PREFIX,
    PRIORS,
    ROW_COLUMNS,
    Coordinates,
    Needs,
    axes_of,
)
from posonly.study.counts import COUNTS, MAIN_FIT, ON_UNLABELLED, SCHEMA
from posonly.study.metrics import counts_of
from posonly.study.stages.context import Context, note_place
from posonly.study.stages.tasks import MetricTask, Params, ScoreGroup, ScoreTask

_ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64()}
_SCALARS = [column.name for column in SCHEMA if not pa.types.is_list(column.type)]
# By a metric's `needs`, the stored column that it gets, and as what type.
_ROW_ARGUMENTS = {
    "calls": ("predicted", np.int64),
    "scores": ("score", np.float64),
    "probabilities": ("probability", np.float64),
}

Fit = dict[str, Any]  # a row of what training stored, with arrays for its scored rows
Arrays = dict[str, pa.Array | pa.ChunkedArray]
# From a group's stored fits, and the columns that name each, a row group of a file.
Converter = Callable[[ScoreTask, str, pa.Table, Arrays], pa.Table]


@dataclass
class _Training:
    """How a method was trained, over all its jobs."""

    estimator: dict[str, object] = field(default_factory=dict)
    code_fingerprints: list[str] = field(default_factory=list)
    packages: list[dict[str, str]] = field(default_factory=list)

    def add(self, provenance: Provenance) -> None:
        self.estimator = provenance.config["estimator"]
        if provenance.code_fingerprint not in self.code_fingerprints:
            self.code_fingerprints.append(provenance.code_fingerprint)
        if provenance.packages not in self.packages:
            self.packages.append(provenance.packages)

    def as_stored(self) -> dict[str, object]:
        runs = {"code_fingerprints": self.code_fingerprints, "packages": self.packages}
        return {**runs, **self.estimator}


def run_score(context: Context) -> None:
    task = context.task(ScoreTask)
    numbers = _kept_numbers(context, task)
    needs_rows = any(metric.needs in _ROW_ARGUMENTS for metric in task.metrics.values())
    lists = [*(ROW_COLUMNS if needs_rows else ()), *(["kept"] if numbers else [])]
    _write(context, task, "scores.parquet", partial(_scores, numbers), lists)
    if task.predictions:
        _write(context, task, "predictions.parquet", _predictions, ROW_COLUMNS)
    if any(method.selected_by for method in task.methods.values()):
        _write(context, task, CANDIDATES_FILE, _candidates, ["trials"])
    if any(method.keeps for method in task.methods.values()):
        _write(context, task, CURVES_FILE, partial(_curves, numbers), ["kept"])


def _write(
    context: Context, task: ScoreTask, name: str, convert: Converter, lists: Collection[str]
) -> None:
    """One group is held at a time, so memory does not grow with the number of replicates.

    Of the stored columns that have a list for each fit, only `lists` are read.
    """
    trainings = {group.method: _Training() for group in task.groups}
    axes = _axes_table(list(task.cells.values()))
    columns = [*_SCALARS, *lists]
    with atomic(context.job.output / name) as scratch:
        writer = None
        for group in task.groups:
            inputs = [context.job.inputs["counts"][number] for number in group.inputs]
            fits = _read_group(group, inputs, columns, trainings[group.method])
            criterion = task.methods[group.method].selected_by
            if criterion:  # a job that tunes serves each of its criteria
                fits = fits.filter(pc.field("selected_by") == criterion)
            if not task.marks_failures:
                _refuse_failures(fits, group.method)
            cells = axes.take(pc.index_in(fits["cell_id"], pa.array(list(task.cells))))
            identity = dict(zip(cells.column_names, cells.columns, strict=True))
            identity |= {"replicate": fits["replicate"], "fold": fits["fold"]}
            identity["method"] = pa.repeat(group.method, len(fits))
            table = convert(task, group.method, fits, identity)
            if writer is None:
                writer = pq.ParquetWriter(scratch, table.schema, store_schema=False)
            if len(table):
                writer.write_table(table, row_group_size=len(table))
        assert writer is not None
        methods = {method: training.as_stored() for method, training in trainings.items()}
        provenance = replace(context.provenance(), methods=methods)
        writer.add_key_value_metadata({PROVENANCE_FIELD: to_json(provenance)})
        writer.close()


def _axes_table(cells: list[Coordinates]) -> pa.Table:
    """Return a row for each cell, empty where an axis does not apply to it."""
    columns = {}
    for axis in axes_of(cells):
        kind = _ARROW_TYPES[COMMON_AXES[axis]] if axis in COMMON_AXES else None
        columns[axis] = pa.array([cell.get(axis) for cell in cells], kind)
    return pa.table(columns)


def _read_group(
    group: ScoreGroup, inputs: list[Stored], columns: list[str], training: _Training
) -> pa.Table:
    """The rows come in the config's order, however the work was split among jobs."""
    parts = []
    for stored in inputs:
        part, provenance = read_parquet(stored, columns)
        training.add(provenance)
        parts.append(part)
    fits = pa.concat_tables(parts)
    fits = fits.append_column("order", pc.index_in(fits["cell_id"], pa.array(group.cell_ids)))
    is_wanted = pc.field("order").is_valid()
    is_wanted &= (pc.field("replicate") >= group.start) & (pc.field("replicate") < group.stop)
    fits = fits.filter(is_wanted)
    return fits.sort_by([(name, "ascending") for name in ("order", "replicate", "fold")])


def _refuse_failures(fits: pa.Table, method: str) -> None:
    """They were stored under `on_failure: mark`, by an earlier run or another study."""
    causes = fits["failure"].drop_null()
    if len(causes):
        raise InputError(
            f"A stored fit of {method} had failed: {causes[0]} Repeat such fits with "
            "--config retry_failed=true, or set `on_failure: mark`."
        )


def _scores(
    numbers: list[str], task: ScoreTask, method: str, fits: pa.Table, identity: Arrays
) -> pa.Table:
    unlabelled_only = task.scored_rows == "unlabelled"
    columns = dict(identity)
    by_metric = apply_metrics(fits, pa.table(identity), task.metrics, unlabelled_only)
    for name, values in by_metric.items():
        columns[name] = pa.array(values, mask=np.isnan(values))
    columns["fit_seconds"] = fits["fit_seconds"]
    if task.has_halves:
        prefix = ON_UNLABELLED if unlabelled_only else ""
        columns |= {name: fits[prefix + name] for name in HALF_SCORES}
    notes = (*PRIORS, "status", "failure", "chosen", "selected_by")
    columns |= {name: fits[name] for name in notes}
    columns |= _family_columns(task, method, len(fits))
    return pa.table(columns | {name: _kept_number(fits, name) for name in numbers})


def _family_columns(task: ScoreTask, method: str, n_rows: int) -> Arrays:
    columns = {"family": pa.repeat(task.methods[method].family, n_rows)}
    place = list(task.methods).index(method)
    every = [other.parameters for other in task.methods.values()]
    for name in dict.fromkeys(name for parameters in every for name in parameters):
        values = pa.array([parameters.get(name) for parameters in every])
        columns[name] = pa.repeat(values[place], n_rows)
    return columns


def _kept_numbers(context: Context, task: ScoreTask) -> list[str]:
    """Return the kept names that are one number in every fit. All others are curves."""
    keeping = [group for group in task.groups if task.methods[group.method].keeps]
    is_number: dict[str, bool] = {}
    for number in dict.fromkeys(number for group in keeping for number in group.inputs):
        stored, _ = read_parquet(context.job.inputs["counts"][number], ["kept"])
        _, kept = _items(stored, "kept")
        for one in kept.select(["name", "is_number"]).to_pylist():
            is_number[one["name"]] = is_number.get(one["name"], True) and one["is_number"]
    return [name for name in is_number if is_number[name]]


def _items(fits: pa.Table, name: str) -> tuple[np.ndarray, pa.Table]:
    """Return the items of a column of lists as a table, with the number of each one's fit."""
    lists = fits[name].combine_chunks()
    items = pa.RecordBatch.from_struct_array(lists.flatten())
    return pc.list_parent_indices(lists).to_numpy(), pa.Table.from_batches([items])


def _kept_number(fits: pa.Table, name: str) -> pa.Array:
    owners, kept = _items(fits, "kept")
    is_wanted = pc.equal(kept["name"], name).to_numpy()
    values = np.full(len(fits), np.nan)
    values[owners[is_wanted]] = pc.list_flatten(kept["values"].filter(is_wanted)).to_numpy()
    return pa.array(values, mask=np.isnan(values))


def _curves(
    numbers: list[str], task: ScoreTask, method: str, fits: pa.Table, identity: Arrays
) -> pa.Table:
    """Return a row for each point of each fit's curves."""
    owners, kept = _items(fits, "kept")
    is_curve = ~np.isin(kept["name"].to_numpy(), numbers)
    curves = kept.filter(is_curve)
    curve_of_point = pc.list_parent_indices(curves["values"].combine_chunks()).to_numpy()
    of_fits = pa.table(identity | _family_columns(task, method, len(fits)))
    table = of_fits.take(owners[is_curve][curve_of_point])
    table = table.append_column("curve", curves["name"].take(curve_of_point))
    table = table.append_column("step", pc.list_flatten(curves["steps"]))
    return table.append_column("value", pc.list_flatten(curves["values"]))


def _candidates(task: ScoreTask, method: str, fits: pa.Table, identity: Arrays) -> pa.Table:
    """Return a row for each candidate of each fit, but for the further fits of cross-fitting."""
    owners, trials = _items(fits, "trials")
    is_main = trials["part"].to_numpy() == MAIN_FIT
    owners, trials = owners[is_main], trials.filter(is_main)
    columns = {name: values.take(owners) for name, values in identity.items()}
    columns["family"] = pa.repeat(task.methods[method].family, len(owners))
    columns["draw"] = pa.array(np.arange(len(owners)) - np.searchsorted(owners, owners))
    columns["params"] = trials["params"]
    columns |= _tried_columns(task, [from_json(text) for text in trials["params"].to_pylist()])
    for name in CRITERIA:
        columns[name] = pa.array(trials[name].to_numpy(), from_pandas=True)  # NaN becomes empty
    columns["fit_seconds"] = trials["seconds"]
    columns["selected_by"] = fits["selected_by"].take(owners)
    columns["is_chosen"] = pc.equal(trials["params"], fits["chosen"].take(owners))
    return pa.table(columns)


def _tried_columns(task: ScoreTask, candidates: list[Params]) -> Arrays:
    """Each parameter that any method tunes has one type in all the row groups."""
    examples: dict[str, list[object]] = defaultdict(list)
    for method in task.methods.values():
        for name, values in method.tried.items():
            examples[name] += values
    columns = {}
    for name, values in examples.items():
        kind = pa.array(as_one_column(values)).type
        convert = value_text if pa.types.is_string(kind) else number_or_text
        own = [convert(params[name]) if name in params else None for params in candidates]
        columns[PARAMETER_PREFIX + name] = pa.array(own, kind)
    return columns


def _predictions(task: ScoreTask, method: str, fits: pa.Table, identity: Arrays) -> pa.Table:
    table = pa.table(identity).take(pc.list_parent_indices(fits["row"].combine_chunks()))
    for name in ROW_COLUMNS:
        table = table.append_column(name, _flattened(fits, name))
    return table


def _flattened(fits: pa.Table, name: str) -> pa.ChunkedArray:
    """A fit that has rows but not this list, such as probabilities, gets empty values."""
    kind = SCHEMA.field(name).type.value_type
    parts = []
    for rows, values in zip(fits["row"], fits[name], strict=True):
        if rows.is_valid:
            parts.append(values.values if values.is_valid else pa.nulls(len(rows), kind))
    return pa.chunked_array(parts, kind)


def apply_metrics(
    fits: pa.Table, identity: pa.Table, metrics: dict[str, MetricTask], unlabelled_only: bool
) -> dict[str, np.ndarray]:
    """Return each metric's value for each fit: NaN where the fit lacks what the metric needs.

    `identity` has the columns that name each fit.
    """
    values = {}
    each_fit: list[Fit] = []
    if any(metric.needs != "counts" for metric in metrics.values()):
        each_fit = list(_each_fit(fits, unlabelled_only))
    for name, metric in metrics.items():
        note_place(metric=name)
        if metric.needs == "counts":
            values[name] = _of_counts(metric, fits, unlabelled_only)
        else:
            values[name] = _of_each(name, metric, each_fit, identity)
    note_place()
    return values


def _of_each(name: str, metric: MetricTask, fits: list[Fit], identity: pa.Table) -> np.ndarray:
    function = load(metric.call)
    values = np.full(len(fits), np.nan)
    for number, (fit, place) in enumerate(zip(fits, identity.to_pylist(), strict=True)):
        note_place(metric=name, **{key: value for key, value in place.items() if value is not None})
        arguments = _arguments(metric.needs, fit)
        if arguments is not None:
            values[number] = _one_number(function(*arguments, **metric.params))
    return values


def _of_counts(metric: MetricTask, fits: pa.Table, unlabelled_only: bool) -> np.ndarray:
    has_counts = fits["tp_u"].is_valid().to_numpy()
    values = np.full(len(fits), np.nan)
    if has_counts.any():
        columns = {name: fits[name].to_numpy()[has_counts] for name in COUNTS}
        scores = load(metric.call)(counts_of(columns, unlabelled_only), **metric.params)
        if np.shape(scores) != (np.count_nonzero(has_counts),):
            raise InputError(f"{metric.call} must give one number for each fold.")
        values[has_counts] = scores
    return values


def _each_fit(fits: pa.Table, unlabelled_only: bool) -> Iterator[Fit]:
    list_names = [name for name in ROW_COLUMNS if name in fits.column_names]
    for number, fit in enumerate(fits.select(_SCALARS).to_pylist()):
        stored = {name: fits[name][number].values for name in list_names}
        lists = {name: np.asarray(values) for name, values in stored.items() if values is not None}
        # Exact counts are for a row drawn like the unlabelled ones, so all metrics are.
        if lists and (unlabelled_only or fit["is_exact"]):
            lists = {name: values[~lists["labelled"]] for name, values in lists.items()}
        if not fit["has_scores"]:
            lists.pop("score", None)
        yield fit | lists


def _arguments(needs: Needs, fit: Fit) -> tuple[object, object] | None:
    """Return the truth and what the method gave, or None if the fit lacks either."""
    if needs in _ROW_ARGUMENTS:
        column, dtype = _ROW_ARGUMENTS[needs]
        if len(fit.get(column, ())) == 0:
            return None
        # Copies, since a metric may change its arguments in place.
        return np.array(fit["positive"], dtype=np.int64), np.array(fit[column], dtype=dtype)
    given = fit["estimated_prior"] if needs == "prior" else (fit["prior_low"], fit["prior_high"])
    is_lacking = np.isnan(np.append(fit["true_prior"], given).astype(float)).any()
    return None if is_lacking else (fit["true_prior"], given)


def _one_number(result: object) -> float:
    if isinstance(result, np.ndarray) and result.ndim == 0:
        result = result[()]
    if not isinstance(result, Real | np.bool_):
        raise InputError(f"a metric must return one number; got {reprlib.repr(result)}.")
    return float(result)

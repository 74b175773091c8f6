"""Stage: turn every method's counts into scores.parquet, and perhaps predictions.parquet."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from posonly._utils import InputError, atomic, load
from posonly.study.cache import PROVENANCE_FIELD, Provenance, Stored, read_parquet, to_json
from posonly.study.config import HALF_SUFFIXES
from posonly.study.scoring import Counts, score_calls
from posonly.study.stages._context import Context
from posonly.study.stages._place import note_place
from posonly.study.stages.tasks import MetricTask, ScoreGroup, ScoreTask

_ROW_COLUMNS = ["row", "labelled", "positive", "score", "predicted"]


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


def run(context: Context) -> None:
    task = context.task(ScoreTask)
    _write(context, task, "scores.parquet", partial(_scores, metrics=task.metrics))
    if task.predictions:
        _write(context, task, "predictions.parquet", _predictions)


def _write(
    context: Context, task: ScoreTask, name: str, convert: Callable[[pa.Table], pa.Table]
) -> None:
    """One group is held at a time, so memory does not grow with the number of replicates."""
    trainings = {group.method: _Training() for group in task.groups}
    with atomic(context.job.output / name) as scratch:
        writer = None
        for group in task.groups:
            counts = _read_group(group, context.job.inputs["counts"], trainings[group.method])
            table = convert(counts)
            if writer is None:
                writer = pq.ParquetWriter(scratch, table.schema, store_schema=False)
            writer.write_table(table, row_group_size=len(table))
        assert writer is not None
        methods = {method: training.as_stored() for method, training in trainings.items()}
        provenance = replace(context.provenance(), methods=methods)
        writer.add_key_value_metadata({PROVENANCE_FIELD: to_json(provenance)})
        writer.close()


def _read_group(group: ScoreGroup, inputs: list[Stored], training: _Training) -> pa.Table:
    """The rows come in the config's order, however the work was split among jobs."""
    parts = []
    for number in group.inputs:
        part, provenance = read_parquet(inputs[number])
        training.add(provenance)
        parts.append(part)
    counts = pa.concat_tables(parts)
    counts = counts.append_column("order", pc.index_in(counts["cell_id"], pa.array(group.cell_ids)))
    is_wanted = pc.field("order").is_valid()
    is_wanted &= (pc.field("replicate") >= group.start) & (pc.field("replicate") < group.stop)
    counts = counts.filter(is_wanted)
    counts = counts.sort_by([(name, "ascending") for name in ("order", "replicate", "fold")])
    counts = counts.drop_columns(["cell_id", "order"])
    after_fold = counts.column_names.index("fold") + 1
    return counts.add_column(after_fold, "method", pa.repeat(group.method, len(counts)))


def _identity(counts: pa.Table) -> pa.Table:
    """Return the columns that name a row: the cell's axes, replicate, fold and method."""
    return counts.select(range(counts.column_names.index("method") + 1))


def _scores(stored: pa.Table, metrics: dict[str, MetricTask]) -> pa.Table:
    counts = Counts(*(stored[column.name].to_numpy() for column in fields(Counts)))
    table = _identity(stored)
    for name, metric in metrics.items():
        note_place(metric=name)
        values = _apply(metric, counts)
        if values.shape != (len(stored),):
            raise InputError(f"{metric.call} must give one number for each fold.")
        table = table.append_column(name, pa.array(values, from_pandas=True))
    note_place()
    for name in stored.column_names:
        if name == "fit_seconds" or name.endswith(HALF_SUFFIXES):
            table = table.append_column(name, stored[name])
    return table


def _apply(metric: MetricTask, counts: Counts) -> np.ndarray:
    function = load(metric.call)
    if metric.needs == "calls":
        return score_calls(function, counts, metric.params)
    return np.asarray(function(counts, **metric.params), dtype=float)


def _predictions(stored: pa.Table) -> pa.Table:
    table = _identity(stored).take(pc.list_parent_indices(stored["row"].combine_chunks()))
    for name in _ROW_COLUMNS:
        table = table.append_column(name, pc.list_flatten(stored[name]))
    return table

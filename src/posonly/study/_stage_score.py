"""Stage: turn every method's counts into scores.parquet."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from posonly._utils import atomic
from posonly.study._job import Job
from posonly.study._metrics import METRICS
from posonly.study._storage import read_table

_ROW_COLUMNS = ["row", "labelled", "positive", "score", "predicted"]


def run(job: Job) -> list[Path]:
    """Files are streamed, so memory does not grow with the number of replicates."""
    outputs = {Path(job.output): _scores}
    if job.settings["predictions"]:
        outputs[job.folder / "predictions.parquet"] = _predictions
    for path, convert in outputs.items():
        methods: dict[str, Any] = {}
        with atomic(path) as scratch:
            writer = None
            for origin, block in zip(job.inputs.items(), job.settings["blocks"], strict=True):
                counts, provenance = read_table(*origin)
                _note_method(methods, block["method"], provenance)
                # A stored block may hold more replicates than this run asks for.
                counts = counts.filter(pc.less(counts["replicate"], block["stop"]))
                names = pa.repeat(block["method"], len(counts))
                table = convert(counts.add_column(5, "method", names))
                writer = writer or pq.ParquetWriter(scratch, table.schema, store_schema=False)
                writer.write_table(table)
            assert writer is not None
            record = job.provenance() | {"methods": methods}
            writer.add_key_value_metadata({"posonly": json.dumps(record)})
            writer.close()
    return list(outputs)


def _note_method(methods: dict[str, Any], name: str, provenance: dict[str, Any]) -> None:
    entry = {"code_fingerprints": [], "packages": [], **provenance["config"]["estimator"]}
    entry = methods.setdefault(name, entry)
    for field, value in (("code_fingerprints", "code_fingerprint"), ("packages", "packages")):
        if provenance[value] not in entry[field]:
            entry[field].append(provenance[value])


def _scores(counts: pa.Table) -> pa.Table:
    frame = counts.drop_columns([c for c in _ROW_COLUMNS if c in counts.column_names]).to_pandas()
    table = counts.select(range(6))  # the cell, replicate, fold and method
    for name, metric in METRICS.items():
        table = table.append_column(name, pa.array(metric(frame), pa.float64()))
    for name in ["fit_seconds", *frame.filter(regex="_(choice|report)$")]:
        table = table.append_column(name, counts[name])
    return table


def _predictions(counts: pa.Table) -> pa.Table:
    table = counts.select(range(6)).take(pc.list_parent_indices(counts["row"]))
    for name in _ROW_COLUMNS:
        table = table.append_column(name, pc.list_flatten(counts[name]))
    return table

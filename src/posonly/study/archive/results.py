"""A study's published files, without the private text and the source data that hide in them."""

import hashlib
import html
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from posonly._utils.errors import InputError
from posonly._utils.io import from_json, to_json
from posonly.study.archive.privacy import Screen
from posonly.study.archive.runs import FinishedRun, files_of
from posonly.study.archive.settings import with_texts
from posonly.study.cache.jobs import Job
from posonly.study.cache.storage import PROVENANCE_FIELD, SourceFacts, read_arrays
from posonly.study.report.view import PresentTask

PREDICTIONS_FILE = "predictions.parquet"  # it has each row's true class
_PROVENANCE_FILE = "provenance.json"

_Change = Callable[[str], str]


class Cleaner:
    """`moved` has, for each path as the jobs knew it, the one that a rebuild will have."""

    def __init__(self, moved: Mapping[str, str], screen: Screen, with_data: bool) -> None:
        self._moved = {old: new for old, new in moved.items() if old != new}
        self._moved |= {html.escape(old): html.escape(new) for old, new in self._moved.items()}
        longest_first = sorted(self._moved, key=len, reverse=True)
        self._old = re.compile(rf"(?<![\w./-])(?:{'|'.join(map(re.escape, longest_first))})")
        self._screen = screen
        self._with_data = with_data

    def files(self, run: FinishedRun, study: str) -> dict[str, bytes]:
        """Return them by their paths in the study's folder."""
        files = {}
        for job in run.published[study].values():
            for name, sha256 in files_of(job).items():
                if name == PREDICTIONS_FILE and not self._with_data:
                    continue
                path = run.folder.with_name(study) / name
                content = path.read_bytes()
                if hashlib.sha256(content).hexdigest() != sha256:
                    raise InputError(f"{path} changed while it was being archived.")
                files[name] = self._cleaned(name, content)
        return files

    def tables_task(self, job: Job) -> dict[str, object]:
        """Return all that the tables need beside the scores, as plain values."""
        assert isinstance(job.task, PresentTask)
        facts = {}
        for name, source in zip(job.task.view.source_labels, job.inputs["sources"], strict=True):
            stored = SourceFacts(**from_json(str(read_arrays(source, ["facts"])["facts"])))
            facts[name] = replace(stored, details={})
        return with_texts(json.loads(to_json({"task": job.task, "facts": facts})), self._relocated)

    def _relocated(self, text: str) -> str:
        return self._old.sub(lambda match: self._moved[match[0]], text)

    def _redacted(self, text: str) -> str:
        return self._screen.redacted(self._relocated(text))

    def _cleaned(self, name: str, content: bytes) -> bytes:
        """Nothing is cut from LaTeX, which a rebuild must match. The last check refuses instead."""
        if name.endswith(".parquet"):
            return _with_parquet_texts(content, self._redacted)
        if name == _PROVENANCE_FILE:
            return self._provenance(content)
        if name.endswith(".html"):
            return self._redacted(content.decode()).encode()
        if name.endswith((".tex", ".bib")):
            return self._relocated(content.decode()).encode()
        return content

    def _provenance(self, content: bytes) -> bytes:
        record = with_texts(json.loads(content), self._redacted)
        if not self._with_data:
            for source in record["config"]["sources"].values():
                source["groups"] = None  # it counts the positives of each, such as a patient
        return json.dumps(record, indent=1).encode()


def _with_parquet_texts(content: bytes, change: _Change) -> bytes:
    """A file in which nothing changes keeps its bytes."""
    file = pq.ParquetFile(pa.BufferReader(content))
    note = json.loads(file.metadata.metadata[PROVENANCE_FIELD.encode()])
    new_note = with_texts(note, change)
    old = file.read(use_threads=False)
    columns = [_with_column_texts(column, change) for column in old.columns]
    if new_note == note and all(one is None for one in columns):
        return content
    kept = [then if now is None else now for then, now in zip(old.columns, columns, strict=True)]
    schema = old.schema.with_metadata({PROVENANCE_FIELD: json.dumps(new_note)})
    sink = pa.BufferOutputStream()
    # In the same row groups, since the tests read the scores a group at a time.
    with pq.ParquetWriter(sink, schema) as writer:
        table, start = pa.table(kept, schema=schema), 0
        for number in range(file.num_row_groups):
            n_rows = file.metadata.row_group(number).num_rows
            writer.write_table(table.slice(start, n_rows), row_group_size=max(n_rows, 1))
            start += n_rows
    return sink.getvalue().to_pybytes()


def _with_column_texts(column: pa.ChunkedArray, change: _Change) -> pa.ChunkedArray | None:
    """Return None if nothing changes."""
    is_coded = pa.types.is_dictionary(column.type)
    kind = column.type.value_type if is_coded else column.type
    if kind not in (pa.string(), pa.large_string()):
        return None
    texts = column.cast(kind)
    old = pc.unique(texts).drop_null()
    new = pa.array([change(text) for text in old.to_pylist()], kind)
    return None if new.equals(old) else new.take(pc.index_in(texts, old)).cast(column.type)

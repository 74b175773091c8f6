"""Stored stages: parquet and npz files that record the job that wrote them."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from posonly._utils import InputError, atomic
from posonly.datasets import Source
from posonly.study._job import FORMAT_VERSION, Job


@contextmanager
def _reading(path: str | Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged ({error}). Delete it and run again.") from error


def _checked(record: bytes, path: str | Path, key: str) -> dict[str, Any]:
    provenance = json.loads(record)
    if provenance["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later posonly; upgrade to read it.")
    if provenance["key"] != key:
        raise InputError(f"{path} was made with other settings or code. Delete it and run again.")
    return provenance


def write_table(path: str | Path, columns: Any, job: Job, **extra: Any) -> None:
    plain = isinstance(columns, dict | pa.Table)
    table = pa.table(columns) if plain else pa.Table.from_pandas(columns, preserve_index=False)
    table = table.replace_schema_metadata({"posonly": json.dumps(job.provenance() | extra)})
    with atomic(path) as scratch:
        pq.write_table(table, scratch, write_page_checksum=True)


def read_table(path: str | Path, key: str, **options: Any) -> tuple[pa.Table, dict[str, Any]]:
    with _reading(path), pq.ParquetFile(path, page_checksum_verification=True) as file:
        provenance = _checked(file.metadata.metadata[b"posonly"], path, key)
        return file.read(use_threads=False, **options), provenance


def write_arrays(job: Job, arrays: dict[str, Any]) -> None:
    record = np.frombuffer(json.dumps(job.provenance()).encode(), np.uint8)
    with atomic(job.output) as scratch:
        np.savez(scratch, posonly=record, **arrays)


def read_arrays(path: str | Path, key: str) -> dict[str, np.ndarray]:
    with _reading(path), Path(path).open("rb") as file, np.load(file) as archive:
        _checked(archive["posonly"].tobytes(), path, key)
        return {name: archive[name] for name in archive.files if name != "posonly"}


def write_source(job: Job, source: Source) -> None:
    arrays = {name: value for name, value in vars(source).items() if value is not None}
    X = arrays.pop("X")
    if isinstance(X, np.ndarray):
        arrays["dense"] = X
    elif hasattr(X, "to_parquet"):
        arrays["frame"] = np.frombuffer(X.to_parquet(index=False), np.uint8)
    else:
        arrays |= {"data": X.data, "indices": X.indices, "indptr": X.indptr, "shape": X.shape}
    write_arrays(job, arrays)


def read_source(path: str | Path, key: str) -> Source:
    arrays = read_arrays(path, key)
    X: Any
    if "dense" in arrays:
        X = arrays.pop("dense")
    elif "frame" in arrays:
        X = pq.read_table(io.BytesIO(arrays.pop("frame").tobytes())).to_pandas()
    else:
        from scipy.sparse import csr_array

        parts = tuple(arrays.pop(name) for name in ("data", "indices", "indptr"))
        X = csr_array(parts, shape=tuple(arrays.pop("shape")))
    return Source(X, note=str(arrays.pop("note")), **arrays)

"""Stored stages: parquet and npz files that carry their provenance."""

import io
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from posonly._utils.errors import InputError
from posonly._utils.io import atomic, from_json, to_json
from posonly.datasets.source import Source, is_images, is_texts
from posonly.study.cache.jobs import Stored
from posonly.study.cache.provenance import FORMAT_VERSION, Provenance

PROVENANCE_FIELD = "posonly"
_SOURCE_COLUMNS = ("positive", "likelihoods", "groups", "given", "test", "parts")
# That of a source of images or texts, which a release that knows only tables must not read.
_VERSION_BEYOND_TABLES = 2
_ANY_TEXT = {"encoding": "utf-8", "errors": "surrogatepass"}  # a str may hold half a pair


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged ({error}). Delete it and run again.") from error


def _checked(text: bytes, stored: Stored, newest: int = FORMAT_VERSION) -> Provenance:
    values = from_json(text.decode())
    if values["format_version"] > newest:
        raise InputError(f"{stored.path} was written by a later posonly; upgrade to read it.")
    if values["key"] != stored.key:
        raise InputError(f"{stored.path} was made with other settings. Delete it and run again.")
    return Provenance(**values)


def write_parquet(
    path: Path, table: pa.Table, provenance: Provenance, float_lists: Collection[str] = ()
) -> None:
    """The columns in `float_lists` are stored byte by byte, so that rounding makes them smaller."""
    table = table.replace_schema_metadata({PROVENANCE_FIELD: to_json(provenance)})
    with atomic(path) as scratch:
        pq.write_table(
            table,
            scratch,
            compression="zstd" if float_lists else "snappy",
            use_dictionary=[name for name in table.column_names if name not in float_lists],
            use_byte_stream_split=[f"{name}.list.element" for name in float_lists],
            write_page_checksum=True,
        )


def read_parquet(stored: Stored, columns: list[str] | None = None) -> tuple[pa.Table, Provenance]:
    with (
        _reading(stored.path),
        pq.ParquetFile(stored.path, page_checksum_verification=True) as file,
    ):
        provenance = _checked(file.metadata.metadata[PROVENANCE_FIELD.encode()], stored)
        return file.read(columns, use_threads=False), provenance


def write_arrays(path: Path, arrays: dict[str, np.ndarray], provenance: Provenance) -> None:
    note = {PROVENANCE_FIELD: np.frombuffer(to_json(provenance).encode(), np.uint8)}
    with atomic(path) as scratch:
        np.savez(scratch, **note, **arrays)  # type: ignore[arg-type]


def read_arrays(stored: Stored, names: list[str] | None = None) -> dict[str, np.ndarray]:
    with _reading(stored.path), stored.path.open("rb") as file, np.load(file) as archive:
        _checked(
            archive[PROVENANCE_FIELD].tobytes(), stored, max(FORMAT_VERSION, _VERSION_BEYOND_TABLES)
        )
        return {name: archive[name] for name in names or archive if name != PROVENANCE_FIELD}


def write_source(path: Path, source: Source, facts: "SourceFacts", provenance: Provenance) -> None:
    if is_images(source.X) or is_texts(source.X):
        provenance = replace(provenance, format_version=_VERSION_BEYOND_TABLES)
    write_arrays(path, source_arrays(source) | {"facts": np.array(to_json(facts))}, provenance)


def source_arrays(source: Source) -> dict[str, np.ndarray]:
    fields = {name: value for name, value in vars(source).items() if value is not None}
    X = fields.pop("X")
    arrays = {name: np.asarray(value) for name, value in fields.items()}
    if is_texts(X):
        arrays |= _packed_texts(X)
    elif isinstance(X, np.ndarray):
        arrays["dense"] = X
    elif hasattr(X, "to_parquet"):  # asked so, since importing pandas would slow every job
        arrays["frame"] = np.frombuffer(X.to_parquet(index=False), np.uint8)
    else:
        arrays |= {"data": X.data, "indices": X.indices, "indptr": X.indptr}
        arrays["shape"] = np.array(X.shape)
    return arrays


def read_source(stored: Stored) -> Source:
    arrays = read_arrays(stored)
    if "dense" in arrays:
        X = arrays["dense"]
    elif "text_bytes" in arrays:
        X = _unpacked_texts(arrays["text_bytes"], arrays["text_bounds"])
    elif "frame" in arrays:
        file = pq.ParquetFile(io.BytesIO(arrays["frame"].tobytes()))
        X = file.read(use_threads=False).to_pandas()  # a thread could hold the bytes until exit
    else:
        from scipy.sparse import csr_array

        parts = arrays["data"], arrays["indices"], arrays["indptr"]
        X = csr_array(parts, shape=tuple(arrays["shape"]))
    columns = {name: arrays.get(name) for name in _SOURCE_COLUMNS}
    return Source(X, **columns, note=str(arrays["note"]))


def _packed_texts(texts: np.ndarray) -> dict[str, np.ndarray]:
    """End to end, so that each takes only its own room and nothing is pickled."""
    encoded = [text.encode(**_ANY_TEXT) for text in texts]
    return {
        "text_bytes": np.frombuffer(b"".join(encoded), np.uint8),
        "text_bounds": np.cumsum([0, *map(len, encoded)]),
    }


def _unpacked_texts(content: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    spans = pairwise(bounds.tolist())
    return np.array([str(content.data[start:stop], **_ANY_TEXT) for start, stop in spans], object)


@dataclass(frozen=True)
class SourceFacts:
    """What is known only once a source was read."""

    note: str = ""
    positives: int | None = None  # None for a distribution, which never runs out of them
    sha256: dict[str, str] = field(default_factory=dict)  # of each file, by its role
    # Its other counts. These are only recorded, in provenance.json.
    details: dict[str, object] = field(default_factory=dict)
    test_rows: int = 0  # of the publisher's test set
    test_positives: int = 0

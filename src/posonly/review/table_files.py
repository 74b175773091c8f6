"""A review's table as the contents of a few files: see docs/reference/compatibility.md."""

import io
import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from posonly._utils.parquet import frame_from_parquet
from posonly.review.table import Table, dense, levels_of, plain_name, with_column_names

ROWS = "rows.parquet"
FEATURES = "features.parquet"
SPARSE_FEATURES = "features.npz"
CELLS = "cells.parquet"
PARTS = (ROWS, FEATURES, SPARSE_FEATURES, CELLS)

_METADATA_KEY = b"posonly"


def encode(table: Table) -> Iterator[tuple[str, bytes]]:
    """Yield each of the PARTS that the table has, with its content."""
    names = table.names
    optional = {"group": table.group_names, "amount": table.amounts, "copy": table.is_copy}
    rows = levels_of(names).add_prefix("name_").assign(known=table.known, position=table.positions)
    rows = rows.assign(**{name: values for name, values in optional.items() if values is not None})
    yield ROWS, _as_parquet(rows, {"names": list(map(plain_name, names.names))})

    if sparse.issparse(table.X):
        buffer = io.BytesIO()
        sparse.save_npz(buffer, table.X)
        yield SPARSE_FEATURES, buffer.getvalue()
    else:
        yield FEATURES, _encode_frame(table.X)
    if table.cells is not None:
        yield CELLS, _encode_frame(table.cells)


def decode(parts: Mapping[str, bytes]) -> Table:
    rows, about = _from_parquet(parts[ROWS])
    levels = [rows[f"name_{level}"] for level in range(len(about["names"]))]
    names = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else pd.Index(levels[0])
    if SPARSE_FEATURES in parts:
        X = sparse.csr_array(sparse.load_npz(io.BytesIO(parts[SPARSE_FEATURES])))  # no pickles
        X.check_format()  # compiled code would follow a wrong index out of the array
    else:
        X = _decode_frame(parts[FEATURES])
    return Table(
        names=names.set_names(list(map(plain_name, about["names"]))),
        X=X,
        known=rows["known"].to_numpy(),
        positions=rows["position"].to_numpy(),
        group_names=rows.get("group"),
        amounts=rows["amount"].to_numpy() if "amount" in rows else None,
        is_copy=rows["copy"].to_numpy() if "copy" in rows else None,
        cells=_decode_frame(parts[CELLS]) if CELLS in parts else None,
    )


def _encode_frame(frame: pd.DataFrame) -> bytes:
    """Parquet has only text for names and for categories, so the metadata says the rest."""
    texts = pd.Index([str(name) for name in frame.columns])
    if not texts.is_unique:  # such as 1 and "1"
        texts = pd.Index([f"{position}: {text}" for position, text in enumerate(texts)])
    stored = frame.set_axis(texts, axis="columns")
    categories = [
        position
        for position, dtype in enumerate(frame.dtypes)
        if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.inferred_type != "string"
    ]
    for position in categories:
        stored.isetitem(position, dense(stored.iloc[:, position]))
    names = list(map(plain_name, frame.columns))
    return _as_parquet(stored, {"columns": names, "categories": categories})


def _decode_frame(content: bytes) -> pd.DataFrame:
    frame, about = _from_parquet(content)
    for position in about["categories"]:
        frame.isetitem(position, frame.iloc[:, position].astype("category"))
    return with_column_names(frame, about["columns"])


def _as_parquet(frame: pd.DataFrame, about: dict[str, Any]) -> bytes:
    frame.attrs = {}  # the user's, which may be anything
    stored = pa.Table.from_pandas(frame, preserve_index=False)
    metadata = {**stored.schema.metadata, _METADATA_KEY: json.dumps(about)}
    buffer = io.BytesIO()
    pq.write_table(stored.replace_schema_metadata(metadata), buffer, compression="zstd")
    return buffer.getvalue()


def _from_parquet(content: bytes) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Types are looked up by name. Since release 14, pyarrow unpickles none."""
    frame = frame_from_parquet(content)
    return frame, json.loads(pq.read_schema(pa.BufferReader(content)).metadata[_METADATA_KEY])

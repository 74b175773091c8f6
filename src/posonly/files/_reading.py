"""Open a table in any of the formats, going by its content and not its name."""

import io
import re
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from posonly._utils import InputError
from posonly.files._delimited import read_delimited
from posonly.files._gzip import open_bytes
from posonly.files._table import (
    MAX_BYTES,
    MAX_ROWS,
    ReadOptions,
    Table,
    check_limit,
    column_names,
    plain,
)
from posonly.files._workbook import read_workbook


def _content(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"There is no file {path}; check the path.")
    check_limit(path, path.stat().st_size, MAX_BYTES, "bytes")
    with open_bytes(path) as file:
        buffer = io.BytesIO()
        while piece := file.read(2**24):
            check_limit(path, buffer.write(piece) and buffer.tell(), MAX_BYTES, "bytes unpacked")
    return buffer.getvalue()


def _read_parquet(path: Path, content: bytes) -> Table:
    file = pq.ParquetFile(io.BytesIO(content))
    check_limit(path, file.metadata.num_rows, MAX_ROWS, "rows")
    names = column_names(path, file.schema_arrow.names)
    cells = (
        file.read()
        .rename_columns(names)
        .to_pandas(ignore_metadata=True, types_mapper=pd.ArrowDtype)
    )
    cells.index += 1
    return Table(path, cells.rename(columns={"__index_level_0__": "row index"}), notes=["parquet"])


def _tidy(table: Table) -> None:
    """Leave out what frames a table: nameless empty columns, and a last row of totals."""
    cells = table.cells
    nameless = [name for n, name in enumerate(cells.columns, 1) if name == f"column {n}"]
    cells = cells.drop(columns=[name for name in nameless if not any(map(plain, cells[name]))])
    last = [(name, cell) for name, cell in cells.iloc[-1].items() if plain(cell)][:1]
    for name, cell in last:
        if (
            re.fullmatch(r"(grand )?totals?:?|sum", plain(cell))
            and (cells[name] == cell).sum() == 1
        ):
            table.notes.append(f"line {cells.index[-1]} holds totals and is left out")
            cells = cells.iloc[:-1]
    table.cells = cells
    if table.native is not None:
        table.native = table.native.loc[cells.index, cells.columns]


def read_table(path: Path, label: str | None, options: ReadOptions) -> Table:
    """`label` names a column that helps to find the header."""
    try:
        content = _content(path)
        if content.startswith(b"\xd0\xcf\x11\xe0"):
            raise InputError(f"{path} is an old or encrypted workbook; save it as .xlsx or .csv.")
        if content.startswith(b"PAR1") and b"\0" in content[:1000]:
            table = _read_parquet(path, content)
        else:
            reader = read_workbook if content.startswith(b"PK\x03\x04") else read_delimited
            table = reader(path, content, label, options)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(
            f"Cannot read {path} ({error}); check that it is whole and a table."
        ) from error
    if table.cells.empty:
        raise InputError(f"{path} has a header but no rows; check that it is the right file.")
    _tidy(table)
    return table

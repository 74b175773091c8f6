"""Open a table in any of the formats, going by its content and not its name."""

import io
import re
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from posonly._utils import InputError
from posonly.files._delimited import read_delimited
from posonly.files._gzip import open_bytes
from posonly.files._header import column_names, stand_in_name
from posonly.files._table import MAX_BYTES, MAX_ROWS, RawTable, ReadOptions, check_limit, plain
from posonly.files._workbook import read_workbook

_OLD_WORKBOOK_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PARQUET_SIGNATURE = b"PAR1"
_ZIP_SIGNATURE = b"PK\x03\x04"
_BYTES_FOR_FORMAT = 1000  # a binary file has a zero byte early on
_BYTES_AT_ONCE = 2**24


def read_table(path: Path, label: str | None, options: ReadOptions) -> RawTable:
    """`label` names a column that helps to find the header."""
    try:
        table = _read_any_format(path, label, options)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(
            f"Cannot read {path} ({error}); check that it is whole and a table."
        ) from error
    if table.cells.empty:
        raise InputError(f"{path} has a header but no rows; check that it is the right file.")
    _drop_margins(table)
    return table


def _read_any_format(path: Path, label: str | None, options: ReadOptions) -> RawTable:
    content = _content(path)
    if content.startswith(_OLD_WORKBOOK_SIGNATURE):
        raise InputError(f"{path} is an old or encrypted workbook; save it as .xlsx or .csv.")
    is_binary = b"\0" in content[:_BYTES_FOR_FORMAT]
    if content.startswith(_PARQUET_SIGNATURE) and is_binary:  # text could start with PAR1 too
        return _read_parquet(path, content)
    if content.startswith(_ZIP_SIGNATURE):
        return read_workbook(path, content, label, options)
    return read_delimited(path, content, label, options)


def _content(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"There is no file {path}; check the path.")
    check_limit(path, path.stat().st_size, MAX_BYTES, "bytes")
    buffer = io.BytesIO()
    with open_bytes(path) as file:
        while piece := file.read(_BYTES_AT_ONCE):
            buffer.write(piece)
            check_limit(path, buffer.tell(), MAX_BYTES, "bytes unpacked")
    return buffer.getvalue()


def _read_parquet(path: Path, content: bytes) -> RawTable:
    file = pq.ParquetFile(io.BytesIO(content))
    check_limit(path, file.metadata.num_rows, MAX_ROWS, "rows")
    names = column_names(path, file.schema_arrow.names)
    stored = file.read().rename_columns(names)
    cells = stored.to_pandas(ignore_metadata=True, types_mapper=pd.ArrowDtype)
    cells.index += 1  # lines count from 1
    cells = cells.rename(columns={"__index_level_0__": "row index"})  # an index that pandas saved
    return RawTable(path, cells, notes=["parquet"])


def _drop_margins(table: RawTable) -> None:
    """Leave out what frames a table: nameless empty columns, and a last row of totals."""
    cells = table.cells
    nameless = [name for n, name in enumerate(cells.columns, 1) if name == stand_in_name(n)]
    empty = [name for name in nameless if not any(map(plain, cells[name]))]
    cells = cells.drop(columns=empty)
    if _ends_with_totals(cells):
        table.notes.append(f"line {cells.index[-1]} holds totals and is left out")
        cells = cells.iloc[:-1]
    table.cells = cells
    if table.native is not None:
        table.native = table.native.loc[cells.index, cells.columns]


def _ends_with_totals(cells: pd.DataFrame) -> bool:
    """The last row's first filled cell says so, and is no ordinary value of its column."""
    for name, cell in cells.iloc[-1].items():
        if plain(cell):
            says_total = re.fullmatch(r"(grand )?totals?:?|sum", plain(cell)) is not None
            return says_total and (cells[name] == cell).sum() == 1
    return False

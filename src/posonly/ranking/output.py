"""What the commands write alike: how the table was read, added columns, and the files."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from posonly._utils.errors import plural
from posonly._utils.io import atomic
from posonly.files.table import RawTable, plain
from posonly.files.write import write_table
from posonly.ranking.columns import ChosenFeatures, shown_readings

Files = dict[Path, pd.DataFrame | bytes]

WIDEST_NAME = 30  # one long name must not push every line's text off the screen

_log = logging.getLogger(__name__)


def file_lines(tables: Sequence[RawTable]) -> Iterator[str]:
    for table in tables:
        yield f"Read {table.path}: {plural(len(table.cells), 'row')}; {'; '.join(table.notes)}."


def column_lines(features: ChosenFeatures) -> Iterator[str]:
    fields = features.unused_fields
    readings = shown_readings(
        {name: reading for name, reading in features.readings.items() if name not in fields}
    )
    if fields:  # a database's export has dozens
        readings["the rest"] = f"not learnt from (--keep uses one): {', '.join(fields)}"
    width = min(max(map(len, readings)), WIDEST_NAME)
    for name, reading in readings.items():
        yield f"  {name:{width}}  {reading}"


def as_json(summary: dict[str, Any]) -> bytes:
    return f"{json.dumps(summary, indent=2)}\n".encode()


def as_html(page: str) -> bytes:
    """A file's name may hold bytes that are no characters."""
    return page.encode(errors="replace")


def with_columns(rows: pd.DataFrame, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    return rows.assign(**{free_name(name, rows): column for name, column in columns.items()})


def free_name(name: str, rows: pd.DataFrame) -> str:
    taken = set(map(plain, rows.columns))
    while name in taken:
        name = f"posonly {name}"
    return name


def write_files(files: Files, scratch_files: list[Path] | None = None) -> None:
    """No file takes its place until all are complete.

    Any exception, Ctrl-C included, removes the scratch files. A command that exits at a signal
    without one must do that itself, and finds them in `scratch_files`.
    """
    with ExitStack() as stack:
        for path, content in files.items():
            _log.info("writing %s", path)
            scratch = stack.enter_context(atomic(path))
            if scratch_files is not None:
                scratch_files.append(scratch)
            if isinstance(content, bytes):
                scratch.write_bytes(content)
            else:
                write_table(content, path, scratch)

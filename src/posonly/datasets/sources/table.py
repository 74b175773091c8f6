"""Any labelled table as a source."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError, first_warnings
from posonly.datasets.forms import mask_of_test
from posonly.datasets.loading import Classes, Text
from posonly.datasets.source import Source
from posonly.files.labels import read_classes
from posonly.files.parse import Column, ColumnReader, read_from_all
from posonly.files.read import read_cells
from posonly.files.table import RawTable, ReadOptions
from posonly.preprocessing.columns import is_free_text


def load(
    path: Path,
    class_column: Text,
    positive: Classes,
    test_path: Path | None = None,
    group_column: Text | None = None,
    ignore: tuple[Text, ...] = (),
    category: tuple[Text, ...] = (),
    text: tuple[Text, ...] = (),
    missing: tuple[Text, ...] = (),
    encoding: Text | None = None,
    separator: Text | None = None,
    decimal: Literal["point", "comma"] | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    sheet: Text | None = None,
) -> Source:
    """Every row needs its true class. The reading options are those of `posonly rank`."""
    options = ReadOptions(encoding, separator, decimal, dates, sheet, missing, category)
    table = read_cells(path, class_column, options)
    readers = [ColumnReader(table, options)]
    test = None
    if test_path:
        test_table = read_cells(test_path, class_column, options)
        readers.append(ColumnReader(test_table, options, like=readers[0]))
        test = mask_of_test(len(table.cells), len(test_table.cells))

    class_name = table.find(class_column)
    y = _classes(readers, class_name, positive, options)
    left_out = {class_name}
    groups = None
    if group_column:
        group_name = table.find(group_column)
        left_out.add(group_name)
        groups = _texts(readers, group_name).str.strip().to_numpy(str)
    left_out.update(table.find(name) for name in ignore)
    categories = {table.find(name) for name in category}
    texts = {table.find(name) for name in text}
    if both := sorted(categories & texts):
        raise InputError(f"The column {both[0]!r} is under both `text` and `category`; keep one.")

    left_out.update(set(table.not_features) - categories - texts)

    columns = {}
    notes = [note for reader in readers for note in _notes_on_file(reader.table)]
    remarks = []
    for name in table.cells.columns:
        if name in left_out:
            continue
        if name in texts:
            column = Column("text", _texts(readers, name))
        else:
            column = read_from_all(readers, name, readers[0].kind(name))  # as the training file is
        columns[name] = column.values
        if name not in categories and (note := _note_on_undeclared(name, column)):
            notes.append(note)
        remarks += [reader.remark(reader.table.find(name), column.kind) for reader in readers]
    if not columns:
        raise InputError(f"{table.path} has no column left to learn from.")
    notes += first_warnings(list(filter(None, remarks)), "columns", most=1)  # a note is short
    X = pd.DataFrame(columns)
    if all(dtype.kind == "f" for dtype in X.dtypes):
        X = X.to_numpy()
    return Source(X, y, groups=groups, test=test, note=" ".join(notes))


def _notes_on_file(table: RawTable) -> list[str]:
    left_out = [f"In {table.path}, {note}." for note in table.notes if note.endswith("left out")]
    return [*first_warnings(table.warnings, "places"), *left_out]


def _texts(readers: Sequence[ColumnReader], name: str) -> pd.Series:
    """Return the cells as typed. An empty one is an empty text, as vectorisers need."""
    parts = [reader.table.cells[reader.table.find(name)].astype("string") for reader in readers]
    return pd.concat(parts, ignore_index=True).fillna("")


def _classes(
    readers: Sequence[ColumnReader], name: str, positive: Sequence[str], options: ReadOptions
) -> np.ndarray:
    parts = []
    for reader in readers:
        labels = reader.read(reader.table.find(name), "category").values
        if labels.isna().any():
            line = reader.table.cells.index[labels.isna().argmax()]
            raise InputError(
                f"Line {line} of {reader.table.path} has no class; a study needs every row's."
            )
        parts.append(labels)
    # Read as one column, since a positive class need not be in both files.
    path = readers[0].table.path
    cells = pd.concat(parts, ignore_index=True).to_frame(name)
    joined = ColumnReader(RawTable(path, cells), options)
    y = read_classes(joined, name, positive)
    if y.all():
        raise InputError(f"{path} has no negatives; a study needs both classes.")
    return y


def _note_on_undeclared(name: str, column: Column) -> str | None:
    if column.kind != "category" or not is_free_text(column.values):
        return None
    return (
        f"The column {name!r} looks like free text but is not listed under the source's `text`, "
        f"so it was read as {column.values.nunique():,} categories."
    )

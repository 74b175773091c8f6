"""Any labelled table as a source."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from posonly._utils import InputError, Rows
from posonly.files import ColumnReader, ReadOptions, read_label, read_table

# YAML reads a column called 2024, or a class called 0, as a number.
_Text = Annotated[str, Field(coerce_numbers_to_str=True)]


def _refuse_booleans(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError('YAML reads yes, no, true and false as booleans; quote it, as in "yes"')
    return value


def load(
    path: Path,
    class_column: _Text,
    positive: Annotated[_Text, BeforeValidator(_refuse_booleans)],
    group_column: _Text | None = None,
    ignore: tuple[_Text, ...] = (),
    category: tuple[_Text, ...] = (),
    missing: tuple[_Text, ...] = (),
    encoding: _Text | None = None,
    separator: _Text | None = None,
    decimal: Literal["point", "comma"] | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    sheet: _Text | None = None,
) -> tuple[Rows, np.ndarray, np.ndarray | None]:
    """Every row needs its true class. The reading options are those of `posonly rank`."""
    options = ReadOptions(
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        dates=dates,
        sheet=sheet,
        missing=missing,
        category=category,
    )
    table = read_table(path, class_column, options)
    reader = ColumnReader(table, options)
    class_name = table.find(class_column)
    y, empty, _ = read_label(reader, class_name, positive)
    if empty.any():
        line = table.cells.index[empty][0]
        raise InputError(f"Line {line} of {table.path} has no class; a study needs every row's.")
    if y.all():
        raise InputError(f"{table.path} has no negatives; a study needs both classes.")

    left_out = {class_name}
    groups = None
    if group_column:
        group_name = table.find(group_column)
        left_out.add(group_name)
        groups = table.cells[group_name].astype("string").str.strip().fillna("").to_numpy(str)
    left_out.update(table.find(name) for name in ignore)
    for name in category:
        table.find(name)  # raises for a misspelt one

    names = [name for name in table.cells.columns if name not in left_out]
    X = pd.DataFrame({name: reader.read(name).values for name in names})
    if all(dtype.kind == "f" for dtype in X.dtypes):
        return X.to_numpy(), y, groups
    return X, y, groups

"""Any labelled table as a source."""

from pathlib import Path
from typing import ClassVar, Literal

import pandas as pd
from pydantic import ConfigDict, field_validator

from posonly._utils import InputError
from posonly.datasets import Source
from posonly.datasets.sources._definition import Definition, Published
from posonly.files import ColumnReader, ReadOptions, read_label, read_table


class Table(Definition):
    """Every row needs its true class. The reading options are those of `posonly rank`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    file_fields: ClassVar[set[str]] = {"path"}
    path: Path
    class_column: str
    positive: str
    group_column: str | None = None
    ignore: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    sheet: str | None = None

    @field_validator("positive", mode="before")
    @classmethod
    def _quoted(cls, value: object) -> object:
        if isinstance(value, bool):
            raise ValueError(
                'YAML reads yes, no, true and false as booleans; quote it, as in "yes"'
            )
        return value

    def files(self) -> dict[str, Published | Path]:
        return {"path": self.path}

    def load(self, paths: dict[str, Path]) -> Source:
        options = ReadOptions(**self.model_dump(include=set(ReadOptions.__annotations__)))
        table = read_table(paths["path"], self.class_column, options)
        reader, label = ColumnReader(table, options), table.find(self.class_column)
        positive, empty, _ = read_label(reader, label, self.positive)
        if empty.any():
            line = table.cells.index[empty][0]
            raise InputError(
                f"Line {line} of {table.path} has no class; a study needs every row's."
            )
        if positive.all():
            raise InputError(f"{table.path} has no negatives; a study needs both classes.")
        group = table.find(self.group_column) if self.group_column else None
        left_out = {label, group, *map(table.find, self.ignore)}
        for name in self.category:
            table.find(name)
        names = [name for name in table.cells.columns if name not in left_out]
        X = pd.DataFrame({name: reader.read(name).values for name in names})
        groups = (
            table.cells[group].astype("string").str.strip().fillna("").to_numpy(str)
            if group
            else None
        )
        numeric = all(dtype.kind == "f" for dtype in X.dtypes)
        return Source(X.to_numpy() if numeric else X, positive, groups=groups)

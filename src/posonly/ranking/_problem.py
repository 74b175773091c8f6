"""From a person's files to features and labels, with a word on every column."""

from collections import Counter

import numpy as np
import pandas as pd

from posonly._utils import InputError
from posonly.files import (
    MAX_CATEGORIES,
    Column,
    ColumnReader,
    RawTable,
    plain,
    read_label,
    read_table,
)
from posonly.ranking._request import Request
from posonly.ranking._screening import is_free_text, is_id, restates_label

MIN_ROWS = 5  # of each label: one for each fold
MARK = "known_positive"  # tells the rows of two files apart in the output


def _as_typed(table: RawTable, added: tuple[str, ...]) -> pd.DataFrame:
    for name in table.cells.columns:
        if plain(name) in added:
            raise InputError(
                f"{table.path} has a column {name!r}, which the output adds; rename it."
            )
    return (table.cells if table.native is None else table.native).reset_index(drop=True)


class Problem:
    def __init__(self, request: Request) -> None:
        self._request = request
        self.tables = [read_table(path, request.label, request.reading) for path in request.tables]
        self._readers = [ColumnReader(table, request.reading) for table in self.tables]
        self._files = np.repeat(range(len(self.tables)), [len(t.cells) for t in self.tables])
        self.readings: dict[str, str] = {}
        self.kinds: dict[str, str] = {}
        self.rows = self._one_file() if request.label else self._two_files()
        for count, what in (
            (self.labelled.sum(), "known positives"),
            ((~self.labelled).sum(), "unlabelled rows"),
        ):
            if count < MIN_ROWS:
                raise InputError(
                    f"There are {count or 'no'} {what}; at least {MIN_ROWS} are needed, "
                    "so add some or check the label."
                )
        self.X = self._features()
        if not request.score:
            self._readers.clear()

    def _one_file(self) -> pd.DataFrame:
        assert self._request.label
        name = self.tables[0].find(self._request.label)
        self.labelled, _, positive = read_label(self._readers[0], name, self._request.positive)
        self.readings[name] = (
            f"the label: {positive!r} is a known positive, anything else unlabelled"
        )
        return _as_typed(self.tables[0], ("score", "predicted"))

    def _two_files(self) -> pd.DataFrame:
        self.labelled = self._files == 0
        first, second = (_as_typed(table, ("score", "predicted", MARK)) for table in self.tables)
        folded = Counter(plain(name) for frame in (first, second) for name in frame.columns)
        shared = [name for name in first.columns if folded[plain(name)] > 1]
        second = second.rename(columns={self.tables[1].find(name): name for name in shared})
        for name in first.columns.symmetric_difference(second.columns):
            if plain(name) not in map(plain, (*self._request.ignore, *self._request.id)):
                raise InputError(
                    f"Only one of the two files has the column {name!r}; add it, or --ignore it."
                )
            self.readings[name] = "left out: ignored"
        return pd.concat([first, second], ignore_index=True).assign(**{MARK: self.labelled * 1})

    def _named(self, names: tuple[str, ...] | list[str]) -> set[str]:
        done = set(map(plain, self.readings))
        return {self.tables[0].find(name) for name in names if plain(name) not in done}

    def _read(self, name: str, kind: str | None) -> Column:
        own = [(reader, reader.table.find(name)) for reader in self._readers]
        if kind is None:
            kinds = {reader.kind(column) for reader, column in own} - {"empty"}
            kind = kinds.pop() if len(kinds) == 1 else "category"
        parts = [reader.read(column, kind).values for reader, column in own]
        return Column(kind, pd.concat(parts, ignore_index=True))

    def _features(self) -> pd.DataFrame:
        request = self._request
        ids, ignored, text, categories, kept = (
            self._named(list(names))
            for names in (
                request.id,
                request.ignore,
                request.text,
                request.reading.category,
                request.keep,
            )
        )
        features = {}
        for name in self.tables[0].cells.columns.drop(list(self.readings), errors="ignore"):
            if name in ids | ignored:
                self.readings[name] = "left out: an ID" if name in ids else "left out: ignored"
                continue
            column = self._read(name, "text" if name in text else None)
            if name not in categories and is_free_text(column):
                column = column._replace(kind="text")
            if reason := self._reason_to_leave_out(name, column, name in kept):
                self.readings[name] = f"left out: {reason}"
                continue
            self.kinds[name], features[name] = column.kind, column.values
            self.readings[name] = _describe(name, column)
        if not features:
            reasons = "; ".join(
                f"{name!r} is {how}" for name, how in list(self.readings.items())[:6]
            )
            raise InputError(
                f"No column is left to learn from ({reasons}); add one, or --keep one."
            )
        # By name, so that the order of a file's columns changes no score.
        self.kinds = {name: self.kinds[name] for name in sorted(features, key=plain)}
        return pd.DataFrame(features)[list(self.kinds)]

    def _reason_to_leave_out(self, name: str, column: Column, kept: bool) -> str | None:
        if column.values.nunique(dropna=False) < 2:
            return "empty" if column.values.isna().all() else "the same in every row"
        if not kept and is_id(name, column, self._files):
            return "looks like an ID (--keep uses it)"
        if not kept and restates_label(column, self.labelled):
            return "restates the label (--keep uses it)"
        return None

    def further(self, table: RawTable) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return another table's rows, and its features read as the first's were."""
        reader = ColumnReader(table, self._request.reading, like=self._readers[-1])
        X = {name: reader.read(table.find(name), kind).values for name, kind in self.kinds.items()}
        return _as_typed(table, ("score", "predicted")), pd.DataFrame(X)


def _describe(name: str, column: Column) -> str:
    words = {"number": "numbers", "date": "dates", "text": "free text"}.get(column.kind)
    if words is None:
        if (count := column.values.nunique()) > MAX_CATEGORIES:
            raise InputError(
                f"Column {name!r} has {count:,} categories, and the limit is {MAX_CATEGORIES:,}; "
                "name it with --id, --ignore or --text."
            )
        words = f"{count:,} categories"
    missing = int(column.values.isna().sum())
    return words + f", {missing:,} missing" * bool(missing)

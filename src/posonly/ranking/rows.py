"""The rows to rank, which of them are known positives, and which belong together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError
from posonly.assessment.rows import LEAST_GROUPS, read_groups
from posonly.files.labels import LabelColumn, read_label
from posonly.files.parse import ColumnReader
from posonly.files.table import ROW_INDEX, RawTable, plain
from posonly.ranking.request import TableRequest

_ADDED_COLUMNS = ("score", "predicted")
FILE_MARK = "known_positive"  # tells the rows of two files apart in the output
# A table may have its own of these, and ours then takes another name.
STATUS = "status"
REASONS = "reasons"
ADDED_NAMES = (
    *(*_ADDED_COLUMNS, FILE_MARK),
    *(STATUS, REASONS, f"posonly {STATUS}", f"posonly {REASONS}"),
)

_ADVICE_ON_LISTS = "If the positives are a list of IDs, name the other file's column with --id."

_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")


@dataclass
class LabelledRows:
    as_typed: pd.DataFrame
    labelled: np.ndarray
    negative: np.ndarray  # by a value of the label
    readings: dict[str, str]  # a word on each column that is known by now to be no feature
    label_column: str  # or the one that tells two files apart
    n_of_first_file: int = 0  # where there are two
    n_in_both_files: int = 0  # rows that were left out of the second, since the first has them
    label: LabelColumn | None = None  # where there is one
    group_column: str | None = None
    groups: np.ndarray | None = None  # a number from 0 for each row
    answer_columns: list[str] = field(default_factory=list)

    @classmethod
    def of_one_table(
        cls, reader: ColumnReader, label: str, request: TableRequest
    ) -> "LabelledRows":
        name = reader.table.find(label)
        values = (request.positive, request.negative, request.unlabelled_value)
        column = read_label(reader, name, *values)
        reader.table.warnings += column.doubts
        return cls(
            rows_as_typed(reader.table),
            column.is_positive,
            column.is_negative,
            {name: f"the label: {column.meaning}"},
            name,
            label=column,
        )

    @classmethod
    def of_listed(cls, table: RawTable, labelled: np.ndarray) -> "LabelledRows":
        """The known positives are those that another file lists."""
        rows = rows_as_typed(table, (*_ADDED_COLUMNS, FILE_MARK))
        marked = rows.assign(**{FILE_MARK: labelled.astype(int)})
        return cls(marked, labelled, np.zeros_like(labelled), {}, FILE_MARK)

    @classmethod
    def of_two_tables(
        cls, positives: RawTable, unlabelled: RawTable, unused: Sequence[str]
    ) -> "LabelledRows":
        """Both need every column, in any order and letter case, but the `unused` and row names.

        Files of references may have different tags.
        """
        added = (*_ADDED_COLUMNS, FILE_MARK)
        first = rows_as_typed(positives, added)
        second = rows_as_typed(unlabelled, added)
        occurrences = Counter(map(plain, [*first.columns, *second.columns]))
        shared = [name for name in first.columns if occurrences[plain(name)] > 1]
        second = second.rename(columns={unlabelled.find(name): name for name in shared})

        readings = {}
        optional = set(map(plain, [*unused, ROW_INDEX]))
        have_tags = positives.holds_references or unlabelled.holds_references
        for name in first.columns.symmetric_difference(second.columns):
            if plain(name) in optional:
                readings[name] = "left out: ignored"
            elif have_tags:  # each database exports its own
                readings[name] = "left out: only one of the files has it"
            else:
                message = (
                    f"Only one of the two files names a column {name!r} in its first row; add it, "
                    "or --ignore it."
                )
                may_be_list = first.shape[1] == 1
                raise InputError(f"{message} {_ADVICE_ON_LISTS}" if may_be_list else message)

        rows = pd.concat([first, second], ignore_index=True)
        labelled = np.arange(len(rows)) < len(first)
        marked = rows.assign(**{FILE_MARK: labelled.astype(int)})
        return cls(marked, labelled, np.zeros_like(labelled), readings, FILE_MARK, len(first))

    def add_answer_column(self, typed: str) -> None:
        if plain(typed) == plain(self.label_column):
            raise InputError(f"{typed!r} is the label; keep the answers in a column of their own.")
        names = [name for name in self.as_typed.columns if plain(name) == plain(typed)]
        if not names:
            raise InputError(f"--checked {typed} is neither a file nor a column of the table.")
        self.answer_columns.append(names[0])
        self.readings[names[0]] = "the answers of checks"

    def group_by(self, name: str, *, for_folds: bool = True) -> None:
        """Number the groups by that column, which is then no feature. A row with none is alone."""
        advice = "--group needs a column such as a person's ID."
        if name == self.label_column:
            raise InputError(f"{name!r} is the label; {advice}")
        numbers = read_groups(group_names(self.as_typed[name]), len(self.labelled))
        sides = [("known positives", self.labelled)] if for_folds else []
        sides.append(("unlabelled rows", ~self.labelled))
        for what, side in sides:
            if len(np.unique(numbers[side])) < LEAST_GROUPS:
                raise InputError(f"All {what} have the same {name!r}; {advice}")
        self.readings[name] = f"the groups: {numbers.max() + 1:,} of them"
        self.group_column = name
        self.groups = numbers

    def advice_on_groups(self, ids: Sequence[str]) -> list[str]:
        name = None if self.group_column else self._repeating_id(ids)
        if name is None:
            return []
        return [
            f"The ID {name!r} repeats. If rows with the same value belong to one "
            "person or thing, name it with --group, or they will give each other away."
        ]

    def _repeating_id(self, ids: Sequence[str]) -> str | None:
        """Return the first that repeats within a file, since each may count its own rows from 1."""
        wanted = set(map(plain, ids))
        in_first_file = np.arange(len(self.labelled)) < self.n_of_first_file
        for name, cells in self.as_typed.items():
            if plain(name) in wanted:
                keys = pd.DataFrame({"id": group_names(cells), "file": in_first_file})
                if keys.dropna().duplicated().any():
                    return str(name)
        return None


def rows_as_typed(table: RawTable, added: Sequence[str] = _ADDED_COLUMNS) -> pd.DataFrame:
    """Return them for the output, which will also have the `added` columns."""
    for name in table.cells.columns:
        if plain(name) in added:
            raise InputError(
                f"{table.path} has a column {name!r}, which the output adds; rename it."
            )
    return table.cells.reset_index(drop=True)


def group_names(cells: pd.Series) -> pd.Series:
    """Stray spaces make no other name, but letter case may, as in a generated key."""
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).where(cells.notna(), "").map(str)
    names = cells.fillna("").astype(str).str.strip()
    names = names.str.replace(r"^(\d+)\.0$", r"\1", regex=True)  # a workbook's whole number
    return names.mask(names.str.lower().isin(_NO_VALUE))

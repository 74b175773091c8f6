"""A review's rows as a person sees them, and finding them again from what a person types."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from posonly._utils.errors import InputError, first_few
from posonly.files import references
from posonly.files.read import read_cells
from posonly.files.table import RawTable, ReadOptions, plain, text_of
from posonly.ranking.answers import CheckedTable, rows_of_lines
from posonly.ranking.ids import rows_with_cells
from posonly.ranking.output import free_name
from posonly.review.reading import ROW, Recipe
from posonly.review.session import Session
from posonly.review.state import State

_LONGEST_LIST = 10_000_000  # bytes


class Cells:
    """The review as it was when this was made. One that was started in Python shows its X."""

    def __init__(self, session: Session, state: State | None = None) -> None:
        self.state = state or session.state()
        self.table = self.state.table
        self.recipe = Recipe.of(session.settings)
        group = session.settings.group
        self._group = None if group is None else str(group)
        self.are_references = bool(self.recipe and self.recipe.are_references)

    @cached_property
    def names(self) -> pd.Index:
        """As text, for each place."""
        names = self.table.names.tolist()
        return pd.Index([as_text(name) for name in names])

    @cached_property
    def _own(self) -> pd.DataFrame:
        if self.table.cells is not None:
            return self.table.cells
        if sparse.issparse(self.table.X):
            own = pd.DataFrame(index=range(len(self.table)))
        else:
            own = self.table.X.rename(columns=str)
        if self.table.group_names is not None:
            own = own.assign(**{self._group or free_name("group", own): self.table.group_names})
        return own

    @cached_property
    def name_column(self) -> str | None:
        """It is added where no column of the user's names the rows."""
        if self.recipe and self.recipe.named_by:
            return None
        given = self.table.names.name
        return free_name(plain(given) if isinstance(given, str) else ROW, self._own)

    @cached_property
    def all(self) -> pd.DataFrame:
        """Every column, by place."""
        if self.name_column is None:
            return self._own
        return pd.concat([pd.Series(self.names, name=self.name_column), self._own], axis="columns")

    @cached_property
    def checked(self) -> CheckedTable:
        """All but the label and other answers, by place."""
        ids = list(filter(None, [self.name_column]))
        withheld = []
        if self.recipe:
            ids += dict.fromkeys([*self.recipe.named_by, *self.recipe.ids])
            withheld = [self.recipe.label_column, *self.recipe.answer_columns]
            withheld += [references.DECISION] if self.are_references else []
        rows = self.all.drop(columns=withheld, errors="ignore")
        return CheckedTable(rows, self.table.known, ids, self._group, withheld)

    def find_column(self, typed: str) -> str:
        return RawTable(Path("The review's table"), self.all).find(typed)

    def places_named(self, typed: Sequence[str]) -> list[list[int]]:
        """A name is one row's. Any other ID, or a group's, may be that of several, or of none."""
        places = self.table.in_order
        found: list[list[int]] = [[] for _ in typed]
        keys = filter(None, [*self.checked.ids, self._group])
        for column in [pd.Series(self.names), *(self.all[name] for name in keys)]:
            if all(found):
                break
            in_table = column.iloc[places].to_frame()
            matches = rows_with_cells(in_table, pd.DataFrame(typed), are_ids=True)
            found = [one or places[rows].tolist() for one, rows in zip(found, matches, strict=True)]
        return found

    def places_of_lines(self, file: RawTable, lines: pd.Index) -> tuple[list[list[int]], list[str]]:
        """Match a list of rows as `rank` does. Also return warnings."""
        places = self.table.in_order
        rows = self.checked.rows.iloc[places].reset_index(drop=True)
        present = self.checked._replace(rows=rows, labelled=self.table.known[places])
        # Searches that were merged have many a paper twice.
        matches, warnings = rows_of_lines(present, file, lines, may_be_copies=self.are_references)
        return [places[rows].tolist() for rows in matches], warnings

    def places_in(self, path: Path) -> tuple[np.ndarray, list[str]]:
        """Return those of a file's rows. It is a table, or has only a name on each line."""
        found, warnings = self._listed_by_name(path), list[str]()
        if found is None:
            file = read_cells(path, None, ReadOptions())
            found, warnings = self.places_of_lines(file, file.cells.index)
        return np.unique(np.concatenate(found)), warnings

    def _listed_by_name(self, path: Path) -> list[list[int]] | None:
        if not path.is_file() or path.stat().st_size > _LONGEST_LIST:
            return None
        lines = path.read_text("utf-8-sig", errors="replace").splitlines()
        typed = list(filter(None, map(str.strip, lines)))
        found = self.places_named(typed) if typed else []
        if not found or not found[0]:  # that may be a header
            return None
        if lost := [name for name, places in zip(typed, found, strict=True) if not places]:
            raise InputError(f"The review has no row {first_few(map(repr, lost))} of {path}.")
        return found


def offered_rows(state: State) -> np.ndarray:
    """Mark those that any round has had."""
    was_offered = np.zeros(len(state.table), dtype=bool)
    for drawn in state.rounds:
        was_offered[drawn.rows] = True
    return was_offered


def as_text(name: object) -> str:
    return ", ".join(map(text_of, name)) if isinstance(name, tuple) else str(name)

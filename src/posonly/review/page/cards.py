"""A row laid out for what it is: a title and texts to read, or fields beside what is typical."""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from posonly._utils.errors import plural
from posonly._utils.io import digest
from posonly.assessment.typical import Categories, Range, Unusual, typical_of
from posonly.files.table import text_of
from posonly.files.titles import cut_to, on_one_line, title_column, titles_of
from posonly.ranking.output import free_name
from posonly.review.cells import Cells
from posonly.review.page.learner import Fit
from posonly.review.page.lookup import Index
from posonly.review.page.marks import Marker, Piece
from posonly.review.page.preferences import Preferences
from posonly.review.session import Session
from posonly.review.sheets import NOTES_OF_REFERENCES, without_ours
from posonly.review.state import State
from posonly.review.status import MOST_PARTS

_MOST_COLUMNS = 500  # of a wider table, only the first can be shown
_USUAL_COLUMNS = 40  # are shown until the person chooses
_LONGEST_CELL = 50_000  # characters that are shown of one
_FLOAT_DIGITS = 12  # beyond these, a sum's digits are noise
_FIELDS_IN_A_LINE = 5
_WIDEST_LINE = 160
_WIDEST_TYPICAL = 30
_BEFORE_A_NUMBER = "row "  # that names a row
_PUNCTUATION = r"[ \n!-/:-@]"
_DOI = re.compile(r"10\.\d+/\S+")

_USUAL_OF_REFERENCES = ("abstract", "authors", "year", "JF", "T2", "JO", "keywords", "doi")
_NAMES_OF_TAGS = {
    **{"JF": "journal", "JO": "journal", "JA": "journal", "T2": "published in", "TY": "type"},
    **{"VL": "volume", "IS": "issue", "SP": "first page", "EP": "last page", "DA": "date"},
    **{"LA": "language", "UR": "web address", "AD": "address", "SN": "ISSN", "PB": "publisher"},
}


class Field(NamedTuple):
    label: str
    pieces: list[Piece]
    typical: str = ""
    unusual: str = ""
    doi: str = ""  # to link to


class Card(NamedTuple):
    name: str
    title: list[Piece] | None
    texts: list[Field]
    fields: list[Field]
    score: float | None
    reasons: str

    @property
    def has_telling_words(self) -> bool:
        texts = [self.title or [], *(text.pieces for text in self.texts)]
        return any(piece.mark == "telling" for pieces in texts for piece in pieces)


class Cards:
    """Those of one table. As on a sheet, they show neither the label nor other answers."""

    def __init__(self, session: Session, state: State) -> None:
        self._cells = cells = Cells(session, state)
        self.table = cells.table
        self.are_references = cells.are_references
        rows = cells.checked.rows
        self._ids = [name for name in cells.checked.ids if name in rows]
        self._title = _title_column(rows, are_references=self.are_references)
        others = [name for name in rows if name not in (cells.name_column, self._title)]
        self.columns = others[:_MOST_COLUMNS]  # that the person can choose from
        self.n_columns_left_out = len(others) - len(self.columns)
        used = dict.fromkeys(filter(None, [*self._ids, self._title, *self.columns]))
        self._rows = rows[list(used)]
        self._arrays = {name: column.array for name, column in self._rows.items()}

        learnt = pd.DataFrame() if sparse.issparse(self.table.X) else self.table.X
        self._learnt = learnt.rename(columns=str)
        self._texts = list(self._learnt.columns[session.settings.text_positions])
        self._amount = None if self.table.amounts is None else str(session.settings.amount)
        self._typical: dict[str, Range | Categories | None] = {}

    @cached_property
    def index(self) -> Index:
        name = self._cells.name_column
        if name is None:
            return Index(self._rows, self._ids)
        as_shown = free_name("as shown", self._rows)
        rows = self._rows.assign(**{as_shown: _BEFORE_A_NUMBER + self._rows[name].astype("string")})
        return Index(rows, [*self._ids, as_shown])

    @cached_property
    def columns_to_part_by(self) -> list[str]:
        """Those with few enough values for a figure of each."""
        columns = (name for name in self.columns if name not in (*self._texts, *self._ids))
        sizes = {name: self._rows[name].nunique(dropna=False) for name in columns}
        return [name for name, n_values in sizes.items() if 1 < n_values <= MOST_PARTS]

    def label(self, column: str) -> str:
        is_a_tag = self.are_references and column in _NAMES_OF_TAGS
        return _NAMES_OF_TAGS[column] if is_a_tag else column

    def chosen(self, preferences: Preferences) -> list[str]:
        if preferences.fields is not None:
            return [name for name in self.columns if name in preferences.fields]
        if self.are_references:
            return [name for name in self.columns if name in _USUAL_OF_REFERENCES]
        named_by = self._cells.recipe.named_by if self._cells.recipe else ()
        usual = [name for name in self.columns if name not in named_by]
        always = [self._amount, *self._texts]
        return [name for n, name in enumerate(usual) if n < _USUAL_COLUMNS or name in always]

    def name(self, row: int) -> str:
        name = self._cells.names[row]
        return _BEFORE_A_NUMBER + name if self._cells.name_column and name.isdecimal() else name

    def digest(self, row: int) -> str:
        return digest([self._cell(row, name) for name in self._arrays])

    def with_same_title(self, row: int) -> np.ndarray:
        """Return the other rows that have it, but for case and punctuation."""
        titles = self._numbers_of_titles
        same = np.flatnonzero((titles == titles[row]) & (titles >= 0) & self.table.present)
        return same[same != row]

    @cached_property
    def _numbers_of_titles(self) -> np.ndarray:
        """A row without one has -1."""
        if self._title is None:
            return np.full(len(self.table), -1)
        titles = self._rows[self._title].astype("string[pyarrow]").str.lower()
        letters = titles.str.replace(_PUNCTUATION, "", regex=True)
        return pd.factorize(letters.replace("", None))[0]

    def headline(self, row: int) -> str:
        """Return the title, if there is one, or else the name."""
        title = self._cell(row, self._title) if self._title else ""
        return _cut(title, _WIDEST_LINE) or self.name(row)

    def line(self, row: int, preferences: Preferences) -> str:
        """Return enough to know it by in a list: its title, or its first fields."""
        if self._title:
            return _cut(self._cell(row, self._title), _WIDEST_LINE)
        columns = self.chosen(preferences)[:_FIELDS_IN_A_LINE]
        cells = {name: _cut(self._cell(row, name), _WIDEST_LINE // 2) for name in columns}
        return "; ".join(
            f"{_isolated(name)}: {_isolated(text)}" for name, text in cells.items() if text
        )

    def card(self, row: int, preferences: Preferences, hints: Fit | None) -> Card:
        """Without hints, nothing is marked but the person's own keywords."""
        stems = hints.telling_words.stems_of(row) if hints and hints.telling_words else set()
        marker = Marker(preferences.keywords_for, preferences.keywords_against, stems)
        columns = list(filter(None, [self._title, *self.chosen(preferences)]))
        title = None
        texts, fields = [], []
        for column in columns:
            text = self._cell(row, column)
            pieces = marker.pieces(_shortened(text), is_learnt_from=column in self._texts)
            field = Field(self.label(column), pieces)
            if column == self._title:
                title = pieces
            elif column == "abstract" or (column in self._texts and not self.are_references):
                texts.append(field)
            elif not self.are_references:
                fields.append(self._compared(field, column, row, with_unusual=hints is not None))
            elif text:
                fields.append(field._replace(doi=text if _DOI.fullmatch(text) else ""))
        score = None if hints is None else float(expit(hints.scores[row]))
        return Card(self.name(row), title, texts, fields, score, self._reasons(row, hints))

    def _reasons(self, row: int, hints: Fit | None) -> str:
        if hints is None or hints.reasons is None or sparse.issparse(self.table.X):
            return ""
        X, cells = self.table.X.iloc[row : row + 1], self.table.cells
        typed = X if cells is None else cells.iloc[row : row + 1][X.columns]
        return hints.reasons.of(X, typed)[0]

    def _compared(self, field: Field, column: str, row: int, *, with_unusual: bool) -> Field:
        if column not in self._typical:
            self._typical[column] = self._typical_of(column)
        typical = self._typical[column]
        if typical is None:
            return field
        unusual = typical.unusual(row) if with_unusual else None
        words = _unusual_in_words(unusual, int(self.table.present.sum())) if unusual else ""
        return field._replace(typical=self._typical_in_words(typical, column), unusual=words)

    def _typical_of(self, column: str) -> Range | Categories | None:
        """Only the columns that were read as values have one."""
        if column in self._learnt:
            return typical_of(self._learnt[column][self.table.present])
        if column == self._amount:
            return typical_of(pd.Series(self.table.amounts)[self.table.present])
        return None

    def _typical_in_words(self, typical: Range | Categories, column: str) -> str:
        def value(row: int) -> str:
            return _isolated(_cut(self._cell(row, column), _WIDEST_TYPICAL) or "empty")

        if isinstance(typical, Range):
            return " to ".join(dict.fromkeys([value(typical.low), value(typical.high)]))
        common = (f"{value(row)} ({share:.0%})" for row, share in typical.common.items())
        return ", ".join(common) or plural(typical.n_distinct, "different value")

    def _cell(self, row: int, column: str) -> str:
        cell = self._arrays[column][row]
        if isinstance(cell, float | np.floating) and not np.isnan(cell):
            return f"{float(str(cell)):.{_FLOAT_DIGITS}g}"
        if isinstance(cell, pd.Timestamp):
            return str(cell).removesuffix(" 00:00:00")
        if not self.are_references:
            return text_of(cell)
        # A repeated tag starts a line, and a line that only continues one starts with a space.
        text = without_ours(cell) if column == NOTES_OF_REFERENCES else text_of(cell)
        text = text.replace("\n ", " ")
        return text if column == "abstract" else text.replace("\n", "; ")


def _title_column(rows: pd.DataFrame, *, are_references: bool) -> str | None:
    if are_references:
        return title_column(rows.columns)
    titles = titles_of(rows)
    return None if titles is None else str(titles.name)


def _unusual_in_words(unusual: Unusual, n_rows: int) -> str:
    verb = "is" if unusual.n_rows == 1 else "are"
    how = {
        "high": f"{verb} this high",
        "low": f"{verb} this low",
        "empty": f"{verb} empty",
        "rare": "has this value" if unusual.n_rows == 1 else "have this value",
    }
    return f"only {unusual.n_rows:,} of {n_rows:,} {how[unusual.how]}"


def _cut(text: str, width: int) -> str:
    return cut_to(on_one_line(text[: 4 * width]), width)


def _isolated(text: str) -> str:
    """Right-to-left text would otherwise change places with the numbers around it."""
    return text if text.isascii() else f"\N{FIRST STRONG ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}"


def _shortened(text: str) -> str:
    n_more = len(text) - _LONGEST_CELL
    if n_more <= 0:
        return text
    return f"{text[:_LONGEST_CELL]} [{plural(n_more, 'more character')} not shown]"

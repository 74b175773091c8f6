"""A table as text, whether it ends up in LaTeX or in HTML."""

from dataclasses import dataclass, field
from itertools import groupby
from math import isnan
from typing import NamedTuple

_MISSING = "--"


class TableEntry(NamedTuple):
    text: str
    bold: bool = False
    dagger: bool = False


class Span(NamedTuple):
    """A heading over neighbouring columns, which count from 1."""

    text: str
    first: int
    width: int

    @property
    def last(self) -> int:
        return self.first + self.width - 1


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    header: list[str]
    rows: list[list[TableEntry]]
    n_text_columns: int = 1  # these come first, and are aligned left
    spans: list[Span] = field(default_factory=list)
    rules_after: set[int] = field(default_factory=set)  # rows that end a block, counting from 0


def spans_of(headings: list[str]) -> list[Span]:
    """Merge equal neighbours among the headings of single columns. All blank gives none."""
    if not any(headings):
        return []
    spans = []
    first = 1
    for text, columns in groupby(headings):
        width = len(list(columns))
        spans.append(Span(text, first, width))
        first += width
    return spans


def unmarked(*values: object) -> list[TableEntry]:
    return [TableEntry(str(value)) for value in values]


def fixed(value: float, decimals: int) -> str:
    return _MISSING if isnan(value) else f"{value:.{decimals}f}"


def percent(share: float, decimals: int) -> str:
    return fixed(100 * share, decimals)


def milliseconds(seconds: float) -> str:
    return _MISSING if isnan(seconds) else f"{1000 * seconds:,.1f}"

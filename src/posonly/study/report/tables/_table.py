"""A table as text, whether it ends up in LaTeX or in HTML."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

NOT_APPLICABLE = "n/a"


class TableEntry(NamedTuple):
    text: str
    bold: bool = False
    spread: str = ""  # such as "± 1.25"
    marks: str = ""  # raised, and explained by the caption
    ditto: str = ""  # the text that is left out because the row above has it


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
    label: str  # for LaTeX's \ref
    caption: str
    header: list[str]
    rows: list[list[TableEntry]]
    n_text_columns: int = 1  # these come first, and are aligned left
    span_rows: list[list[Span]] = field(default_factory=list)  # over the header, the top one first
    rules_after: set[int] = field(default_factory=set)  # rows that end a block, counting from 0

    def spread_shortfall(self, entry: TableEntry, column: int) -> int:
        """Return the digits by which its spread is shorter than others, to line the means up."""
        if not entry.spread:
            return 0
        return max(len(row[column].spread) for row in self.rows) - len(entry.spread)


def nest(headings: list[list[str]]) -> tuple[list[list[Span]], list[str]]:
    """Return the rows of spans and the header, given each column's headings from the top down."""
    depth = max(map(len, headings)) - 1
    above = [(column[:-1] + [""] * depth)[:depth] for column in headings]
    span_rows = []
    for level in range(depth):
        spans = []
        first = 1
        for path, columns in groupby(column[: level + 1] for column in above):
            width = len(list(columns))
            spans.append(Span(path[-1], first, width))
            first += width
        span_rows.append(spans)
    return span_rows, [column[-1] for column in headings]


def unmarked(*texts: str) -> list[TableEntry]:
    return [TableEntry(text) for text in texts]


def capitalised(text: str) -> str:
    """A name such as nDCG or top_20 stays as it is."""
    first_word = text.partition(" ")[0]
    if first_word.isascii() and first_word.isalpha() and first_word.islower():
        return text[0].upper() + text[1:]
    return text

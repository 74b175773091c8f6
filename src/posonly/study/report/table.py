"""A table as text, for LaTeX or HTML: its numbers, marks and headings, and its parts for a page."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from math import ceil, floor, isfinite, isnan, log10
from statistics import median
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly.study.report.results import Results
from posonly.study.report.table_layout import TablePlan
from posonly.study.report.view import Latex, MetricView, Text, View, pieces_of
from posonly.study.report.wording import join_sentences

NOT_APPLICABLE = "n/a"
MISSING = "\N{EN DASH}"
FAILED = "failed"
UNDECIDED = "\N{DAGGER}"
SOME_FAILED = "\N{DOUBLE DAGGER}"
REPEATED = "\N{SECTION SIGN}"
_MEANINGS = {
    UNDECIDED: f"{UNDECIDED}: no test could tell, so no tie is claimed.",
    SOME_FAILED: f"{SOME_FAILED}: some fits failed.",
    REPEATED: f"{REPEATED}: not varied for this method, so its one score is repeated.",
    FAILED: "Failed: a cell has no replicate without a failed fit.",
    MISSING: "A dash: the method gives no such value.",
    NOT_APPLICABLE: f"{NOT_APPLICABLE}: not part of the study.",
}

_LEAST_DIGITS = 2  # significant ones, of a metric that is no percentage
_MOST_EXTRA_PLACES = 2  # for the sake of a value far below the others
_MOST_PLACES = 12  # beyond these lies rounding error


class _Font(NamedTuple):
    """In points, in a class of 10 points."""

    digit_width: float
    line_height: float


_FONTS = {
    "tiny": _Font(3.4, 6),
    "scriptsize": _Font(4, 8),
    "footnotesize": _Font(4.25, 9.5),
    "small": _Font(4.6, 11),
    "normalsize": _Font(5, 12),
}
# A part must fit the text of LaTeX's `article` in two columns, which is 469 by 550 points.
_WIDTH = 465
_HEIGHT = 445  # that leaves room for the longest caption, and the rules
_RULE_HEIGHT = 5
_NOTE_LINE = 62  # characters, across one column
_LEAST_HEIGHT_FOR_ROWS = 150  # however long the note is
_LEAST_ROOM_FOR_NUMBERS = 36  # characters, however long the text columns are
# In digits. Any other character counts as one.
_CHARACTER_WIDTHS = dict.fromkeys(" .,:;|[]il", 0.6) | dict.fromkeys(
    ascii_uppercase + "%=mw\N{PLUS-MINUS SIGN}\N{MINUS SIGN}", 1.5
)
_COLUMN_GAP = 2
_LONGEST_LINE = 40  # in a text column
_SHORTER_LINES = (30, 24, 18, 12)  # if the text columns would leave the numbers no room
_LONGEST_HEADING_LINE = 12  # unless what stands under it is longer
_BREAK_IN_ID = re.compile(r"(?<=\w)(?=\[)|(?<=,)(?=[^\d ])")  # such as a[b=1,c=2]


class TableEntry(NamedTuple):
    text: str
    bold: bool = False
    spread: str = ""  # such as "± 1.25"
    marks: str = ""  # raised, and explained by the note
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
    short_caption: str
    header: list[str]
    rows: list[list[TableEntry]]
    n_text_columns: int = 1  # these come first, and are aligned left
    span_rows: list[list[Span]] = field(default_factory=list)  # over the header, the top one first
    rules_after: set[int] = field(default_factory=set)  # rows that end a block, counting from 0
    note: str = ""  # goes under the table
    hint: str = ""  # for the author, and not for print

    @property
    def caption(self) -> str:
        """For a template that sets no note apart."""
        return join_sentences(self.short_caption, self.note)

    def spread_shortfall(self, entry: TableEntry, column: int) -> int:
        """For the template: the digits by which its spread is short of others, to align means."""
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


@dataclass(frozen=True)
class NumberFormat:
    scale: int
    places: int

    def __call__(self, value: float) -> str:
        return fixed(self.scale * value, self.places)


def number_format(metric: MetricView, decimals: int, means: Iterable[float]) -> NumberFormat:
    """A percentage has `decimals`. A raw metric's typical mean has one significant digit more."""
    if metric.percent:
        return NumberFormat(100, decimals)
    sizes = [abs(mean) for mean in means if isfinite(mean) and mean != 0]
    if not sizes:
        return NumberFormat(1, decimals)
    typical = _places(median(sizes), max(decimals + 1, _LEAST_DIGITS))
    smallest = _places(min(sizes), _LEAST_DIGITS)
    places = max(typical, min(smallest, typical + _MOST_EXTRA_PLACES))
    return NumberFormat(1, min(places, _MOST_PLACES))


def _places(size: float, digits: int) -> int:
    return max(0, digits - 1 - floor(log10(size)))


def fixed(value: float, places: int) -> str:
    if isnan(value):
        return MISSING
    return f"{value:z,.{places}f}".replace("-", "\N{MINUS SIGN}")


def format_of(results: Results, plan: TablePlan, metric: str) -> NumberFormat:
    """All of a family's tables give a metric the same number of digits."""
    means = results.summary(plan.family)[f"{metric}_mean"]
    return number_format(results.view.metrics[metric], results.style.decimals, means)


def mean_entry(summary: pd.DataFrame, measure: str, show: NumberFormat) -> TableEntry:
    """Return the mean over one method's rows. There is none if a cell has none."""
    if (summary["n_replicates"] == 0).any():
        return TableEntry(FAILED)
    marks = SOME_FAILED if summary["n_failed"].any() else ""
    return TableEntry(show(summary[f"{measure}_mean"].mean(skipna=False)), marks=marks)


def key_to_marks(rows: Iterable[list[TableEntry]]) -> str:
    """Explain those that occur. `rows` has no text columns."""
    entries = [entry for row in rows for entry in row]
    found = {sign for entry in entries for sign in (entry.text, *entry.marks)}
    return join_sentences(*(meaning for sign, meaning in _MEANINGS.items() if sign in found))


def method_headings(view: View, method: str) -> list[str]:
    group = view.methods[method].group
    if group is None:
        return [view.method_heading(method)]
    return [group, view.method_heading(method)]


def parts_of(table: Table, font_size: str) -> list[Table]:
    """Split a table that is too large for a page.

    Every part has the text columns, the caption and the note. The first keeps the label. Parts are
    floats, since a longtable would not compile in a paper of two columns.
    """
    font = _FONTS[font_size]
    n_characters = floor(_WIDTH / font.digit_width)
    n_texts = table.n_text_columns
    for line in (_LONGEST_LINE, *_SHORTER_LINES):
        widths = [_column_width(table, column, line) for column in range(len(table.header))]
        room = n_characters - sum(widths[:n_texts])
        if room >= min(sum(widths[n_texts:]), _LEAST_ROOM_FOR_NUMBERS):
            break
    heights = []
    for place, row in enumerate(table.rows):
        n_lines = max(len(_lines(entry.text, line)) for entry in row)
        rule = _RULE_HEIGHT if place in table.rules_after else 0
        heights.append(n_lines * font.line_height + rule)
    parts = []
    for rows in _even_runs(heights, _height_for_rows(table, font)):
        for numbers in _even_runs(widths[n_texts:], max(room, _LEAST_ROOM_FOR_NUMBERS)):
            columns = [*range(n_texts), *(n_texts + number for number in numbers)]
            parts.append(_part(table, rows, columns, widths, line))
    if len(parts) == 1:
        return parts
    has_bold = any(entry.bold for row in table.rows for entry in row)
    note = join_sentences(table.note, "Bold is decided over all parts." if has_bold else "")
    numbered = []
    for number, part in enumerate(parts, 1):
        caption = join_sentences(table.short_caption, f"Part {number}/{len(parts)}.")
        label = table.label if number == 1 else f"{table.label}:part{number}"
        numbered.append(replace(part, short_caption=caption, label=label, note=note))
    return numbered


def _height_for_rows(table: Table, font: _Font) -> float:
    """Return the points that the headings and the note leave, at the least."""
    heading_rows = [table.header, *([span.text for span in spans] for spans in table.span_rows)]
    height = ceil(len(table.note) / _NOTE_LINE) * _FONTS["scriptsize"].line_height
    for texts in heading_rows:
        n_lines = max(len(_lines(text, _LONGEST_HEADING_LINE)) for text in texts)
        height += n_lines * font.line_height + _RULE_HEIGHT
    return max(_HEIGHT - height, _LEAST_HEIGHT_FOR_ROWS)


def _column_width(table: Table, column: int, longest_line: int) -> int:
    """In characters, with its share of each heading that spans it."""
    lines = _lines(table.header[column], _LONGEST_HEADING_LINE)
    for entry in (row[column] for row in table.rows):
        lines += [f"{line} {entry.spread}".rstrip() for line in _lines(entry.text, longest_line)]
    width = max(map(_length, lines))
    for span in chain.from_iterable(table.span_rows):
        if span.first <= column + 1 <= span.last:
            longest = max(map(_length, _lines(span.text, _LONGEST_HEADING_LINE)))
            width = max(width, longest // span.width)
    return width + _COLUMN_GAP


def _length(line: str) -> int:
    return round(sum(_CHARACTER_WIDTHS.get(character, 1) for character in line))


def _even_runs(sizes: Sequence[float], room: float) -> list[list[int]]:
    """Split their places into the fewest runs of about equal length that each have room."""
    for n_runs in range(1, max(len(sizes), 1) + 1):
        runs = [run.tolist() for run in np.array_split(np.arange(len(sizes)), n_runs)]
        if all(sum(sizes[place] for place in run) <= room for run in runs):
            break
    return runs


def _part(
    table: Table, rows: list[int], columns: list[int], widths: list[int], longest_line: int
) -> Table:
    span_rows = []
    for spans in table.span_rows:
        kept = []
        for span in spans:
            under = [column for column in columns if span.first <= column + 1 <= span.last]
            if under:
                text = _heading(span.text, [widths[column] for column in under], "c")
                kept.append(Span(text, columns.index(under[0]) + 1, len(under)))
        if any(span.text for span in kept):
            span_rows.append(kept)
    header = []
    for column in columns:
        alignment = "l" if column < table.n_text_columns else "r"
        header.append(_heading(table.header[column], [widths[column]], alignment))
    body = []
    for row in rows:
        entries = [table.rows[row][column] for column in columns]
        body.append([_wrapped_entry(entry, longest_line, row == rows[0]) for entry in entries])
    rules_after = {row - rows[0] for row in table.rules_after.intersection(rows[:-1])}
    return replace(table, header=header, span_rows=span_rows, rows=body, rules_after=rules_after)


def _heading(text: str, widths: list[int], alignment: str) -> str:
    """`widths` are those of the columns under it."""
    lines = _lines(text, max(sum(widths) - _COLUMN_GAP, _LONGEST_HEADING_LINE))
    return _stacked(lines, "b", alignment)


def _wrapped_entry(entry: TableEntry, longest_line: int, is_first: bool) -> TableEntry:
    """A part's first row says again which block it is in."""
    text = (entry.text or entry.ditto) if is_first else entry.text
    return entry._replace(text=_stacked(_lines(text, longest_line), "t", "l"))


def _lines(text: str, width: int) -> list[str]:
    """A user's LaTeX stays whole, and so does a word that a text column has room for."""
    if len(text) <= width or any(isinstance(piece, Latex) for piece in pieces_of(text)):
        return [text]
    lines = textwrap.wrap(_BREAK_IN_ID.sub(" ", text), width, break_long_words=False)
    return [piece for line in lines for piece in textwrap.wrap(line, _LONGEST_LINE)] or [""]


def _stacked(lines: list[str], position: str, alignment: str) -> str:
    """Return lines as one entry of a tabular. `position` is "t" or "b", the line that aligns."""
    if len(lines) == 1:
        return lines[0]
    pieces: list[str | Latex] = [Latex(rf"\begin{{tabular}}[{position}]{{@{{}}{alignment}@{{}}}}")]
    for line in lines[:-1]:
        pieces += [line, Latex(r"\\")]
    return Text(" ".join(lines), *pieces, lines[-1], Latex(r"\end{tabular}"))

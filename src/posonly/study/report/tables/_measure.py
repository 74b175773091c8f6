"""The estimated size of a table in LaTeX, and of any part of it, once long text is wrapped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

from posonly.study.report.tables._table import Span, Table, TableEntry
from posonly.study.report.tables._widths import BOLD_FACTOR, FONTS, Font, stacked, text_width, wrap

# In points. The width is that of tables.tex; the height leaves room for a journal's margins.
_PAGE_WIDTH = 510
_PAGE_HEIGHT = 620
_COLUMN_GAP = 8  # twice the template's \tabcolsep
_RULE_HEIGHT = 6
_CAPTION_FONT = FONTS["normalsize"]

# In digits. Text columns take the first of these limits that leaves room for the numbers.
_TEXT_WIDTHS = (48, 32, 22, 14)
_MOST_SHARE_FOR_TEXT = 0.6
_LEAST_HEADING_WIDTH = 12


def measure_table(table: Table, font: Font) -> "Measure":
    for limit in _TEXT_WIDTHS:
        measure = Measure(table, font, limit)
        text_columns = measure.width(measure.text_columns)
        all_fits = measure.fits_across(range(table.n_text_columns, len(table.header)))
        if all_fits or text_columns <= _MOST_SHARE_FOR_TEXT * _PAGE_WIDTH:
            break
    return measure


@dataclass(frozen=True)
class Measure:
    table: Table
    font: Font
    text_limit: int

    @property
    def text_columns(self) -> range:
        return range(self.table.n_text_columns)

    def fits_across(self, columns: range) -> bool:
        return self.width([*self.text_columns, *columns]) <= _PAGE_WIDTH

    def fits_down(self, rows: range) -> bool:
        caption_lines = ceil(text_width(self.table.caption) * _CAPTION_FONT.digit / _PAGE_WIDTH)
        lines = len(self.table.span_rows) + max(map(len, self._header_lines))
        lines += sum(self._row_heights[row] for row in rows)
        rules = len(self.table.span_rows) + len(self.table.rules_after.intersection(rows))
        height = caption_lines * _CAPTION_FONT.line + lines * self.font.line + rules * _RULE_HEIGHT
        return height <= _PAGE_HEIGHT

    def n_spans_ending(self, column: int) -> int:
        return sum(span.last == column + 1 for spans in self.table.span_rows for span in spans)

    def width(self, columns: Sequence[int]) -> float:
        """In points. A span that is wider than its columns widens the last of them."""
        widths = [self._column_widths[column] for column in columns]
        for spans in reversed(self._spans(columns)):
            for span, lines in spans:
                excess = self._points(lines) - sum(widths[span.first - 1 : span.last])
                widths[span.last - 1] += max(0, excess)
        return sum(widths)

    def part(self, rows: range, numbers: range) -> Table:
        columns = [*self.text_columns, *numbers]
        header = []
        for column in columns:
            alignment = "l" if column in self.text_columns else "r"
            header.append(stacked(self._header_lines[column], "b", alignment))
        span_rows = []
        for spans in self._spans(columns):
            span_rows.append([span._replace(text=stacked(text, "b", "c")) for span, text in spans])
        body = [[self._entry(row, column, row == rows[0]) for column in columns] for row in rows]
        rules = {row - rows.start for row in self.table.rules_after.intersection(rows[:-1])}
        return replace(self.table, header=header, span_rows=span_rows, rows=body, rules_after=rules)

    def _entry(self, row: int, column: int, is_first: bool) -> TableEntry:
        entry = self.table.rows[row][column]
        if column in self.text_columns:
            text = (entry.text or entry.ditto) if is_first else entry.text
            return entry._replace(text=stacked(wrap(text, self.text_limit), "t", "l"))
        if not entry.spread:
            return entry
        # Spreads of one length keep the means in line.
        longest = max(len(entries[column].spread) for entries in self.table.rows)
        return entry._replace(spread=entry.spread.ljust(longest, "\N{FIGURE SPACE}"))

    def _spans(self, columns: Sequence[int]) -> list[list[tuple[Span, list[str]]]]:
        """Return what these columns have of each span, with its lines. Blank rows are dropped."""
        span_rows = []
        for spans in self.table.span_rows:
            kept = []
            for span in spans:
                under = [column for column in columns if span.first <= column + 1 <= span.last]
                if under:
                    room = sum(self._column_widths[column] for column in under) - _COLUMN_GAP
                    lines = wrap(span.text, max(room / self.font.digit, _LEAST_HEADING_WIDTH))
                    kept.append((Span(span.text, columns.index(under[0]) + 1, len(under)), lines))
            if any(span.text for span, _ in kept):
                span_rows.append(kept)
        return span_rows

    def _points(self, lines: list[str]) -> float:
        return max(map(text_width, lines)) * self.font.digit + _COLUMN_GAP

    @cached_property
    def _body_widths(self) -> list[float]:
        """In digits."""
        widths = [0.0] * len(self.table.header)
        for entries in self.table.rows:
            for column, entry in enumerate(entries):
                if column in self.text_columns:
                    width = max(map(text_width, wrap(entry.text, self.text_limit)))
                else:
                    width = _number_width(entry)
                widths[column] = max(widths[column], width)
        return widths

    @cached_property
    def _header_lines(self) -> list[list[str]]:
        pairs = zip(self.table.header, self._body_widths, strict=True)
        return [wrap(heading, max(width, _LEAST_HEADING_WIDTH)) for heading, width in pairs]

    @cached_property
    def _column_widths(self) -> list[float]:
        """In points."""
        pairs = zip(self._header_lines, self._body_widths, strict=True)
        return [
            max(self._points(lines), width * self.font.digit + _COLUMN_GAP)
            for lines, width in pairs
        ]

    @cached_property
    def _row_heights(self) -> list[int]:
        heights = []
        for entries in self.table.rows:
            texts = [entries[column].text for column in self.text_columns]
            heights.append(max((len(wrap(text, self.text_limit)) for text in texts), default=1))
        return heights


def _number_width(entry: TableEntry) -> float:
    """Marks hang into the gap between columns."""
    width = text_width(entry.text) * (BOLD_FACTOR if entry.bold else 1)
    if entry.spread:
        width += text_width(f" {entry.spread}")
    return width

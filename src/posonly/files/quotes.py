"""Split delimited text into rows, so that a stray quote swallows none.

A quote at the start of a cell runs to the next one, over any line ends. That is right where the
writer quoted a cell. Many writers quote nothing, and then a ditto mark or a lone quote would make
one row of all the lines down to the next. Such a quote is told by what it would enclose.
"""

import csv
import re
from collections.abc import Iterator

import numpy as np

from posonly._utils.errors import InputError
from posonly.files.header import Row
from posonly.files.lines import Lines
from posonly.files.table import TableFile, lines_in_words

_END_OF_FILE = "\x1a"  # as DOS marked it, and some exports still do
_IN_PROSE = ",; "  # separators that an ordinary cell may well contain
_LEAST_SHARE_LIKE_ROWS = 0.75  # of the lines in quotes; any other is then refused by itself
_FEWEST_SEPARATORS = 3  # in quotes; with fewer, a cell's lines may be like rows by chance


class _Cursor:
    """It remembers the lines of the current row, so that they can be read again."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self.start = 0  # the position of that row's first line
        self.taken: list[str] = []

    def __iter__(self) -> "_Cursor":
        return self

    def __next__(self) -> str:
        position = self.start + len(self.taken)
        if position == len(self._lines):
            raise StopIteration
        self.taken.append(self._lines[position])
        return self.taken[-1]

    def keep_only_first(self) -> None:
        del self.taken[1:]

    def move_on(self) -> None:
        self.start += len(self.taken)
        self.taken.clear()


class Splitter:
    """It goes through the lines once, and can leave the regular ones to a quicker parser."""

    def __init__(self, file: TableFile, lines: Lines, dialect: csv.Dialect) -> None:
        self.passed_over = np.zeros(len(lines), dtype=bool)

        self._stray: list[int] = []  # the lines with a quote that was read as text
        self._doubtful: list[tuple[int, int]] = []  # the first and last lines of such rows
        self._n_long_rows = 0  # those of several lines that are surely one

        self._file = file
        self._separator = dialect.delimiter
        self._lines = _Cursor(lines)
        self._reader = csv.reader(self._lines, dialect)
        self._widths: set[int] = set()  # of the rows so far
        self._widest_line = ""
        self._regular_width: int | None = None
        self._irregular = np.zeros(0, dtype=np.intp)  # those lines' positions, then the end's

        separator = re.escape(self._separator)
        before = " *" if dialect.skipinitialspace else ""
        quoted = rf'"((?:[^"]|"")*+)" *?(?={separator}|$)'
        self._field = re.compile(rf"{separator}{before}(?:{quoted}|([^{separator}]*))")

    def pass_over(self, is_regular: np.ndarray, width: int) -> None:
        """From here on, a row that is one of those lines is marked in `passed_over`, not split."""
        self._regular_width = width
        self._irregular = np.flatnonzero(np.append(~is_regular, True))

    def rows(self) -> Iterator[Row]:
        """Yield the rows that are not blank, and then note what became of doubtful quotes."""
        taken = self._lines.taken
        while (fields := self._next_fields()) is not None:
            if len(taken) == 1 and len(fields) not in self._widths:
                self._widths.add(len(fields))
                if len(fields) == max(self._widths):
                    self._widest_line = taken[0]
            if "".join(fields).strip().strip(_END_OF_FILE):
                yield Row(self._line, fields)
            self._lines.move_on()
            if self._regular_width in self._widths:  # a regular line would add no new width
                self._pass_regular_lines()
        self._note_quotes()

    @property
    def _line(self) -> int:
        """The number of the line on which the current row starts."""
        return self._lines.start + 1

    def _pass_regular_lines(self) -> None:
        start = self._lines.start
        self._lines.start = int(self._irregular[self._irregular.searchsorted(start)])
        self.passed_over[start : self._lines.start] = True

    def _note_quotes(self) -> None:
        file = self._file
        if self._stray:
            file.notes.append(f"a stray quote on {lines_in_words(self._stray)} is read as text")
        if len(self._doubtful) > self._n_long_rows:
            first, last = self._doubtful[0]
            file.warnings.append(
                f"Line {first} of {file.path} opens a quote that ends on line {last}, so these "
                "lines are one row. If they are several, remove the quotes."
            )

    def _next_fields(self) -> list[str] | None:
        try:
            fields = next(self._reader, None)
        except csv.Error as error:
            if self._may_stand_alone(self._lines.taken[0]):
                return self._first_line_alone()
            raise InputError(
                f"Line {self._line} of {self._file.path} cannot be read ({error}); check its "
                "quotes."
            ) from None
        if fields is None:
            return None
        if len(self._lines.taken) > 1:
            return self._first_line_alone() if self._swallows_rows(fields) else fields
        if self._separator == "\t" and self._swallows_tabs(fields):
            self._stray.append(self._line)
            return self._lines.taken[0].rstrip("\r\n").split("\t")
        return fields

    def _first_line_alone(self) -> list[str]:
        self._stray.append(self._line)
        self._lines.keep_only_first()
        return self._split(self._lines.taken[0])

    def _split(self, line: str) -> list[str]:
        """A quote is text here, unless it and another enclose a whole field of this line."""
        fields = self._field.findall(self._separator + line.rstrip("\r\n"))
        return [quoted.replace('""', '"') or bare for quoted, bare in fields]

    def _usual_widths(self) -> set[int]:
        """Titles and notes are narrower."""
        widest = max(self._widths, default=0)
        return {width for width in self._widths if width > widest / 2}

    def _may_stand_alone(self, line: str) -> bool:
        """A line without an end is the last, and may have been cut off within its quotes."""
        if line.count('"') % 2 and not line.endswith(("\n", "\r")):
            return False
        is_before_the_table = max(self._widths, default=0) <= 1
        return is_before_the_table or len(self._split(line)) in self._usual_widths()

    def _swallows_tabs(self, fields: list[str]) -> bool:
        n_plain_fields = self._lines.taken[0].count("\t") + 1
        if n_plain_fields == len(fields):
            return False
        return len(fields) not in self._widths and n_plain_fields in self._usual_widths()

    def _swallows_rows(self, fields: list[str]) -> bool:
        """Are the lines of this row several rows? If that is unclear, it is noted as doubtful."""
        lines = [line for line in self._lines.taken if line.strip()]
        widths = self._usual_widths() | {len(fields)}
        long_enough = (line for line in lines if line.count(self._separator) + 1 >= min(widths))
        n_like_rows = sum(len(self._split(line)) in widths for line in long_enough)
        enclosed = "".join(cell for cell in fields if "\n" in cell or "\r" in cell)
        are_like_rows = len(lines) > 1 and n_like_rows >= _LEAST_SHARE_LIKE_ROWS * len(lines)
        if not are_like_rows or self._is_prose(enclosed):
            self._n_long_rows += 1
            return False
        fewest = _FEWEST_SEPARATORS if self._separator in _IN_PROSE else 1
        if enclosed.count(self._separator) < fewest or self._separator == " ":
            self._doubtful.append((self._line, self._line + len(self._lines.taken) - 1))
            return False
        return True

    def _is_prose(self, text: str) -> bool:
        """There a space follows each comma, which it does in few tables."""
        spaced = f"{self._separator} "
        if self._separator not in _IN_PROSE or spaced in self._widest_line:
            return False
        return text.count(spaced) > text.count(self._separator) / 2

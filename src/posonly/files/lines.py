"""The lines of delimited text, and those among them that any parser would split alike."""

from collections.abc import Iterator
from csv import Dialect
from itertools import pairwise, starmap

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from posonly.files.table import LONGEST_FIELD
from posonly.files.texts import TEXT, bytes_of, from_bytes, matches

_BYTES_SEARCHED_AT_ONCE = 2**18  # so few that they stay in cache
_BYTES_PARSED_AT_ONCE = 2**21  # more, since each part costs time for each column
_WORD = 64  # bits
# A wider row's pattern would be too large. In such rows, the csv module loses little to pyarrow.
_MOST_FIELDS = 1000
_FEED, _RETURN = b"\n\r"


class Lines:
    """The lines of a text in UTF-8, by position from 0. Each includes its line end."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._characters = np.frombuffer(content, np.uint8)
        ends = [start + np.flatnonzero(is_end) + 1 for start, is_end in _line_ends(content)]
        self._bounds = np.concatenate([[0], *ends], dtype=np.int64)
        if self._bounds[-1] < len(content):
            self._bounds = np.append(self._bounds, len(content))

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, position: int) -> str:
        return self.content[self._bounds[position] : self._bounds[position + 1]].decode()

    def are_regular(self, dialect: Dialect, width: int) -> np.ndarray:
        """Return which are a whole row of `width` fields, not blank, and with no quote amiss."""
        if width > _MOST_FIELDS or dialect.delimiter in '"\r\n' or not dialect.delimiter.isascii():
            return np.zeros(len(self), dtype=bool)
        separator = rf"\x{ord(dialect.delimiter):02x}"
        space = " " if dialect.skipinitialspace else ""
        field = rf'(?:"(?:[^"]|"")*"|[^{space}"{separator}\r\n][^{separator}\r\n]*)'
        if dialect.delimiter != space:  # two spaces are one separator
            field += "?"
        lines = from_bytes(self._characters, self._bounds, pa.large_binary())
        row = separator.join([field] * width) + r"\r?\n?"

        is_row = np.zeros(len(self), dtype=bool)
        for part in self._parts():
            is_row[part] = self._counts_of(dialect.delimiter, part) == width - 1
            # A quoted separator, or a space that is skipped, makes that count mislead.
            is_doubtful = (self._counts_of('"', part) > 0) | dialect.skipinitialspace
            if is_doubtful.any():
                is_row[part][is_doubtful] = matches(lines[part].filter(is_doubtful), row)
        is_filled = pc.match_substring_regex(lines, rf'[^\x00- "{separator}\x7f-\xff]')
        has_mark = pc.starts_with(lines, "\ufeff")  # of byte order, which pyarrow would drop
        is_short = np.diff(self._bounds) < LONGEST_FIELD
        return is_row & np.asarray(is_filled) & ~np.asarray(has_mark) & is_short

    def parsed(self, chosen: np.ndarray, separator: str, width: int) -> Iterator[pa.Table]:
        """Yield the fields of the chosen lines, which are regular, a part at a time."""
        names = list(map(str, range(width)))
        lines = from_bytes(self._characters, self._bounds)
        for part in self._parts():
            if not chosen[part].any():
                continue
            whole = lines[part]
            text, _ = bytes_of(whole if chosen[part].all() else whole.filter(chosen[part]))
            yield pyarrow.csv.read_csv(
                pa.py_buffer(text),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(text) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(delimiter=separator),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(names, TEXT)
                ),
            )

    def _parts(self) -> Iterator[slice]:
        cuts = self._bounds.searchsorted(range(0, len(self.content), _BYTES_PARSED_AT_ONCE))
        return starmap(slice, pairwise(np.union1d(cuts, [len(self)]).tolist()))

    def _counts_of(self, character: str, part: slice) -> np.ndarray:
        """Return how often each line has it. Bits are counted a word at a time, which is quick."""
        bounds = self._bounds[part.start : part.stop + 1]
        start, end = bounds[0], bounds[-1]
        if self.content.find(character.encode(), start, end) < 0:
            return np.zeros(len(bounds) - 1, np.intp)
        packed = np.packbits(self._characters[start:end] == ord(character), bitorder="little")
        bits = np.zeros((end - start) // _WORD + 1, "<u8")
        bits.view(np.uint8)[: len(packed)] = packed
        words, places = np.divmod(bounds - start, _WORD)
        n_to_end_of_word = np.bitwise_count(bits).cumsum(dtype=np.intp)[words]
        n_in_rest_of_word = np.bitwise_count(bits[words] >> places.astype(np.uint64))
        n_before_line = n_to_end_of_word - n_in_rest_of_word
        return np.diff(n_before_line)


def count_line_ends(content: bytes) -> int:
    return sum(int(np.count_nonzero(is_end)) for _, is_end in _line_ends(content))


def _line_ends(content: bytes) -> Iterator[tuple[int, np.ndarray]]:
    """Yield where a part of the text starts, and which of its bytes are the last of a line."""
    characters = np.frombuffer(content, np.uint8)
    has_returns = _RETURN in content
    for start in range(0, len(content), _BYTES_SEARCHED_AT_ONCE):
        part = characters[start : start + _BYTES_SEARCHED_AT_ONCE + 1]  # and the byte after it
        is_end = part == _FEED
        if has_returns:
            is_lone_return = part == _RETURN
            is_lone_return[:-1] &= ~is_end[1:]
            is_end |= is_lone_return
        yield start, is_end[:_BYTES_SEARCHED_AT_ONCE]

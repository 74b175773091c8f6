"""Find the subtotals and totals that a ledger or a report has among its entries.

A word is not enough, since "Total Fuels" is a vendor and "Total knee replacement" a paper. The row
must also hold the sum of the rows above it, back to an earlier total or to the start.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from posonly.files.quantities import read_numbers

_SUBTOTAL = r"sub-? ?totals?|zwischensumme|sous-total|subtotaal|subtotale|小計|小计"
_TOTAL = (
    r"(grand )?totals?|sum|summe|gesamt(summe|ergebnis)?|ergebnis|total général|totale|totaal|suma"
    rf"|合計|合计|総計|总计|{_SUBTOTAL}"
)
_WITH_THE_WORD = rf"[* ]*(({_TOTAL})([ :].*)?|.+ ({_TOTAL}):?)"
_NO_NAME_OF_A_THING = rf"[* ]*(({_TOTAL}):?|(totals? for|{_SUBTOTAL})[ :].*)"

_COLUMNS_SEARCHED = 20  # from the left; more would slow the reading of every wide table
_LONGEST_CELL = 200  # bytes; a longer one is neither a title nor a number, and slow to search
_USUALLY_FILLED = 0.9  # of the entries have a value in such a column, so a gap there stands out
_MOST_BLOCKS = 200  # that a total may cover, unless it covers all
_ROUNDING = 0.011  # a sum of amounts that are shown to the cent may be a cent off
_ROUNDING_AS_SHARE = 1e-4
_FEWEST_GAPS = 3  # with fewer, a gap in a row is no sign of a total
_TELLING_DIGITS = 4  # so many seldom agree by chance


class Subtotals(NamedTuple):
    sure: pd.Index  # of lines
    doubtful: pd.Index  # they look like totals, but their numbers are no sums


class _Start(NamedTuple):
    """Of a block of entries."""

    sums: np.ndarray  # of all the entries above it, for each column
    n_entries: int


def find_subtotals(cells: pd.DataFrame) -> Subtotals:
    columns = [column for _, column in cells.iloc[:, :_COLUMNS_SEARCHED].items()]
    texts = [_texts(column) for column in columns if pd.api.types.is_string_dtype(column.dtype)]
    has_word = _any_match(texts, _WITH_THE_WORD, len(cells))
    if not has_word.any() or has_word.all():
        return Subtotals(cells.index[:0], cells.index[:0])

    texts = [_texts(column) for column in columns if column.dtype.kind in "OUiuf"]
    is_empty = np.column_stack([pc.equal(column, "") for column in texts])
    usually_filled = (~is_empty[~has_word]).mean(axis=0) >= _USUALLY_FILLED
    has_gap = has_word & is_empty[:, usually_filled].any(axis=1)
    is_titled = _any_match(texts, _NO_NAME_OF_A_THING, len(cells))

    is_marked = has_word & (is_titled | (has_gap & (has_gap.sum() >= _FEWEST_GAPS)))

    numbers = _numbers(texts, np.flatnonzero(has_word))
    is_sum = _are_sums(numbers, has_word, is_marked)
    # Where "total" is an ordinary value, as beside "partial", a few such rows add up by chance.
    suspects = has_word.copy()
    for alike in (is_marked, has_word & ~is_marked):
        if is_sum[alike].sum() < alike.sum() / 2:
            suspects &= ~alike
    if (is_sum & ~suspects).any():
        is_sum = _are_sums(numbers, suspects, is_marked)
    is_doubtful = has_gap & ~is_sum & (has_word if is_sum.any() else is_titled)
    return Subtotals(cells.index[is_sum], cells.index[is_doubtful])


def _texts(column: pd.Series) -> pa.Array:
    texts = column.astype("string[pyarrow]").array.__arrow_array__().combine_chunks()
    short = pc.if_else(pc.less(pc.binary_length(texts), _LONGEST_CELL), texts, "long text")
    return pc.utf8_trim_whitespace(pc.utf8_normalize(short.fill_null(""), "NFKC"))


def _any_match(columns: list[pa.Array], pattern: str, n_rows: int) -> np.ndarray:
    found = np.zeros(n_rows, dtype=bool)
    for texts in columns:
        found |= np.asarray(pc.match_substring_regex(texts, f"^{pattern}$", ignore_case=True))
    return found


def _numbers(columns: list[pa.Array], suspects: np.ndarray) -> np.ndarray:
    """Return the columns in which a suspect has a number, with 0 for any other cell."""
    found = [np.zeros(len(columns[0]))]
    for texts in columns:
        if np.isfinite([*read_numbers(texts.take(suspects)).values()]).any():
            readings = read_numbers(texts).values()
            most = max(np.isfinite(values).sum() for values in readings)
            found += [values for values in readings if np.isfinite(values).sum() == most]
    return np.nan_to_num(np.column_stack(found), posinf=0, neginf=0)


@np.errstate(all="ignore")  # huge numbers overflow
def _are_sums(numbers: np.ndarray, suspects: np.ndarray, is_marked: np.ndarray) -> np.ndarray:
    """Unless a row is marked as a total, its sum must be one that chance would not give."""
    running = numbers.cumsum(axis=0)
    is_sum = np.zeros(len(numbers), dtype=bool)
    top = _Start(np.zeros(numbers.shape[1]), 0)
    after_totals: deque[_Start] = deque(maxlen=_MOST_BLOCKS)
    after_suspect = top  # which may have been a total that is out of date
    totals = top  # those found so far, which are no entries

    for row in np.flatnonzero(suspects).tolist():
        values = numbers[row]
        here = _Start(running[row] - values - totals.sums, row - totals.n_entries)
        starts = [top, *after_totals]
        if is_marked[row]:
            is_sum[row] = _summed_columns(values, starts, here, fewest_entries=1).any()
        if not is_sum[row]:
            summed = _summed_columns(values, [*starts, after_suspect], here, fewest_entries=2)
            is_sum[row] = any(map(_is_telling, values[summed]))
        if is_sum[row]:
            totals = _Start(totals.sums + values, totals.n_entries + 1)
            after_totals.append(here)
        else:
            after_suspect = _Start(here.sums + values, here.n_entries + 1)
    return is_sum


def _summed_columns(
    values: np.ndarray, starts: list[_Start], end: _Start, fewest_entries: int
) -> np.ndarray:
    """Return which of the values are the sum of the entries from any of the starts."""
    before = [start.sums for start in starts if end.n_entries - start.n_entries >= fewest_entries]
    sums = end.sums - np.reshape(before, (-1, len(values)))
    tolerance = np.minimum(_ROUNDING, _ROUNDING_AS_SHARE * abs(values))
    return (abs(sums - values) < tolerance).any(axis=0)


def _is_telling(value: float) -> bool:
    digits = f"{abs(value):.2f}".replace(".", "").strip("0")
    return len(digits) >= _TELLING_DIGITS

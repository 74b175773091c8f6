"""Find the subtotals and totals that a ledger or a report has among its entries.

A word is not enough, since "Total Fuels" is a vendor and "Total knee replacement" a paper. Nor is
a word with a sum, since a journal's "Invoice total" is an entry. The row must hold the sum of the
rows above it, back to an earlier total or to the start, and lack what the entries have.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from posonly.files.quantities import read_numbers
from posonly.files.texts import STABLE, Texts, arrow_texts, bytes_of, matches, may_contain

_SUBTOTAL = r"sub-? ?totals?|zwischensumme|sous-total|subtotaal|subtotale|小計|小计"
_TOTAL = (
    r"(grand )?totals?|sum|summe|gesamt(summe|ergebnis)?|ergebnis|total général|totale|totaal|suma"
    rf"|合計|合计|総計|总计|汇总|集計|{_SUBTOTAL}"
)
_WITH_THE_WORD = rf"[* ]*(({_TOTAL})([ :].*)?|.+ ({_TOTAL}):?)"
_NO_NAME_OF_A_THING = rf"[* ]*(({_TOTAL}):?|(totals? for|{_SUBTOTAL})[ :].*)"
# A cell with one of those words has this, whatever its Unicode form, so other cells are skipped.
_PART_OF_THE_WORD = rf"(?i:tota|sum|gesamt|ergebnis)|[^\x00- {STABLE}]"
_LOWER_CASE = 0x20  # the bit that puts an ASCII letter in lower case
_ENTRY_ID = r"[A-Za-z]+[-_/]?\d[\w/-]*"  # digits alone may only number the lines, totals and all

_COLUMNS_SEARCHED = 20  # from the left; more would slow the reading of every wide table
_LONGEST_CELL = 200  # bytes; a longer one is neither a title nor a number, and slow to search
_USUALLY_FILLED = 0.9  # of the entries have a value in such a column, so a gap there stands out
_MOST_BLOCKS = 200  # that a total may cover, unless it covers all
_CENT = 0.01
_ROUNDING_IF_MARKED = 0.01  # as a share of the sum, at most
_ROUNDING_OTHERWISE = 1e-4
_FEWEST_GAPS = 3  # with fewer, a gap in a row is no sign of a total
_TELLING_DIGITS = 4  # so many seldom agree by chance

# To tell totals that have no known word.
_ROWS_SEARCHED = 10_000  # from the top, since any table with gaps is searched
_MOST_TOTALS = 0.4  # as a share of the rows
_FEWEST_SUMS = 2
_DIGITS_OF_ALL_SUMS = 6


class Subtotals(NamedTuple):
    sure: pd.Index  # of lines
    like_entries: pd.Index  # they are sums, but too full to be surely totals
    doubtful: pd.Index  # they look like totals, but their numbers are no sums


class _Layout(NamedTuple):
    """That of the rows which sum up the block above them."""

    gaps: np.ndarray  # which columns are empty in them, and filled in entries
    is_bare: bool  # these are most columns, apart from the sums


class _Start(NamedTuple):
    """Of a block of entries."""

    sums: np.ndarray  # of all the entries above it, for each column
    n_entries: int


def find_subtotals(cells: pd.DataFrame) -> Subtotals:
    searched = cells.iloc[:, :_COLUMNS_SEARCHED]
    columns = [column for _, column in searched.items() if column.dtype.kind in "OUiuf"]
    has_word = np.zeros(len(cells), dtype=bool)
    for column in columns:
        if pd.api.types.is_string_dtype(column.dtype):
            has_word |= _have_the_word(arrow_texts(column))
    layout = _layout_of_totals([_texts(arrow_texts(each.head(_ROWS_SEARCHED))) for each in columns])
    none = Subtotals(cells.index[:0], cells.index[:0], cells.index[:0])
    if layout is None and not has_word.any():
        return none

    texts = [_texts(arrow_texts(column)) for column in columns]
    is_empty = _are_empty(texts)
    has_layout = is_empty[:, layout.gaps].all(axis=1) if layout else np.zeros_like(has_word)
    has_sign = (has_word | has_layout) & ~_have_own_id(texts)
    if not has_sign.any() or has_sign.all():
        return none
    usually_filled = (~is_empty[~has_sign]).mean(axis=0) >= _USUALLY_FILLED
    has_gap = has_sign & is_empty[:, usually_filled].any(axis=1)
    is_titled = _any_match(texts, _NO_NAME_OF_A_THING, len(cells))
    is_marked = has_sign & (is_titled | has_layout | (has_gap & (has_gap.sum() >= _FEWEST_GAPS)))

    numbers = _numbers(texts, np.flatnonzero(has_sign))
    is_sum = _sums_beyond_chance(numbers, has_sign, is_marked)
    is_sure = is_sum & has_gap & (has_word | bool(layout and layout.is_bare))
    if is_sure[~is_titled].sum() < is_sum[~is_titled].sum() / 2:
        is_sure &= is_titled  # the others are entries, of which a few have a gap
    seems_total = has_word | (has_layout & numbers.any(axis=1)) if is_sure.any() else is_titled
    is_doubtful = has_gap & ~is_sum & seems_total
    return Subtotals(cells.index[is_sure], cells.index[is_sum & ~is_sure], cells.index[is_doubtful])


def _sums_beyond_chance(
    numbers: np.ndarray, has_sign: np.ndarray, is_marked: np.ndarray
) -> np.ndarray:
    is_sum = _are_sums(numbers, has_sign, is_marked)
    # Where "total" is an ordinary value, as beside "partial", a few such rows add up by chance.
    suspects = has_sign.copy()
    for alike in (is_marked, has_sign & ~is_marked):
        if is_sum[alike].sum() < alike.sum() / 2:
            suspects &= ~alike
    if (is_sum & ~suspects).any():
        is_sum = _are_sums(numbers, suspects, is_marked)
    return is_sum


def _layout_of_totals(columns: list[pa.Array]) -> _Layout | None:
    """Look for a column whose gaps are in rows that each hold the sum since the gap before."""
    if not columns or not len(columns[0]):
        return None
    is_empty = _are_empty(columns)
    n_gaps = is_empty.sum(axis=0)
    has_few_gaps = (n_gaps >= _FEWEST_SUMS) & (n_gaps <= _MOST_TOTALS * len(is_empty))
    if not has_few_gaps.any():
        return None
    with_gaps = np.flatnonzero(is_empty[:, has_few_gaps].any(axis=1))
    numbers = [_numbers([texts], with_gaps) for texts in columns]
    for place in np.flatnonzero(has_few_gaps):
        ends = np.flatnonzero(is_empty[:, place])
        sums = np.column_stack([_sums_of_blocks(values, ends) for values in numbers])
        if sums.any():
            totals = ends[sums.any(axis=1)]
            is_filled = (~is_empty[~is_empty[:, place]]).mean(axis=0) >= _USUALLY_FILLED
            gaps = is_filled & is_empty[totals].all(axis=0)
            others = is_filled & ~gaps & ~sums.any(axis=0)
            return _Layout(gaps, bool(gaps.sum() > others.sum()))
    return None


@np.errstate(all="ignore")  # huge numbers overflow
def _sums_of_blocks(readings: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Return which of those rows hold the sum since the one before, if too many do for chance."""
    for values in readings.T:
        stated = values[ends]
        sums = np.diff(values.cumsum()[ends], prepend=0) - stated
        n_entries = np.diff((values != 0).cumsum()[ends], prepend=0) - 1
        is_tested = (stated != 0) & (n_entries > 1)
        is_sum = is_tested & _agree(stated, sums, n_entries, _ROUNDING_IF_MARKED)
        distinct = np.unique(stated[is_sum])
        are_many = len(distinct) >= _FEWEST_SUMS and is_sum.sum() >= is_tested.sum() / 2
        if are_many and sum(map(_n_digits, distinct)) >= _DIGITS_OF_ALL_SUMS:
            return is_sum
    return np.zeros(len(ends), dtype=bool)


def _have_own_id(columns: list[pa.Array]) -> np.ndarray:
    found = np.zeros(len(columns[0]), dtype=bool)
    for texts in columns:
        is_id = Texts(texts).fit(_ENTRY_ID)
        if is_id.mean() > 1 / 2 and len(texts.filter(is_id).unique()) == is_id.sum():
            found |= is_id
    return found


def _are_empty(columns: list[pa.Array]) -> np.ndarray:
    return np.column_stack([pc.equal(texts, "") for texts in columns])


def _have_the_word(cells: pa.Array) -> np.ndarray:
    found = np.zeros(len(cells), dtype=bool)
    # Each such part has a byte from "s" up, which is still quicker to look for.
    has_late_letter = (bytes_of(cells)[0] | _LOWER_CASE).max(initial=0) >= ord("s")
    if not (has_late_letter and may_contain(cells, _PART_OF_THE_WORD)):
        return found
    is_suspect = np.asarray(pc.match_substring_regex(cells, _PART_OF_THE_WORD).fill_null(False))
    suspects = cells.filter(is_suspect).dictionary_encode()
    distinct = _texts(suspects.dictionary)
    found[is_suspect] = matches(distinct, f"(?i:{_WITH_THE_WORD})").take(suspects.indices)
    return found


def _texts(texts: pa.Array) -> pa.Array:
    short = pc.if_else(pc.less(pc.binary_length(texts), _LONGEST_CELL), texts, "long text")
    return pc.utf8_trim_whitespace(pc.utf8_normalize(short.fill_null(""), "NFKC"))


def _any_match(columns: list[pa.Array], pattern: str, n_rows: int) -> np.ndarray:
    found = np.zeros(n_rows, dtype=bool)
    for texts in columns:
        found |= matches(texts, f"(?i:{pattern})")
    return found


def _numbers(columns: list[pa.Array], suspects: np.ndarray) -> np.ndarray:
    """Return the columns in which a suspect has a number, with 0 for any other cell."""
    found = [np.zeros(len(columns[0]))]
    for texts in columns:
        if np.isfinite([*read_numbers(Texts(texts.take(suspects))).values()]).any():
            readings = read_numbers(Texts(texts)).values()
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
            is_sum[row] = _summed_columns(values, starts, here, is_marked=True).any()
        if not is_sum[row]:
            summed = _summed_columns(values, [*starts, after_suspect], here, is_marked=False)
            is_sum[row] = any(_n_digits(value) >= _TELLING_DIGITS for value in values[summed])
        if is_sum[row]:
            totals = _Start(totals.sums + values, totals.n_entries + 1)
            after_totals.append(here)
        else:
            after_suspect = _Start(here.sums + values, here.n_entries + 1)
    return is_sum


def _summed_columns(
    values: np.ndarray, starts: list[_Start], end: _Start, *, is_marked: bool
) -> np.ndarray:
    """Return which of the values are the sum of the entries from any of the starts."""
    fewest_entries, share = (1, _ROUNDING_IF_MARKED) if is_marked else (2, _ROUNDING_OTHERWISE)
    n_entries = end.n_entries - np.array([[start.n_entries] for start in starts])
    sums = end.sums - np.array([start.sums for start in starts])
    return (_agree(values, sums, n_entries, share) & (n_entries >= fewest_entries)).any(axis=0)


def _agree(stated: np.ndarray, sums: np.ndarray, n_entries: np.ndarray, share: float) -> np.ndarray:
    """Amounts are shown whole or to the cent. Their errors add up as the root of their number."""
    step = np.where(stated == stated.round(), 1, _CENT)
    rounding = step * np.sqrt(np.maximum(n_entries, 1))
    return abs(sums - stated) < np.minimum(rounding, share * abs(stated))


def _n_digits(value: float) -> int:
    return len(f"{abs(value):.2f}".replace(".", "").strip("0"))

"""Find the rows that another file's IDs name, also after a spreadsheet has changed those IDs.

Excel makes a date of SEPT7, and 4.95816E+17 of a long number. Neither can be undone, but it can be
done to the intact IDs, to see which of them would have come out so.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from posonly._utils.errors import first_few, plural
from posonly.ranking.cell_keys import cell_key, exact_key, hash_rows, id_key

# How a month's name starts, in English and then in other languages.
_MONTHS = (
    *("jan|ene|gen", "feb|f[eé]v", "mar|mär|mrz|mrt", "apr|avr|abr", "may|mai|mei|mag", "jun"),
    *("jul", "aug|ago", "sep|set", "oct|okt|out|ott", "nov", "dec|dez|dic|déc"),
)
_MONTH = f"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_TAKEN_FOR_A_DATE = rf"{_MONTH}[- ]?\d\d?|\d\d?[- ]?{_MONTH}|\d\d?[-/]\d\d?"
_NAMED_DATE = rf"\d\d?(?:-|\. ?){_MONTH}\.?(?:-\d\d|-\d{{4}})?|{_MONTH}-\d\d"
_YEAR_FIRST = r"\d{4}-\d\d-\d\d(?: 00:00:00)?"
_YEAR_LAST = r"\d\d?[/.]\d\d?[/.](?:\d\d|\d{4})"
_SERIAL_DATE = r"(?:3[6-9]|4\d)\d{3}(?:\.0)?"  # the days since 1900, for 1998 to 2036
_EXCELS_FIRST_DAY = date(1899, 12, 30)

_TAKEN_FOR_A_NUMBER = r"\d{12,300}|\d{1,200}e\d\d?"  # Excel writes shorter numbers in full
_SCIENTIFIC = r"\d(?:[.,]\d+)?e\+\d\d"
_DIGITS_KEPT = 15  # by Excel, which puts zeros for the rest
_CUT_SHORT = rf"\d{{{_DIGITS_KEPT}}}0{{1,30}}"
_LOST_BY_EXCEL = 10.0 ** (1 - _DIGITS_KEPT)  # at most, as a share of the number

_DATE = f"{_NAMED_DATE}|{_YEAR_FIRST}|{_YEAR_LAST}|{_SERIAL_DATE}"
_DAMAGED = f"{_DATE}|{_SCIENTIFIC}|{_CUT_SHORT}"

_LEAST_AGREEING = 0.5  # of the other cells of two rows that are said to be one
_MOST_CHARACTERS = 400  # of the IDs that a warning lists
_ADVICE = "To keep IDs whole, import their column into the spreadsheet as text."


class Trace(NamedTuple):
    """Where an ID leads that matches no row, since a spreadsheet changed it or the table's."""

    rows: list[int]
    is_sure: bool  # otherwise at most one of those rows is meant
    damaged: str
    intact: list[str]  # the IDs that it may have been


def rows_with_cells(rows: pd.DataFrame, typed: pd.DataFrame, *, are_ids: bool) -> list[list[int]]:
    """A spelling that is not in the table will do, if it can mean only one that is."""
    exact = hash_rows(rows, exact_key)
    found: list[list[int]] = [[] for _ in range(len(typed))]
    for key in (exact_key, id_key, cell_key):
        if all(found):
            break
        hashes = pd.Series(exact if key is exact_key else hash_rows(rows, key))
        rows_by_hash = hashes.groupby(hashes).indices
        for place, of_line in enumerate(hash_rows(typed, key)):
            alike = rows_by_hash.get(of_line, np.empty(0, dtype=np.intp))
            is_ambiguous = are_ids and len(np.unique(exact[alike])) > 1
            if not found[place] and not is_ambiguous:
                found[place] = alike.tolist()
    return found


def trace_damaged(
    typed: pd.Series,
    in_table: pd.Series,
    typed_values: np.ndarray | None = None,
    table_values: np.ndarray | None = None,
) -> dict[int, Trace]:
    """Return the traces by position in `typed`.

    The values are hashes of the columns that the two files share, as (n_rows, n_columns). They
    decide between the rows that an ID may have named.
    """
    own, theirs = _texts(typed), _texts(in_table)
    if not (_fit(own, _DAMAGED).any() or _fit(theirs, _DAMAGED).any()):
        return {}
    originals = _originals(own, theirs)
    became = defaultdict(list)
    for damaged, names in _originals(theirs, own).items():
        for name in names:
            became[name].append(damaged)
    if not originals and not became:
        return {}

    named = theirs[theirs.isin(set(chain(*originals.values(), *became.values())))]
    rows_by_id = named.groupby(named).groups
    traces = {}
    for place, name in own[own.isin([*originals, *became])].items():
        rows = np.concatenate([rows_by_id[other] for other in originals.get(name) or became[name]])
        is_borne_out = True
        if typed_values is not None and table_values is not None and typed_values.size:
            agreeing = (table_values[rows] == typed_values[place]).mean(axis=1)
            is_borne_out = bool(agreeing.max() >= _LEAST_AGREEING)
            rows = rows[agreeing == agreeing.max()]
        names = theirs[rows].unique().tolist()
        if name in originals:
            traces[place] = Trace(rows.tolist(), is_borne_out and len(names) == 1, name, names)
        else:  # several IDs may have come out the same
            traces[place] = Trace(rows.tolist(), is_borne_out and len(rows) == 1, names[0], [name])
    return traces


def warnings_on(traces: Iterable[Trace], first: object, second: object) -> list[str]:
    """`first` and `second` name the two files."""
    sure: dict[str, None] = {}
    unsure: dict[str, None] = {}
    for trace in traces:
        was = first_few(map(repr, trace.intact), separator=" or ")
        (sure if trace.is_sure else unsure)[f"{trace.damaged!r} for {was}"] = None

    def changed(ids: dict[str, None]) -> str:
        n_named = max(_MOST_CHARACTERS // max(map(len, ids)), 1)
        return (
            f"A spreadsheet such as Excel has changed {plural(len(ids), 'ID')} between {first} "
            f"and {second}: {first_few(ids, n_named)}."
        )

    warnings = []
    if sure:
        warnings.append(f"{changed(sure)} The rows were matched all the same. {_ADVICE}")
    if unsure:
        warnings.append(
            f"{changed(unsure)} It is unclear which rows are meant, so they stay unlabelled, and "
            "may come back as finds. Correct those IDs."
        )
    return warnings


def cause_of_damage(cell: object) -> str | None:
    """Return a sentence if that ID looks like a spreadsheet's work."""
    text = exact_key(cell)
    if re.fullmatch(f"{_SCIENTIFIC}|{_CUT_SHORT}", text.lower()):
        return f"{text!r} looks like a long number that Excel has rounded. {_ADVICE}"
    if re.fullmatch(_NAMED_DATE, text.lower()):
        return f"{text!r} looks like a name that Excel has made a date. {_ADVICE}"
    return None


def is_rounded(ids: pd.Series) -> np.ndarray:
    """Return which are in scientific notation. Those may have differed before."""
    return _fit(_texts(ids), _SCIENTIFIC).to_numpy()


def _texts(ids: pd.Series) -> pd.Series:
    """The index is the position."""
    if ids.dtype == object or not is_string_dtype(ids.dtype):
        ids = ids.astype(object).map(str, na_action="ignore")
    texts = ids.astype("string[pyarrow]")
    return texts.fillna("").str.strip().reset_index(drop=True)


def _fit(texts: pd.Series, pattern: str) -> pd.Series:
    return texts.str.lower().str.fullmatch(f"(?:{pattern})").astype(bool)


def _originals(damaged: pd.Series, intact: pd.Series) -> dict[str, list[str]]:
    """Return the intact IDs that each damaged one may have been, if there are any."""
    long_numbers = damaged[_fit(damaged, rf"\d{{{_DIGITS_KEPT + 1},}}")]
    is_whole = not _fit(long_numbers, _CUT_SHORT).all()  # an ID may end in 0 by itself
    rounding = _SCIENTIFIC if is_whole else f"{_SCIENTIFIC}|{_CUT_SHORT}"

    unmatched = damaged[~damaged.isin(intact)].drop_duplicates()
    unclaimed = intact[~intact.isin(damaged)].drop_duplicates()
    found = _before_dates(unmatched, unclaimed)
    found |= _before_rounding(unmatched[_fit(unmatched, rounding)], unclaimed)
    return {name: originals for name, originals in found.items() if originals}


def _before_dates(damaged: pd.Series, intact: pd.Series) -> dict[str, list[str]]:
    by_day = defaultdict(list)
    for name in intact[_fit(intact, _TAKEN_FOR_A_DATE) & ~_fit(intact, _NAMED_DATE)]:
        for day in _days(name.lower()):
            by_day[day].append(name)
    if not by_day:
        return {}
    dates = damaged[_fit(damaged, _DATE)]
    return {
        text: sorted({name for day in _days(text.lower()) for name in by_day.get(day, [])})
        for text in dates
    }


def _days(text: str) -> set[tuple[int, int]]:
    """Return each (month, day) that it may stand for."""
    numbers = list(map(int, re.findall(r"\d+", text)))
    for month, start in enumerate(_MONTHS, 1):
        if re.match(rf"[^a-z]*(?:{start})", text):
            return {(month, numbers[0])}
    if re.fullmatch(_SERIAL_DATE, text):
        day = _EXCELS_FIRST_DAY + timedelta(days=numbers[0])
        return {(day.month, day.day)}
    if re.fullmatch(_YEAR_FIRST, text):
        return {(numbers[1], numbers[2])}
    return {(numbers[0], numbers[1]), (numbers[1], numbers[0])}


def _before_rounding(rounded: pd.Series, intact: pd.Series) -> dict[str, list[str]]:
    if rounded.empty:
        return {}
    names = intact[_fit(intact, _TAKEN_FOR_A_NUMBER)].to_numpy(object)
    sizes = names.astype(float)
    order = np.argsort(sizes)
    names, sizes = names[order], sizes[order]

    found = {}
    for text in rounded:
        shown = Decimal(text.replace(",", "."))
        last_place = 10.0 ** int(shown.as_tuple().exponent)
        margin = last_place / 2 + float(shown) * _LOST_BY_EXCEL
        start, end = np.searchsorted(sizes, [float(shown) - margin, float(shown) + margin])
        alike = names[start:end].tolist()
        if text.isdigit():  # its first digits are whole, and only zeros follow
            alike = [name for name in alike if _is_cut_to(name, text)]
        found[text] = alike
    return found


def _is_cut_to(name: str, text: str) -> bool:
    return name.isdigit() and 0 < abs(int(name) - int(text)) < 10 ** (len(text) - _DIGITS_KEPT)

"""Dates and times as people write them.

pandas parses them, but only the forms here: by itself it takes "may" or "1st" for a date.
"""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa

from posonly.files._numbers import matches, replaced

_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?i:[ap]m)?"
_OPTIONAL_TIME = rf"(?:[T,: ]+{_CLOCK} ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
_OPTIONAL_WEEKDAY = r"(?:[A-Za-z]+,? )?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_FORMS = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",  # 2024-01-02
    rf"{_OPTIONAL_WEEKDAY}{_DAY}[-. ]*{_MONTH}[-, ]*{_YEAR}",  # 2 Jan 2024, or 02jan2024
    rf"{_OPTIONAL_WEEKDAY}{_MONTH} {_DAY},? {_YEAR}",  # Jan 2, 2024
    rf"{_MONTH} \d{{4}}",  # Jan 2024
    rf"\d{{1,2}}[-/]\d{{1,2}}[-/]{_YEAR}",  # 02/01/2024, in either order
    rf"\d{{1,2}}\.\d{{1,2}}\.{_YEAR}",  # 02.01.2024, likewise
)
_BEFORE_YEAR = rf"\d\d?[-/.]\d\d?[-/.]|[^:]*[A-Za-z]{{3}}(?:[-., ]*| {_DAY},? )"
# Two-digit years run from 1940 to 2039, where the parser's would move with today's date.
_WITH_FULL_YEAR = {
    rf"^({_BEFORE_YEAR})([0-3]\d{_OPTIONAL_TIME})$": r"\120\2",  # RE2's groups have one digit
    rf"^({_BEFORE_YEAR})([4-9]\d{_OPTIONAL_TIME})$": r"\119\2",
    r"(\d{4}):": r"\1 ",  # as SAS parts it from the time
}
_IN_DIGITS = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
_YEAR_FIRST = {"day-first": r"\3-\2-\1", "month-first": r"\3-\1-\2"}
_IMPOSSIBLE_MONTH = r"\d{4}[-/.](?:1[3-9]|[2-9]\d).*"  # the parser would swap it with the day


def read_dates(texts: pa.Array) -> dict[str, np.ndarray]:
    """Return seconds since 1970 for each order of day and month, or else NaN."""
    has_form = matches(texts, f"(?:{'|'.join(_FORMS)}){_OPTIONAL_TIME}")
    if not has_form.any():
        return {"any order": np.full(len(texts), np.nan)}
    texts = replaced(texts, _WITH_FULL_YEAR)
    readings = {}
    for order, year_first in _YEAR_FIRST.items():
        dates = replaced(texts, {_IN_DIGITS: year_first})
        readings[order] = _seconds(dates, has_form & ~matches(dates, _IMPOSSIBLE_MONTH))
    return readings


def read_times(texts: pa.Array) -> dict[str, np.ndarray]:
    """Return seconds since midnight, or else NaN."""
    return {"clock": _seconds(replaced(texts, {"^": "1970-01-01 "}), matches(texts, _CLOCK))}


def _seconds(texts: pa.Array, chosen: np.ndarray) -> np.ndarray:
    epoch = pd.Timestamp(0, tz="UTC").as_unit("s")
    seconds = np.full(len(texts), np.nan)
    for form in ("ISO8601", "mixed"):  # the second is slow, so it gets only what is left
        left = chosen & np.isnan(seconds)
        if left.any():
            with warnings.catch_warnings(action="ignore"):
                dates = pd.to_datetime(texts.filter(left).tolist(), "coerce", utc=True, format=form)
            seconds[left] = (dates - epoch).total_seconds()
    return seconds

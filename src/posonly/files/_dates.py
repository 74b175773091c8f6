"""Dates as people write them."""

import warnings

import numpy as np
import pandas as pd

DATE_ORDERS = ("day-first", "month-first")

_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?"
_ZONE = r"(?:Z|UTC|[+-]\d\d(?::?\d\d)?)"
_OPTIONAL_TIME = rf"(?:[T, ]+{_CLOCK} ?(?i:[ap]m)? ?{_ZONE}?)?"
_OPTIONAL_WEEKDAY = r"(?:[A-Za-z]+,? )?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_FORMS = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",  # 2024-01-02
    rf"{_OPTIONAL_WEEKDAY}{_DAY}[-. ]+{_MONTH}[-, ]+{_YEAR}",  # 2 Jan 2024
    rf"{_OPTIONAL_WEEKDAY}{_MONTH} {_DAY},? {_YEAR}",  # Jan 2, 2024
    rf"{_MONTH} \d{{4}}",  # Jan 2024
    rf"\d{{1,2}}[-/]\d{{1,2}}[-/]{_YEAR}",  # 02/01/2024, in either order
    rf"\d{{1,2}}\.\d{{1,2}}\.{_YEAR}",  # 02.01.2024, likewise
)
# Two-digit years run from 1940 to 2039, which takes in most birth dates and the near future.
_SHORT_YEARS_BY_CENTURY = {"20": r"[0-3]\d", "19": r"[4-9]\d"}


def look_like_dates(texts: pd.Series) -> pd.Series:
    return texts.str.fullmatch(f"(?:{'|'.join(_FORMS)}){_OPTIONAL_TIME}")


def read_dates(texts: pd.Series, order: str) -> np.ndarray:
    """Return seconds since 1970, or NaN for what is no date in that order."""
    texts = _with_centuries(texts.where(look_like_dates(texts)))
    year_first = r"\3-\2-\1" if order == "day-first" else r"\3-\1-\2"
    texts = texts.str.replace(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", year_first, regex=True)
    # The parser would swap an impossible month with the day.
    impossible = texts.str.contains(r"^\d{4}[-/.](?:1[3-9]|[2-9]\d)", na=True)
    return _seconds(texts.where(~impossible))


def _with_centuries(texts: pd.Series) -> pd.Series:
    in_digits = r"\d\d?[-/.]\d\d?[-/.]"
    in_words = rf"[^:]*[A-Za-z]{{3}}(?:[-., ]+| {_DAY},? )"
    for century, short_year in _SHORT_YEARS_BY_CENTURY.items():
        date = rf"^({in_digits}|{in_words})({short_year})({_OPTIONAL_TIME})$"
        # The tilde keeps the century's digits from being read as part of the group's number.
        texts = texts.str.replace(date, rf"\1~{century}\2\3", regex=True)
        texts = texts.str.replace("~", "")
    return texts


def _seconds(texts: pd.Series) -> np.ndarray:
    epoch = pd.Timestamp(0, tz="UTC").as_unit("s")
    seconds = np.full(len(texts), np.nan)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for form in ("ISO8601", "mixed"):  # the second is slow, so it gets only what is left
            left = np.isnan(seconds) & texts.notna().to_numpy()
            dates = pd.to_datetime(texts[left], format=form, utc=True, errors="coerce")
            seconds[left] = (dates - epoch).dt.total_seconds()
    return seconds

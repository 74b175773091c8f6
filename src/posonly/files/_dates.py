"""Dates as people write them."""

import warnings

import numpy as np
import pandas as pd

_TIME = r"(?:[T, ]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?i:[ap]m)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:\d{4}|\d\d)"
_YEAR_FIRST = r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}"
_WORDED = (
    rf"(?:[A-Za-z]+,? )?(?:{_DAY}[-. ]+{_MONTH}[-, ]+|{_MONTH} {_DAY},? ){_YEAR}|{_MONTH} \d{{4}}"
)
_EITHER = rf"\d{{1,2}}(?:[-/]\d{{1,2}}[-/]|\.\d{{1,2}}\.){_YEAR}"


def look_like_dates(texts: pd.Series) -> pd.Series:
    return texts.str.fullmatch(rf"(?:{_YEAR_FIRST}|{_WORDED}|{_EITHER}){_TIME}")


def read_dates(texts: pd.Series, order: str) -> np.ndarray:
    """Return seconds since 1970, or NaN for what is no date in that order."""
    texts = texts.where(look_like_dates(texts))
    # Two-digit years run from 1940 to 2039.
    for digits, century in ((r"[0-3]\d", "20"), (r"[4-9]\d", "19")):
        short = (
            rf"^(\d\d?[-/.]\d\d?[-/.]|[^:]*[A-Za-z]{{3}}(?:[-., ]+| {_DAY},? ))({digits})({_TIME})$"
        )
        texts = texts.str.replace(short, rf"\1~{century}\2\3", regex=True).str.replace("~", "")
    ordered = r"\3-\2-\1" if order == "day-first" else r"\3-\1-\2"
    texts = texts.str.replace(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", ordered, regex=True)
    # Year first, the parser would swap an impossible month with the day.
    texts = texts.where(~texts.str.contains(r"^\d{4}[-/.](?:1[3-9]|[2-9]\d)", na=True))
    seconds = np.full(len(texts), np.nan)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for form in ("ISO8601", "mixed"):  # the second is slow, so it gets only what is left
            left = np.isnan(seconds) & texts.notna().to_numpy()
            dates = pd.to_datetime(texts[left], format=form, utc=True, errors="coerce")
            seconds[left] = (dates - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds()
    return seconds

"""Numbers, dates and times, from the texts in which people write them.

Each reader takes a column's distinct texts, and returns their values under each convention.
A text that is not of that kind has the value NaN.
"""

import warnings
from collections import Counter
from collections.abc import Set as AbstractSet

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Numbers.
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_INFINITY = r"(?i:inf|infinity)"
BARE_NUMBER = rf"[+-]?(?:(?:\d+\.?\d*|\.\d+){_EXPONENT}|{_INFINITY})"  # as `float` takes it
_CURRENCY_CODE = "(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK)"
# A code needs a space, since CAD001 is a name.
_CURRENCY = rf"(?:(?:US|AU?|CA?|NZ|HK|R)?\$|[€£¥₹₩₽₺]|\b{_CURRENCY_CODE} | {_CURRENCY_CODE}\b)"
UNIT_SIGN = f"(?:{_CURRENCY}|%)"
_DECORATIONS = {
    "\N{MINUS SIGN}": "-",
    f"^(?:{_CURRENCY} ?-|- ?{_CURRENCY})$": "0",  # as an accountant writes it
    f" ?{UNIT_SIGN} ?": "",
    r"(\d)[.,]--?$": r"\1",  # 12,- is a whole amount
    r"^\( ?(.*?) ?\)$": r"-\1",  # (3) is -3
    r"^(.*\d) ?-$": r"-\1",  # and so is 3-
    r"^- (\d)": r"-\1",
}
IN_BRACKETS = rf"{_CURRENCY}? ?\(.*\d.*\) ?{_CURRENCY}?"

# Debits and credits.
_AMOUNT = r"\d(?:[\d.,' ]*\d)?"
_WITH_CENTS = r"\d[\d.,' ]*[.,]\d\d"
_DEBIT = r"(?i:dr\.?|debit)"
_CREDIT = r"(?i:cr\.?|credit)"
_SIDE = f"(?:{_DEBIT}|{_CREDIT})"
_LETTERS_FOR_SIDES = [("D", "C"), ("S", "H")]  # the latter for Soll and Haben
_BEFORE_A_LETTER = rf".*\d[.,]\d\d ?{_CURRENCY}? ?"
_SURELY_BOOKED = f"{_WITH_CENTS} ?{_SIDE}|{_SIDE} ?{_WITH_CENTS}|{_AMOUNT} {_SIDE}"  # not CR 123
MONEY = f".*{_CURRENCY}.*|{IN_BRACKETS}|{_SURELY_BOOKED}"

_TO_LAST_WORD_IN_SINGULAR = {"^.* ": "", r"(\w{3})s$": r"\1"}
_LEAST_SHARE_WITH_UNIT = 0.9

# pandas parses dates, but only these forms: by itself it takes "may" or "1st" for one.
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?i:[ap]m)?"
_OPTIONAL_TIME = rf"(?:[T,: ]+{_CLOCK} ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
_OPTIONAL_WEEKDAY = r"(?:[A-Za-z]+,? )?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_DATE_FORMS = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",  # 2024-01-02
    rf"{_OPTIONAL_WEEKDAY}{_DAY}[-. ]*{_MONTH}[-, ]*{_YEAR}",  # 2 Jan 2024, or 02jan2024
    rf"{_OPTIONAL_WEEKDAY}{_MONTH} {_DAY},? {_YEAR}",  # Jan 2, 2024
    rf"{_MONTH} \d{{4}}",  # Jan 2024
    rf"\d{{1,2}}[-/]\d{{1,2}}[-/]{_YEAR}",  # 02/01/2024, in either order
    rf"\d{{1,2}}\.\d{{1,2}}\.{_YEAR}",  # 02.01.2024, likewise
)
_DATE = f"(?:{'|'.join(_DATE_FORMS)}){_OPTIONAL_TIME}"
_FULL_YEAR = r"(?:1[6-9]|20)\d\d"
_TO_START_OF_RANGE = {
    f"^({_DATE})(?:/| ?--? ?| to ){_DATE}$": r"\1",
    rf"^(\d{{4}}-\d\d-\d\d{_OPTIONAL_TIME})/\d[\d:.TZ+-]*$": r"\1",  # ISO 8601 may shorten the end
}
# Beside whole dates, a month or a year is a range too.
_TO_FIRST_DAY = {
    rf"^({_FULL_YEAR}-\d\d)(?:/{_FULL_YEAR}-\d\d)?$": r"\1-01",
    f"^({_FULL_YEAR})(?:/{_FULL_YEAR})?$": r"\1-01-01",
}
_BEFORE_YEAR = rf"\d\d?[-/.]\d\d?[-/.]|[^:]*[A-Za-z]{{3}}(?:[-., ]*| {_DAY},? )"
# Two-digit years run from 1940 to 2039, where the parser's would move with today's date.
_WITH_FULL_YEAR = {
    rf"^({_BEFORE_YEAR})([0-3]\d{_OPTIONAL_TIME})$": r"\120\2",  # group 1, then 20, then group 2
    rf"^({_BEFORE_YEAR})([4-9]\d{_OPTIONAL_TIME})$": r"\119\2",
    r"(\d{4}):": r"\1 ",  # as SAS parts it from the time
}
_IN_DIGITS = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
_YEAR_FIRST = {"day-first": r"\3-\2-\1", "month-first": r"\3-\1-\2"}
_IMPOSSIBLE_MONTH = r"\d{4}[-/.](?:1[3-9]|[2-9]\d).*"  # the parser would swap it with the day
_SPAN = r"(?:\d+ days?,? )?\d+:[0-5]\d:[0-5]\d(?:\.\d+)?"  # may pass 24 hours


def read_numbers(texts: pa.Array, letters: AbstractSet[str] | None = None) -> dict[str, np.ndarray]:
    """Return the values if the decimal mark is a "point" and if it is a "comma".

    `letters` are the `side_letters` of the whole column, if the texts are only a part of it.
    """
    if not matches(texts, rf"[+-]?[\d.,]*{_EXPONENT}").all():
        letters = side_letters(texts) if letters is None else letters
        texts = _without_unit(_with_sides_as_signs(replaced(texts, _DECORATIONS), letters))
    return {
        "point": _numbers_with(texts, decimal=".", thousands=",' "),
        "comma": _numbers_with(texts, decimal=",", thousands=".' "),
    }


def read_dates(texts: pa.Array) -> dict[str, np.ndarray]:
    """Return seconds since 1970 for each order of day and month."""
    has_form = matches(texts, _DATE)
    if not has_form.all():
        texts = replaced(texts, _TO_START_OF_RANGE)
        if not matches(texts, _DATE).any():
            return {"any order": np.full(len(texts), np.nan)}
        texts = replaced(texts, _TO_FIRST_DAY)
        has_form = matches(texts, _DATE)
    texts = replaced(texts, _WITH_FULL_YEAR)
    readings = {}
    for order, year_first in _YEAR_FIRST.items():
        dates = replaced(texts, {_IN_DIGITS: year_first})
        readings[order] = _seconds(dates, has_form & ~matches(dates, _IMPOSSIBLE_MONTH))
    return readings


def read_times(texts: pa.Array) -> dict[str, np.ndarray]:
    """Return seconds since midnight, or those of a span of time."""
    if not matches(texts, _SPAN).any():  # beside 1:02:10, 59:30 would be minutes and seconds
        texts = replaced(texts, {r"^(\d+:\d\d)$": r"\1:00"})
    is_span = matches(texts, _SPAN)
    seconds = _seconds(replaced(texts, {"^": "1970-01-01 "}), matches(texts, _CLOCK) & ~is_span)
    spans = pd.to_timedelta(texts.filter(is_span).tolist(), errors="coerce")
    seconds[is_span] = spans.total_seconds()
    return {"clock": seconds}


def arrow_texts(cells: pd.Series) -> pa.Array:
    try:
        texts = cells.astype("string[pyarrow]")
    except (TypeError, ValueError, NotImplementedError):  # lists or records
        texts = cells.astype(object).map(str).astype("string[pyarrow]")
    return texts.array.__arrow_array__().combine_chunks()


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    """Return whether the whole of each text does. Arrow has a tenth of pandas' overhead."""
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def replaced(texts: pa.Array, replacements: dict[str, str]) -> pa.Array:
    for pattern, replacement in replacements.items():
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def side_letters(texts: pa.Array) -> set[str]:
    """Return the letters after amounts that may stand for a debit or a credit."""
    letters = "".join(map("".join, _LETTERS_FOR_SIDES))
    lettered = texts.filter(matches(texts, f"{_BEFORE_A_LETTER}[{letters}]"))
    return set(pc.utf8_slice_codeunits(lettered, -1).unique().tolist())


def unopposed_debits(texts: pa.Array) -> np.ndarray:
    """Return the texts with DR, if the rest are unmarked. Those may then be the credits."""
    is_debit = matches(texts, rf".*\d\W*{_DEBIT}|{_DEBIT}\W*\d.*")
    if not is_debit.any() or matches(texts, f".*{_CREDIT}.*").any():
        return np.zeros(len(texts), dtype=bool)
    return is_debit & matches(texts.filter(~is_debit), ".*[1-9].*").any()


def _with_sides_as_signs(texts: pa.Array, letters: AbstractSet[str]) -> pa.Array:
    """A credit is negative, as in a ledger, whatever the other cells are: files must agree."""
    sides = [pair for pair in _LETTERS_FOR_SIDES if letters >= set(pair)]  # a lone C may be a unit
    if matches(texts, _SURELY_BOOKED).any():
        sides.append((_DEBIT, _CREDIT))
    for marks in sides:
        debit, credit = (f"^(?:({_AMOUNT}) ?{mark}|{mark} ?({_AMOUNT}))$" for mark in marks)
        texts = replaced(texts, {debit: r"\1\2", credit: r"-\1\2"})
    return texts


def _without_unit(texts: pa.Array) -> pa.Array:
    """It must be beside nearly every number. Any with another unit is then no number."""
    last_words = replaced(texts.filter(matches(texts, r"[+-]?\d.*")), _TO_LAST_WORD_IN_SINGULAR)
    for unit, count in Counter(last_words.tolist()).most_common(1):
        if unit.isalpha() and count >= _LEAST_SHARE_WITH_UNIT * len(last_words):
            return replaced(texts, {f" {unit}s?$": ""})
    return texts


def _numbers_with(texts: pa.Array, decimal: str, thousands: str) -> np.ndarray:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}]\d{{2,3}})*[{thousands}]\d{{3}}"  # also 12,34,567
    digits = rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    valid = matches(texts, rf"[+-]?(?:(?:{digits}){_EXPONENT}|{_INFINITY})")
    bare = texts.filter(valid)
    for mark in f"{thousands}+":
        bare = pc.replace_substring(bare, mark, "")
    values = np.full(len(texts), np.nan)
    values[valid] = pc.replace_substring(bare, decimal, ".").cast(pa.float64())
    return values


def _seconds(texts: pa.Array, chosen: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(texts.filter(chosen).tolist(), "coerce", utc=True, format="mixed")
    seconds = np.full(len(texts), np.nan)
    seconds[chosen] = (dates - pd.Timestamp(0, tz="UTC").as_unit("s")).total_seconds()
    return seconds

"""Numbers, dates and times, from the texts in which people write them.

Each reader takes the distinct texts of some columns, and returns their values under each
convention. A text that is not of that kind has the value NaN.
"""

import warnings
from collections import Counter
from collections.abc import Set as AbstractSet
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from posonly.files.texts import Texts, bytes_of, replaced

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
DASH = " *[-\N{EN DASH}\N{EM DASH}] *"  # which may be a zero
_MARKS = {"point": (".", ",' "), "comma": (",", ".' ")}  # of decimals, and of thousands


def _number_with(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}]\d{{2,3}})*[{thousands}]\d{{3}}"  # also 12,34,567
    digits = rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return rf"[+-]?(?:(?:{digits}){_EXPONENT}|{_INFINITY})"


NUMBER_WITH = {convention: _number_with(*marks) for convention, marks in _MARKS.items()}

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
_MONTH_OR_YEAR = r"\d{4}(?:-\d\d)?(?:/\d{4}(?:-\d\d)?)?"
_BEFORE_YEAR = rf"\d\d?[-/.]\d\d?[-/.]|[^:]*[A-Za-z]{{3}}(?:[-., ]*| {_DAY},? )"
# Two-digit years run from 1940 to 2039, where the parser's would move with today's date.
_WITH_FULL_YEAR = {
    rf"^({_BEFORE_YEAR})([0-3]\d{_OPTIONAL_TIME})$": r"\120\2",  # group 1, then 20, then group 2
    rf"^({_BEFORE_YEAR})([4-9]\d{_OPTIONAL_TIME})$": r"\119\2",
    r"(\d{4}):": r"\1 ",  # as SAS parts it from the time
}
_SHORT_YEAR = rf"^(?:{_BEFORE_YEAR})\d\d{_OPTIONAL_TIME}$|\d{{4}}:"  # what those may change
_IN_DIGITS = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
_YEAR_FIRST = {"day-first": r"\3-\2-\1", "month-first": r"\3-\1-\2"}
_IMPOSSIBLE_MONTH = r"\d{4}[-/.](?:1[3-9]|[2-9]\d).*"  # the parser would swap it with the day
_SPAN = r"(?:\d+ days?,? )?\d+:[0-5]\d:[0-5]\d(?:\.\d+)?"  # may pass 24 hours

# Arrow parses these many times sooner than pandas.
_ISO_DAY = r"[1-9]\d{3}-\d\d-\d\d"
_ISO_TIME = r"[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?"
_ISO_FORMS = {
    f"{_ISO_DAY}(?:{_ISO_TIME})?": pa.timestamp("us"),
    rf"{_ISO_DAY}{_ISO_TIME}(?:Z|[+-]\d\d:\d\d)": pa.timestamp("us", "UTC"),
}
_NANOSECONDS = r"\.\d{7}"
_IN_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def read_numbers(texts: Texts, letters: AbstractSet[str] | None = None) -> dict[str, np.ndarray]:
    """Return the values if the decimal mark is a "point" and if it is a "comma".

    `letters` are the `side_letters` of the whole column, if the texts are only a part of it.
    """
    if not texts.fit(rf"[+-]?[\d.,]*{_EXPONENT}").all():
        lettered = side_letters(texts)
        if letters is not None:
            lettered = {letter: np.full(len(texts.sizes), letter in letters) for letter in lettered}
        texts = _without_unit(_with_sides_as_signs(texts.replaced(_DECORATIONS), lettered))
    return {
        convention: as_floats(texts.array, texts.fit(number), convention)
        for convention, number in NUMBER_WITH.items()
    }


def as_floats(texts: pa.Array, chosen: np.ndarray, convention: str) -> np.ndarray:
    """The chosen texts are numbers under that convention. The others become NaN."""
    decimal, thousands = _MARKS[convention]
    bare = texts if chosen.all() else texts.filter(chosen)
    for mark, replacement in {**dict.fromkeys(f"{thousands}+", ""), decimal: "."}.items():
        if mark != replacement and ord(mark) in bytes_of(bare)[0]:
            bare = pc.replace_substring(bare, mark, replacement)
    values = np.full(len(texts), np.nan)
    values[chosen] = bare.cast(pa.float64())
    return values


def read_dates(texts: Texts) -> dict[str, np.ndarray]:
    """Return seconds since 1970 for each order of day and month."""
    has_form = texts.fit(_DATE)
    if not has_form.all():
        is_mixed = texts.spread(~texts.all(has_form))
        texts = texts.replaced(_TO_START_OF_RANGE, is_mixed)
        is_beside_dates = texts.spread(texts.any(texts.fit(_DATE)))
        texts = texts.rewritten(_TO_FIRST_DAY, is_beside_dates & texts.fit(_MONTH_OR_YEAR))
        has_form = texts.fit(_DATE)
    texts = texts.rewritten(_WITH_FULL_YEAR, has_form & texts.have(_SHORT_YEAR))

    if not texts.have(_IN_DIGITS).any():
        return dict.fromkeys(_YEAR_FIRST, _seconds(texts, has_form))
    return {
        order: _seconds(texts.replaced({_IN_DIGITS: year_first}), has_form)
        for order, year_first in _YEAR_FIRST.items()
    }


def read_times(texts: Texts) -> dict[str, np.ndarray]:
    """Return seconds since midnight, or those of a span of time."""
    has_colon = texts.have(":")
    # Beside 1:02:10, 59:30 would be minutes and seconds.
    is_beside_span = texts.spread(texts.any(texts.match(_SPAN, has_colon)))
    texts = texts.replaced({r"^(\d+:\d\d)$": r"\1:00"}, ~is_beside_span)
    is_span = texts.match(_SPAN, has_colon)
    is_clock = texts.fit(_CLOCK) & ~is_span
    seconds = _seconds(texts.rewritten({"^": "1970-01-01 "}, is_clock), is_clock)
    spans = pd.to_timedelta(texts.array.filter(is_span).tolist(), errors="coerce")
    seconds[is_span] = spans.total_seconds()
    return {"clock": seconds}


def seconds_of(dates: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Return those since 1970, or NaN, of dates that are stored as such."""
    moments = dates if pa.types.is_timestamp(dates.type) else dates.cast(pa.timestamp("ms"))
    return np.asarray(moments.cast(pa.int64())) / _IN_A_SECOND[moments.type.unit]


def side_letters(texts: Texts) -> dict[str, np.ndarray]:
    """For each letter that may stand for a debit or a credit, which columns have it so."""
    letters = "".join(map("".join, _LETTERS_FOR_SIDES))
    lettered = texts.filter(texts.fit(f"{_BEFORE_A_LETTER}[{letters}]"))
    return {letter: lettered.any(lettered.have(f"{letter}$")) for letter in letters}


def unopposed_debits(texts: Texts) -> np.ndarray:
    """Return the texts with DR, if the rest are unmarked. Those may then be the credits."""
    is_debit = texts.fit(rf".*\d\W*{_DEBIT}|{_DEBIT}\W*\d.*")
    if not is_debit.any():
        return is_debit
    have_others = texts.any(texts.match(".*[1-9].*", ~is_debit))
    return is_debit & texts.spread(have_others & ~texts.any(texts.have(_CREDIT)))


def _with_sides_as_signs(texts: Texts, lettered: dict[str, np.ndarray]) -> Texts:
    """A credit is negative, as in a ledger, whatever the other cells are: files must agree."""
    # A lone C may be a unit.
    sides = {(one, other): lettered[one] & lettered[other] for one, other in _LETTERS_FOR_SIDES}
    sides[_DEBIT, _CREDIT] = texts.any(texts.fit(_SURELY_BOOKED))
    for marks, columns in sides.items():
        if columns.any():
            debit, credit = (f"^(?:({_AMOUNT}) ?{mark}|{mark} ?({_AMOUNT}))$" for mark in marks)
            texts = texts.replaced({debit: r"\1\2", credit: r"-\1\2"}, texts.spread(columns))
    return texts


def _without_unit(texts: Texts) -> Texts:
    """It must be beside nearly every number. Any with another unit is then no number."""
    numbers = texts.filter(texts.fit(r"[+-]?\d.*"))
    fewest = np.maximum(_LEAST_SHARE_WITH_UNIT * numbers.sizes, 1)
    places = np.flatnonzero(numbers.total(numbers.have(r" [^ \d]+$")) >= fewest)
    if len(places) == 0:
        return texts
    shapes = numbers.shapes
    last_words = replaced(shapes.dictionary, _TO_LAST_WORD_IN_SINGULAR).take(shapes.indices)
    units = np.full(len(texts.sizes), "", dtype=object)
    for place in places.tolist():
        words: list[str] = last_words[numbers.part(place)].tolist()
        [(unit, count)] = Counter(words).most_common(1)
        if unit.isalpha() and count >= fewest[place]:
            units[place] = unit
    for unit in set(units) - {""}:
        texts = texts.rewritten({f" {unit}s?$": ""}, texts.spread(units == unit))
    return texts


def _seconds(texts: Texts, chosen: np.ndarray) -> np.ndarray:
    seconds = np.full(len(texts), np.nan)
    if not chosen.any():
        return seconds
    for form, timestamp in _ISO_FORMS.items():
        is_iso = chosen & texts.fit(form)
        with suppress(pa.ArrowInvalid):  # one is impossible, and pandas will find which
            seconds[is_iso] = seconds_of(texts.array.filter(is_iso).cast(timestamp))
    is_left = chosen & np.isnan(seconds)
    is_left &= ~texts.match(_IMPOSSIBLE_MONTH, is_left)
    is_fine = texts.have(_NANOSECONDS)  # one of those would narrow the years of all beside it
    for alike in filter(np.any, (is_left & is_fine, is_left & ~is_fine)):
        distinct = texts.array.filter(alike).dictionary_encode()
        with warnings.catch_warnings(action="ignore"):
            dates = pd.to_datetime(distinct.dictionary.tolist(), "coerce", utc=True, format="mixed")
        since_1970 = (dates - pd.Timestamp(0, tz="UTC").as_unit("s")).total_seconds()
        seconds[alike] = since_1970.take(distinct.indices)
    return seconds

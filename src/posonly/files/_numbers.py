"""Numbers as people write them."""

import numpy as np
import pandas as pd

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_INFINITY = r"(?i:inf|infinity)"
BARE_NUMBER = rf"[+-]?(?:(?:\d+\.?\d*|\.\d+){_EXPONENT}|{_INFINITY})"  # as `float` takes it


def numbers_by_decimal_mark(texts: pd.Series) -> dict[str, np.ndarray]:
    """Return the values if the mark is a "point" and if it is a "comma"; NaN is no number."""
    bare = texts.str.fullmatch(BARE_NUMBER)
    # A quick way for the usual column. A point between thousands has three digits after it.
    if bare.all() and texts.str.contains(r"\.(?:\d{0,2}|\d{4,})$").any():
        return {"point": _to_floats(texts, bare), "comma": np.full(len(texts), np.nan)}
    texts = _undecorated(texts)
    return {
        "point": _read_numbers(texts, decimal=r"\.", thousands="[,' ]"),
        "comma": _read_numbers(texts, decimal=",", thousands="[.' ]"),
    }


def _undecorated(texts: pd.Series) -> pd.Series:
    """Drop currency and percent signs and a unit that all share; put a minus sign first."""
    texts = texts.str.replace("\N{MINUS SIGN}", "-")
    texts = texts.str.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    texts = texts.str.replace(r" ?[$€£¥%] ?", "", regex=True)
    texts = texts.str.replace(r"^\((.*)\)$", r"-\1", regex=True)  # (3) is -3
    texts = texts.str.replace(r"^(.*\d)-$", r"-\1", regex=True)  # and so is 3-
    unit = texts.iloc[0].split(" ")[-1]
    if unit.isalpha() and texts.str.endswith(f" {unit}").all():
        texts = texts.str.slice(stop=-len(f" {unit}"))
    return texts


def _read_numbers(texts: pd.Series, decimal: str, thousands: str) -> np.ndarray:
    """The two marks are patterns."""
    grouped = rf"[1-9]\d{{0,2}}(?:{thousands}\d{{2,3}})*{thousands}\d{{3}}"  # also 12,34,567
    digits = rf"(?:\d+|{grouped})(?:{decimal}\d*)?|{decimal}\d+"
    number = rf"[+-]?(?:(?:{digits}){_EXPONENT}|{_INFINITY})"
    bare = texts.str.replace(thousands, "", regex=True).str.replace(",", ".")
    return _to_floats(bare, texts.str.fullmatch(number))


def _to_floats(texts: pd.Series, valid: pd.Series) -> np.ndarray:
    numbers = texts.where(valid).str.lstrip("+").astype("float64[pyarrow]")
    return numbers.to_numpy(float, na_value=np.nan)

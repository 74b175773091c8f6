"""Numbers as people write them."""

import numpy as np
import pandas as pd

_MARKS = {"point": (r"\.", "[,' ]"), "comma": (",", "[.' ]")}  # decimal, and between thousands
PLAIN = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|(?i:inf|infinity))"


def undecorated(texts: pd.Series) -> pd.Series:
    """Drop currency and percent signs and a unit that all share; put a minus sign first."""
    texts = texts.str.replace("\N{MINUS SIGN}", "-").str.replace(
        "\N{RIGHT SINGLE QUOTATION MARK}", "'"
    )
    texts = texts.str.replace(r" ?[$€£¥%] ?", "", regex=True)
    for negative in (r"^\((.*)\)$", r"^(.*\d)-$"):
        texts = texts.str.replace(negative, r"-\1", regex=True)
    unit = texts.iloc[0].rpartition(" ")[2]
    if unit.isalpha() and texts.str.endswith(f" {unit}").all():
        texts = texts.str.slice(stop=-len(unit) - 1)
    return texts


def to_floats(texts: pd.Series, valid: pd.Series) -> np.ndarray:
    return (
        texts.where(valid)
        .str.lstrip("+")
        .astype("float64[pyarrow]")
        .to_numpy(float, na_value=np.nan)
    )


def read_numbers(texts: pd.Series, decimal: str) -> np.ndarray:
    """Return NaN for what is no number under that decimal mark."""
    mark, between = _MARKS[decimal]
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{between}\d{{2,3}})*{between}\d{{3}})"
    number = rf"[+-]?(?:(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?|(?i:inf|infinity))"
    bare = texts.str.replace(between, "", regex=True).str.replace(",", ".")
    return to_floats(bare, texts.str.fullmatch(number))

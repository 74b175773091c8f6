"""Numbers as people write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_INFINITY = r"(?i:inf|infinity)"
BARE_NUMBER = rf"[+-]?(?:(?:\d+\.?\d*|\.\d+){_EXPONENT}|{_INFINITY})"  # as `float` takes it
_DECORATIONS = {
    "\N{MINUS SIGN}": "-",
    r" ?[$€£¥%] ?": "",
    r"^\((.*)\)$": r"-\1",  # (3) is -3
    r"^(.*\d)-$": r"-\1",  # and so is 3-
}


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    """Return whether the whole of each text does. pandas takes ten times as long to start."""
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def replaced(texts: pa.Array, replacements: dict[str, str]) -> pa.Array:
    for pattern, replacement in replacements.items():
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def read_numbers(texts: pa.Array) -> dict[str, np.ndarray]:
    """Return the values if the decimal mark is a "point" and if it is a "comma", or else NaN."""
    if not matches(texts, rf"[+-]?[\d.,]+{_EXPONENT}").all():
        texts = _without_unit(replaced(texts, _DECORATIONS))
    return {
        "point": _read(texts, decimal=".", thousands=",' "),
        "comma": _read(texts, decimal=",", thousands=".' "),
    }


def _without_unit(texts: pa.Array) -> pa.Array:
    """It must be the same beside every number."""
    numbers = texts.filter(matches(texts, r"[+-]?\d.*"))
    unit = numbers[0].as_py().split(" ")[-1] if len(numbers) else ""
    if unit.isalpha() and pc.all(pc.ends_with(numbers, f" {unit}")).as_py():
        return replaced(texts, {f" {unit}$": ""})
    return texts


def _read(texts: pa.Array, decimal: str, thousands: str) -> np.ndarray:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}]\d{{2,3}})*[{thousands}]\d{{3}}"  # also 12,34,567
    digits = rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    valid = matches(texts, rf"[+-]?(?:(?:{digits}){_EXPONENT}|{_INFINITY})")
    bare = texts.filter(valid)
    for mark in f"{thousands}+":
        bare = pc.replace_substring(bare, mark, "")
    values = np.full(len(texts), np.nan)
    values[valid] = pc.replace_substring(bare, decimal, ".").cast(pa.float64())
    return values

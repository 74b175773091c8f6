"""Cells that look like numbers but are none: markers for no data, codes, and lists of choices."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from posonly.files.texts import matches

# Rasters fill their gaps with these, of either sign: the largest float32 and float64, and the
# defaults of netCDF, Surfer, CMIP and others. Each program rounds them in its own way.
_FILL_VALUES = np.array([3.4028235e38, 1.7976931e308, 9.96921e36, 1.70141e38, 1e20, 1e30])
_ROUNDING_OF_FILL = 0.005  # as a share of the value
_LEAST_FILL = _FILL_VALUES.min() * (1 - _ROUNDING_OF_FILL)
_TIMES_OTHERS_FOR_FILL = 1e6

# These are markers if the rest of the column shows it.
_NINES = [999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999]
_USUAL_MARKERS = np.array([*(-nines for nines in _NINES), -32768, -32767, -(2**31), 1 - 2**31])
_HIGHEST_USUAL_MARKER = _USUAL_MARKERS.max()
# These may always be real: a price, a sum just below a limit, a longitude, a sensor at its most.
_POSSIBLE_MARKERS = np.array([*_NINES, -99, -99.9, -99.99, 32767, 65535, 2**31 - 1, 2**32 - 1])
_ROUNDING_OF_FLOAT32 = 1e-7
_LEAST_POSSIBLE_SIZE = np.abs(_POSSIBLE_MARKERS).min() - 1

_FEWEST_REPEATS = 3  # a real extreme seldom repeats
# Distances from the other values, in units of their range.
_FAR = 1
_VERY_FAR = 50
_FAR_FOR_A_HINT = 3

PADDED_DECIMAL = r"0\d+[.,]\d+"
_ROWS_A_CODE = 2  # on average, at least; a measure's values are mostly distinct

CHOICES = r"[1-9]\d?(?:, ?[1-9]\d?)*"


def sure_markers(values: np.ndarray) -> list[float]:
    """Return those of a column's values that can only stand for no data."""
    if not may_have_markers(values):
        return []
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    is_fill = _is_fill(distinct)
    is_usual = _is_among(distinct, _USUAL_MARKERS)
    others = distinct[~is_fill & ~is_usual]
    largest = np.abs(others).max(initial=0)
    markers = distinct[is_fill & (np.abs(distinct) / _TIMES_OTHERS_FOR_FILL > largest)].tolist()
    if len(others) == 0:
        return markers

    for value, count in zip(distinct[is_usual].tolist(), counts[is_usual], strict=True):
        distance = _distance(value, others)
        # Refunds would be of several sizes, and no more than the sales at that price.
        is_only_negative = others[0] >= 0 and count > counts[distinct == -value].sum()
        is_repeated = count >= _FEWEST_REPEATS
        if distance > _VERY_FAR or (is_repeated and (distance > _FAR or is_only_negative)):
            markers.append(value)
    return markers


def usual_extremes(values: np.ndarray) -> list[float]:
    """Return those such as -9999 that lie below all others, whether or not they are sure."""
    if not may_have_markers(values):
        return []
    is_usual = _is_among(values, _USUAL_MARKERS)
    least_other = np.nanmin(values[~is_usual], initial=np.inf)
    return np.unique(values[is_usual & (values < least_other)]).tolist()


def possible_marker(values: np.ndarray) -> float | None:
    """Return an extreme that may stand for no data, but may also be real."""
    for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
        if abs(extreme) < _LEAST_POSSIBLE_SIZE:
            continue
        is_usual = _are_close(extreme, _USUAL_MARKERS).any()
        if not is_usual and not _are_close(extreme, _POSSIBLE_MARKERS).any():
            continue
        others = np.unique(values[np.isfinite(values) & (values != extreme)])
        least = _FAR if is_usual else _FAR_FOR_A_HINT
        if len(others) > 1 and _distance(extreme, others) > least:
            return float(extreme)
    return None


def marker_text(marker: float) -> str:
    """Return it with every digit that `--missing` needs."""
    return repr(float(marker)).removesuffix(".0")


def may_have_markers(values: np.ndarray) -> bool:
    """Most columns fail this, which is far quicker than sorting them."""
    least, most = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    return bool(least <= _HIGHEST_USUAL_MARKER or most >= _LEAST_FILL)


def _is_fill(values: np.ndarray) -> np.ndarray:
    return _is_among(np.abs(values), _FILL_VALUES, _ROUNDING_OF_FILL)


def _is_among(
    values: np.ndarray, markers: np.ndarray, rounding: float = _ROUNDING_OF_FLOAT32
) -> np.ndarray:
    found = np.zeros(len(values), dtype=bool)
    for marker in markers:
        found |= _are_close(values, marker, rounding)
    return found


def _are_close(
    values: np.ndarray, markers: np.ndarray, rounding: float = _ROUNDING_OF_FLOAT32
) -> np.ndarray:
    """Either may be a single number."""
    return np.abs(values / markers - 1) <= rounding


def _distance(value: float, others: np.ndarray) -> float:
    """How far it lies outside them, in units of their range. They are sorted."""
    least, most = float(others[0]), float(others[-1])
    gap = max(least - value, value - most, 0)
    return gap / (most - least or max(abs(least), 1))


def are_dotted_codes(texts: pa.Array, counts: np.ndarray) -> bool:
    """Are they like the diagnoses 038.9 and 250.00? `counts` are the rows of each.

    Such codes have stems of one length. A padded measure has too, but also as many decimals in
    every cell.
    """
    digits = texts.filter(~matches(texts, "[A-Za-z].*"))
    if not matches(digits, r"\d+(?:[.,]\d+)?").all():
        return False
    stems = pc.replace_substring_regex(digits, r"[.,]\d+$", "")
    n_stem_lengths, n_lengths = (len(pc.utf8_length(part).unique()) for part in (stems, digits))
    return n_stem_lengths == 1 and n_lengths > 1 and bool(counts.mean() >= _ROWS_A_CODE)


def may_be_choices(texts: pa.Array) -> bool:
    """Are they like a survey's 1,3 for the first answer and the third? All match `CHOICES`.

    A measure with a decimal comma soon has a 0, or a pair such as 2,2 or 3,1 that does not rise.
    """
    lists = [list(map(int, text.split(","))) for text in texts.tolist() if "," in text]
    if any(len(choices) > 2 for choices in lists):
        return all(len(set(choices)) == len(choices) for choices in lists)
    all_rise = all(first < second for choices in lists for first, second in pairwise(choices))
    return all_rise and len({choices[-1] for choices in lists}) > 1  # 1,5 and 2,5 are halves

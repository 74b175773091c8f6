"""Order a fold's scores in a quarter of the time of `np.argsort`.

Each score is rounded to one of four million levels, which a radix sort orders in two passes.
Hardly any two then need to change places.
"""

import numpy as np

from posonly._utils import inlined, kernel

_DIGIT_BITS = 11  # the counts of so many digits stay in the fastest cache
_N_DIGITS = 2**_DIGIT_BITS
_N_LEVELS = _N_DIGITS**2
_POSITION_BITS = 32  # a word holds a score's position in these, and its level above them
_MOST_MOVES_PER_SCORE = 8  # beyond that, outliers have crowded the others into a few levels


def sorting_order(scores: np.ndarray) -> np.ndarray:
    """Return the positions from the lowest score to the highest."""
    values = np.ascontiguousarray(scores, dtype=float)
    low = float(values.min(initial=np.inf))
    span = float(values.max(initial=-np.inf)) - low
    if 0 < span < np.inf:
        order = np.empty(len(values), np.intp)
        words, scratch = np.empty((2, len(values)), np.uint64)
        places = np.empty(_N_DIGITS, np.uint32)
        if _order_by_levels(order, values, low, span, words, scratch, places):
            return order
    return np.argsort(values)


@kernel
def _order_by_levels(
    order: np.ndarray,
    scores: np.ndarray,
    low: float,
    span: float,
    words: np.ndarray,
    scratch: np.ndarray,
    places: np.ndarray,
) -> bool:
    """Write `order`, and return whether that was finished. The last three arrays are scratch."""
    for position in range(len(scores)):
        level = np.int32((scores[position] - low) / span * (_N_LEVELS - 1))
        words[position] = (np.int64(level) << _POSITION_BITS) | position
    _sort_by_digit(words, scratch, _POSITION_BITS, places)
    _sort_by_digit(scratch, words, _POSITION_BITS + _DIGIT_BITS, places)

    moves_left = _MOST_MOVES_PER_SCORE * len(scores)
    highest = -np.inf
    for end in range(len(scores)):
        position = np.uint32(words[end])
        place = end
        if scores[position] < highest:
            while place > 0 and scores[order[place - 1]] > scores[position]:
                order[place] = order[place - 1]
                place -= 1
            moves_left -= end - place
            if moves_left < 0:
                return False
        else:
            highest = scores[position]
        order[place] = position
    return True


@inlined
def _sort_by_digit(words: np.ndarray, out: np.ndarray, first_bit: int, places: np.ndarray) -> None:
    """A counting sort, which keeps the order of words with the same digit."""
    shift = np.uint64(first_bit)
    mask = np.uint64(_N_DIGITS - 1)
    for digit in range(_N_DIGITS):
        places[digit] = 0
    for word in words:
        places[(word >> shift) & mask] += 1
    n_before = 0
    for digit in range(_N_DIGITS):
        count = places[digit]
        places[digit] = n_before
        n_before += count
    for word in words:
        own_digit = (word >> shift) & mask
        out[places[own_digit]] = word
        places[own_digit] += 1

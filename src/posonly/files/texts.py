"""Search and change many texts at once.

A text's shape is the text with every digit made a 1, apart from a 0 that starts a run of digits:
-0.25 and -0.87 both have the shape -0.11. A million numbers, dates or IDs have a few dozen shapes,
so a pattern that cannot tell a text from its shape need only be tried on those.

`fit`, `have` and `replaced` work so. A pattern that names digits, such as [0-5], would silently get
wrong answers from them, and must go to `match` or `rewritten`.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view
from pandas.api.extensions import ExtensionArray

TEXT = pa.large_string()  # as pandas keeps it
CELLS_AT_ONCE = 250_000  # enough to outweigh the cost of a call, and yet little memory
# Common Latin, Greek and Cyrillic letters and some signs, which Unicode's NFKC leaves as they are.
STABLE = "!-~\u00c0-\u0131\u0391-\u03c9\u0400-\u045f\u2013\u2014\u2018\u2019\u201c\u201d£¥€"
_SHAPES_AT_ONCE = 20_000  # so few that they stay in cache
_LEAST_WITHOUT_EXPONENT = 1e-4  # as Python writes a float

_FEWEST_TO_COMPARE_ENDS = 10_000  # texts; fewer are soon hashed
_TEXTS_TRIED = 1000  # a column of categories repeats itself within so many
_MOST_SUSPECTS = 0.5  # as a share of the texts; with more, hashing them all is as quick
_WORD = 8  # bytes
_MIXER = np.uint64(0x9E3779B97F4A7C16)  # large, and even, so that no two texts of a word collide


class Texts:
    """The texts of one or more columns, column after column. No text is null.

    `sizes` has the number of texts in each column.
    """

    def __init__(self, array: pa.Array, sizes: Sequence[int] | np.ndarray | None = None) -> None:
        self.array = array
        self.sizes = np.asarray([len(array)] if sizes is None else sizes, dtype=np.intp)
        self.bounds = np.append(0, self.sizes.cumsum())

    @classmethod
    def of_columns(cls, columns: Sequence[pa.Array]) -> "Texts":
        """A null becomes an empty text."""
        array = in_one_piece(pa.chunked_array(columns, TEXT))
        return cls(_without_nulls(array), list(map(len, columns)))

    def __len__(self) -> int:
        return len(self.array)

    def part(self, place: int) -> slice:
        """Return where the texts of that column are."""
        return slice(int(self.bounds[place]), int(self.bounds[place + 1]))

    def column(self, place: int) -> pa.Array:
        return self.array[self.part(place)]

    def distinct(self) -> tuple["Texts", np.ndarray]:
        """Return each column's distinct texts, and each text's position among them."""
        return self.firsts(_groups_of_equal(self.array))

    def firsts(self, groups: np.ndarray) -> tuple["Texts", np.ndarray]:
        """Return each column's first text of each group, and each text's position among those.

        `groups` has a number for each text. The numbers must first appear in rising order.
        """
        if len(self.sizes) > 1:
            groups, _ = pd.factorize(groups + self.spread(np.arange(len(self.sizes)) * len(self)))
        n_groups = groups.max(initial=-1) + 1
        if n_groups == len(self):
            return self, groups
        start_of_last_group = groups.argmax()  # no new group appears after it
        highest = np.maximum.accumulate(groups[: start_of_last_group + 1])
        firsts = highest.searchsorted(np.arange(n_groups, dtype=highest.dtype))
        return Texts(self.array.take(firsts), np.diff(firsts.searchsorted(self.bounds))), groups

    @cached_property
    def shapes(self) -> pa.DictionaryArray:
        starts = range(0, max(len(self), 1), _SHAPES_AT_ONCE)
        parts = [_shapes(self.array.slice(start, _SHAPES_AT_ONCE)) for start in starts]
        return in_one_piece(pa.chunked_array(parts).dictionary_encode())

    def fit(self, pattern: str) -> np.ndarray:
        """Return whether the whole of each text's shape matches."""
        return self.have(f"^(?:{pattern})$")

    def have(self, pattern: str) -> np.ndarray:
        """Return whether a part of each text's shape matches."""
        found = np.asarray(pc.match_substring_regex(self.shapes.dictionary, pattern))
        if found.all() or not found.any():
            return np.full(len(self), found.any())
        return found.take(np.asarray(self.shapes.indices))

    def match(self, pattern: str, where: np.ndarray) -> np.ndarray:
        """As `fit`, by any pattern, for the chosen texts. This takes time for each of them."""
        found = where.copy()
        if where.any():
            found[where] = matches(self.array.filter(where), pattern)
        return found

    def replaced(self, replacements: dict[str, str], where: np.ndarray | bool = True) -> "Texts":
        """Replace in the chosen texts, by patterns that cannot tell a text from its shape."""
        texts = self
        for pattern, replacement in replacements.items():
            texts = texts.rewritten({pattern: replacement}, texts.have(pattern) & where)
        return texts

    def rewritten(self, replacements: dict[str, str], where: np.ndarray) -> "Texts":
        """Replace in the chosen texts, by any patterns. This takes time for each of them."""
        if not where.any():
            return self
        return self.put(where, replaced(self.array.filter(where), replacements))

    def put(self, where: np.ndarray, others: pa.Array) -> "Texts":
        """Return them with the others in the place of the chosen ones."""
        return Texts(pc.replace_with_mask(self.array, where, others), self.sizes)

    def filter(self, chosen: np.ndarray) -> "Texts":
        """Every column stays, though it may be left with no text."""
        return self if chosen.all() else Texts(self.array.filter(chosen), self.total(chosen))

    def total(self, amounts: np.ndarray) -> np.ndarray:
        """Return the sum for each column, of an integer or a truth value for each text."""
        return self._reduced(np.add, amounts, np.intp)

    def any(self, chosen: np.ndarray) -> np.ndarray:
        """Return which columns have a text that the mask chooses."""
        return self._reduced(np.logical_or, chosen, bool)

    def all(self, chosen: np.ndarray) -> np.ndarray:
        return ~self.any(~chosen)

    def spread(self, of_columns: np.ndarray) -> np.ndarray:
        """Give each text the value of its column."""
        return of_columns.repeat(self.sizes)

    def _reduced(self, operation: np.ufunc, values: np.ndarray, dtype: type) -> np.ndarray:
        results: np.ndarray = np.zeros(len(self.sizes), dtype)
        is_filled = self.sizes > 0
        results[is_filled] = operation.reduceat(values, self.bounds[:-1][is_filled], dtype=dtype)
        return results


def _groups_of_equal(texts: pa.Array) -> np.ndarray:
    """Number the texts in order of first appearance, so that equal ones share a number.

    Hashing is slow where most differ, as IDs do. There, only those that may repeat are hashed.
    """
    if len(texts) < _FEWEST_TO_COMPARE_ENDS or _may_repeat(texts[:_TEXTS_TRIED]).any():
        return _groups_by_hashing(texts)
    suspects = np.flatnonzero(_may_repeat(texts))
    if len(suspects) > _MOST_SUSPECTS * len(texts):
        return _groups_by_hashing(texts)
    codes = _groups_by_hashing(texts.take(suspects))
    _, first_of_code = np.unique(codes, return_index=True)
    originals = suspects[first_of_code[codes]]  # where each suspect's text first appears
    is_first = np.ones(len(texts), dtype=bool)
    is_first[suspects] = originals == suspects
    groups = is_first.cumsum() - 1
    groups[suspects] = groups[originals]
    return groups


def _groups_by_hashing(texts: pa.Array) -> np.ndarray:
    return np.asarray(texts.dictionary_encode().indices)


def _may_repeat(texts: pa.Array) -> np.ndarray:
    """Return which texts may equal another, going by their first and last eight bytes."""
    characters, bounds = bytes_of(texts)
    padded = np.append(characters, np.zeros(_WORD, np.uint8))
    words = sliding_window_view(padded, _WORD).view("<u8")[:, 0]  # one starts at every byte
    starts = bounds[:-1]
    n_own = np.minimum(np.diff(bounds), _WORD)
    keys = words[starts] * _MIXER + words[bounds[1:] - n_own]
    keys <<= (8 * (_WORD - n_own)).astype(np.uint64)  # out go the next text's bytes
    in_order = np.sort(keys)
    repeated = in_order[1:][in_order[1:] == in_order[:-1]]
    return np.asarray(pc.is_in(keys, pa.array(repeated)))


def _without_nulls(texts: pa.Array) -> pa.Array:
    """Make each null an empty text. Unless one hides bytes, that needs no copy."""
    if not texts.null_count:
        return texts
    bare = from_bytes(*bytes_of(texts))
    n_hidden = pc.sum(pc.binary_length(bare.filter(texts.is_null()))).as_py()
    return texts.fill_null("") if n_hidden else bare


def with_nulls(texts: pa.Array, is_present: np.ndarray) -> pa.Array:
    """Make a null of each text that is not present, without copying the texts."""
    characters, bounds = bytes_of(texts)
    validity = np.packbits(is_present, bitorder="little")
    buffers = list(map(pa.py_buffer, (validity, bounds, characters)))
    return pa.Array.from_buffers(TEXT, len(texts), buffers)


def _shapes(texts: pa.Array) -> pa.Array:
    characters, bounds = bytes_of(texts)
    digits = characters - np.uint8(ord("0"))
    is_digit = digits < 10
    if not is_digit.any():
        return texts
    follows_digit = np.append(False, is_digit)
    follows_digit[bounds] = False  # that digit is of the text before
    becomes_one = follows_digit[:-1]
    becomes_one |= digits > 0
    becomes_one &= is_digit
    digits -= 1
    digits *= becomes_one  # arithmetic is many times quicker than assigning through a mask
    return from_bytes(np.subtract(characters, digits, out=digits), bounds)


def bytes_of(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return their UTF-8 from end to end, and where each starts and the last one ends."""
    if len(texts) == 0:
        return np.zeros(0, np.uint8), np.zeros(1, np.int64)
    texts = texts.cast(TEXT)
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64)[texts.offset :][: len(texts) + 1]
    characters = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
    return characters, bounds - bounds[0] if bounds[0] else bounds


def from_bytes(characters: np.ndarray, bounds: np.ndarray, kind: pa.DataType = TEXT) -> pa.Array:
    """The reverse of `bytes_of`. Nothing is copied."""
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(characters)]
    return pa.Array.from_buffers(kind, len(bounds) - 1, buffers)


def may_contain(texts: pa.Array, pattern: str) -> bool:
    """Search them as one text, which is quick. A match may span two, so it proves nothing."""
    characters, _ = bytes_of(texts)
    whole = from_bytes(characters, np.array([0, len(characters)], np.int64))
    return pc.match_substring_regex(whole, pattern)[0].as_py()


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    """Return whether the whole of each text does. Arrow has a tenth of pandas' overhead."""
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def replaced(texts: pa.Array, replacements: dict[str, str]) -> pa.Array:
    for pattern, replacement in replacements.items():
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def arrow_texts(cells: pd.Series | ExtensionArray) -> pa.Array:
    """Return each cell as text, or null."""
    array = cells.array if isinstance(cells, pd.Series) else cells
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        stored = array.__arrow_array__()
        kind = stored.type.value_type if pa.types.is_dictionary(stored.type) else stored.type
        if kind in (TEXT, pa.string()) or pa.types.is_integer(kind):
            return in_one_piece(stored if stored.type == TEXT else stored.cast(TEXT))
        if stored.type == pa.float64():
            values = stored.to_numpy()
            return with_nulls(float_texts(values, ~np.isnan(values)), ~np.isnan(values))
    try:
        texts = pd.Series(cells).astype("string[pyarrow]")
    except (TypeError, ValueError, NotImplementedError):  # lists or records
        texts = pd.Series(cells).astype(object).map(str).astype("string[pyarrow]")
    return arrow_texts(texts)


def float_texts(values: np.ndarray, is_present: np.ndarray) -> pa.Array:
    """Return them as Python writes them, or empty. Arrow has other habits with exponents."""
    texts = pa.array(values, mask=~is_present).cast(TEXT).fill_null("")
    has_exponent = np.asarray(pc.match_substring(texts, "e"))
    is_small = (values != 0) & (np.abs(values) < _LEAST_WITHOUT_EXPONENT)
    is_unusual = is_present & (has_exponent | is_small | ~np.isfinite(values))
    texts = pc.if_else(values == np.floor(values), between("", texts, ".0"), texts)
    unusual = pa.array(map(repr, values[is_unusual].tolist()), TEXT)
    return pc.replace_with_mask(texts, is_unusual, unusual)


def between(before: str, texts: pa.Array, after: str) -> pa.Array:
    return pc.binary_join_element_wise(pa.scalar(before, TEXT), pa.scalar(after, TEXT), texts)


def in_one_piece(chunks: pa.ChunkedArray) -> pa.Array:
    """`combine_chunks` would copy even a single one."""
    return chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()


def transposed(cells: pa.Array, n_lines: int) -> pa.Array:
    """Return column after column of cells that are given row after row, or the reverse."""
    return cells.take(np.arange(len(cells)).reshape(n_lines, -1).T.ravel()) if n_lines else cells

"""What the cells of text hold, worked out for a block of columns at once.

Cells that are alike form a group, and only the first of each is looked at. They are alike if they
have the same text, or, in a column of plain numbers, the same shape. So the cost of a rule grows
neither with the rows of a long table nor much with the columns of a wide one.
"""

import unicodedata
from collections.abc import Callable, Iterator
from collections.abc import Set as AbstractSet
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from posonly.files import lookalikes, quantities
from posonly.files.texts import STABLE, TEXT, Texts, bytes_of, with_nulls

ColumnKind = Literal["number", "date", "time", "category", "text", "empty"]

QUANTITIES: dict[ColumnKind, Callable[[Texts], dict[str, np.ndarray]]] = {
    "number": quantities.read_numbers,
    "date": quantities.read_dates,
    "time": quantities.read_times,
}

CENSORED = r"[<>≤≥].*"  # as in <LOD or >1000
MOST_NUMBERED_CATEGORIES = 25  # as chromosomes are; more distinct numbers are a measure
_NEARLY_ALL = 0.95  # with this share of numbers, a column is one of numbers, whatever the rest is
_MOST_MARKERS = 10  # distinct words, such as ND or refused, that stand in for a value

_NORMAL = f"(?:[{STABLE}]+(?: [{STABLE}]+)*)?"
_PUNCTUATION = dict(zip("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", strict=True))
_BEYOND_ASCII = 0x80
_STANDS_FOR_DIGITS = "1"  # in a shape; one without it is the shape of a single text
_NO_PROSE = r"(?:[^ ]* ){0,5}[^ ]*(?:\d.*)?"  # a quantity has few words before its first digit
_SAME_CATEGORY = {r"^(-?\d+)\.0$": r"\1", r"([^\d .])\.$": r"\1"}  # 2.0 is 2, and West. is West
_SHORTEST_WORD = 4  # case is a slip in a word, but may carry meaning in a short code such as Aa
_MOSTLY_DISTINCT = 0.5  # such a column has names or texts, whose letter case may matter

_EXAMPLE_LENGTH = 40
_ROWS_SAMPLED = 1000  # to see whether a long column may be of plain numbers


class Choice(NamedTuple):
    """Some of a block's texts."""

    mask: np.ndarray  # over `Block.texts`
    in_any: np.ndarray  # which columns have any of them
    in_all: np.ndarray  # and which have no others


class Readings(NamedTuple):
    """A block's texts read as numbers, dates or times, under each convention."""

    values: dict[str, np.ndarray]  # by convention
    is_best: dict[str, np.ndarray]  # the columns of which no other convention reads more cells
    unread: Choice  # the texts that their column's first best convention cannot read
    differing: Choice  # the texts to which two equally good conventions give different values


class Block:
    """Columns of one length.

    `typed` has the first cell of each group. `texts` has the same normalised, less the missing.
    `codes` has each cell's position in `texts`, or -1 if it is missing, as (n_columns, n_rows).
    `letters` mark debits and credits. Give them where other files hold more rows of the column.
    """

    def __init__(
        self,
        columns: list[pa.Array],
        missing: AbstractSet[str],
        letters: AbstractSet[str] | None = None,
        *,
        by_shape: bool = False,
    ) -> None:
        self.by_shape = by_shape
        self._columns = columns
        self._letters = letters
        cells = Texts.of_columns(columns)
        if by_shape:
            cells = _with_missing_numbers_blank(cells, missing)
            self.typed, codes = cells.firsts(np.asarray(cells.shapes.indices))
        else:
            self.typed, codes = cells.distinct()
        texts = _normalised(self.typed)
        self._is_present = ~_are_among(texts, missing)
        self.texts = texts.filter(self._is_present)
        self._typed_present = self.typed.filter(self._is_present)

        positions = np.where(self._is_present, self._is_present.cumsum() - 1, -1)
        narrow = positions.astype(np.min_scalar_type(-len(positions) - 1))
        self.codes = narrow.take(codes).reshape(len(columns), -1)
        self._counts = np.bincount(codes, minlength=len(positions))[self._is_present]
        self._n_present = self.texts.total(self._counts)
        self._choices: dict[str, Choice] = {}
        self._typed_with: dict[str, np.ndarray] = {}
        self._readings: dict[ColumnKind, Readings] = {}
        self._values: dict[tuple[ColumnKind, str], np.ndarray] = {}

    def choice(self, mask: np.ndarray) -> Choice:
        return Choice(mask, self.texts.any(mask), self.texts.all(mask))

    def fitting(self, pattern: str) -> Choice:
        if pattern not in self._choices:
            self._choices[pattern] = self.choice(self.texts.fit(pattern))
        return self._choices[pattern]

    def typed_with(self, pattern: str) -> np.ndarray:
        """Return which columns have a cell, missing or not, of which a part matches as typed."""
        if pattern not in self._typed_with:
            self._typed_with[pattern] = self.typed.any(self.typed.have(pattern))
        return self._typed_with[pattern]

    def _share(self, chosen: np.ndarray) -> np.ndarray:
        """Of each column's cells that are not missing, those whose text the mask chooses."""
        if not chosen.any():
            return np.zeros(len(self.codes))
        return self.texts.total(self._counts * chosen) / np.maximum(self._n_present, 1)

    def _are_mostly(self, chosen: np.ndarray) -> np.ndarray:
        """Return which columns have those texts in most cells, or as most of the distinct ones."""
        return (self._share(~chosen) <= 1 / 2) | (self.texts.total(chosen) > self.texts.sizes / 2)

    @cached_property
    def are_plain(self) -> np.ndarray:
        """Which columns hold only gaps and bare numbers, so that their shapes settle every rule."""
        typed = self.typed
        is_gap = ~self._is_present & ~typed.have(_STANDS_FOR_DIGITS)
        is_special = typed.have(r"^ *0\d|[eE][+-]?\d{3}")  # a code, or too large for a float
        are_numbers = [
            typed.all(is_gap | (typed.fit(f" *{number} *") & ~is_special))
            for number in quantities.NUMBER_WITH.values()
        ]
        return np.any(are_numbers, axis=0) & (self.texts.sizes > 0) & ~self._have_form_of_choices

    def readings(self, kind: ColumnKind) -> Readings:
        if kind not in self._readings:
            self._readings[kind] = self._read(kind)
        return self._readings[kind]

    def _read(self, kind: ColumnKind) -> Readings:
        if kind == "number":
            values = quantities.read_numbers(self.texts, self._letters)
        else:
            values = QUANTITIES[kind](self.texts)
        shares = {name: self._share(~np.isnan(each)) for name, each in values.items()}
        most = np.max(list(shares.values()), axis=0)
        is_best = {name: share == most for name, share in shares.items()}

        names = list(values)  # one or two
        one, other = names[0], names[-1]
        is_by_one = self.texts.spread(is_best[one])
        unread = (is_by_one & np.isnan(values[one])) | (~is_by_one & np.isnan(values[other]))
        are_tied = self.texts.spread(is_best[one] & is_best[other])
        differing = are_tied & (values[one] != values[other]) & ~unread
        return Readings(values, is_best, self.choice(unread), self.choice(differing))

    def values(self, kind: ColumnKind, convention: str) -> np.ndarray:
        """Return the cells' values, (n_columns, n_rows). Use them where that convention is best."""
        if (kind, convention) not in self._values:
            if self.by_shape:
                values = self._plain_numbers(convention)
            else:
                of_texts = self.readings(kind).values[convention]
                values = np.append(of_texts, np.nan).take(self.codes)  # -1 takes the NaN
            self._values[kind, convention] = values
        return self._values[kind, convention]

    def _plain_numbers(self, convention: str) -> np.ndarray:
        columns = self.are_plain & self.readings("number").is_best[convention]
        chosen = ((self.codes >= 0) & columns[:, None]).ravel()
        cells = Texts.of_columns(self._columns).array
        return quantities.as_floats(cells, chosen, convention).reshape(self.codes.shape)

    def slips(self, kind: ColumnKind) -> Choice:
        """The unread texts that are typing errors, and not markers such as <LOD."""
        if (key := f"slips as {kind}") not in self._choices:
            words = self.readings(kind).unread.mask & ~self.fitting(CENSORED).mask
            are_many = self.texts.spread(self.texts.total(words) > _MOST_MARKERS)
            self._choices[key] = self.choice(words & (are_many | self.fitting(r".*\d.*").mask))
        return self._choices[key]

    @cached_property
    def side_letters(self) -> dict[str, np.ndarray]:
        return quantities.side_letters(self.texts)

    @cached_property
    def unopposed_debits(self) -> Choice:
        return self.choice(quantities.unopposed_debits(self.texts))

    @cached_property
    def _have_form_of_choices(self) -> np.ndarray:
        all_fit = self.fitting(lookalikes.CHOICES).in_all
        return all_fit & self.fitting(".*,.*").in_any if all_fit.any() else all_fit

    @cached_property
    def may_be_choices(self) -> np.ndarray:
        found = self._have_form_of_choices.copy()
        for place in np.flatnonzero(found).tolist():
            found[place] = lookalikes.may_be_choices(self.texts.column(place))
        return found

    @cached_property
    def _are_codes(self) -> np.ndarray:
        """Which columns hold codes, such as postal ones, or the diagnoses 038.9 and 250.00."""
        found = self.fitting(r"0\d+").in_any & self.fitting(r"\d+|.*[A-Za-z].*").in_all
        may_be_dotted = self.fitting(lookalikes.PADDED_DECIMAL).in_any & ~found
        for place in np.flatnonzero(may_be_dotted).tolist():
            counts = self._counts[self.texts.part(place)]
            found[place] = lookalikes.are_dotted_codes(self.texts.column(place), counts)
        return found

    @cached_property
    def quantities(self) -> np.ndarray:
        """What each column mostly holds, if that is a quantity, or else None."""
        found = np.full(len(self.codes), None)
        is_undecided = self._are_mostly(self.fitting(_NO_PROSE).mask)
        if is_undecided.any():
            is_undecided &= self.fitting(r".*(?:\d|(?i:inf)).*").in_any
        if is_undecided.any():
            is_undecided &= ~self._are_codes
        for kind in QUANTITIES:
            if not is_undecided.any():
                break
            is_read = is_undecided & self._are_mostly(~self.readings(kind).unread.mask)
            found[is_read] = kind
            is_undecided = is_undecided & ~is_read
        return found

    @cached_property
    def kinds(self) -> list[ColumnKind]:
        kinds = np.where(self.texts.sizes > 0, "category", "empty").astype(object)
        for kind in set(self.quantities) - {None}:
            kinds[(self.quantities == kind) & self._allow(kind)] = kind
        return kinds.tolist()

    def _allow(self, kind: ColumnKind) -> np.ndarray:
        """Return which columns are of that kind in spite of their other cells."""
        is_read = ~self.readings(kind).unread.mask
        nearly_all = self._share(is_read) >= _NEARLY_ALL
        if nearly_all.all():
            return nearly_all
        n_read = self.texts.total(is_read)
        rest_is_censored = self.texts.all(is_read | self.fitting(CENSORED).mask)
        # Whole numbers beside the likes of A512 are codes. Beside a measure, those are errors.
        are_whole = self.texts.total(is_read & self.fitting(r"\d+").mask) > n_read / 2
        are_codes = are_whole & self.slips(kind).in_any
        are_few = n_read <= MOST_NUMBERED_CATEGORIES
        return nearly_all | np.where(are_few, rest_is_censored, ~are_codes)

    @cached_property
    def _words(self) -> Texts:
        """Each text as the category that it spells."""
        texts = self.texts.replaced(_SAME_CATEGORY).array
        is_word = np.asarray(pc.utf8_length(texts)) >= _SHORTEST_WORD
        return Texts(pc.if_else(is_word, pc.utf8_lower(texts), texts), self.texts.sizes)

    @cached_property
    def categories(self) -> ExtensionArray:
        """Every cell's category, column after column."""
        return pd.arrays.ArrowStringArray(self._of_cells(self._words.array))

    @cached_property
    def spelt_out(self) -> ExtensionArray:
        """Every cell as typed. A category with several spellings gets the commonest of them."""
        typed = self._typed_present
        spellings = Texts(pc.utf8_trim_whitespace(typed.array), typed.sizes)
        if spellings.array.equals(typed.array):
            distinct, codes = spellings, np.arange(len(spellings))
        else:
            distinct, codes = spellings.distinct()
        are_categories = distinct.sizes <= _MOSTLY_DISTINCT * self._n_present
        shown = spellings.array
        if are_categories.any():
            n_cells = pd.Series(np.bincount(codes, self._counts)[codes])
            commonest = n_cells.groupby(self._words.distinct()[1]).transform("idxmax")
            is_category = self.texts.spread(are_categories)
            shown = pc.if_else(is_category, shown.take(commonest.to_numpy()), shown)
        return self._of_cells(shown).to_pandas().array

    def _of_cells(self, of_texts: pa.Array) -> pa.Array:
        codes = self.codes.ravel()
        if of_texts.equals(self._typed_present.array):  # then the cells serve as they are
            return with_nulls(Texts.of_columns(self._columns).array, codes >= 0)
        return of_texts.take(pa.array(codes, mask=codes < 0))


class Cells(NamedTuple):
    """The cells of one column, which is at `place` in the block."""

    block: Block
    place: int

    @property
    def kind(self) -> ColumnKind:
        return self.block.kinds[self.place]

    @property
    def quantity(self) -> ColumnKind | None:
        return self.block.quantities[self.place]

    @property
    def may_be_choices(self) -> bool:
        return bool(self.block.may_be_choices[self.place])

    @property
    def side_letters(self) -> set[str]:
        return {letter for letter, has in self.block.side_letters.items() if has[self.place]}

    def have(self, choice: Choice) -> bool:
        return bool(choice.in_any[self.place])

    def any_fit(self, pattern: str) -> bool:
        return self.have(self.block.fitting(pattern))

    def all_fit(self, pattern: str) -> bool:
        return bool(self.block.fitting(pattern).in_all[self.place])

    def all_of_those_fit(self, choice: Choice, pattern: str) -> bool:
        part = self.block.texts.part(self.place)
        return bool(self.block.fitting(pattern).mask[part][choice.mask[part]].all())

    def conventions(self, kind: ColumnKind) -> list[str]:
        """Return the conventions that read the most cells of this column."""
        is_best = self.block.readings(kind).is_best
        return [name for name, columns in is_best.items() if columns[self.place]]

    def among(self, of_all_cells: ExtensionArray) -> ExtensionArray:
        """Return this column's part."""
        n_rows = self.block.codes.shape[1]
        return of_all_cells[self.place * n_rows : (self.place + 1) * n_rows]

    def first(self, choice: Choice) -> tuple[str, int]:
        """Return the start of the first of those texts, and the position of its first row."""
        part = self.block.texts.part(self.place)
        code = part.start + int(choice.mask[part].argmax())
        text = self.block.texts.array[code].as_py()[:_EXAMPLE_LENGTH]
        return text, int(np.argmax(self.block.codes[self.place] == code))


def cells_of(columns: list[pa.Array], missing: AbstractSet[str]) -> Iterator[tuple[int, Cells]]:
    """Yield each column's position and its cells. Those of plain numbers are grouped by shape."""
    others = np.arange(len(columns))
    tried = others[_may_be_plain(columns, missing)]
    if len(tried):
        block = Block([columns[position] for position in tried], missing, by_shape=True)
        for place in np.flatnonzero(block.are_plain).tolist():
            yield int(tried[place]), Cells(block, place)
        others = np.setdiff1d(others, tried[block.are_plain])
    if len(others):
        block = Block([columns[position] for position in others], missing)
        for place, position in enumerate(others.tolist()):
            yield position, Cells(block, place)


def _may_be_plain(columns: list[pa.Array], missing: AbstractSet[str]) -> np.ndarray:
    """A sample spares long columns of words from being grouped twice."""
    n_rows = len(columns[0])
    if n_rows < 10 * _ROWS_SAMPLED:
        return np.ones(len(columns), dtype=bool)
    rows = np.arange(0, n_rows, n_rows // _ROWS_SAMPLED)
    return Block([column.take(rows) for column in columns], missing, by_shape=True).are_plain


def _with_missing_numbers_blank(cells: Texts, missing: AbstractSet[str]) -> Texts:
    """Blank a missing value such as -9, which would otherwise be grouped with -8 by its shape."""
    if not Texts(pa.array(list(missing), TEXT)).have(_STANDS_FOR_DIGITS).any():
        return cells
    is_missing = _are_among(Texts(pc.ascii_trim(cells.array, " ")), missing)
    return Texts(pc.if_else(is_missing, "", cells.array), cells.sizes)


def _are_among(texts: Texts, words: AbstractSet[str]) -> np.ndarray:
    """Return which texts are, in any letter case. The words are in lower case."""
    is_short = np.asarray(pc.utf8_length(texts.array)) <= max(map(len, words))
    lower = pc.utf8_lower(texts.array.filter(is_short))
    found = np.zeros(len(texts), dtype=bool)
    found[is_short] = pc.is_in(lower, pa.array(list(words), TEXT))
    return found


def _normalised(texts: Texts) -> Texts:
    """Fold Unicode forms, spacing and typographic punctuation."""
    may_change = ~texts.fit(_NORMAL)
    if may_change.any():
        unusual = texts.array.filter(may_change).dictionary_encode()
        # Arrow's own normalisation leaves accents apart from their letters.
        normal = (unicodedata.normalize("NFKC", text) for text in unusual.dictionary.tolist())
        spaced = pa.array([" ".join(text.split()) for text in normal], TEXT)
        texts = texts.put(may_change, spaced.take(unusual.indices))
    characters = bytes_of(texts.array)[0]
    if characters.max(initial=0) < _BEYOND_ASCII:
        return texts
    content = characters.tobytes()
    for typographic, usual in _PUNCTUATION.items():
        if typographic.encode() in content:
            texts = Texts(pc.replace_substring(texts.array, typographic, usual), texts.sizes)
    return texts

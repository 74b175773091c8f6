"""Which rows are positive, by the value of a label column or by a person's yes or no."""

import re
import shlex
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError, first_few, plural, suggest
from posonly.files.parse import ColumnReader
from posonly.files.table import plain
from posonly.files.texts import arrow_texts

_PLAIN_YES = {
    *("1", "yes", "y", "true", "t", "positive", "pos", "+", "confirmed", "✓", "✔", "☑", "✅"),
    *("ja", "j", "oui", "si", "sí", "sì", "sim", "wahr", "vrai", "verdadero"),
}
_PLAIN_NO = {
    *("0", "-1", "no", "n", "false", "f", "negative", "neg", "refuted", "✗", "✘", "❌"),
    *("nein", "nee", "nej", "non", "não", "falsch", "faux", "falso"),
}
_MAY_BE_GRADES = {"positive", "pos", "+", "confirmed"}  # a class of their own beside a plain yes
_REJECTIONS = {"exclude", "excluded", "irrelevant", "not relevant"}  # so somebody has looked

# Labels and answers share these. An x or a dash may mean a yes, a no or neither, so is in none.
_YES = {*_PLAIN_YES, "include", "included", "relevant", "present"}
_NO = {*_PLAIN_NO, *_REJECTIONS, "absent"}
_UNDECIDED = {
    *("", "?", "na", "n/a", "nan", "unknown", "unsure", "not sure", "maybe", "skip"),
    *("u", "unk", "unkn", "unlabelled", "unlabeled", "undecided", "pending"),
}
_NOT_POSITIVE = _NO | _UNDECIDED

# To tell a count from codes.
_MANY_VALUES = 5  # above 0; a list of codes is seldom so long
_FEWEST_VALUES = 3  # above 0; 1 and 2 are too often a yes and a no
_STEEP_FALL = 1.5  # times as many rows have the least value as the next
_CODES_FOR_UNKNOWN = {"9", "99", "999"}

# What a no means depends on the share of undecided rows among those that are not positive.
_STRAY_GAPS = 0.05  # below this they are slips, and a no only says "not known to be positive"
_FEWEST_GAPS = 5
_MOSTLY_OPEN = 0.5  # from this on, the noes are rows that someone has looked at

_LEAST_LIKENESS = 0.8  # of a misspelt value
_VALUES_LISTED = 8
_VALUES_DESCRIBED = 3


class Positives(NamedTuple):
    """The values of a label that mark a positive."""

    values: Sequence[str]
    is_count: bool = False  # then any above 0 does

    def rows(self, reader: ColumnReader, name: str) -> np.ndarray:
        """Return which rows have one in that column, in any spelling."""
        spellings = _spellings(reader, name)
        found = spellings.dropna().unique().tolist()
        if self.is_count:
            chosen = [value for value in found if value.isdecimal() and int(value) > 0]
        else:
            chosen = _with_synonyms(self.values, found)
        return spellings.isin(chosen).to_numpy()


class LabelColumn(NamedTuple):
    is_positive: np.ndarray
    is_negative: np.ndarray
    are_negatives_presumed: bool  # and not named by the person
    positives: Positives
    negatives: list[str]
    others: list[str]  # the values of unlabelled rows
    meaning: str  # of its values, in words
    doubts: list[str]


def read_classes(reader: ColumnReader, name: str, positive: Sequence[str]) -> np.ndarray:
    """Return which rows are positive, where every row's class is known."""
    _Label(reader, name).spelt(positive, "positives")  # raises if one is not there
    return Positives(positive).rows(reader, name)


def read_label(
    reader: ColumnReader,
    name: str,
    positive: Sequence[str] = (),
    negative: Sequence[str] = (),
    unlabelled: Sequence[str] = (),
) -> LabelColumn:
    """The values that mark each kind of row are given, or else told from the column."""
    label = _Label(reader, name)
    marks = label.spelt(positive, "positives")
    negatives = label.spelt(negative, "negatives")
    open_values = label.spelt(unlabelled, "unlabelled rows")
    _check_apart({"positives": marks, "negatives": negatives, "unlabelled rows": open_values})

    left = [value for value in label.values if value not in [*negatives, *open_values]]
    positives = Positives(marks) if marks else label.only_positives(left)
    others = [value for value in left if value not in positives.values]
    doubts = label.doubts_about_spelling(positives.values, others)
    is_presumed = not negative and not positives.is_count and set(others) <= _NOT_POSITIVE
    if is_presumed:
        negatives, doubt = label.presumed_negatives(positives.values, others)
        doubts += filter(None, [doubt])

    others = [value for value in others if value not in negatives]
    meaning = _meaning(positives, negatives, others, is_presumed=is_presumed)
    is_positive, is_negative = label.has(positives.values), label.has(negatives)
    return LabelColumn(
        is_positive, is_negative, is_presumed, positives, negatives, others, meaning, doubts
    )


def unforeseen_values(reader: ColumnReader, name: str, foreseen: Sequence[str]) -> list[str]:
    """Return those of a later table's label that mean none of the first's, nor undecided."""
    values = _Label(reader, name).values
    understood = {*_with_synonyms(foreseen, values), *_UNDECIDED}
    return [value for value in values if value not in understood]


def surely_positive(cells: pd.Series) -> np.ndarray:
    """Return which cells of a label are a yes or its only mark, before any option is heeded."""
    encoded = arrow_texts(cells).fill_null("").dictionary_encode()
    words = [_spelling(text) for text in encoded.dictionary.tolist()]
    marks = set(words) - _NOT_POSITIVE
    positives = marks if len(marks) == 1 else marks & _YES
    return np.isin(words, list(positives))[np.asarray(encoded.indices)]


class _Label:
    """A column of labels, with each value in one spelling."""

    def __init__(self, reader: ColumnReader, name: str) -> None:
        self._spellings = _spellings(reader, name)
        self._counts = self._spellings.value_counts(sort=False)
        self._where = f"Column {name!r} of {reader.table.path}"
        self._holds_decisions = reader.table.holds_references
        self.values: list[str] = self._counts.index.tolist()

    def has(self, values: Sequence[str]) -> np.ndarray:
        return self._spellings.isin(values).to_numpy()

    def spelt(self, typed: Sequence[str], kind: str) -> list[str]:
        """Return the column's spellings of those values. `kind` names the rows that they mark."""
        for value in typed:
            if not _with_synonyms([value], self.values):
                near = _spelling(value)
                hint = suggest(near, self.values) if self.values else "It is empty; mark some."
                raise InputError(f"{self._where} has no {kind}: no value is {value!r}. {hint}")
        return _with_synonyms(typed, self.values)

    def only_positives(self, values: list[str]) -> Positives:
        """Tell them among those values, or else ask."""
        candidates = [value for value in values if value not in _NOT_POSITIVE]
        if not candidates:
            raise InputError(f"{self._where} marks no positives; mark some, or give --positive.")
        if len(candidates) == 1 or set(candidates) <= _YES:
            return Positives(candidates)
        if self._are_counts(candidates):
            return Positives(candidates, is_count=True)
        listed = first_few(map(repr, self.values), _VALUES_LISTED)
        raise InputError(
            f"{self._where} has the values {listed}; name the positive with --positive, once for "
            "each value that marks one."
        )

    def _are_counts(self, values: list[str]) -> bool:
        """A count is most often none, and has many values or else ever rarer ones."""
        if not all(value.isdecimal() for value in values):
            return False
        n_rows = self._counts[sorted(values, key=int)].tolist()
        if (~self.has(values)).sum() <= max(n_rows):
            return False
        if len(set(values) - _CODES_FOR_UNKNOWN) >= _MANY_VALUES:
            return True
        if len(values) < _FEWEST_VALUES or set(values) & _CODES_FOR_UNKNOWN:
            return False
        first, second, *later = n_rows
        return first >= _STEEP_FALL * second and second >= max(later)

    def presumed_negatives(
        self, positives: Sequence[str], others: list[str]
    ) -> tuple[list[str], str | None]:
        """Return the noes if they mark rows that were looked at, and a doubt if they may."""
        noes = [value for value in others if value in _NO]
        if not noes:
            return [], None
        if {"0", "-1"} <= set(noes):  # each is the unlabelled rows' mark in some field
            return [], (
                f"{self._where} has both 0 and -1, and both count as unlabelled. If one marks "
                "rows that are known not to be positive, name it with --negative; otherwise "
                "--unlabelled-value confirms that."
            )
        n_noes = int(self._counts[noes].sum())
        n_open = int((~self.has([*positives, *noes])).sum())
        if n_open == 0:
            return [], None
        share_open = n_open / (n_open + n_noes)
        were_looked_at = self._holds_decisions or set(noes) <= _REJECTIONS
        if n_open >= _FEWEST_GAPS and (were_looked_at or share_open >= _MOSTLY_OPEN):
            return noes, None

        facts = (
            f"{self._where} has {_either(noes)} in {plural(n_noes, 'row')}, and is empty or "
            f"undecided in {n_open:,}."
        )
        no = shlex.quote(noes[0])
        choice = (
            f"If the former are known not to be positive, give --negative {no}; if they "
            f"may be positive, give --unlabelled-value {no}."
        )
        if n_open < _FEWEST_GAPS or share_open < _STRAY_GAPS:
            return [], f"{facts} All count as unlabelled. {choice}"
        raise InputError(f"{facts} {choice}")

    def doubts_about_spelling(self, positives: Sequence[str], others: list[str]) -> list[str]:
        """Name a value such as `fruad` or `frauds` beside `fraud`, but not `unfraud`."""
        words = [value for value in others if value.isalpha() and value not in _NO]
        for positive in filter(str.isalpha, positives):
            same_start = [word for word in words if word[0] == positive[0]]
            for word in get_close_matches(positive, same_start, n=1, cutoff=_LEAST_LIKENESS):
                return [
                    f"{self._where} has {word!r} in {plural(self._counts[word], 'row')}, which "
                    f"count as unlabelled. If it means {positive!r}, give --positive for each; "
                    "otherwise --unlabelled-value confirms that."
                ]
        return []


def _with_synonyms(typed: Sequence[str], values: Sequence[str]) -> list[str]:
    """Return those of a column's values that mean one of them.

    Y is yes, but only in a column of yeses and noes: elsewhere it may be a chromosome.
    """
    chosen = set(map(_spelling, typed))
    if set(values) <= _YES | _NOT_POSITIVE:
        for synonyms in (_PLAIN_YES - _MAY_BE_GRADES, _PLAIN_NO - {"-1"}):
            if chosen & synonyms:
                chosen |= synonyms
    return [value for value in values if value in chosen]


def _check_apart(values_by_kind: dict[str, list[str]]) -> None:
    for (first, values), (second, others) in combinations(values_by_kind.items(), 2):
        if both := [value for value in values if value in others]:
            raise InputError(f"{both[0]!r} cannot mark both the {first} and the {second}.")


def _meaning(
    positives: Positives, negatives: list[str], others: list[str], *, is_presumed: bool
) -> str:
    marks = "a count, so above 0" if positives.is_count else _either(positives.values)
    parts = [f"{marks} is a known positive"]
    if negatives:
        why = (
            " (as other rows are undecided; --unlabelled-value overrules that)"
            if is_presumed
            else ""
        )
        parts.append(f"{_either(negatives)} a checked negative{why}")
    telling = [repr(value) for value in others if value not in _PLAIN_NO]
    rest = f" ({first_few(telling, _VALUES_DESCRIBED)})" if telling else ""
    return f"{', '.join(parts)}, anything else{rest} unlabelled"


def _either(values: Sequence[str]) -> str:
    return " or ".join(map(repr, values))


def _spellings(reader: ColumnReader, name: str) -> pd.Series:
    codes, texts = pd.factorize(reader.read(name, "category").values)
    distinct = np.array([*map(_spelling, texts), None], dtype=object)
    return pd.Series(distinct[codes], dtype=object, copy=False)  # a missing value's code is -1


def _spelling(value: object) -> str:
    """Yes. and YES are one value, and so are 1, +1, 1.0 and NumPy's 1.0e+00."""
    word = plain(value).strip("'.!\N{VARIATION SELECTOR-16}")
    return re.sub(r"^\+?(-?\d+)(?:[.,]0*)?(?:e\+00)?$", r"\1", word)


class UnclearAnswerError(ValueError):
    def __init__(self, position: int, value: object) -> None:
        super().__init__(f"{value!r} is neither a yes nor a no")
        self.position = position


def yes_or_no(cells: pd.Series) -> np.ndarray:
    """Return 1 for a yes, 0 for a no, and NaN for a cell that is empty or undecided."""
    codes, values = pd.factorize(cells)
    meanings = []
    for code, value in enumerate(values.tolist()):
        word = _spelling(value)
        if word not in _YES | _NOT_POSITIVE:
            raise UnclearAnswerError(int(np.argmax(codes == code)), value)
        meanings.append(np.nan if word in _UNDECIDED else float(word in _YES))
    return np.array([*meanings, np.nan])[codes]  # a missing value's code is -1

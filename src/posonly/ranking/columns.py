"""Choose the columns to learn from, and say what became of every column.

These are rules of thumb. A looser limit catches more such columns, and more ordinary ones too.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.api.types import is_string_dtype

from posonly._utils.errors import InputError, first_few
from posonly.assessment.leaks import Leak, find_leaks, without_phrases
from posonly.assessment.rows import LEAST_GROUPS, groups_with_copies
from posonly.files import parse
from posonly.files.cells import MOST_NUMBERED_CATEGORIES
from posonly.files.lookalikes import marker_text, possible_marker
from posonly.files.margins import LONGEST_FOOT
from posonly.files.parse import Column, ColumnKind, ColumnReader
from posonly.files.quantities import UNIT_SIGN
from posonly.files.read import as_dates
from posonly.files.table import RawTable, plain, text_of
from posonly.files.texts import Texts, arrow_texts
from posonly.preprocessing.columns import is_free_text
from posonly.preprocessing.words import words_of
from posonly.prior.labels import Labels
from posonly.ranking.ids import cause_of_damage, is_rounded
from posonly.ranking.request import TableRequest
from posonly.ranking.rows import LabelledRows

_WORDS_FOR_KINDS = {"number": "numbers", "date": "dates", "time": "times", "text": "free text"}
_MOST_CATEGORIES = 100_000
_MOST_CODES = 1000  # more categories that are mostly numbers would be a measure, misread
_COLUMNS_LISTED = 6  # in an error, which is one line

# To tell an ID.
_FEW_ROWS = 20  # below this, being distinct may be chance
_ID_WORD = re.compile(r"(^|[^a-z])(id|uuid|key|no|nr|index|row)\W*$", re.IGNORECASE)
_ID_SUFFIX = re.compile(r"[a-z]I[dD]$")  # as in customerId
_NAMELESS_INDEX = re.compile(r"^unnamed|^column 1$", re.IGNORECASE)
_DISTINCT_IF_NAMED_AS_ID = 0.5  # with the name as evidence, most values being distinct will do
_DISTINCT_IDS = 0.95  # without it, only a few may repeat
_COUNTER_RANGE = 1.5  # times the rows, which leaves room for deleted ones
_ADVICE_ON_IDS = "--keep uses it"

# To tell text that is too short to be read as such unasked.
_DISTINCT_WORDINGS = 0.5  # as a share of the values
_WORDINGS_SAMPLED = 1000
_ADVICE_ON_WORDS = "--text uses the words in it"

_MAY_BE_A_CATEGORY = ["none", "nil", "-"]  # as beside mild and severe, or + and ++
_DOUBTFUL_CATEGORY = rf"(?i)^\W*(?:{'|'.join(_MAY_BE_A_CATEGORY)})\W*$|^0\d+$"  # or a padded one
_RARE_PADDING = 0.05  # of the cells: so few leading zeros may be slips

# To tell a row of totals.
_FEWEST_ROWS_SUMMED = 10
_COLUMNS_COMPARED = 5
_ROUNDING_OF_SUM = 0.001  # as a share of the sum
_ROUNDING_OF_MEAN = 0.01  # as a share of the mean or the standard deviation, whichever is less

_MOST_LINES = 100  # a table with no more columns is listed in full
_MOST_ALIKE = 10  # in a wider one, more columns than this that were read alike share a line
_COUNT_OF_MISSING = re.compile(r", [\d,]+ missing$")
_COUNT_OF_CATEGORIES = re.compile(r"^[\d,]+ categories")


class ChosenFeatures(NamedTuple):
    X: pd.DataFrame
    kinds: dict[str, ColumnKind]  # of the columns of X, in their order
    readings: dict[str, str]  # a word on every column, used or not
    ids: list[str]  # named so, or found
    unused_fields: list[str]  # of references, such as the authors and the year
    remarks: list[str]  # on columns that may have been misread
    leaking_phrases: dict[str, tuple[str, ...]]  # which were taken out of those columns of text


def choose_features(
    readers: Sequence[ColumnReader], rows: LabelledRows, request: TableRequest
) -> ChosenFeatures:
    table = readers[0].table
    settled = set(map(plain, rows.readings))

    def find_all(names: Sequence[str]) -> set[str]:
        return {table.find(name) for name in names if plain(name) not in settled}

    ids = find_all(request.id)
    ignored = find_all(request.ignore)
    texts = find_all(request.text)
    categories = find_all(request.reading.category)
    kept = find_all(request.keep)
    unused_fields = _unused_fields(readers, rows, ids | ignored | texts | categories | kept)
    texts |= find_all(_text_fields(readers)) - categories
    file_of_row = np.repeat(range(len(readers)), [len(reader.table.cells) for reader in readers])

    readings = dict(rows.readings)
    columns = {}
    remarks = []
    for name in table.cells.columns:
        if name in rows.readings:
            continue
        if name in ids or name in ignored:
            readings[name] = "left out: an ID" if name in ids else "left out: ignored"
            continue
        if name in unused_fields:
            readings[name] = "left out: a field of the reference (--keep uses it)"
            continue
        column = parse.read_from_all(readers, name, "text" if name in texts else None)
        remark = _first_remark(readers, name, column.kind)
        if remark:
            remarks.append(remark)
        elif name not in categories:
            doubts = (_doubt_about_column(reader, name, column) for reader in readers)
            remarks += filter(None, doubts)
        n_categories = _n_distinct(column.values) if column.kind == "category" else 0
        may_be_text = name not in categories and _are_mostly_distinct(column, n_categories)
        if may_be_text and is_free_text(column.values):
            column = Column("text", column.values)
            n_categories = 0
            may_be_text = False  # it is text, so it needs no advice to make it so
        reason = _why_useless(column)
        has_words = may_be_text and _differ_in_words(rows.as_typed[name], column, n_categories)
        if reason is None and name not in kept and is_id(name, column, file_of_row):
            reason = f"looks like an ID ({_ADVICE_ON_WORDS if has_words else _ADVICE_ON_IDS})"
            ids.add(name)
        if reason is None:
            _check_categories(name, n_categories, remark)
            columns[name] = column
            readings[name] = _describe(column, n_categories, has_words=has_words)
        else:
            readings[name] = f"left out: {reason}"

    suspects = {name: column for name, column in columns.items() if name not in kept}
    leaking_phrases = {}
    for leak in _leaks(suspects, rows):
        name, why = leak.name, f"({leak.evidence}; --keep uses"
        if leak.phrases:
            leaking_phrases[name] = leak.phrases
            readings[name] += f", without some words: a leak, which restates the label {why} them)"
        else:
            del columns[name]
            readings[name] = f"left out: a leak, which restates the label {why} it)"

    # A model would learn to look for records without that text, and rank no better than chance.
    lacking = [name for name, column in suspects.items() if _is_text_they_lack(column, rows)]
    if lacking and columns.keys() - lacking:
        remarks.insert(0, _warning_on_lacking(lacking))
        for name in lacking:
            columns.pop(name, None)  # it may have gone as a leak
            leaking_phrases.pop(name, None)
            readings[name] = "left out: empty in every known positive (--keep uses it)"

    if not columns:
        reasons = [f"{name!r} is {reading}" for name, reading in readings.items()]
        listed = "; ".join(reasons[:_COLUMNS_LISTED])
        raise InputError(f"No column is left to learn from ({listed}); add one, or --keep one.")
    names = sorted(columns, key=plain)  # so that the order of a file's columns changes no score
    X = as_features({name: columns[name] for name in names}, leaking_phrases)
    kinds = {name: columns[name].kind for name in names}
    numbers = [columns[name].values.to_numpy() for name in names if kinds[name] == "number"]
    for place, reader in enumerate(readers):
        own = slice(*file_of_row.searchsorted([place, place + 1]))
        if doubt := _doubt_about_last_rows(reader.table, [values[own] for values in numbers]):
            reader.table.warnings.append(doubt)
    ids_in_order = [name for name in readings if name in ids]
    named = filter(None, [*ids_in_order, rows.group_column])
    remarks += filter(None, (_doubt_about_ids(name, rows.as_typed[name]) for name in named))
    return ChosenFeatures(X, kinds, readings, ids_in_order, unused_fields, remarks, leaking_phrases)


def _unused_fields(
    readers: Sequence[ColumnReader], rows: LabelledRows, named: set[str]
) -> list[str]:
    """Those of references that are no features, unless an option gives them a use."""
    fields = {plain(name) for reader in readers for name in reader.table.not_features}
    used = {*named, rows.label_column, rows.group_column, *rows.answer_columns}
    return [name for name in rows.as_typed.columns if plain(name) in fields and name not in used]


def _text_fields(readers: Sequence[ColumnReader]) -> list[str]:
    """The features of references. Short titles or few keywords would pass for IDs."""
    tables = [reader.table for reader in readers if reader.table.holds_references]
    return [name for table in tables for name in table.cells.columns.difference(table.not_features)]


def _is_text_they_lack(column: Column, rows: LabelledRows) -> bool:
    """Whether it is free text, of which the known positives have none."""
    return column.kind == "text" and not any(map(text_of, column.values[rows.labelled]))


def _warning_on_lacking(names: list[str]) -> str:
    return (
        f"No known positive has any text in {first_few(map(repr, names), separator=' or ')}, so "
        "the ranking does without that text. Fill it in for a better ranking; --keep uses it as "
        "it is."
    )


def _n_distinct(texts: pd.Series) -> int:
    return pc.count_distinct(arrow_texts(texts)).as_py()


def _are_mostly_distinct(column: Column, n_categories: int) -> bool:
    """Only such categories may be text, and the rest are spared a look at their words."""
    return n_categories > 1 and n_categories >= _DISTINCT_WORDINGS * (~_gaps(column)).sum()


def _gaps(column: Column) -> np.ndarray:
    if column.kind in parse.QUANTITIES:
        return np.isnan(column.values.to_numpy())
    return np.asarray(column.values.array.isna())


def _differ_in_words(cells: pd.Series, column: Column, n_categories: int) -> bool:
    """Whether most values do. Only the cells, as typed, still have their capitals."""
    present = cells[~_gaps(column)]
    if len(present) < _FEW_ROWS or n_categories <= _DISTINCT_WORDINGS * len(present):
        return False
    sample = present.iloc[:: len(present) // _WORDINGS_SAMPLED + 1]
    wordings = {_wording(text_of(cell)) for cell in sample}
    return len(wordings) > _DISTINCT_WORDINGS * len(sample)


def _wording(text: str) -> tuple[str, ...]:
    """Its words, less any code: one with a digit, or a lone one in capitals such as AB-XY."""
    if text.isascii() and text.isupper() and " " not in text:
        return ()
    return tuple(word for word in words_of(text) if not re.search(r"\d", word))


def as_features(
    columns: dict[str, Column], leaking_phrases: dict[str, tuple[str, ...]]
) -> pd.DataFrame:
    features = {}
    for name, (kind, values) in columns.items():
        if name in leaking_phrases:
            values = without_phrases(values, leaking_phrases[name])
        if kind in parse.QUANTITIES:
            features[name] = as_dates(values.to_numpy()) if kind == "date" else values.to_numpy()
        else:
            features[name] = values.array
    return pd.DataFrame(features)


def _leaks(columns: dict[str, Column], rows: LabelledRows) -> list[Leak]:
    known = np.flatnonzero(rows.labelled) if rows.groups is None else rows.groups[rows.labelled]
    if not columns or len(np.unique(known)) < LEAST_GROUPS:  # a review may start from one
        return []
    X = as_features(columns, {})
    labels = Labels.of(rows.labelled, groups=groups_with_copies(X, rows.labelled, rows.groups))
    texts = [place for place, column in enumerate(columns.values()) if column.kind == "text"]
    return find_leaks(X, labels, texts, list(columns))


def _first_remark(readers: Sequence[ColumnReader], name: str, kind: ColumnKind) -> str | None:
    remarks = (reader.remark(reader.table.find(name), kind) for reader in readers)
    if remark := next(filter(None, remarks), None):
        return remark
    for reader in readers:
        own_kind = reader.kind(reader.table.find(name))
        if kind == "category" and own_kind in parse.QUANTITIES:
            return (
                f"Column {name!r} holds {own_kind}s in {reader.table.path} but not in the other "
                "file, so it is read as categories; --category confirms that."
            )
    return None


def _why_useless(column: Column) -> str | None:
    gaps = _gaps(column)
    if gaps.all():
        return "empty"
    if column.kind in parse.QUANTITIES:
        numbers = column.values.to_numpy()
        least, most = numbers.min(), numbers.max()
    else:
        least, most = pc.min_max(arrow_texts(column.values)).values()
    if least == most and not gaps.any():
        return "the same in every row"
    return None


def _check_categories(name: str, count: int, remark: str | None) -> None:
    if count > _MOST_CATEGORIES:
        raise InputError(
            f"Column {name!r} has {count:,} categories, and the limit is {_MOST_CATEGORIES:,}; "
            "name it with --id, --ignore or --text."
        )
    if remark and count > _MOST_CODES:
        raise InputError(f"Column {name!r} would have {count:,} categories. {remark}")


def _describe(column: Column, n_categories: int, *, has_words: bool) -> str:
    words = _WORDS_FOR_KINDS.get(column.kind) or f"{n_categories:,} categories"
    if has_words:
        words += f" ({_ADVICE_ON_WORDS})"
    n_missing = int(_gaps(column).sum())
    marker = possible_marker(column.values.to_numpy()) if column.kind == "number" else None
    if marker is not None:
        text = marker_text(marker)
        words += f" (if {text} stands for no data, give --missing={text})"
    if n_missing:
        words += f", {n_missing:,} missing"
    return words


def is_id(name: str, column: Column, file_of_row: np.ndarray) -> bool:
    """Values are compared within a file, since each may count its own rows from 1."""
    if column.kind not in ("number", "category"):
        return False
    present = ~_gaps(column)
    if present.sum() < _FEW_ROWS:
        return False
    in_files = [present & (file_of_row == file) for file in range(file_of_row[-1] + 1)]
    if column.kind == "number":
        numbers = column.values.to_numpy()
        return _are_row_numbers(name, [numbers[rows] for rows in in_files if rows.any()])
    texts = arrow_texts(column.values)
    n_distinct = sum(len(texts.filter(rows).unique()) for rows in in_files)
    least = _DISTINCT_IF_NAMED_AS_ID if _is_named_as_id(name) else _DISTINCT_IDS
    return bool(n_distinct / present.sum() > least) and not is_free_text(column.values)


def _are_row_numbers(name: str, by_file: list[np.ndarray]) -> bool:
    """Whether a column's numbers, given file by file, count or name the rows."""
    numbers = np.concatenate(by_file)
    if not (np.isfinite(numbers) & (numbers == np.floor(numbers))).all():
        return False
    share_distinct = sum(len(np.unique(of_file)) for of_file in by_file) / len(numbers)
    if share_distinct > _DISTINCT_IF_NAMED_AS_ID and _is_named_as_id(name):
        return True
    if share_distinct < 1:
        return False
    # A measure can be distinct too, but does not fill its range like a counter.
    range_within_files = sum(map(np.ptp, by_file))
    return bool(min(np.ptp(numbers), range_within_files) < _COUNTER_RANGE * len(numbers))


def _is_named_as_id(name: str) -> bool:
    return any(pattern.search(name) for pattern in (_ID_WORD, _ID_SUFFIX, _NAMELESS_INDEX))


def _doubt_about_column(reader: ColumnReader, name: str, column: Column) -> str | None:
    """`column` is how it was read, from all files."""
    table = reader.table
    name = table.find(name)
    if column.kind not in ("number", "category") or not is_string_dtype(reader.arrays[name].dtype):
        return None
    if not reader.has_typed(name, UNIT_SIGN if column.kind == "number" else _DOUBTFUL_CATEGORY):
        return None
    texts = table.cells[name].astype("string").fillna("")
    if column.kind == "number":
        doubt = _mixed_signs(texts)
    else:
        doubt = _category_as_missing(texts) or _rare_leading_zero(texts)
    return doubt and f"In column {name!r} of {table.path}, {doubt}"


def _doubt_about_ids(name: str, cells: pd.Series) -> str | None:
    rounded = cells[is_rounded(cells)]
    repeated = rounded[rounded.duplicated()]
    if repeated.empty:
        return None
    return f"In column {name!r}, IDs repeat that may differ: {cause_of_damage(repeated.iloc[0])}"


def _mixed_signs(texts: pd.Series) -> str | None:
    """A currency's sign is often typed only once, but 45% beside 0.6 may be either."""
    numbers = texts[texts.str.contains("[1-9]")]
    _, firsts = np.unique(Texts(arrow_texts(numbers)).shapes.indices, return_index=True)
    numbers = numbers.iloc[firsts]  # the others of each shape have the same sign
    signs = numbers.str.extract(f"({UNIT_SIGN})", expand=False).fillna("").drop_duplicates()
    if "%" not in set(signs):
        signs = signs[signs != ""]
    if len(signs) < 2:
        return None
    first, second = (_example(texts, line) for line in signs.index[:2])
    return f"{first} and {second} are read without their signs. If their units differ, convert one."


def _category_as_missing(texts: pd.Series) -> str | None:
    """Being missing is a category too, so nothing is lost unless other cells are empty."""
    words = texts.drop_duplicates().str.strip().str.lower()
    lines = words.index[words.isin(_MAY_BE_A_CATEGORY)]
    if lines.empty or not (words == "").any():
        return None
    return f"{_example(texts, lines[0])} counts as an empty cell; --category keeps them apart."


def _rare_leading_zero(texts: pd.Series) -> str | None:
    is_padded = texts.str.fullmatch(r"0\d+")
    if not 0 < is_padded.mean() < _RARE_PADDING:
        return None
    if texts[texts.str.fullmatch(r"\d+")].nunique() <= MOST_NUMBERED_CATEGORIES:
        return None
    return (
        f"the leading zero of {_example(texts, is_padded.idxmax())} makes codes of the numbers; "
        "--category confirms that, or remove it."
    )


def _example(texts: pd.Series, line: int) -> str:
    return f"{texts[line]!r} (line {line})"


def _doubt_about_last_rows(table: RawTable, numbers: list[np.ndarray]) -> str | None:
    """Find totals that have no title, or one in another language, in a file's numbers."""
    n_rows = len(table.cells)
    for position in range(max(n_rows - LONGEST_FOOT, _FEWEST_ROWS_SUMMED), n_rows):
        if statistic := _statistic_of(numbers, position):
            return (
                f"Line {table.cells.index[position]} of {table.path} holds the {statistic} of the "
                "rows above, but counts as a row. If it is none, delete it."
            )
    return None


def _statistic_of(numbers: list[np.ndarray], row: int) -> str | None:
    """Name what the row's numbers are. One may hit its mean by chance, so that takes two."""
    filled = list(islice((each for each in numbers if np.isfinite(each[row])), _COLUMNS_COMPARED))
    found = Counter(_statistic_of_column(values[:row], values[row]) for values in filled)
    if found["sums"] > len(filled) / 2:
        return "sums"
    return "means" if found["means"] == len(filled) > 1 else None


def _statistic_of_column(above: np.ndarray, value: float) -> str | None:
    above = above[np.isfinite(above)]
    if len(above) < _FEWEST_ROWS_SUMMED:
        return None
    with np.errstate(all="ignore"):  # huge numbers overflow
        is_outside = abs(value) > abs(above).max()
        if is_outside and math.isclose(value, above.sum(), rel_tol=_ROUNDING_OF_SUM):
            return "sums"
        scale = min(above.std(), abs(value))
        return "means" if abs(value - above.mean()) < _ROUNDING_OF_MEAN * scale else None


def shown_readings(readings: dict[str, str]) -> dict[str, str]:
    """Return them by name, in order. A group stands in the place of its first column."""
    if len(readings) <= _MOST_LINES:
        return dict(readings)
    groups = defaultdict(list)
    for name, reading in readings.items():
        groups[_without_counts(reading)].append(name)

    shown = {}
    for name, reading in readings.items():
        kind = _without_counts(reading)
        alike = groups[kind]
        if len(alike) <= _MOST_ALIKE:
            shown[name] = reading
        elif name == alike[0]:
            n_with_gaps = sum(bool(_COUNT_OF_MISSING.search(readings[member])) for member in alike)
            gaps = f", {n_with_gaps:,} of them with missing values" if n_with_gaps else ""
            shown[f"{name} and {len(alike) - 1:,} more"] = kind + gaps
    return shown


def _without_counts(reading: str) -> str:
    return _COUNT_OF_CATEGORIES.sub("categories", _COUNT_OF_MISSING.sub("", reading))

"""A review's table from the user's files: the first as `rank` reads it, and later ones alike."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError, first_few
from posonly.assessment.copies import find_copies
from posonly.assessment.ledger import Ledger
from posonly.files.labels import Positives, unforeseen_values
from posonly.files.parse import ColumnKind, ColumnReader, Precedent, read_from_all
from posonly.files.read import read_cells
from posonly.files.table import RawTable, ReadOptions, plain
from posonly.files.write import format_of, storable
from posonly.ranking.answers import answers_in
from posonly.ranking.columns import as_features, choose_features
from posonly.ranking.decisions import doubts_about_decisions
from posonly.ranking.input import doubts_about, read_answers, read_rows, remarks_on_further
from posonly.ranking.output import column_lines, file_lines
from posonly.ranking.request import TableRequest
from posonly.ranking.rounds import read_rounds
from posonly.ranking.rows import ADDED_NAMES, FILE_MARK, group_names
from posonly.review.naming import ids_as_names, naming_columns, numbers_as_names
from posonly.review.settings import Settings
from posonly.review.table import Table

# An export adds these. If it comes back as the next table, they are not the user's columns.
ROW = "row"
DECISION = "decision"
NOTE = "note"
OUR_COLUMNS = (*ADDED_NAMES, ROW, DECISION, NOTE, *(f"posonly {n}" for n in (ROW, DECISION, NOTE)))

_OTHER_WORKBOOKS = (".xls", ".xlsm", ".xlsb", ".ods")


@dataclass(frozen=True)
class Recipe:
    """How the first table was read."""

    label: str | None  # None if the known positives came in a file of their own
    positive: Sequence[str]  # these three hold the label's values
    negative: Sequence[str]
    unlabelled_value: Sequence[str]
    is_count: bool  # then any label above 0 marks a positive
    columns: Sequence[str]
    kinds: dict[str, ColumnKind]  # of those that are learnt from, in their order
    leaking_phrases: dict[str, tuple[str, ...]]
    ids: Sequence[str]  # given or found
    named_by: Sequence[str]  # those of them that name the rows; with none, numbers do
    group: str | None
    amount: str | None
    answer_columns: Sequence[str]
    typed: dict[str, Sequence[str]]  # the options by which two files are joined
    reading: ReadOptions
    precedent: Precedent
    are_references: bool
    format: str  # the extension of an export
    reused_ids: Sequence[str] = ()  # those in which an update gave one row's ID to another

    @classmethod
    def of(cls, settings: Settings) -> "Recipe | None":
        """A review that was started in Python has none."""
        stored = settings.recipe
        if stored is None:
            return None
        fields = dict(stored)
        fields["reading"] = ReadOptions(**stored["reading"])
        fields["precedent"] = Precedent(**stored["precedent"])
        return cls(**fields)

    def as_stored(self) -> dict[str, Any]:
        return asdict(self) | {"precedent": self.precedent._asdict()}

    @property
    def label_column(self) -> str:
        return self.label or FILE_MARK

    @property
    def text_positions(self) -> list[int]:
        return [place for place, kind in enumerate(self.kinds.values()) if kind == "text"]

    @property
    def has_keys(self) -> bool:
        """Whether a column has values that could be taken for a row's number."""
        return bool(self.ids or self.group)

    def with_options(self, request: TableRequest) -> "Recipe":
        """A value of the label that is named anew loses its earlier meaning."""
        given = {name: value for name, value in asdict(request.reading).items() if value}
        given["missing"] = list(dict.fromkeys([*self.reading.missing, *request.reading.missing]))
        kinds = ("positive", "negative", "unlabelled_value")
        named = {kind: list(map(plain, getattr(request, kind))) for kind in kinds}
        all_named = {value for values in named.values() for value in values}
        meanings: dict[str, Any] = {
            kind: [*(value for value in getattr(self, kind) if value not in all_named), *values]
            for kind, values in named.items()
        }
        return replace(self, reading=replace(self.reading, **given), **meanings)


class Contents(NamedTuple):
    """What some files hold."""

    table: Table  # its rows are named by their numbers so far
    said: np.ndarray  # 1, 0 or NaN for each row, by the label's negatives and columns of answers
    has_label: bool
    lines: list[str]  # on how they were read
    warnings: list[str]
    n_in_both_files: int = 0  # rows that are kept only as known positives


def read_first(
    request: TableRequest, amount: str | None, folder: Path
) -> tuple[Contents, Recipe, Ledger]:
    """The rows have their names, and copies are not yet known."""
    files, readers, rows = read_rows(request)
    with_rows = [reader.table for reader in readers]
    if not rows.labelled.any():
        raise InputError("There are no known positives; a review needs at least one.")
    for typed in request.checked_columns():
        rows.add_answer_column(typed)
    if request.group:
        rows.group_by(with_rows[0].find(request.group), for_folds=False)
    features = choose_features(readers, rows, request)
    answers = read_answers(rows, features.ids, with_rows, request.checked_files())
    ledger = read_rounds(answers, request.folders_of_plans(folder), request.seed)

    label = rows.label
    given_ids = [name for name in features.ids if plain(name) in map(plain, request.id)]
    are_references = with_rows[-1].holds_references
    negative = list(label.negatives) if label else []
    others = list(label.others) if label else []
    if label and are_references and not {*negative, *others}:
        negative = ["0"]  # a screening tool's "irrelevant", of which there is none so far
    amount = amount and with_rows[0].find(amount)
    if amount == rows.label_column:
        raise InputError(f"{amount!r} is the label; --amount needs a column of numbers.")
    amounts, remarks = _read_amounts(readers, amount)
    recipe = Recipe(
        label=rows.label_column if label else None,
        positive=list(label.positives.values) if label else [],
        negative=negative,
        unlabelled_value=others,
        is_count=bool(label and label.positives.is_count),
        columns=list(rows.as_typed.columns),
        kinds=features.kinds,
        leaking_phrases=features.leaking_phrases,
        ids=features.ids,
        named_by=naming_columns(rows.as_typed, given_ids, features.ids, rows.group_column),
        group=rows.group_column,
        amount=amount,
        answer_columns=rows.answer_columns,
        typed={"id": request.id, "ignore": request.ignore, "text": request.text},
        reading=request.reading,
        precedent=readers[-1].precedent(),
        are_references=are_references,
        format=".ris" if are_references else _own_format(request.tables[-1]),
    )

    table = _table(recipe, rows.as_typed, features.X, rows.labelled, amounts)
    names = ids_as_names(rows.as_typed, recipe.named_by)
    if names is not None:
        table = replace(table, names=names)
    if amount:
        features.readings[amount] += "; the amounts that a total adds up"
    warnings = doubts_about(files, list(dict.fromkeys([*features.remarks, *remarks])))
    warnings += answers.all_warnings()
    if not label:
        warnings += doubts_about_decisions(rows, unlabelled=files[1])
    lines = [*file_lines(files), *column_lines(features), *answers.notes]
    said = _said(recipe, with_rows, rows.negative)
    return Contents(table, said, True, lines, warnings, rows.n_in_both_files), recipe, ledger


def read_later(recipe: Recipe, paths: Sequence[Path], *, to_score: bool = False) -> Contents:
    """Its label is optional. A table to score needs only the columns that are learnt from."""
    warnings: list[str] = []
    if len(paths) == 1:
        files, readers = _read_one(recipe, paths[0])
        cells = files[0].cells.reset_index(drop=True)
        has_label = files[0].has(recipe.label_column)
        known = negative = np.zeros(len(cells), dtype=bool)
        if has_label:
            known, negative = _read_label(recipe, readers[0], warnings)
    else:
        options: dict[str, Any] = dict(recipe.typed)
        options["ignore"] = [*options["ignore"], *recipe.answer_columns]
        request = TableRequest(paths, reading=recipe.reading, **options)
        files, readers, rows = read_rows(request, recipe.precedent)
        cells, has_label, known, negative = rows.as_typed, True, rows.labelled, rows.negative

    columns = {name: read_from_all(readers, name, kind) for name, kind in recipe.kinds.items()}
    X = as_features(columns, recipe.leaking_phrases)
    remarks = [line for reader in readers for line in remarks_on_further(reader, recipe.kinds)]
    said = np.full(len(cells), np.nan)
    if to_score:
        table = _table(replace(recipe, group=None), cells, X, known, None)
    else:
        for name in filter(None, [*recipe.named_by, recipe.group]):
            readers[-1].table.find(name)  # raises if there is none
        amounts, on_amounts = _read_amounts(readers, recipe.amount)
        remarks = list(dict.fromkeys([*remarks, *on_amounts]))
        table = _table(recipe, as_at_first(cells, recipe.columns), X, known, amounts)
        said = _said(recipe, [reader.table for reader in readers], negative)
    warnings += doubts_about(files, remarks)
    return Contents(table, said, has_label, list(file_lines(files)), warnings)


def with_copies_known(table: Table, recipe: Recipe, may_be_copy: np.ndarray) -> tuple[Table, int]:
    """Also return how many copies of known positives there are among the present rows."""
    rows = table.in_order
    known = table.known.copy()
    if known[rows].any() and not known[rows].all():
        originals = find_copies(
            pd.DataFrame(table.X).iloc[rows], known[rows], recipe.text_positions
        )
        known[rows] |= (originals != np.arange(len(rows))) & may_be_copy[rows]
    is_copy = known != table.known
    return replace(table, known=known, is_copy=is_copy), int(is_copy.sum())


def _read_one(recipe: Recipe, path: Path) -> tuple[list[RawTable], list[ColumnReader]]:
    """It need not have the label, and then a feature's name helps to find its header."""
    try:
        file = read_cells(path, recipe.label, recipe.reading)
        needs_another_try = recipe.label is not None and not file.has(recipe.label)
    except InputError:
        needs_another_try = True
    if needs_another_try:
        file = read_cells(path, next(iter(recipe.kinds)), recipe.reading)
    return [file], [ColumnReader(file, recipe.reading, recipe.precedent)]


def _read_label(
    recipe: Recipe, reader: ColumnReader, warnings: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Return which rows are known positives, and which are negatives."""
    name = reader.table.find(recipe.label_column)
    positive = recipe.positive if recipe.label else ["1"]
    known = Positives(positive, recipe.is_count).rows(reader, name)
    negative = Positives(recipe.negative).rows(reader, name) & ~known
    strange = unforeseen_values(
        reader, name, [*positive, *recipe.negative, *recipe.unlabelled_value]
    )
    if recipe.is_count or not recipe.label:
        strange = [value for value in strange if not value.isdecimal()]
    if strange:
        warnings.append(
            f"Column {name!r} of {reader.table.path} has {first_few(map(repr, strange))}, which "
            "the first table had not, and such rows count as unlabelled. An update with "
            "--positive, --negative or --unlabelled-value says what a value means."
        )
    return known, negative


def _said(recipe: Recipe, files: Sequence[RawTable], negative: np.ndarray) -> np.ndarray:
    said = np.where(negative, 0.0, np.nan)
    for name in recipe.answer_columns:
        parts = [
            answers_in(file, name) if file.has(name) else np.full(len(file.cells), np.nan)
            for file in files
        ]
        answers = np.concatenate(parts)
        said = np.where(np.isnan(answers), said, answers)
    return said


def _read_amounts(
    readers: Sequence[ColumnReader], name: str | None
) -> tuple[np.ndarray | None, list[str]]:
    """Also return remarks on how they were read."""
    if name is None:
        return None, []
    for reader in readers:
        if reader.kind(reader.table.find(name)) not in ("number", "empty"):
            raise InputError(
                f"Column {name!r} of {reader.table.path} is not read as numbers, so it cannot be "
                "the amounts. Correct its cells, or name any word for a gap with --missing."
            )
    amounts = read_from_all(readers, name, "number").values.to_numpy(dtype=float)
    if np.isinf(amounts).any():
        raise InputError(f"An amount in {name!r} is infinite; correct it, or leave a gap.")
    return amounts, [
        line for each in readers for line in remarks_on_further(each, {name: "number"})
    ]


def as_at_first(cells: pd.DataFrame, first: Sequence[str]) -> pd.DataFrame:
    """Spell its columns as the first table did, and leave out any that we have added."""
    spellings = {plain(name): name for name in first if name not in cells.columns}
    cells = cells.rename(columns=lambda name: spellings.pop(plain(name), name))
    return cells[[name for name in cells if name in first or plain(name) not in OUR_COLUMNS]]


def _table(
    recipe: Recipe,
    cells: pd.DataFrame,
    X: pd.DataFrame,
    known: np.ndarray,
    amounts: np.ndarray | None,
) -> Table:
    groups = group_names(cells[recipe.group]).astype("string") if recipe.group else None
    positions = np.arange(len(cells))
    names = numbers_as_names(len(cells), recipe.has_keys)
    return Table(names, X, known, positions, groups, amounts, storable(cells))


def _own_format(path: Path) -> str:
    if path.suffix.lower() in _OTHER_WORKBOOKS:
        return ".xlsx"
    try:
        return format_of(path).replace(".ris", ".csv")  # its name belies its content
    except InputError:
        return ".csv"

"""From a person's files to all that a ranking needs of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError, first_warnings
from posonly.assessment.ledger import Ledger
from posonly.files.parse import QUANTITIES, ColumnKind, ColumnReader, Precedent
from posonly.files.read import read_cells
from posonly.files.table import RawTable, plain
from posonly.files.write import check_fits
from posonly.prior.labels import Labels
from posonly.ranking.answers import Answers, CheckedTable
from posonly.ranking.columns import ChosenFeatures, as_features, choose_features
from posonly.ranking.id_lists import IdList, known_rows, read_positives
from posonly.ranking.overlap import drop_known_rows
from posonly.ranking.request import Request, TableRequest
from posonly.ranking.rounds import read_rounds
from posonly.ranking.rows import LabelledRows, rows_as_typed

_N_FOLDS = 5  # more would train each fit on more of the rows, and take longer


@dataclass(frozen=True)
class FurtherRows:
    """Those of `--score`, which are ranked but not learnt from."""

    rows: pd.DataFrame
    X: pd.DataFrame
    typed_features: pd.DataFrame  # the columns of X, as typed
    labelled: np.ndarray | None  # if it has the label too
    output: Path


@dataclass(frozen=True)
class RankingInput:
    tables: list[RawTable]  # every file that was read
    rows: LabelledRows
    features: ChosenFeatures
    labelling_columns: list[str]
    doubts: list[str]  # about whether the files were read as they were meant
    further: FurtherRows | None
    answers: Answers  # of checks
    ledger: Ledger  # those answers, with the rounds in which they were drawn

    @property
    def id_columns(self) -> list[str]:
        """Given or found, and the group's."""
        ids, group = self.features.ids, self.rows.group_column
        return [*ids, group] if group else ids

    def row_name(self, row: int) -> str:
        """Its IDs, or else its number in its file."""
        ids = ", ".join(str(self.rows.as_typed[name].iloc[row]) for name in self.id_columns)
        n_first = self.rows.n_of_first_file
        return ids or str(row + 1 if row < n_first else row + 1 - n_first)


def read_input(request: Request) -> RankingInput:
    """Whatever is wrong with the files is found here, before any long work."""
    tables, readers, rows = read_rows(request)
    with_rows = [reader.table for reader in readers]
    _check_one_for_each_fold(rows.labelled.sum(), "known positives")
    _check_one_for_each_fold((~rows.labelled).sum(), "unlabelled rows")
    check_fits(request.output, rows.as_typed)

    for typed in request.checked_columns():
        rows.add_answer_column(typed)
    if request.group:
        rows.group_by(with_rows[0].find(request.group))
    if request.group_output and rows.groups is not None:
        _, first_rows = np.unique(rows.groups, return_index=True)
        check_fits(request.group_output, rows.as_typed[[rows.group_column]].iloc[first_rows])
    features = choose_features(readers, rows, request)

    answers = read_answers(rows, features.ids, with_rows, request.checked_files())
    ledger = read_rounds(answers, request.folders_of_plans(request.output), request.seed)
    _check_options_for_checks(Labels.of(rows.labelled, checked=ledger.answers), request)

    remarks = features.remarks
    further = None
    further_output = request.further_output()
    if request.score and further_output:
        # It need not have the label, so a feature's name helps to find its header.
        table = read_cells(request.score, features.X.columns[0], request.reading)
        tables.append(table)
        reader = ColumnReader(table, request.reading, like=readers[-1])
        further = _read_further(reader, features, rows, further_output)
        remarks = remarks + remarks_on_further(reader, features.kinds)
    doubts = doubts_about(tables, remarks) + answers.all_warnings()
    labelling = _labelling_columns(with_rows[0], features, request)
    return RankingInput(tables, rows, features, labelling, doubts, further, answers, ledger)


def read_rows(
    request: TableRequest, like: Precedent | None = None
) -> tuple[list[RawTable], list[ColumnReader], LabelledRows]:
    """Return every file, a reader for each that has rows to rank, and those rows."""
    table = read_cells(request.tables[-1], request.label, request.reading)
    reader = ColumnReader(table, request.reading, like)
    if request.label:
        return [table], [reader], LabelledRows.of_one_table(reader, request.label, request)

    positives = read_positives(request, table)
    if isinstance(positives, IdList):
        rows = LabelledRows.of_listed(table, known_rows(positives, table))
        return [positives.table, table], [reader], rows
    tables = [positives, table]
    readers = [ColumnReader(positives, request.reading, like), reader]
    n_read = len(table.cells)
    if drop_known_rows(readers, request):
        readers = [ColumnReader(each, request.reading, like) for each in tables]
    rows = LabelledRows.of_two_tables(positives, table, request.unused_columns())
    rows.n_in_both_files = n_read - len(table.cells)
    return tables, readers, rows


def doubts_about(tables: list[RawTable], remarks: list[str]) -> list[str]:
    """`remarks` are on their columns."""
    doubts = [line for table in tables for line in first_warnings(table.warnings, "places")]
    return doubts + first_warnings(remarks, "columns")


def _labelling_columns(table: RawTable, features: ChosenFeatures, request: Request) -> list[str]:
    names = [table.find(typed) for typed in request.labelling_columns]
    for name in names:
        if name not in features.kinds:
            raise InputError(f"--labelling-column {name!r} is {features.readings[name]}.")
    return names


def read_answers(
    rows: LabelledRows, ids: list[str], tables: list[RawTable], files: list[Path]
) -> Answers:
    withheld = [rows.label_column, *rows.answer_columns]
    shown = rows.as_typed.drop(columns=withheld)
    answers = Answers(CheckedTable(shown, rows.labelled, ids, rows.group_column, withheld))
    if rows.label:
        answers.read_negatives(rows.negative, are_presumed=rows.label.are_negatives_presumed)
    first_row = 0
    for table in tables:
        present = set(map(plain, table.cells.columns))
        for name in rows.answer_columns:
            if plain(name) in present:  # the file of known positives has no need of it
                answers.read_column(table, table.find(name), first_row)
        first_row += len(table.cells)
    for path in files:
        answers.read_file(path)
    return answers


def _check_options_for_checks(labels: Labels, request: Request) -> None:
    n_left = int(labels.candidates.sum())
    if request.check and request.check > n_left:
        raise InputError(f"--check is {request.check:,}, but only {n_left:,} rows are unchecked.")
    if request.prior and not labels.allows(request.prior):
        raise InputError(f"The checks rule out --prior {request.prior:g}; correct it, or drop it.")


def _check_one_for_each_fold(count: int, what: str) -> None:
    if count < _N_FOLDS:
        raise InputError(
            f"There are {count or 'no'} {what}; at least {_N_FOLDS} are needed, "
            "so add some or check the label."
        )


def _read_further(
    reader: ColumnReader, features: ChosenFeatures, first: LabelledRows, output: Path
) -> FurtherRows:
    table = reader.table
    columns = {name: reader.read(table.find(name), kind) for name, kind in features.kinds.items()}
    rows = rows_as_typed(table)
    check_fits(output, rows)
    labelled = None
    has_label = plain(first.label_column) in map(plain, rows.columns)
    if has_label and first.label is not None:
        labelled = first.label.positives.rows(reader, table.find(first.label_column))
    X = as_features(columns, features.leaking_phrases)
    return FurtherRows(rows, X, rows[[table.find(name) for name in columns]], labelled, output)


def remarks_on_further(reader: ColumnReader, kinds: dict[str, ColumnKind]) -> list[str]:
    """Its categories are those of the first file, so they need none."""
    quantities = {name: kind for name, kind in kinds.items() if kind in QUANTITIES}
    remarks = (reader.remark(reader.table.find(name), kind) for name, kind in quantities.items())
    return list(filter(None, remarks))

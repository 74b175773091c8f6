"""From a person's files to all that a ranking needs of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from posonly._utils import InputError
from posonly.files import ColumnKind, ColumnReader, RawTable, check_fits, read_table
from posonly.ranking._features import choose_features
from posonly.ranking._request import Request
from posonly.ranking._rows import rows_as_typed, rows_of_one_table, rows_of_two_tables

N_FOLDS = 5  # more would train each fit on more of the rows, and take longer


@dataclass(frozen=True)
class FurtherRows:
    """Those of `--score`, which are ranked but not learnt from."""

    rows: pd.DataFrame
    X: pd.DataFrame
    output: Path


@dataclass(frozen=True)
class RankingInput:
    tables: list[RawTable]  # every file that was read
    rows: pd.DataFrame  # as typed, for the output
    labelled: np.ndarray
    X: pd.DataFrame
    text_positions: list[int]  # of the columns of X that hold free text
    readings: dict[str, str]  # a word on every column, used or not
    further: FurtherRows | None


def read_input(request: Request) -> RankingInput:
    """Whatever is wrong with the files is found here, before any long work."""
    tables = [read_table(path, request.label, request.reading) for path in request.tables]
    readers = [ColumnReader(table, request.reading) for table in tables]
    if request.label:
        rows = rows_of_one_table(readers[0], request.label, request.positive)
    else:
        positives, unlabelled = tables
        rows = rows_of_two_tables(positives, unlabelled, unused=[*request.ignore, *request.id])
    _check_one_for_each_fold(rows.labelled.sum(), "known positives")
    _check_one_for_each_fold((~rows.labelled).sum(), "unlabelled rows")
    features = choose_features(readers, rows, request)
    check_fits(request.output, rows.as_typed)

    further = None
    further_output = request.further_output()
    if request.score and further_output:
        # It need not have the label, so a feature's name helps to find its header.
        table = read_table(request.score, features.X.columns[0], request.reading)
        tables.append(table)
        reader = ColumnReader(table, request.reading, like=readers[-1])
        further = _read_further(reader, features.kinds, further_output)

    kinds = features.kinds.values()
    return RankingInput(
        tables=tables,
        rows=rows.as_typed,
        labelled=rows.labelled,
        X=features.X,
        text_positions=[position for position, kind in enumerate(kinds) if kind == "text"],
        readings=features.readings,
        further=further,
    )


def _check_one_for_each_fold(count: int, what: str) -> None:
    if count < N_FOLDS:
        raise InputError(
            f"There are {count or 'no'} {what}; at least {N_FOLDS} are needed, "
            "so add some or check the label."
        )


def _read_further(reader: ColumnReader, kinds: dict[str, ColumnKind], output: Path) -> FurtherRows:
    table = reader.table
    columns = {name: reader.read(table.find(name), kind).values for name, kind in kinds.items()}
    rows = rows_as_typed(table)
    check_fits(output, rows)
    return FurtherRows(rows, pd.DataFrame(columns), output)

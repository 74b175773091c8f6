"""The sheet of rows to check, and the record of the table for which it was planned.

Each line carries a code that says how it was drawn, so the sheet may be split among people, or
saved by any spreadsheet.

The .plan file beside a sheet records the table, with two hashes and a status for each row.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from posonly._utils.errors import InputError
from posonly.assessment.ledger import NOT_FOUND, Fingerprints
from posonly.files.table import plain
from posonly.ranking.cell_keys import cell_key, fingerprints_of, telling_columns

ANSWER = "answer"
CODE = "check_code"
OF_THE_TABLE = " (in the table)"  # ends the name of a column that a sheet has one of itself

# A weight is kept as a whole number, which no locale respells.
_CODE_FORM = (
    r"v2_p(?P<place>\d+)_r(?P<row>\d+)_u(?P<n_unlabelled>\d+)_k(?P<n_known>\d+)"
    r"_o(?P<n_open>[1-9]\d*)_w(?P<weight>[1-9]\d*)_(?P<plan>[0-9a-f]+)_(?P<digest>[0-9a-f]+)"
)
_WEIGHT_UNITS = 100_000
_DIGEST_LENGTH = 10
_MOST_COLUMNS = 200  # more than a person reads, and far fewer than a spreadsheet holds

_PLAN_FORMAT = 1
_PLAN_METADATA_KEY = b"posonly"
_PLAN_NAME_LENGTH = 8


class Origin(NamedTuple):
    """The table from which a line was drawn. Version 1 has only the first figure."""

    n_unlabelled: int
    n_known: int | None = None
    n_open: int | None = None  # the rows that could be drawn
    plan: str | None = None  # names the plan's file


class Code(NamedTuple):
    place: int  # in the order of drawing
    row: int  # its position in the table then
    weight: float  # the mean chance of being drawn, over its own
    digest: str  # of its cells
    origin: Origin

    @classmethod
    def read(cls, cell: object, form: str = _CODE_FORM) -> "Code | None":
        match = re.fullmatch(form, plain(cell))
        if match is None:
            return None
        parts = match.groupdict()
        sizes = {name: int(size) for name, size in parts.items() if name.startswith("n_")}
        return cls(
            place=int(parts["place"]) - 1,
            row=int(parts["row"]) - 1,
            weight=int(parts["weight"]) / _WEIGHT_UNITS,
            digest=parts["digest"],
            origin=Origin(**sizes, plan=parts.get("plan")),
        )

    def __str__(self) -> str:
        origin = self.origin
        weight = max(round(self.weight * _WEIGHT_UNITS), 1)
        return (
            f"v2_p{self.place + 1}_r{self.row + 1}_u{origin.n_unlabelled}_k{origin.n_known}"
            f"_o{origin.n_open}_w{weight}_{origin.plan}_{self.digest}"
        )


def cells_to_show(
    rows: pd.DataFrame, first_columns: Sequence[str], reserved: Sequence[str]
) -> pd.DataFrame:
    """`reserved` names the columns that a sheet adds."""
    names = list(dict.fromkeys([*first_columns, *rows.columns]))[:_MOST_COLUMNS]
    clashing = [name for name in names if plain(name) in reserved]
    return rows[names].rename(columns={name: f"{name}{OF_THE_TABLE}" for name in clashing})


def blank_sheet(
    rows: pd.DataFrame,
    first_columns: Sequence[str],
    drawn: np.ndarray,
    chances: np.ndarray,
    origin: Origin,
) -> pd.DataFrame:
    """It has no scores, which could sway the person who checks."""
    sheet = cells_to_show(rows.iloc[drawn], first_columns, (ANSWER, CODE))
    sheet.insert(0, ANSWER, "")

    weights = len(drawn) / (chances * origin.n_open)
    digests = _digests(rows.iloc[drawn])
    codes = [
        str(Code(place, row, weights[place], digests[place], origin))
        for place, row in enumerate(drawn.tolist())
    ]
    return sheet.assign(**{CODE: codes})


class DigestFinder:
    """Finds a code's row by all its cells. Of identical rows, each is found only once."""

    def __init__(self, rows: pd.DataFrame, labelled: np.ndarray) -> None:
        self._rows = rows
        self._labelled = labelled
        self._found: dict[tuple[int, str], int] = {}
        self._taken: set[int] = set()

    def row_of(self, code: Code) -> int:
        key = (code.row, code.digest)
        if key not in self._found:
            free = (row for row in self._rows_like(code) if row not in self._taken)
            self._found[key] = next(free, NOT_FOUND)
            self._taken.add(self._found[key])
        return self._found[key]

    def _rows_like(self, code: Code) -> Iterator[int]:
        """The likeliest come first."""
        is_unlabelled = 0 <= code.row < len(self._rows) and not self._labelled[code.row]
        if is_unlabelled and _digests(self._rows.iloc[[code.row]]) == [code.digest]:
            yield code.row
        yield from sorted(self._by_digest.get(code.digest, []), key=self._labelled.__getitem__)

    @cached_property
    def _by_digest(self) -> dict[str, np.ndarray]:
        digests = pd.Series(_digests(self._rows))
        return digests.groupby(digests).indices


def _digests(rows: pd.DataFrame) -> list[str]:
    in_name_order = rows[sorted(rows.columns, key=plain)]
    return [_digest(cells) for cells in in_name_order.astype(object).to_numpy()]


def _digest(cells: Iterable[object]) -> str:
    """Empty cells are left out, so an empty column may be added."""
    text = "\n".join(filter(None, map(cell_key, cells)))
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]


class PlanRecord(NamedTuple):
    id_columns: list[str]
    value_columns: list[str]
    fingerprints: Fingerprints
    status: np.ndarray  # as `Assessment.status`

    @classmethod
    def of(
        cls, rows: pd.DataFrame, ids: Sequence[str], values: Sequence[str], status: np.ndarray
    ) -> "PlanRecord":
        """`values` are the other columns, with those first that are least likely to change."""
        telling = telling_columns(rows, values)
        fingerprints = fingerprints_of(rows[list(ids)], rows[telling], status == "known")
        return cls(list(ids), telling, fingerprints, status)

    def origin(self, drawn: np.ndarray) -> Origin:
        ids, values, _ = self.fingerprints
        parts = (ids, values, pd.util.hash_array(self.status), drawn)
        content = b"".join(part.tobytes() for part in parts)
        name = hashlib.sha256(content).hexdigest()[:_PLAN_NAME_LENGTH]
        n_known = int((self.status == "known").sum())
        n_open = int((self.status == "candidate").sum())
        return Origin(len(self.status) - n_known, n_known, n_open, name)

    def to_bytes(self) -> bytes:
        about = {"format": _PLAN_FORMAT, "ids": self.id_columns, "values": self.value_columns}
        ids, values, _ = self.fingerprints
        columns = {"ids": ids, "values": values, "status": self.status}
        file = pa.BufferOutputStream()
        pq.write_table(pa.table(columns, metadata={_PLAN_METADATA_KEY: json.dumps(about)}), file)
        return file.getvalue().to_pybytes()

    @classmethod
    def read(cls, path: Path) -> "PlanRecord":
        try:
            table = pq.read_table(path)
            about = json.loads(table.schema.metadata[_PLAN_METADATA_KEY])
        except (pa.ArrowException, KeyError, TypeError, ValueError):
            raise InputError(f"{path} is damaged; restore it, or else delete it.") from None
        if about["format"] > _PLAN_FORMAT:
            raise InputError(f"{path} was written by a later release; upgrade posonly.")
        ids, values, status = (table[name].to_numpy() for name in ("ids", "values", "status"))
        fingerprints = Fingerprints(ids, values, status == "known")
        return cls(about["ids"], about["values"], fingerprints, status)

    def fingerprints_now(self, rows: pd.DataFrame, labelled: np.ndarray) -> Fingerprints:
        """Return those of the table as it is now. A column that has gone counts as empty."""
        by_plain_name = {plain(name): name for name in rows.columns}

        def columns(names: list[str]) -> pd.DataFrame:
            return rows.reindex(columns=[by_plain_name.get(plain(name), name) for name in names])

        return fingerprints_of(columns(self.id_columns), columns(self.value_columns), labelled)


def plan_path(sheet: Path, name: str) -> Path:
    return sheet.with_name(f"{sheet.name.partition('.')[0]}.{name}.plan")


def find_plan(name: str, folders: Sequence[Path]) -> PlanRecord | None:
    """The sheet may have been renamed or split, so the plan is found by the name in its codes."""
    paths = (path for folder in folders for path in sorted(folder.glob(f"*.{name}.plan")))
    path = next(paths, None)
    return None if path is None else PlanRecord.read(path)

"""A review on disk: an SQLite database for the settings and the ledger, and the table beside it.

Every change is one transaction. The table's files are written, under a new number, before the
transaction that names them. So a crash or a full disk leaves the review as it was before the
change, or after it. docs/compatibility.md describes the format.
"""

import io
import json
import os
import shutil
import sqlite3
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pandas as pd
import pyarrow as pa
from scipy import sparse

from posonly import __version__
from posonly._utils.errors import InputError
from posonly.review.table import Table

FORMAT = 1
LEDGER = "review.sqlite"
_APPLICATION_ID = 0x504F5352  # "POSR", by which SQLite's header says whose file it is
_TABLE_FILES = "table-*"
_SECONDS_TO_WAIT = 120  # for another command, which may be storing a large table

_SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    """CREATE TABLE tables (
        number INTEGER PRIMARY KEY, time TEXT NOT NULL, posonly TEXT NOT NULL,
        n_rows INTEGER NOT NULL, after_answer INTEGER NOT NULL, json TEXT NOT NULL)""",
    """CREATE TABLE rounds (
        number INTEGER PRIMARY KEY, time TEXT NOT NULL, posonly TEXT NOT NULL, goal TEXT NOT NULL,
        table_number INTEGER NOT NULL REFERENCES tables, after_answer INTEGER NOT NULL,
        weight REAL, design BLOB)""",
    """CREATE TABLE draws (
        round INTEGER NOT NULL REFERENCES rounds, place INTEGER NOT NULL, row INTEGER NOT NULL,
        chance REAL, PRIMARY KEY (round, row))""",
    """CREATE TABLE answers (
        number INTEGER PRIMARY KEY, time TEXT NOT NULL, row INTEGER NOT NULL,
        answer TEXT NOT NULL CHECK (answer IN ('yes', 'no', 'unsure', 'withdrawn')),
        note TEXT NOT NULL, who TEXT NOT NULL, source TEXT NOT NULL)""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
_COUNT_OF_CODE = "SELECT count(*) FROM sqlite_master WHERE type IN ('trigger', 'view')"


class Version(NamedTuple):
    """One table that the user gave."""

    number: int
    time: str
    posonly: str
    n_rows: int  # of the review from then on, with those that had gone
    after_answer: int
    about: dict[str, Any]


class RoundRecord(NamedTuple):
    number: int
    time: str
    posonly: str
    goal: str
    table_number: int
    after_answer: int  # the number of the last answer before it
    weight: float | None  # of a planned round among the others


class DrawRecord(NamedTuple):
    round: int
    place: int  # in the order of drawing; the rows of a group share one
    row: int
    chance: float | None  # None for a row that was picked as likeliest


class AnswerRecord(NamedTuple):
    number: int
    time: str
    row: int
    answer: str
    note: str
    who: str
    source: str


class Folder:
    """Without a path, all is kept in memory. Use it only within `reading` or `writing`."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._tables_in_memory: dict[int, Table] = {}
        self._lock = threading.RLock()
        address = ":memory:" if path is None else path / LEDGER
        with self._errors_in_words("open"):
            self._database = sqlite3.connect(
                address, _SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False
            )
            self._database.execute("PRAGMA trusted_schema = OFF")  # it may be someone else's
            self._database.execute("PRAGMA synchronous = EXTRA")

    @classmethod
    def create(cls, path: Path | None, fill: Callable[["Folder"], None]) -> "Folder":
        """The review appears only once `fill` has succeeded."""
        if path is None:
            return cls(None)._filled(fill)
        check_is_free(path)
        # A folder that exists is kept, since a shell may be in it.
        was_there = path.exists()
        scratch = (path if was_there else path.parent) / f".partial-{uuid.uuid4().hex[:12]}"
        try:
            scratch.mkdir(parents=True)
            cls(scratch)._filled(fill).close()
            check_is_free(path)
            if was_there:
                for file in [*scratch.glob(_TABLE_FILES), scratch / LEDGER]:
                    file.rename(path / file.name)
            else:
                scratch.rename(path)
            _sync_folder(path if was_there else path.parent)
        except OSError as error:
            raise InputError(f"Cannot start a review in {path}: {error.strerror}.") from error
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        return cls(path.resolve())

    def _filled(self, fill: Callable[["Folder"], None]) -> "Folder":
        with self.writing():
            for statement in _SCHEMA:
                self._database.execute(statement)
            fill(self)
        return self

    @classmethod
    def open(cls, path: Path) -> "Folder":
        if not (path / LEDGER).is_file():
            cause = f"it has no {LEDGER}" if path.is_dir() else "there is no such folder"
            raise InputError(f"{path} is no review: {cause}.")
        folder = cls(path.resolve())
        with folder.reading():
            owner = folder._value("PRAGMA application_id")
            version = folder._value("PRAGMA user_version")
            has_code = folder._value(_COUNT_OF_CODE)
        if owner != _APPLICATION_ID:
            raise InputError(f"{path / LEDGER} is not the ledger of a review.")
        if version > FORMAT:
            raise InputError(f"{path} was written by a later release; upgrade posonly.")
        if has_code:
            raise InputError(f"{path / LEDGER} has triggers or views, which posonly does not run.")
        return folder

    def close(self) -> None:
        self._database.close()

    def __del__(self) -> None:
        with suppress(AttributeError):  # it never opened
            self.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """No other process changes the review within the block."""
        with self._transaction("BEGIN", "read"):
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All that the block stores is on the disk when it ends, or else none of it."""
        with self._transaction("BEGIN IMMEDIATE", "store anything in"):
            yield

    @contextmanager
    def _transaction(self, begin: str, verb: str) -> Iterator[None]:
        with self._lock, self._errors_in_words(verb):
            if self._database.in_transaction:
                yield
                return
            self._database.execute(begin)
            try:
                yield
                self._database.commit()
            finally:
                self._database.rollback()

    @contextmanager
    def _errors_in_words(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError, pa.ArrowException) as error:
            cause = getattr(error, "strerror", None) or error
            where = "the review" if self.path is None else f"the review in {self.path}"
            raise InputError(f"Cannot {verb} {where}: {cause}. Nothing was changed.") from error

    def _value(self, query: str, *parameters: object) -> Any:
        return self._database.execute(query, parameters).fetchone()[0]

    def _after(self, table: str, columns: Sequence[str], number: int) -> list[tuple]:
        query = f"SELECT {', '.join(columns)} FROM {table} WHERE {columns[0]} > ? ORDER BY rowid"
        return self._database.execute(query, [number]).fetchall()

    def settings(self) -> dict[str, Any]:
        stored = self._database.execute("SELECT name, json FROM settings")
        return {name: json.loads(text) for name, text in stored}

    def versions(self, after: int) -> list[Version]:
        stored = self._after("tables", [*Version._fields[:-1], "json"], after)
        return [Version(*fields)._replace(about=json.loads(fields[-1])) for fields in stored]

    def rounds(self, after: int) -> list[RoundRecord]:
        return list(map(RoundRecord._make, self._after("rounds", RoundRecord._fields, after)))

    def draws(self, after_round: int) -> list[DrawRecord]:
        return list(map(DrawRecord._make, self._after("draws", DrawRecord._fields, after_round)))

    def answers(self, after: int) -> list[AnswerRecord]:
        return list(map(AnswerRecord._make, self._after("answers", AnswerRecord._fields, after)))

    def design(self, round: int) -> pd.DataFrame:
        stored = self._value("SELECT design FROM rounds WHERE number = ?", round)
        return pd.read_parquet(io.BytesIO(stored))

    def table(self, number: int) -> Table:
        if self.path is None:
            return self._tables_in_memory[number]
        return _read_table(self.path / f"table-{int(number)}")

    def set_settings(self, settings: dict[str, Any]) -> None:
        stored = [(name, json.dumps(value)) for name, value in settings.items()]
        self._database.executemany("REPLACE INTO settings VALUES (?, ?)", stored)

    def add_table(self, table: Table, about: dict[str, Any]) -> None:
        number = self._value("SELECT coalesce(max(number), 0) + 1 FROM tables")
        if self.path is None:
            self._tables_in_memory[number] = table
        else:
            _write_table(table, self.path / f"table-{number}")
        fields = (number, _now(), __version__, len(table), self._last_answer(), json.dumps(about))
        self._database.execute("INSERT INTO tables VALUES (?, ?, ?, ?, ?, ?)", fields)

    def remove_unused_tables(self) -> None:
        """They are the last but one, and what an update left that was cut short."""
        with suppress(InputError), self.writing():  # the next update tries again
            number = self._value("SELECT max(number) FROM tables")
            if self.path is None:
                self._tables_in_memory = {number: self._tables_in_memory[number]}
                return
            for part in _PARTS:
                for file in self.path.glob(f"table-[0-9]*{part}"):
                    if file.name != f"table-{number}{part}":
                        file.unlink()

    def add_round(
        self,
        goal: str,
        draws: Iterable[tuple[int, int, float | None]],
        weight: float | None = None,
        design: pd.DataFrame | None = None,
    ) -> int:
        """Each of `draws` is a place, a row and its chance. Return the round's number."""
        table_number = self._value("SELECT max(number) FROM tables")
        stored = None if design is None else design.to_parquet(compression="zstd", index=False)
        fields = (_now(), __version__, goal, table_number, self._last_answer(), weight, stored)
        self._database.execute("INSERT INTO rounds VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", fields)
        number = self._value("SELECT max(number) FROM rounds")
        lines = ((number, *draw) for draw in draws)
        self._database.executemany("INSERT INTO draws VALUES (?, ?, ?, ?)", lines)
        return number

    def add_answers(self, answers: Iterable[tuple[int, str, str, str, str]]) -> None:
        """Each is a row, an answer, a note, who gave it, and its source."""
        now = _now()
        lines = ((now, *answer) for answer in answers)
        self._database.executemany("INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?)", lines)

    def _last_answer(self) -> int:
        return self._value("SELECT coalesce(max(number), 0) FROM answers")


def check_is_free(path: Path) -> None:
    """What a start left that was cut short does not count."""
    if (path / LEDGER).exists():
        raise InputError(f"{path} holds a review already. Go on with it, or name a new folder.")
    if path.is_file():
        raise InputError(f"{path} is a file; name a folder for the review.")
    is_cut_short = any(path.glob(".partial-*"))
    if not is_cut_short and any(path.glob("[!.]*")):
        raise InputError(f"{path} holds other files; name a new or empty folder.")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


# The ends of the names of a table's files.
_ROWS = "-rows.parquet"
_FEATURES = "-features.parquet"
_SPARSE_FEATURES = "-features.npz"
_CELLS = "-cells.parquet"
_PARTS = (_ROWS, _FEATURES, _SPARSE_FEATURES, _CELLS)

_COLUMN_NAMES = "columns"  # in a file's metadata, since parquet's own can only be text


def _write_table(table: Table, stem: Path) -> None:
    optional = {"group": table.group_names, "amount": table.amounts}
    rows = table.names.to_frame(index=False)
    rows.columns = [f"name_{level}" for level in range(table.names.nlevels)]
    rows = rows.assign(known=table.known, position=table.positions)
    rows = rows.assign(**{name: values for name, values in optional.items() if values is not None})
    rows.attrs = {"names": [None if name is None else str(name) for name in table.names.names]}

    for part in _PARTS:  # an update that was cut short may have left one that this table lacks
        Path(f"{stem}{part}").unlink(missing_ok=True)
    with _synced(f"{stem}{_ROWS}") as file:
        rows.to_parquet(file, compression="zstd")
    if sparse.issparse(table.X):
        with _synced(f"{stem}{_SPARSE_FEATURES}") as file:
            sparse.save_npz(file, table.X)
    else:
        _write_frame(table.X, f"{stem}{_FEATURES}")
    if table.cells is not None:
        _write_frame(table.cells, f"{stem}{_CELLS}")
    _sync_folder(stem.parent)


def _write_frame(frame: pd.DataFrame, path: str) -> None:
    stored = frame.set_axis([str(name) for name in frame.columns], axis="columns")
    stored.attrs = {_COLUMN_NAMES: frame.columns.tolist()}
    with _synced(path) as file:
        stored.to_parquet(file, compression="zstd", index=False)


def _read_table(stem: Path) -> Table:
    rows = _read_parquet(f"{stem}{_ROWS}")
    levels = [rows[name] for name in rows.columns if name.startswith("name_")]
    names = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else pd.Index(levels[0])
    if Path(f"{stem}{_SPARSE_FEATURES}").exists():
        X = sparse.load_npz(f"{stem}{_SPARSE_FEATURES}")  # which refuses pickles
    else:
        X = _read_frame(f"{stem}{_FEATURES}")
    return Table(
        names=names.set_names(rows.attrs["names"]),
        X=X,
        known=rows["known"].to_numpy(),
        positions=rows["position"].to_numpy(),
        group_names=rows.get("group"),
        amounts=rows["amount"].to_numpy() if "amount" in rows else None,
        cells=_read_frame(f"{stem}{_CELLS}") if Path(f"{stem}{_CELLS}").exists() else None,
    )


def _read_frame(path: str) -> pd.DataFrame:
    frame = _read_parquet(path)
    frame.columns = frame.attrs.pop(_COLUMN_NAMES)
    return frame


def _read_parquet(path: str) -> pd.DataFrame:
    if not Path(path).is_file():
        raise FileNotFoundError(f"{Path(path).name} is missing")
    return pd.read_parquet(path)


@contextmanager
def _synced(path: str) -> Iterator[BinaryIO]:
    with Path(path).open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _sync_folder(path: Path) -> None:
    """A new file's name is on the disk only once its folder is. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

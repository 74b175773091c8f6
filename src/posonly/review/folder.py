"""A review on disk: an SQLite database for the settings and the ledger, and the table beside it.

Every change is one transaction. The table's files are written, under a new number, before the
transaction that names them. So a crash or a full disk leaves the review as it was before the
change, or after it. docs/reference/compatibility.md describes the format.
"""

import hashlib
import json
import os
import re
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from posonly import __version__
from posonly._utils.errors import InputError
from posonly._utils.parquet import frame_from_parquet
from posonly.review import table_files
from posonly.review.settings import Settings
from posonly.review.table import Table

FORMAT = 1
LEDGER = "review.sqlite"
_JOURNAL = f"{LEDGER}-journal"  # SQLite's, during a change and after a crash
_APPLICATION_ID = 0x504F5352  # "POSR", by which SQLite's header says whose file it is
_TABLE_FILE = re.compile(rf"table-\d+-({'|'.join(map(re.escape, table_files.PARTS))})")
_PREFERENCES = "page"  # their name among the settings
_SECONDS_TO_WAIT = 120  # for another command, which may be storing a large table

_SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    """CREATE TABLE tables (
        number INTEGER PRIMARY KEY, time TEXT NOT NULL, posonly TEXT NOT NULL,
        n_rows INTEGER NOT NULL, after_answer INTEGER NOT NULL, json TEXT NOT NULL,
        sha256 TEXT NOT NULL)""",
    """CREATE TABLE rounds (
        number INTEGER PRIMARY KEY, time TEXT NOT NULL, posonly TEXT NOT NULL, goal TEXT NOT NULL,
        table_number INTEGER NOT NULL REFERENCES tables, after_answer INTEGER NOT NULL,
        weight REAL, design BLOB)""",
    """CREATE TABLE draws (
        round INTEGER NOT NULL REFERENCES rounds, turn INTEGER NOT NULL, row INTEGER NOT NULL,
        chance REAL, PRIMARY KEY (round, row))""",
    """CREATE TABLE answers (
        number INTEGER PRIMARY KEY, time TEXT NOT NULL, row INTEGER NOT NULL,
        answer TEXT NOT NULL CHECK (answer IN ('yes', 'no', 'unsure', 'withdrawn')),
        note TEXT NOT NULL, who TEXT NOT NULL, source TEXT NOT NULL)""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
# Triggers, views and virtual tables are those that have no pages of their own.
_COUNT_OF_CODE = "SELECT count(*) FROM sqlite_master WHERE coalesce(rootpage, 0) = 0"
_IS_COMPLETE = """SELECT EXISTS (SELECT * FROM settings) AND EXISTS (SELECT * FROM tables)
    AND NOT EXISTS (
        SELECT * FROM (SELECT row FROM answers UNION ALL SELECT row FROM draws)
        WHERE row NOT BETWEEN 0 AND (SELECT max(n_rows) - 1 FROM tables))"""

# By the start of the name of SQLite's error, whose own words would not tell a person what to do.
_CAUSES = {
    "SQLITE_FULL": "the disk is full",
    "SQLITE_IOERR": "the disk is full, or has a fault",
    "SQLITE_BUSY": "another program is using it; try again when that has finished",
    "SQLITE_READONLY_DBMOVED": "it was moved or deleted; open it again",
    "SQLITE_READONLY_ROLLBACK": "a change was cut short, and the folder is read-only; copy it",
    "SQLITE_READONLY": "the folder is read-only",
    "SQLITE_CORRUPT": f"{LEDGER} is damaged",
    "SQLITE_NOTADB": f"{LEDGER} is damaged, or is no database",
}


class _DamageError(Exception):
    """A file does not hold what was written to it."""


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
    turn: int  # in the order of drawing; the rows of a group share one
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
        self._files_in_memory: dict[str, bytes] = {}
        self._has_loose_files = False  # written by the transaction that is under way
        self._lock = threading.RLock()
        address = ":memory:" if path is None else path / LEDGER
        with self._errors_in_words("open"):
            self._database = sqlite3.connect(
                address, timeout=_SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False
            )
            # Unlike __del__, this comes before the connection's own warning, even in a cycle.
            self._close = weakref.finalize(self, self._database.close)
            self._database.execute("PRAGMA trusted_schema = OFF")  # it may be someone else's
            self._database.execute("PRAGMA synchronous = EXTRA")
            self._database.execute("PRAGMA fullfsync = ON")  # otherwise macOS only promises to

    @classmethod
    def create(cls, path: Path | None, fill: Callable[["Folder"], None]) -> "Folder":
        """The review appears only once `fill` has succeeded. Until then its ledger is blank."""
        if path is None:
            folder = cls(None)
            with folder.writing():
                folder._fill(fill)
            return folder
        check_is_free(path)
        was_there = path.exists()
        try:
            path.mkdir(parents=True, exist_ok=True)
            _sync_folder(path.parent)
            with closing(cls(path)) as folder:
                folder._start(path, fill)
        except OSError as error:
            raise InputError(f"Cannot start a review in {path}: {error.strerror}.") from error
        finally:
            if not was_there:
                with suppress(OSError):
                    path.rmdir()  # only if it is empty
        return cls.open(path)

    def _start(self, path: Path, fill: Callable[["Folder"], None]) -> None:
        try:
            with self.writing():
                if not self._is_blank():  # another start came first
                    raise _taken(path)
                self._fill(fill)
        except BaseException:
            with suppress(InputError, OSError, sqlite3.Error):  # it hinders no later start
                self._remove_if_blank(path)
            raise

    def _remove_if_blank(self, path: Path) -> None:
        """It holds the lock meanwhile, so as not to remove another's start."""
        self._database.execute("PRAGMA journal_mode = MEMORY")  # or the lock needs room on disk
        self._database.execute("BEGIN IMMEDIATE")
        if self._is_blank():
            for name in _files_of_a_start():
                (path / name).unlink(missing_ok=True)

    def _fill(self, fill: Callable[["Folder"], None]) -> None:
        for statement in _SCHEMA:
            self._database.execute(statement)
        fill(self)

    def _is_blank(self) -> bool:
        with self.reading():
            return self._value("SELECT count(*) FROM sqlite_master") == 0

    @classmethod
    def open(cls, path: Path) -> "Folder":
        if not (path / LEDGER).is_file():
            cause = f"it has no {LEDGER}" if path.is_dir() else "there is no such folder"
            raise InputError(f"{path} is no review: {cause}.")
        folder = cls(path.resolve())
        with folder.reading():
            folder._check(path)
        return folder

    def _check(self, path: Path) -> None:
        if self._is_blank():
            raise InputError(f"{path} is no review: its start did not finish. Start it again.")
        if self._value("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{path / LEDGER} is not the ledger of a review.")
        if self._value("PRAGMA user_version") > FORMAT:
            raise InputError(f"{path} was written by a later release; upgrade posonly.")
        if self._value(_COUNT_OF_CODE):
            raise InputError(f"{path / LEDGER} has triggers or views, which posonly does not run.")
        if self._value("PRAGMA quick_check") != "ok" or not self._value(_IS_COMPLETE):
            raise _DamageError(f"{LEDGER} is damaged")

    def close(self) -> None:
        self._close()

    def __reduce__(self) -> tuple[Callable[..., "Folder"], tuple]:
        """A copy of one on disk is the same folder. One in memory is copied whole."""
        if self.path is not None:
            return Folder.open, (self.path,)
        with self.reading():
            return Folder._restored, (self._database.serialize(), dict(self._files_in_memory))

    @classmethod
    def _restored(cls, ledger: bytes, files: dict[str, bytes]) -> "Folder":
        folder = cls(None)
        folder._database.deserialize(ledger)
        folder._files_in_memory = files
        return folder

    @contextmanager
    def reading(self) -> Iterator[None]:
        """No other process changes the review within the block."""
        with self._transaction("BEGIN", "read"):
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All that the block stores is on the disk when it ends, or else none of it."""
        with self._lock:
            try:
                with self._transaction("BEGIN IMMEDIATE", "store anything in"):
                    yield
            finally:
                if self._has_loose_files:
                    self.remove_unused_tables()

    @contextmanager
    def _transaction(self, begin: str, verb: str) -> Iterator[None]:
        with self._lock, self._errors_in_words(verb):
            if self._database.in_transaction:
                yield
                return
            try:
                # Ctrl-C during the wait for a lock arrives just after this line.
                self._database.execute(begin)
                yield
                self._database.commit()
            finally:
                self._database.rollback()

    @contextmanager
    def _errors_in_words(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError, _DamageError) as error:
            name = getattr(error, "sqlite_errorname", "")
            causes = (cause for start, cause in _CAUSES.items() if name.startswith(start))
            cause = next(causes, getattr(error, "strerror", None) or error)
            where = "the review" if self.path is None else f"the review in {self.path}"
            raise InputError(f"Cannot {verb} {where}: {cause}. Nothing was changed.") from error

    def _value(self, query: str, *parameters: object) -> Any:
        return self._database.execute(query, parameters).fetchone()[0]

    def _after(self, table: str, columns: Sequence[str], number: int) -> list[tuple]:
        key = columns[0]
        query = f"SELECT {', '.join(columns)} FROM {table} WHERE {key} > ? ORDER BY {key}, rowid"
        return self._database.execute(query, [number]).fetchall()

    def settings(self) -> Settings:
        stored = self._database.execute("SELECT name, json FROM settings")
        values = {name: _from_json(text) for name, text in stored}
        with _decoding(LEDGER):
            return Settings.from_stored(values)

    def preferences(self) -> dict[str, Any]:
        """Return what was chosen on the review's page. Nothing is derived from it."""
        stored = self._value("SELECT max(json) FROM settings WHERE name = ?", _PREFERENCES)
        return {} if stored is None else _from_json(stored)

    def versions(self, after: int) -> list[Version]:
        stored = self._after("tables", [*Version._fields[:-1], "json"], after)
        return [Version(*fields)._replace(about=_from_json(fields[-1])) for fields in stored]

    def rounds(self, after: int) -> list[RoundRecord]:
        return list(map(RoundRecord._make, self._after("rounds", RoundRecord._fields, after)))

    def draws(self, after_round: int) -> list[DrawRecord]:
        return list(map(DrawRecord._make, self._after("draws", DrawRecord._fields, after_round)))

    def answers(self, after: int) -> list[AnswerRecord]:
        return list(map(AnswerRecord._make, self._after("answers", AnswerRecord._fields, after)))

    def design(self, round: int) -> pd.DataFrame:
        stored = self._value("SELECT design FROM rounds WHERE number = ?", round)
        with _decoding(f"the design of round {round}"):
            return frame_from_parquet(stored, check_pages=True)

    def table(self, number: int) -> Table:
        digests = _from_json(self._value("SELECT sha256 FROM tables WHERE number = ?", number))
        parts = {
            part: self._read_file(_file_name(number, part), digests[part])
            for part in table_files.PARTS
            if part in digests
        }
        with _decoding(f"table {number}"):
            return table_files.decode(parts)

    def digests(self, number: int) -> dict[str, str]:
        """Return the SHA-256 of each file in which that table was stored, by the file's name."""
        stored = _from_json(self._value("SELECT sha256 FROM tables WHERE number = ?", number))
        return {_file_name(number, part): digest for part, digest in stored.items()}

    def _read_file(self, name: str, digest: str) -> bytes:
        if self.path is None:
            return self._files_in_memory[name]
        if not (self.path / name).is_file():
            raise _DamageError(f"{name} is missing")
        content = (self.path / name).read_bytes()
        if hashlib.sha256(content).hexdigest() != digest:
            raise _DamageError(f"{name} is damaged, or is not the file that it wrote")
        return content

    def set_settings(self, settings: Settings) -> None:
        stored = [(name, json.dumps(value)) for name, value in settings.as_stored().items()]
        self._database.executemany("REPLACE INTO settings VALUES (?, ?)", stored)

    def set_preferences(self, preferences: dict[str, Any]) -> None:
        stored = (_PREFERENCES, json.dumps(preferences))
        self._database.execute("REPLACE INTO settings VALUES (?, ?)", stored)

    def add_table(self, table: Table, about: dict[str, Any]) -> None:
        """One in memory is stored in the same form, so that both give the same results."""
        try:
            parts = dict(table_files.encode(table))
            table_files.decode(parts)  # one that cannot be read back would lock the answers in
        except (pa.ArrowException, TypeError, ValueError) as error:
            raise InputError(f"The table cannot be stored as parquet: {error}") from error
        number = self._last_table() + 1
        self._remove_files(but_of=number - 1)
        self._has_loose_files = True
        for part, content in parts.items():
            self._write_file(_file_name(number, part), content)
        digests = {part: hashlib.sha256(content).hexdigest() for part, content in parts.items()}
        fields = (number, _now(), __version__, len(table), self._last_answer())
        texts = (json.dumps(about), json.dumps(digests))
        self._database.execute("INSERT INTO tables VALUES (?, ?, ?, ?, ?, ?, ?)", fields + texts)

    def _write_file(self, name: str, content: bytes) -> None:
        if self.path is None:
            self._files_in_memory[name] = content
            return
        with (self.path / name).open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _sync_folder(self.path)

    def remove_unused_tables(self) -> None:
        """They are the last but one, and what an update left that failed."""
        with self._lock:
            if self._database.in_transaction:  # it may yet fail, and then the old one is needed
                return
            self._has_loose_files = False
            with suppress(InputError), self.writing():  # the next update tries again
                self._remove_files(but_of=self._last_table())

    def _remove_files(self, but_of: int) -> None:
        needed = {_file_name(but_of, part) for part in table_files.PARTS}
        if self.path is None:
            for name in self._files_in_memory.keys() - needed:
                del self._files_in_memory[name]
            return
        for file in list(self.path.iterdir()):
            if _TABLE_FILE.fullmatch(file.name) and file.name not in needed:
                file.unlink()

    def add_round(
        self,
        goal: str,
        draws: Iterable[tuple[int, int, float | None]],
        weight: float | None = None,
        design: pd.DataFrame | None = None,
    ) -> int:
        """Each of `draws` is a turn, a row and its chance. Return the round's number."""
        stored = None
        if design is not None:
            stored = design.to_parquet(compression="zstd", index=False, write_page_checksum=True)
        fields = (
            _now(),
            __version__,
            goal,
            self._last_table(),
            self._last_answer(),
            weight,
            stored,
        )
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

    def _last_table(self) -> int:
        return self._value("SELECT coalesce(max(number), 0) FROM tables")


def check_is_free(path: Path) -> None:
    """Hidden files do not count, nor what a start left that was cut short."""
    if path.is_file():
        raise InputError(f"{path} is a file; name a folder for the review.")
    names = {file.name for file in path.glob("[!.]*")}
    if LEDGER in names:
        with closing(Folder(path)) as folder:
            if not folder._is_blank():
                raise _taken(path)
        names -= set(_files_of_a_start())
    if names:
        raise InputError(f"{path} holds other files; name a new or empty folder.")


def _taken(path: Path) -> InputError:
    return InputError(f"{path} holds a review already. Go on with it, or name a new folder.")


def _files_of_a_start() -> list[str]:
    """The ledger comes last, since without it the others would seem to be the user's."""
    return [*(_file_name(1, part) for part in table_files.PARTS), _JOURNAL, LEDGER]


def _file_name(number: int, part: str) -> str:
    return f"table-{int(number)}-{part}"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _from_json(text: str) -> Any:
    with _decoding(LEDGER):
        return json.loads(text)


@contextmanager
def _decoding(what: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, LookupError, TypeError, ValueError) as error:
        raise _DamageError(f"{what} is damaged ({error})") from error


def _sync_folder(path: Path) -> None:
    """A new file's name is on the disk only once its folder is. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

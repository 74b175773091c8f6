"""A review's folder: moved, copied, damaged, and someone else's."""

import gc
import hashlib
import io
import json
import shutil
import sqlite3
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from small_reviews import begun, claims, contents, facts, said

from posonly import Review
from posonly._utils.errors import InputError
from posonly.review import folder as folders
from posonly.review.folder import LEDGER, Folder
from posonly.review.session import Session
from posonly.review.table import Table

X, S, TRUTH = claims()
ROWS = "table-1-rows.parquet"
FEATURES = "table-1-features.parquet"


def edit(path, statement, *parameters):
    with closing(sqlite3.connect(path / LEDGER, isolation_level=None)) as database:
        database.execute(statement, parameters)


def flip_a_bit(file, position):
    content = bytearray(file.read_bytes())
    content[position] ^= 1
    file.write_bytes(content)


def test_a_moved_folder_goes_on_as_it_would_have(path, tmp_path):
    (tmp_path / "year=2024").mkdir()
    moved = Review.open(str(path.rename(tmp_path / "year=2024" / "é [x]?#%20")))
    in_memory = begun()
    for goal in ("find", "count", "total", "precision"):
        assert moved.next(5, goal) == in_memory.next(5, goal)
    assert facts(moved) == facts(in_memory)


def test_reading_writes_nothing(path):
    before = contents(path)
    facts(Review.open(path))
    assert contents(path) == before


def test_a_folder_that_is_moved_while_open_takes_no_answer(path, tmp_path):
    review = Review.open(path)
    path.rename(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="was moved or deleted"):
        review.answer("c0", "yes")


def test_a_folder_is_found_after_a_change_of_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    review = Review(X, S, folder="deep/review")
    monkeypatch.chdir("deep")
    review.update(X[1:], S[1:])
    assert Review.open("review").summary()["rows"]["gone"] == 1


def test_the_home_folder_is_expanded(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    Review(X, S, folder="~/review")
    assert (tmp_path / "review" / LEDGER).exists()
    assert said(Review.open("~/review")) == []


def test_a_start_overwrites_nothing(path, tmp_path):
    before = contents(path)
    for place, message in [
        (path, "holds a review already"),
        (tmp_path, "holds other files"),
        (path / ROWS, "is a file"),
        (path / ROWS / "below", "Cannot start a review in .*: Not a directory"),
    ]:
        with pytest.raises(InputError, match=message):
            Review(X, S, folder=place)
    assert contents(path) == before


def test_the_users_own_files_are_left_alone(tmp_path):
    (tmp_path / ".hidden").touch()
    review = Review(X, S, folder=tmp_path)
    own = {".hidden", "table-1.csv", "table-1-old-rows.parquet", f"{ROWS}.bak"}
    for name in own:
        (tmp_path / name).touch()
    review.update(X, S)
    assert own < set(contents(tmp_path))


def foreign_database(path):
    (path / LEDGER).unlink()
    edit(path, "CREATE TABLE other (x)")


def cut(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


DAMAGES = [
    (shutil.rmtree, "is no review: there is no such folder"),
    (lambda path: (path / LEDGER).unlink(), "is no review: it has no review.sqlite"),
    (lambda path: (path / LEDGER).write_bytes(b""), "its start did not finish"),
    (lambda path: (path / LEDGER).write_text("id,answer\n" * 50), "damaged, or is no database"),
    (lambda path: cut(path / LEDGER), "review.sqlite is damaged"),
    (foreign_database, "is not the ledger of a review"),
    (lambda path: edit(path, "PRAGMA user_version = 2"), "later release; upgrade posonly"),
    (lambda path: edit(path, "DROP TABLE draws"), "no such table: draws"),
    (lambda path: edit(path, "DELETE FROM tables"), "review.sqlite is damaged"),
    (lambda path: edit(path, "DELETE FROM settings"), "review.sqlite is damaged"),
    (lambda path: edit(path, "UPDATE settings SET json = '{'"), "review.sqlite is damaged"),
    (lambda path: edit(path, "UPDATE answers SET row = 120"), "review.sqlite is damaged"),
    (lambda path: edit(path, "UPDATE answers SET row = -1"), "review.sqlite is damaged"),
    (
        lambda path: edit(path, "UPDATE rounds SET design = substr(design, 1, 200)"),
        "the design of round 1 is damaged",
    ),
    (lambda path: (path / FEATURES).unlink(), f"{FEATURES} is missing"),
    (lambda path: cut(path / ROWS), f"{ROWS} is damaged"),
    (lambda path: flip_a_bit(path / FEATURES, 300), f"{FEATURES} is damaged"),
    (lambda path: X[::-1].to_parquet(path / FEATURES), "is not the file that it wrote"),
    (lambda path: edit(path, "CREATE VIEW v AS SELECT 1"), "has triggers or views"),
    (
        lambda path: edit(path, "CREATE TRIGGER t AFTER INSERT ON answers BEGIN SELECT 1; END"),
        "has triggers or views",
    ),
]


@pytest.mark.parametrize(("damage", "message"), DAMAGES)
def test_a_folder_that_cannot_be_trusted_is_refused(path, damage, message):
    damage(path)
    with pytest.raises(InputError, match=message):
        Review.open(path)


class Touch:
    """Unpickling it makes a file."""

    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return Path.touch, (self.file,)


@pytest.mark.parametrize("kind", ["pickle", "index out of bounds"])
def test_the_arrays_of_a_sparse_table_are_only_numbers_that_fit(kind, tmp_path):
    Review(sparse.csr_array(X[["a", "b"]].abs().to_numpy()), S, folder=tmp_path)
    file = tmp_path / "table-1-features.npz"
    arrays = dict(np.load(io.BytesIO(file.read_bytes())))
    if kind == "pickle":
        arrays["data"] = np.array([Touch(tmp_path / "ran")])
    else:
        arrays["indices"][0] = 10**6
    np.savez(file, **arrays)
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    edit(tmp_path, """UPDATE tables SET sha256 = json_set(sha256, '$."features.npz"', ?)""", digest)
    with pytest.raises(InputError, match="table 1 is damaged"):
        Review.open(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_folder_can_be_read_with_sqlite_and_pandas_alone(path):
    with closing(sqlite3.connect(path / LEDGER)) as database:
        answers = pd.read_sql("SELECT * FROM answers", database)
        (seed,) = database.execute("SELECT json FROM settings WHERE name = 'seed'").fetchone()
    names = pd.read_parquet(path / ROWS)["name_0"][answers["row"]]
    assert (answers["answer"] == "yes").tolist() == TRUTH[names].tolist()
    assert pd.read_parquet(path / FEATURES).to_dict("list") == X.to_dict("list")
    assert json.loads(seed) == 0


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ValueError])
@pytest.mark.parametrize("is_in_memory", [False, True])
def test_an_update_that_fails_late_leaves_all_as_it_was(path, failure, is_in_memory, monkeypatch):
    def fail(*_):
        raise failure

    review = begun() if is_in_memory else Review.open(path)
    before, files = facts(review), contents(path)
    with monkeypatch.context() as patch, pytest.raises(failure):
        patch.setattr(Folder, "_last_answer", fail)  # it comes after the files are written
        review.update(X[5:], S[5:])
    assert (facts(review), contents(path)) == (before, files)
    assert review.update(X[1:], S[1:]).gone == 1


def test_an_update_within_a_larger_change_keeps_the_old_table_until_that_is_stored(path):
    session = Session.open(path)
    before = contents(path)
    with pytest.raises(KeyboardInterrupt), session.folder.writing():
        session.update(Table.of(X[5:], S[5:]))
        raise KeyboardInterrupt
    assert contents(path) == before


def test_an_interruption_while_reading_hides_no_update(path, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    review = Review.open(path)
    Review.open(path).update(X[1:], S[1:])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Folder, "answers", interrupted)
        review.summary()
    assert review.summary()["rows"]["gone"] == 1


def test_an_interruption_during_the_wait_for_a_lock_loses_no_later_answer(path, monkeypatch):
    class Interrupted(sqlite3.Connection):
        has_struck = False

        def execute(self, statement, *parameters):
            cursor = super().execute(statement, *parameters)
            if statement == "BEGIN IMMEDIATE" and not self.has_struck:
                self.has_struck = True
                raise KeyboardInterrupt
            return cursor

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, **k, factory=Interrupted))
    review = Review.open(path)
    with pytest.raises(KeyboardInterrupt):
        review.answer("c0", "no")
    review.answer("c0", "yes")
    assert said(Review.open(path))[25:] == [("c0", "yes", "", "")]


def test_a_lock_that_is_never_released_is_reported(path, monkeypatch):
    monkeypatch.setattr(folders, "_SECONDS_TO_WAIT", 0.01)
    review = Review.open(path)
    with Folder.open(path).writing():
        assert len(said(review)) == 25
        with pytest.raises(InputError, match="another program is using it"):
            review.answer("c0", "yes")
    assert review.answer("c0", "yes").stored == 1


@pytest.mark.parametrize("is_in_a_cycle", [False, True])
def test_a_review_that_is_dropped_closes_its_database(path, is_in_a_cycle):
    gc.collect()
    review = Review.open(path)
    database = review._session.folder._database
    review.itself = review if is_in_a_cycle else None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        del review
        gc.collect()
    assert caught == []
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        database.execute("SELECT 1")

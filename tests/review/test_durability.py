"""No answer that was acknowledged is lost: to a kill, to a full disk, or to another command."""

import io
import itertools
import multiprocessing
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from small_reviews import claims, contents, facts, said

from posonly import Review
from posonly._utils.errors import InputError

resource = pytest.importorskip("resource", reason="these tests fork, and set limits")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

N_KILLS = int(os.environ.get("POSONLY_TEST_KILLS", "15"))
SECONDS = 120  # after which a child is taken to hang
X, S, TRUTH = claims()
LARGER = claims(3000)[:2]
FORKS = multiprocessing.get_context("fork")  # so that a child need not import anything


def started(work):
    """Return a child that does it, and a pipe with what it returns, or with its InputError."""
    ours, theirs = FORKS.Pipe()

    def run():
        try:
            theirs.send(work())
        except InputError as error:
            theirs.send(error)

    child = FORKS.Process(target=run, daemon=True)
    child.start()
    theirs.close()
    return child, ours


def result(child, pipe):
    """Return None for a child that was killed."""
    with pipe:
        assert pipe.poll(SECONDS)
        try:
            value = pipe.recv()
        except EOFError:
            value = None
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL)
    return value


def in_processes(*works):
    barrier = FORKS.Barrier(len(works))
    children = [started(partial(together, barrier, work)) for work in works]
    return [result(*child) for child in children]


def in_threads(*works):
    with ThreadPoolExecutor(len(works)) as pool:
        barrier = threading.Barrier(len(works))
        futures = [pool.submit(together, barrier, work) for work in works]
        return [future.exception() or future.result() for future in futures]


def together(barrier, work):
    barrier.wait(SECONDS)
    return work()


CHANGES = {
    "next": lambda path: Review.open(path).next(10, "total"),
    "answer": lambda path: Review.open(path).answer(X.index[:3], "yes", notes="x" * 5000),
    "update": lambda path: Review.open(path).update(*LARGER),
}
# The calls that change a file, or that come just before or after one that does.
DISK_CALLS = {"mkdir", "write", "flush", "fsync", "unlink", "commit", "executemany", "execute"}


def killed_at(step, work):
    """Return True, unless it takes as many calls to the disk as `step`, and is killed there."""
    steps = itertools.count()

    def watch(frame, event, function):
        if event != "c_return" or function.__name__ not in DISK_CALLS:
            return
        owner = getattr(function, "__self__", None)
        if isinstance(owner, sqlite3.Connection):
            # With no room for pages, SQLite writes to the file long before it commits.
            owner.execute("PRAGMA cache_size = 1")
            if owner.total_changes == 0:
                return
        elif owner is not sys.modules["posix"] and not isinstance(owner, io.BufferedWriter):
            return
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    work()
    return True


def stored(path):
    review = Review.open(path)
    return said(review), review.rounds()["row"].tolist(), repr(review)


@pytest.mark.slow
@pytest.mark.parametrize("name", CHANGES)
def test_a_kill_at_any_step_leaves_all_of_a_change_or_none(name, original, path, tmp_path):
    change = CHANGES[name]
    before = stored(path)
    change(path)
    after = stored(path)
    outcomes = []
    for step in itertools.count():
        copy = shutil.copytree(original, tmp_path / str(step))
        if result(*started(partial(killed_at, step, partial(change, copy)))):
            break
        outcomes.append([before, after].index(stored(copy)))
        change(copy)
        assert stored(copy) == after
        assert len(contents(copy)) == 3 or name != "update"
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


@pytest.mark.slow
def test_a_start_that_is_killed_can_be_made_again(tmp_path):
    def start(path):
        return Review(X, S, folder=path, checked=np.where(X.index == "c4", 1, np.nan))

    outcomes = []
    for step in itertools.count():
        path = tmp_path / str(step)
        if result(*started(partial(killed_at, step, partial(start, path)))):
            break
        try:
            start(path)
            outcomes.append(0)
        except InputError as error:
            assert "holds a review already" in str(error)
            outcomes.append(1)
        assert said(Review.open(path)) == [("c4", "yes", "", "")]
        assert len(contents(path)) == 3
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


def work_until_killed(path, name, log, is_ready):
    """Write down each note that the review has acknowledged, and each row that it offered."""
    rng = np.random.default_rng(list(name.encode()))
    review = Review.open(path)
    review.ranking()  # the first fit would outlast most children
    is_ready.set()
    with log.open("a", buffering=1) as file:
        for turn in itertools.count():
            luck = rng.random()
            if luck < 0.1:
                print("offered", *review.next(2, rng.choice(["find", "count"]).item()), file=file)
            elif luck < 0.2:
                review.update(X[turn % 7 :], S[turn % 7 :])
            else:
                note = f"{name}-{turn}"
                review.answer(rng.choice(X.index[:60], 3, replace=False), "yes", notes=note)
                print("answered", note, file=file)


@pytest.mark.slow
def test_kills_at_random_moments_while_another_works(path, tmp_path):
    rng = np.random.default_rng(0)
    log = tmp_path / "acknowledged"
    log.touch()
    for kill in range(N_KILLS):
        events = [FORKS.Event(), FORKS.Event()]
        children = [
            started(partial(work_until_killed, path, f"{kill}-{number}", log, event))
            for number, event in enumerate(events)
        ]
        for event in events:
            assert event.wait(SECONDS)
        for child in children:
            time.sleep(rng.uniform(0, 0.2))
            child[0].kill()
            assert result(*child) is None

        review = Review.open(path)
        lines = [line.split() for line in log.read_text().splitlines()]
        n_answers = review.history()["note"][25:].value_counts()
        assert (n_answers == 3).all()
        assert {line[1] for line in lines if line[0] == "answered"} <= set(n_answers.index)
        offered = {row for line in lines if line[0] == "offered" for row in line[1:]}
        assert offered <= set(review.rounds()["row"])
    assert len(n_answers) > 0
    review.update(X, S)
    assert len(contents(path)) == 3


def with_small_files(size, work):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    return work()


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_that_finds_no_room_leaves_the_folder_as_it_was(name, path):
    before = contents(path)
    size = 2000 if name == "next" else len(before["review.sqlite"])
    error = result(*started(partial(with_small_files, size, partial(CHANGES[name], path))))
    assert str(error).startswith(f"Cannot store anything in the review in {path}: ")
    assert str(error).endswith("Nothing was changed.")
    assert contents(path) == before


@pytest.mark.parametrize("size", [0, 1000, 20_000])
@pytest.mark.parametrize("was_there", [False, True])
def test_a_start_that_finds_no_room_leaves_nothing(size, was_there, tmp_path):
    path = tmp_path if was_there else tmp_path / "review"
    start = partial(Review, X, S, folder=path)
    assert isinstance(result(*started(partial(with_small_files, size, start))), InputError)
    assert list(tmp_path.iterdir()) == []
    start()


def test_a_review_goes_on_once_there_is_room_again(path):
    review = Review.open(path)
    before = facts(review)
    database = review._session.folder._database
    database.execute("PRAGMA max_page_count = 1")  # which means no more than it has
    with pytest.raises(InputError, match="the disk is full"):
        review.answer(X.index, "yes", notes="x" * 1000)
    assert facts(review) == before
    database.execute("PRAGMA max_page_count = 1000")
    assert review.answer(X.index, "yes", notes="x" * 1000).stored == 120


ON_A_SMALL_DISK = """
import os, shutil, subprocess, sys
from pathlib import Path
from small_reviews import claims, contents, facts
from posonly import Review

original, disk = map(Path, sys.argv[1:])
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=512k", "none", disk], check=True)
path = shutil.copytree(original, disk / "review")
review = Review.open(path)
before = facts(review), contents(path)
X, s, _ = claims(3000)

def attempt(change):
    try:
        change()
    except ValueError as error:
        print(str(error).split(": ")[-1])
    assert (facts(Review.open(path)), contents(path)) == before
    assert facts(review) == before[0]

changes = [
    lambda: review.answer("c0", "yes"),
    lambda: review.next(5, "count"),
    lambda: review.update(X, s),
    lambda: Review(X, s, folder=disk / "other"),
]
for room, some in ((0, changes), (40_000, changes[2:])):
    (disk / "filler").write_bytes(b"")
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - room))
    for change in some:
        attempt(change)
    assert sorted(os.listdir(disk)) == ["filler", "review"]

(disk / "filler").unlink()
changes[2]()
before = facts(review), contents(path)
del review
subprocess.run(["mount", "--bind", "-o", "ro", disk, disk], check=True)
review = Review.open(path)
attempt(changes[0])
"""


@pytest.mark.slow
def test_a_disk_that_is_really_full_and_one_that_is_read_only(original, tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    trial = [*private, "mount", "-t", "tmpfs", "none", tmp_path]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("a private mount is not allowed here")
    done = subprocess.run(
        [*private, sys.executable, "-c", ON_A_SMALL_DISK, original, tmp_path],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    causes = [line.removesuffix(". Nothing was changed.") for line in done.stdout.splitlines()]
    assert len(causes) == 7
    assert set(causes[:6]) == {"the disk is full", "No space left on device"}
    assert causes[6] == "the folder is read-only"


@pytest.fixture(params=["processes", "threads", "threads with one Review"])
def at_once(request, path):
    """Run functions of a review at the same time, and return their results."""

    def run(*works):
        shared = Review.open(path) if "one Review" in request.param else None
        runner = in_processes if request.param == "processes" else in_threads
        return runner(*(lambda work=work: work(shared or Review.open(path)) for work in works))

    return run


def one_by_one(who, review):
    return sum(review.answer(row, "yes", who=who).stored for row in X.index[:30])


def test_two_answer_at_once(at_once, path):
    assert at_once(partial(one_by_one, "A"), partial(one_by_one, "B")) == [30, 30]
    new = [(line.who, line.row) for line in said(Review.open(path))[25:]]
    assert sorted(new) == sorted(itertools.product("AB", X.index[:30]))


def test_the_same_answers_at_once_count_once(at_once):
    assert sum(at_once(*[partial(one_by_one, "A")] * 2)) == 30


@pytest.mark.parametrize("goal", ["find", "count", "precision"])
def test_two_that_ask_at_once_get_one_round(at_once, path, goal):
    first, second = at_once(*[lambda review: review.next(10, goal)] * 2)
    assert first == second == Review.open(path).rounds()["row"].tolist()[25:]


def test_answers_and_reading_during_updates(at_once, path):
    def update(review):
        return [review.update(X[n:][::-1], S[n:][::-1]).gone for n in range(1, 7)]

    def read(_):
        return {len(Review.open(path).history()) >= 25 for _ in range(10)}

    assert at_once(partial(one_by_one, "A"), update, read) == [30, [1] * 6, {True}]
    assert [line.row for line in said(Review.open(path))[25:]] == X.index[:30].tolist()
    assert len(contents(path)) == 3


@pytest.mark.parametrize("runner", [in_processes, in_threads])
@pytest.mark.parametrize("was_there", [False, True])
def test_of_two_starts_at_once_one_succeeds(runner, was_there, tmp_path):
    def start(path, n):
        return repr(Review(X[:n], S[:n], folder=path))

    for trial in range(4):
        path = tmp_path / str(trial)
        if was_there:
            path.mkdir()
        results = runner(partial(start, path, 100), partial(start, path, 101))
        won, lost = sorted(results, key=lambda each: isinstance(each, Exception))
        assert "holds a review already" in str(lost)
        assert won == repr(Review.open(path))

import threading

import pytest
import sklearn.ensemble  # noqa: F401  it loads OpenMP
from threadpoolctl import threadpool_info, threadpool_limits

from posonly._utils import threads
from posonly._utils.threads import map_in_threads, map_with_help

PATIENCE = 60  # seconds, only so that a fault ends the test


@pytest.fixture
def two_threads(monkeypatch):
    monkeypatch.setattr(threads, "_n_threads", lambda: 2)


def test_nested_results_keep_their_order(two_threads):
    def row(first):
        return map_with_help(lambda second: (first, second), range(7))

    assert map_in_threads(row, range(5)) == [[(a, b) for b in range(7)] for a in range(5)]


def test_an_idle_thread_helps_a_busy_one(two_threads):
    both = threading.Barrier(2, timeout=PATIENCE)
    (arrivals,) = map_in_threads(lambda _: map_with_help(lambda _: both.wait(), "ab"), [None])
    assert sorted(arrivals) == [0, 1]


def test_an_error_in_a_nested_piece_reaches_the_caller(two_threads):
    with pytest.raises(ZeroDivisionError):
        map_in_threads(lambda last: map_with_help(lambda n: 1 / n, [2, 1, last]), [1, 0, 1])


def test_libraries_have_one_thread_within_and_their_own_limit_after(two_threads):
    def limits(_=None):
        return {each["num_threads"] for each in threadpool_info()}

    threads._libraries.cache_clear()
    with threadpool_limits(2):
        before = limits()
        assert map_in_threads(limits, "abc") == [{1}] * 3
        assert limits() == before


def test_a_limit_of_one_thread_is_kept():
    threads._libraries.cache_clear()
    with threadpool_limits(1):
        used = map_in_threads(lambda _: threading.current_thread(), "abc")
    assert set(used) == {threading.current_thread()}


def test_callers_in_two_threads_leave_the_limits_as_they_were(two_threads):
    first_is_in, second_is_in, first_is_out = (threading.Event() for _ in range(3))

    def first():
        # Unless callers take turns, the second gets in now, and is the last to leave.
        map_in_threads(lambda _: (first_is_in.set(), second_is_in.wait(0.2)), [None])
        first_is_out.set()

    with threadpool_limits(2):
        before = threadpool_info()
        other = threading.Thread(target=first)
        other.start()
        first_is_in.wait(PATIENCE)
        map_in_threads(lambda _: (second_is_in.set(), first_is_out.wait(PATIENCE)), [None])
        other.join()
        assert threadpool_info() == before


def test_after_an_error_a_busy_thread_starts_no_further_piece(two_threads):
    started = []
    is_busy = threading.Event()

    def piece(number):
        started.append(number)
        is_busy.set()
        threads._worker.is_over.wait(PATIENCE)

    def work(fails):
        if fails:
            is_busy.wait(PATIENCE)
            raise ZeroDivisionError
        map_with_help(piece, range(8))

    with pytest.raises(ZeroDivisionError):
        map_in_threads(work, [True, False])
    assert len(started) < 8

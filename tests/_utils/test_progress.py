import logging

import pytest

from posonly._utils import progress
from posonly._utils.progress import Progress, with_progress


@pytest.fixture
def clock(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "posonly")
    seconds = [0.0]
    monkeypatch.setattr(progress, "monotonic", lambda: seconds[0])
    return seconds


def test_the_time_left_follows_the_pace_so_far(clock, caplog):
    for _ in with_progress("scoring", "abcd"):
        clock[0] += 40
    assert caplog.messages == [
        "scoring: 25% done, about 2 min left",
        "scoring: 50% done, about 80 s left",
        "scoring: 75% done, about 40 s left",
    ]


def test_a_part_counts_in_full_at_its_end(clock, caplog):
    fitting = Progress("fitting", total=10)
    with fitting.part(8) as advance:
        clock[0] = 1
        advance(0.25)
        clock[0] = 8
    assert caplog.messages == [
        "fitting: 20% done, about 4 s left",
        "fitting: 80% done, about 2 s left",
    ]


def test_quick_steps_give_a_line_a_second_at_most(clock, caplog):
    for _ in with_progress("writing", range(100)):
        clock[0] += 1 / 32
    assert [message[:12] for message in caplog.messages] == [f"writing: {n}%" for n in (32, 64, 96)]

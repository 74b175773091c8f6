"""How far a long task has got, and the time left. It goes to the log, which a command shows."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")

_log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 1  # and before the first, so that quick work leaves nothing in a log
_MOST_SECONDS_SHOWN = 90  # a longer time is given in minutes


class Progress:
    """A task of `total` work, in any unit. Threads may share it."""

    def __init__(self, task: str, total: float) -> None:
        self._task = task
        self._total = total
        self._done = 0.0
        self._start = self._last_line = monotonic()
        self._lock = threading.Lock()

    def advance(self, work: float) -> None:
        with self._lock:
            self._done += work
            percent = round(100 * self._done / self._total)
            now = monotonic()
            if 0 < percent < 100 and now - self._last_line >= _SECONDS_BETWEEN_LINES:
                self._last_line = now
                pace = (now - self._start) / self._done
                left = _in_words(pace * (self._total - self._done))
                _log.info("%s: %d%% done, about %s left", self._task, percent, left)

    @contextmanager
    def part(self, work: float) -> Iterator[Callable[[float], None]]:
        """Yield a function to call with each further share of `work` that is done, from 0 to 1.

        Whatever it was not told counts as done when the block ends.
        """
        shares: list[float] = []

        def advance(share: float) -> None:
            shares.append(share)
            self.advance(share * work)

        yield advance
        advance(1 - sum(shares))


def with_progress(task: str, items: Sequence[Item]) -> Iterator[Item]:
    """Yield the items, which should take about equally long."""
    progress = Progress(task, len(items))
    for item in items:
        yield item
        progress.advance(1)


def _in_words(seconds: float) -> str:
    if seconds <= _MOST_SECONDS_SHOWN:
        return f"{ceil(seconds)} s"
    return f"{round(seconds / 60)} min"

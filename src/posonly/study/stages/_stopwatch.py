"""The time that counts towards a method's `timeout`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event


class Stopwatch(event.Listener):
    """It stands still while numba compiles or loads a kernel, which only a first fit has to do.

    `announce` is told the seconds so far whenever it starts to run, and None when it stops.
    """

    def __init__(self, announce: Callable[[float | None], None] = lambda seconds: None) -> None:
        self.seconds = 0.0
        self._announce = announce
        self._started = 0.0
        self._compiling = 0  # how deeply, since one kernel may need another

    @contextmanager
    def running(self) -> Iterator[None]:
        self._start()
        try:
            with event.install_listener("numba:compiler_lock", self):
                yield
        finally:
            self._stop()

    def on_start(self, compilation: event.Event) -> None:
        if self._compiling == 0:
            self._stop()
        self._compiling += 1

    def on_end(self, compilation: event.Event) -> None:
        self._compiling -= 1
        if self._compiling == 0:
            self._start()

    def _start(self) -> None:
        self._announce(self.seconds)
        self._started = time.monotonic()

    def _stop(self) -> None:
        self.seconds += time.monotonic() - self._started
        self._announce(None)

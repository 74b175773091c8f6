"""The time that counts towards a method's `timeout`."""

import time
from collections.abc import Callable

from numba.core import event

_COMPILING = "numba:compiler_lock"


class Stopwatch(event.Listener):
    """It runs within `with`, but not while numba compiles or loads a kernel for a first fit.

    `announce` is told the seconds so far whenever it starts to run, and None when it stops.
    """

    def __init__(self, announce: Callable[[float | None], None] = lambda seconds: None) -> None:
        self.seconds = 0.0
        self._announce = announce
        self._started = 0.0
        self._compiling = 0  # how deeply, since one kernel may need another

    def __enter__(self) -> None:
        self._start()
        event.register(_COMPILING, self)

    def __exit__(self, *error: object) -> None:
        event.unregister(_COMPILING, self)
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

"""How a run and its local jobs end on Ctrl-C, or when Snakemake is killed.

The rules import this first, so that it also serves while the libraries load. It stays light.
"""

import fcntl
import logging
import os
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_INTERRUPTED = b"Interrupted. Run again to go on; finished jobs are kept.\n"
_LONGEST_WAIT = 0.1  # in seconds

interrupted = threading.Event()  # by Ctrl-C


def quieten_interrupts() -> None:
    """On Ctrl-C, Snakemake would report each job that it stops as an error. One line does."""
    _on_interrupt(_stop_at_once)


def stop_only_in_wait(wait: Callable[..., bool]) -> Callable[[], bool]:
    """Return a stand-in for the scheduler's wait, in which alone Ctrl-C stops it from now on.

    Raised anywhere else, KeyboardInterrupt may leave a lock held, on which the jobs' threads hang.
    A second Ctrl-C still stops it at once.
    """

    def wait_unless_interrupted() -> bool:
        while True:
            # A signal that comes just as a wait begins does not end it, so no wait is long.
            has_news = wait(timeout=_LONGEST_WAIT)
            if interrupted.is_set():
                raise KeyboardInterrupt
            if has_news:
                return True

    _on_interrupt(_note_interrupt)
    return wait_unless_interrupted


def _on_interrupt(handler: Callable[..., None]) -> None:
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, handler)


def _note_interrupt(*_: object) -> None:
    _on_interrupt(_stop_at_once)
    logging.disable()
    warnings.simplefilter("ignore")  # as of a coroutine that was never awaited
    sys.excepthook = lambda *_: None
    if not interrupted.is_set():
        interrupted.set()
        with suppress(OSError):
            os.write(2, _INTERRUPTED)  # sys.stderr may be in the middle of a write


def _stop_at_once(*_: object) -> None:
    _note_interrupt()
    raise KeyboardInterrupt


@contextmanager
def run_lock(variable: str) -> Iterator[None]:
    """Local jobs end when it is released, so that none outlives a Snakemake that was killed.

    They find its file through the environment's `variable`.
    """

    def release_on_interrupt() -> None:
        interrupted.wait()  # a job that was just starting has missed the Ctrl-C
        with suppress(ValueError):  # the run has ended, and closed the file
            fcntl.flock(lock, fcntl.LOCK_UN)

    with tempfile.NamedTemporaryFile(prefix="posonly-") as lock:
        with suppress(OSError):  # on a file system without locks
            fcntl.flock(lock, fcntl.LOCK_EX)
            os.environ[variable] = lock.name
            threading.Thread(target=release_on_interrupt, daemon=True).start()
        yield

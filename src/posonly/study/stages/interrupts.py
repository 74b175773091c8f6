"""How a run and its local jobs end on Ctrl-C, or when Snakemake is killed.

Local jobs ignore Ctrl-C, and end when the run releases its lock. By then Snakemake has been
quietened, and so does not report them as errors.

The rules import this first, so it imports little.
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
from pathlib import Path
from typing import TypeVar

from posonly.study.stages.handover import LOCK_VARIABLE

Result = TypeVar("Result")

# For a shell to run before Python, which would print a traceback if interrupted as it starts.
IGNORE_CTRL_C = "trap '' INT;"

# Set for the jobs of a run, which leave the console to it and write what they have to say in files.
IN_RUN_VARIABLE = "POSONLY_IN_RUN"

_INTERRUPTED = "Interrupted. Run again to go on; finished jobs are kept.\n"
_LONGEST_WAIT = 0.1  # in seconds

ERASE_LINE = "\r\x1b[K"

interrupted = threading.Event()  # by Ctrl-C
line_is_open = threading.Event()  # the terminal's last line shows progress, and has no end yet


def quieten_interrupts() -> None:
    """On Ctrl-C, Snakemake would report each job that it stops as an error. One line does."""
    _on_interrupt(_stop_at_once)


def with_interrupts_deferred(schedule: Callable[[], bool]) -> bool:
    """Run the scheduler, and return whether it succeeded.

    Meanwhile, a first Ctrl-C takes effect only in the next two functions. Raised anywhere else,
    KeyboardInterrupt may leave a lock held, on which the jobs' threads would hang.
    """
    _on_interrupt(_note_interrupt)
    try:
        return schedule() and not interrupted.is_set()
    finally:
        _on_interrupt(_stop_at_once)


def call_unless_interrupted(step: Callable[..., Result], *args: object, **kwargs: object) -> Result:
    if interrupted.is_set():
        raise KeyboardInterrupt
    return step(*args, **kwargs)


def wait_unless_interrupted(acquire: Callable[..., bool], *args: object, **kwargs: object) -> bool:
    """Stand in for a semaphore's `acquire`."""
    if args or kwargs:  # the caller has its own limit
        return call_unless_interrupted(acquire, *args, **kwargs)
    # No wait is long, since a signal does not end it if another thread takes that, or if it comes
    # just before. Only this thread can run the handler.
    while not call_unless_interrupted(acquire, timeout=_LONGEST_WAIT):
        pass
    return True


def _on_interrupt(handler: Callable[..., None]) -> None:
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, handler)


def _note_interrupt(*_: object) -> None:
    _on_interrupt(_stop_at_once)  # for a second Ctrl-C
    logging.disable()
    warnings.simplefilter("ignore")  # such as "coroutine was never awaited"
    sys.excepthook = lambda *_: None
    if not interrupted.is_set():
        interrupted.set()
        erase = ERASE_LINE if line_is_open.is_set() else ""
        with suppress(OSError):  # not by sys.stderr, which may be in the middle of a write
            os.write(2, f"{erase}{_INTERRUPTED}".encode())


def _stop_at_once(*_: object) -> None:
    _note_interrupt()
    raise KeyboardInterrupt


@contextmanager
def run_lock() -> Iterator[None]:
    """The system releases it however Snakemake ends, by SIGKILL too."""

    def release_on_interrupt() -> None:
        interrupted.wait()
        with suppress(ValueError):  # the run has ended, and closed the file
            fcntl.flock(lock, fcntl.LOCK_UN)

    with tempfile.NamedTemporaryFile(prefix="posonly-") as lock:
        with suppress(OSError):  # on a file system without locks
            fcntl.flock(lock, fcntl.LOCK_EX)
            os.environ[LOCK_VARIABLE] = lock.name
            threading.Thread(target=release_on_interrupt, daemon=True).start()
        yield


def wait_for_end_of_run() -> None:
    with Path(os.environ[LOCK_VARIABLE]).open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)

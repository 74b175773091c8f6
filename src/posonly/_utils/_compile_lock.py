"""Let one process compile a kernel while the others wait, and then read it from the disk."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from numba.core.compiler_lock import global_compiler_lock

_MOST_SECONDS = 30  # no kernel takes so long, so the process that has the lock is suspended
_SECONDS_BETWEEN_TRIES = 0.01

_locked: set[Path] = set()  # by this process, as one kernel may need another of its file


@contextmanager
def compile_lock(source: Path) -> Iterator[None]:
    """The lock is on the source file. Where that cannot be had, each process compiles."""
    with global_compiler_lock, ExitStack() as stack:
        if source not in _locked and sys.platform != "win32":
            with suppress(OSError):
                _await_lock(stack.enter_context(source.open("rb")))
            _locked.add(source)
            stack.callback(_locked.remove, source)
        yield


def _await_lock(file: BinaryIO) -> None:
    import fcntl

    deadline = time.monotonic() + _MOST_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(_SECONDS_BETWEEN_TRIES)

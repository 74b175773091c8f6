"""Let one process compile a kernel while the others wait, and then read it from the disk."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from numba.core.compiler_lock import global_compiler_lock

_locked: set[Path] = set()  # by this process, as one kernel may need another of its file


@contextmanager
def compile_lock(source: Path) -> Iterator[None]:
    """The lock is on the source file. Where that cannot be locked, each process compiles."""
    with global_compiler_lock, ExitStack() as stack:
        if source not in _locked and sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                fcntl.flock(stack.enter_context(source.open("rb")), fcntl.LOCK_EX)
            _locked.add(source)
            stack.callback(_locked.remove, source)
        yield

"""A server that has imported the libraries once, and forks for each local job of a run.

Importing them takes as long as a few thousand small fits. The server loads no method, so each job
is still watched from its first import of one.
"""

import gc
import json
import os
import select
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from posonly.study.cache.watcher.sitecustomize import PACKAGE, is_local, manifests_in
from posonly.study.stages.handover import ACCEPTED, ADDRESS_VARIABLE, STREAMS, Request, this_python
from posonly.study.stages.interrupts import IGNORE_CTRL_C

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
)

# Otherwise glibc returns a fit's memory to the system, and the next fit must fetch it anew.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**23), "MALLOC_TRIM_THRESHOLD_": str(2**26)}

# Those that every training job imports.
_MODULES = (
    *("numba", "numpy", "pandas", "pyarrow.compute", "pyarrow.pandas_compat", "pyarrow.parquet"),
    *("pydantic.dataclasses", "pydantic.type_adapter", "scipy.special", "sklearn.pipeline"),
)
# The files of posonly that several jobs of a run load, in the order of their first use.
_SHARED_CODE = (
    *("_utils/*.py", "study/cache/**/*.py", "study/stages/*.py", "study/config/cells.py"),
    *("catalogue.py", "datasets/sampling.py", "datasets/source.py", "folds.py", "metrics.py"),
    *("study/counts.py", "methods/base*.py", "methods/outputs.py", "methods/bayes/*.py"),
    *("preprocessing/columns.py", "prior/labels.py", "study/statistics/*.py", "study/report/*.py"),
)


def thread_limits(threads: int) -> dict[str, str]:
    """The limits on threads, which libraries read as they are imported."""
    return dict.fromkeys(_THREAD_VARIABLES, str(threads))


@contextmanager
def fork_server() -> Iterator[None]:
    """Serve the jobs that this process starts meanwhile. If it cannot, they only start slower."""
    with ExitStack() as stack:
        with suppress(OSError):  # as when the path is too long for a socket
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="posonly-"))
            address = str(Path(folder, "socket"))
            stack.enter_context(_started(address))
            os.environ[ADDRESS_VARIABLE] = address
            stack.callback(os.environ.pop, ADDRESS_VARIABLE)
        yield


def _started(address: str) -> subprocess.Popen[bytes]:
    """The socket listens from now on, so a job that comes early waits for the server."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        python = shlex.quote(sys.executable)
        return subprocess.Popen(
            f"{IGNORE_CTRL_C} exec {python} -P -m posonly.study.stages serve {listener.fileno()}",
            shell=True,
            stdin=subprocess.PIPE,
            env=_KEEP_FREED_MEMORY | os.environ.copy() | thread_limits(1),
            pass_fds=[listener.fileno()],
        )


def serve_until_forked(listener: socket.socket) -> None:
    """Return only in a fork that stands in for a job's command, with that one's `sys.argv`.

    The server itself exits at the end of its input, so it cannot outlive the run.
    """
    from posonly.study.cache.fingerprints import prepare_code
    from posonly.study.cache.provenance import imported_libraries, versions_of

    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # it must outlast the jobs
    gc.disable()  # all that is made here lasts
    _import_libraries()
    unprepared = deque(file for pattern in _SHARED_CODE for file in PACKAGE.glob(pattern))
    versions_of(imported_libraries())  # which it remembers
    for folder in sys.path:
        manifests_in(folder)  # likewise
    gc.freeze()
    gc.enable()
    inputs = [sys.stdin, listener]
    while sys.stdin not in (ready := select.select(inputs, [], [], 0 if unprepared else None)[0]):
        if not ready:  # no job waits
            prepare_code(unprepared.popleft())
            continue
        connection, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            _answer(connection)
            signal.signal(signal.SIGINT, on_interrupt)
            return
        connection.close()
        _reap_finished()
    _reap_finished()
    os._exit(0)


def _import_libraries() -> None:
    """A library that the user is editing must be watched, so then each job imports them all."""
    specs = [find_spec(name.partition(".")[0]) for name in _MODULES]
    if any(spec is None or is_local(str(spec.origin)) for spec in specs):
        return
    for name in _MODULES:
        import_module(name)
    import numba

    numba.njit(lambda: 0)()  # its first kernel sets the compiler up, even one read from disk


def _reap_finished() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _answer(connection: socket.socket) -> None:
    """Fork once more, and return in that fork. This process stays to report its end."""
    try:
        _, streams, _, _ = socket.recv_fds(connection, 1, len(STREAMS))
        with connection.makefile("rb") as lines:
            request = Request(*json.loads(lines.readline()))
        if request.python != this_python():
            os._exit(0)
        connection.sendall(ACCEPTED)
    except (OSError, ValueError):  # the command was ended while it waited
        os._exit(0)
    job = os.fork()
    if job != 0:
        _report_end(job, connection)
    connection.close()
    _take_over(request, streams)


def _report_end(job: int, connection: socket.socket) -> NoReturn:
    threading.Thread(target=_end_on_hang_up, args=(job, connection), daemon=True).start()
    exit_code = os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])
    with suppress(OSError):
        connection.sendall(f"{exit_code}\n".encode())
    os._exit(0)


def _end_on_hang_up(job: int, connection: socket.socket) -> None:
    with suppress(OSError):
        connection.recv(1)
    with suppress(ProcessLookupError):
        os.kill(job, signal.SIGTERM)


def _take_over(request: Request, streams: list[int]) -> None:
    for received, number in zip(streams, STREAMS, strict=True):
        os.dup2(received, number)
        os.close(received)
    os.chdir(request.directory)
    os.environ.clear()
    os.environ.update(request.environment)
    sys.argv[:] = request.arguments
    import_module("numpy.random").seed()  # or every job would draw the same numbers

"""Start the server, and tell the jobs where it is."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from posonly.study.stages.forking._request import ADDRESS_VARIABLE
from posonly.study.stages.forking._threads import thread_limits

# Otherwise glibc returns a fit's memory to the system, and the next fit must fetch it anew.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**23), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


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
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "posonly.study.stages", "serve", str(listener.fileno())],
            stdin=subprocess.PIPE,
            env=_KEEP_FREED_MEMORY | os.environ.copy() | thread_limits(1),
            pass_fds=[listener.fileno()],
        )

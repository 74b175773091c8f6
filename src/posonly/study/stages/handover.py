"""How a job's command hands the job to the fork server.

Every command starts a Python for this, so it imports little, and not even pathlib.

The command sends one byte with its three standard streams, and a line with a `Request`. The server
answers `ACCEPTED`, and later a line with the exit code. If the command hangs up, the job is ended.
"""

import json
import os
import signal
import socket
import sys
from typing import NamedTuple

LOCK_VARIABLE = "POSONLY_RUN_LOCK"  # names a file that a local run keeps locked while it lasts
ADDRESS_VARIABLE = "POSONLY_FORK_SERVER"  # a socket in a folder that only this user can open
STREAMS = (0, 1, 2)
ACCEPTED = b"accepted\n"
_FAILED = 1  # the exit code of a job whose fork gave none


class Request(NamedTuple):
    python: list[str]
    arguments: list[str]
    directory: str
    environment: dict[str, str]


def this_python() -> list[str]:
    """Return the interpreter and its path. A job in a conda environment has others."""
    return [sys.executable, *sys.path]


def has_run_lock() -> bool:
    """A job has none on a cluster, or if it was started by hand."""
    return os.path.isfile(os.environ.get(LOCK_VARIABLE, ""))  # noqa: PTH113


def run_in_fork() -> int | None:
    """Return the exit code of this command, or None if no server took it on."""
    address = os.environ.pop(ADDRESS_VARIABLE, None)
    if address is None:
        return None
    request = Request(this_python(), sys.argv, os.getcwd(), dict(os.environ))  # noqa: PTH109
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as answers:
        try:
            connection.connect(address)
            socket.send_fds(connection, [b"\0"], STREAMS)
            connection.sendall(json.dumps(request).encode() + b"\n")
            if answers.readline() != ACCEPTED:
                return None
        except OSError:
            return None
        signal.signal(signal.SIGTERM, lambda *_: connection.shutdown(socket.SHUT_WR))
        return int(answers.readline() or _FAILED)

"""Hand a job over to the server. Every job imports this, so it imports next to nothing."""

import json
import os
import signal
import socket
import sys
from pathlib import Path

from posonly.study.stages.forking._request import (
    ACCEPTED,
    ADDRESS_VARIABLE,
    STREAMS,
    Request,
    this_python,
)

_FAILED = 1  # the exit code of a job whose fork gave none


def run_in_fork() -> int | None:
    """Return the exit code of this command, or None if no server took it on."""
    address = os.environ.pop(ADDRESS_VARIABLE, None)
    if address is None:
        return None
    request = Request(this_python(), sys.argv, str(Path.cwd()), dict(os.environ))
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as answers:
        try:
            connection.connect(address)
            socket.send_fds(connection, [b"\0"], STREAMS)
            connection.sendall(json.dumps(request).encode() + b"\n")
            if answers.readline() != ACCEPTED:
                return None
        except OSError:
            return None
        for interruption in (signal.SIGINT, signal.SIGTERM):
            signal.signal(interruption, lambda *_: connection.shutdown(socket.SHUT_WR))
        return int(answers.readline() or _FAILED)

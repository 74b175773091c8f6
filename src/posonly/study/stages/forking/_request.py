"""What a job's command and the server say to each other.

The command sends one byte with its three standard streams, and a line with a `Request`. The server
answers `ACCEPTED`, and later a line with the exit code. If the command hangs up, the job is ended.
"""

import sys
from typing import NamedTuple

ADDRESS_VARIABLE = "POSONLY_FORK_SERVER"  # a socket in a folder that only this user can open
STREAMS = (0, 1, 2)
ACCEPTED = b"accepted\n"


class Request(NamedTuple):
    python: list[str]
    arguments: list[str]
    directory: str
    environment: dict[str, str]


def this_python() -> list[str]:
    """Return the interpreter and its path. A job in a conda environment has others."""
    return [sys.executable, *sys.path]

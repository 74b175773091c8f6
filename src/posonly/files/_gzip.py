"""Open a file whether or not it is gzipped, whatever its name says."""

import gzip
from pathlib import Path
from typing import IO, cast


def open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if packed else path.open("rb")

"""Open a file whether or not it is gzipped, whatever its name says."""

import gzip
from pathlib import Path
from typing import IO, cast

_GZIP_SIGNATURE = b"\x1f\x8b"


def open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        start = file.read(len(_GZIP_SIGNATURE))
    if start == _GZIP_SIGNATURE:
        return cast(IO[bytes], gzip.open(path))
    return path.open("rb")

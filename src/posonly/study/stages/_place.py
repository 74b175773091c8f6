"""Where a job is in its work, kept in memory that its supervisor can read after a crash."""

import mmap

_SIZE = 1024
_shared = mmap.mmap(-1, _SIZE)  # made on import, and so before the fork


def note_place(**coordinates: object) -> None:
    text = ", ".join(f"{name}={value}" for name, value in coordinates.items())
    _shared[:] = text.encode()[:_SIZE].ljust(_SIZE)


def last_place() -> str:
    return _shared[:].decode(errors="replace").strip("\0 ")

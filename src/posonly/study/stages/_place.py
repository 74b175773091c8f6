"""Where a job is in its work, kept in memory that its supervisor can read after a crash."""

import mmap

_SIZE = 1024
_shared = mmap.mmap(-1, _SIZE)


def share_place() -> None:
    """Keep the place from now on in memory that only this process and its later forks have."""
    global _shared
    _shared = mmap.mmap(-1, _SIZE)


def note_place(**coordinates: object) -> None:
    text = ", ".join(f"{name}={value}" for name, value in coordinates.items())
    _shared[:] = text.encode()[:_SIZE].ljust(_SIZE)


def last_place() -> str:
    return _shared[:].decode(errors="replace").strip("\0 ")

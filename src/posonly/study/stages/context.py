"""What a stage is handed, where it is in its work, and how it says why it failed."""

import json
import mmap
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from posonly._utils.errors import InputError
from posonly.study.cache.jobs import Job
from posonly.study.cache.provenance import Provenance, provenance_of
from posonly.study.cache.tracking import Tracker

Task = TypeVar("Task")
Result = TypeVar("Result")

_SIZE = 4096
_shared = mmap.mmap(-1, _SIZE)
_encode = json.JSONEncoder(default=str).encode

_MOST_SECONDS_TO_PAUSE = 2  # a process that waits for a disk may take any time
_SECONDS_BETWEEN_LOOKS = 0.001

_SIGNAL_HINTS: dict[int, str] = {
    signal.SIGKILL: "It may have run out of memory.",
    signal.SIGTERM: "It may have run out of time.",
}


@dataclass(frozen=True)
class Context:
    job: Job
    tracker: Tracker

    def task(self, kind: type[Task]) -> Task:
        from pydantic import TypeAdapter  # late, since copying from a cache needs none

        return TypeAdapter(kind).validate_python(self.job.task)

    def provenance(self, libraries: Iterable[str] = ()) -> Provenance:
        return provenance_of(self.job, self.tracker.code_fingerprint(), libraries)


def share_place() -> None:
    """Keep the place from now on in memory that only this process and its later forks have."""
    global _shared
    _shared = mmap.mmap(-1, _SIZE)


def note_place(**coordinates: object) -> None:
    _shared[:] = _encode(coordinates).encode()[:_SIZE].ljust(_SIZE)


def last_place() -> dict[str, object]:
    try:
        return dict(json.loads(_shared[:]))
    except ValueError:  # none was noted, or it was too long
        return {}


def load_fit_call(folder: str, method: object, place: Mapping[str, object]) -> str:
    """`place` has the axes of a fit's cell, its replicate and its fold."""
    keywords = ", ".join(f"{name}={value!r}" for name, value in place.items())
    return f"posonly.load_fit({folder!r}, {method!r}, {keywords})"


def describe_error(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def describe_death(exit_code: int) -> str:
    if exit_code >= 0:
        return f"Python exited early, with the code {exit_code}."
    hint = _SIGNAL_HINTS.get(-exit_code, "")
    return f"Python was ended by signal {-exit_code} ({signal.strsignal(-exit_code)}). {hint}"


def with_torch_seeded(work: Callable[[], Result]) -> Result:
    """`work` seeds the global generators. If it imports torch only after that, it is done again."""
    had_torch = "torch" in sys.modules
    result = work()
    return work() if not had_torch and "torch" in sys.modules else result


def signal_family(pid: int, signal_number: int) -> None:
    """Send a signal to a process, and to all that it has started."""
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, signal.SIGSTOP)  # or it could start another meanwhile
        for child in _children_once_paused(pid):
            signal_family(child, signal_number)
        os.kill(pid, signal_number)
        os.kill(pid, signal.SIGCONT)


def _children_once_paused(pid: int) -> list[int]:
    """Wait for its main thread to stop, since a fork that has begun still gives a child."""
    try:
        import psutil
    except ImportError:  # a method's own environment may lack it
        return []
    at_rest = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP, psutil.STATUS_ZOMBIE)
    deadline = time.monotonic() + _MOST_SECONDS_TO_PAUSE
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        while process.status() not in at_rest and time.monotonic() < deadline:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return [child.pid for child in process.children()]
    return []

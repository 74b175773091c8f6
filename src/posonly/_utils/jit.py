"""How kernels are compiled, and by one process at a time.

numba's disk cache misses an edit to a function or constant in another file. So a kernel uses only
what its own file defines, and the files that it names in `kernel_using`. A test enforces that.

Compiling takes seconds, and even loading from disk takes most of a second. So each kernel that a
small job needs has a twin in NumPy. Their results differ only by rounding.
"""

import gc
import inspect
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO, TypeVar, cast

from numba import njit
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import is_jitted, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Sums are never reordered, so a result does not depend on the width of the processor.
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,  # nothing calls it from C, and each wrapper takes time to compile
}

_MOST_SECONDS = 30  # no kernel takes so long, so the process that has the lock is suspended
_SECONDS_BETWEEN_TRIES = 0.01

_locked: set[Path] = set()  # by this process, as one kernel may need another of its file
_uses_twins = ContextVar("uses_twins", default=False)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk where that is possible."""
    try:
        compiled = njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        # numba can write neither beside the source nor in the home folder, as in a container.
        return njit(**_OPTIONS)(function)
    if is_jitted(compiled):  # and not left as Python, by NUMBA_DISABLE_JIT
        _compile_in_turns(compiled, f"{function.__module__}.nblock")
    return compiled


def _compile_in_turns(dispatcher: Any, lock_name: str) -> None:
    lock = Path(dispatcher.stats.cache_path, lock_name)
    load_or_compile = dispatcher.compile

    def in_turn(signature: object) -> object:
        with _compile_lock(lock):
            try:
                return load_or_compile(signature)
            except (AttributeError, ImportError):  # its index on disk names a type that is gone
                dispatcher.recompile()  # which empties that index
                return load_or_compile(signature)

    dispatcher.compile = in_turn


def kernel_using(*modules: ModuleType) -> Callable[[Function], Function]:
    """As `kernel`, for one that must be compiled anew when any of these modules changes."""
    files = sorted(map(inspect.getfile, modules))
    sources = b"".join(Path(file).read_bytes() for file in files)

    def compiler(function: Function) -> Function:
        function.__qualname__ += f"_{zlib.crc32(sources):08x}"  # it names the file in the cache
        return kernel(function)

    return compiler


class Twinned:
    """A kernel, and the function that takes its place within `using_twins`."""

    def __init__(self, compiled: Any, twin: Callable[..., Any] | None) -> None:
        self.compiled = compiled
        self.py_func = getattr(compiled, "py_func", compiled)
        self.twin = twin or self.py_func

    @property
    def _numba_type_(self) -> object:
        """numba reads this, so that a call from another kernel goes to the compiled code."""
        return self.compiled._numba_type_

    def __call__(self, *arguments: object) -> object:
        return (self.twin if _uses_twins.get() else self.compiled)(*arguments)


def with_twin(twin: Callable[..., Any] | None = None) -> Callable[[Function], Function]:
    """Give a kernel its twin. By default that is its own code uncompiled, as suits a short loop."""

    def twinned(compiled: Function) -> Function:
        return cast(Function, Twinned(compiled, twin))

    return twinned


@contextmanager
def using_twins(is_wanted: bool = True) -> Iterator[None]:
    """Run twins in the place of kernels, in this thread only.

    Let `is_wanted` depend on the job, never on what is compiled, or a rerun would round otherwise.
    """
    before = _uses_twins.set(is_wanted)
    try:
        yield
    finally:
        _uses_twins.reset(before)


def subkernel(function: Function) -> Function:
    """A part of kernels, which is compiled and stored with each that calls it."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A `subkernel` for inner loops: calling it costs nothing, but it can make no array."""
    return register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function)


@contextmanager
def _compile_lock(lock: Path) -> Iterator[None]:
    """Let one process compile a module's kernel while the others wait, and then read it from disk.

    The file is opened for writing, or NFS would refuse the lock. Without it, all compile.
    """
    with global_compiler_lock, ExitStack() as stack:
        if lock not in _locked and sys.platform != "win32":
            with suppress(OSError):
                _await_lock(stack.enter_context(lock.open("ab")))
            _locked.add(lock)
            stack.callback(_locked.remove, lock)
        if gc.isenabled():  # the compiler makes many objects, and searching them only takes time
            gc.disable()
            stack.callback(gc.enable)
        yield


def _await_lock(file: BinaryIO) -> None:
    import fcntl

    deadline = time.monotonic() + _MOST_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(_SECONDS_BETWEEN_TRIES)

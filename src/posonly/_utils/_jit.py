"""How kernels are compiled.

numba's disk cache misses an edit to a function or constant in another file, so a kernel uses
only what its own file defines. A test enforces that.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from numba import njit

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile `function` on first use, and keep the machine code on disk where that is possible."""
    try:
        return _compiled(function, cache=True)
    except RuntimeError:
        # numba can write neither beside the source nor in the home folder, as in a container.
        return _compiled(function, cache=False)


def _compiled(function: Callable[Arguments, Result], cache: bool) -> Callable[Arguments, Result]:
    # Sums are never reordered, so a result does not depend on the width of the processor.
    return njit(cache=cache, nogil=True, error_model="numpy", fastmath={"contract"})(function)

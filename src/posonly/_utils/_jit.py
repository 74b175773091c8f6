"""How kernels are compiled.

numba's disk cache misses an edit to a function or constant in another file, so a kernel uses
only what its own file defines. A test enforces that.
"""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    # Sums are never reordered, so a result does not depend on the width of the processor.
    return njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})(function)

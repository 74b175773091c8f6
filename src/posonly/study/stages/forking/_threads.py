"""The limits on threads, which libraries read as they are imported."""

_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def thread_limits(threads: int) -> dict[str, str]:
    return dict.fromkeys(_VARIABLES, str(threads))

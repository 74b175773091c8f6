"""From a standard error to an interval for a share."""

_ERRORS = 1.96  # on each side: 95% of a normal distribution


def interval_around(prior: float, error: float) -> tuple[float, float]:
    margin = _ERRORS * error
    return max(prior - margin, 0.0), min(prior + margin, 1.0)

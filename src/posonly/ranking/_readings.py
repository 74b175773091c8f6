"""How each column was read, in few enough lines for a person."""

import re
from collections import defaultdict

_MOST_LINES = 100  # a table with no more columns is listed in full
_MOST_ALIKE = 10  # in a wider one, more columns than this that were read alike share a line
_MOST_WARNINGS = 3  # of one kind

_MISSING = re.compile(r", [\d,]+ missing$")
_CATEGORIES = re.compile(r"^[\d,]+ categories$")


def shown_readings(readings: dict[str, str]) -> dict[str, str]:
    """Return them by name, in order. A group stands in the place of its first column."""
    if len(readings) <= _MOST_LINES:
        return dict(readings)
    groups = defaultdict(list)
    for name, reading in readings.items():
        groups[_kind(reading)].append(name)

    shown = {}
    for name, reading in readings.items():
        kind = _kind(reading)
        alike = groups[kind]
        if len(alike) <= _MOST_ALIKE:
            shown[name] = reading
        elif name == alike[0]:
            n_with_gaps = sum(bool(_MISSING.search(readings[member])) for member in alike)
            gaps = f", {n_with_gaps:,} of them with missing values" if n_with_gaps else ""
            shown[f"{name} and {len(alike) - 1:,} more"] = kind + gaps
    return shown


def _kind(reading: str) -> str:
    """Return the reading without its counts."""
    return _CATEGORIES.sub("categories", _MISSING.sub("", reading))


def first_few(warnings: list[str], what: str) -> list[str]:
    """`what` is the plural of what each of them is about."""
    if len(warnings) <= _MOST_WARNINGS + 1:
        return warnings
    n_more = len(warnings) - _MOST_WARNINGS
    return [*warnings[:_MOST_WARNINGS], f"The like holds for {n_more:,} more {what}."]

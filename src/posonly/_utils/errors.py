"""Errors and warnings about what a person can mend, and words for messages."""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

_LEAST_LIKENESS = 0.5  # below difflib's 0.6, so that a slip in a short name is caught
_MOST_LISTED = 5
_MOST_CHOICES = 20
_MOST_WARNINGS = 3  # of one kind
_PACKAGE_PREFIX = "posonly."

wants_cautions = ContextVar("wants_cautions", default=True)


class InputError(ValueError):
    """A file, option or config is wrong. The message names the cause and the fix."""


class MissingExtraError(InputError, ImportError):
    """An optional package is not installed. The message has the command that installs it."""


def suggest(wrong: object, valid: Iterable[object]) -> str:
    """Return a sentence with the nearest valid value, or with all if none is near."""
    names = [str(name) for name in valid]
    nearest = get_close_matches(str(wrong), names, n=1, cutoff=_LEAST_LIKENESS)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from {first_few(map(repr, names), _MOST_CHOICES)}."


def first_few(names: Iterable[str], most: int = _MOST_LISTED, separator: str = ", ") -> str:
    """Return a phrase such as "a, b and 3 more"."""
    names = list(names)
    shown = separator.join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def first_warnings(warnings: list[str], what: str, most: int = _MOST_WARNINGS) -> list[str]:
    """`what` is the plural of what each of them is about."""
    if len(warnings) <= most + 1:
        return warnings
    return [*warnings[:most], f"The like holds for {len(warnings) - most:,} more {what}."]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


@contextmanager
def giving_cautions(is_wanted: bool) -> Iterator[None]:
    """Where nobody reads them, a fit may put off the checks that only lead to warnings."""
    before = wants_cautions.set(is_wanted)
    try:
        yield
    finally:
        wants_cautions.reset(before)


def caller_level() -> int:
    """Return the `stacklevel` that puts a warning at the line that called the library."""
    level = 0
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(_PACKAGE_PREFIX):
        frame = frame.f_back
        level += 1
    return level

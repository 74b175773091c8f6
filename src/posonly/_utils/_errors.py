"""Errors that a person can mend, and so are shown as a line instead of a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

_LEAST_LIKENESS = 0.5  # below difflib's 0.6, so that a slip in a short name is caught
_MOST_LISTED = 20


class InputError(ValueError):
    """A file, option or config is wrong. The message names the cause and the fix."""


def suggest(wrong: object, valid: Iterable[object]) -> str:
    """Return a sentence with the nearest valid value, or with all if none is near."""
    names = [str(name) for name in valid]
    nearest = get_close_matches(str(wrong), names, n=1, cutoff=_LEAST_LIKENESS)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    more = ", ..." if len(names) > _MOST_LISTED else ""
    return f"Choose from {', '.join(map(repr, names[:_MOST_LISTED]))}{more}."

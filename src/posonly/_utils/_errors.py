"""Errors that a person can mend, and so are shown as a line instead of a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, option or config is wrong. The message names the cause and the fix."""


def suggest(wrong: object, valid: Iterable[object]) -> str:
    """Return a sentence with the nearest valid value, or with all if none is near."""
    names = [str(name) for name in valid]
    if nearest := get_close_matches(str(wrong), names, n=1, cutoff=0.5):
        return f"Did you mean {nearest[0]!r}?"
    more = ", ..." if len(names) > 20 else ""
    return f"Choose from {', '.join(map(repr, names[:20]))}{more}."

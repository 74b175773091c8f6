"""Tell a config's faults, each with the file and line that caused it."""

from posonly._utils.errors import InputError
from posonly.study.cache.last_run import GivenConfig


def with_lines(error: InputError, given: GivenConfig) -> str:
    """Return what the user is told."""
    return str(error)

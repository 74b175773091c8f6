"""Where a review's files may be written. Anyone may have typed in a table, so none is replaced."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from posonly._utils.errors import InputError
from posonly.ranking.request import check_outputs
from posonly.review.folder import LEDGER

_START_OF_A_SUMMARY = b"{"
_MARK_OF_A_REPORT = b'<meta name="generator" content="posonly">'
_BYTES_SEARCHED = 256  # for that mark


def default_paths(folder: Path, what: str, extension: str) -> Iterator[Path]:
    """Yield names to try in turn. They are in the working folder, and named after the review."""
    stem = f"{folder.resolve().name}-{what}"
    yield Path(f"{stem}{extension}")
    yield from (Path(f"{stem}-{number}{extension}") for number in count(2))


def check_is_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists, and may hold answers; name a new file.")


def check_may_hold_table(path: Path, folder: Path) -> None:
    _check_place(path, folder)
    check_is_new(path)


def check_may_hold_summary(path: Path, folder: Path) -> None:
    """It may replace an earlier one."""
    _check_place(path, folder)
    if path.is_file():
        with path.open("rb") as file:
            if file.read(1) not in (b"", _START_OF_A_SUMMARY):
                raise InputError(f"{path} exists, and is no summary; name a new file.")


def check_may_hold_report(path: Path, folder: Path) -> None:
    """It may replace an earlier one."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, so end {path} in .html. A browser can print it.")
    _check_place(path, folder)
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(_BYTES_SEARCHED)
        if start and _MARK_OF_A_REPORT not in start:
            raise InputError(f"{path} exists, and is no report; name a new file.")


def _check_place(path: Path, folder: Path) -> None:
    check_outputs([path], [])
    is_the_reviews = path.name.startswith((LEDGER, "table-"))
    if is_the_reviews and path.resolve().parent == folder.resolve():
        raise InputError(f"The review keeps files with such names as {path}; choose another.")

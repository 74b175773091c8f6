"""Published tables that are known by what they say, since copies of them differ in their bytes."""

import hashlib
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pandas as pd

from posonly._utils.errors import InputError, suggest
from posonly.datasets.download import RemoteFile, get
from posonly.files.read import open_bytes

GITHUB = "https://raw.githubusercontent.com"

# Copies differ in case, spacing and encoding, and in whether a whole number has a decimal point.
_IGNORED = re.compile(r"\.0$|[^a-z0-9]")
_DIGITS = 32  # of a checksum: half of a SHA-256


def content_checksum(rows: pd.DataFrame) -> str:
    """Hash the ASCII letters and digits of each cell. The order of the rows does not count."""
    columns = [
        [_IGNORED.sub("", str(cell).lower()) for cell in column.to_numpy(object, na_value="")]
        for _, column in rows.items()
    ]
    lines = sorted(map(",".join, zip(*columns, strict=True)))
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:_DIGITS]


@dataclass(frozen=True)
class PublishedTable:
    """A CSV file in our layout, which a mirror holds or a download is converted to."""

    name: str
    url: str
    download: Callable[[str], pd.DataFrame]  # from `url` to our layout
    checked: str  # a pattern for the columns that say which row it is, and what its labels are
    checksum: str | None  # of those columns; None if nobody has recorded it

    @property
    def file(self) -> RemoteFile:
        return RemoteFile(self.name, self.url, derive=self._derive)

    def read(self, path: Path) -> pd.DataFrame:
        with open_bytes(path) as file:
            rows = read_csv(file)
        fault = self._fault(rows)
        if fault:
            raise InputError(f"{path} {fault}. Replace it, or delete it.")
        return rows

    def _derive(self, url: str, _earlier: Mapping[str, Path]) -> bytes:
        try:
            content = self.download(url).to_csv(index=False).encode()
        except KeyError as error:
            raise ValueError(f"the download lacks a column: {error}") from error
        fault = self._fault(read_csv(io.BytesIO(content)))
        if fault:
            raise ValueError(f"the download {fault}")
        return content

    def _fault(self, rows: pd.DataFrame) -> str | None:
        if self.checksum is None:
            return None
        names = sorted(name for name in rows.columns if re.fullmatch(self.checked, name))
        found = content_checksum(rows[names])
        if found == self.checksum:
            return None
        return f"has the content checksum {found}, but the publisher's rows have {self.checksum}"


def read_csv(file: IO[bytes], separator: str = ",") -> pd.DataFrame:
    """Only R's NA and an empty cell are missing. A comment such as "null" is text."""
    return pd.read_csv(
        file,
        sep=separator,
        keep_default_na=False,
        na_values=["", "NA"],
        encoding_errors="replace",
        low_memory=False,
    )


def get_csv(url: str, separator: str = ",") -> pd.DataFrame:
    return read_csv(io.BytesIO(get(url)), separator)


def check_columns(rows: pd.DataFrame, names: list[str], path: Path) -> None:
    for name in names:
        if name not in rows.columns:
            raise InputError(f"{path} has no column {name!r}. {suggest(name, rows.columns)}")


def zero_or_one(column: pd.Series, path: Path) -> pd.Series:
    """Return it as booleans."""
    numbers = pd.to_numeric(column, errors="coerce")
    is_other = ~numbers.isin([0, 1])
    if is_other.any():
        row = int(is_other.to_numpy().argmax()) + 1
        raise InputError(f"Row {row} of {path} has neither 0 nor 1 under {column.name!r}.")
    return numbers == 1

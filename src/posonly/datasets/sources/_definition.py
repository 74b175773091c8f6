"""What a source's entry in the config must be able to say."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from posonly._utils import InputError
from posonly.datasets import Source
from posonly.files import open_bytes


@dataclass(frozen=True)
class Published:
    """A file that is looked for under `name`, and otherwise fetched."""

    name: str
    url: str
    member: str | None = None  # within the archive at `url`
    sha256: str | None = None  # after gunzip; only where the publisher's bytes are known
    derive: Callable[[str, dict[str, Path]], bytes] | None = None  # from `url` and earlier files

    def verify(self, path: Path) -> None:
        if self.sha256 is None:
            return
        with open_bytes(path) as file:
            found = hashlib.sha256(file.read()).hexdigest()
        if found != self.sha256:
            raise InputError(
                f"{path} has the SHA-256 checksum {found}, but the publisher's file has "
                f"{self.sha256}. Replace it from {self.url}, or delete it."
            )


class Definition(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    file_fields: ClassVar[set[str]] = set()  # their content identifies a source, not their text

    def files(self) -> dict[str, Published | Path]:
        return {}

    @abstractmethod
    def load(self, paths: dict[str, Path]) -> Source: ...


def check_counts(path: Path, positive: np.ndarray, n_rows: int, n_positive: int) -> None:
    if (len(positive), positive.sum()) != (n_rows, n_positive):
        raise InputError(
            f"{path} has {len(positive):,} rows, {positive.sum():,} of them positive; the "
            f"publisher's has {n_rows:,} and {n_positive:,}. Replace it, or delete it."
        )

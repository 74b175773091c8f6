"""An archive's layout, and its list of the tables that a rebuild should give."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from posonly._utils.errors import InputError
from posonly._utils.io import from_json

FORMAT_VERSION = 1
FILE = "archive.json"
RESULTS = "results"
WORKSPACE = "workspace"  # a rebuild writes within this, and so never over the archived results


@dataclass(frozen=True)
class ArchivedStudy:
    tables: list[str]  # by their paths in its folder
    timed: list[str]  # those of them that show running times
    task: Any  # of the job that wrote them, as plain values
    facts: Any  # likewise, by source


@dataclass(frozen=True)
class Manifest:
    studies: dict[str, ArchivedStudy]
    format_version: int = FORMAT_VERSION

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / FILE).is_file():
            raise InputError(f"There is no {FILE} here. Run this in the folder of an archive.")
        values = from_json((folder / FILE).read_text(encoding="utf-8"))
        if values["format_version"] > FORMAT_VERSION:
            raise InputError("A later posonly wrote this archive. Install the one that is in it.")
        return cls({name: ArchivedStudy(**study) for name, study in values["studies"].items()})

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"

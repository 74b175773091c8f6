"""A job: what a stage is to do, as a JSON file. Its key hashes all that decides the result."""

import json
import sys
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from posonly import __version__

FORMAT_VERSION = 1
_PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "pyarrow")


@dataclass
class Job:
    stage: str
    title: str
    settings: dict[str, Any]
    code: list[str]  # import paths; the first is the stage's function
    fingerprint: str
    key: str
    inputs: dict[str, str]  # path: key of the job that writes it
    output: str = ""
    # Not in the key, since they do not change the result:
    files: dict[str, str] = field(default_factory=dict)
    cached_copy: str | None = None
    seconds: float = 60
    requested: int = 0

    @classmethod
    def read(cls, path: str | Path) -> Self:
        return cls(**json.loads(Path(path).read_text(encoding="utf-8")))

    def text(self) -> str:
        return json.dumps(asdict(self), indent=1, default=str)

    @property
    def folder(self) -> Path:
        return Path(self.output).parent

    @property
    def receipt(self) -> Path:
        """For outputs with fixed names: which job wrote which files."""
        return self.folder / ".jobs" / f"{self.stage}.done"

    def input(self, number: int) -> tuple[str, str]:
        return list(self.inputs.items())[number]

    def provenance(self) -> dict[str, Any]:
        packages = {name: metadata.version(name) for name in _PACKAGES}
        return {
            "format_version": FORMAT_VERSION,
            "stage": self.stage,
            "key": self.key,
            "config": self.settings,
            "code_fingerprint": self.fingerprint,
            "packages": {"python": sys.version.split()[0], "posonly": __version__, **packages},
        }

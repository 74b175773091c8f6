"""The note, inside every stored file, of how it was made."""

import sys
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

from posonly import __version__
from posonly.study.cache._job import Job

FORMAT_VERSION = 1
_PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "pyarrow")


@dataclass(frozen=True)
class Provenance:
    format_version: int
    stage: str
    key: str
    config: Any  # the job's task
    code_fingerprint: str
    packages: dict[str, str]
    methods: dict[str, Any] = field(default_factory=dict)  # of scores: how each was trained


def provenance_of(job: Job, code_fingerprint: str) -> Provenance:
    packages = {"python": sys.version.split()[0], "posonly": __version__}
    packages |= {name: metadata.version(name) for name in _PACKAGES}
    return Provenance(FORMAT_VERSION, job.stage, job.key, job.task, code_fingerprint, packages)

"""The note, inside every stored file, of how it was made."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from posonly import __version__
from posonly.study.cache._job import Job
from posonly.study.cache._packages import versions_of

FORMAT_VERSION = 1
_ALWAYS_LISTED = ("numpy", "scipy", "pandas", "sklearn", "numba", "pyarrow")


@dataclass(frozen=True)
class Provenance:
    format_version: int
    stage: str
    key: str
    config: Any  # the job's task
    code_fingerprint: str
    packages: dict[str, str]
    methods: dict[str, Any] = field(default_factory=dict)  # of scores: how each was trained


def provenance_of(job: Job, code_fingerprint: str, libraries: Iterable[str]) -> Provenance:
    packages = {"python": sys.version.split()[0], "posonly": __version__}
    packages |= versions_of({*_ALWAYS_LISTED, *libraries})
    return Provenance(FORMAT_VERSION, job.stage, job.key, job.task, code_fingerprint, packages)

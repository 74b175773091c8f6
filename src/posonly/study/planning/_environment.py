"""The Python in which jobs run."""

import shlex
import sys
from pathlib import Path

from posonly.study.cache.watcher import PACKAGE
from posonly.study.config import shipped_folder

_CONDA_FILE = "envs/environment.yaml"
_STAGES = "-P -m posonly.study.stages"


def conda_file(workspace: Path) -> Path:
    """A workspace may have its own, with further packages."""
    own = workspace / _CONDA_FILE
    return own.absolute() if own.is_file() else shipped_folder() / _CONDA_FILE


def stage_command(in_conda: bool) -> str:
    if not in_conda:
        return f"{shlex.quote(sys.executable)} {_STAGES}"
    # The environment has the libraries, and a link lends it this posonly and nothing beside it.
    link = Path(".snakemake/posonly-path/posonly").absolute()
    if link.resolve() != PACKAGE.resolve():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(PACKAGE)
    return f"PYTHONPATH={shlex.quote(str(link.parent))} python {_STAGES}"

"""A workspace holds what is the user's to edit, and a schema for their editor.

The rules come with posonly.
"""

import shutil
import sys
from pathlib import Path

from posonly._utils.errors import InputError
from posonly._utils.io import atomic

WORKSPACE_VERSION = 2
SCHEMA_FILE = "config.schema.json"
SCHEMA_TITLE = "A config of posonly"
WORKSPACE_FILES = (
    "Snakefile",
    "config.yaml",
    SCHEMA_FILE,
    "profiles/default/config.yaml",
    "profiles/slurm/config.yaml",
)


def workflow_rules(*, workspace_version: int) -> str:
    """Return the path of the installed Snakemake rules, for a Snakefile to `include`.

    Parameters
    ----------
    workspace_version : int
        The format of the workspace, as `posonly init` wrote it into the Snakefile.
    """
    _check_platform()
    if workspace_version > WORKSPACE_VERSION:
        raise InputError("This workspace was made by a later posonly; install that.")
    return str(shipped_folder() / "workflow" / "posonly.smk")


def init_workspace(folder: Path) -> None:
    _check_platform()
    for name in WORKSPACE_FILES:
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists already; choose a new or empty folder.")
    for name in WORKSPACE_FILES:
        install_file(name, folder)


def install_file(name: str, folder: Path) -> None:
    with atomic(folder / name) as scratch:
        shutil.copyfile(shipped_folder() / name, scratch)


def shipped_folder() -> Path:
    """Return the folder that holds the Snakefile, workflow/, studies/, profiles/ and envs/."""
    package = Path(__file__).parent
    in_wheel = package / "_shipped"
    return in_wheel if in_wheel.is_dir() else package.parents[1]


def _check_platform() -> None:
    if sys.platform == "win32":
        raise InputError(
            "Studies need Linux or macOS, since their jobs fork. On Windows, use WSL. "
            "The library and `posonly rank` need no WSL."
        )

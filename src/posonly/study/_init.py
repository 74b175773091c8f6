"""`posonly init`: copy the workflow into a folder of one's own."""

import shutil
from pathlib import Path

from posonly._utils import InputError

_PARTS = ("Snakefile", "config.yaml", "envs/environment.yaml", "profiles", "workflow")


def init_workspace(folder: Path) -> None:
    package = Path(__file__).parents[1]
    origin = package / "_workspace"
    if not origin.is_dir():  # installed in place, from a checkout
        origin = package.parents[1]
    for part in _PARTS:
        if (folder / part).exists():
            raise InputError(f"{folder / part} exists already; choose a new or empty folder.")
    for part in _PARTS:
        (folder / part).parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if (origin / part).is_dir() else shutil.copyfile
        copy(origin / part, folder / part)

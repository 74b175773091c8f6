"""The built-in kinds of source. A kind is the name of its module."""

import pkgutil
from pathlib import Path


def kinds() -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    return sorted(module.name for module in modules if not module.name.startswith("_"))


def loader_path(kind: str) -> str:
    return f"{__package__}.{kind}:load"

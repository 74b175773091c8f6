"""A hook for MkDocs: two pages of the site are made from the code, so they cannot go stale."""

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import posonly
from posonly.catalogue import read_catalogue


def _reference() -> str:
    lines = ["# Classes and functions", "", "Import each of these from `posonly`.", ""]
    for name in sorted(posonly.__all__):
        lines += [f"::: {getattr(posonly, name).__module__}.{name}", ""]
    return "\n".join(lines)


def _catalogue() -> str:
    lines = ["# Method ids", "", "For studies, `posonly rank --method` and `make_method`.", ""]
    lines += ["| id | estimator |", "| --- | --- |"]
    for name, entry in read_catalogue().items():
        estimator = entry["class"].partition(":")[2] + "()"  # a deep one may lack torch here
        if entry.get("params"):
            estimator = " ".join(repr(posonly.make_method(name)).split())
        lines.append(f"| `{name}` | `{estimator}` |")
    return "\n".join(lines)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    files.append(File.generated(config, "reference/classes.md", content=_reference()))
    files.append(File.generated(config, "reference/method-ids.md", content=_catalogue()))
    return files

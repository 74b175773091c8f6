"""The task of the source stage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SourceTask:
    call: str  # the import path of its `load`
    params: dict[str, object]  # without the files: their content counts, and their names do not
    own_files: list[str]  # the parameters that name a user's file

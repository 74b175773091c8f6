"""Show the watcher which parquet files are read. pyarrow, and so pandas, opens them in C++."""

import os
import sys
from functools import wraps


def announce_parquet_opens() -> None:
    import pyarrow.parquet as pq

    _announce_before_init(pq.ParquetFile, "source")
    _announce_before_init(pq.ParquetDataset, "path_or_paths")  # `read_table` makes one


def _announce_before_init(reader: type, first_parameter: str) -> None:
    initialise = vars(reader)["__init__"]

    @wraps(initialise)
    def announcing(self: object, *arguments: object, **options: object) -> None:
        _announce(arguments[0] if arguments else options.get(first_parameter))
        initialise(self, *arguments, **options)

    reader.__init__ = announcing  # type: ignore[misc]


def _announce(source: object) -> None:
    if isinstance(source, list):
        for item in source:
            _announce(item)
    elif isinstance(source, str | os.PathLike):
        sys.audit("open", source, "r", os.O_RDONLY)
        for folder, _, names in os.walk(os.fsdecode(source)):  # the watcher sees these listings
            _announce([f"{folder}/{name}" for name in names])

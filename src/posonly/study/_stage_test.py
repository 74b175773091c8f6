"""Stage: summary.parquet and tests.parquet, for the study and for each comparison."""

from pathlib import Path

from pydantic import TypeAdapter

from posonly.study._job import Job
from posonly.study._storage import read_table, write_table
from posonly.study.statistics import Analysis, analyse


def run(job: Job) -> list[Path]:
    path, key = job.input(0)
    read_table(path, key, columns=[])
    frames = analyse(Path(path), TypeAdapter(Analysis).validate_python(job.settings))
    for name, frame in frames.items():
        write_table(job.folder / name, frame, job)
    return [job.folder / name for name in frames]

"""Stage: check a source's files and store its rows."""

from pathlib import Path

from posonly._utils import InputError
from posonly.datasets import Source
from posonly.datasets.sources import Loader
from posonly.study._hashing import file_digest
from posonly.study._job import Job
from posonly.study._storage import write_source


def load_source(job: Job) -> Source:
    if problem := job.settings.get("unavailable"):
        raise InputError(problem)
    paths = {role: Path(path) for role, path in job.files.items()}
    for role, path in paths.items():
        if not path.is_file() or file_digest(path) != job.settings["sha256"][role]:
            raise InputError(f"{path} changed after this run began. Run again.")
    return Loader(job.code[1]).load(job.settings["options"] | _own_files(job), paths)


def _own_files(job: Job) -> dict[str, str]:
    return {role: job.files[role] for role in job.settings["own_files"]}


def run(job: Job) -> None:
    write_source(job, load_source(job))

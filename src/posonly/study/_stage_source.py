"""Stage: check a source's files and store its rows."""

from pathlib import Path

from posonly._utils import InputError, load
from posonly.datasets import Source
from posonly.datasets.sources import Published
from posonly.study._hashing import file_digest
from posonly.study._job import Job
from posonly.study._storage import write_source


def load_source(job: Job) -> Source:
    if problem := job.settings.get("unavailable"):
        raise InputError(problem)
    definition = load(job.code[1])(**job.settings["options"], **_own_files(job))
    paths = {role: Path(path) for role, path in job.files.items()}
    try:
        for role, file in definition.files().items():
            if file_digest(paths[role]) != job.settings["sha256"][role]:
                raise InputError(f"{paths[role]} changed after this run began. Run again.")
            if isinstance(file, Published):
                file.verify(paths[role])
        return definition.load(paths)
    except InputError:
        raise
    except Exception as error:
        names = " or ".join(job.files.values())
        raise InputError(f"Cannot read {names}: {type(error).__name__}: {error}") from error


def _own_files(job: Job) -> dict[str, str]:
    return {role: job.files[role] for role in job.settings["own_files"]}


def run(job: Job) -> None:
    write_source(job, load_source(job))

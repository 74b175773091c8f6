"""The note in a study's folder of its latest run: the config as it was given, and the jobs."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from json import detect_encoding
from pathlib import Path
from typing import Any, Self

from posonly._utils.errors import InputError
from posonly._utils.io import from_json, to_json, write_text
from posonly.study.cache.jobs import Job, Stored

_FILE = ".jobs/last-run.json"
_FORMAT_VERSION = 1


def config_text(file: Path, errors: str = "strict") -> str:
    """YAML tells UTF-8 from UTF-16 by the same rule as JSON."""
    return file.read_text(detect_encoding(file.read_bytes()), errors)


@dataclass(frozen=True)
class GivenConfig:
    """What the user gave, before it was laid over what comes with posonly."""

    file: str | None = None  # config.yaml, if there is one
    override_files: list[str] = field(default_factory=list)  # those of --configfile
    texts: dict[str, str] = field(default_factory=dict)  # of all these files
    overrides: dict[str, Any] = field(default_factory=dict)  # of those and --config, merged

    @classmethod
    def of(cls, file: Path | None, overrides: dict[str, Any], override_files: list[Path]) -> Self:
        files = [file, *override_files] if file else override_files
        texts = {str(path): config_text(path, errors="replace") for path in files}
        return cls(str(file) if file else None, list(map(str, override_files)), texts, overrides)


@dataclass(frozen=True)
class LastRun:
    """It may have failed, or not have got to every job."""

    study: str
    workspace: str  # the working directory, relative to the study's folder
    stages: str  # the folder of all jobs, as the jobs name it
    jobs: dict[str, str]  # by stage, the folders of those whose files are published
    config: GivenConfig
    format_version: int = _FORMAT_VERSION

    @classmethod
    def of(cls, folder: Path, jobs: dict[str, Job], config: GivenConfig) -> Self:
        workspace = os.path.relpath(Path.cwd(), folder.resolve())
        folders = {stage: str(job.folder) for stage, job in jobs.items()}
        return cls(folder.name, workspace, str(folder.with_name("stages")), folders, config)

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """Return None unless the study's folder has a note that this release reads."""
        try:
            values = from_json((folder / _FILE).read_text(encoding="utf-8"))
            run = cls(**values | {"config": GivenConfig(**values["config"])})
        except (OSError, ValueError, TypeError, KeyError):
            return None
        return run if run.format_version <= _FORMAT_VERSION else None

    @classmethod
    def read(cls, folder: Path) -> Self:
        run = cls.find(folder)
        if run is not None:
            return run
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}. Name a study's, such as results/demo.")
        studies = [str(inner) for inner in sorted(folder.iterdir()) if (inner / _FILE).is_file()]
        if studies:
            raise InputError(f"{folder} holds several studies. Name one, such as {studies[0]}.")
        raise InputError(f"{folder} does not say how it was made. Run its study again.")

    def save(self, folder: Path) -> None:
        text = to_json(self)
        with suppress(OSError):
            if (folder / _FILE).read_text(encoding="utf-8") == text:
                return  # so that a finished study may be read-only
        write_text(folder / _FILE, text)

    def workspace_of(self, folder: Path) -> Path:
        return (folder.resolve() / self.workspace).resolve()

    def job(self, folder: Path, path: str | Path) -> Job:
        """Read the job whose folder is named so. Its paths then hold from any directory."""
        stages = folder.resolve().parent / "stages"

        def moved(name: str | Path) -> Path:
            if Path(name).is_relative_to(stages):
                return Path(name)
            return stages / Path(name).relative_to(self.stages)

        job = Job.find(moved(path))
        if job is None:
            raise InputError(f"{moved(path)} is gone or damaged. Run the study {self.study} again.")
        inputs = {
            role: [Stored(moved(one.path), one.key) for one in stored]
            for role, stored in job.inputs.items()
        }
        return replace(job, inputs=inputs)

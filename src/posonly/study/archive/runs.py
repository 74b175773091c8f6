"""Find a study's latest run, and make sure that its results are those of the files at hand."""

from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from posonly._utils.errors import InputError, first_few, suggest
from posonly._utils.io import file_digest
from posonly.study.archive.settings import Layers, studies_of
from posonly.study.cache.fingerprints import PresentFiles, is_manifest, is_posonlys
from posonly.study.cache.jobs import Job, Record
from posonly.study.cache.last_run import LastRun
from posonly.study.config.documents import read_document
from posonly.study.config.schema import Config
from posonly.study.planning.planner import Planner

_USUAL_RESULTS = Config.model_fields["results"].default
_AGAIN = "Run it again."


@dataclass(frozen=True)
class FinishedRun:
    """A study or collection. Relative paths in it start at the workspace."""

    name: str
    folder: Path
    last_run: LastRun
    layers: Layers
    config: Config
    published: dict[str, dict[str, Job]]  # by study, a collection's too, and stage
    records: list[tuple[Job, Record]]  # of those jobs, and of all that they build on

    def is_made_by(self, layers: Layers) -> bool:
        """Would that config run the very same jobs?"""
        try:
            planner = _planner(layers.config(), self.folder, self.config)
            plans = {study: planner.plan(study) for study in self.published}
        except InputError:
            return False
        return _folders(plans) == _folders(self.published)


def files_of(job: Job) -> dict[str, str]:
    """Return the SHA-256 of each file that a job publishes, by its path in the study's folder."""
    written = Record.finished(job.folder).written
    return {name.partition("/")[2]: sha256 for name, sha256 in written.items()}


def find_folder(study: str) -> Path:
    """A name is looked up in the results of the workspace in the working directory."""
    own = Path("config.yaml")
    settings = read_document(own).settings if own.is_file() else {}
    results = Path(str(settings.get("results", _USUAL_RESULTS)))
    for folder in (Path(study), results / study):
        if LastRun.find(folder):
            return folder.resolve()
    for folder in (results / study, Path(study)):
        if folder.is_dir():
            LastRun.read(folder)  # it says what is wrong
    known = [folder.name for folder in sorted(results.glob("*")) if LastRun.find(folder)]
    hint = suggest(study, known) if known else "Run it first, or name its folder."
    raise InputError(f"{results}/ holds no study {study!r}. {hint}")


def workspace_of(folders: list[Path]) -> Path:
    workspaces = {LastRun.read(folder).workspace_of(folder) for folder in folders}
    if len(workspaces) > 1:
        raise InputError("These studies were run in different workspaces. Archive them apart.")
    return workspaces.pop()


def finished_run(folder: Path) -> FinishedRun:
    """Plan the study as Snakemake would, and refuse it if anything is left to do."""
    last_run = LastRun.read(folder)
    name = last_run.study
    if folder.name != name:
        raise InputError(f"{folder} was renamed. Call it {name} again.")
    layers = Layers.given(last_run.config)
    try:
        with chdir(last_run.workspace_of(folder)):
            config = layers.config()
            studies = studies_of(name, config)
            for study in studies:
                _check_records(folder.with_name(study))
            planner = _planner(config, folder, config)
            published = {study: planner.plan(study) for study in studies}
            for study, jobs in published.items():
                _check_plan(folder.with_name(study), jobs, planner)
    except (InputError, FileNotFoundError) as error:
        raise InputError(f"Cannot archive {name}. {error}") from error
    records = [(job, Record.finished(job.folder)) for job in planner.versions.jobs.values()]
    return FinishedRun(name, folder, last_run, layers, config, published, records)


def _planner(config: Config, folder: Path, original: Config) -> Planner:
    """The results may have been moved since, and a failed fit is a result too."""
    changes = {"results": str(folder.parent), "cache": None, "retry_failed": False}
    changes |= {"templates": original.templates, "downloads": original.downloads}
    return Planner(config.model_copy(update=changes), is_forced=lambda job: False)


def _folders(plans: dict[str, dict[str, Job]]) -> list[Path]:
    return [job.folder for jobs in plans.values() for job in jobs.values()]


def _check_records(folder: Path) -> None:
    """The planner would notice these too, but could not name the cause."""
    ran = list(_jobs_behind(LastRun.read(folder), folder))
    unfinished = [job.title for job, record in ran if record is None]
    if unfinished:
        raise InputError(f"Its last run did not finish, and has yet to {unfinished[-1]}. {_AGAIN}")
    present = PresentFiles()
    changed = [name for job, then in ran if then for name in _changed_inputs(job, then, present)]
    if changed:
        names = first_few(dict.fromkeys(changed))
        raise InputError(f"Changed since its last run: {names}. {_AGAIN}")


def _check_plan(folder: Path, planned: dict[str, Job], planner: Planner) -> None:
    to_do = [job for job in planner.versions.jobs.values() if not planner.versions.record(job)]
    if to_do:
        raise InputError(
            f"It would have to {to_do[0].title} anew, as after a change to a template, to posonly "
            f"or to a package that its config names. {_AGAIN}"
        )
    edited = [name for job in planned.values() for name in _edited_files(job, folder)]
    ran = [Path(path).name for path in LastRun.read(folder).jobs.values()]
    if edited and ran != [job.folder.name for job in planned.values()]:
        raise InputError(f"{folder.name}/ holds the results of another run. {_AGAIN}")
    if edited:
        raise InputError(
            f"These files in {folder.name}/ are missing, or not as its jobs wrote them: "
            f"{first_few(edited)}. Keep your edits elsewhere, and run it again to restore them."
        )


def _jobs_behind(last_run: LastRun, folder: Path) -> Iterator[tuple[Job, Record | None]]:
    """Each job comes before its inputs."""
    waiting: list[str | Path] = list(reversed(last_run.jobs.values()))
    seen = set()
    for path in waiting:
        job = last_run.job(folder, path)
        if job.folder not in seen:
            seen.add(job.folder)
            waiting += dict.fromkeys(stored.path.parent for stored in job.all_inputs())
            yield job, Record.read(job.folder)


def _changed_inputs(job: Job, record: Record, present: PresentFiles) -> Iterator[str]:
    for role, file in job.data_files.items():
        is_own = isinstance(job.task, dict) and role in job.task["own_files"]
        now = file_digest(file.path) if file.path.is_file() else None
        if (now or is_own) and now != record.data_files.get(role):
            yield str(file.path)
    for name, fingerprint in record.reads.items():
        if present.match({name: fingerprint}):
            continue
        if is_posonlys(name):
            yield "posonly itself"
        else:
            yield f"the package {Path(name).parent.stem}" if is_manifest(name) else name


def _edited_files(job: Job, folder: Path) -> Iterator[str]:
    for name, sha256 in files_of(job).items():
        if not (folder / name).is_file() or file_digest(folder / name) != sha256:
            yield name

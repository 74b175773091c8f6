"""Write a paper's supplement: a zip with its studies' results, and all that rebuilds them."""

import hashlib
import os
import platform
import re
import shlex
from collections.abc import Collection, Iterator
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from posonly._utils.errors import InputError, first_few, suggest
from posonly._utils.io import atomic
from posonly.study.archive import environment, manifest, runs
from posonly.study.archive.environment import Environment
from posonly.study.archive.manifest import ArchivedStudy, Manifest
from posonly.study.archive.own_files import DataFile, OwnFiles
from posonly.study.archive.privacy import Screen, machine_folders
from posonly.study.archive.results import PREDICTIONS_FILE, Cleaner
from posonly.study.archive.runs import FinishedRun
from posonly.study.archive.settings import Layers, as_yaml, merged
from posonly.study.cache.last_run import config_text
from posonly.study.config.expand import grids_of, methods_of, parameters_of
from posonly.study.planning.outputs import own_templates
from posonly.study.report.table_layout import plan_tables
from posonly.study.report.view import PresentTask
from posonly.study.stages.tasks import SourceTask
from posonly.workspace import shipped_folder

_CONDA_FILE = "envs/environment.yaml"
_CONDA_PREFIX = re.compile(rb"^prefix:.*\n?", re.MULTILINE)  # `conda env export` adds it


@dataclass(frozen=True)
class Request:
    studies: list[str]  # names or folders
    output: Path | None = None
    overwrite: bool = False
    data: bool = False
    include: Collection[Path] = ()  # data files that go in even without `data`
    allow: Collection[str] = ()


def write_archive(request: Request) -> list[str]:
    """Return the lines to print."""
    folders = list(dict.fromkeys(map(runs.find_folder, request.studies)))
    name = f"{folders[0].name}-archive"
    output = request.output or Path(f"{name}.zip")
    _check_output(output, request.overwrite)
    included = [path.resolve() for path in request.include]
    workspace = runs.workspace_of(folders)
    finished = _distinct([runs.finished_run(folder) for folder in folders])
    with chdir(workspace):
        supplement = _Supplement(finished, request, included)
    with atomic(output) as scratch:
        files = {f"{name}/{path}": content for path, content in supplement.files.items()}
        environment.write_zip(scratch, files)
    size = f"{len(files)} files, {output.stat().st_size / 1e6:.1f} MB"
    return [f"Wrote {output}: {size}.", *supplement.notes]


def _check_output(output: Path, overwrite: bool) -> None:
    if output.suffix.lower() != ".zip" or output.is_dir():
        raise InputError(f"The archive is a zip file, so {output} cannot be its name.")
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists already. Choose another --output, or add --overwrite.")


def _distinct(finished: list[FinishedRun]) -> list[FinishedRun]:
    """A collection brings its studies along."""
    members = [run.folder.with_name(s) for run in finished for s in run.published if s != run.name]
    kept = [run for run in finished if run.folder not in members]
    folders = {run.folder.with_name(study) for run in kept for study in run.published}
    names = [folder.name for folder in folders]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two of the studies are called {name}. Archive them apart.")
    return kept


@dataclass
class _Contents:
    files: dict[str, bytes] = field(default_factory=dict)
    # For a file that is made of the author's, the name and text of each of those.
    origins: dict[str, dict[str, str]] = field(default_factory=dict)

    def add(self, name: str, content: bytes | str, origins: dict[str, str] | None = None) -> None:
        encoded = content.encode() if isinstance(content, str) else content
        if self.files.setdefault(name, encoded) != encoded:
            raise InputError(
                f"Two different files would be the archive's {name}. If one is yours, rename it "
                "and run the study again. Otherwise archive the studies apart."
            )
        self.origins[name] = origins or {}

    def add_to_workspace(
        self, name: str, content: bytes | str, origins: dict[str, str] | None = None
    ) -> None:
        self.add(f"{manifest.WORKSPACE}/{name}", content, origins)

    def add_own(self, name: str, path: Path, content: bytes) -> None:
        self.add_to_workspace(name, content, {_shown(path): content.decode(errors="replace")})


class _Supplement:
    """The archive's files, by their paths in it. The working directory must be the workspace."""

    def __init__(self, finished: list[FinishedRun], request: Request, included: list[Path]) -> None:
        self._runs = finished
        self._contents = _Contents()
        self.files = self._contents.files
        layers = _pruned_layers(finished)
        self._own = OwnFiles(finished, [text for one in layers.values() for text in one.texts()])
        self._packed = _data_to_pack(self._own.data, request.data, included)
        recorded = environment.recorded_versions(finished)
        self._environment = Environment.of(recorded, self._own.imported)
        self._with_data = request.data
        self._wheel, wheel = environment.posonly_wheel()
        screen = Screen(self._private_folders(), request.allow)

        self._add_configs(layers)
        self._add_own_files()
        studies = self._add_results(Cleaner(self._moved_paths(), screen, request.data))
        self._contents.add(self._wheel, wheel)
        self._contents.add("requirements.txt", self._environment.requirements)
        self._contents.add(manifest.FILE, Manifest(studies).as_json())
        self._contents.add("README.md", self._readme(studies))
        screen.check(self.files, self._contents.origins)
        self.notes = list(self._notes())

    def _private_folders(self) -> list[Path]:
        folders = [*machine_folders(), *self._own.folders]
        for run in self._runs:
            named = [run.config.downloads, run.config.templates, run.config.cache]
            folders += [run.folder.parent, *(Path(name).absolute() for name in named if name)]
        return folders

    def _moved_paths(self) -> dict[str, str]:
        moved = {
            f"{folder}/": "" if place == "." else f"{place}/"
            for folder, place in self._own.folders.items()
        }
        return moved | self._own.moved

    def _add_configs(self, layers: dict[str, Layers]) -> None:
        add = self._contents.add_to_workspace
        add("Snakefile", environment.SNAKEFILE)
        add(environment.PROFILE, (shipped_folder() / environment.PROFILE).read_bytes())
        moved = self._own.moved
        written: dict[str, str] = {}
        for run in self._runs:
            _check_names(run, moved)
            texts = run.last_run.config.texts
            written |= {_shown(Path(name)): text for name, text in texts.items()}
            relocated = layers[run.name].with_texts(lambda text: moved.get(text, text))
            add("config.yaml", as_yaml(relocated.own), written)
            add(_config_file(run), as_yaml(relocated.overrides), written)
            for name, text in own_templates(Path(run.config.templates)).items():
                origin = Path(run.config.templates, name)
                self._contents.add_own(f"templates/{name}", origin, text.encode())

    def _add_own_files(self) -> None:
        code = dict(self._own.code)
        conda_files = set(self._own.conda_files)
        if any(map(_uses_conda, self._runs)) and Path(_CONDA_FILE).is_file():
            code[_CONDA_FILE] = Path(_CONDA_FILE).absolute()
            conda_files.add(code[_CONDA_FILE])
        for place, path in code.items():
            content = path.read_bytes()
            if path in conda_files:
                content = _CONDA_PREFIX.sub(b"", content)
            self._contents.add_own(place, path, content)
        for file in self._packed:
            content = file.path.read_bytes()
            if hashlib.sha256(content).hexdigest() != file.sha256:
                raise InputError(f"{_shown(file.path)} changed while it was being archived.")
            self._contents.add_own(str(file.place), file.path, content)

    def _add_results(self, cleaner: Cleaner) -> dict[str, ArchivedStudy]:
        studies = {}
        for run in self._runs:
            for study, jobs in run.published.items():
                for name, content in cleaner.files(run, study).items():
                    self._contents.add(f"{manifest.RESULTS}/{study}/{name}", content)
                if (job := jobs.get("tables")) and isinstance(job.task, PresentTask):
                    plans = plan_tables(job.task.view, job.task.analysis)
                    timed = [plan.path for plan in plans if plan.kind == "costs"]
                    tables = sorted(runs.files_of(job))
                    studies[study] = ArchivedStudy(tables, timed, **cleaner.tables_task(job))
        return studies

    def _readme(self, studies: dict[str, ArchivedStudy]) -> str:
        templates = jinja2.Environment(
            undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
        )
        template = Path(__file__).with_name("readme.md.jinja").read_text(encoding="utf-8")
        own = self._own
        places = {path: place for place, path in own.code.items()}
        return templates.from_string(template).render(
            names=[run.name for run in self._runs],
            format_version=manifest.FORMAT_VERSION,
            environment=self._environment,
            system=f"{platform.system()} on {platform.machine()}",
            wheel=self._wheel,
            commands=[self._command(run) for run in self._runs],
            has_tables=bool(studies),
            to_supply=[file for file in self._withheld() if file.place],
            elsewhere=[file for file in own.data if not file.place],
            places=places,
            published=sorted(set(_published_files(self._runs))),
            credentials=sorted({path.name for path in own.credentials}),
            uses_conda=any(map(_uses_conda, self._runs)),
            conda_names=sorted(set(_conda_names(self._runs))),
            lacks_predictions=self._lacks_predictions(),
        )

    def _command(self, run: FinishedRun) -> str:
        words = ["snakemake", run.name, "--configfile", _config_file(run)]
        if _uses_conda(run):
            words += ["--sdm", "conda"]
        path = os.pathsep.join(self._own.python_path)
        command = shlex.join(words)
        return f"PYTHONPATH={shlex.quote(path)} {command}" if path else command

    def _withheld(self) -> list[DataFile]:
        return [file for file in self._own.data if file not in self._packed]

    def _lacks_predictions(self) -> bool:
        jobs = [job for run in self._runs for one in run.published.values() for job in one.values()]
        return not self._with_data and any(PREDICTIONS_FILE in runs.files_of(job) for job in jobs)

    def _notes(self) -> Iterator[str]:
        withheld = [_shown(file.path) for file in self._withheld() if file.place]
        if self._lacks_predictions():
            withheld.append(PREDICTIONS_FILE)
        if withheld:
            yield f"Left out as data, which --data adds: {first_few(withheld)}."
        if elsewhere := [_shown(file.path) for file in self._own.data if not file.place]:
            yield f"Left out, as read from outside the workspace: {first_few(elsewhere)}."
        if self._own.credentials:
            yield f"Left out as credentials: {first_few(map(_shown, self._own.credentials))}."
        if unlisted := [one.name for one in self._environment.unlisted if not one.is_editable]:
            yield f"Installed from a folder or URL, so readers must ask you: {first_few(unlisted)}."
        if others := self._environment.others:
            yield f"The jobs ran with several versions of {first_few(others)}; see the README."
        if edited := list(dict.fromkeys(_edited_configs(self._runs))):
            yield f"Edited since the run, and archived as it was then: {first_few(edited)}."


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _config_file(run: FinishedRun) -> str:
    return f"config/{run.name}.yaml"


def _pruned_layers(finished: list[FinishedRun]) -> dict[str, Layers]:
    """The studies share one config.yaml, and each has its own overrides."""
    pruned = {run.name: run.layers.pruned(run.name, run.config) for run in finished}
    own = merged([layers.own for layers in pruned.values()])
    shared = {name: Layers(own, layers.overrides) for name, layers in pruned.items()}
    for run in finished:
        if not run.is_made_by(shared[run.name]):
            if not run.is_made_by(pruned[run.name]):
                raise InputError(
                    f"Cannot archive {run.name}: its jobs depend on entries of the config that "
                    "it does not name. Delete the unused ones, and run it again."
                )
            raise InputError(
                f"No config.yaml gives both {run.name} and the other studies as they were run. "
                "Run them all with the present one, or archive them apart."
            )
    return shared


def _check_names(run: FinishedRun, moved: Collection[str]) -> None:
    """A path that names a cell or a method is in every table, and seeds may derive from it."""
    config = run.config
    names: list[object] = []
    for study in (study for study in run.published if study in config.studies):
        cells = [cell for grid in grids_of(study, config) for cell in grid.cells]
        columns = parameters_of(methods_of(study, config), config).values()
        names += [value for axes in (*(c.axes for c in cells), *columns) for value in axes.values()]
    for text in moved:
        if text in names:
            raise InputError(
                f"Cannot archive {run.name}: its results name a cell or a method by the path "
                f"{text}. Put that file within the workspace, name it by a relative path, and "
                "run the study again. For a labelling rule, a `name` is enough."
            )


def _data_to_pack(data: list[DataFile], wants_all: bool, included: list[Path]) -> list[DataFile]:
    known = [file.path.resolve() for file in data]
    for path in included:
        if path not in known:
            hint = suggest(path, known) if known else "They read none."
            raise InputError(f"--include: {path} is no data file of these studies. {hint}")
    # One that the author's code does not name is a library's, which will fetch it again.
    wanted = [file for file in data if wants_all and (file.place or file.named_at)]
    wanted += [file for file in data if file.path.resolve() in included and file not in wanted]
    for file in wanted:
        if file.place is None:
            code, line = file.named_at or (None, None)
            reader = f"{_shown(code)}, line {line}," if code else "a library"
            raise InputError(
                f"Cannot put {file.path} where a rebuild would find it, since {reader} looks for "
                "it outside the workspace. Move it there, or give its path as a parameter, and "
                "run the study again."
            )
    return wanted


def _uses_conda(run: FinishedRun) -> bool:
    return any(job.resources.conda for job, _ in run.records)


def _conda_names(finished: list[FinishedRun]) -> Iterator[str]:
    """Yield the environments that have no file."""
    for job, _ in (pair for run in finished for pair in run.records):
        if job.resources.conda and not Path(job.resources.conda).is_file():
            yield job.resources.conda


def _published_files(finished: list[FinishedRun]) -> Iterator[tuple[str, str, str]]:
    """Yield the source, role and SHA-256 of each file that a rebuild will download."""
    for job, record in (pair for run in finished for pair in run.records):
        if isinstance(job.task, SourceTask):
            for role, sha256 in record.data_files.items():
                if role not in job.task.own_files:
                    yield job.folder.parent.name, role, sha256


def _edited_configs(finished: list[FinishedRun]) -> Iterator[str]:
    for run in finished:
        for name, text in run.last_run.config.texts.items():
            path = Path(name)
            if path.is_file() and config_text(path, errors="replace") != text:
                yield _shown(path)

"""What the rules call: which files a target needs, and the start and end of a run."""

import os
import shlex
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, Protocol, TextIO

from posonly._utils.errors import InputError
from posonly._utils.io import write_text
from posonly.study.cache.jobs import Job
from posonly.study.cache.last_run import GivenConfig, LastRun
from posonly.study.cache.watcher.sitecustomize import PACKAGE
from posonly.study.config.parsing import require
from posonly.study.config.references import PSEUDO_F
from posonly.study.config.schema import Config
from posonly.study.planning import outputs
from posonly.study.planning.console import Console, ConsoleOptions
from posonly.study.planning.edits import save_settings, settings_of
from posonly.study.planning.failures import failed_fits
from posonly.study.planning.gpus import LocalGpus, keep_off_unrequested_gpus
from posonly.study.planning.outputs import Publication
from posonly.study.planning.planner import Planner, batches_of
from posonly.study.planning.progress import Step
from posonly.study.planning.reasons import UNFINISHED_FILE, Reasons
from posonly.study.stages.fork_server import fork_server
from posonly.study.stages.interrupts import IGNORE_CTRL_C, IN_RUN_VARIABLE, interrupted, run_lock
from posonly.workspace import shipped_folder

_CONDA_FILE = "envs/environment.yaml"
_STAGES = "-P -m posonly.study.stages"
_GPU_RULE = "stage_train_gpu"

# Fewer do not repay its start. A training job imports most, and counts twice.
_LEAST_JOBS_FOR_A_SERVER = 5
_UNFINISHED = (
    "The last run of this study has not finished. Any tables, figures and report here are from "
    "an earlier run, and may not match the present config, code or data.\n"
)


class Invocation(Protocol):
    """This call of Snakemake. It can be asked once Snakemake has begun to build its graph."""

    def forced_rules(self) -> Collection[str]: ...

    def forced_files(self) -> Collection[str]: ...

    def force(self, rule: str) -> None: ...

    def stop_alike(self, rule: str, other: str) -> None:
        """Let --until and --omit-from treat `other` as they do `rule`."""

    def limit_gpus(self, default: int) -> int:
        """Limit the resource `gpu`, unless --resources does. Return the limit."""

    def submits_jobs(self) -> bool: ...

    def uses_conda(self) -> bool: ...


class Scheduled(NamedTuple):
    """A job that Snakemake is going to run."""

    rule: str
    name: str | None  # its wildcard `job`


@contextmanager
def _users_code_silenced() -> Iterator[None]:
    """Planning imports it. What it prints then is printed again into its jobs' logs."""
    with redirect_stdout(_sink()), redirect_stderr(_sink()):
        yield


@cache
def _sink() -> TextIO:
    """It stays open, since a module may keep the stream that it found."""
    return Path(os.devnull).open("w", encoding="utf-8")


class Workspace:
    """A study is planned when a rule first asks for it."""

    def __init__(self, config: Config, invocation: Invocation) -> None:
        self.config = config
        self.invocation = invocation
        self._planner = Planner(config, self._is_forced)
        self._versions = self._planner.versions
        self.stages = self._versions.root
        self._plans: dict[str, dict[str, Job]] = {}  # by study and stage
        self.jobs: dict[Path, Job] = {}  # all that are planned, batches too, by folder
        self._batch_of: dict[Path, Job] = {}  # by a member's output
        self.gpus = LocalGpus(invocation.limit_gpus)

    @cached_property
    def publications(self) -> list[Publication]:
        return outputs.all_publications(self.config)

    @property
    def targets(self) -> list[str]:
        return [*self.config.studies, *self.config.collections, PSEUDO_F]

    def outputs(self, target: str) -> list[str]:
        """Return the files of a target's studies. A wrong config is refused here."""
        paths = []
        studies = self._studies(target)
        with _users_code_silenced():
            self._planner.check(studies)
        for study in studies:
            self._plan(study)
            for publication in self._planner.publications(study):
                paths += publication.paths
        return paths

    def published_job(self, publication: Publication) -> Job:
        """Return the job whose files are published so.

        Their names hold no key, so Snakemake cannot see when they are stale, and has to be told.
        """
        job = self._plan(publication.study)[publication.stage]
        if not self._planner.is_published(job, publication.study):
            self.invocation.force(publication.rule)
        return job

    def job(self, stage: str, name: str) -> Job:
        """On a cluster's node it is read from its file, so that nothing is planned again."""
        folder = self.stages / stage / name
        return self.jobs.get(folder) or Job.read(folder)

    def inputs(self, job: Job, role: str) -> list[str]:
        """Where a batch makes an input, the job waits for that batch."""
        paths = []
        for stored in job.inputs[role]:
            batch = self._batch_of.get(stored.path)
            paths.append(str(batch.output if batch else stored.path))
        return list(dict.fromkeys(paths))

    def training_submissions(self) -> list[Job]:
        """Return the training jobs that have yet to run, or the batches that hold them."""
        to_train = self._to_train(self._versions.jobs.values())
        submitted = [self._batch_of.get(job.output, job) for job in to_train]
        return list({job.folder: job for job in submitted}.values())

    def steps(self, scheduled: dict[int, Scheduled]) -> dict[int, Step]:
        """Leave out the targets, which are names for files and do nothing."""
        publications = {publication.rule: publication for publication in self.publications}
        steps = {}
        for id, (rule, name) in scheduled.items():
            if rule in publications:
                own = publications[rule]
                steps[id] = Step(rule, self._plans[own.study][own.stage], copies=True)
            elif rule not in ("all", *self.targets):
                folder = self.stages / rule.removeprefix("stage_") / str(name)
                steps[id] = Step(rule, self.jobs.get(folder))
        return steps

    def reasons(self, steps: Collection[Step]) -> list[str]:
        """Return the lines that say why a run takes these steps."""
        made = [step.job for step in steps if step.job and not step.copies]
        scheduled = {job.folder for job in made}
        scheduled |= {Path(member) for job in made for member in job.members}
        copied = {step.job.folder for step in steps if step.job and step.copies}
        with _users_code_silenced():
            return Reasons(self.config, self._versions, scheduled, copied).lines()

    def note_run(self, given: GivenConfig) -> None:
        """Leave what `load_fit`, an archive and the next run's reasons start from."""
        for study, jobs in self._plans.items():
            folder = Path(self.config.results, study)
            with suppress(InputError):  # the results themselves do not need it
                LastRun.of(folder, jobs, given).save(folder)
                settings = settings_of(study, self.config)
                for job in jobs.values():
                    save_settings(settings, job.folder)

    def stale_stages(self, replan: bool = False) -> dict[str, list[str]]:
        """For each planned study, the stages whose files in its folder are not current."""
        planner = self._planner
        if replan:
            once_retried = self.config.model_copy(update={"retry_failed": False})
            planner = Planner(once_retried, is_forced=lambda job: False)
        stale = {}
        for study, planned in self._plans.items():
            try:
                with _users_code_silenced():
                    jobs = planner.plan(study) if replan else planned
            except InputError:  # a file was broken during the run
                stale[study] = list(planned)
                continue
            stale[study] = [
                stage for stage, job in jobs.items() if not planner.is_published(job, study)
            ]
        return stale

    def _studies(self, target: str) -> list[str]:
        """A collection comes after its studies. Narrowing may leave some out."""
        if target == PSEUDO_F:
            return [target]
        config = self.config
        names = config.default_studies if target == "all" else [target]
        require("default_studies", names, [*config.studies, *config.collections])
        collections = [config.collections[name] for name in names if name in config.collections]
        members = [member for collection in collections for member in collection.studies]
        with_members = list(dict.fromkeys([*members, *names]))
        studies = [config.studies[name] for name in with_members if name in config.studies]
        sources = [source for study in studies for entry in study.cells for source in entry.sources]
        methods = [method for study in studies for method in study.methods]
        complaint = f"is not in the study {' or '.join(names)}"
        require("sources", config.sources, dict.fromkeys(sources), complaint)
        require("methods", config.methods, dict.fromkeys(methods), complaint)
        left = [name for name in with_members if outputs.is_left_by_narrowing(name, config)]
        if not left:
            raise InputError("Config keys sources and methods: no study has both.")
        return left

    def _plan(self, study: str) -> dict[str, Job]:
        if study not in self._plans:
            with _users_code_silenced():
                self._plans[study] = self._planner.plan(study)
            new = [job for job in self._versions.jobs.values() if job.folder not in self.jobs]
            for job in self._to_train(new):
                _check_environment(job, self.invocation.uses_conda())
            if self.invocation.submits_jobs():
                new += self._batches(new)
            else:
                with _users_code_silenced():
                    for job in self._to_train(new):
                        self.gpus.settle(job)
            self.jobs |= {job.folder: job for job in new}
        return self._plans[study]

    def _batches(self, jobs: list[Job]) -> list[Job]:
        for rule in ("stage_train_batch", _GPU_RULE):
            self.invocation.stop_alike("stage_train", rule)
        batches = []
        to_train = self._to_train(jobs)
        for job in to_train:
            keep_off_unrequested_gpus(job)
        for batch, members in batches_of(to_train, self.config.batch_minutes, self.stages):
            self._batch_of |= {member.output: batch for member in members}
            batches.append(batch)
        return batches

    def _to_train(self, jobs: Collection[Job]) -> list[Job]:
        return [job for job in jobs if job.stage == "train" and not self._versions.record(job)]

    def _is_forced(self, job: Job) -> bool:
        """A forced job gets a new version, and so everything downstream follows."""
        rules = {f"stage_{job.stage}", f"stage_{job.stage}_batch"}
        if job.resources.gpus:
            rules.add(_GPU_RULE)
        if not rules.isdisjoint(self.invocation.forced_rules()):
            return True
        if not self.invocation.forced_files():
            return False
        files = {str(job.output)}
        for publication in self.publications:
            if job.folder.parent == self.stages / publication.stage / publication.study:
                files.update(publication.paths)
        return not files.isdisjoint(self.invocation.forced_files())


def conda_file(workspace: Path) -> Path:
    """A workspace may have its own, with further packages."""
    own = workspace / _CONDA_FILE
    return own.absolute() if own.is_file() else shipped_folder() / _CONDA_FILE


def own_environment(conda: str) -> str:
    """Snakemake would look for a relative path beside the rule. Anything else is a name."""
    path = Path(conda)
    return str(path.absolute()) if path.exists() else conda


def _check_environment(job: Job, uses_conda: bool) -> None:
    conda = job.resources.conda
    if conda is None:
        return
    if conda.endswith((".yaml", ".yml")) and not Path(conda).is_file():
        raise InputError(f"Cannot {job.title}: its `conda` file {conda} does not exist.")
    if not uses_conda:
        raise InputError(f"Cannot {job.title}: it has a `conda` environment, so add --sdm conda.")


def stage_command(in_conda: bool) -> str:
    if not in_conda:
        return f"{IGNORE_CTRL_C} {shlex.quote(sys.executable)} {_STAGES}"
    # The environment has the libraries, and a link lends it this posonly and nothing beside it.
    link = Path(".snakemake/posonly-path/posonly").absolute()
    if link.resolve() != PACKAGE.resolve():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(PACKAGE)
    return f"{IGNORE_CTRL_C} PYTHONPATH={shlex.quote(str(link.parent))} python {_STAGES}"


class Run:
    """A run or dry run, once Snakemake has its jobs. Before its start, nothing is written."""

    def __init__(self, workspace: Workspace, given: GivenConfig) -> None:
        self.console: Console | None = None  # None until there is something to do
        self._workspace = workspace
        self._given = given
        self._results = Path(workspace.config.results)
        self._directory = Path.cwd()  # Snakemake has left it again by the end
        self._has_started = False
        self._is_idle = False
        self._n_jobs = 0  # that compute something
        self._resources = ExitStack()

    def announce(self, options: ConsoleOptions, scheduled: dict[int, Scheduled]) -> None:
        """Say why these jobs run. This comes before the start, which overwrites the evidence."""
        steps = self._workspace.steps(scheduled)
        self._n_jobs = sum(not step.copies for step in steps.values())
        reasons = []
        if options.shows_reasons:
            reasons = [*self._workspace.reasons(steps.values()), *self._workspace.gpus.lines()]
        self.console = Console(options, steps, reasons)

    def find_nothing_to_do(self) -> None:
        self._is_idle = True

    def start(self) -> None:
        """Write the jobs' files, and mark the folders that are not up to date."""
        self._has_started = True
        for job in self._workspace.jobs.values():
            job.save()
            job.failure.unlink(missing_ok=True)
        for study, stale in self._workspace.stale_stages().items():
            if stale:
                write_text(self._results / study / UNFINISHED_FILE, _UNFINISHED)
        self._workspace.note_run(self._given)
        self._backdate_inputs()
        os.environ[IN_RUN_VARIABLE] = "1"
        invocation = self._workspace.invocation
        if not invocation.submits_jobs():
            self._resources.enter_context(run_lock())
            self._resources.enter_context(self._workspace.gpus.pool())
        n_jobs = self._n_jobs + len(self._workspace.training_submissions())
        in_own_python = not invocation.submits_jobs() and not invocation.uses_conda()
        if n_jobs >= _LEAST_JOBS_FOR_A_SERVER and in_own_python:
            self._resources.enter_context(fork_server())

    def end(self, log: str | None) -> None:
        """Say what failed and where the results are. `log` is Snakemake's, if it has errors."""
        self._resources.close()
        if interrupted.is_set():
            return
        with chdir(self._directory):
            if self.console:
                self.console.end()
            if log:
                print(f"Snakemake's full log is {os.path.relpath(log)}", file=sys.stderr)
            if self._is_idle:
                self._workspace.note_run(self._given)
            if self._is_idle or self._has_started:
                self._tell_results()

    def _tell_results(self) -> None:
        # Planned anew, so that an edit made during the run is noticed too.
        for study, stale in self._workspace.stale_stages(replan=self._has_started).items():
            folder = self._results / study
            if stale:
                line = f"{folder}/ is unfinished. Not up to date: {', '.join(stale)}."
            else:
                (folder / UNFINISHED_FILE).unlink(missing_ok=True)
                hint = "" if study == PSEUDO_F else ": open report.html"
                line = f"Results are in {folder}/{hint}"
            print(line, file=sys.stderr)
            if not stale and self._marks_failures(study):
                axes = outputs.analysis_of(study, self._workspace.config).axes
                print(failed_fits(folder, axes), file=sys.stderr)

    def _backdate_inputs(self) -> None:
        """Snakemake fails a job whose input is dated ahead, as one from another machine may be."""
        for job in self._workspace.jobs.values():
            if is_dated_ahead(job.output):
                for path in (job.output, *job.output.glob(".snakemake_timestamp")):
                    os.utime(path)

    def _marks_failures(self, name: str) -> bool:
        study = self._workspace.config.studies.get(name)
        return study is not None and study.on_failure == "mark"


def is_dated_ahead(path: Path) -> bool:
    return path.exists() and path.stat().st_mtime > time.time()

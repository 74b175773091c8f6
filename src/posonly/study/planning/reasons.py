"""Why a run does its work: each job is compared with the stored one whose place it takes.

Only root causes are kept. A job whose input changed has that input's causes, and none of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import cast

from posonly._utils.errors import InputError, first_few, plural
from posonly._utils.imports import separate_imports
from posonly.datasets.download import RemoteFile
from posonly.datasets.loading import Loader
from posonly.study.cache import jobs
from posonly.study.cache.fingerprints import ABSENT
from posonly.study.cache.jobs import Job
from posonly.study.cache.storage import read_parquet
from posonly.study.config.cells import AxisValue
from posonly.study.config.expand import family_of
from posonly.study.config.schema import Config
from posonly.study.planning.causes import Cause, Effects, Fits, Kind, cause_lines, heading
from posonly.study.planning.changes import (
    DATA_STAGES,
    Causes,
    Comparer,
    is_after_training,
    why_no_result,
)
from posonly.study.planning.edits import UNSET, changed_key
from posonly.study.planning.history import (
    Axes,
    Earlier,
    Extent,
    History,
    Scoring,
    method_of,
    plain_task,
)
from posonly.study.planning.versions import Versions
from posonly.study.stages.tasks import SourceTask, TrainTask

UNFINISHED_FILE = "UNFINISHED.txt"


class Reasons:
    """It must be made before the run writes anything.

    `scheduled` has the folders of the jobs that this run gets to, and `copied` of those whose files
    it copies to their studies' folders.
    """

    def __init__(
        self,
        config: Config,
        versions: Versions,
        scheduled: Collection[Path],
        copied: Collection[Path],
    ) -> None:
        self._config = config
        self._versions = versions
        self._scheduled = scheduled
        self._history = History(versions.root)
        self._comparer = Comparer(config, versions, self._history)
        self._effects: dict[Cause, Effects] = defaultdict(Effects)
        self._n_fits: dict[Path, int] = {}  # of each job to train
        self._made: set[str] = set()
        self._of_later_job: dict[Path, Causes] = {}
        for job in versions.jobs.values():
            if job.stage == "score":
                self._explain_training(_study_of(job), job)
            if job.folder in scheduled and is_after_training(job):
                self._made.add(job.stage)
                for cause in self._why_made(job):
                    self._effects[cause].made.add(job.stage)
            elif job.folder in copied:
                self._explain_copy(job, Path(config.results, _study_of(job)))
        for cause in self._comparer.stored_fit_causes & self._effects.keys():
            self._effects[cause].reused.add("train")

    def lines(self) -> list[str]:
        n_fits = sum(self._n_fits.values())
        lines = [heading(n_fits, self._made)] if self._effects or self._made else []
        lines += cause_lines(self._effects)
        to_train = [self._versions.jobs[folder] for folder in self._n_fits]
        notes = {
            "In {}, any candidate that was tried before is reused.": lambda job: job.lenders,
            "The shared cache may have {}, which are then copied.": self._versions.is_cached,
            "This run stops short of {}.": lambda job: job.folder not in self._scheduled,
        }
        for note, applies in notes.items():
            if count := sum(self._n_fits[job.folder] for job in to_train if applies(job)):
                lines.append(note.format("these fits" if count == n_fits else plural(count, "fit")))
        if downloads := self._downloads():
            lines.append(f"To download into {self._config.downloads}/: {first_few(downloads)}.")
        if absent := self._absent_files():
            lines.append(f"The run will fail without {first_few(absent)}.")
        return lines

    def _reading(self) -> list[Job]:
        sources = [job for job in self._versions.jobs.values() if job.stage == "source"]
        return [job for job in sources if job.folder in self._scheduled]

    def _absent_files(self) -> list[str]:
        files = [file for job in self._reading() for file in job.data_files.values()]
        return list(dict.fromkeys(str(file.path) for file in files if file.sha256 == ABSENT))

    def _downloads(self) -> list[str]:
        names = [name for job in self._reading() for name in _missing_downloads(job)]
        return list(dict.fromkeys(names))

    def _explain_training(self, study: str, score: Job) -> None:
        inputs = self._versions.inputs_of(score)
        to_train = [job for job in inputs if self._versions.record(job) is None]
        if not to_train:
            return
        novelty = _Novelty(study, Scoring(score, self._history), self._history, self._comparer)
        for job in to_train:
            if job.folder in self._n_fits:  # another study shares it, and has counted it
                continue
            if job.resumes:
                counts = _repeats(job, self._config)
            else:
                counts = self._fit_counts(job, study, novelty)
            self._n_fits[job.folder] = counts.total()
            for causes, number in counts.items():
                for cause in causes | self._circumstances(job, study):
                    self._effects[cause].fits.add(Fits(job.folder, causes, number))

    def _fit_counts(self, job: Job, study: str, novelty: "_Novelty") -> Counter[Causes]:
        """Within a job, some data sets may be new and others trained before."""
        task = cast(TrainTask, job.task)
        n_fits = task.fits_per_dataset * (len(task.tuning.criteria) if task.tuning else 1)
        extent = Extent.of(plain_task(job))
        method = method_of(job)
        counts: Counter[Causes] = Counter()
        for axes in extent.cells:
            left = set(extent.replicates)
            never_finished: dict[int, Causes] = {}
            for scoring, earlier, replicates in self._planned_before(study, method, axes, left):
                if earlier.record or _is_lost_version(earlier, job):
                    causes = self._comparer.fewest_changes(job, earlier, study, scoring.folder)
                    counts[causes] += n_fits * len(replicates)
                    left -= replicates
                else:
                    for replicate in replicates:
                        never_finished.setdefault(replicate, why_no_result(earlier))
            stale = self._comparer.fewest_changes(job, None, study, None) if left else frozenset()
            for replicate in left:
                known = stale or never_finished.get(replicate)
                counts[known or novelty.causes(method, axes, replicate)] += n_fits
        return counts

    def _planned_before(
        self, study: str, method: str, axes: Axes, left: set[int]
    ) -> Iterator[tuple[Scoring, Earlier, set[int]]]:
        """Yield the study's earlier jobs with any of the replicates left, the latest first.

        The caller takes replicates out of `left` as it goes, so old runs are seldom read.
        """
        for scoring in self._history.scorings(study):
            for group in scoring.groups.get((method, axes), []):
                trainings = [self._history.at(folder) for folder in group.trainings]
                for earlier in sorted(trainings, key=lambda one: one.job is None):
                    replicates = left.intersection(group.replicates)
                    if earlier.extent:
                        has_cell = axes in earlier.extent.cells
                        replicates &= set(earlier.extent.replicates if has_cell else ())
                    if replicates:
                        yield scoring, earlier, replicates
            if not left:
                return

    def _why_made(self, job: Job) -> Causes:
        """Return a later stage's causes, without those of any training that it waits for."""
        if job.folder not in self._of_later_job:
            study = _study_of(job)
            inputs = self._versions.inputs_of(job)
            awaited = [one for one in inputs if self._versions.record(one) is None]
            earlier = self._latest(job)
            causes = set(self._comparer.fewest_changes(job, earlier, study, None))
            if any(one.stage == "train" for one in awaited):  # their causes say what is new
                causes -= self._comparer.scope_causes
            for one in awaited:
                if is_after_training(one):
                    causes |= self._why_made(one)
            if job.forced or not awaited:
                causes |= self._circumstances(job, study)
            if not causes and not any(one.stage not in DATA_STAGES for one in awaited):
                folders = self._history.folders(study, job.stage)
                new = {Cause(Kind.NEW_STUDY, study)}
                causes |= why_no_result(self._history.at(folders[0])) if folders else new
            self._of_later_job[job.folder] = frozenset(causes)
        return self._of_later_job[job.folder]

    def _circumstances(self, job: Job, study: str) -> Causes:
        """Was the job forced, or did the study's last run plan it too?"""
        if job.forced:
            return frozenset({self._comparer.forcing(job)})
        if job.stage == "train":
            scoring = next(self._history.scorings(study), None)
            planned = scoring.trainings if scoring else []
        else:
            planned = self._history.folders(study, job.stage)[:1]
        earlier = self._history.at(job.folder)
        return why_no_result(earlier) if earlier.job and job.folder in planned else frozenset()

    def _latest(self, job: Job) -> Earlier | None:
        """Return the job of the same study and stage that a run last finished or used."""
        for earlier in map(self._history.at, self._history.folders(_study_of(job), job.stage)):
            if earlier.record or _is_lost_version(earlier, job):
                return earlier
        return None

    def _explain_copy(self, job: Job, folder: Path) -> None:
        record = self._versions.record(job)
        if record is None or jobs.is_published(record, folder):
            return
        earlier = self._latest(job)
        was_there = jobs.was_published(record, job.stage, folder)
        if earlier and earlier.folder != job.folder and not was_there:
            for cause in self._comparer.changes(job, earlier, folder.name, None):
                self._effects[cause].reused.add(job.stage)
        elif (folder / UNFINISHED_FILE).exists() and not was_there:
            self._effects[Cause(Kind.UNFINISHED)].copied.add(job.stage)
        else:
            for path in jobs.unpublished(record, folder):
                self._effects[Cause(Kind.EDITED, str(path))].copied.add(job.stage)


def _study_of(job: Job) -> str:
    """Only a job after training has a study of its own."""
    return job.folder.parent.name


def _is_lost_version(earlier: Earlier, job: Job) -> bool:
    return earlier.was_lost and earlier.folder.stem == job.folder.stem


def _repeats(job: Job, config: Config) -> Counter[Causes]:
    """Count the fits that a job makes again, of an earlier version whose others it keeps."""
    folder = Path(str(job.resumes))
    earlier = Job.find(folder) or job
    stored = jobs.Stored(folder / job.output.name, job.key)
    try:
        outcomes = read_parquet(stored, ["status", "timed_seconds"])[0].to_pylist()
    except InputError:  # the job will say so
        outcomes = []
    method = family_of(job.asker.methods[0], config) if job.asker else ""
    then, now = earlier.policy.timeout or UNSET, job.policy.timeout or UNSET
    limit = changed_key(("method_definitions", method, "timeout"), then, now)
    counts: Counter[Causes] = Counter()
    for outcome in outcomes:
        if job.policy.repeats(outcome["status"], outcome["timed_seconds"]):
            is_retried = job.policy.retry and outcome["status"] != "ok"
            counts[frozenset({Cause(Kind.RETRIED) if is_retried else limit})] += 1
    return counts


def _missing_downloads(job: Job) -> list[str]:
    task = cast(SourceTask, job.task)
    params = task.params | {role: job.data_files[role].path for role in task.own_files}
    with separate_imports():
        files = Loader(task.call).files(params)
    missing = [file for role, file in files.items() if role not in job.data_files]
    return [file.name for file in missing if isinstance(file, RemoteFile)]


class _Novelty:
    """What is new about fits that no earlier run of a study planned."""

    def __init__(self, study: str, now: Scoring, history: History, comparer: Comparer) -> None:
        self._study = study
        self._now = now
        self._comparer = comparer
        self._causes = cache(self._find)
        self._before = cache(lambda: list(history.scorings(study)))

    def causes(self, method: str, axes: Axes, replicate: int) -> Causes:
        had = max((scoring.replicates.get(axes, 0) for scoring in self._before()), default=0)
        if 0 < had <= replicate:
            counts = f"{had} before, {self._now.replicates[axes]} now"
            return self._of_method(method) | {Cause(Kind.NEW_REPLICATES, counts)}
        return self._causes(method, axes)

    def _find(self, method: str, axes: Axes) -> Causes:
        if not self._before():
            return frozenset({Cause(Kind.NEW_STUDY, self._study)})
        causes = self._of_method(method) | self._of_cell(axes)
        return causes or frozenset({Cause(Kind.NEW_COMBINATION)})

    def _of_method(self, method: str) -> Causes:
        is_known = any(method in scoring.methods for scoring in self._before())
        return frozenset(() if is_known else {Cause(Kind.NEW_METHOD, method)})

    def _of_cell(self, axes: Axes) -> set[Cause]:
        known = {cell for scoring in self._before() for cell in scoring.replicates}
        if axes in known:
            return set()
        values = dict(axes)
        same_source = [cell for cell in known if ("source", values["source"]) in cell]
        if not same_source:
            return {Cause(Kind.NEW_SOURCE, str(values["source"]))}
        new = sorted(axes.difference(*same_source))
        causes = {Cause(Kind.NEW_CELL, f"{axis}={value}") for axis, value in new}
        return self._renamings(values.get("labelling")) or causes

    def _renamings(self, name: AxisValue | None) -> set[Cause]:
        """Return the edits that gave a labelling this name, if it is new."""
        if any(("labelling", name) in cell for one in self._before() for cell in one.replicates):
            return set()
        edits = self._comparer.edits(self._study, self._before()[0].folder)
        return edits.of_labelling(name)

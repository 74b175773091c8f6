"""What has changed between a job and a stored one: settings, packages, files and inputs."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from posonly.study.cache.fingerprints import ABSENT, UNSETTLED, Fingerprint, is_posonlys, path_of
from posonly.study.cache.jobs import Job, Record
from posonly.study.cache.watcher.sitecustomize import PACKAGE
from posonly.study.config.schema import Config
from posonly.study.planning.causes import Cause, Kind
from posonly.study.planning.edits import UNSET, Edits, changed_key, differences, settings_of
from posonly.study.planning.history import Earlier, Extent, History, method_of, plain_task
from posonly.study.planning.versions import Versions

Causes = frozenset[Cause]
Task = dict[str, Any]

DATA_STAGES = ("source", "simulate")
_BLOCK_STAGES = ("simulate", "train")
_SCOPE_FIELDS = {"groups", "cells", "methods", "blocks"}  # of the tasks that gather blocks
_RULE_KEYS = {("call",): "rule", ("params", "groups"): "groups"}  # by their place in a cell's rule
_METADATA = ".dist-info"


def is_after_training(job: Job) -> bool:
    return job.stage not in (*DATA_STAGES, "train")


def why_no_result(earlier: Earlier) -> Causes:
    if earlier.failed:
        return frozenset({Cause(Kind.FAILED)})
    if earlier.was_lost:
        return frozenset({Cause(Kind.MISSING, str(earlier.folder))})
    return frozenset({Cause(Kind.UNFINISHED)})


class Comparer:
    """In its methods, `noted_in` is the folder that has the config from which `earlier` came.

    That is a scoring job's for the stages before it. With None, it is `earlier`'s own.
    """

    def __init__(self, config: Config, versions: Versions, history: History) -> None:
        # Of the causes found so far, those that change a study's methods, cells or replicates,
        self.scope_causes: set[Cause] = set()
        # and those that make it use other fits, which are stored already.
        self.stored_fit_causes: set[Cause] = set()
        self.edits = cache(self._edits)
        self._config = config
        self._versions = versions
        self._history = history
        self._settings = cache(lambda study: settings_of(study, config))
        self._task = cache(lambda folder: plain_task(versions.jobs[folder]))
        self._changes = cache(self._compare)

    def forcing(self, job: Job) -> Cause:
        was_left = job.folder in self._versions.left_forced
        return Cause(Kind.LEFT_FORCED if was_left else Kind.FORCED)

    def fewest_changes(
        self, job: Job, earlier: Earlier | None, study: str, noted_in: Path | None
    ) -> Causes:
        """An edit is no cause if a stored version of the job had it already."""
        causes = self.changes(job, earlier, study, noted_in) if earlier else None
        for version in map(self._history.at, self._versions.other_versions(job)):
            if version.record:
                own = self.changes(job, version, study, None)
                if causes is None or (own and own < causes):
                    causes = own
        return causes or frozenset()

    def changes(self, job: Job, earlier: Earlier, study: str, noted_in: Path | None) -> Causes:
        return self._changes(job.folder, earlier, study, noted_in or earlier.folder)

    def _edits(self, study: str, noted_in: Path) -> Edits:
        return Edits(self._history.at(noted_in).settings, self._settings(study))

    def _compare(self, folder: Path, earlier: Earlier, study: str, noted_in: Path) -> Causes:
        job = self._versions.jobs[folder]
        causes = {self.forcing(job)} if job.forced else set()
        then, record = earlier.job, earlier.record
        if then is None or record is None:
            return frozenset(causes | {Cause(Kind.MISSING, str(earlier.folder))})
        if then.key == job.key and not record.is_whole(earlier.folder):
            causes.add(Cause(Kind.MISSING, str(then.output)))
        changed = self._versions.files.changed(record.reads)
        causes |= {_of_file(name, record.reads[name]) for name in changed}
        causes |= {*_of_origins(then, job), *_of_data_files(then, record, job)}
        fields: set[str] = set()
        if then.key != job.key:
            tasks = plain_task(then), self._task(folder)
            fields = {found.key[0] for found in differences(*tasks)}
            causes |= self._of_task(then, job, fields, self.edits(study, noted_in))
        causes |= self._of_inputs(then, record, job, study, noted_in)
        awaits = any(self._versions.record(one) is None for one in self._versions.inputs_of(job))
        if causes or (awaits and job.stage not in _BLOCK_STAGES):
            return frozenset(causes)
        return frozenset(self._of_unexplained(job, fields, self.edits(study, noted_in)))

    def _of_task(self, then: Job, job: Job, fields: set[str], edits: Edits) -> set[Cause]:
        before, now = plain_task(then), self._task(job.folder)
        if not fields:
            return set()
        if job.stage == "source":
            file_keys = set(before["own_files"]) & set(now["own_files"])
            return edits.of_source(_source_of(job), unless=file_keys)
        if job.stage == "simulate":
            return edits.of_data_sets(fields, _source_of(job)) | set(_of_rules(before, now, edits))
        if job.stage == "train":
            causes = edits.of_data_sets(fields, _source_of(job))
            if then.asker and job.asker:
                causes |= edits.of_method(fields, then.asker.methods[0], job.asker.methods[0])
            return causes
        causes = edits.of_stage(job.stage, fields)
        if fields & _SCOPE_FIELDS and job.stage != "test":
            self.scope_causes |= edits.of_scope()
            causes |= edits.of_scope()
        for (name,), old, new in differences(before.get("templates", {}), now.get("templates", {})):
            causes.add(_of_users_file(str(Path(self._config.templates, name)), old, new))
        return causes

    def _of_unexplained(self, job: Job, fields: set[str], edits: Edits) -> set[Cause]:
        """No file, input or key that usually bears on the job differs from what it was."""
        if job.stage in _BLOCK_STAGES and fields <= {"block"}:
            if fields:
                return {Cause(Kind.REGROUPED)}
        elif fields and is_after_training(job) and edits.of_scope():
            return edits.of_scope()
        elif fields:
            return {Cause(Kind.OTHER, job.stage, f", in {', '.join(sorted(fields - {'block'}))}")}
        return {Cause(Kind.REMADE, job.stage)} if self._versions.record(job) else set()

    def _of_inputs(
        self, then: Job, record: Record, job: Job, study: str, noted_in: Path
    ) -> set[Cause]:
        """Training and the later stages have causes of their own, while they have yet to run."""
        folders = [self._history.folder_of(stored.path) for stored in then.all_inputs()]
        causes: set[Cause] = set()
        for one in self._versions.inputs_of(job):
            present = self._versions.record(one)
            is_unchanged = present is not None and present.content in record.inputs
            has_own_causes = present is None and one.stage not in DATA_STAGES
            if is_unchanged or has_own_causes:
                continue
            for earlier in self._counterparts(one, folders):
                if is_after_training(one):
                    causes |= self.changes(one, earlier, one.folder.parent.name, None)
                    continue
                found = self.changes(one, earlier, study, noted_in)
                if one.stage == "train":
                    self.stored_fit_causes |= found
                causes |= found
        return causes

    def _counterparts(self, job: Job, folders: list[Path]) -> Iterator[Earlier]:
        """Yield those of the same source, study or method, with any of the same data sets."""
        for folder in folders:
            if folder.parent != job.folder.parent:
                continue
            earlier = self._history.at(folder)
            if job.stage in _BLOCK_STAGES and earlier.job and earlier.extent:
                extent = Extent.of(self._task(job.folder))
                is_same_method = method_of(earlier.job) == method_of(job)
                if not (is_same_method and extent.overlaps(earlier.extent)):
                    continue
            yield earlier


def _source_of(job: Job) -> str:
    return job.folder.parents[1 if job.stage == "train" else 0].name


def _of_file(name: str, then: Fingerprint) -> Cause:
    """`name` is in a job's record, and no longer has the fingerprint that it has there."""
    path = path_of(name)
    if then.content == UNSETTLED.content:
        return Cause(Kind.UNSETTLED, name)
    if is_posonlys(name):
        return Cause(Kind.POSONLY, str(path.relative_to(PACKAGE)))
    if path.parent.suffix == _METADATA:
        return Cause(Kind.PACKAGE, _package_name(path.parent.name.partition("-")[0]))
    if path.is_dir():
        return Cause(Kind.FOLDER, f"{name}/")
    was_there = then.content != ABSENT
    return _of_users_file(name, then if was_there else UNSET, path if path.exists() else UNSET)


def _of_users_file(name: str, then: object, now: object) -> Cause:
    if then is UNSET:
        return Cause(Kind.FILE_ADDED, name)
    return Cause(Kind.FILE_GONE if now is UNSET else Kind.FILE, name)


def _package_name(name: str) -> str:
    """A package's folder of metadata spells its name otherwise."""
    return name.lower().replace("_", "-")


def _of_origins(then: Job, job: Job) -> Iterator[Cause]:
    for path in then.origins.keys() & job.origins.keys():
        before, now = then.origins[path], job.origins[path]
        if before == now:
            continue
        module = path.partition(":")[0].partition(".")[0]
        name, _, old = before.rpartition(" ")  # as in "scikit-learn 1.8.0"
        present_name, _, new = now.rpartition(" ")
        if module == "posonly":
            yield Cause(Kind.POSONLY, "__init__.pyi")
        elif name and name == present_name:
            yield Cause(Kind.PACKAGE, _package_name(name), f" from {old} to {new}")
        else:
            yield Cause(Kind.PACKAGE, module, f" from {before or 'none'} to {now or 'none'}")


def _of_data_files(then: Job, record: Record, job: Job) -> Iterator[Cause]:
    for role, file in job.data_files.items():
        if record.data_files.get(role, file.sha256) == file.sha256:
            continue
        before = then.data_files.get(role, file).path
        if before != file.path and role in plain_task(job)["own_files"]:
            key = ("source_definitions", _source_of(job), role)
            yield changed_key(key, str(before), str(file.path))
        else:
            yield Cause(Kind.FILE_GONE if file.sha256 == ABSENT else Kind.FILE, str(file.path))


def _of_rules(before: Task, now: Task, edits: Edits) -> Iterator[Cause]:
    """A labelling with a `name` may get another rule, while its cells keep their axes."""
    cells_before, cells = Extent.of(before).cells, Extent.of(now).cells
    for axes in cells.keys() & cells_before.keys():
        rules = (cell[axes]["design"].get("rule") for cell in (cells_before, cells))
        for key, old, new in differences(*rules):
            if key in _RULE_KEYS:
                yield edits.of_rule(_RULE_KEYS[key], old, new)

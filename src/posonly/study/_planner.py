"""Write the jobs of the stages that studies share: sources, simulations and training.

An output's name holds its job's key, so a stale file is never mistaken for a current one,
whatever its date and with or without Snakemake's own records.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from posonly._utils import InputError, build, paths_in, write_text
from posonly.datasets.sources import Loader, fetch_files, kinds, loader_path
from posonly.study._config import Config, Study, parse, require
from posonly.study._facts import facts_of
from posonly.study._fingerprint import code_fingerprint, outside_versions
from posonly.study._grid import Unit
from posonly.study._hashing import digest, file_digest
from posonly.study._job import FORMAT_VERSION, Job
from posonly.study._stage_source import load_source


def new_job(
    stage: str, title: str, settings: dict[str, Any], inputs: list[Job], code: Any = ()
) -> Job:
    paths = [f"posonly.study._stage_{stage}:run", *code]
    fingerprint = code_fingerprint(paths)
    upstream = {job.output: job.key for job in inputs}
    versions = outside_versions(paths)
    settings = settings | ({"versions": versions} if versions else {})
    key = digest([FORMAT_VERSION, stage, settings, fingerprint, list(upstream.values())])
    return Job(stage, title, settings, paths, fingerprint, key, upstream)


class Planner:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.stages = Path(config.results) / "stages"
        self.jobs: dict[str, Job] = {}
        self._sources: dict[str, tuple[Job, dict[str, Any] | None]] = {}
        self._checked: set[str] = set()

    def save(self) -> None:
        for job in self.jobs.values():
            path, text = Path(job.output).with_suffix(".json"), job.text()
            if not path.exists() or path.read_text(encoding="utf-8") != text:
                write_text(path, text)

    def _place(self, job: Job, stem: str, suffix: str) -> Job:
        relative = f"{job.stage}/{stem}.{job.key}{suffix}"
        job.output = str(self.stages / relative)
        job.cached_copy = str(Path(self.config.cache, relative)) if self.config.cache else None
        return self.jobs.setdefault(job.output, job)

    def source(self, name: str) -> tuple[Job, dict[str, Any] | None]:
        """Return the job and the source's counts. A bad file fails only its own job, later."""
        if name not in self._sources:
            job = self._source_job(name)
            self._sources[name] = job, self._facts(job)
        return self._sources[name]

    def _source_job(self, name: str) -> Job:
        entry, key = self.config.source_definitions[name], f"source_definitions.{name}"
        require(f"{key}.kind", [entry.kind], kinds())
        loader = Loader(loader_path(entry.kind))
        options = parse(loader.parameters, entry.model_extra or {}, key).model_dump(mode="json")
        files = loader.files(options)
        own_files = sorted(role for role, file in files.items() if isinstance(file, Path))
        settings = {
            "kind": entry.kind,
            "options": {role: value for role, value in options.items() if role not in files},
            "own_files": own_files,
        }
        paths = {}
        try:
            paths = fetch_files(files, Path(self.config.downloads))
            settings["sha256"] = {role: file_digest(path) for role, path in paths.items()}
        except (InputError, OSError) as error:
            settings["unavailable"] = str(error)
        job = new_job("source", f"read the source {name}", settings, [], [loader.path])
        job.files = {role: str(path) for role, path in paths.items()}
        return self._place(job, name, ".npz")

    def _facts(self, job: Job) -> dict[str, Any] | None:
        memo = Path(job.output).with_suffix(".facts")
        with suppress(OSError, ValueError):
            return json.loads(memo.read_text(encoding="utf-8"))
        try:
            facts = facts_of(load_source(job))
        except InputError:
            return None
        write_text(memo, json.dumps(facts))
        return facts

    def _prepare(self, source: str) -> list[dict[str, Any]]:
        return [step.recipe() for step in self.config.source_definitions[source].prepare]

    def simulations(self, unit: Unit, study: Study) -> list[Job]:
        """Blocks end at multiples of `block`. Stored ones stay, so more replicates only add."""
        source = self.source(unit.source)[0]
        prepare = self._prepare(unit.source) if "rule" in unit.cells[0]["design"] else []
        shared = {"cells": unit.cells, "folds": study.folds, "seed": self.config.seed}
        shared["prepare"] = prepare
        series = new_job("simulate", "", shared, [source], list(paths_in(prepare))).key[:8]
        stored: dict[int, int] = {}
        for root in (Path(self.config.cache or self.stages), self.stages):
            for path in sorted(Path(root, "simulate", unit.source).glob(f"{series}.*.npz")):
                first, end = path.name.split(".")[1].split("-")
                stored[int(first)] = int(end)
        jobs, start = [], 0
        while start < unit.replicates:
            limits = [unit.replicates, (start // unit.block + 1) * unit.block]
            stop = stored.get(start) or min(limits + [later for later in stored if later > start])
            title = f"simulate {unit.source}, replicates {start}-{stop - 1}"
            settings = shared | {"replicates": [start, stop]}
            job = new_job("simulate", title, settings, [source], list(paths_in(prepare)))
            jobs.append(self._place(job, f"{unit.source}/{series}.{start}-{stop}", ".npz"))
            start = stop
        return jobs

    def training(self, unit: Unit, simulation: Job, name: str, study: Study) -> Job:
        method = self.config.method_definitions[name]
        settings = simulation.settings | {
            "estimator": method.recipe(),
            "prepare": self._prepare(unit.source),
            "supervised": method.supervised,
            "population_param": method.population_param,
            "predictions": study.predictions,
        }
        start, stop = simulation.settings["replicates"]
        title = f"train {name} on {unit.source}, replicates {start}-{stop - 1}"
        inputs = [self.source(unit.source)[0], simulation]
        try:
            code = list(paths_in([settings["estimator"], settings["prepare"]]))
            job = new_job("train", title, settings, inputs, code)
            job = self._place(job, f"{unit.source}/{name}/{start}-{stop}", ".parquet")
            if not Path(job.output).exists() and name not in self._checked:
                _check_estimator(build(method.recipe()))
                self._checked.add(name)
        except (ValueError, TypeError) as error:
            raise InputError(f"Config key method_definitions.{name}: {error}") from error
        job.seconds = method.seconds_per_fit * len(unit.cells) * (stop - start) * study.folds
        return job


def _check_estimator(estimator: Any) -> None:
    for needed in ("fit", "predict"):
        if not hasattr(estimator, needed):
            raise ValueError(f"{type(estimator).__name__} has no method `{needed}`.")
    if type(estimator).__module__.startswith("posonly.") and hasattr(
        estimator, "_check_parameters"
    ):
        estimator._check_parameters()

"""What the Snakefile asks: which files a target needs, and which a job reads."""

import shlex
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import posonly
from posonly._utils import InputError
from posonly.study._aggregation import is_current, job_file, plan_pseudo_f, plan_study, save
from posonly.study._config import Config, parse, require
from posonly.study._grid import check_references, methods_of, units_of
from posonly.study._job import Job
from posonly.study._planner import Planner
from posonly.study._progress import watch
from posonly.study._run import FAILURE

_UNFINISHED = (
    "The last run of this study has not finished. Any tables, figures and report here are from "
    "an earlier run, and may not match the present config, code or data.\n"
)


class Workspace:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config = parse(Config, config)
        check_references(self.config)
        self.config.results = self.results = str(Path(self.config.results))
        self._planner = Planner(self.config)
        self._plans: dict[str, dict[str, Job]] = {}
        self._current: dict[str, bool] = {}
        self._started = time.time()

    def studies(self, target: str) -> list[str]:
        """Of the default studies, narrowing may leave some out."""
        if target == "pseudo-f":
            return [target]
        config = self.config
        names = config.default_studies if target == "all" else [target]
        chosen = [config.studies[name] for name in names]
        sources = [source for study in chosen for cells in study.cells for source in cells.sources]
        require("sources", config.sources, dict.fromkeys(sources))
        require("methods", config.methods, dict.fromkeys(m for s in chosen for m in s.methods))
        left = [name for name in names if units_of(name, config) and methods_of(name, config)]
        if not left:
            raise InputError("Config keys sources and methods: no study has both.")
        return left

    def outputs(self, target: str) -> list[str]:
        return [job.output for name in self.studies(target) for job in self._plan(name).values()]

    def plan(self, targets: Iterable[str]) -> None:
        """Plan the named targets now, so that a wrong config stops the run before any job."""
        for target in targets or ["all"]:
            if target in (*self.config.studies, "all", "pseudo-f"):
                self.outputs(target)
            elif "/" not in target and not target.startswith("stage_"):
                require("studies", [target], [*self.config.studies, "pseudo-f"])

    def _plan(self, name: str) -> dict[str, Job]:
        if name not in self._plans:
            if name == "pseudo-f":
                jobs = plan_pseudo_f(self.config, self._planner)
            else:
                jobs = plan_study(name, self._planner)
            self._planner.save()
            for job in jobs.values():
                # Snakemake does not look at a job that lies below one that it will run.
                upstream = all(self._current.get(path, True) for path in job.inputs)
                self._current[job.output] = is_current(job) and upstream
                save(job, self._current[job.output])
            self._plans[name] = jobs
        return self._plans[name]

    def own_job(self, study: str, stage: str) -> tuple[Job, str, bool]:
        """Return a study's job, its file, and whether its outputs are current."""
        job = self._plan(study)[stage]
        return job, str(job_file(job)), self._current[job.output]

    def shared_job(self, stage: str, name: str) -> tuple[Job, str]:
        """Read from its file, so that a job on a cluster need not plan the study again."""
        path = self._planner.stages / stage / f"{name}.json"
        return Job.read(path), str(path)

    def command(self, conda: bool) -> str:
        python = shlex.quote(sys.executable)
        if conda:  # the environment has the libraries; a link lends it this posonly
            link = Path(".snakemake/posonly-path/posonly").absolute()
            if link.resolve() != Path(posonly.__file__).parent.resolve():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.unlink(missing_ok=True)
                link.symlink_to(Path(posonly.__file__).parent)
            python = f"PYTHONPATH={shlex.quote(str(link.parent))} python"
        return f"{python} -P -m posonly.study._run"

    def _markers(self) -> list[Path]:
        return [Path(self.results, name, "UNFINISHED.txt") for name in self._plans]

    def announce_start(self) -> None:
        for marker in self._markers():
            with suppress(OSError):
                marker.write_text(_UNFINISHED)
        jobs = self._planner.jobs.values()
        watch([job for job in jobs if job.stage == "train" and not Path(job.output).exists()])

    def announce_end(self) -> None:
        """Say where the results are, or what failed."""
        for log in sorted(Path(self.results).glob("**/*.log")):
            if log.stat().st_mtime >= self._started:
                first = [line for line in log.read_text().splitlines() if line.startswith(FAILURE)]
                print(*(f"{line} (see {log})\n" for line in first[:1]), end="", file=sys.stderr)
        for marker, jobs in zip(self._markers(), self._plans.values(), strict=True):
            if all(map(is_current, jobs.values())):
                marker.unlink(missing_ok=True)
                hint = ": open report.html" if "report" in jobs else ""
                print(f"Results are in {marker.parent}/{hint}", file=sys.stderr)
            else:
                print(f"{marker.parent}/ is unfinished and not up to date.", file=sys.stderr)

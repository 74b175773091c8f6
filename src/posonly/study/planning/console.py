"""What a run prints while it lasts: its reasons, its progress, and its warnings and failures."""

import time
from dataclasses import dataclass

from posonly._utils.errors import plural
from posonly.study.cache.jobs import Job
from posonly.study.planning.failures import Failure, failure_lines, failures_of
from posonly.study.planning.progress import Display, Progress, Step, can_redraw, seconds_spent

_MOST_WARNINGS = 5  # of jobs


@dataclass(frozen=True)
class ConsoleOptions:
    """What the command line asks for."""

    is_dry_run: bool = False
    is_brief: bool = True  # otherwise Snakemake's own log is shown too
    shows_reasons: bool = True
    shows_progress: bool = True
    submits_jobs: bool = False


class Console:
    """It is told of Snakemake's jobs by their ids, from several threads."""

    def __init__(self, options: ConsoleOptions, steps: dict[int, Step], reasons: list[str]) -> None:
        self._options = options
        self._steps = steps
        self._progress = Progress(list(steps.values()))
        redraws = options.is_brief and not options.submits_jobs and can_redraw()
        self._display = Display(self._progress, redraws)
        self._shows_progress = options.shows_progress and bool(steps) and not options.is_dry_run
        self._started: dict[int, float] = {}
        self._failures: list[Failure] = []
        self._warned: set[str] = set()  # what the warnings that were shown say
        self._n_further_warnings = 0
        if options.shows_reasons:
            self._tell_reasons(reasons)
        if self._shows_progress:
            self._display.start()

    def _tell_reasons(self, reasons: list[str]) -> None:
        if not self._options.is_dry_run:
            for line in reasons:
                self.say(line)
            return
        if self._options.is_brief:
            jobs = plural(len(self._steps), "job")
            reasons = [*reasons, f"This was a dry run of {jobs}. To list them, add -p."]
        print("\n".join(reasons), flush=True)  # where Snakemake prints a dry run

    def say(self, text: str) -> None:
        self._display.say(text)

    def tells_failure_of(self, id: int) -> bool:
        """That of a user's own rule is left to Snakemake."""
        return id in self._steps and self._steps[id].job is not None

    def job_started(self, id: int) -> None:
        if id in self._steps and not self._options.is_dry_run:
            self._started[id] = time.monotonic()
            if self._steps[id].job is None:
                self._display.make_way(+1)

    def job_finished(self, id: int) -> None:
        seconds = self._stop_timing(id)
        if seconds is None:
            return
        step = self._steps[id]
        if step.job and not step.copies:
            seconds = seconds_spent(step.job) or seconds
            self._warn_of(step.job)
        with self._display.lock:
            self._progress.finish(step, seconds)

    def job_failed(self, id: int, is_final: bool, message: str | None, logs: list[str]) -> None:
        """A failure that is not final is followed by another attempt."""
        if self._stop_timing(id) is None or not is_final:
            return
        step = self._steps[id]
        with self._display.lock:
            self._progress.fail(step)
            if step.job is None:  # Snakemake tells of it
                return
            failures = failures_of(step.job, message, logs)
            if self._shows_progress and not self._failures:
                self.say(f"A job has failed{failures[0].see_log}. The details come at the end.")
            self._failures += failures
        if not step.copies:
            self._warn_of(step.job)

    def end(self) -> None:
        if self._shows_progress:
            self._display.end()
        if self._n_further_warnings:
            self.say(f"Jobs gave {plural(self._n_further_warnings, 'more such warning')}.")
        for line in failure_lines(self._failures):
            self.say(line)

    def _stop_timing(self, id: int) -> float | None:
        """Return None unless the step was running."""
        if id not in self._started:
            return None
        if self._steps[id].job is None:
            self._display.make_way(-1)
        return time.monotonic() - self._started.pop(id)

    def _warn_of(self, job: Job) -> None:
        """Of the jobs that have the same to say, the first says it."""
        for member in job.member_jobs():
            if not member.warnings.exists():
                continue
            for line in member.warnings.read_text("utf-8").splitlines():
                said = line.removeprefix(f"WARNING: {member.title}: ")
                if said in self._warned or len(self._warned) == _MOST_WARNINGS:
                    self._n_further_warnings += 1
                else:
                    self._warned.add(said)
                    self.say(line)

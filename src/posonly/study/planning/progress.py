"""How far a run has got, and the one line that shows it."""

import csv
import os
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from math import floor

from tqdm import tqdm

from posonly.study.cache.jobs import Job
from posonly.study.planning.changes import DATA_STAGES
from posonly.study.planning.planner import expected_seconds
from posonly.study.stages.interrupts import ERASE_LINE, interrupted, line_is_open

_DATA_SECONDS = 1.0  # expected of reading a source, and of simulating
_COPY_SECONDS = 0.3
_OTHER_SECONDS = 3.0  # of a later stage, or a user's own rule

_SECONDS_BETWEEN_DRAWINGS = 0.5
# A plain line comes when the time gone has doubled, but within these limits.
_LEAST_SECONDS_BETWEEN_LINES = 15
_MOST_SECONDS_BETWEEN_LINES = 1800


@dataclass(frozen=True, eq=False)
class Step:
    """One of Snakemake's jobs."""

    rule: str
    job: Job | None = None  # None for a rule that users added
    copies: bool = False  # it copies the job's files, and does not make them

    @property
    def trains(self) -> bool:
        return self.job is not None and self.job.stage.startswith("train")

    @property
    def expected_seconds(self) -> float:
        if self.copies:
            return _COPY_SECONDS
        if self.job and self.trains:
            return expected_seconds([self.job])
        is_data = self.job and self.job.stage in DATA_STAGES
        return _DATA_SECONDS if is_data else _OTHER_SECONDS

    @property
    def group(self) -> object:
        """The steps of a group share a pace. Sources differ far more than methods' costs say."""
        if self.job and self.trains:
            return self.job.inputs["source"][0]
        return "copies" if self.copies else self.rule


class Progress:
    """The share that is done weighs each step by the time that it took, or is likely to take."""

    def __init__(self, steps: list[Step]) -> None:
        self._n_steps = len(steps)
        self._n_done = 0
        self._n_failed = 0
        self._percent = 0
        self._training = {step.group for step in steps if step.trains}
        self._to_do: Counter[object] = Counter()  # expected milliseconds, by group
        self._done: Counter[object] = Counter()  # likewise
        self._spent: Counter[object] = Counter()  # what those took
        for step in steps:
            self._to_do[step.group] += _milliseconds(step.expected_seconds)

    def finish(self, step: Step, seconds: float) -> None:
        self._n_done += 1
        self._to_do[step.group] -= _milliseconds(step.expected_seconds)
        self._done[step.group] += _milliseconds(step.expected_seconds)
        self._spent[step.group] += _milliseconds(seconds)

    def fail(self, step: Step) -> None:
        self._n_failed += 1
        self._to_do[step.group] -= _milliseconds(step.expected_seconds)

    def line(self, elapsed: float, is_last: bool = False) -> str:
        """The first steps say little of the time left, so it waits for a training job's end."""
        spent = self._spent.total()
        left = sum(self._pace(group) * expected for group, expected in self._to_do.items())
        has_pace = any(self._done[group] for group in self._training or self._done)
        if self._n_done == self._n_steps:
            self._percent = 100
        elif has_pace:
            self._percent = max(self._percent, min(99, floor(100 * spent / (spent + left))))
        parts = [f"{self._percent}% done", f"{self._n_done:,} of {self._n_steps:,} jobs"]
        if self._n_failed:
            parts.append(f"{self._n_failed:,} failed")
        if has_pace and left and not is_last:
            parts.append(f"about {tqdm.format_interval(max(1, elapsed * left / spent))} left")
        return ", ".join([*parts, f"{tqdm.format_interval(elapsed)} gone"])

    def _pace(self, group: object) -> float:
        """Return time spent over time expected. An untimed source gets that of the timed ones."""
        is_guessed = group in self._training and not self._done[group]
        alike = self._training if is_guessed else {group}
        expected = sum(self._done[other] for other in alike)
        return sum(self._spent[other] for other in alike) / expected if expected else 1.0


def _milliseconds(seconds: float) -> int:
    """Whole numbers, so that what is left to do comes to exactly 0."""
    return max(1, round(1000 * seconds))


def seconds_spent(job: Job) -> float | None:
    """Snakemake writes a job's benchmark when it has succeeded. That omits any wait in a queue."""
    try:
        with job.benchmark.open(newline="") as file:
            return float(next(csv.DictReader(file, delimiter="\t"))["s"])
    except (OSError, StopIteration, KeyError, TypeError, ValueError):
        return None


def next_plain_line(elapsed: float) -> float:
    """Return when the line after one at `elapsed` is due."""
    return elapsed + min(max(elapsed, _LEAST_SECONDS_BETWEEN_LINES), _MOST_SECONDS_BETWEEN_LINES)


def can_redraw() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


class Display:
    """Shows the line from a thread of its own, so that time passes in a long job too."""

    def __init__(self, progress: Progress, redraws: bool) -> None:
        self.lock = threading.RLock()  # of `progress`, and of the terminal
        self._progress = progress
        self._redraws = redraws
        self._started = time.monotonic()
        self._ended = threading.Event()
        self._n_writers = 0  # jobs that may write to the terminal themselves

    def start(self) -> None:
        threading.Thread(target=self._show, daemon=True).start()

    def end(self) -> None:
        with self.lock:
            self._ended.set()
            self.say(self._progress.line(self._elapsed(), is_last=True))

    def say(self, text: str) -> None:
        with self.lock:
            self._erase()
            self._write(f"{text}\n")

    def make_way(self, n_more_writers: int) -> None:
        """While any job may write to the terminal, the line is shown as it is off one."""
        with self.lock:
            self._n_writers += n_more_writers
            self._erase()

    def _elapsed(self) -> float:
        return time.monotonic() - self._started

    def _show(self) -> None:
        due = next_plain_line(0)
        while not self._ended.wait(_SECONDS_BETWEEN_DRAWINGS):
            with self.lock:
                if self._ended.is_set():
                    return
                elapsed = self._elapsed()
                line = self._progress.line(elapsed)
                if self._redraws and not self._n_writers:
                    line_is_open.set()
                    self._write(ERASE_LINE + line[: _columns() - 1])
                    due = next_plain_line(elapsed)
                elif elapsed >= due:
                    self.say(line)
                    due = next_plain_line(elapsed)

    def _erase(self) -> None:
        if line_is_open.is_set():
            self._write(ERASE_LINE)
            line_is_open.clear()

    def _write(self, text: str) -> None:
        if not interrupted.is_set():
            with suppress(OSError):  # a closed terminal must not end the run
                sys.stderr.write(text)
                sys.stderr.flush()


def _columns() -> int:
    """A terminal that was never given a size says 0."""
    with suppress(OSError):
        return os.get_terminal_size(sys.stderr.fileno()).columns or sys.maxsize
    return sys.maxsize

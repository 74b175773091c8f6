"""Progress of the training jobs, with an estimate of the time left."""

import sys
import threading
import time
from pathlib import Path

from tqdm import tqdm

from posonly.study._job import Job

_START_UP = 2.0  # seconds that any job takes


def progress_line(jobs: list[Job], finished: list[Job], elapsed: float) -> str:
    """Jobs are weighted by their expected cost, and the pace is this run's own."""
    total, done = (sum(job.seconds + _START_UP for job in some) for some in (jobs, finished))
    left = tqdm.format_interval(elapsed * (total - done) / done)
    return (
        f"Training: {len(finished)} of {len(jobs)} jobs, {done / total:.0%} of the work, "
        f"{tqdm.format_interval(elapsed)} gone, about {left} left"
    )


def watch(jobs: list[Job], interval: float = 10) -> None:
    """Watch the outputs, which works wherever the jobs run."""

    def report() -> None:
        start, waiting, finished = time.monotonic(), jobs, []
        while waiting:
            time.sleep(interval)
            there = [Path(job.output).exists() for job in waiting]
            finished += [job for job, done in zip(waiting, there, strict=True) if done]
            waiting = [job for job, done in zip(waiting, there, strict=True) if not done]
            if any(there):
                print(progress_line(jobs, finished, time.monotonic() - start), file=sys.stderr)

    threading.Thread(target=report, daemon=True).start()

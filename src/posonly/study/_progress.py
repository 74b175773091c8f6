"""Progress of the training jobs, with an estimate of the time left."""

import re
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path

from tqdm import tqdm

from posonly.study._job import Job

_START_UP = 2.0  # seconds that any job takes


def progress_line(jobs: list[Job], spent: dict[str, float], elapsed: float) -> str:
    """`spent` has the CPU seconds of finished jobs, by output.

    Sources differ far more than the config's rough costs say, so each has its own pace.
    """
    by_source = defaultdict(list)
    for job in jobs:
        by_source[job.input(0)].append(job)
    done, to_do = sum(spent.values()), 0.0
    for own in by_source.values():
        finished = [job for job in own if job.output in spent]
        pace = sum(spent[job.output] for job in finished) / _expected(finished) if finished else 1
        to_do += pace * (_expected(own) - _expected(finished))
    left = tqdm.format_interval(elapsed * to_do / done)
    return (
        f"Training: {len(spent)} of {len(jobs)} jobs, {done / (done + to_do):.0%} of the work, "
        f"{tqdm.format_interval(elapsed)} gone, about {left} left"
    )


def _expected(jobs: list[Job]) -> float:
    return sum(job.seconds + _START_UP for job in jobs)


def _seconds_spent(job: Job) -> float | None:
    output = Path(job.output)
    try:
        log = output.with_suffix(".log").read_text(errors="replace") if output.exists() else ""
    except OSError:
        return None
    found = re.search(r"^in all: ([\d.]+) CPU", log, re.MULTILINE)
    return float(found[1]) if found else None


def watch(jobs: list[Job], interval: float = 10) -> None:
    """Watch the outputs and logs, which works wherever the jobs run."""

    def report() -> None:
        start = time.monotonic()
        spent: dict[str, float] = {}
        while waiting := [job for job in jobs if job.output not in spent]:
            time.sleep(interval)
            if news := {job.output: cpu for job in waiting if (cpu := _seconds_spent(job))}:
                spent |= news
                print(progress_line(jobs, spent, time.monotonic() - start), file=sys.stderr)

    threading.Thread(target=report, daemon=True).start()

"""What a run says of its jobs and fits that failed."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from posonly._utils.errors import first_few, plural
from posonly.study.cache.jobs import Job, Record
from posonly.study.stages.context import load_fit_call

_MOST_SHOWN = 6  # of the failures; if there are more, only one of each kind is
_MOST_TITLES = 2
_PLACE = re.compile(r"At .*?\bfold=\d+: ")
_NUMBER = re.compile(r"\d[\d.,]*")
_KILLED = re.compile(r"ended by signal (9|15) ")
_EXECUTORS_DETAILS = re.compile(r"(sbatch call:|For further error details).*", re.DOTALL)

_VERBS = {"failed": "failed", "timeout": "timed out"}


class Failure(NamedTuple):
    title: str
    text: str  # its first line begins with "FAILED:"
    log: str | None

    @property
    def kind(self) -> str:
        """Return what it has in common with failures that are alike."""
        cause = self.text.partition("\n")[0].removeprefix(f"FAILED: {self.title}: ")
        return _NUMBER.sub("", _PLACE.sub("", cause, count=1))

    @property
    def see_log(self) -> str:
        """A job that Slurm refused has none."""
        return f" (see {self.log})" if self.log else ""

    def __str__(self) -> str:
        first, line_break, rest = self.text.partition("\n")
        return f"{first}{self.see_log}{line_break}{rest}"


def failures_of(job: Job, message: str | None, logs: list[str]) -> list[Failure]:
    """`message` is the executor's, which tells if Slurm refused the job or killed it.

    The last of the `logs` is then the executor's too.
    """
    said = " ".join(_EXECUTORS_DETAILS.sub("", message or "").split())
    failures = []
    is_explained = True
    for member in job.member_jobs():
        if member.failure.exists():
            text = member.failure.read_text("utf-8")
            if said and _KILLED.search(text):
                text += f"\n  {said}"
            failures.append(Failure(member.title, text, str(member.log)))
        elif Record.read(member.folder) is None:
            is_explained = False
    if not failures or not is_explained:
        text = f"FAILED: {job.title}: {said or 'It ended without saying why.'}"
        log = next(filter(os.path.exists, reversed(logs)), None)
        failures.append(Failure(job.title, text, log))
    return failures


def failure_lines(failures: list[Failure]) -> list[str]:
    if len(failures) <= _MOST_SHOWN:
        return list(map(str, failures))
    by_kind = defaultdict(list)
    for failure in failures:
        by_kind[failure.kind].append(failure)
    kinds = sorted(by_kind.values(), key=len, reverse=True)
    lines = []
    for first, *alike in kinds[:_MOST_SHOWN]:
        lines.append(str(first))
        if alike:
            lines.append(f"  {plural(len(alike), 'more job')} failed alike: {_titles(alike)}")
    if others := [failure for kind in kinds[_MOST_SHOWN:] for failure in kind]:
        lines.append(f"{plural(len(others), 'more job')} failed otherwise: {_titles(others)}")
    return lines


def _titles(failures: list[Failure]) -> str:
    return first_few((failure.title for failure in failures), _MOST_TITLES, "; ")


def failed_fits(folder: Path, axes: list[str]) -> str:
    """The count with which a study that marks its failed fits ends."""
    import pyarrow.compute as pc  # late, since few studies need it
    import pyarrow.parquet as pq

    place = [*axes, "replicate", "fold"]
    with pq.ParquetFile(folder / "scores.parquet") as file:
        fits = file.read([*place, "method", "status", "failure"], use_threads=False)
    failed = fits.filter(pc.not_equal(fits["status"], "ok"))
    if not len(failed):
        return f"None of its {len(fits):,} fits failed."
    counts = Counter(zip(failed["method"].to_pylist(), failed["status"].to_pylist(), strict=True))
    parts = [f"{method}: {n:,} {_VERBS[status]}" for (method, status), n in counts.items()]
    causes = failed["failure"].to_pylist()
    ((cause, _),) = Counter(causes).most_common(1)
    (fit,) = failed.slice(causes.index(cause), 1).to_pylist()
    values = {name: fit[name] for name in place if fit[name] is not None}
    return (
        f"{len(failed):,} of its {len(fits):,} fits failed ({'; '.join(parts)}).\n"
        f"The report has every cause. The commonest: {cause}\n"
        f"To look at one such fit: {load_fit_call(str(folder), fit['method'], values)}\n"
        "To repeat just these fits, add --config retry_failed=true"
    )

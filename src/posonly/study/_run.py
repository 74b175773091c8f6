"""Run one job: `python -m posonly.study._run JOB.json [LOG]`."""

import gc
import json
import logging
import os
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

from posonly._utils import InputError, atomic, load, write_text
from posonly.study._fingerprint import code_fingerprint
from posonly.study._hashing import file_digest
from posonly.study._job import Job

FAILURE = "FAILED: "
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def run(job: Job) -> None:
    if job.cached_copy and Path(job.cached_copy).exists():
        logging.info("copied from the cache at %s", job.cached_copy)
        _copy(job.cached_copy, job.output)
        return
    if code_fingerprint(job.code) != job.fingerprint:
        raise InputError("The code was edited after this run began. Run again.")
    gc.disable()  # importing makes only objects that last
    stage = [load(path) for path in job.code][0]  # noqa: RUF015
    gc.freeze()
    gc.enable()
    logging.info("start-up: %.2f CPU seconds", time.process_time())
    written = stage(job)
    if written is not None:
        _leave_receipt(job, written)
    if job.cached_copy:
        _copy(job.output, job.cached_copy)


def _copy(origin: str, target: str) -> None:
    with atomic(target) as scratch:
        shutil.copyfile(origin, scratch)


def _leave_receipt(job: Job, written: list[Path]) -> None:
    """List the stage's files, and remove those that only an earlier run of it wrote."""
    files = {path.relative_to(job.folder).as_posix(): file_digest(path) for path in written}
    with suppress(OSError, ValueError, KeyError):
        for name in json.loads(job.receipt.read_text())["files"].keys() - files.keys():
            if (path := (job.folder / name).resolve()).is_relative_to(job.folder.resolve()):
                path.unlink(missing_ok=True)
    write_text(job.receipt, json.dumps({"key": job.key, "files": files}, indent=1))


def main(job_file: str, log: str | None = None) -> int:
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))  # Snakemake gives a job one core
    logging.raiseExceptions = False  # a full disk must not hide the message below
    with suppress(OSError):
        logging.basicConfig(filename=log, filemode="w", format="%(message)s", level=logging.INFO)
    logging.captureWarnings(True)
    job = Job.read(job_file)
    try:
        run(job)
    except Exception as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        message = " ".join(f"{FAILURE}{job.title}: {cause}".split())
        logging.exception(message)
        print(message, file=sys.stderr)
        return 1
    logging.info("in all: %.2f CPU seconds", time.process_time())
    with suppress(OSError, IndexError):  # Linux only; getrusage would count the parent's peak
        kilobytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
        logging.info("peak memory: %d MB", int(kilobytes) // 1024)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

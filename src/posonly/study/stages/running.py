"""Run a job in a process of its own, so that even a crash is reported with its place."""

import atexit
import faulthandler
import gc
import io
import json
import logging
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn, TextIO, cast

from posonly._utils.errors import InputError
from posonly._utils.io import write_text
from posonly.study.cache import jobs
from posonly.study.cache.fingerprints import UNSETTLED, is_manifest, is_posonlys
from posonly.study.cache.jobs import FitTally, Job, Record
from posonly.study.cache.tracking import Tracker
from posonly.study.stages import context
from posonly.study.stages.context import Context, last_place, signal_family
from posonly.study.stages.fork_server import thread_limits
from posonly.study.stages.gpus import VISIBLE_VARIABLE, take_gpus
from posonly.study.stages.handover import has_run_lock
from posonly.study.stages.interrupts import IN_RUN_VARIABLE, wait_for_end_of_run

_RSS_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10  # bytes there, else kilobytes
_PRESENTING = ("test", "tables", "figures", "report", "overview")  # these share a module
_KNOWN_PATH = re.compile(r"(posonly|sklearn)[.:]")  # these leave no file open

_interrupted = threading.Event()  # by Ctrl-C, or by the end of the run
_signalling = threading.Lock()
_console = sys.stderr  # as it was before it went to the job's log


def carry_out(action: str, job_file: Path, threads: int, study_folder: Path) -> bool:
    """Return whether it succeeded."""
    job = Job.read(job_file.parent)
    if action == "run":
        return _supervise(job, threads)
    if action == "run-batch":
        return _run_batch(job, threads)
    try:
        jobs.publish(job, study_folder)
    except InputError as error:
        _tell(job.failure, f"FAILED: publish to {study_folder}: {error}")
        return False
    return True


def _run_batch(batch: Job, threads: int) -> bool:
    """Run each member that is not finished. A failure costs no other member its result."""
    succeeded = True
    for job in batch.member_jobs():
        if Record.read(job.folder) is None:
            print(job.title, flush=True)
            arguments = ["run", str(job.file), f"--threads={threads}"]
            member = subprocess.run([sys.executable, "-P", "-m", __package__, *arguments])
            succeeded = succeeded and member.returncode == 0
    return succeeded


def _supervise(job: Job, threads: int) -> bool:
    """Return whether the job succeeded."""
    job.failure.unlink(missing_ok=True)
    job.warnings.unlink(missing_ok=True)
    (job.folder / jobs.RECORD_FILE).unlink(missing_ok=True)
    os.environ.update(thread_limits(threads))
    # Otherwise a file that asks torch for a GPU as it is imported leaves CUDA unusable in a fork.
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    ends_with_run = has_run_lock()
    if job.resources.gpus is not None:
        take_gpus(job.resources.gpus)
    scratch = Path(tempfile.mkdtemp(prefix="posonly-"))
    context.share_place()
    signals = {signal.SIGTERM} if ends_with_run else {signal.SIGINT, signal.SIGTERM}
    # A handler would not run during the wait below, if the signal went to another thread.
    signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    lifeline, held_end = os.pipe()
    worker = os.fork()
    if worker == 0:
        os.close(held_end)
        if job.resources.gpus:
            threading.Thread(target=_end_with_supervisor, args=(lifeline,), daemon=True).start()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, signals)
        _end_worker(job, _work(job, scratch / "journal"))
    threading.Thread(target=_pass_on_signals, args=(worker, signals), daemon=True).start()
    if ends_with_run:
        threading.Thread(target=_end_with_run, args=(worker,), daemon=True).start()
    _, status, usage = os.wait4(worker, 0)
    _signalling.acquire()  # to exit in the midst of `signal_family` would leave a process paused
    exit_code = os.waitstatus_to_exitcode(status)
    shutil.rmtree(scratch, ignore_errors=True)
    if exit_code == 0 and Record.read(job.folder):
        _save_usage(job, usage)
        return True
    was_stopped = _interrupted.is_set() or exit_code == -signal.SIGINT  # which Snakemake reports
    if not was_stopped and not job.failure.exists():
        _report(job, context.describe_death(exit_code))
    return False


def _pass_on_signals(worker: int, signals: set[signal.Signals]) -> None:
    while signal.sigwait(signals) == signal.SIGTERM:
        with _signalling:
            signal_family(worker, signal.SIGTERM)
    _stop(worker)


def _end_with_run(worker: int) -> None:
    with suppress(OSError):  # the run has just ended, and removed its lock
        wait_for_end_of_run()
    _stop(worker)


def _end_with_supervisor(lifeline: int) -> None:
    """If that is killed, its cards go to the next job, so the worker must not stay on them."""
    os.read(lifeline, 1)  # nothing is written; it returns once the other end has closed
    os.kill(os.getpid(), signal.SIGKILL)


def _stop(worker: int) -> None:
    _interrupted.set()
    with _signalling:
        signal_family(worker, signal.SIGKILL)  # a method may ignore Ctrl-C


def _save_usage(job: Job, usage: resource.struct_rusage) -> None:
    """Snakemake's benchmark cannot see these in a job that the server forked."""
    seconds = usage.ru_utime + usage.ru_stime
    peak_mb = usage.ru_maxrss // _RSS_UNITS_PER_MB
    values: dict[str, object] = {"cpu_seconds": round(seconds, 2), "peak_mb": peak_mb}
    if job.resources.gpus and (cards := os.environ.get(VISIBLE_VARIABLE)):
        values["gpus"] = cards
    with suppress(InputError):  # the result itself is safe
        write_text(job.usage, json.dumps(values))


def _work(job: Job, journal: Path) -> int:
    """Return the exit code."""
    logging.raiseExceptions = False  # a full disk must not hide the failure's message
    with suppress(OSError):
        log = job.log.open("w", encoding="utf-8")
        if IN_RUN_VARIABLE in os.environ:
            _print_into(log)
        logging.basicConfig(stream=log, format="%(message)s", level=logging.INFO)
        faulthandler.enable(log)
    logging.captureWarnings(True)
    try:
        inputs = [Record.finished(stored.path.parent).content for stored in job.all_inputs()]
        if not jobs.copy_from_cache(job, inputs):
            _compute(job, inputs, Tracker(journal, job.task))
    except Exception as error:
        logging.exception(job.title)
        _report(job, context.describe_error(error))
        return 1
    return 0


def _print_into(log: TextIO) -> None:
    """This holds for compiled code too, and for the programs that a method starts."""
    global _console
    _console = os.fdopen(os.dup(sys.stderr.fileno()), "w")
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log.fileno(), stream.fileno())
        cast(io.TextIOWrapper, stream).reconfigure(line_buffering=True)  # it may be killed


def _compute(job: Job, inputs: list[str], tracker: Tracker) -> None:
    gc.disable()  # importing makes only objects that last
    run_stage = stage_function(job.stage)
    gc.freeze()
    gc.enable()
    workspace = Path.cwd()
    tally = run_stage(Context(job, tracker)) or FitTally()
    os.chdir(workspace)
    context.note_place()
    # The record has these in fields of their own.
    declared = [job.folder, *(stored.path.parent for stored in job.all_inputs())]
    declared += [file.path for file in job.data_files.values()]
    reads = tracker.reads(ignored=[*declared, *job.builds_on])
    for folder in job.builds_on:  # the fits that it took over depend on what they read then
        for name, then in Record.finished(folder).reads.items():
            if reads.setdefault(name, then).meaning != then.meaning:
                reads[name] = UNSETTLED
    record = Record.of(job, reads, inputs, tally)
    record.save(job.folder)
    warnings = [
        f"{name} changed while it ran, so the next run will repeat it."
        for name, fingerprint in record.reads.items()
        if fingerprint is UNSETTLED
    ]
    try:
        jobs.copy_to_cache(job, record)
    except InputError as error:  # the result itself is safe
        warnings.append(f"It is not in the cache. {error}")
    if warnings:
        _tell(job.warnings, "\n".join(f"WARNING: {job.title}: {text}" for text in warnings))


def _tell(file: Path, text: str) -> None:
    """A run shows the file's text, also if the job was on another machine."""
    with suppress(InputError):  # as on a full disk
        write_text(file, text)
        if IN_RUN_VARIABLE in os.environ:
            return
    print(text, file=_console, flush=True)


def _report(job: Job, cause: str) -> None:
    place = last_place()
    advice = ""
    if job.asker and place:
        call = context.load_fit_call(job.asker.folder, place.pop("method"), place)
        advice = f"\n  To look at that fit: {call}"
    where = ", ".join(f"{name}={value}" for name, value in place.items())
    if where:
        cause = f"At {where}: {cause}"
    _tell(job.failure, " ".join(f"FAILED: {job.title}: {cause}".split()) + advice)


def _end_worker(job: Job, exit_code: int) -> NoReturn:
    """Skip Python's shutdown, unless outside code may need it to close files or end threads."""
    if threading.active_count() == 1 and _ran_only_known_code(job):
        atexit._run_exitfuncs()
        exit_at_once(exit_code)
    sys.exit(exit_code)


def _ran_only_known_code(job: Job) -> bool:
    record = Record.read(job.folder)
    if record is None or not all(is_posonlys(name) or is_manifest(name) for name in record.reads):
        return False
    return all(_KNOWN_PATH.match(path) for path in _import_paths(job.task))


def _import_paths(settings: object) -> Iterator[str]:
    if isinstance(settings, dict):
        yield from (str(settings[key]) for key in ("class", "call") if key in settings)
        settings = list(settings.values())
    if isinstance(settings, list):
        for item in settings:
            yield from _import_paths(item)


def exit_at_once(exit_code: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(exit_code)


def stage_function(stage: str) -> Callable[[Context], FitTally | None]:
    """It writes the job's output. Training also says what came of its fits."""
    module = "present" if stage in _PRESENTING else stage
    return getattr(import_module(f"{__package__}.{module}"), f"run_{stage}")

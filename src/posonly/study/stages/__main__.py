"""What the rules call. By hand it serves for debugging: `python -m posonly.study.stages -h`."""

import argparse
import subprocess
import sys
from pathlib import Path

from posonly._utils import InputError
from posonly.study.cache import Job, Record, publish
from posonly.study.stages._running import supervise


def _run_batch(batch: Job, threads: int) -> bool:
    """Run each member that is not finished. A failure costs no other member its result."""
    succeeded = True
    for folder in map(Path, batch.members):
        if Record.read(folder) is None:
            arguments = ["run", str(Job.read(folder).file), f"--threads={threads}"]
            member = subprocess.run([sys.executable, "-P", "-m", __package__, *arguments])
            succeeded = succeeded and member.returncode == 0
    return succeeded


def _publish(job: Job, folder: Path) -> bool:
    try:
        publish(job, folder)
    except InputError as error:
        print(f"FAILED: publish to {folder}: {error}", file=sys.stderr)
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}")
    parser.add_argument("action", choices=("run", "run-batch", "publish"))
    parser.add_argument("job", type=Path, help="a job.json")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--to", type=Path, help="the study's folder, to publish in")
    options = parser.parse_args()
    job = Job.read(options.job.parent)
    if options.action == "run":
        succeeded = supervise(job, options.threads)
    elif options.action == "run-batch":
        succeeded = _run_batch(job, options.threads)
    else:
        succeeded = _publish(job, options.to)
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())

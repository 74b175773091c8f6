"""Run Snakemake in a fork of a process that has already imported the libraries it needs.

Importing them is most of a short run. Snakemake and posonly are imported anew in each fork, and
every job is a new Python, as it is for a user.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

TIMEOUT = 600  # seconds
LIBRARIES = (
    # Snakemake's
    *("asyncio", "docutils.parsers.rst.directives.images", "jinja2", "jsonschema", "pandas"),
    *("psutil", "pulp", "requests", "smart_open", "sqlmodel", "yaml"),
    # planning's, which loads each source and method that is to run
    *("numba", "openpyxl", "pyarrow.parquet", "pydantic", "sklearn.base"),
)


def run_snakemake(arguments, cwd, env):
    """Return the exit code and the output, as of `python -m snakemake`."""
    server = _server()
    with tempfile.NamedTemporaryFile("r") as log:
        request = {"arguments": arguments, "cwd": cwd, "env": env, "log": log.name}
        print(json.dumps(request, default=os.fspath), file=server.stdin, flush=True)
        code = int(server.stdout.readline())
        output = log.read()
    if code == -signal.SIGALRM:
        raise TimeoutError(output)
    return code, output


@cache
def _server():
    server = subprocess.Popen(
        [sys.executable, "-E", "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    atexit.register(server.communicate)  # the end of its input ends it
    return server


def _serve():
    for name in LIBRARIES:
        import_module(name)
    gc.freeze()
    for line in sys.stdin:
        child = os.fork()
        if child == 0:
            _become_snakemake(**json.loads(line))
            return
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def _become_snakemake(arguments, cwd, env, log):
    os.setsid()
    signal.alarm(TIMEOUT)
    with Path(os.devnull).open() as nothing, Path(log).open("a") as output:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
        os.dup2(output.fileno(), sys.stdout.fileno())
        os.dup2(output.fileno(), sys.stderr.fileno())
    sys.stdout.reconfigure(line_buffering=True)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = [str(Path.cwd()), *env["PYTHONPATH"].split(os.pathsep)]
    sys.argv[1:] = arguments
    gc.set_threshold(100_000)  # a run is short, and makes mostly objects that last
    atexit.register(gc.freeze)
    runpy.run_module("snakemake", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve()

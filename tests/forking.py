"""Start Python as a fork of a process that has already imported the libraries.

Importing them is most of a short command. A test of what is imported, or of how a process
starts, needs a new Python and must not use this.
"""

import atexit
import os
import select
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import forked_python

LIBRARIES = (
    *("jinja2", "numba", "openpyxl", "pandas.core.reshape.reshape", "requests", "xopen", "yaml"),
    *("pyarrow.compute", "pyarrow.dataset", "pyarrow.pandas_compat", "pyarrow.parquet"),
    *("pydantic.dataclasses", "pydantic.type_adapter", "scipy.stats"),
    *("sklearn.ensemble", "sklearn.linear_model", "sklearn.pipeline"),
    *("matplotlib.figure", "matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf"),
    *("smart_open", "statsmodels.stats.multitest", "yte"),
    *("snakemake.cli:get_argument_parser", "snakemake.profiles", "snakemake.storage"),
)
PLANNING = (
    *("posonly.study.planning.workflow", "posonly.study.planning.diagnosis"),
    *("posonly.methods.bayes.wrapper", "posonly.datasets.sources.table", "unittest.mock"),
    "posonly.study.config.shipped:shipped_layers",
)
JOB_SERVER = """
import runpy, signal, socket, sys
from posonly.study.cache.fingerprints import PACKAGE, prepare_code

signal.alarm(0)
listener = socket.socket(socket.AF_UNIX)
listener.bind(sys.argv[1])
listener.listen()
print("ready", flush=True)
for folder in ("datasets", "datasets/sources", "files", "preprocessing"):
    for file in PACKAGE.glob(f"{folder}/*.py"):
        prepare_code(file)
sys.argv[1:] = ["serve", str(listener.detach())]
runpy.run_module("posonly.study.stages", run_name="__main__", alter_sys=True)
"""

_until_exit = ExitStack()
atexit.register(_until_exit.close)


class Server:
    """`python` is the command that starts it, and `modules` are what its forks have imported."""

    def __init__(self, python, modules):
        self.address = _new_address()
        command = [*python, "-P", forked_python.__file__, "serve", self.address, *modules]
        _start_server(command)

    @property
    def python(self):
        """A command to use in place of `python`. To signal the fork, use `start`."""
        return [sys.executable, "-I", "-S", forked_python.__file__, "run", self.address]

    def start(self, arguments, cwd, env, stdout=subprocess.PIPE):
        return Fork(self.address, arguments, cwd, env, stdout)


class Fork:
    """As a `Popen` of text, in a new session, whose errors go to `stdout`."""

    def __init__(self, address, arguments, cwd, env, stdout):
        self.returncode = None
        self._pipe = None
        with ExitStack() as stack:
            if stdout == subprocess.PIPE:
                self._pipe, stdout = os.pipe()
                stack.callback(os.close, stdout)
            streams = [stack.enter_context(Path(os.devnull).open()).fileno(), stdout, stdout]
            self._answers = forked_python.ask_for_fork(address, arguments, cwd, env, streams)
        self.pid = int(self._answers.readline())

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._answers], [], [], timeout)[0]:
            with self._answers:
                self.returncode = int(self._answers.readline())
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) in (None, -signal.SIGALRM):
            raise TimeoutError(f"process {self.pid} did not end")
        return self.returncode

    def communicate(self, timeout=forked_python.TIMEOUT):
        """It also waits for each process that has inherited the output."""
        reader = subprocess.run(["cat"], stdin=self._pipe, stdout=subprocess.PIPE, timeout=timeout)
        os.close(self._pipe)
        self.wait(timeout)
        return reader.stdout.decode(), None

    def send_signal(self, number):
        os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def of_installation(folder):
    """`folder` holds its Python. Each fork imports that installation's posonly anew."""
    return Server([folder / "python"], LIBRARIES)


def with_libraries():
    return of_installation(Path(sys.executable).parent)


@cache
def with_planning():
    return Server(with_libraries().python, PLANNING)


@cache
def job_server():
    """Return the address of a server like that which a run starts for its jobs. This one lasts."""
    address = _new_address()
    _start_server([*with_libraries().python, "-P", "-c", JOB_SERVER, address])
    return address


def _new_address():
    return str(Path(_until_exit.enter_context(tempfile.TemporaryDirectory()), "socket"))


def _start_server(command):
    """The end of its input ends it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    process = _until_exit.enter_context(subprocess.Popen(command, env=env, **pipes))
    assert process.stdout.readline() == b"ready\n"

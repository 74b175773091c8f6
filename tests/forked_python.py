"""A server that imports some modules once, and then forks to stand in for a new Python.

    python forked_python.py serve ADDRESS MODULE...    lasts until its input ends
    python forked_python.py run ADDRESS ARGUMENT...    acts as `python ARGUMENT...`

With MODULE:FUNCTION, the server also calls that function, to fill its caches.

It needs only the standard library, so the Python of any installation can run it.
"""

import atexit
import gc
import json
import os
import runpy
import select
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType

TIMEOUT = 600  # seconds, for each fork
STREAMS = (0, 1, 2)


def ask_for_fork(address, arguments, cwd, env, streams):
    """Return a file whose lines are the fork's process id and, once it ends, its exit code."""
    request = json.dumps({"arguments": arguments, "cwd": cwd, "env": env}, default=os.fspath)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"\0"], streams)
        connection.sendall(f"{request}\n".encode())
        return connection.makefile("rb", buffering=0)


def stand_in(address, *arguments):
    answers = ask_for_fork(address, arguments, os.getcwd(), dict(os.environ), STREAMS)  # noqa: PTH109
    _, exit_code = map(int, answers)
    sys.exit(exit_code if exit_code >= 0 else 128 - exit_code)  # as a shell reports a signal


def serve(address, *modules):
    signal.alarm(0)  # it may be a fork itself
    libraries = [entry for entry in sys.path if entry not in _given_path()]
    gc.disable()  # all that is made here lasts
    for name in modules:
        module, _, function = name.partition(":")
        with suppress(ModuleNotFoundError):  # the fork that needs it will say so
            import_module(module)
            if function:
                getattr(sys.modules[module], function)()
    if "numba" in modules:
        sys.modules["numba"].njit(lambda: 0)()  # the first kernel sets the compiler up
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, _reap_finished)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        print("ready", flush=True)
        while True:
            if sys.stdin in select.select([sys.stdin, listener], [], [])[0]:
                os._exit(0)
            connection, _ = listener.accept()
            if os.fork() == 0:
                break
            connection.close()
    request = _answer(connection)
    code = 0
    try:
        _become_python(libraries, **request)
    except SystemExit as ending:
        code = ending.code
    _exit_quickly(code)


def _reap_finished(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _answer(connection):
    """Fork once more, and return the request in that fork. This process stays to report its end."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with connection, connection.makefile("rb") as lines:
        _, streams, _, _ = socket.recv_fds(connection, 1, len(STREAMS))
        request = json.loads(lines.readline())
        fork = os.fork()
        if fork == 0:
            os.setsid()
            for stream, number in zip(streams, STREAMS, strict=True):
                os.dup2(stream, number)
        for stream in streams:
            os.close(stream)
        if fork == 0:
            return request
        with suppress(OSError):  # nobody may be left to hear it
            connection.sendall(b"%d\n" % fork)
            connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]))
    os._exit(0)


def _given_path():
    folders = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return [os.path.abspath(folder) for folder in folders if folder]  # noqa: PTH100


def _become_python(libraries, arguments, cwd, env):
    signal.alarm(TIMEOUT)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.stdout.reconfigure(line_buffering=sys.stdout.isatty())
    sys.dont_write_bytecode = bool(env.get("PYTHONDONTWRITEBYTECODE"))
    import_module("tempfile").tempdir = None
    import_module("numpy.random").seed()
    gc.set_threshold(100_000)  # a run is short, and makes mostly objects that last

    is_safe = arguments[0] == "-P"
    first, *rest = arguments[is_safe:]
    here = {"-c": "", "-": "", "-m": cwd}.get(first, os.path.dirname(os.path.abspath(first)))  # noqa: PTH100, PTH120
    sys.path[:] = dict.fromkeys([*([] if is_safe else [here]), *_given_path(), *libraries])
    sys.argv[:] = [first, *rest[first in ("-c", "-m") :]]
    if first == "-m":
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first in ("-c", "-"):
        main = sys.modules["__main__"] = ModuleType("__main__")
        exec(rest[0] if first == "-c" else sys.stdin.read(), vars(main))
    else:
        runpy.run_path(first, run_name="__main__")


def _exit_quickly(code):
    """As Python does, without taking every module apart."""
    if not isinstance(code, int | None):
        print(code, file=sys.stderr)
        code = 1
    import_module("threading")._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code or 0)


if __name__ == "__main__":
    {"serve": serve, "run": stand_in}[sys.argv[1]](*sys.argv[2:])

import fcntl
import inspect
import os
import subprocess
import sys
import time
import zlib
from pathlib import Path

from discovery import all_modules
from numba.core.dispatcher import Dispatcher

from posonly._utils import jit

HELPER = """\
from posonly._utils.jit import inlined

@inlined
def step():
    return {step}
"""
USER = """\
import helper
from helper import step
from posonly._utils.jit import kernel_using

@kernel_using(helper)
def advance(x):
    return x + step()
"""
SLOW_TO_COMPILE = """\
import sys, time
from pathlib import Path
from numba.extending import overload
from posonly._utils.jit import kernel

def one(): ...

@overload(one)
def compile_one():
    Path(f"compiled by {sys.argv[1]}").touch()
    time.sleep(1)
    return lambda: 1

@kernel
def inner():
    return one()

@kernel
def outer():
    return inner() + 1

Path(f"ready {sys.argv[1]}").touch()
while len(list(Path().glob("ready *"))) < 2:
    time.sleep(0.01)
print(outer())
"""


def python(folder, *arguments):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, *arguments]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def test_an_edit_to_a_module_that_a_kernel_names_compiles_it_anew(tmp_path):
    (tmp_path / "user.py").write_text(USER)
    for step in (1, 2):
        (tmp_path / "helper.py").write_text(HELPER.format(step=step))
        output, _ = python(tmp_path, "-c", "import user; print(user.advance(10))").communicate()
        assert int(output) == 10 + step
    assert len(list(tmp_path.rglob("*.nbc"))) == 2


def test_of_two_processes_only_one_compiles(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_TO_COMPILE)
    processes = [python(tmp_path, "slow.py", name) for name in "ab"]
    assert [process.communicate(timeout=120)[0] for process in processes] == ["2\n", "2\n"]
    assert len(list(tmp_path.glob("compiled by *"))) == 1


def modules_used(function, modules):
    """Return those that define the globals of a compiled function, and of those that it calls."""
    used = {function.__module__}
    namespace = function.__globals__
    for name in set(function.__code__.co_names) & set(namespace) - {"np"}:
        definitions = (f"\ndef {name}(", f"\nclass {name}(", f"\n{name} = ")
        homes = [
            module.__name__
            for module in modules
            if vars(module).get(name) is namespace[name]
            and any(text in inspect.getsource(module) for text in definitions)
        ]
        assert homes, (function, name)
        if function.__module__ not in homes:
            used.update(homes)
        called = getattr(namespace[name], "py_func", namespace[name])
        if inspect.isfunction(called):
            used |= modules_used(called, modules)
    return used


def test_each_stored_kernel_names_every_other_module_that_it_uses():
    """numba's disk cache would go on serving the old version of one that it does not name."""
    modules = list(all_modules())
    values = [value for module in modules for value in vars(module).values()]
    values += [value.compiled for value in values if isinstance(value, jit.Twinned)]
    kernels = {value for value in values if isinstance(value, Dispatcher)}
    stored = [kernel.py_func for kernel in kernels if kernel.stats.cache_path]
    assert len(stored) > 10
    for function in stored:
        others = sorted(modules_used(function, modules) - {function.__module__})
        sources = b"".join(Path(sys.modules[name].__file__).read_bytes() for name in others)
        suffix = f"_{zlib.crc32(sources):08x}" if others else ""
        assert function.__qualname__ == function.__name__ + suffix, others


def test_a_suspended_process_holds_the_others_up_only_for_a_while(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "_MOST_SECONDS", 0.2)
    source = tmp_path / "kernels.py"
    with source.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        start = time.monotonic()
        with jit._compile_lock(source):
            assert time.monotonic() - start >= 0.2


def test_the_lock_is_on_a_file_that_is_open_for_writing_as_nfs_demands(tmp_path, monkeypatch):
    modes = []
    monkeypatch.setattr(fcntl, "flock", lambda file, _: modes.append(file.writable()))
    with jit._compile_lock(tmp_path / "module.nblock"):
        assert modes == [True]


TYPED = """
from collections import namedtuple
from posonly._utils.jit import kernel

{name} = namedtuple("{name}", "value")

@kernel
def first(pair):
    return pair.value

def run():
    print(first({name}(1)))
"""


def test_a_stored_kernel_that_names_a_type_since_renamed_is_compiled_anew(tmp_path):
    for name in ("Old", "Renamed"):
        (tmp_path / "typed.py").write_text(TYPED.format(name=name))
        assert python(tmp_path, "-c", "import typed; typed.run()").communicate()[0] == "1\n"

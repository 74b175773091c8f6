"""Ctrl-C gives one line and the status 130, and leaves no file or process, whenever it comes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CLAIMS = Path(__file__).parents[2] / "examples/claims.csv"

# The command, with a signal to its group at the first call of a function, in a callback from C.
# There, as in the callbacks of numba's compiler, a KeyboardInterrupt is printed and then dropped.
COMMAND = """
import atexit, ctypes, os, sys, time
from posonly.cli import main

file, function, number = sys.argv.pop(1), sys.argv.pop(1), int(sys.argv.pop(1))

@ctypes.CFUNCTYPE(None)
def interrupt():
    os.killpg(0, number)
    time.sleep(0.2)

def watch(frame, event, _):
    if frame.f_code.co_name == function and frame.f_code.co_filename.endswith(file):
        sys.setprofile(None)
        interrupt()

if function == "exit":
    atexit.register(interrupt)
else:
    sys.setprofile(watch)
sys.exit(main())
"""


def interrupted(folder, file, function, number=signal.SIGINT):
    """Return the status, and the complaints. `folder` holds the temporary files too."""
    options = ["--label=caught", "--method=auto-bayes", "-o", "out.xlsx"]
    process = subprocess.Popen(
        [sys.executable, "-c", COMMAND, file, function, str(int(number)), "rank", CLAIMS, *options],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # the tests may ignore it
    )
    lines = process.communicate(timeout=300)[1].splitlines()
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    return process.returncode, [line for line in lines if not line.startswith("  ...")]


@pytest.mark.parametrize(
    "moment",
    [
        ("cli.py", "_parser"),
        ("numpy/_core/multiarray.py", "<module>"),
        ("delimited.py", "read_delimited"),
        ("assessing.py", "assess"),
        ("write.py", "_write_row"),
        ("write.py", "_write_row", signal.SIGTERM),
    ],
    ids=["parsing", "importing", "reading", "fitting", "writing", "terminated"],
)
def test_an_interrupt_is_never_lost_and_leaves_nothing(tmp_path, moment):
    (tmp_path / "out.xlsx").write_text("old")
    assert interrupted(tmp_path, *moment) == (130, ["posonly: interrupted."])
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"out.xlsx": b"old"}


def test_an_interrupt_after_the_work_changes_nothing(tmp_path):
    assert interrupted(tmp_path, "", "exit") == (0, [])
    assert [path.name for path in tmp_path.iterdir()] == ["out.xlsx"]

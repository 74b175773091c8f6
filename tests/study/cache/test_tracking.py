"""A watcher cannot be removed again, so each case runs in a Python of its own."""

import hashlib
import json
import subprocess
import sys

import pandas as pd
import pytest

from posonly.study.cache.provenance import versions_of

PROGRAM = """
import json, sys
from pathlib import Path
from posonly.study.cache.tracking import Tracker

tracker = Tracker(Path(sys.argv[1]), {"params": ["named.bin", "fast"]})
sys.path.append(".")
import method
for _ in range(getattr(method, "N_FITS", 3)):
    getattr(method, "fit", lambda: None)()
    tracker.after_fit()
reads = tracker.reads([Path("ignored")])
is_own = lambda name: "posonly:" not in name and "site-packages" not in name
print(json.dumps({name: found for name, found in reads.items() if is_own(name)}))
"""
UNSETTLED = ["changed while the job ran", "", []]
PARTS = ["set", "set/a.parquet"]


def reads_of(code, tmp_path):
    folder = tmp_path / "workspace"
    for name in (
        "data.txt",
        "named.bin",
        "lib/helper.py",
        "lib/other.py",
        "ignored/a",
        "set/a.parquet",
    ):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("1")
    pd.DataFrame({"x": [1]}).to_parquet(folder / "set/a.parquet")
    (folder / "method.py").write_text("import os, subprocess, sys\n" + code)
    command = [sys.executable, "-P", "-c", PROGRAM, tmp_path / "journal"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    reads = json.loads(result.stdout.splitlines()[-1])
    assert reads.pop("method.py")
    assert reads.pop("named.bin")
    return reads


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import numpy, json; open('ignored/a').read()", []),
        ("sys.path.insert(0, 'lib'); __import__('hel' + 'per')", ["lib/helper.py"]),
        ("import runpy; runpy.run_path('lib/other.py')", ["lib/other.py"]),
        ("import numpy; numpy.loadtxt('data' + '.txt')", ["data.txt"]),
        ("try: open('later.txt')\nexcept OSError: pass", ["later.txt"]),
        ("import glob; glob.glob('set/*')", ["set"]),
        ("import pyarrow; pyarrow.OSFile('data.txt').read()", ["data.txt"]),
        ("os.system('cat da' + 'ta.txt > /dev/null')", ["data.txt"]),
        ("subprocess.run([sys.executable, '-c', 'import lib.helper'])", ["lib/helper.py"]),
        ("if not os.fork(): open('data.txt'); os._exit(0)\nos.wait()", ["data.txt"]),
        ("import pandas; name = 'set'", PARTS),
        ("import pandas; pandas.read_parquet(os.path.abspath('SET'.lower()))", PARTS),
        ("import pandas; pandas.read_parquet(f'{\"SET\".lower()}/a.parquet')", PARTS[1:]),
        ("import pyarrow; pyarrow.OSFile(os.path.join('set', 'a.parquet'))", PARTS[1:]),
        ("try: import optional\nexcept ImportError: pass", ["optional.py"]),
        ("import numpy; numpy.memmap('data.txt')", ["data.txt"]),
        (
            "import shutil, tempfile\n"
            "with tempfile.TemporaryDirectory() as d: shutil.copy('data.txt', d)",
            ["data.txt"],
        ),
        ("def fit(): os.system('echo 1 >> out'); open('out').read()", []),
        ("import tempfile; tempfile.NamedTemporaryFile(dir='.'); open('data.txt')", ["data.txt"]),
        ("import tempfile; tempfile.TemporaryFile(dir='..'); open('data.txt')", ["data.txt"]),
        ("os.listdir()", ["."]),
        ("import glob; glob.glob('l*/new.txt')", [".", "lib"]),
        ("import pathlib; list(pathlib.Path().glob('l*/new.txt'))", [".", "lib"]),
        ("import pkgutil; list(pkgutil.iter_modules(['lib']))", ["lib"]),
        ("import sqlite3; sqlite3.connect('file:data%2Etxt?mode=ro', uri=True)", ["data.txt"]),
        ("try: open('stub.pyi')\nexcept OSError: pass", ["stub.pyi"]),
        ("import glob; glob.glob('set/*'); open('set/log', 'w')", ["set"]),
        ("open('data.txt').read(); open('data.txt', 'a').write('2')", []),
        (
            "import tempfile\nwith tempfile.TemporaryDirectory() as d:\n"
            "    os.system(f'echo 1 > {d}/out'); open(f'{d}/out').read()",
            [],
        ),
    ],
)
@pytest.mark.slow
def test_what_is_used_is_tracked_however_it_was_reached(code, expected, tmp_path):
    assert list(reads_of(code, tmp_path)) == expected


def test_a_file_that_changed_after_it_was_read_matches_nothing(tmp_path):
    reads = reads_of("open('data.txt').read(); os.system('echo 22 >data.txt')", tmp_path)
    assert reads == {"data.txt": UNSETTLED}


@pytest.mark.parametrize(
    ("code", "name"),
    [
        # Saved during every fit, yet read before that, or code.
        ("def fit(): open('data.txt').read(); save('data.txt')", "data.txt"),
        (
            "save('lib/helper.py'); import lib.helper\ndef fit(): save('lib/helper.py')",
            "lib/helper.py",
        ),
        # Too few fits to tell it from a program's output.
        ("N_FITS = 2\ndef fit(): save('data.txt'); open('data.txt').read()", "data.txt"),
        ("os.listdir('lib'); save('lib/new.txt')", "lib"),
    ],
)
def test_a_persons_saves_are_not_taken_for_the_jobs_own_output(code, name, tmp_path):
    save = "def save(name): subprocess.run('sh', input=f'echo 2 >> {name}', text=True)\n"
    assert reads_of(save + code, tmp_path)[name] == UNSETTLED


def install(folder, is_compiled=False):
    """As `pip install --target` leaves a library."""
    files = {
        "big/__init__.py": "",
        "big-1.0.dist-info/RECORD": "big/__init__.py,sha256=abc,0\nbig-1.0.dist-info/RECORD,,\n",
        "big-1.0.dist-info/WHEEL": f"Root-Is-Purelib: {str(not is_compiled).lower()}\n",
        "beside.py": "",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("is_compiled", "expected"), [(False, ["libs/big-1.0.dist-info/RECORD"]), (True, [])]
)
def test_a_library_outside_site_packages_counts_as_installed(is_compiled, expected, tmp_path):
    install(tmp_path / "workspace/libs", is_compiled)
    code = "sys.path.append(os.path.abspath('libs')); import big, beside"
    assert list(reads_of(code, tmp_path)) == ["libs/beside.py", *expected]


def test_a_library_from_a_folder_counts_by_its_files_where_pip_may_leave_old_manifests(tmp_path):
    install(tmp_path / "workspace/libs")
    (tmp_path / "workspace/libs/big-1.0.dist-info/direct_url.json").write_text("{}")
    code = "sys.path.append(os.path.abspath('libs')); import big"
    assert list(reads_of(code, tmp_path)) == ["libs/big/__init__.py"]


def test_a_library_that_is_only_looked_up_does_not_count(tmp_path):
    install(tmp_path / "workspace/libs")
    code = "sys.path.append(os.path.abspath('libs')); open('libs/big-1.0.dist-info/RECORD')"
    assert list(reads_of(code, tmp_path)) == []


def test_an_upgrade_changes_the_version_though_the_old_metadata_stays(tmp_path, monkeypatch):
    for version in ("1.0", "2.0"):
        (tmp_path / f"twice-{version}.dist-info").mkdir()
        (tmp_path / f"twice-{version}.dist-info/METADATA").write_text(f"Version: {version}\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert versions_of(["twice"]) == {"twice": "1.0 or 2.0"}


def test_what_a_child_prints_counts(tmp_path):
    run = "subprocess.run([sys.executable, '-c', 'import lib.helper'])"
    content, meaning, _ = reads_of(run, tmp_path)["lib/helper.py"]
    assert content == meaning == hashlib.sha256(b"1").hexdigest()


def test_imports_still_work_after_a_check_of_each_of_thousands_of_methods():
    program = """
import sys
from posonly.study.planning.checks import _importing_for

for _ in range(2 * sys.getrecursionlimit()):
    with _importing_for(("methods",)):
        pass
assert "wave" not in sys.modules
import wave
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-200:]

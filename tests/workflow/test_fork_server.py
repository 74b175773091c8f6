import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import chdir

import psutil
import pytest

from posonly.study.stages.fork_server import fork_server

# It notes how its job was started, and leaves a file open for Python to close.
WITNESS = """\
import json, os, time
import numpy as np
import psutil

unclosed = open(f"unclosed-{os.getpid()}.txt", "w")
unclosed.write(str(np.random.random()))

class Witness:
    def __init__(self, number=0):
        self.number = number

    def fit(self, X, s):
        facts = {"forked": "serve" in psutil.Process().cmdline(), "mark": os.environ.get("MARK")}
        with open(f"job-{os.getpid()}.json", "w") as file:
            json.dump(facts, file)
        time.sleep(float(os.environ.get("STALL", 0)))

    def predict(self, X):
        return np.asarray(X)[:, 0].astype(int)
"""


def use_witnesses(workspace, count, **entry):
    workspace.write("witness.py", WITNESS)
    definition = {"class": "witness.py:Witness", **entry}
    workspace.use({f"w{n}": definition | {"params": {"number": n}} for n in range(count)})


def facts(workspace):
    return [json.loads(file.read_text()) for file in workspace.folder.glob("job-*.json")]


def await_that(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def job_command(workspace):
    """That of one training job, which has run once."""
    use_witnesses(workspace, 1)
    workspace.run("--until", "stage_train", own_jobs=True)
    assert facts(workspace) == [{"forked": False, "mark": None}]
    next(workspace.folder.glob("job-*.json")).unlink()
    (job,) = workspace.folder.glob("results/stages/train/table/w0/*/job.json")
    return [sys.executable, "-P", "-m", "posonly.study.stages", "run", str(job)]


def test_forked_jobs_are_watched_close_their_files_and_leave_no_server(workspace):
    use_witnesses(workspace, 3)
    workspace.run("--until", "stage_train", own_jobs=True, MARK="seen")
    assert facts(workspace) == [{"forked": True, "mark": "seen"}] * 3
    jobs = [file.stem.removeprefix("job-") for file in workspace.folder.glob("job-*.json")]
    unseeded_draws = {float((workspace.folder / f"unclosed-{job}.txt").read_text()) for job in jobs}
    assert len(unseeded_draws) == 3
    for folder in workspace.folder.glob("results/stages/train/table/w?/*"):
        reads = json.loads((folder / "record.json").read_text())["reads"]
        assert {"witness.py", "posonly:study/stages/fit.py"} <= reads.keys()
        usage = json.loads((folder / "usage.json").read_text())
        assert usage["cpu_seconds"] > 0
        assert 50 < usage["peak_mb"] < 1000
    here = [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(workspace.folder)]
    assert here == []


def test_the_server_that_other_tests_share_takes_their_jobs(workspace):
    """If it did not, they would still pass, in three times as long."""
    use_witnesses(workspace, 1)
    workspace.run("--until", "stage_train")
    assert facts(workspace) == [{"forked": True, "mark": None}]


def test_a_job_that_the_server_cannot_stand_in_for_runs_by_itself(workspace, job_command):
    cases = {
        "usual": ([], {}, True),
        "more threads": (["--threads=2"], {}, False),
        "another path": ([], {"PYTHONPATH": str(workspace.folder / "elsewhere")}, False),
        "server gone": ([], {"POSONLY_FORK_SERVER": str(workspace.folder / "gone")}, False),
    }
    with fork_server(), chdir(workspace.folder):  # it was started in another folder
        for mark, (arguments, variables, _) in cases.items():
            environment = os.environ | variables | {"MARK": mark}
            subprocess.run([*job_command, *arguments], env=environment, check=True)
    found = {fact["mark"]: fact["forked"] for fact in facts(workspace)}
    assert found == {mark: is_forked for mark, (_, _, is_forked) in cases.items()}


def test_a_forked_job_ends_with_its_command(workspace, job_command):
    with fork_server(), chdir(workspace.folder):
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            command = subprocess.Popen(job_command, env=os.environ | {"STALL": "100"})
            await_that(lambda: any(workspace.folder.glob("job-*.json")))
            (file,) = workspace.folder.glob("job-*.json")
            worker = psutil.Process(int(file.stem[4:]))
            assert "serve" in worker.cmdline()
            command.send_signal(ending)
            assert command.wait(timeout=30) != 0
            worker.wait(timeout=30)
            file.unlink()


def test_a_command_that_gives_up_waiting_leaves_no_traceback(capfd):
    with fork_server():
        for said in (b"", b"\0[", b'\0[[], [], "", {}]\n'):
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(os.environ["POSONLY_FORK_SERVER"])
                connection.sendall(said)
        with socket.socket(socket.AF_UNIX) as last:  # its end shows that the others were taken up
            last.connect(os.environ["POSONLY_FORK_SERVER"])
            last.shutdown(socket.SHUT_WR)
            assert last.recv(1) == b""
    assert capfd.readouterr().err == ""


def test_a_job_ends_although_an_installed_method_left_a_pool_of_workers(workspace):
    pooled = {"class": "sklearn.ensemble:BaggingClassifier", "params": {"n_jobs": 2}}
    workspace.use({"pooled": pooled})
    process = workspace.start("--until", "stage_train", own_jobs=True)
    output, _ = process.communicate(timeout=200)  # the pool's idle workers stay for 300 seconds
    assert process.returncode == 0, output

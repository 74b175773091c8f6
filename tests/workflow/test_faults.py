import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from pandas.testing import assert_frame_equal
from workspaces import jobs_in, reasons_in

from posonly.study.stages.context import signal_family

SCORES = "results/tiny/scores.parquet"
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="it signals a thread by its id")


def test_resuming_after_sigkill(workspace, finished):
    workspace.edit("helper.py", "0.22", "0.22 + 0")
    process = workspace.start(SCORES, "--cores", "1", own_jobs=True, STALL="1")
    deadline = time.monotonic() + 120
    while not (workspace.folder / "stalled").exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    os.killpg(process.pid, signal.SIGKILL)  # the group that this test started
    process.communicate()
    assert (workspace.folder / "results/tiny/UNFINISHED.txt").exists()
    assert "Directory cannot be locked" in workspace.run(succeeds=False)
    assert "Unlocked" in workspace.run("--unlock")
    expected = {f"train own on {source}, replicates 0-1" for source in ("net", "table")}
    output = workspace.run(SCORES)
    assert jobs_in(output) == expected | {"score"}
    assert reasons_in(output) == [
        "Changed: helper.py -> 40 fits",
        "Left unfinished by an earlier run -> 40 fits",
    ]
    assert_frame_equal(workspace.scores(), finished.scores(), check_exact=True)


def start_stalling(workspace, methods):
    """Return the run, once a fit hangs, and all the processes that it has started."""
    workspace.edit("own.py", "time.sleep(100)", "os.system('sleep 100')")  # which ignores Ctrl-C
    workspace.configure(lambda config: config["studies"]["tiny"].update(methods=methods))
    workspace.configure(
        lambda c: c["method_definitions"].update(
            other={"class": "own.py:Own", "params": {"fail_at": 1}}
        )
    )
    process = workspace.start("--until", "stage_train", "--cores", "2", own_jobs=True, STALL="1")
    while not (workspace.folder / "stalled").exists():
        assert process.poll() is None
        time.sleep(0.1)
    time.sleep(0.5)
    started = psutil.Process(process.pid).children(recursive=True)
    assert any("serve" in each.cmdline() for each in started) == (len(methods) > 1)
    return process, started


def survivors(processes):
    deadline = time.monotonic() + 20
    while True:
        alive = []
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                if process.status() != psutil.STATUS_ZOMBIE:
                    alive.append(process.cmdline())
        if not alive or time.monotonic() > deadline:
            return alive
        time.sleep(0.1)


WITH_AND_WITHOUT_SERVER = pytest.mark.parametrize("methods", [["own", "other"], ["own"]])


@WITH_AND_WITHOUT_SERVER
def test_no_job_outlives_a_killed_snakemake(workspace, methods):
    process, started = start_stalling(workspace, methods)
    process.kill()
    assert started
    assert survivors(started) == []
    assert "out of memory" not in process.communicate()[0]


def kill_without_waking(pid, number):
    """Let another thread take the signal, as happens now and then. The main one sleeps on."""
    other_threads = [thread.id for thread in psutil.Process(pid).threads() if thread.id != pid]
    os.kill(min(other_threads), number)


@WITH_AND_WITHOUT_SERVER
@pytest.mark.parametrize(
    "send", [os.killpg, os.kill, pytest.param(kill_without_waking, marks=ON_LINUX)]
)
def test_ctrl_c_ends_every_job_with_one_line(workspace, methods, send):
    process, started = start_stalling(workspace, methods)
    send(process.pid, signal.SIGINT)  # the group or process that this test started
    output, _ = process.communicate(timeout=60)
    assert survivors(started) == []
    assert not re.search("Traceback|FAILED|Error", output)
    assert output.splitlines()[-1].startswith("Interrupted.")
    assert not list(workspace.folder.glob(".snakemake/locks/*"))


@pytest.mark.parametrize(
    ("steps", "printed"),
    [
        ("wait(), start()", "job succeeded"),
        ("press(), print('work'), wait(), print('more')", "work"),
        ("press(), print('work'), start()", "work"),
        ("press(), press(), print('work')", ""),
        ("start(), press()", "job failed"),
    ],
)
def test_ctrl_c_stops_the_scheduler_between_its_steps(steps, printed):
    script = f"""
import signal, threading
from posonly.study.stages.interrupts import *
press = lambda: signal.raise_signal(signal.SIGINT)
wait = lambda: wait_unless_interrupted(threading.Semaphore(1).acquire)
start = lambda: call_unless_interrupted(print, "job")
print("succeeded" if with_interrupts_deferred(lambda: bool([{steps}])) else "failed")
"""
    result = subprocess.run([sys.executable, "-uc", script], capture_output=True, text=True)
    assert result.stdout.split() == printed.split()
    line = "Interrupted. Run again to go on; finished jobs are kept.\n"
    assert result.stderr == (line if "press" in steps else "")


def test_a_family_that_keeps_growing_is_ended_whole():
    script = "for n in $(seq 200); do sleep 30 & echo; done; wait"
    for _ in range(30):  # only some signals come in the midst of a fork
        with subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE) as shell:
            shell.stdout.readline()
            signal_family(shell.pid, signal.SIGTERM)
            shell.communicate(timeout=20)  # a survivor would hold the pipe open
        assert shell.returncode == -signal.SIGTERM


def test_failures_are_named_and_other_jobs_finish(workspace):
    (workspace.folder / "data/magic").mkdir(parents=True)
    (workspace.folder / "data/magic/magic04.data").write_text("1,2,g\n")

    def change(config):
        config["method_definitions"]["own"]["params"] = {"fail_at": 40}
        config["studies"]["tiny"]["methods"] = ["own", "pnb"]
        config["studies"]["tiny"]["cells"][0]["sources"] = ["net", "magic", "nursery"]

    workspace.configure(change)
    output = workspace.run(succeeds=False, POSONLY_DATA="")
    place = "At source=net, scheme=case-control, n_labelled=50, prior=0.3"
    assert f"train own on net, replicates 0-1: {place}" in output
    assert output.count("RuntimeError: no luck") == 1
    assert "To download into data/: nursery/nursery.data." in output
    assert "data/magic/magic04.data has the SHA-256 checksum" in output
    assert "static/public/76/nursery.zip. Put it at data/nursery/nursery.data" in output
    assert list(workspace.folder.glob("results/stages/train/net/pnb/*/counts.parquet"))
    assert "score" not in jobs_in(output)
    assert "results/tiny/ is unfinished" in output
    assert "earlier run" in (workspace.folder / "results/tiny/UNFINISHED.txt").read_text()


def test_a_truncated_stage_is_made_again_and_a_garbled_one_is_named(workspace, finished):
    truncated, garbled = workspace.folder.glob("results/stages/train/*/own/*/counts.parquet")
    os.truncate(truncated, 100)
    garbled.write_bytes(garbled.read_bytes()[::-1])
    output = workspace.run(SCORES, succeeds=False)
    assert len(jobs_in(output) - {"score"}) == 1
    short = truncated.relative_to(workspace.folder)
    assert reasons_in(output) == [f"Missing or cut short: {short} -> 20 fits"]
    assert f"{garbled.relative_to(workspace.folder)} is damaged" in output
    garbled.unlink()
    workspace.run(SCORES)
    assert_frame_equal(workspace.scores(), finished.scores())


@pytest.mark.parametrize(
    ("death", "cause"),
    [("ctypes.string_at(0)", "signal 11 (Segmentation fault)"), ("os._exit(0)", "exited early")],
)
def test_a_crash_names_its_method_and_cell(workspace, death, cause):
    workspace.write(
        "dying.py",
        "import ctypes, os, own\n"
        "class Dying(own.Own):\n"
        "    fits = []\n"
        "    def fit(self, X, s):\n"
        "        self.fits.append(1)\n"
        f"        if len(self.fits) == 14: {death}\n"  # the first only warms up
        "        super().fit(X, s)\n",
    )
    workspace.use({"dying": {"class": "dying.py:Dying"}})
    last_lines = workspace.run(succeeds=False).splitlines()[-4:]
    cell = "source=table, scheme=case-control, n_labelled=50, prior=0.6, n_unlabelled=200"
    place = f"At {cell}, replicate=0, fold=2"
    assert last_lines[0].startswith(f"FAILED: train dying on table, replicates 0-1: {place}")
    assert cause in last_lines[0]
    assert last_lines[1].startswith(
        "  To look at that fit: posonly.load_fit('results/tiny', 'dying'"
    )
    assert (workspace.folder / last_lines[2].removeprefix("Snakemake's full log is ")).is_file()


def test_a_full_disk_is_named(workspace):
    private = ["unshare", "--map-root-user", "--mount"]
    folder = workspace.folder / "results/tiny/tables"
    probe = f"{' '.join(private)} mount -t tmpfs tmpfs ."
    if subprocess.run(probe, shell=True, cwd=folder, capture_output=True).returncode:
        pytest.skip("cannot mount a small file system in a private namespace")
    script = 'mount -t tmpfs -o size=4k tmpfs "$0" && "$@"; code=$?; ls -A "$0"; exit $code'
    output = workspace.run(succeeds=False, wrapper=[*private, "sh", "-c", script, str(folder)])
    assert re.search("Cannot write results/tiny/tables/.*: No space left on device", output)
    assert ".partial" not in output


def test_a_wrong_config_starts_no_job(workspace):
    output = workspace.run("--config", "seed=5", "methods=[wpbn]", succeeds=False)
    assert "--config: methods: 'wpbn' is not valid. Did you mean 'wpnb'?" in output
    assert jobs_in(output) == set()
    assert "Traceback" not in output


def test_a_cache_that_cannot_be_written_costs_no_result(workspace):
    workspace.write("a file", "")
    options = ("--until", "stage_simulate", "--config", "seed=5", "cache=a file")
    assert "WARNING: simulate net, replicates 0-1: It is not in the cache" in workspace.run(
        *options
    )

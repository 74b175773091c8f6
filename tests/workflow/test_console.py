"""What a run prints, on a terminal and off it."""

import os
import pty
import re
import signal
import termios
from contextlib import suppress

from posonly.study.stages.interrupts import ERASE_LINE

COLUMNS = 30
# It is named as ours are, and must not be taken for one.
OWN_RULE = """

rule stage_mine:
    output:
        "mine.txt",
    shell:
        "echo 'my own words'; exit 3"
"""


def on_a_terminal(workspace, *arguments, interrupt_at=None, **env):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, COLUMNS))
    process = workspace.start(*arguments, stdout=theirs, TERM="xterm", **env)
    os.close(theirs)
    shown = ""
    with suppress(OSError):  # as Linux says that the other end is closed
        while chunk := os.read(ours, 4096):
            shown += chunk.decode()
            if interrupt_at and interrupt_at in shown:
                os.killpg(process.pid, signal.SIGINT)  # the group that this test started
                interrupt_at = None
    process.wait()
    os.close(ours)
    return shown.split("\r\n")[:-1]


def test_off_a_terminal_there_are_a_few_plain_lines(finished):
    _, heading, reason, *progress, last = finished.output.splitlines()
    assert heading == "To train: 80 fits, then the scores, tests, tables, figures and report."
    assert reason == "  No earlier run is stored for tiny -> 80 fits"
    assert all(re.fullmatch(r"\d+% done, \d+ of 18 jobs, [\w :,]+ gone", line) for line in progress)
    assert progress[-1].startswith("100% done, 18 of 18 jobs")
    assert last == "Results are in results/tiny/: open report.html"


def test_on_a_terminal_one_line_is_redrawn_and_a_methods_words_go_to_its_log(workspace):
    noise = "print('fitting'); os.system('echo child >&2'); __import__('warnings').warn('odd')"
    pause = "__import__('time').sleep(0.06)"  # so that a job's 20 fits outlast the first drawing
    workspace.edit("own.py", "        if s.sum()", f"        {noise}; {pause}\n        if s.sum()")
    workspace.edit("own.py", "class Own", "print('imported')\nclass Own")
    lines = on_a_terminal(workspace, "--until", "stage_train")
    assert lines[1:3] == ["To train: 40 fits.", "  Changed: own.py -> 40 fits"]
    assert len(lines) == 5
    _, *drawn, final = lines[3].split(ERASE_LINE)
    assert max(map(len, drawn)) < COLUMNS
    assert final.startswith("100% done, 2 of 2 jobs")
    (log,) = workspace.folder.glob("results/stages/train/net/own/*.2/log.txt")
    assert all(word in log.read_text() for word in ("imported", "fitting", "child", "odd"))


def test_ctrl_c_takes_the_place_of_the_progress_line(workspace):
    workspace.edit("helper.py", "0.22", "0.3")
    lines = on_a_terminal(workspace, interrupt_at="0% done", STALL="1")
    assert len(lines) == 4
    assert lines[-1].rpartition(ERASE_LINE)[2].startswith("Interrupted.")


def test_an_error_in_a_users_own_rule_is_shown(workspace):
    with (workspace.folder / "Snakefile").open("a") as file:
        file.write(OWN_RULE)
    output = workspace.run("stage_mine", succeeds=False)
    assert "Error in rule stage_mine" in output
    assert "\nmy own words\n" in output
    assert "Snakemake's full log is .snakemake/log/" in output


def test_a_dry_run_is_brief_and_quiet_leaves_only_the_results(workspace):
    workspace.configure(lambda config: config["tables"].update(decimals=1))
    assert workspace.run("--dry-run").splitlines()[1:] == [
        "Nothing is retrained. To make: the tables.",
        "  tables.decimals changed from 2 to 1 -> tables",
        "This was a dry run of 2 jobs. To list them, add -p.",
    ]
    output = workspace.run("--quiet")
    assert output.splitlines()[1:] == ["Results are in results/tiny/: open report.html"]

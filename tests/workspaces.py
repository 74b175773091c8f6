"""A small workspace, in which tests run Snakemake."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import forking
import pandas as pd
import yaml
from forked_python import TIMEOUT

import posonly
from posonly.study.stages.fork_server import ADDRESS_VARIABLE
from posonly.workspace import init_workspace

ROOT = Path(__file__).parents[1]
LOGS = ".snakemake/log/*.log"

# Snakemake, whose jobs go to the server that its environment names. Of the shipped studies it knows
# only calvo, since declaring the files of all takes a third of a short run. Other runs know all.
STARTS_NO_SERVER = """
import contextlib, runpy, snakemake.benchmark
from unittest import mock
from posonly.study.config.shipped import shipped_layers

# Sample a job's memory seldom, since each sample lists every process of the machine.
snakemake.benchmark.BENCHMARK_INTERVAL_SHORT = snakemake.benchmark.BENCHMARK_INTERVAL
layers = shipped_layers()
layers[1:] = [layer for layer in layers[1:] if "calvo" in layer["studies"]]
with mock.patch("posonly.study.planning.workflow.fork_server", contextlib.nullcontext):
    runpy.run_module("snakemake", run_name="__main__", alter_sys=True)
"""

OWN_METHOD = """\
import os
import time
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from helper import threshold

pools = cache(ThreadpoolController)  # to find them takes longer than a fit


class Own:
    def __init__(self, fail_at=None):
        self.fail_at = fail_at

    def fit(self, X, s):
        assert {pool["num_threads"] for pool in pools().info()} == {1}
        if s.sum() == self.fail_at:
            raise RuntimeError("no luck")
        if os.environ.get("STALL"):
            Path("stalled").touch()
            time.sleep(100)
        self.threshold = threshold() + float(os.environ.get("SHIFT", 0))
        self.centre = np.asarray(X)[s == 1].mean(axis=0)

    def predict(self, X):
        return (((np.asarray(X) - self.centre) ** 2).mean(axis=1) < self.threshold) * 1
"""


def tiny_config():
    sampling = {"n_labelled": [50], "prior": [0.3, 0.6], "n_unlabelled": 200}
    study = {
        "cells": [{"sources": ["net", "table"], "sampling": sampling}],
        "methods": ["wpnb", "own"],
        "replicates": 2,
        "block": 2,
    }
    sources = {
        "net": {"kind": "network", "max_parents": 2, "n_variables": 6},
        "table": {"kind": "table", "path": "my data.csv", "class_column": "y", "positive": "a"},
    }
    return {
        "seed": 2012,
        "default_studies": ["tiny"],
        "tables": {"decimals": 2},
        "studies": {"tiny": study},
        "source_definitions": sources,
        "method_definitions": {"own": {"class": "own.py:Own"}},
    }


class Output(str):
    """What a run printed. `log` is what Snakemake wrote to its file meanwhile."""

    log = ""


class Workspace:
    def __init__(self, folder):
        self.folder = folder

    @classmethod
    def create(cls, folder):
        init_workspace(folder)
        (folder / "own.py").write_text(OWN_METHOD)
        (folder / "helper.py").write_text("def threshold():\n    return 0.22\n")
        rows = (f"{i % 2},{i % 5 < 3 - i % 2:d},{'ab'[i % 2]}\n" for i in range(600))
        (folder / "my data.csv").write_text("u,v,y\n" + "".join(rows))
        (folder / "config.yaml").write_text(yaml.safe_dump(tiny_config(), sort_keys=False))
        return cls(folder)

    def copy(self, folder):
        return Workspace(shutil.copytree(self.folder, folder))

    def copy_source(self):
        """From now on, runs use a posonly in src/, which the test may edit."""
        package = self.folder / "src/posonly"
        shutil.copytree(Path(posonly.__file__).parent, package)
        for name in ("workflow", "studies", "envs"):
            shutil.copytree(ROOT / name, package / "_shipped" / name, dirs_exist_ok=True)

    def configure(self, change):
        config = yaml.safe_load((self.folder / "config.yaml").read_text())
        change(config)
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def use(self, methods, source="table"):
        """Make the study that of these method definitions on one source."""

        def change(config):
            config["method_definitions"] |= methods
            config["studies"]["tiny"]["methods"] = list(methods)
            config["studies"]["tiny"]["cells"][0]["sources"] = [source]

        self.configure(change)

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def _environment(self, env):
        own = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        if (self.folder / "src").exists():
            own["PYTHONPATH"] = python_path(self.folder / "src")
        env = os.environ | own | env
        for name in ("PYTHONDONTWRITEBYTECODE", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
            env.pop(name, None)
        return env

    def start(
        self,
        *arguments,
        fresh=False,
        own_jobs=False,
        wrapper=(),
        cwd=None,
        stdout=subprocess.PIPE,
        **env,
    ):
        """Snakemake is a fork, and its jobs go to one server that all tests share.

        With `own_jobs`, it starts its jobs and any server itself, as it does for a user.
        With `fresh` or a `wrapper`, it is also a new Python.
        """
        cwd, env = cwd or self.folder, self._environment(env)
        as_for_a_user = ["-m", "snakemake", *arguments]
        if fresh or wrapper:
            return subprocess.Popen(
                [*wrapper, sys.executable, *as_for_a_user],
                cwd=cwd,
                env=env,
                text=True,
                stdout=stdout,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        if env.get("PYTHONPATH") != os.environ.get("PYTHONPATH"):  # it may hold another posonly
            return forking.with_libraries().start(as_for_a_user, cwd, env, stdout)
        if own_jobs:
            return forking.with_planning().start(as_for_a_user, cwd, env, stdout)
        env[ADDRESS_VARIABLE] = forking.job_server()
        return forking.with_planning().start(["-c", STARTS_NO_SERVER, *arguments], cwd, env, stdout)

    def run(self, *arguments, succeeds=True, **options):
        """Return the output. The options are those of `start`."""
        earlier_logs = set(self.folder.glob(LOGS))
        process = self.start(*arguments, **options)
        output = Output(process.communicate(timeout=TIMEOUT)[0])
        assert (process.returncode == 0) == succeeds, output
        output.log = "".join(log.read_text() for log in set(self.folder.glob(LOGS)) - earlier_logs)
        return output

    def dry_run(self, *arguments, **env):
        """Return the reasons, and then Snakemake's list of the jobs."""
        return self.run(*arguments, "--dry-run", "--printshellcmds", **env)

    def planned(self, *arguments):
        return jobs_in(self.dry_run(*arguments))

    def scores(self, results="results"):
        return pd.read_parquet(self.folder / results / "tiny/scores.parquet").drop(
            columns="fit_seconds"
        )


def python_path(*folders):
    """Return PYTHONPATH with these in front."""
    return os.pathsep.join(map(str, filter(None, [*folders, os.environ.get("PYTHONPATH")])))


def shared_workspace(tmp_path_factory, name, prepare):
    """Return a workspace that one test worker makes for all. Change only a copy of it.

    `prepare(workspace)` runs it, and returns the text that becomes its `output`.
    """
    root = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        root = root.parent
    folder, output = root / name, root / f"{name}.txt"
    with (root / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            shutil.rmtree(folder, ignore_errors=True)  # what a failed attempt left
            folder.mkdir()
            output.write_text(prepare(Workspace.create(folder)))
    workspace = Workspace(folder)
    workspace.output = output.read_text()
    return workspace


def jobs_in(output):
    """The titles of the jobs that ran, without the study's name. Copying files is left out."""
    assert "To list them" not in output, "a brief dry run names no job; use `dry_run`"
    titles = re.findall(r"^Job \d+: (.*)$", output.log or output, re.M)
    return {title.removesuffix(" tiny") for title in titles if not title.startswith("publish")}


def published_in(output):
    return set(re.findall(r"^Job \d+: publish (\w+)", output.log or output, re.M))


def reasons_in(output):
    """Each line that gives a cause and what it touches."""
    return re.findall(r"^  (\S.* -> .*)$", output, re.M)

"""A small workspace with its own copy of the source, in which tests run Snakemake."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml
from forking import TIMEOUT, run_snakemake

import posonly
from posonly.workspace import init_workspace

ROOT = Path(__file__).parents[1]
LOGS = ".snakemake/log/*.log"

OWN_METHOD = """\
import os
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from helper import threshold


class Own:
    def __init__(self, fail_at=None):
        self.fail_at = fail_at

    def fit(self, X, s):
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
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
        shutil.copytree(Path(posonly.__file__).parent, folder / "src/posonly")
        for name in ("workflow", "studies", "envs"):
            shutil.copytree(ROOT / name, folder / "src/posonly/_shipped" / name, dirs_exist_ok=True)
        (folder / "own.py").write_text(OWN_METHOD)
        (folder / "helper.py").write_text("def threshold():\n    return 0.22\n")
        rows = (f"{i % 2},{i % 5 < 3 - i % 2:d},{'ab'[i % 2]}\n" for i in range(600))
        (folder / "my data.csv").write_text("u,v,y\n" + "".join(rows))
        (folder / "config.yaml").write_text(yaml.safe_dump(tiny_config(), sort_keys=False))
        return cls(folder)

    def copy(self, folder):
        return Workspace(shutil.copytree(self.folder, folder))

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
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"PYTHONPATH": str(self.folder / "src"), "PATH": path} | env
        for name in ("PYTHONDONTWRITEBYTECODE", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
            env.pop(name, None)
        return env

    def start(self, *arguments, wrapper=(), cwd=None, stdout=subprocess.PIPE, **env):
        return subprocess.Popen(
            [*wrapper, sys.executable, "-m", "snakemake", *arguments],
            cwd=cwd or self.folder,
            env=self._environment(env),
            text=True,
            stdout=stdout,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def run(self, *arguments, succeeds=True, fresh=False, wrapper=(), cwd=None, **env):
        """Return the output. With `fresh`, Snakemake gets a new Python in place of a fork."""
        earlier_logs = set(self.folder.glob(LOGS))
        sets_up_python = any(name.startswith("PYTHON") for name in env)
        if fresh or wrapper or sets_up_python:
            process = self.start(*arguments, wrapper=wrapper, cwd=cwd, **env)
            output = process.communicate(timeout=TIMEOUT)[0]
            code = process.returncode
        else:
            code, output = run_snakemake(arguments, cwd or self.folder, self._environment(env))
        assert (code == 0) == succeeds, output
        output = Output(output)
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

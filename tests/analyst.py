"""A table with known truth, and the command run on it in the working folder."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
from problems import gaussians

from posonly.cli import main


def table(n_rows=900, positive_share=0.4, distance=3, seed=0):
    X, s, y = gaussians(n_rows, positive_share, 0.4, distance=distance, columns=3, seed=seed)
    frame = pd.DataFrame(X.round(4), columns=["a", "b", "c"])
    ids = [f"{n:05d}" for n in range(n_rows)]
    return frame.assign(id=ids, truth=y, known=np.where(s, "yes", ""))


def rank(capsys, *options, status=0):
    """Return what it printed. An option takes the place of the default of that name."""
    defaults = {"--label": "known", "--method": "auto-bayes", "-o": "out.csv"}
    given = {str(option).partition("=")[0] for option in options}
    left = [f"{name}={value}" for name, value in defaults.items() if name not in given]
    assert main(["rank", "in.csv", *left, "--ignore=truth", *options]) == status
    printed = capsys.readouterr()
    return printed.err if status else printed.out


def count_and_interval(printed):
    """A wide interval comes before its estimate."""
    line = re.search(r"Estimated (?:hidden )?positives.*?: (.*)", printed)[1].replace(",", "")
    count = re.search(r"best guess (\d+)|^(\d+) \(", line)
    return [int(count[1] or count[2]), *map(int, re.search(r"(\d+) to (\d+)", line).groups())]


def summary(capsys, *options):
    rank(capsys, "--summary=summary.json", *options)
    return json.loads(Path("summary.json").read_text("utf-8"))


def unlabelled_output():
    return pd.read_csv("out.csv").query("known != 'yes'")

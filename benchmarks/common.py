"""Shared by the benchmarks. They read real data as studies do, through POSONLY_DATA."""

import os
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
import yaml

from posonly._utils._imports import build
from posonly.datasets._labelling import label
from posonly.datasets.sources import Loader, fetch_files, loader_path

ROOT = Path(__file__).parents[1]
CONFIG = yaml.safe_load((ROOT / "config.yaml").read_text())
CELL = ["source", "n_labelled", "prior"]


@cache
def source(name):
    """Return a study's source, prepared on all its rows."""
    entry = dict(CONFIG["source_definitions"][name])
    loader = Loader(loader_path(entry.pop("kind")))
    steps = entry.pop("prepare", [])
    entry.pop("label", None)
    paths = fetch_files(loader.files(entry), ROOT / CONFIG.get("downloads", "data"))
    loaded = loader.load(entry, paths)
    for step in steps:
        loaded = replace(loaded, X=build(step).fit_transform(loaded.X))
    return loaded


def labelled(name, rng, **rule):
    rows, s, y = label(source(name), rng, **rule)
    return source(name).X[rows], s, y


def mirror_table(name, **options):
    return pd.read_csv(Path(os.environ["POSONLY_DATA"], name), **options)


def published():
    return pd.read_csv(ROOT / "docs/published/calvo-2012-tables.csv")


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def show(frame, digits=3):
    """Print a Markdown table."""
    frame = frame.reset_index() if any(frame.index.names) else frame
    print(frame.round(digits).to_markdown(index=False), end="\n\n", flush=True)

"""The studies' time and scores beside those of the last release. Usage: release.py FOLDER CASE...

The case `calvo` is that study with all its methods, and `calvo-5` the same with five replicates.
`calvo-10` and `calvo-50` have only the paper's ten methods, with so many replicates.

Both versions are installed afresh in FOLDER, from git. Each case starts with no compiled kernel.
The demo has the machine to itself. In the other cases each version has one core, at the same time.
A measurement that FOLDER already holds is not repeated, so a run that was cut off can go on.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
from common import ROOT, RSS_UNITS_PER_MB, show

from posonly.study.config.expand import methods_of
from posonly.study.config.load import read_config

COMMITS = {"release": "a3694df", "current": "HEAD"}
CONFIG = read_config(ROOT / "config.yaml", {}, [])
TEN = CONFIG.studies["calvo"].comparisons["paper"].methods
WITHOUT_AUTO = [method for method in methods_of("youngs", CONFIG) if method != "auto"]
STUDIES = {
    "calvo": ("calvo",),
    "calvo-5": ("calvo", "replicates=5"),
    "calvo-10": ("calvo", f"methods={TEN}", "replicates=10"),
    "calvo-50": ("calvo", f"methods={TEN}"),
    "youngs": ("youngs", f"methods={WITHOUT_AUTO}"),
}
REPEATS = 3  # of the demo and the short commands
AXES = ["source", "labelling", "bias", "n_labelled", "prior", "method"]
METRICS = ["f1", "accuracy", "auc"]
ROUNDING = 1e-12
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


def unpack(tree, commit):
    tree.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=tree, check=True)


def forget_kernels(tree):
    for kernel in (tree / "src").rglob("*.nb[ci]"):
        kernel.unlink()


def install(tree, commit):
    if not tree.exists():
        unpack(tree, commit)
    subprocess.run(["./run", "true"], cwd=tree, env=ENVIRONMENT, check=True)


def snakemake(tree, *arguments):
    """Return the time of the whole command, and the memory of its largest process."""
    start = time.perf_counter()
    with (tree / "log.txt").open("a") as log:
        command = ["./run", "snakemake", *arguments]
        process = subprocess.Popen(command, cwd=tree, env=ENVIRONMENT, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed; see {log.name}")
    seconds = time.perf_counter() - start
    return {
        "CPU s": usage.ru_utime + usage.ru_stime,
        "s": seconds,
        "MB": usage.ru_maxrss / RSS_UNITS_PER_MB,
    }


def from_nothing(tree, case, *settings, target="all", cores="all"):
    shutil.rmtree(tree / case, ignore_errors=True)
    forget_kernels(tree)
    return snakemake(tree, target, "--cores", cores, "--config", f"results={case}", *settings)


def measure_study(tree, case):
    saved = tree / f"{case}.json"
    if not saved.exists():
        study, *settings = STUDIES[case]
        saved.write_text(json.dumps(from_nothing(tree, case, *settings, target=study, cores="1")))
    measured = json.loads(saved.read_text())
    return {name: measured[name] for name in ("CPU s", "MB")}


def show_ratios(case, measured):
    table = pd.DataFrame(measured).T.rename_axis(case)
    if len(table) == len(COMMITS):
        table.loc["ratio"] = table.loc["current"] / table.loc["release"]
    show(table, 2)


def seconds_by_method(results):
    """Return the CPU time of each method's training jobs."""
    seconds = Counter()
    for file in results.glob("stages/train/*/*/*/usage.json"):
        seconds[file.parents[1].name] += json.loads(file.read_text())["cpu_seconds"]
    return seconds


def show_methods(trees, case, both):
    """`both` has each fold's scores, and the release's with the suffix "_before"."""
    before, after = (pd.Series(seconds_by_method(tree / case)) for tree in trees.values())
    table = {"CPU s, release": before, "CPU s": after, "ratio": after / before}
    by_fold = {}
    for suffix, name in (("_before", ", release"), ("", "")):
        by_fold[f"F{name}"] = 100 * both[f"f1{suffix}"]
        error = both[f"estimated_prior{suffix}"] - both[f"true_prior{suffix}"]
        by_fold[f"prior's error{name}"] = error.abs()
    table |= pd.DataFrame(by_fold).groupby(both["method"]).mean().sort_index(axis=1)
    differs = [(both[metric] - both[f"{metric}_before"]).abs() > ROUNDING for metric in METRICS]
    table["folds that differ"] = (
        pd.concat(differs, axis=1).any(axis=1).groupby(both["method"]).sum()
    )
    show(pd.DataFrame(table).rename_axis("method"), 4)


def show_score_changes(trees, case):
    files = [tree / case / STUDIES[case][0] / "scores.parquet" for tree in trees.values()]
    before, after = map(pd.read_parquet, files)
    cell = [axis for axis in AXES if axis in before]
    both = before.merge(after, on=[*cell, "replicate", "fold"], suffixes=("_before", ""))
    assert len(both) == len(before) == len(after)
    show_methods(trees, case, both)
    for metric in METRICS:
        both[metric] -= both[f"{metric}_before"]
    sizes = both[METRICS].abs()
    by_cell = both.groupby(cell, dropna=False)[METRICS].mean()
    summary = {
        "folds": sizes.count(),
        "folds that differ": (sizes > ROUNDING).sum(),
        "most in a fold": sizes.max(),
        "most in a cell's mean": by_cell.abs().max(),
    }
    show(pd.DataFrame(summary).rename_axis("metric"), 6)


def compare_study(trees, case):
    with ThreadPoolExecutor() as pool:
        measured = pool.map(measure_study, trees.values(), [case] * len(trees))
    show_ratios(case, dict(zip(trees, measured, strict=True)))
    if len(trees) == len(COMMITS):
        show_score_changes(trees, case)


def compare_demo(trees):
    runs = {name: [] for name in trees}
    for _ in range(REPEATS):
        for name, tree in trees.items():
            runs[name].append(from_nothing(tree, "demo"))
    show_ratios("demo", {name: pd.DataFrame(own).median() for name, own in runs.items()})
    commands = {"--version": ["--version"], "nothing to do": ["--config", "results=demo"]}
    for name, arguments in commands.items():
        seconds = [snakemake(trees["current"], *arguments)["s"] for _ in range(REPEATS)]
        print(f"{name}: {statistics.median(seconds):.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="+", choices=["demo", *STUDIES])
    parser.add_argument("--only", choices=COMMITS, help="measure one version")
    options = parser.parse_args()
    trees = {name: options.folder / name for name in COMMITS if options.only in (None, name)}
    for name, tree in trees.items():
        install(tree, COMMITS[name])
    for case in options.cases:
        if case == "demo":
            compare_demo(trees)
        else:
            compare_study(trees, case)

"""The average precision of `auto` in finished studies, beside that of the last release's.

Usage: release_ranking.py FOLDER STUDY..., where a study is its folder, such as results/hard-cases.
The release is installed in FOLDER from git. It is given each fit's very rows, groups and seed, so
it need not know the study.
"""

import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd
from common import show
from release import COMMITS, ENVIRONMENT, install
from sklearn.metrics import average_precision_score

from posonly import load_fit
from posonly.study.cache.last_run import LastRun

# From each fit that it reads, the scores of the held-out rows, or else of the unlabelled ones.
IN_THE_RELEASE = """
import pickle, sys, warnings
from posonly import AutoPUClassifier

warnings.simplefilter("ignore")
while sys.stdin.buffer.peek():
    X, s, groups, seed, held_out = pickle.load(sys.stdin.buffer)
    model = AutoPUClassifier(random_state=seed).fit(X, s, groups=groups)
    scores = model.oof_decision_[s == 0] if held_out is None else model.decision_function(held_out)
    pickle.dump(scores, sys.stdout.buffer)
    sys.stdout.flush()
"""


def release_scores(release, fit, held_out):
    pickle.dump((fit.X, fit.s, fit.groups, fit.estimator.random_state, held_out), release.stdin)
    release.stdin.flush()
    return pickle.load(release.stdout)


def compare(release, folder):
    """Yield both versions' average precision for each fit whose rows have a hidden positive."""
    run = LastRun.read(folder)
    cells = run.job(folder, run.jobs["score"]).task["cells"].values()
    stored = pd.read_parquet(folder / "scores.parquet").query("method == 'auto'")
    for cell in cells:
        in_cell = stored[(stored[list(cell)] == pd.Series(cell)).all(axis=1)]
        for row in in_cell.itertuples():
            fit = load_fit(folder, "auto", row.replicate, row.fold, **cell)
            if not fit.y_test.any():
                continue
            if set(fit.rows_test).isdisjoint(fit.rows):  # surveys, scored only by their AUC
                held_out = fit.X_test
                model = fit.estimator.fit(fit.X, fit.s, groups=fit.groups)
                ours = average_precision_score(fit.y_test, model.decision_function(held_out))
            else:
                held_out, ours = None, row.average_precision
            before = average_precision_score(fit.y_test, release_scores(release, fit, held_out))
            yield {"case": cell.get("case", cell["source"]), "release": before, "now": ours}


def summary(fits):
    fits = fits.assign(gain=fits.now - fits.release)
    by_case = pd.concat([fits, fits.assign(case="all")]).groupby("case", sort=False)
    return by_case.mean().assign(its_error=by_case.gain.sem(), fits=by_case.size())


if __name__ == "__main__":
    tree, *studies = map(Path, sys.argv[1:])
    install(tree / "release", COMMITS["release"])
    with subprocess.Popen(
        ["./run", "python", "-c", IN_THE_RELEASE],
        cwd=tree / "release",
        env=ENVIRONMENT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as release:
        for study in studies:
            print(study.name)
            show(summary(pd.DataFrame(compare(release, study))))

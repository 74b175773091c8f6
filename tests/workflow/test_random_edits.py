"""After any edit, a run gives what a run from nothing does. POSONLY_TEST_SEED draws other edits."""

import os
import random
import shutil
import time

from pandas.testing import assert_frame_equal
from workspaces import Workspace

SEED = int(os.environ.get("POSONLY_TEST_SEED", 0))
SCORES = "results/tiny/scores.parquet"
N_FITS = 4  # of the one training job

# Each of these files has one number, and every number moves the scores.
FILES = {
    "source.py": """\
from pathlib import Path
import numpy as np

def load():
    shift = "NUMBER"
    print(f"Using {shift}")
    parts = sum(float(part.read_text()) for part in Path("rows").glob("*.txt"))
    y = np.arange(300) % 2
    return np.random.default_rng(0).normal(size=(300, 1)) + y[:, None] + float(shift) + parts, y
""",
    "method.py": """\
import os, time
from pathlib import Path
from helper import OFFSET

fits = []

class Mine:
    def __init__(self, shift=0):
        self.shift = shift

    def fit(self, X, s):
        parts = sum(float(part.read_text()) for part in Path("parts").glob("*.txt"))
        Path("parts/last.log").write_text("fitted")
        self.shift_ = self.shift + OFFSET + float(Path("shift.txt").read_text()) + parts + NUMBER
        fits.append(1)
        if "TURNS" in os.environ:
            Path(os.environ["TURNS"], f"in fit {len(fits)}").touch()
            while not Path(os.environ["TURNS"], f"go on {len(fits)}").exists():
                time.sleep(0.01)

    def decision_function(self, X):
        return X[:, 0] + self.shift_

    def predict(self, X):
        return self.decision_function(X) > 0
""",
    "metric.py": "def mean(y_true, scores):\n    return scores.mean() + NUMBER\n",
    "helper.py": "OFFSET = NUMBER\n",
    "shift.txt": "NUMBER",
    "rows/first.txt": "NUMBER",
    "parts/first.txt": "NUMBER",
}
READ_BY_TRAINING = ["method.py", "helper.py", "shift.txt", "parts/first.txt"]


def configure(config):
    config["cache"] = "cache"
    config["source_definitions"] = {"own": {"kind": "function", "call": "source.py:load"}}
    config["method_definitions"] = {"mine": {"class": "method.py:Mine", "seconds_per_fit": 5}}
    config["metric_definitions"] = {"mean": {"call": "metric.py:mean", "needs": "scores"}}
    cell = {"sources": ["own"], "sampling": {"n_labelled": 40, "prior": 0.3, "n_unlabelled": 100}}
    config["studies"]["tiny"] = {"cells": [cell], "methods": ["mine"], "metrics": ["mean"]}
    config["studies"]["tiny"] |= {"replicates": 1, "folds": N_FITS}


class Editor:
    def __init__(self, workspace, rng):
        self.workspace = workspace
        self.rng = rng
        self.earlier = []  # each saved file with its text before

    def number(self):
        return self.rng.randrange(1000, 10_000) / 10_000

    def save(self, name):
        """The date stays, and mostly the size."""
        path = self.workspace.folder / name
        if path.exists():
            self.earlier.append((name, path.read_text()))
        self.workspace.write(name, FILES.get(name, "NUMBER").replace("NUMBER", str(self.number())))
        os.utime(path, (0, 0))

    def add_part(self):
        self.save(f"{self.rng.choice(['rows', 'parts'])}/{self.number()}.txt")

    def undo(self):
        if not self.earlier:
            return self.add_part()
        self.workspace.write(*self.earlier.pop())

    def set_parameter(self):
        params = {"shift": self.number()}
        self.workspace.configure(lambda c: c["method_definitions"]["mine"].update(params=params))

    def set_seed(self):
        self.workspace.configure(lambda config: config.update(seed=self.rng.randrange(10**6)))

    def save_during_job(self, name, fits):
        turns = self.workspace.folder.with_name("turns")
        shutil.rmtree(turns, ignore_errors=True)
        turns.mkdir()
        self.set_parameter()  # so that there is a job
        process = self.workspace.start(SCORES, TURNS=str(turns))
        for fit in range(1, N_FITS + 1):
            while not (turns / f"in fit {fit}").exists():
                assert process.poll() is None, process.communicate()[0]
                time.sleep(0.01)
            if fit in fits:
                self.save(name)
            (turns / f"go on {fit}").touch()
        assert "changed while it ran" in process.communicate()[0]


def edits_of(editor):
    rng = editor.rng
    edits = [(editor.save, name) for name in rng.sample(list(FILES), 4)]
    edits += [(editor.add_part,), (editor.undo,), (editor.set_parameter,), (editor.set_seed,)]
    fits = range(1, N_FITS + 1)
    edits += [
        (editor.save_during_job, "method.py", [rng.choice(fits[:-1]), N_FITS]),
        (editor.save_during_job, rng.choice(READ_BY_TRAINING), fits),
        (editor.save_during_job, "parts/new.txt", [rng.choice(fits)]),
    ]
    rng.shuffle(edits)
    return edits


def test_after_each_edit_the_results_are_those_of_a_run_from_nothing(tmp_path):
    workspace = Workspace.create(tmp_path / "workspace")
    workspace.configure(configure)
    editor = Editor(workspace, random.Random(SEED))
    for name in FILES:
        editor.save(name)
    workspace.run(SCORES)
    for step, (edit, *arguments) in enumerate(edits_of(editor)):
        before = workspace.scores()
        edit(*arguments)
        workspace.run(SCORES)
        fresh = f"fresh-{step}"
        workspace.run(
            f"{fresh}/tiny/scores.parquet", "--config", f"results={fresh}", f"cache={fresh}/c"
        )
        assert not workspace.scores(fresh).equals(before), (edit.__name__, arguments)
        assert_frame_equal(workspace.scores(), workspace.scores(fresh), check_exact=True)

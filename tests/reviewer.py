"""`posonly review`, run in the working folder, and a person who fills in its sheets."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
from analyst import table

from posonly import Review
from posonly.cli import main

ON_TOPIC = ["bee", "pollen", "hive", "nectar", "colony", "queen", "honey", "forager"]


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def claims(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    return table(n_rows, seed=seed).assign(
        id=[f"C{number:04d}" for number in range(n_rows)],
        paid=rng.integers(1, 1000, n_rows),
        region=rng.choice(["North", "south"], n_rows),
    )


def papers(n_rows=150, first=0):
    """Every fifth is about bees."""
    rng = np.random.default_rng(first)
    common = [f"word{letter}{other}" for letter in "abcdefghijkl" for other in "abcdefghijkl"]
    records = []
    for number in range(first, first + n_rows):
        words = [*rng.choice(common, 30), *rng.choice(ON_TOPIC, 8 * (number % 5 == 0))]
        title, abstract = " ".join(words[-5:]), " ".join(rng.permutation(words))
        records.append(f"TY  - JOUR\nTI  - Paper {number}: {title}\nAB  - {abstract}\nER  - \n\n")
    return records


class Reviewer:
    def __init__(self, capsys):
        self._capsys = capsys
        self.frame = claims()

    def __call__(self, line, status=0):
        """Return what it printed, or its one line of error."""
        returned = main(["review", *shlex.split(line)])
        printed = self._capsys.readouterr()
        assert returned == status, printed
        if status:
            assert printed.err.count("\n") == 1
            assert "POSONLY_TRACEBACK" not in printed.err
        return printed.err if status else printed.out

    def refused(self, line):
        return self(line, status=1)

    def start(self, options="", frame=None):
        self.frame = self.frame if frame is None else frame
        self.frame.to_csv("in.csv", index=False)
        return self(f"start in.csv rev --label known --ignore truth {options}")

    def update(self, frame, options="", status=0):
        frame.to_csv("later.csv", index=False)
        return self(f"update rev later.csv {options}", status)

    def sheet(self, options=""):
        """Ask for one, and return it filled in."""
        name = re.search(r"Wrote (\S+):", self(f"next rev {options}"))[1]
        return filled(read(name))

    def hand_in(self, sheet, options="", name="sheet.csv", status=0):
        sheet.to_csv(name, index=False)
        return self(f"answer rev {name} {options}", status)

    def summary(self, options=""):
        self(f"status rev --summary status.json {options}")
        return json.loads(Path("status.json").read_text("utf-8"))

    def exported(self, options=""):
        Path("export.csv").unlink(missing_ok=True)
        self(f"export rev -o export.csv {options}")
        return read("export.csv")

    def statuses(self):
        return Review.open("rev").ranking()["status"]

    def n_answers(self):
        return len(Review.open("rev").history())

    def assert_answers_are_true(self, n_rows):
        rows = self.exported().query("status in ['confirmed', 'refuted']")
        assert len(rows) == n_rows
        assert rows["decision"].tolist() == filled(rows)["answer"].tolist()


def filled(sheet):
    return sheet.assign(answer=np.where(sheet["truth"].isin(["1", "True"]), "yes", "no"))

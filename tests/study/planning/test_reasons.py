"""The reasons that a run gives, for each row of the table in docs/concepts/reruns.md.

The stages up to the scores run in this process, unwatched. So each job is said to have read the
files in READS. tests/workflow/test_reruns.py has the edits to files that real jobs read.
"""

import copy
import shutil
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pytest
from in_process import NO_TRACKING, PLAIN_RUN, STAGES

from posonly._utils.imports import separate_imports
from posonly.study.cache import jobs
from posonly.study.cache.fingerprints import UNSETTLED, fingerprint
from posonly.study.cache.jobs import FitTally, Job, Record
from posonly.study.cache.last_run import GivenConfig
from posonly.study.config.load import make_config
from posonly.study.planning import versions
from posonly.study.planning.edits import changed_key
from posonly.study.planning.progress import Step
from posonly.study.planning.workflow import Workspace
from posonly.study.stages.context import Context
from posonly.study.stages.running import stage_function

FILES = {
    "mine.py": """\
import numpy as np

class Mine:
    def __init__(self, cut=0.5, prior=0.5, fails=False):
        self.cut, self.prior, self.fails = cut, prior, fails

    def fit(self, X, s):
        if self.fails and s.sum() > 12:
            raise RuntimeError("no luck")
        self.size_, self.prior_ = len(s), 0.4

    def predict(self, X):
        return (np.asarray(X)[:, 0] > self.cut) * 1
""",
    "cut.txt": "1",
    "lib/dep-1.0.dist-info/RECORD": "dep.py,sha256=a,1",
    "rule.py": "def weights(X, y, rng):\n    return 1 + X[:, 0]\nother = weights\n",
    "metric.py": "def calls(y_true, predicted):\n    return predicted.mean()\n",
    "data.csv": "u,y\n" + "".join(f"{n % 7 / 7},{n % 2}\n" for n in range(120)),
}
READS = {  # by the name of the job's directory, or by its stage
    "plain": ["mine.py", "cut.txt", "lib/dep-1.0.dist-info/RECORD"],
    "simulate": ["rule.py"],
    "score": ["metric.py"],
}
MINE = {"class": "mine.py:Mine"}
INK = {"rule": "rule.py:weights", "name": "ink", "share": [0.4, 0.6]}
# Each method has 8 fits: 2 shares, 2 replicates and 2 folds.
CONFIG = {
    "source_definitions": {
        name: {"kind": "table", "path": "data.csv", "class_column": "y", "positive": 1}
        for name in ("rows", "more")
    },
    "method_definitions": {
        "plain": MINE | {"params": {"cut": 0.4}},
        "told": MINE | {"prior_param": "prior"},
        "drawn": MINE | {"search": {"cut": {"uniform": [0, 1]}}, "draws": 2},
        "gridded": MINE | {"grid": {"cut": [0.2, 0.6]}, "select_by": "proxy_auc"},
        "spare": {"class": "sklearn.dummy:DummyClassifier"},
    },
    "metric_definitions": {"calls": {"call": "metric.py:calls"}},
    "studies": {
        "it": {
            "cells": [
                {
                    "sources": ["rows"],
                    "labelling": INK,
                }
            ],
            "methods": ["plain", "told", "drawn", "gridded"],
            "metrics": ["f1", "calls"],
            "replicates": 2,
            "folds": 2,
        }
    },
}
PLAIN, TOLD, DRAWN, GRIDDED = (
    f"method_definitions.{name}" for name in ("plain", "told", "drawn", "gridded")
)
IT = "studies.it"
LABELLING = f"{IT}.cells.0.labelling"
SHOWN = "tables, figures and report"
TESTS = f"tests, {SHOWN}"
SCORES = f"scores, {TESTS}"
REUSED = "In these fits, any candidate that was tried before is reused."


def edited(edits):
    config = copy.deepcopy(CONFIG)
    for key, value in edits.items():
        *path, last = (int(part) if part.isdigit() else part for part in key.split("."))
        entry = config
        for part in path:
            entry = entry[part] if isinstance(part, int) else entry.setdefault(part, {})
        entry[last] = value
    return config


def plan(edits, study="it", forced=()):
    invocation = SimpleNamespace(**vars(PLAIN_RUN) | {"forced_rules": lambda: forced})
    workspace = Workspace(make_config(edited(edits)), invocation)
    workspace.outputs(study)
    return workspace


def to_run(workspace):
    return [job for job in workspace.jobs.values() if Record.read(job.folder) is None]


def later_jobs(workspace):
    return [job for job in workspace.jobs.values() if job.stage not in STAGES[:-1]]


def said(edits=None, **options):
    workspace = plan(edits or {}, **options)
    steps = [Step("", job) for job in to_run(workspace)]
    steps += [Step("", job, copies=True) for job in later_jobs(workspace)]
    return [line.strip() for line in workspace.reasons(steps)]


def why(edits=None, **options):
    return said(edits, **options)[1:]


def run(edits=None, stop_at=None, **options):
    """The stages after the scores only write their key."""
    workspace = plan(edits or {}, **options)
    for planned in workspace.jobs.values():
        planned.save()
    workspace.note_run(GivenConfig())
    for job in (Job.read(planned.folder) for planned in to_run(workspace)):
        if job.stage == stop_at:
            return workspace
        tally = None
        if job.stage in STAGES:
            with separate_imports():
                tally = stage_function(job.stage)(Context(job, NO_TRACKING))
        else:
            job.output.mkdir()
            (job.output / f"{job.stage}.txt").write_text(job.key)
        names = READS.get(job.folder.parent.name) or READS.get(job.stage, [])
        reads = {name: fingerprint(Path(name)) for name in names}
        inputs = [Record.finished(stored.path.parent).content for stored in job.all_inputs()]
        Record.of(job, reads, inputs, tally or FitTally()).save(job.folder)
        job.usage.touch()
    for job in later_jobs(workspace):
        jobs.publish(job, Path("results", job.folder.parent.name))
    return workspace


def append(name, text="\nedited = 1\n"):
    with Path(name).open("a") as file:
        file.write(text)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reasons")
    with chdir(folder):
        for name, text in FILES.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        assert said() == [
            f"To train: 32 fits, then the {SCORES}.",
            "No earlier run is stored for it -> 32 fits",
        ]
        run()
    return folder


@pytest.fixture(autouse=True)
def workspace(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "copy"))


# One key with its new value, how the change is worded, and what it touches.
KEYS = [
    (f"{PLAIN}.params.cut", 0.3, "from 0.4 to 0.3", "8 fits"),
    (f"{TOLD}.prior_scale", 2.5, "from 1 to 2.5", "8 fits"),
    (f"{TOLD}.prior_from", "plain", "from 'true' to plain", "8 fits"),
    (f"{PLAIN}.keep", ["size_"], "from [] to [size_]", "8 fits"),
    (f"{DRAWN}.validation", 0.3, "from unset to 0.3", "8 fits"),
    (f"{DRAWN}.tuning_folds", 3, "from unset to 3", "8 fits"),
    (f"{PLAIN}.timeout", 1e-9, "from unset to 1.0e-09", "8 fits"),
    (f"{IT}.scored_rows", "unlabelled", "from all to unlabelled", "24 fits"),
    (f"{IT}.folds", 3, "from 2 to 3", "48 fits"),
    (f"{IT}.protocol", "transductive", "from folds to transductive", "16 fits"),
    (f"{LABELLING}.name", "pen", "from ink to pen", "32 fits"),
    (f"{LABELLING}.rule", "rule.py:other", "from 'rule.py:weights' to 'rule.py:other'", "32 fits"),
    ("seed", 1, "from 0 to 1", "32 fits"),
    ("source_definitions.rows.positive", 0, "from 1 to 0", "32 fits"),
    (f"{IT}.metrics", ["f1", "calls", "brier"], "from [f1, calls] to [f1, calls, brier]", SCORES),
    ("metric_definitions.calls.needs", "scores", "from calls to scores", SCORES),
    (f"{LABELLING}.share", [0.4], "from [0.4, 0.6] to [0.4]", SCORES),
    ("replicates", 1, "from unset to 1", SCORES),
    (f"{IT}.alpha", 0.05, "from 0.01 to 0.05", TESTS),
    (f"{IT}.pairs", "all", "from best to all", TESTS),
    (f"{IT}.against", "told", "from unset to told", TESTS),
    (f"{IT}.correction", "holm", "from benjamini-yekutieli to holm", TESTS),
    (f"{PLAIN}.label", "A {b}", "from unset to 'A {b}'", SHOWN),
    ("source_definitions.rows.label", "Rows", "from unset to Rows", SHOWN),
    (f"{IT}.tables.rows", ["method"], "from unset to [method]", SHOWN),
    ("tables.bold", "best", "from test to best", SHOWN),
    (f"{IT}.figures.x", "share", "from unset to share", SHOWN),
    ("figures.width", 3.25, "from 6.5 to 3.25", SHOWN),
    ("tables.decimals", 1, "from 2 to 1", "tables"),
    ("tables.font_size", "tiny", "from scriptsize to tiny", "tables"),
]


@pytest.mark.parametrize(("key", "value", "change", "touched"), KEYS, ids=[row[0] for row in KEYS])
def test_a_key_is_named_as_it_is_written(key, value, change, touched):
    heading, *lines = said({key: value})
    assert lines == [f"{key} changed {change} -> {touched}"]
    if not touched.endswith("fits"):
        assert heading == f"Nothing is retrained. To make: the {touched}."


@pytest.mark.parametrize(
    ("key", "value", "change", "n_fits"),
    [
        (f"{DRAWN}.draws", 5, "from 2 to 5", 8),
        (f"{DRAWN}.search.cut.uniform", [0, 2], "from [0.0, 1.0] to [0.0, 2.0]", 8),
        (f"{GRIDDED}.grid.cut", [0.2, 0.6, 0.8], "from [0.2, 0.6] to [0.2, 0.6, 0.8]", 8),
        (f"{GRIDDED}.select_by", "oracle", "from proxy_auc to oracle", 8),
        (
            f"{DRAWN}.select_by",
            ["proxy_auc", "oracle"],
            "from proxy_auc to [proxy_auc, oracle]",
            16,
        ),
    ],
)
def test_a_wider_search_reuses_its_candidates(key, value, change, n_fits):
    assert why({key: value}) == [f"{key} changed {change} -> {n_fits} fits", REUSED]


@pytest.mark.parametrize(
    ("edits", "lines"),
    [
        ({f"{IT}.methods": ["plain", "spare"]}, ["New method spare -> 8 fits"]),
        ({f"{IT}.cells.0.sources": ["rows", "more"]}, ["New source more -> 32 fits"]),
        ({f"{LABELLING}.share": [0.5, 0.7]}, ["New cells with share=0.5 or share=0.7 -> 32 fits"]),
        ({f"{LABELLING}.share": [0.4, 0.5, 0.6]}, ["New cells with share=0.5 -> 16 fits"]),
        (
            {LABELLING: [INK, {"rule": "rule.py:other", "name": "pen", "share": 0.4}]},
            ["New cells with labelling=pen -> 16 fits"],
        ),
        (
            {f"{IT}.methods": ["plain"]},
            [f"{IT}.methods changed from [plain, told, drawn, gridded] to [plain] -> {SCORES}"],
        ),
        ({f"{IT}.replicates": 5}, ["More replicates (2 before, 5 now) -> 48 fits"]),
        ({f"{PLAIN}.{key}": 2 for key in ("threads", "mem_mb", "seconds_per_fit", "timeout")}, []),
    ],
)
def test_what_is_new_and_what_changes_nothing(edits, lines):
    assert why(edits) == lines


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("mine.py", "# a comment", None),
        ("mine.py", "edited = 1", "Changed: mine.py -> 8 fits"),
        ("cut.txt", "2", "Changed: cut.txt -> 8 fits"),
        ("data.csv", "0.5,1\n", "Changed: data.csv -> 32 fits"),
        ("rule.py", "edited = 1", "Changed: rule.py -> 32 fits"),
        ("metric.py", "edited = 1", f"Changed: metric.py -> {SCORES}"),
        (READS["plain"][2], "\nnew.py,sha256=b,1", "The package dep changed -> 8 fits"),
        (
            "results/it/tables.txt",
            "x",
            "Deleted, cut short or edited: results/it/tables.txt -> copies the tables again",
        ),
    ],
)
def test_a_file_is_one_cause(name, text, line):
    append(name, text)
    assert why() == ([line] if line else [])


def test_a_long_list_is_said_to_be_reordered_only_if_it_is():
    widths = [100] * 10 + [50]
    assert changed_key(("widths",), widths, widths[::-1]).detail == " in its order"
    assert changed_key(("widths",), widths, [*widths, 50]).detail == ""


def test_a_template_is_named():
    Path("templates").mkdir()
    append("templates/table.tex", "% ours")
    assert why() == [f"Now there: templates/table.tex -> {SHOWN}"]
    run()
    append("templates/table.tex", " too")
    assert why() == [f"Changed: templates/table.tex -> {SHOWN}"]


def test_an_upgraded_package_is_named_with_its_versions(monkeypatch):
    edits = {f"{IT}.methods": ["spare"]}
    monkeypatch.setattr(versions, "_origin", lambda *_: "scikit-learn 1.0")
    run(edits)
    monkeypatch.setattr(versions, "_origin", lambda *_: "scikit-learn 2.0")
    assert why(edits) == ["The package scikit-learn changed from 1.0 to 2.0 -> 8 fits"]


def test_several_edits_are_told_apart_and_idle_ones_are_left_out():
    append("cut.txt")
    edits = {f"{TOLD}.params.cut": 0.1, f"{IT}.alpha": 0.1, f"{PLAIN}.mem_mb": 5}
    edits |= {"tables.decimals": 0, f"{IT}.tables.decimals": 3, f"{IT}.replicates": 3}
    edits |= {"method_definitions.spare.label": "Unused"}
    assert said(edits) == [
        f"To train: 32 fits, then the {SCORES}.",
        f"{TOLD}.params.cut changed from unset to 0.1 -> 8 fits",
        f"{IT}.alpha changed from 0.01 to 0.1 -> {TESTS}",
        f"{IT}.tables.decimals changed from unset to 3 -> tables",
        "Changed: cut.txt -> 8 fits",
        "More replicates (2 before, 3 now) -> 16 fits",
    ]


def test_an_undone_edit_uses_what_is_stored_and_is_no_cause_of_training():
    run({f"{PLAIN}.params.cut": 0.3})
    undone = f"{PLAIN}.params.cut changed from 0.3 to 0.4"
    assert said() == [
        "Nothing is retrained, and nothing is made anew.",
        f"{undone} -> uses the stored fits, {SCORES}",
    ]
    append("cut.txt")
    assert why() == ["Changed: cut.txt -> 8 fits"]


def test_the_old_value_is_that_of_the_last_run_that_finished_the_job():
    run({f"{PLAIN}.params.cut": 0.3})
    run()
    run({f"{PLAIN}.params.cut": 0.2}, stop_at="train")
    changed = f"{PLAIN}.params.cut changed from 0.4 to"
    assert why({f"{PLAIN}.params.cut": 0.1}) == [f"{changed} 0.1 -> 8 fits"]
    assert why({f"{PLAIN}.params.cut": 0.2}) == [
        f"{changed} 0.2 -> 8 fits",
        "Left unfinished by an earlier run -> 8 fits",
    ]


def test_an_interruption_is_not_told_once_a_later_run_has_finished():
    append("cut.txt")
    run(stop_at="train")
    Path("cut.txt").write_text(FILES["cut.txt"])
    run()
    append("mine.py")
    assert why() == ["Changed: mine.py -> 8 fits"]


def test_what_a_narrowed_run_left_out_is_not_new():
    run({"methods": ["told"], "replicates": 1})
    assert why({f"{PLAIN}.params.cut": 0.3})[0] == (
        f"{PLAIN}.params.cut changed from 0.4 to 0.3 -> 8 fits"
    )
    assert not any("New" in line or "More" in line for line in why({"seed": 1}))


def test_another_study_shares_fits_but_no_history():
    other = {"studies.other": CONFIG["studies"]["it"]}
    new = "No earlier run is stored for other"
    assert why(other, study="other") == [f"{new} -> {SCORES}"]
    assert why({"studies.other": other["studies.other"] | {"folds": 3}}, study="other") == [
        f"{new} -> 48 fits"
    ]
    append("cut.txt")
    assert why(other, study="other")[0] == "Changed: cut.txt -> 8 fits"
    run(other, study="other")
    assert why() == [f"Changed: cut.txt -> {SCORES}; uses the stored fits"]


def test_without_notes_of_the_last_run_nothing_is_guessed():
    Path("results/it/.jobs/last-run.json").unlink()
    assert why({"seed": 1}) == ["seed changed from 0 to 1 -> 32 fits"]
    for file in Path("results").rglob("settings.json"):
        file.unlink()
    assert why({"seed": 1}) == ["The task of the stage simulate changed, in seed -> 32 fits"]


def test_forcing_is_told_also_in_the_next_run():
    assert why(forced={"stage_simulate"}) == ["Forced -> 32 fits"]
    assert why(forced={"stage_test"}) == [f"Forced -> {TESTS}"]
    run(forced={"stage_train"}, stop_at="train")
    assert why() == ["Forced by an earlier run, which did not finish -> 32 fits"]


@pytest.mark.parametrize(
    ("pattern", "touched"),
    [("train/rows/plain/*", "8 fits"), ("source/*/*", "32 fits"), ("tables/it/*", "tables")],
)
def test_a_stage_that_is_gone_is_named(pattern, touched):
    (folder,) = Path("results/stages").glob(pattern)
    shutil.rmtree(folder)
    assert why() == [f"Missing or cut short: {folder} -> {touched}"]


def test_a_file_that_changed_under_a_job_is_named():
    (folder,) = Path("results/stages").glob("train/rows/plain/*")
    record = Record.finished(folder)
    record.reads["cut.txt"] = UNSETTLED
    record.save(folder)
    assert why() == ["Changed while an earlier run read it: cut.txt -> 8 fits"]


def test_a_retry_counts_only_the_fits_that_failed():
    edits = {f"{PLAIN}.params.fails": True, f"{IT}.on_failure": "mark"}
    run(edits)
    assert why(edits | {"retry_failed": True}) == [
        "Failed before, and retry_failed is set -> 4 fits"
    ]


def test_a_familys_key_is_one_cause_and_a_variants_is_its_own():
    swept = {f"{TOLD}.prior_scale": [1, 2], f"{TOLD}.label": "A"}
    run(swept)
    assert why(swept | {f"{TOLD}.label": "B"}) == [f"{TOLD}.label changed -> {SHOWN}"]
    assert why(swept | {f"{TOLD}.params.cut": 0.1}) == [
        f"{TOLD}.params.cut changed from unset to 0.1 -> 16 fits"
    ]
    variant = "method_definitions.told[prior_scale=2]"
    assert why(swept | {f"{variant}.params.cut": 0.1}) == [
        f"{variant}.params.cut changed from unset to 0.1 -> 8 fits"
    ]
    assert why(swept | {f"{TOLD}.prior_scale": [1]}) == [
        f"{TOLD} changed, now without told[prior_scale=2] -> {SCORES}"
    ]


def test_a_data_file_that_is_not_there_is_named_before_its_job_fails():
    lines = said({"source_definitions.rows.path": "dtaa.csv"})
    assert lines[-1] == "The run will fail without dtaa.csv."

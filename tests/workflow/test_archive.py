"""An archive of a small study that has something private in every corner."""

import hashlib
import io
import re
import shlex
import shutil
import zipfile
from contextlib import chdir, contextmanager
from types import SimpleNamespace

import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml
from workspaces import Workspace

from posonly._utils.errors import InputError
from posonly.cli import main
from posonly.study.archive import __main__ as reader
from posonly.study.archive.supplement import Request, write_archive

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("archive")]

SECRET = "Zx81" * 6
TABLES_RULE = "stage_publish_tiny_tables"
METHOD = """\
import os
from pathlib import Path

import numpy as np
from neighbour import offset
from on_the_path import scale


class Near:
    def __init__(self, tag, weights):
        assert tag == "1e-3"
        self.limit = scale() * float(Path(weights).read_text()) + offset()

    def fit(self, X, s):
        self.centre = X[s == 1].mean(axis=0)

    def predict(self, X):
        return (np.abs(X - self.centre).mean(axis=1) < self.limit) * 1


class Failing(Near):
    def fit(self, X, s):
        key = Path(".env").read_text() if Path(".env").exists() else "none"
        raise OSError(f"{os.getcwd()}/a.txt, {Path.home()}/b.txt, https://me:{key}@host.example")
"""
NEIGHBOUR = """\
from pathlib import Path


def offset():
    return float(Path(__file__).with_name("offset.txt").read_text())
"""


def settings(folder, lab):
    params = {"tag": "QUOTED", "weights": str(folder / "weights.txt")}
    table = {"path": str(lab.with_name("patients.csv")), "class_column": "y", "positive": "a"}
    study = {
        "cells": [{"sources": "ward", "sampling": {"n_labelled": 20, "prior": 0.3}}],
        "methods": ["near", "twin", "failing"],
        "folds": 2,
        "title": "src",  # a text that names a folder does not put it on Python's path
        "predictions": True,
        "on_failure": "mark",
    }
    study["cells"][0]["sampling"]["n_unlabelled"] = 60
    return {
        "seed": 7,
        "results": str(folder / "out"),
        "source_definitions": {"ward": {"kind": "table", "group_column": "who", **table}},
        "method_definitions": {
            "near": {"class": f"{lab}/near.py:Near", "params": params},
            "twin": {"class": f"{lab}/near.py:Near", "params": params},  # three jobs get a server
            "failing": {"class": "../lab/near.py:Failing", "params": params},
            "unrelated": {"class": "own.py:Own", "params": {"password": SECRET}},
        },
        "studies": {"tiny": study},
        "collections": {"both": {"studies": ["tiny"]}},
    }


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    root = tmp_path_factory.mktemp("author")
    workspace = Workspace.create(root / "workspace")
    workspace.write("../lab/near.py", METHOD)
    workspace.write("../lab/neighbour.py", NEIGHBOUR)
    workspace.write("../lab/offset.txt", "0.1")
    workspace.write("src/on_the_path/__init__.py", "def scale():\n    return 2\n")
    workspace.write("weights.txt", "0.15")
    workspace.write(".env", SECRET)
    workspace.write("templates/report.html", "<p>Ours: {{ title }} {{ provenance.methods }}</p>")
    rows = (f"{i % 2},{i % 5 < 3 - i % 2:d},patient{i // 4},{'ab'[i % 2]}\n" for i in range(300))
    workspace.write("../patients.csv", "u,v,who,y\n" + "".join(rows))
    text = yaml.safe_dump(settings(workspace.folder, root / "lab"), sort_keys=False)
    workspace.write("config.yaml", f"# Kept in {root}\n" + text.replace("QUOTED", '"1e-3"'))
    workspace.run("both", "--cores", "1", "--config", "replicates=2")
    return workspace


def archived(author, output, studies=("both",), **options):
    with chdir(author.folder):
        notes = write_archive(Request(list(studies), output, **options))
    with zipfile.ZipFile(output) as archive:
        files = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    return SimpleNamespace(path=output, files=files, notes="\n".join(notes))


@pytest.fixture(scope="module")
def plain(author, tmp_path_factory):
    return archived(author, tmp_path_factory.mktemp("plain") / "a.zip")


@contextmanager
def edited(path, change):
    before = path.read_text()
    path.write_text(change(before))
    try:
        yield
    finally:
        path.write_text(before)


def test_it_has_the_code_that_ran_and_no_other(plain):
    own = {name.removeprefix("workspace/") for name in plain.files if name.startswith("workspace/")}
    assert own == {
        *("Snakefile", "config.yaml", "config/both.yaml", "profiles/default/config.yaml"),
        *("external/2/near.py", "external/2/neighbour.py", "src/on_the_path/__init__.py"),
        "templates/report.html",
    }
    assert {"results/both/report.html", "results/tiny/scores.parquet"} <= plain.files.keys()
    assert "results/tiny/predictions.parquet" not in plain.files
    lines = plain.files["requirements.txt"].decode().splitlines()
    assert f"pandas=={pd.__version__}" in lines
    assert all(re.fullmatch(r"[\w-]+==[\w.+!]+", line) for line in lines)


def test_nothing_private_goes_in(author, plain):
    texts = dict(plain.files)
    for name in filter(re.compile(r".*\.parquet").fullmatch, plain.files):
        file = pq.ParquetFile(io.BytesIO(plain.files[name]))
        texts[name] = f"{file.metadata.metadata} {file.read().to_pydict()}".encode()
    for private in (str(author.folder.parent), SECRET, "patient1", "unrelated"):
        assert [name for name, text in texts.items() if private.encode() in text] == []
    assert b"patient1" in (author.folder / "out/tiny/provenance.json").read_bytes()
    assert b"a.txt, [removed], https://me:[removed]@" in texts["results/tiny/scores.parquet"]
    assert "Left out as credentials: .env" in plain.notes


def test_the_readme_names_each_file_to_supply(author, plain):
    readme = plain.files["README.md"].decode()
    places = {
        "external/1/patients.csv": "../patients.csv",
        "external/2/offset.txt": "../lab/offset.txt",
        "weights.txt": "weights.txt",
    }
    assert dict(re.findall(r"`workspace/(\S+)` \| `(\w{64})`", readme)) == {
        place: hashlib.sha256((author.folder / origin).read_bytes()).hexdigest()
        for place, origin in places.items()
    }


def test_the_same_study_gives_the_same_bytes_from_anywhere(author, plain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (author.folder / "../lab/near.py").touch()
    folders = [str(author.folder / "out" / name) for name in ("both", "tiny")]
    assert main(["archive", *folders]) == 0
    assert (tmp_path / "both-archive.zip").read_bytes() == plain.path.read_bytes()
    with pytest.raises(InputError, match="exists already"):
        write_archive(Request(folders))


def test_the_stored_scores_give_the_tables_without_data(plain, tmp_path, monkeypatch, capsys):
    shutil.unpack_archive(plain.path, tmp_path)
    monkeypatch.chdir(tmp_path / "both-archive")
    assert reader.main(["from-scores"]) == 0
    assert re.search(r"tiny: ([1-9]\d*) of \1 files", capsys.readouterr().out)
    assert reader.main(["compare"]) == 1
    assert "workspace/results/tiny/tables.tex is missing" in capsys.readouterr().out


def test_with_its_data_it_rebuilds_the_same_tables(author, tmp_path, capsys):
    archive = archived(author, tmp_path / "a.zip", data=True)
    assert "results/tiny/predictions.parquet" in archive.files
    assert "workspace/.env" not in archive.files
    shutil.unpack_archive(archive.path, tmp_path)
    folder = tmp_path / "both-archive"
    (wheel,) = folder.glob("*.whl")
    shutil.unpack_archive(wheel, folder / "workspace/src", "zip")  # Workspace puts that on the path
    (command,) = re.findall(
        r"^PYTHONPATH=src snakemake (.*)", (folder / "README.md").read_text(), re.M
    )
    away = author.folder.parent.rename(tmp_path / "away")
    try:
        Workspace(folder / "workspace").run(*shlex.split(command), "--until", TABLES_RULE)
    finally:
        away.rename(author.folder.parent)

    with chdir(folder):
        assert reader.main(["compare"]) == 0
        assert "running times always differ: tables/costs.tex" in capsys.readouterr().out
        with edited(folder / "results/tiny/tables.tex", lambda text: f"% another\n{text}"):
            assert reader.main(["compare"]) == 1
        assert "-% another" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "addition", "message"),
    [
        ("../lab/neighbour.py", "x = 1\n", r"Changed since its last run: \.\./lab/neighbour\.py"),
        ("../patients.csv", "0,1,patient0,a\n", r"Changed since its last run: \S+patients\.csv"),
        ("templates/report.html", "more", "of tiny anew, as after a change to a template"),
        ("out/tiny/tables.tex", "% mine\n", r"not as its jobs wrote them: tables\.tex"),
        ("../lab/neighbour.py", "# /home/someone\n", r"neighbour\.py, line 6, holds a path"),
    ],
)
def test_it_refuses_with_the_cause_and_writes_nothing(author, tmp_path, name, addition, message):
    with (
        edited(author.folder / name, lambda text: text + addition),
        pytest.raises(InputError, match=message),
    ):
        archived(author, tmp_path / "a.zip")
    assert list(tmp_path.iterdir()) == []


def test_an_unfinished_study_is_refused(author, tmp_path):
    (record,) = author.folder.glob("out/stages/train/ward/near/*/record.json")
    with edited(record, lambda text: ""), pytest.raises(InputError, match="has yet to train near"):
        archived(author, tmp_path / "a.zip")


def test_a_config_that_was_edited_since_goes_in_as_it_ran(author, tmp_path):
    with edited(author.folder / "config.yaml", lambda text: text.replace("seed: 7", "seed: 8")):
        archive = archived(author, tmp_path / "a.zip", include=[author.folder / "weights.txt"])
    assert yaml.safe_load(archive.files["workspace/config.yaml"])["seed"] == 7
    assert "archived as it was then: config.yaml" in archive.notes
    assert archive.files["workspace/weights.txt"] == b"0.15"


def test_a_misspelt_study_gets_the_nearest(author, tmp_path):
    with pytest.raises(InputError, match=r"out/ holds no study 'tinny'\. Did you mean 'tiny'"):
        archived(author, tmp_path / "a.zip", ["tinny"])

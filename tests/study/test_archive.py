"""The parts of an archive that need no finished study."""

import gzip
import io
import json
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from workspaces import ROOT

from posonly import cli
from posonly._utils.errors import InputError
from posonly.study.archive import environment, privacy
from posonly.study.archive.own_files import _is_code
from posonly.study.archive.privacy import Screen, holds_credentials
from posonly.study.archive.settings import Layers, as_yaml
from posonly.study.cache.last_run import GivenConfig
from posonly.study.config.load import read_config

TOKEN = "Zx81" * 6


@pytest.fixture(scope="module")
def screen():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(privacy.getpass, "getuser", lambda: "qwyn")
        patch.setattr(privacy.socket, "gethostname", lambda: "zorn7.lab.example")
        return Screen([Path("/scratch/group/run"), Path("/data")], allowed=["sample_token"])


@pytest.mark.parametrize(
    "line",
    [
        'open("/scratch/group/run/x.csv")',
        "# from /home/someone/notes",
        r'"C:\Users\someone\x.csv"',
        'folder = "/data"',
        "# by Qwyn",
        'host = "zorn7"',
        f'"https://me:{TOKEN}@host.example/x"',
        f'"https://host.example/x?a=1&access_token={TOKEN}"',
        f'API_KEY: str = "{TOKEN}"',
        f'os.environ["HF_TOKEN"] = "{TOKEN}"',
        f'os.environ.get("HF_TOKEN", "{TOKEN}")',
        f'login("ghp_{TOKEN}")',
        f'login("hf_{"Zx" * 17}")',
        f'Client("sk-proj-a_{TOKEN}")',
        f'{{"Authorization": "Bearer {TOKEN}"}}',
        f'{{"Authorization": "Basic {TOKEN}=="}}',
        'connect(password="hunter")',
    ],
)
def test_private_text_is_refused_with_its_line_and_without_the_secret(screen, line):
    with pytest.raises(InputError, match=r"m\.py, line 2, holds") as refusal:
        screen.check({"m.py": f"import os\n{line}\n".encode()}, {})
    assert TOKEN not in str(refusal.value)
    assert "hunter" not in str(refusal.value)


def test_what_only_looks_private_passes(screen):
    code = f"""#!/usr/bin/env python
password = os.environ["DB_PASSWORD"]
url = f"https://{{user}}:{{password}}@host.example/home/page/data"
words = Vectorizer(token_pattern=r"\\w+", pad_token="[PAD]", tokenizer="bert-base-uncased-2")
sample_token = "{TOKEN}"
methods = ["sk-random-forest-500-trees", "hf_distilbert_base_uncased_l2"]
"Basic scikit-learn==1.5 wrapper, with basic cross-validation-10fold."
print(a /b/c, "data/x.csv", file=open("/dev/null"))
"""
    screen.check({"m.py": code.encode()}, {})
    assert screen.redacted("in /database, 3/4") == "in /database, 3/4"


def test_any_path_that_exists_here_counts(screen, tmp_path):
    assert screen.redacted(f"No file {tmp_path}/a.csv here") == "No file [removed] here"


def test_a_user_whose_name_is_a_word_counts_only_in_an_address(monkeypatch):
    monkeypatch.setattr(privacy.getpass, "getuser", lambda: "mark")
    assert Screen([]).redacted("on_failure: mark, mark@x") == "on_failure: mark, [removed]x"


def as_npz(text):
    content = io.BytesIO()
    np.savez_compressed(content, names=np.array([text]))
    return content.getvalue()


@pytest.mark.parametrize(
    "pack",
    [
        as_npz,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.encode("utf-16"),
        lambda text: b"\x89PNG\xff\x00tEXtSource\x00" + text.encode() + b"\xfe",
        lambda text: pd.DataFrame({"failure": [text] * 99}).to_parquet(compression="zstd"),
    ],
)
def test_the_last_check_looks_into_other_formats(screen, pack):
    screen.check({"file": pack("nothing of note here")}, {})
    with pytest.raises(InputError, match=r"file holds a path|line 1, holds a path"):
        screen.check({"file": pack("/scratch/group/run/a.csv")}, {})


def test_files_of_credentials_are_known_by_name():
    secret = [".env", "a/.env.local", ".netrc", "id_rsa", "api_key.txt", "secrets.yaml", ".aws/x"]
    others = ["environment.yaml", "tokens.txt", "keys.py", "secrets.py", "monkey.csv"]
    assert [name for name in secret + others if holds_credentials(Path(name))] == secret


def test_a_dump_of_a_database_is_data(tmp_path):
    files = [tmp_path / "patients.sql", tmp_path / "load.R"]
    for file in files:
        file.touch()
    assert [_is_code(file, is_read_by_source=True) for file in files] == [False, True]


OWN = """
version: 2
results: /somewhere
method_definitions:
  pnb: {class: "sklearn.svm:SVC", params: {a: "1e-3", b: 1e-3, c: {"1": 2, 0: x}}}  # a whole one
  helper: {class: "posonly:PNB"}
  told: {class: "mine.py:Told", prior_param: prior, prior_from: helper}
  spare: {class: "posonly:PNB"}
  spare-told: {class: "mine.py:Told", prior_param: prior, prior_from: spare}
  upu: {label: Risk}
metric_definitions:
  recall: {label: sensitivity}
studies:
  other: &shared
    cells: [{sources: magic, sampling: {n_labelled: 10, prior: 0.3}}]
    methods: [spare-told]
  it: {<<: *shared, methods: [pnb, told, ptan, upu]}
"""
MORE = 'method_definitions: {ptan: {params: {d: "5", e: 1e-2}}}'


def test_the_pruned_config_keeps_its_meaning(tmp_path):
    own, more = tmp_path / "config.yaml", tmp_path / "more.yaml"
    own.write_text(OWN)
    more.write_text(MORE)
    overrides = yaml.safe_load(MORE) | {"replicates": 3, "methods": ["pnb", "told", "ptan"]}
    overrides["method_definitions"]["ptan"]["params"] |= {"f": "7", "g": "true"}  # as by --config
    original = read_config(own, overrides, [more])

    layers = Layers.given(GivenConfig.of(own, overrides, [more])).pruned("it", original)
    config = layers.config()

    assert list(layers.own["method_definitions"]) == ["pnb", "helper", "told", "upu"]
    assert list(layers.own["studies"]) == ["it"]
    assert "somewhere" not in as_yaml(layers.own)
    methods = config.method_definitions
    assert methods["pnb"].params == {"a": "1e-3", "b": 0.001, "c": {"1": 2, 0: "x"}}
    assert methods["ptan"].params.items() >= {"d": "5", "e": 0.01, "f": 7, "g": True}.items()
    assert methods["ptan"] == original.method_definitions["ptan"]
    assert methods["told"].whole_sample is False  # as version 2 has it
    assert config.metric_definitions["recall"].label == "sensitivity"
    assert (config.replicates, config.methods) == (3, ["pnb", "told", "ptan"])


def test_the_wheel_has_what_the_projects_own_has_and_nothing_derived():
    _, content = environment.posonly_wheel()
    names = zipfile.ZipFile(io.BytesIO(content)).namelist()
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    for origin, target in build["targets"]["wheel"]["force-include"].items():
        for file in (ROOT / origin, *(ROOT / origin).rglob("*.*")):
            assert file.is_dir() or str(target / file.relative_to(ROOT / origin)) in names
    assert "posonly/catalogue.yaml" in names
    assert [name for name in names if "__pycache__" in name] == []


def test_a_package_from_a_url_is_not_pinned_and_its_address_stays_out(tmp_path, monkeypatch):
    origin = {"url": f"https://me:{TOKEN}@host.example/x", "vcs_info": {"commit_id": "abc123"}}
    notes = tmp_path / "lab_tools-2.0.dist-info"
    notes.mkdir()
    (notes / "METADATA").write_text("Name: lab_tools\nVersion: 2.0\nRequires-Dist: pytest\n")
    (notes / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(environment, "distributions", lambda: {"tools": ["lab_tools"]})
    recorded = {"python": ["3.11.1"], "numpy": ["2.0.1", "2.0.2"]}

    found = environment.Environment.of(recorded, ["tools"])

    assert found.unlisted == [("lab-tools", "2.0", "abc123", False)]
    assert {"pytest", "snakemake", "llvmlite"} <= found.pins.keys()
    assert {"lab-tools", "posonly", "mypy"}.isdisjoint(found.pins)
    assert "numpy==2.0.1\n" in found.requirements
    assert found.others == {"numpy": ["2.0.2"]}


def test_without_the_extra_it_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setattr(cli, "find_spec", lambda name: None)
    assert cli.main(["archive", "paper"]) == 1
    assert "its extra `workflow`" in capsys.readouterr().err

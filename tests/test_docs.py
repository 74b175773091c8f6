"""Run every snippet of the manual, page by page, in a new workspace.

A block marked `output` must be in what the last snippet printed. With `output, roughly`, its
numbers may differ, as those of a blend do from one processor to another.
One marked `data` needs those files of the mirror, as if they had been downloaded.
POSONLY_TEST_BIN names the bin folder of another installation, such as one from the built wheel.
The README's commands each start that installation's Python. Other pages get forks of it.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import forking
import pytest
import yaml
from workspaces import ROOT
from xopen import xopen

import posonly
from posonly.cli import _parser
from posonly.workspace import init_workspace

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (.*?) -->\n)?```(\w*)\n(.*?)```", re.S)
RUN_BY_CI = ("./run snakemake", "./run pytest")
INSTALLS = ("pip install", "./run pip install")
NUMBER = r"\d+(?:[.,]\d+)*"


def assert_roughly_in(expected, printed):
    for line in expected.splitlines():
        pattern = f"({NUMBER})".join(map(re.escape, re.split(NUMBER, line)))
        found = re.search(pattern, printed)
        assert found, f"{line}\n{printed}"
        ours, theirs = (
            [float(number.replace(",", "")) for number in numbers]
            for numbers in (found.groups(), re.findall(NUMBER, line))
        )
        assert ours == pytest.approx(theirs, rel=0.5, abs=0.05), line


def merge(config, addition):
    for key, entries in addition.items():
        config[key] = config.get(key, {}) | entries


def copy_from_mirror(names, downloads):
    for name in names:
        path = Path(os.environ.get("POSONLY_DATA", ""), name)
        found = [file for file in (path, Path(f"{path}.gz")) if file.exists()]
        if not found:
            pytest.skip(f"this page needs {name} under POSONLY_DATA")
        (downloads / name).parent.mkdir(parents=True, exist_ok=True)
        with xopen(found[0], "rb") as file:
            (downloads / name).write_bytes(file.read())


def write_stand_ins(installed, folder):
    """Give `folder` commands that run the installed ones in forks."""
    python = forking.of_installation(installed).python
    commands = {name: [*python, str(installed / name)] for name in ("posonly", "snakemake")}
    for name, command in (commands | {"python": python}).items():
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (folder / name).chmod(0o755)


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if "```" in p.read_text()], ids=lambda p: p.name)
def test_snippets(page, tmp_path, tmp_path_factory):
    if "\npdflatex " in page.read_text() and not shutil.which("pdflatex"):
        pytest.skip("this page needs pdflatex")
    if page.name.startswith("deep") and not find_spec("torch"):
        pytest.skip("this page needs torch")
    init_workspace(tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    installed = Path(os.environ.get("POSONLY_TEST_BIN", Path(sys.executable).parent))
    stand_ins = tmp_path_factory.mktemp("bin")
    if page.name != "README.md":
        write_stand_ins(installed, stand_ins)
    path = os.pathsep.join(map(str, [stand_ins, installed, os.environ["PATH"]]))
    env = os.environ | {"PATH": path, "COLUMNS": "80"}

    def run(*command):
        result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert result.returncode == 0, f"{command[-1]}\n{result.stdout}\n{result.stderr}"
        return result.stdout + result.stderr

    program = ""
    printed = ""
    for note, language, code in BLOCK.findall(page.read_text()):
        assert language in ("python", "sh", "yaml", "text"), code
        if note.startswith("data: "):
            copy_from_mirror(note.split()[1:], tmp_path / "data")
        if note == "runs until it is stopped":  # the browser's tests run such commands
            _parser().parse_args(shlex.split(code.split("posonly ")[1]))
        elif note.startswith("file: "):
            (tmp_path / note.removeprefix("file: ")).write_text(code)
        elif note.startswith("output"):
            if program:
                printed = run("python", "-c", program)
                program = ""
            if note == "output":
                assert " ".join(code.split()) in " ".join(printed.split())
            else:
                assert_roughly_in(code, printed)
        elif language == "yaml":
            config = yaml.safe_load((tmp_path / "config.yaml").read_text())
            merge(config, yaml.safe_load(code))
            (tmp_path / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        elif language == "python":
            program += code
        elif language == "sh":
            if program:
                run("python", "-c", program)
                program = ""
            lines = [line.split("  #")[0].strip() for line in code.replace("\\\n", "").splitlines()]
            lines = [
                line for line in lines if line not in RUN_BY_CI and not line.startswith(INSTALLS)
            ]
            script = "\n".join(line + " --dry-run" * (note == "long") for line in lines)
            printed = run("bash", "-ec", script.replace("./run ", ""))
    if program:
        run("python", "-c", program)


@pytest.mark.parametrize(
    "module", sorted({getattr(posonly, n).__module__ for n in posonly.__all__})
)
def test_docstring_examples(module):
    if module.startswith("posonly.deep."):
        pytest.importorskip("torch")
    assert doctest.testmod(import_module(module)).failed == 0


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_manual_names_every_public_name_and_option():
    api = (ROOT / "docs/reference/api.md").read_text()
    assert [name for name in posonly.__all__ if f"`{name}" not in api] == []
    reference = (ROOT / "docs/reference/rank-command.md").read_text()
    rank = _parser()._subparsers._group_actions[0].choices["rank"]
    options = set(re.findall(r"--[a-z-]+", rank.format_usage()))
    assert [option for option in options if option not in reference] == []

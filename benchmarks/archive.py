"""Does an archive rebuild its tables in a fresh environment? Usage: archive.py FOLDER [CASE...]

Each case is run in a new workspace and archived, and that workspace is moved away. The archive is
then unpacked elsewhere, and the commands of its README run as they are written. They get nothing
of this installation but its Python, and pip needs its index. FOLDER must be new.
"""

import argparse
import hashlib
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from common import ROOT

from posonly.workspace import init_workspace

BLOCK = re.compile(r"(?:<!-- (.*?) -->\n)?```(\w*)\n(.*?)```", re.S)
TO_SUPPLY = re.compile(r"^\| `workspace/(.+?)` \| `([0-9a-f]{64})` \|$", re.M)
CALVO = "snakemake calvo --config replicates=2 'sources=[synthetic-2,magic]' 'methods=[pnb,ptan]'"
BIN = Path(sys.executable).parent


def as_author(script, workspace):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", script], cwd=workspace, env=environment, check=True)


def tutorial(workspace):
    """Write the page's files, make its data and run its studies."""
    for note, language, code in BLOCK.findall((ROOT / "docs/tutorials/paper.md").read_text()):
        if note.startswith("file: "):
            (workspace / note.removeprefix("file: ")).write_text(code)
        elif language == "python" and not (workspace / "results").exists():
            subprocess.run([sys.executable, "-c", code], cwd=workspace, check=True)
        elif language == "sh" and code.startswith("snakemake "):
            as_author(code, workspace)


def calvo(workspace):
    as_author(CALVO, workspace)


CASES = {"tutorial": tutorial, "calvo": calvo}


def as_reader(folder, originals):
    """Supply the files that the README asks for, and run all its commands in one shell."""
    readme = (folder / "README.md").read_text()
    for place, sha256 in TO_SUPPLY.findall(readme):
        assert hashlib.sha256((originals / place).read_bytes()).hexdigest() == sha256
        (folder / "workspace" / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(originals / place, folder / "workspace" / place)
    script = "".join(code for _, language, code in BLOCK.findall(readme) if language == "sh")
    others = [entry for entry in os.environ["PATH"].split(os.pathsep) if Path(entry) != BIN]
    environment = os.environ | {"PATH": os.pathsep.join([f"{sys.base_prefix}/bin", *others])}
    for name in ("PYTHONPATH", "VIRTUAL_ENV"):
        environment.pop(name, None)
    subprocess.run(["bash", "-exc", script], cwd=folder, env=environment, check=True)


def check(name, folder):
    workspace = folder / "author"
    init_workspace(workspace)
    CASES[name](workspace)
    studies = sorted(path.parents[1].name for path in workspace.glob("results/*/.jobs/last-run.*"))
    as_author(f"posonly archive {' '.join(studies)} --output ../archive.zip", workspace)
    originals = workspace.rename(folder / "moved away")
    with zipfile.ZipFile(folder / "archive.zip") as archive:
        archive.extractall(folder / "reader")
    (unpacked,) = (folder / "reader").iterdir()
    as_reader(unpacked, originals)
    print(
        f"{name}: a fresh environment rebuilt the same tables of {', '.join(studies)}.", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; by default all")
    options = parser.parse_args()
    if os.environ.get("POSONLY_DATA"):
        os.environ["POSONLY_DATA"] = str(Path(os.environ["POSONLY_DATA"]).resolve())
    for name in options.cases or CASES:
        check(name, options.folder.resolve() / name)


if __name__ == "__main__":
    main()

"""A study of deep methods, with a user's networks and loss. It runs once: torch starts slowly."""

import json
import shutil
import zipfile
from contextlib import chdir
from importlib import metadata

import pytest
import yaml
from in_process import PLAIN_RUN, run_stages
from workspaces import Workspace

from posonly._utils.errors import InputError
from posonly.study.archive.supplement import Request, write_archive
from posonly.study.config.load import make_config
from posonly.study.planning import blocks, workflow

pytest.importorskip("torch")
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("deep")]

NETWORK = """\
import torch

class Net(torch.nn.Linear):
    def __init__(self):
        super().__init__(2, 1)
        torch.ones(10**5)  # enough to start OpenMP's threads, which a fork would wait for
"""
# Its module notes when it is imported, and its function each fit, which has one step.
LOSS = """\
import sys, torch

print("imported after the optimisers:", "torch._dynamo" in sys.modules)

def abs_pu(batch):
    print("fitted with", torch.get_num_threads())
    positive, unlabelled = batch.positive.sigmoid().mean(), batch.unlabelled.sigmoid().mean()
    return batch.prior * (1 - positive) + (unlabelled - batch.prior * positive).abs()
"""
FILES = {"by_class.py": NETWORK, "by_text.py": NETWORK, "losses.py": LOSS}
BRIEF = {"max_epochs": 1, "steps_per_epoch": 1}
METHODS = {
    "vpu": {
        "params": BRIEF | {"network": {"class": "by_class.py:Net"}},
        "threads": 2,
        "timeout": 60,
    },
    "own": {
        "class": "posonly:DeepPUClassifier",
        "params": BRIEF | {"network": "by_text.py:Net", "loss": "losses.py:abs_pu"},
        "prior_param": "prior",
        "seconds_per_fit": 1,
    },
    "wpnb": {},
}


def settings_in(workspace):
    return yaml.safe_load((workspace.folder / "config.yaml").read_text())


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    workspace = Workspace.create(tmp_path_factory.mktemp("deep"))
    for name, text in FILES.items():
        workspace.write(name, text)
    workspace.use(METHODS)
    workspace.configure(lambda config: config["studies"]["tiny"].update(replicates=1, folds=2))
    workspace.run("--cores", "2", own_jobs=True, CUDA_VISIBLE_DEVICES="0")
    return workspace


@pytest.fixture
def copy(deep, tmp_path):
    folder = shutil.copytree(deep.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("src"))
    with chdir(folder):
        yield Workspace(folder)


def to_train(workspace):
    planned = workflow.Workspace(make_config(settings_in(workspace)), PLAIN_RUN)
    planned.outputs("tiny")
    return [job.asker.methods[0] for job in planned.training_submissions()]


def stored(workspace, method, name):
    (file,) = workspace.folder.glob(f"results/stages/train/table/{method}/*/{name}")
    return file.read_text()


def test_a_finished_study_is_planned_without_building_a_network(copy, monkeypatch):
    monkeypatch.delattr(blocks, "check_method")
    assert to_train(copy) == []


@pytest.mark.parametrize(
    ("file", "method"), [("by_class.py", "vpu"), ("by_text.py", "own"), ("losses.py", "own")]
)
def test_an_edit_retrains_only_the_method_that_uses_the_file(copy, file, method):
    copy.write(file, FILES[file] + "WIDTH = 2\n")
    assert to_train(copy) == [method]


def test_only_deep_methods_depend_on_the_deep_code_and_take_the_card(deep):
    for method in METHODS:
        reads = json.loads(stored(deep, method, "record.json"))["reads"]
        cards = json.loads(stored(deep, method, "usage.json")).get("gpus")
        is_deep = method != "wpnb"
        assert any(name.startswith("posonly:deep/") for name in reads) == is_deep
        assert cards == ("0" if is_deep else None)


def test_a_job_imports_once_and_makes_each_fit_once_with_its_threads(deep):
    imported, *fits = stored(deep, "own", "log.txt").splitlines()
    assert imported == "imported after the optimisers: True"  # or the first fit would take seconds
    assert fits == ["fitted with 1"] * 4


def test_a_run_from_scratch_gives_the_same_scores(copy):
    settings = settings_in(copy)
    del settings["method_definitions"]["vpu"]["timeout"]  # so that this process does not fork
    settings |= {"results": "anew", "studies": {"it": settings["studies"]["tiny"]}}
    scores, _ = run_stages(settings)
    columns = ["method", "f1", "accuracy", "auc"]
    assert scores[columns].equals(copy.scores()[columns])


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("by_class.py:Net", "by_class.py:Nett", "Did you mean 'Net'"),
        ("by_text.py:Net", "by_text.py:Nett", "Did you mean 'Net'"),
        ("by_text.py:Net", "absent.py:Net", "absent.py .* does not exist"),
        ("losses.py:abs_pu", "losses.py:abs", "Did you mean 'abs_pu'"),
    ],
)
def test_a_wrong_name_is_caught_before_any_job(copy, right, wrong, message):
    copy.edit("config.yaml", right, wrong)
    with pytest.raises(InputError, match=message):
        to_train(copy)


def test_an_archive_has_the_files_and_torch(copy):
    write_archive(Request(["tiny"]))
    with zipfile.ZipFile("tiny-archive.zip") as archive:
        files = {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist()}
    assert {name: files[name].decode() for name in FILES} == FILES
    assert f"torch=={metadata.version('torch')}\n" in files["requirements.txt"].decode()

"""Users' methods, and the code and files behind them."""

import os
import py_compile
import shutil

from workspaces import jobs_in, python_path

SCORES = "results/tiny/scores.parquet"
# It calls every row alike, so its recall shows what `answer` gave.
CONSTANT = """\
import numpy as np
{imports}

class Constant:
    def __init__(self, **params):
        self.params = params

    def fit(self, X, s):
        self.call = {answer}

    def predict(self, X):
        return np.full(len(X), int(self.call))
"""


def add_methods(workspace, files, **entry):
    """`files` has each method's file, its imports and its answer, by the method's name."""
    for file, imports, answer in files.values():
        workspace.write(file, CONSTANT.format(imports=imports, answer=answer))
    workspace.use(
        {name: {"class": f"{file}:Constant", **entry} for name, (file, *_) in files.items()}
    )


def answers(workspace):
    return workspace.scores().groupby("method").recall.mean().to_dict()


def trained(output):
    return {job.split()[1] for job in jobs_in(output) if job.startswith("train")}


def test_a_helper_behind_sys_path_and_an_opened_file_are_tracked(workspace):
    workspace.write("far/away.py", "ANSWER = 0")
    workspace.write("answer.txt", "0")
    reach = "import sys; sys.path.insert(0, 'far'); from away import ANSWER"
    files = {"path": ("a.py", reach, "ANSWER"), "file": ("b.py", "", "open('answer.txt').read()")}
    add_methods(workspace, files)
    workspace.run(SCORES)
    workspace.write("far/away.py", "ANSWER = 1")
    assert trained(workspace.dry_run(SCORES)) == {"path"}
    workspace.write("answer.txt", "1")
    assert trained(workspace.run(SCORES)) == {"path", "file"}
    assert answers(workspace) == {"path": 1, "file": 1}
    workspace.write("answer.txt", "0")
    assert trained(workspace.run(SCORES)) == set()
    assert answers(workspace) == {"path": 1, "file": 0}


def test_each_method_gets_its_own_neighbours(workspace):
    workspace.write("utils.py", "raise ImportError('the wrong one')")
    workspace.write("no/utils.py", "NO = 0")
    workspace.write("yes/utils.py", "YES = 1")
    files = {
        "no": ("no/method.py", "from utils import NO", "NO"),
        "yes": ("yes/method.py", "from utils import YES", "YES"),
    }
    add_methods(workspace, files)
    workspace.run(SCORES)
    assert answers(workspace) == {"no": 0, "yes": 1}
    workspace.write("no/utils.py", "NO = 1 - 1")
    assert trained(workspace.dry_run(SCORES)) == {"no"}


def test_a_file_replaced_by_one_of_the_same_size_and_date_runs_anew(workspace):
    add_methods(workspace, {"only": ("only.py", "", "0")})
    file = workspace.folder / "only.py"
    py_compile.compile(str(file))
    workspace.run(SCORES)
    before = file.stat()
    workspace.edit("only.py", "call = 0", "call = 1")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    workspace.run(SCORES)
    assert answers(workspace) == {"only": 1}


def test_integer_keys_and_exponents_arrive_as_numbers(workspace):
    check = "self.params == {'class_weight': {0: 1, 1: 5}, 'C': 0.001, 'tag': '1e5'}"
    add_methods(workspace, {"typed": ("typed.py", "", check)})
    params = "{class_weight: {0: 1, 1: 5}, C: 1e-3, tag: '1e5'}"
    workspace.write("more.yaml", f"method_definitions: {{typed: {{params: {params}}}}}")
    workspace.run(SCORES, "--configfile", "more.yaml")
    assert answers(workspace) == {"typed": 1}


def test_a_package_that_is_installed_again_at_the_same_version_is_run_anew(workspace):
    def install(answer):
        workspace.write(
            "site-packages/mine/__init__.py", CONSTANT.format(imports="", answer=answer)
        )
        workspace.write("site-packages/mine-1.0.dist-info/METADATA", "Name: mine\nVersion: 1.0\n")
        manifest = f"mine/__init__.py,sha256=of-{answer},1\n"
        workspace.write("site-packages/mine-1.0.dist-info/RECORD", manifest)
        shutil.rmtree(workspace.folder / "site-packages/mine/__pycache__", ignore_errors=True)

    path = python_path(workspace.folder / "site-packages")
    workspace.write("over.py", "from mine import Constant")
    workspace.use({"named": {"class": "mine:Constant"}, "imported": {"class": "over.py:Constant"}})
    for answer in (0, 1):
        install(answer)
        workspace.run(SCORES, PYTHONPATH=path)
        assert answers(workspace) == {"named": answer, "imported": answer}
    install(1)
    assert trained(workspace.dry_run(SCORES, PYTHONPATH=path)) == set()


def test_a_stub_that_lazy_imports_read_is_tracked(workspace):
    attach = "__getattr__, *_ = lazy_loader.attach_stub(__name__, __file__)"
    workspace.write("lazy/__init__.py", f"import lazy_loader\n{attach}")
    add_methods(workspace, {"lazy": ("a.py", "import lazy", "lazy.ANSWER")})
    for answer, module in enumerate(["no", "yes"]):
        workspace.write(f"lazy/{module}.py", f"ANSWER = {answer}")
    for answer, module in enumerate(["no", "yes"]):
        workspace.write("lazy/__init__.pyi", f"from .{module} import ANSWER")
        workspace.run(SCORES)
        assert answers(workspace) == {"lazy": answer}


def test_a_folder_in_which_the_job_writes_counts_by_its_other_files(workspace):
    workspace.write("parts/a.txt", "0")
    n_parts = "len(glob('parts/*.txt'))"
    answer = f"{n_parts} > 1; open('parts/last.log', 'w')"
    add_methods(workspace, {"globber": ("a.py", "from glob import glob", answer)})
    workspace.run(SCORES)
    assert trained(workspace.dry_run(SCORES)) == set()
    workspace.write("parts/b.txt", "0")
    workspace.run(SCORES)
    assert answers(workspace) == {"globber": 1}


def test_a_data_file_that_is_saved_while_it_is_read_fails_its_job(workspace):
    workspace.write(
        "saving.py",
        "import os, pathlib\n"
        "def load(path: pathlib.Path):\n"
        "    os.utime(path)\n"
        "    return [[0], [1]] * 300, [0, 1] * 300\n",
    )
    source = {"kind": "function", "call": "saving.py:load", "params": {"path": "my data.csv"}}
    workspace.configure(lambda config: config["source_definitions"].update(table=source))
    assert "my data.csv changed while it was read" in workspace.run(SCORES, succeeds=False)

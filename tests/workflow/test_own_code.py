"""Users' methods, and the code and files behind them."""

import os
import py_compile

from workspaces import jobs_in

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
    assert trained(workspace.run(SCORES, "--dry-run")) == {"path"}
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
    assert trained(workspace.run(SCORES, "--dry-run")) == {"no"}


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

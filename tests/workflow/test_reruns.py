"""Which jobs a change sets off."""

import os
import shutil
import time

import pytest
from pandas.testing import assert_frame_equal
from workspaces import jobs_in, published_in, reasons_in

PRESENTATION = {"write the tables of", "draw the figures of", "write the report of"}
AGGREGATION = {"score", "test", *PRESENTATION}
SOURCES = ("net", "table")
METHODS = ("wpnb", "own")
SCORES = "results/tiny/scores.parquet"


def training(methods=METHODS, sources=SOURCES, block="0-1"):
    return {f"train {m} on {s}, replicates {block}" for m in methods for s in sources} | AGGREGATION


def simulating(sources=SOURCES, block="0-1"):
    return {f"simulate {s}, replicates {block}" for s in sources} | training(
        METHODS, sources, block
    )


def study(config):
    return config["studies"]["tiny"]


def sampling(config):
    return study(config)["cells"][0]["sampling"]


CONFIG_CHANGES = {
    "parameter": (
        lambda c: c["method_definitions"].update(wpnb={"params": {"n_rounds": 2}}),
        training(["wpnb"]),
    ),
    "method added": (lambda c: study(c)["methods"].append("pnb"), training(["pnb"])),
    "source added": (
        lambda c: study(c)["cells"][0]["sources"].append("synthetic-2"),
        {"read the source synthetic-2"} | simulating(["synthetic-2"]),
    ),
    "block added": (lambda c: study(c).update(replicates=4), simulating(block="2-3")),
    "fewer replicates": (lambda c: c.update(replicates=1), AGGREGATION),
    "level": (lambda c: study(c).update(alpha=0.05), AGGREGATION - {"score"}),
    "style": (lambda c: c["tables"].update(decimals=1), {"write the tables of"}),
    "resources": (lambda c: c["method_definitions"]["own"].update(mem_mb=50, threads=2), set()),
    "value removed": (lambda c: sampling(c).update(prior=[0.6]), AGGREGATION),
    "seed": (lambda c: c.update(seed=1), simulating()),
}
FILE_CHANGES = {
    "imported kernel": (
        "src/posonly/methods/bayes/networks.py",
        "1e-12",
        "1e-11",
        training(["wpnb"]),
    ),
    "code loaded before the watcher": (
        "src/posonly/_utils/errors.py",
        "Did you mean",
        "Do you mean",
        {"read the source net", "read the source table"} | simulating(),
    ),
    "message": ("own.py", "no luck", "bad luck", training(["own"])),
    "export": (
        "src/posonly/__init__.pyi",
        ".methods.bayes.wrapper import",
        ".methods.bayes.selection import",
        training(["wpnb"]),
    ),
    "figures' code": (
        "src/posonly/study/report/score_figures.py",
        "\nimport numpy",
        "\nimport abc, numpy",
        {"draw the figures of", "write the report of"},
    ),
    "imported local file": ("helper.py", "0.22", "0.3", training(["own"])),
    "metric": ("src/posonly/study/metrics.py", "(2 *", "(2.0 *", AGGREGATION),
    "template": (
        "src/posonly/study/report/templates/table.tex",
        "4pt",
        "3pt",
        {"write the tables of"},
    ),
    "sampler": (
        "src/posonly/datasets/sampling.py",
        "round(self",
        "int(self",
        {"read the source net", "read the source table"} | simulating(),
    ),
    "data": ("my data.csv", "0,0,a", "1,0,a", {"read the source table"} | simulating(["table"])),
}

TESTS_ONWARDS = "tests, tables, figures and report"
SCORES_ONWARDS = f"scores, {TESTS_ONWARDS}"
OURS = "posonly changed, in"
REASONS = {  # a method has 40 fits: 2 sources, 2 priors, 2 replicates and 5 folds
    "parameter": "method_definitions.wpnb.params.n_rounds changed from unset to 2 -> 40 fits",
    "method added": "New method pnb -> 40 fits",
    "source added": "New source synthetic-2 -> 40 fits",
    "block added": "More replicates (2 before, 4 now) -> 80 fits",
    "fewer replicates": f"replicates changed from unset to 1 -> {SCORES_ONWARDS}",
    "level": f"studies.tiny.alpha changed from 0.01 to 0.05 -> {TESTS_ONWARDS}",
    "style": "tables.decimals changed from 2 to 1 -> tables",
    "resources": None,
    "value removed": (
        f"studies.tiny.cells.0.sampling.prior changed from [0.3, 0.6] to [0.6] -> {SCORES_ONWARDS}"
    ),
    "seed": "seed changed from 2012 to 1 -> 80 fits",
    "imported kernel": f"{OURS} methods/bayes/networks.py -> 40 fits",
    "code loaded before the watcher": f"{OURS} _utils/errors.py -> 80 fits",
    "message": "Changed: own.py -> 40 fits",
    "export": f"{OURS} __init__.pyi -> 40 fits",
    "figures' code": f"{OURS} study/report/score_figures.py -> figures and report",
    "imported local file": "Changed: helper.py -> 40 fits",
    "metric": f"{OURS} study/metrics.py -> {SCORES_ONWARDS}",
    "template": f"{OURS} study/report/templates/table.tex -> tables",
    "sampler": f"{OURS} datasets/sampling.py -> 80 fits",
    "data": "Changed: my data.csv -> 40 fits",
}


def assert_planned(workspace, jobs, reason):
    output = workspace.dry_run()
    assert jobs_in(output) == jobs
    assert reasons_in(output) == ([reason] if reason else [])


@pytest.mark.parametrize("name", CONFIG_CHANGES)
def test_config_changes(workspace, name):
    change, expected = CONFIG_CHANGES[name]
    workspace.configure(change)
    assert_planned(workspace, expected, REASONS[name])


@pytest.mark.parametrize("name", FILE_CHANGES)
def test_file_changes_even_without_snakemakes_records(workspace, name):
    *edit, expected = FILE_CHANGES[name]
    if edit[0].startswith("src/"):
        workspace.copy_source()
    workspace.edit(*edit)
    os.utime(workspace.folder / edit[0], (0, 0))
    shutil.rmtree(workspace.folder / ".snakemake")
    assert_planned(workspace, expected, REASONS[name])


def test_dates_comments_and_unused_code_change_nothing(workspace):
    workspace.copy_source()
    workspace.edit("src/posonly/methods/bayes/wrapper.py", "a search for", "another search for")
    workspace.edit("helper.py", "    return", '    """Why."""\n\n    # so\n    return')
    workspace.edit("src/posonly/methods/spy_em.py", "0.15", "0.2")
    shutil.rmtree(workspace.folder / ".snakemake")
    for path in sorted(workspace.folder.rglob("*"), reverse=True):
        path.touch()
    output = workspace.run()
    assert jobs_in(output) == published_in(output) == set()
    assert "Results are in results/tiny/" in output


def test_a_reverted_change_is_not_left_stale(workspace):
    table = workspace.folder / "results/tiny/tables/net-f1.tex"
    before = table.read_text()
    workspace.configure(lambda c: c["tables"].update(decimals=0))
    workspace.run()
    assert table.read_text() != before
    workspace.configure(lambda c: c["tables"].update(decimals=2))
    shutil.rmtree(workspace.folder / ".snakemake")
    output = workspace.run()
    assert (jobs_in(output), published_in(output)) == (set(), {"tables"})
    assert reasons_in(output) == ["tables.decimals changed from 0 to 2 -> uses the stored tables"]
    assert table.read_text() == before


def test_deleted_emptied_and_truncated_files_are_made_again(workspace, finished):
    folder = workspace.folder / "results/tiny"
    (folder / "figures/net.png").unlink()
    (folder / "tables/net-f1.tex").write_text("")
    os.truncate(folder / "report.html", 1000)
    output = workspace.run()
    assert published_in(output) == {"figures", "tables", "report"}
    assert reasons_in(output) == [
        "Deleted, cut short or edited: results/tiny/figures/net.png, results/tiny/report.html, "
        "results/tiny/tables/net-f1.tex -> copies the tables, figures and report again"
    ]
    for name in ("figures/net.png", "tables/net-f1.tex", "report.html"):
        assert (folder / name).read_bytes() == (
            finished.folder / "results/tiny" / name
        ).read_bytes()


def test_results_dated_ahead_are_rebuilt_after_a_change(workspace):
    ahead = time.time() + 3600
    for path in [workspace.folder / "my data.csv", *(workspace.folder / "results").rglob("*")]:
        os.utime(path, (ahead, ahead))
    workspace.run("other/tiny/scores.parquet", "--config", "results=other", "methods=own")
    assert workspace.planned("--config", "replicates=1") == AGGREGATION
    workspace.configure(lambda c: study(c).update(alpha=0.07))
    workspace.run("results/tiny/tables/net-f1.tex")
    assert "level 0.07" in (workspace.folder / "results/tiny/tables/net-f1.tex").read_text()


def test_a_value_added_to_an_axis_trains_only_its_cells(workspace, finished):
    def change(config):
        sampling(config).update(prior=[0.3, 0.45, 0.6])
        study(config)["cells"][0].update(sources=["net"])

    workspace.configure(change)
    new = simulating(["net, 1 of 3 cells"]) - AGGREGATION
    assert jobs_in(workspace.run(SCORES)) == new | {"score"}
    workspace.run("whole/tiny/scores.parquet", "--config", "results=whole")
    assert_frame_equal(workspace.scores(), workspace.scores("whole"), check_exact=True)
    assert workspace.planned(SCORES) == set()


def test_a_new_built_in_takes_one_module_and_one_entry_and_trains_nothing_else(workspace):
    def change(config):
        study(config).update(methods=["own"], metrics=["f1"])
        labelling = [{"rule": "distance", "share": 0.3}]
        study(config).update(cells=[{"sources": ["table"], "labelling": labelling}])

    workspace.configure(change)
    workspace.run(SCORES)
    workspace.copy_source()
    definitions = "src/posonly/study/config/definitions.yaml"
    for section, module, code, entry in [
        (
            "labelling_rules",
            "datasets/labelling/first",
            "def weights(X, y, rng):\n    return 1 + X[:, 0]",
            "first: {call: 'posonly.datasets.labelling.first:weights'}",
        ),
        (
            "metric_definitions",
            "study/n_rows",
            "def metric(y_true, predicted):\n    return len(predicted)",
            "n_rows: {call: 'posonly.study.n_rows:metric'}",
        ),
        (
            "source_definitions",
            "datasets/sources/halves",
            "def load():\n    return [[n % 2] for n in range(100)], [1, 0] * 50",
            "halves: {kind: halves}",
        ),
    ]:
        workspace.write(f"src/posonly/{module}.py", code)
        workspace.edit(definitions, f"\n{section}:\n", f"\n{section}:\n  {entry}\n")
    code = "from sklearn.dummy import DummyClassifier\nclass Floor(DummyClassifier): pass"
    workspace.write("src/posonly/methods/floor.py", code)
    workspace.edit(
        "src/posonly/catalogue.yaml", "\npnb:", "\nfloor: {class: 'posonly:Floor'}\npnb:"
    )
    export = "from .methods.floor import Floor as Floor\n"
    workspace.edit("src/posonly/__init__.pyi", "__version__", export + "__version__")
    assert workspace.planned(SCORES) == set()

    def use_them(config):
        study(config).update(methods=["own", "floor"], metrics=["n_rows"])
        labelling = {"rule": "first", "share": 0.3}
        study(config)["cells"].append({"sources": ["halves"], "labelling": labelling})

    workspace.configure(use_them)
    output = workspace.run(SCORES)
    assert reasons_in(output)[-2:] == [
        "New source halves -> 20 fits",
        "New method floor -> 20 fits",
    ]
    trained = {job for job in jobs_in(output) if job.startswith("train")}
    assert (
        trained
        == (training(["own", "floor"], ["halves"]) | training(["floor"], ["table"])) - AGGREGATION
    )
    n_rows = workspace.scores().groupby("source").n_rows.unique()
    assert n_rows.map(list).to_dict() == {"halves": [20], "table": [120]}


def test_a_narrowed_run_reuses_keeps_and_says_so(workspace, finished):
    output = workspace.run("--config", "sources=[net]", "methods=[own]", "replicates=1")
    assert jobs_in(output) == AGGREGATION
    for name in ("tables/net-f1.tex", "report.html"):
        assert "Narrowed run" in (workspace.folder / "results/tiny" / name).read_text()
    assert not (workspace.folder / "results/tiny/tables/table-f1.tex").exists()
    part = finished.scores().query("source == 'net' and method == 'own' and replicate == 0")
    assert_frame_equal(workspace.scores(), part.reset_index(drop=True))
    assert jobs_in(workspace.run()) == set()
    assert_frame_equal(workspace.scores(), finished.scores())


def test_a_cache_serves_each_job_its_own_output(workspace, finished):
    output = workspace.run(
        "second/tiny/scores.parquet", "--config", "results=second", "cache=cache"
    )
    assert "The shared cache may have these fits" in output
    logs = list((workspace.folder / "second/stages").glob("[st][oir]*/**/log.txt"))
    assert len(logs) == 8  # of the sources, simulations and trainings
    assert all("copied from the cache" in log.read_text() for log in logs)
    assert not any(path.is_symlink() for path in (workspace.folder / "second").rglob("*"))
    assert_frame_equal(workspace.scores("second"), finished.scores())
    assert workspace.scores("second").groupby(["source", "prior", "method"]).f1.mean().is_unique
    workspace.edit("helper.py", "0.22", "0.9")
    workspace.run("third/tiny/scores.parquet", "--config", "results=third", "cache=cache")
    assert (workspace.scores("third").query("method == 'own'").recall == 1).all()


def test_scores_depend_on_no_core_count_block_or_other_cell(workspace, finished):
    def change(config):
        study(config).update(block=1, methods=["wpnb"])
        study(config)["cells"][0].update(sources=["net"])
        study(config)["cells"][0]["sampling"].update(prior=[0.6])

    workspace.configure(change)
    workspace.run("other/tiny/scores.parquet", "--cores", "1", "--config", "results=other")
    part = finished.scores().query("source == 'net' and method == 'wpnb' and prior == 0.6")
    assert_frame_equal(workspace.scores("other"), part.reset_index(drop=True), check_exact=True)

"""Which jobs a change sets off."""

import os
import shutil

import pytest
from pandas.testing import assert_frame_equal
from workspaces import jobs_in

pytestmark = pytest.mark.xdist_group("reruns")

PRESENTATION = {"write the tables of", "draw the figures of", "write the report of"}
AGGREGATION = {"score", "test", *PRESENTATION}
SOURCES, METHODS = ("net", "table"), ("wpnb", "own")


def training(methods=METHODS, sources=SOURCES, block="0-1"):
    return {f"train {m} on {s}, replicates {block}" for m in methods for s in sources} | AGGREGATION


def simulating(sources=SOURCES, block="0-1"):
    return {f"simulate {s}, replicates {block}" for s in sources} | training(
        METHODS, sources, block
    )


def study(config):
    return config["studies"]["tiny"]


CONFIG_CHANGES = {
    "parameter": (
        lambda c: c["method_definitions"]["wpnb"]["params"].update(n_rounds=2),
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
    "seed": (lambda c: c.update(seed=1), simulating()),
}
FILE_CHANGES = {
    "imported kernel": (
        "src/posonly/methods/bayes/kernels/_trees.py",
        "1e-12",
        "1e-11",
        training(["wpnb"]),
    ),
    "imported local file": ("helper.py", "0.22", "0.3", training(["own"])),
    "metric": ("src/posonly/study/_metrics.py", "2 * found,", "2.0 * found,", AGGREGATION),
    "template": (
        "src/posonly/study/report/templates/table.tex",
        "4pt",
        "3pt",
        {"write the tables of"},
    ),
    "sampler": ("src/posonly/datasets/_sampling.py", "round(prior", "int(prior", simulating()),
    "data": ("my data.csv", "0,0,a", "1,0,a", {"read the source table"} | simulating(["table"])),
}


@pytest.mark.parametrize("name", CONFIG_CHANGES)
def test_config_changes(workspace, name):
    change, expected = CONFIG_CHANGES[name]
    workspace.configure(change)
    assert workspace.planned() == expected


@pytest.mark.parametrize("name", FILE_CHANGES)
def test_file_changes_even_without_snakemakes_records(workspace, name):
    *edit, expected = FILE_CHANGES[name]
    workspace.edit(*edit)
    os.utime(workspace.folder / edit[0], (0, 0))
    shutil.rmtree(workspace.folder / ".snakemake")
    assert workspace.planned() == expected


def test_dates_comments_docstrings_and_unused_code_change_nothing(workspace):
    workspace.edit("src/posonly/methods/bayes/wrapper.py", "a search for", "another search for")
    workspace.edit("helper.py", "    return", '    """Why."""\n\n    # so\n    return')
    workspace.edit("src/posonly/methods/meta/spy_em.py", "0.15", "0.2")
    shutil.rmtree(workspace.folder / ".snakemake")
    for path in sorted(workspace.folder.rglob("*"), reverse=True):
        path.touch()
    output = workspace.run()
    assert jobs_in(output) == set()
    assert "Results are in results/tiny/" in output


def test_a_reverted_change_is_not_left_stale(workspace):
    table = workspace.folder / "results/tiny/tables/net-f1.tex"
    before = table.read_text()
    workspace.configure(lambda c: c["tables"].update(decimals=0))
    workspace.run()
    assert table.read_text() != before
    workspace.configure(lambda c: c["tables"].update(decimals=2))
    shutil.rmtree(workspace.folder / ".snakemake")
    assert jobs_in(workspace.run()) == {"write the tables of"}
    assert table.read_text() == before


def test_a_deleted_table_is_made_again(workspace):
    (workspace.folder / "results/tiny/tables/net-f1.tex").unlink()
    assert workspace.planned() == {"write the tables of"}


def test_a_narrowed_run_reuses_keeps_and_says_so(workspace, finished):
    output = workspace.run("--config", "sources=[net]", "methods=[own]", "replicates=1")
    assert jobs_in(output) == AGGREGATION
    for name in ("tables/net-f1.tex", "report.html"):
        assert "Narrowed run" in (workspace.folder / "results/tiny" / name).read_text()
    assert not (workspace.folder / "results/tiny/tables/table-f1.tex").exists()
    part = finished.scores().query("source == 'net' and method == 'own' and replicate == 0")
    assert_frame_equal(workspace.scores(), part.reset_index(drop=True))
    assert workspace.planned() == AGGREGATION


def test_a_cache_serves_each_job_its_own_output(workspace, finished):
    workspace.run("second/tiny/scores.parquet", "--config", "results=second", "cache=cache")
    logs = list((workspace.folder / "second/stages").rglob("*.log"))
    assert len(logs) == 8
    assert all("copied from the cache" in log.read_text() for log in logs)
    assert not any(path.is_symlink() for path in (workspace.folder / "second").rglob("*"))
    assert_frame_equal(workspace.scores("second"), finished.scores())
    assert workspace.scores("second").groupby(["source", "prior", "method"]).f1.mean().is_unique


def test_scores_depend_on_no_core_count_block_or_other_cell(workspace, finished):
    def change(config):
        study(config).update(block=1, methods=["wpnb"])
        study(config)["cells"][0].update(sources=["net"])
        study(config)["cells"][0]["sampling"].update(prior=[0.6])

    workspace.configure(change)
    workspace.run("other/tiny/scores.parquet", "--cores", "1", "--config", "results=other")
    part = finished.scores().query("source == 'net' and method == 'wpnb' and prior == 0.6")
    assert_frame_equal(workspace.scores("other"), part.reset_index(drop=True), check_exact=True)

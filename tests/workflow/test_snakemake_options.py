"""Snakemake's own options do what its users expect."""

import shutil
import zipfile

import pytest
from workspaces import jobs_in, published_in

N_JOBS = 13  # two sources and simulations, four trainings and five later stages


def test_forcing_a_rule_reruns_all_that_follows(workspace):
    workspace.use({"own": {"class": "own.py:Own"}})
    table = workspace.folder / "results/tiny/tables/table-f1.tex"
    workspace.run(table.relative_to(workspace.folder))
    before = table.read_text()
    output = workspace.run("tiny", "-R", "stage_train", "--config", "cache=cache", SHIFT="1")
    assert len(jobs_in(output)) == 1 + 5
    assert (workspace.scores().recall == 1).all()
    assert table.read_text() != before
    assert "Nothing to be done" in workspace.run()


def test_a_forced_run_that_stops_early_leaves_nothing_stale(workspace):
    workspace.use({"own": {"class": "own.py:Own"}})
    output = workspace.run("--until", "stage_train", "-R", "stage_train", SHIFT="1")
    assert jobs_in(output) == {"train own on table, replicates 0-1"}
    assert "results/tiny/ is unfinished" in output
    assert jobs_in(workspace.run("results/tiny/scores.parquet")) == {"score"}
    assert (workspace.scores().recall == 1).all()


def test_a_forced_run_that_is_cut_short_still_rules_out_the_earlier_results(workspace):
    workspace.run("-R", "stage_train", "--until", "stage_simulate")  # it gets to no training
    assert len(workspace.planned()) == N_JOBS - 4


def test_forcing_everything_or_one_file(workspace):
    assert len(workspace.planned("--forceall")) == N_JOBS
    assert workspace.planned("--force", "results/tiny/tables.tex") == {"write the tables of"}


def test_until_stops_at_a_rule(workspace):
    output = workspace.run("--until", "stage_simulate", "--config", "seed=3")
    assert jobs_in(output) == {f"simulate {name}, replicates 0-1" for name in ("net", "table")}
    assert published_in(output) == set()
    assert "This run stops short of these fits." in output


def test_running_from_elsewhere(workspace, tmp_path):
    workspace.configure(lambda config: config["tables"].update(decimals=1))
    options = ("-s", workspace.folder / "Snakefile", "-d", workspace.folder)
    for expected in ({"write the tables of"}, set()):
        output = workspace.run(*options, cwd=tmp_path)
        assert jobs_in(output) == expected
        assert "Results are in results/tiny/" in output
    assert not (workspace.folder / "results/tiny/UNFINISHED.txt").exists()


def test_a_directory_without_a_config_uses_the_workspaces(workspace, tmp_path):
    options = ("--directory", tmp_path / "other", "--config", "sources=net", "methods=wpnb")
    workspace.run("--until", "stage_simulate", *options)
    assert list((tmp_path / "other").glob("results/stages/simulate/net/*/datasets.npz"))


@pytest.mark.parametrize("option", ["--dry-run", "--dag", "--summary"])
def test_looking_writes_and_downloads_nothing(workspace, option):
    # To try a download is to make data/. The proxy refers to no host, so nothing could leave.
    online = {"POSONLY_OFFLINE": "", "POSONLY_DATA": "", "https_proxy": "none://"}
    shutil.rmtree(workspace.folder / "results")
    output = workspace.run("calvo", option, "--config", "sources=magic", "methods=pnb", **online)
    assert {"--dry-run": "To train", "--dag": "stage_train"}.get(
        option, "train/magic/pnb"
    ) in output
    assert ("To train" in output) == (option == "--dry-run")
    assert "Cannot get" not in output
    assert not (workspace.folder / "data").exists()
    assert not (workspace.folder / "results").exists()


def test_snakemakes_report_has_every_table_and_figure(workspace):
    workspace.run("--report", "report.zip")
    with zipfile.ZipFile(workspace.folder / "report.zip") as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
    folder = workspace.folder / "results/tiny"
    shown = [*folder.glob("tables/*.tex"), *folder.glob("figures/*.png")]
    assert len(shown) == 10
    assert {path.name for path in shown} <= names


def test_every_job_leaves_a_benchmark(finished):
    assert len(list(finished.folder.glob("results/stages/**/benchmark.tsv"))) == N_JOBS

import pytest
import yaml
from workspaces import ROOT, tiny_config

from posonly._utils._errors import InputError
from posonly.study._config import Config
from posonly.study._grid import units_of
from posonly.study._job import Job
from posonly.study._progress import progress_line
from posonly.study._workspace import Workspace

SHIPPED = Config(**yaml.safe_load((ROOT / "config.yaml").read_text()))
CELLS = "studies.tiny.cells.0"


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("replicate", 3, "key replicate: unknown key. Did you mean 'replicates'"),
        ("studies.tiny.alfa", 0.1, "studies.tiny.alfa: unknown key. Did you mean 'alpha'"),
        (f"{CELLS}.sampling.priors", [0.1], "sampling.priors: unknown key. Did you mean 'prior'"),
        (f"{CELLS}.sampling.prior", [30], r"sampling.prior.0: .* Did you mean 0.3\?"),
        (f"{CELLS}.sampling.n_labelled", [900], "n_labelled: 900 is too many.* The most is 299"),
        (f"{CELLS}.sampling.n_labelled", [3], "n_labelled: .* The least is 5"),
        (f"{CELLS}.sampling.n_unlabelled", 5000, "n_unlabelled: .* The most is 428"),
        (f"{CELLS}.sources", ["magik"], "sources: 'magik' is not valid. Did you mean 'magic'"),
        ("studies.tiny.methods", ["ptn"], "tiny.methods: 'ptn' is not valid. Did you mean 'ptan'"),
        ("studies.tiny.metrics", ["F1"], "tiny.metrics: 'F1' is not valid. Did you mean 'f1'"),
        ("methods", ["ptan"], "key methods: 'ptan' is not valid"),
        ("method_definitions.wpnb.params", {"n_round": 2}, "wpnb: .* Did you mean 'n_rounds'"),
        ("method_definitions.wpnb.params", {"n_rounds": 0}, "wpnb: n_rounds must be"),
        ("method_definitions.wpnb.class", "posonly:BiasedSVM", "Did you mean 'BiasedSVC'"),
        ("method_definitions.wpnb.class", "gone.py:A", "wpnb: The file gone.py"),
        ("source_definitions.net.max_parent", 2, "net.max_parent: .* mean 'max_parents'"),
        ("tables.font_size", "smal", "font_size: .* Did you mean 'small'"),
        ("version", 2, "key version"),
    ],
)
def test_a_wrong_config_is_refused(tmp_path, monkeypatch, key, value, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my data.csv").write_text("x,y\n" + "1,a\n2,b\n" * 300)
    node = config = tiny_config()
    config["studies"]["tiny"]["methods"] = ["wpnb"]
    *parents, last = key.split(".")
    for part in parents:
        node = node[int(part) if part.isdigit() else part]
    node[last] = value
    with pytest.raises(InputError, match=message):
        Workspace(config).plan([])


def test_the_grid_is_the_papers():
    units = units_of("calvo", SHIPPED)
    assert sum(len(unit.cells) for unit in units) == 282
    assert sum(len(unit.cells) * unit.replicates for unit in units) == 14_100


def test_the_time_left_weighs_jobs_by_cost_and_by_their_sources_pace():
    jobs = [
        Job("train", "", {}, [], "", "", {source: ""}, output=output, seconds=seconds)
        for source, output, seconds in [("slow", "a", 8), ("slow", "b", 18), ("other", "c", 48)]
    ]
    # With start-up, a took five times its 10 s. So b should take 5 x 20 s, and c its own 50 s.
    assert progress_line(jobs, {"a": 50}, 60).endswith(
        "1 of 3 jobs, 25% of the work, 01:00 gone, about 03:00 left"
    )

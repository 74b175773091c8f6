from types import SimpleNamespace

import pytest
from workspaces import ROOT, tiny_config

from posonly._utils import InputError
from posonly.study.config import grids_of, make_config, read_config
from posonly.study.planning import Workspace

SHIPPED = read_config(ROOT / "config.yaml", {}, [])
PLAIN_RUN = SimpleNamespace(forced_rules=set, forced_files=set, submits_jobs=lambda: False)
CELLS = "studies.tiny.cells.0"


def labelled(**labelling):
    return {"sources": ["table"], "labelling": labelling}


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("replicate", 3, "key replicate: unknown key. Did you mean 'replicates'"),
        ("studies.tiny.alfa", 0.1, "studies.tiny.alfa: unknown key. Did you mean 'alpha'"),
        (f"{CELLS}.sampling.priors", [0.1], "sampling.priors: unknown key. Did you mean 'prior'"),
        (f"{CELLS}.sampling.prior", [30], r"sampling.prior.0: .* Did you mean 0.3\?"),
        (f"{CELLS}.sampling.n_labelled", [900], "n_labelled: 900 is too many.* The most is 299"),
        (
            f"{CELLS}.sampling.n_labelled",
            [3],
            "0.sampling: on net, .* 3 labelled .* The least is 5",
        ),
        (f"{CELLS}.sampling.n_unlabelled", 5000, "n_unlabelled: .* The most is 428"),
        (f"{CELLS}.sources", ["magik"], "sources: 'magik' is not valid. Did you mean 'magic'"),
        ("studies.tiny.methods", ["ptn"], "tiny.methods: 'ptn' is not valid. Did you mean 'ptan'"),
        ("studies.tiny.metrics", ["F1"], "tiny.metrics: 'F1' is not valid. Did you mean 'f1'"),
        ("methods", ["ptan"], "key methods: 'ptan' is not in the study tiny"),
        ("methods", "pnb,ptan", r"in brackets: \[a,b\]"),
        ("method_definitions.ptna.label", "x", "needs `class`, .* Did you mean 'ptan'"),
        ("method_definitions.wpnb.params", {"n_round": 2}, "wpnb: .* Did you mean 'n_rounds'"),
        ("method_definitions.wpnb.params", {"n_rounds": 0}, "wpnb: n_rounds must be"),
        ("method_definitions.wpnb.class", "posonly:BiasedSVM", "Did you mean 'BiasedSVC'"),
        ("method_definitions.wpnb.class", "gone.py:A", "wpnb: The file gone.py"),
        ("source_definitions.net.max_parent", 2, "net.max_parent: .* mean 'max_parents'"),
        ("tables.font_size", "smal", "font_size: .* Did you mean 'small'"),
        ("source_definitions.net.kind", "netwrok", "net.kind: .* Did you mean 'network'"),
        ("source_definitions.net.prepare", [{"class": "posonly:Nope"}], "net.prepare: .* 'Nope'"),
        ("method_definitions.wpnb.threads", 0, "wpnb.threads"),
        ("metric_definitions", {"f1": {"call": "math:sqrt"}}, "f1: math:sqrt cannot be called"),
        (CELLS, labelled(rule="distanse", share=0.5), "rule: .* Did you mean 'distance'"),
        (CELLS, labelled(rule="distance"), "needs `share`"),
        (CELLS, labelled(rule="random", share=0.5, bias=1), "has no `bias`"),
        (CELLS, labelled(rule="given"), "labelling: on table, .* a source that has `given`"),
        (CELLS, labelled(rule="distance", share=0.001), "0 labelled .* The least is 5"),
        (CELLS, labelled(rule="gone.py:f", share=0.5), "labelling: The file gone.py"),
        (CELLS, labelled(rule="distance", share=0.5, params={"k": 1}), "cannot be called with"),
        ("default_studies", "tinny", "default_studies: .* Did you mean 'tiny'"),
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
        node = node[int(part)] if part.isdigit() else node.setdefault(part, {})
    node[int(last) if last.isdigit() else last] = value
    with pytest.raises(InputError, match=message):
        Workspace(make_config(config), PLAIN_RUN).outputs("all")


def test_the_grid_is_the_papers():
    grids = grids_of("calvo", SHIPPED)
    assert sum(len(grid.cells) for grid in grids) == 282
    assert sum(len(grid.cells) * grid.replicates for grid in grids) == 14_100


def test_the_released_config_means_what_it_did():
    released = read_config(ROOT / "tests/workflow/version_1/config.yaml", {}, [])
    for section in ("studies", "source_definitions", "method_definitions"):
        assert getattr(released, section) == getattr(SHIPPED, section)
    assert released == SHIPPED


def config_with(own=None, overrides=None):
    return make_config(own or {}, overrides)


def test_a_whole_definition_replaces_a_built_in_one_and_a_part_amends_it():
    methods = {
        "ptan": {"class": "posonly:PositiveBayesClassifier", "params": {"prior": 0.3}},
        "aptan": {"params": {"alpha": 2}},
    }
    config = config_with({"method_definitions": methods, "studies": {"calvo": {"folds": 3}}})
    assert config.method_definitions["ptan"].params == {"prior": 0.3}
    assert config.method_definitions["aptan"].params == {"structure": "tan", "alpha": 2, "beta": 10}
    assert config.studies["calvo"] == SHIPPED.studies["calvo"].model_copy(update={"folds": 3})
    assert config_with().studies["calvo"].folds == 5


def test_the_command_line_amends_and_keeps_only_what_fits_another_class_or_kind():
    methods = {
        "ptan": {"class": "posonly:PositiveBayesClassifier", "params": {"prior": 0.3}},
        "aptan": {"class": "posonly:SpyEMClassifier"},
        "auto": {"class": "posonly:BiasedSVC"},
    }
    sources = {"synthetic-2": {"kind": "gaussians"}}
    config = config_with(overrides={"method_definitions": methods, "source_definitions": sources})
    assert config.method_definitions["ptan"].params == {"structure": "tan", "prior": 0.3}
    assert config.method_definitions["aptan"].params == {"structure": "tan"}
    assert config.method_definitions["auto"].population_param is None
    assert config.source_definitions["synthetic-2"].model_extra == {}


def test_parameters_have_the_types_that_were_meant(tmp_path):
    (tmp_path / "config.yaml").write_text(
        "method_definitions:\n"
        "  a: {class: 'x:A', label: 1e3, group: '1e-3',\n"
        "      params: {C: 1e-3, tag: '2e5', inner: {tol: [1E+2]}}}\n"
    )
    as_text = {"weights": {"0": "1", "1": "2.5"}, "fit": "false", "name": "l2"}
    overrides = {"method_definitions": {"a": {"params": as_text}}}
    method = read_config(tmp_path / "config.yaml", overrides, []).method_definitions["a"]
    assert method.label == "1e3"
    assert repr(method.params) == repr(
        {"C": 0.001, "tag": "2e5", "inner": {"tol": [100.0]}}
        | {"weights": {0: 1, 1: 2.5}, "fit": False, "name": "l2"}
    )

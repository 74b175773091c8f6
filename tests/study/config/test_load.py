from collections import Counter

import pytest
from in_process import PLAIN_RUN
from workspaces import ROOT, tiny_config

from posonly._utils.errors import InputError
from posonly._utils.imports import build
from posonly.study.config.expand import grids_of, keeps_groups_together
from posonly.study.config.load import make_config, read_config
from posonly.study.planning.outputs import analysis_of
from posonly.study.planning.workflow import Workspace

SHIPPED = read_config(ROOT / "config.yaml", {}, [])
CELLS = "studies.tiny.cells.0"
METHOD = "method_definitions.wpnb"


def labelled(**labelling):
    return {"sources": ["table"], "labelling": labelling}


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("replicate", 3, "key replicate: unknown key. Did you mean 'replicates'"),
        ("studies.tiny.alfa", 0.1, "studies.tiny.alfa: unknown key. Did you mean 'alpha'"),
        (f"{CELLS}.sampling.priors", [0.1], "sampling.priors: unknown key. Did you mean 'prior'"),
        (f"{CELLS}.sampling.prior", [30], r"sampling.prior: .* Did you mean 0.3\?"),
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
        (
            "method_definitions.wpnb.params",
            {"n_round": 2},
            "params.n_round: .* Did you mean 'n_rounds'",
        ),
        ("method_definitions.wpnb.params", {"n_rounds": 0}, "wpnb.params.n_rounds: .* be"),
        ("method_definitions.wpnb.class", "posonly:BiasedSVM", "Did you mean 'BiasedSVC'"),
        ("method_definitions.wpnb.class", "gone.py:A", "wpnb.class: The file gone.py"),
        ("source_definitions.net.max_parent", 2, "net.max_parent: .* mean 'max_parents'"),
        ("tables.font_size", "smal", "font_size: .* Did you mean 'small'"),
        ("source_definitions.net.kind", "netwrok", "net.kind: .* Did you mean 'network'"),
        ("source_definitions.net.prepare", [{"class": "posonly:Nope"}], "prepare.0.class: .*Nope"),
        ("method_definitions.wpnb.threads", 0, "wpnb.threads"),
        ("metric_definitions", {"f1": {"call": "math:sqrt"}}, "f1: math:sqrt cannot be called"),
        (CELLS, labelled(rule="distanse", share=0.5), "rule: .* Did you mean 'distance'"),
        (CELLS, labelled(rule="distance"), "needs `share`"),
        (CELLS, labelled(rule="random", share=0.5, bias=1), "has no `bias`"),
        (CELLS, labelled(rule="given"), "labelling: on table, .* a source that has `given`"),
        (CELLS, labelled(rule="distance", share=0.001), "0 labelled .* The least is 5"),
        (CELLS, labelled(rule="gone.py:f", share=0.5), "labelling: The file gone.py"),
        (CELLS, labelled(rule="distance", share=0.5, params={"k": 1}), "cannot be called with"),
        (CELLS, labelled(rule="feature", share=0.5, params={"colum": 1}), "Did you mean 'column'"),
        (f"{METHOD}", {"class": "sklearn.dummy:DummyClassifier", "prior_param": "p"}, "no 'p'"),
        ("default_studies", "tinny", "default_studies: .* Did you mean 'tiny'"),
        ("version", 4, "key version"),
        (f"{METHOD}.prior_parm", "prior", "wpnb.prior_parm: unknown key. .* 'prior_param'"),
        (f"{METHOD}.prior_param", "n_round", "wpnb.prior_param: .* Did you mean 'n_rounds'"),
        (f"{METHOD}.prior_scale", [1, 2], "wpnb.prior_scale: .* needs `prior_param`"),
        (f"{METHOD}.grid", {"n_round": [1, 2]}, "wpnb.grid.n_round: .* mean 'n_rounds'"),
        (f"{METHOD}.grid", {"n_rounds": []}, "wpnb.grid.n_rounds"),
        (f"{METHOD}.select_by", "proxy-auc", "wpnb.select_by.* Did you mean 'proxy_auc'"),
        (f"{METHOD}.select_by", "lee_liu", "wpnb.select_by: .* needs a `grid`"),
        (METHOD, {"grid": {"n_rounds": [1, 0]}, "select_by": "lee_liu"}, "grid.n_rounds: n_rou"),
        (METHOD, {"grid": {"n_rounds": [1, 2]}, "variant_id": "x"}, "variant_id: two .* 'x'"),
        (METHOD, {"prior_param": "n_bins", "prior_from": "wen"}, "wpnb.prior_from: .* 'wen-nb'"),
        (METHOD, {"prior_param": "n_bins", "prior_from": "optimal"}, "prior_from: .*`supervised`"),
        (METHOD, {"whole_sample": True, "population_param": "x"}, "drop `population_param`"),
        (CELLS, labelled(rule="easy", share=0.5, params={"form": "rnak"}), "form: .* 'rank'"),
        (CELLS, labelled(rule="subclass", share=0.5, params={"chances": [1, 2]}), "chances: "),
        (CELLS, labelled(rule="feature", share=0.5, params={"column": 7}), "column: .* got 7"),
        (CELLS, labelled(rule="easy", share=0.5, params={"n_pairs": 1}), "n_pairs: the results"),
        (f"{METHOD}.timeout", 0, "wpnb.timeout"),
        (f"{METHOD}.conda", "gone.yaml", "wpnb .* `conda` file gone.yaml does not exist"),
        (f"{METHOD}.conda", "torch", "wpnb .* add --sdm conda"),
        ("studies.tiny.on_failure", "skip", "tiny.on_failure: 'skip' is not valid"),
        ("studies.tiny.scored_rows", "unlabeled", "scored_rows: .* Did you mean 'unlabelled'"),
        ("studies.tiny.protocol", "test-set", "on net, .* needs a source with a test set"),
        ("studies.tiny.against", "wpn", "tiny.against: .* Did you mean 'wpnb'"),
        ("studies.tiny.correction", "holms", "tiny.correction: .* Did you mean 'holm'"),
        ("studies.tiny.tables", {"rows": "priors"}, "tables.rows: .* Did you mean 'prior'"),
        ("studies.tiny.figures", {"x": "priors"}, "figures.x.* Did you mean 'prior'"),
        ("metric_definitions.f1.needs", "score", "f1.needs: .* Did you mean 'scores'"),
        ("metric_definitions.f1.needs", "scores", r"f1: .* called with \(y_true, scores\)"),
        (f"{CELLS}.labelling", {"rule": "easy", "share": 0.5}, "`share` does not go with"),
        (f"{CELLS}.labelling", {"rule": "math:gone"}, "cells.0: math has no 'gone'"),
        (CELLS, labelled(rule="easy", share=0.5, params={"fold": 1}), "params.fold: the results"),
        (CELLS, labelled(rule="feature", share=0.5, params={"column": [0, "x"]}), "all be numbers"),
    ],
)
@pytest.mark.slow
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
    changed = {"test_upper_bounds", "jobs_by_rule", "keep_scores"}  # the last two move no score
    for name, study in released.studies.items():
        assert study.test_upper_bounds
        assert study.keep_scores == (name != "calvo")
        assert study.model_dump(exclude=changed) == SHIPPED.studies[name].model_dump(
            exclude=changed
        )
    assert SHIPPED.studies["youngs"].test_upper_bounds  # the only one that has such a method
    assert released.source_definitions == SHIPPED.source_definitions
    for name, method in released.method_definitions.items():
        shipped = SHIPPED.method_definitions[name]
        as_released = {"seconds_per_fit": method.seconds_per_fit, "takes_groups": False}
        as_released["variant"] = method.variant  # that config spells each of the SVMs out
        is_newer = method.path.startswith("posonly.methods.peers:")
        assert method == (shipped if is_newer else shipped.model_copy(update=as_released))
    others = {"version", "studies", "method_definitions"}
    assert released.model_dump(exclude=others) == SHIPPED.model_dump(exclude=others)


@pytest.mark.parametrize(("version", "tested", "group_folds"), [(1, 2, False), (2, 1, True)])
def test_version_1_keeps_its_defaults(version, tested, group_folds):
    settings = tiny_config() | {"version": version}
    settings["studies"]["tiny"]["methods"] = ["optimal", "wpnb"]
    config = make_config(settings)
    family = analysis_of("tiny", config).families[0]
    assert (len(family.tested), len(family.shown)) == (tested, 2)
    assert keeps_groups_together(config.studies["tiny"], "table", config) == group_folds


def test_an_oracle_is_not_tested_nor_a_told_method_on_the_prior():
    settings = tiny_config()
    settings["method_definitions"] = {
        "pnb": {"prior_param": "prior"},
        "ptan": {"grid": {"prior": [0.2, 0.4]}, "select_by": "oracle"},
    }
    settings["studies"]["tiny"] |= {"methods": ["pnb", "ptan", "wpnb"]}
    settings["studies"]["tiny"] |= {"metrics": ["f1", "prior_error"]}
    analysis = analysis_of("tiny", make_config(settings))
    family = analysis.families[0]
    assert family.reference == ["ptan"]
    assert family.tested_on("f1") == ["pnb", "wpnb"]
    assert family.tested_on("prior_error") == ["wpnb"]
    assert analysis.lower_is_better == ["prior_error"]


def test_a_metric_of_rows_needs_them_kept():
    with pytest.raises(InputError, match=r"calvo\.keep_scores: the metric 'brier' needs"):
        config = make_config({"studies": {"calvo": {"metrics": ["brier"]}}})
        Workspace(config, PLAIN_RUN).outputs("calvo")


def test_a_grid_gives_named_variants_that_can_be_amended_and_asked_for():
    swept = {"class": "x:A", "label": "A {C}", "grid": {"C": ["1e-2", 1], "kind": ["a b"]}}
    swept["latex_label"] = "$A_{C}$ {kind}"
    methods = {"swept": swept, "swept[C=1,kind=a b]": {"params": {"tol": 2}}}
    config = make_config({"method_definitions": methods}, {"methods": ["swept", "pnb"]})
    assert config.methods == ["swept[C=0.01,kind=a b]", "swept[C=1,kind=a b]", "pnb"]
    first, second = (config.method_definitions[name] for name in config.methods[:2])
    assert (first.label, first.params) == ("A 0.01 (kind=a b)", {"C": 0.01, "kind": "a b"})
    assert first.latex_label == "$A_{0.01}$ {a b}"
    assert second.params == {"C": 1, "kind": "a b", "tol": 2}


def test_a_built_in_metrics_parameters_are_checked_before_any_job():
    settings = {"metric_definitions": {"calibration_error": {"params": {"bins": 0}}}}
    settings["studies"] = {"youngs": {"metrics": ["calibration_error"]}}
    with pytest.raises(InputError, match=r"calibration_error: .*bins"):
        Workspace(make_config(settings), PLAIN_RUN).outputs("youngs")


def test_a_built_in_family_is_amended_as_a_whole():
    methods = {"soft-label-svms": {"timeout": 60}, "pca-mc-single": {"timeout": 9}}
    definitions = make_config({"method_definitions": methods}).method_definitions
    assert Counter(method.timeout for method in definitions.values() if method.timeout) == {
        60: 11,
        9: 1,
    }


def test_a_grid_reaches_a_nested_parameter():
    config = make_config({"method_definitions": {"en-single": {"grid": {"estimator__C": [3]}}}})
    assert build(config.method_definitions["en-single[estimator__C=3]"].recipe()).estimator.C == 3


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

"""The keys that tune a method, and what they make of its variants."""

import pytest

from posonly._utils.errors import InputError
from posonly.study.config.load import make_config
from posonly.study.config.schema import Range
from posonly.study.planning.blocks import train_task

SEARCHED = {"class": "x:A", "search": {"C": {"log_uniform": [0.1, 10]}}}
BOTH = ["proxy_accuracy", "oracle"]


def methods(own, overrides=None):
    config = make_config({"method_definitions": own}, {"method_definitions": overrides})
    return config.method_definitions


def test_wrong_values_are_refused_under_their_keys():
    cases = [
        ({"search": {"C": {"loguniform": [1, 2]}}}, "search.C.loguniform: unknown key. Did you"),
        ({"search": {"C": {"log_uniform": [0, 2]}}}, "search.C.log_uniform: both ends must be"),
        ({"search": {"C": {"uniform": [1]}}}, "search.C.uniform: give its two ends"),
        ({"search": {"C": {"uniform": [0, "inf"]}}}, "search.C.uniform: it needs a finite number"),
        ({"search": {"C": {"integer": [1, 2.5]}}}, "search.C.integer: it needs a whole number"),
        ({"search": {"C": {"uniform": [1, 2], "integer": [1, 2]}}}, "search.C: give a list, or"),
        ({"search": {"C": [1, 1]}}, "search.C: 1 is listed twice"),
        ({"search": {"C": None}}, "search.C: give a list, or"),
        ({"search": ["C"]}, "search: it needs keys with values"),
        ({"search": {}, "draws": 5}, "draws: `draws` needs a `search`"),
        ({"draws": 0}, "draws: it must be at least 1"),
        ({"draws": True}, "draws: it needs a whole number"),
        ({"validation": 20}, "validation: 20 is not strictly between 0 and 1. Did you mean 0.2?"),
        ({"validation": 0.2, "tuning_folds": 3}, "validation: give either"),
        ({"keep": ["a b"]}, "keep: 'a b' is not valid"),
        ({"keep": ["a.n_", "b.n_"]}, "keep: two of them would both be called 'n'"),
        ({"select_by": []}, "select_by: it is empty"),
        ({"select_by": ["oracle", "orakel"]}, "select_by: 'orakel' is not valid"),
        ({"select_by": ["proxy_auc", "oracle"], "prior_from": "bbe"}, "prior_from: `prior_from`"),
        ({"select_by": BOTH, "variant_id": "same"}, "variant_id: two variants would have"),
        ({"select_by": BOTH, "variant_id": "a {select_by}"}, "variant_id: 'a proxy_accuracy' is"),
        ({"select_by": BOTH, "latex_label": "A"}, "latex_label: it must hold {select_by}"),
        ({"prior_param": "C"}, "search.C: `prior_param` sets 'C'"),
        ({"grid": {"C": [1, 2]}}, "search.C: 'C' is in both"),
    ]
    with pytest.raises(InputError) as caught:
        methods({f"m{number}": SEARCHED | keys for number, (keys, _) in enumerate(cases)})
    for number, (line, (_, start)) in enumerate(
        zip(str(caught.value).split("\n"), cases, strict=True)
    ):
        assert line.startswith(f"Config key method_definitions.m{number}.{start}")


def test_a_search_amends_a_built_in_method_and_goes_over_its_value():
    aptan = methods({"aptan": {"search": {"beta": {"uniform": [1, 20]}}}})["aptan"]
    assert (aptan.select_by, aptan.validation_share) == ("proxy_auc", 0.2)
    assert "beta" not in aptan.params
    assert aptan.params["structure"] == "tan"
    assert methods({})["aptan"].params["beta"] == 10


def test_a_search_amends_a_built_in_family_but_not_what_tells_its_variants_apart():
    amendment = {"search": {"C": [1, 2]}, "select_by": BOTH}
    config = make_config(
        {"method_definitions": {"draft-tuneless-svms": amendment}},
        {"methods": "draft-tuneless-svms"},
    )
    assert len(config.methods) == 6
    assert config.method_definitions["tuneless-mc[select_by=oracle]"].params["probability"] == "mc"
    with pytest.raises(InputError, match=r"^.*draft-tuneless-svms\.search\.probability: .*both.*$"):
        methods({"draft-tuneless-svms": {"search": {"probability": ["mc"]}}})


def test_the_command_line_replaces_a_range_and_its_text_becomes_numbers():
    search = {"C": {"uniform": ["1e-3", "1"]}, "tol": ["1e-3", "null"]}
    method = methods({"a": SEARCHED}, {"a": {"search": search, "draws": "5"}})["a"]
    assert method.search == {"C": Range(uniform=(0.001, 1)), "tol": Range(choice=[0.001, None])}
    assert method.draws == 5


def test_an_oracle_shares_the_job_of_a_criterion_that_needs_an_estimated_prior():
    entry = SEARCHED | {"select_by": BOTH, "prior_from": "bbe"}
    config = make_config({"method_definitions": {"a": entry}})
    proxy, oracle = (config.method_definitions[f"a[select_by={name}]"] for name in BOTH)
    study = config.studies["calvo"]
    first, second = (train_task("magic", one, BOTH, study, config) for one in (proxy, oracle))
    assert first == second
    assert first.prior.estimator == config.method_definitions["bbe"].recipe()
    assert (proxy.uses_prior, oracle.uses_prior) == (True, False)


def test_variants_by_criterion_have_readable_names():
    entry = SEARCHED | {"select_by": ["proxy_auc", "oracle"]}
    named = entry | {"variant_id": "b-{select_by}", "latex_label": "$B$, {select_by}"}
    definitions = methods({"a": entry, "b": named})
    assert definitions["a[select_by=proxy_auc]"].label == "a (by proxy AUC)"
    assert definitions["b-proxy_auc"].latex_label == "$B$, {proxy AUC}"


@pytest.mark.parametrize(
    ("name", "keys"), [("draw", SEARCHED), ("step", {"keep": "loss_"}), ("low", {"keep": "loss_"})]
)
def test_a_rules_parameter_cannot_be_a_column_of_the_candidates_or_curves(name, keys):
    def config(method):
        labelling = {"rule": "x:rule", "share": 0.5, "params": {name: [1, 2]}}
        study = {"cells": [{"sources": "gaussians", "labelling": labelling}], "methods": "a"}
        return make_config({"method_definitions": {"a": method}, "studies": {"it": study}})

    assert "it" in config({"class": "x:A"}).studies
    with pytest.raises(InputError, match=f"params.{name}: the results have a column of that name"):
        config({"class": "x:A"} | keys)

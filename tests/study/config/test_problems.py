import json
from pathlib import Path

import pytest
import yaml

from posonly._utils.errors import InputError
from posonly.study.cache.last_run import GivenConfig
from posonly.study.config.load import amended
from posonly.study.config.problems import with_lines
from posonly.study.planning.diagnosis import read_checked_config
from posonly.study.planning.planner import Planner

BAYES = "posonly:PositiveBayesClassifier"
STUDY = """\
studies:
  it:
    cells:
      - sources: gaussians
        sampling: {n_labelled: 20, prior: 0.2, n_unlabelled: 100}
    replicates: 1
    methods: [pnb]
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def told(own, files=None, command_line=None):
    """Return the lines that a run of the study `it` would end with."""
    Path("config.yaml").write_bytes(own.encode() if isinstance(own, str) else own)
    overrides = {}
    for name, text in (files or {}).items():
        Path(name).write_text(text)
        overrides = amended(overrides, (json.loads if ".json" in name else yaml.safe_load)(text))
    paths = [Path(name).absolute() for name in files or {}]
    given = Path("config.yaml"), amended(overrides, command_line or {}), paths
    try:
        Planner(read_checked_config(*given), is_forced=lambda job: False).check(["it"])
    except InputError as error:
        return with_lines(error, GivenConfig.of(*given)).splitlines()
    return []


def places(lines):
    return [": ".join(line.split(": ")[:2]) for line in lines]


def test_faults_of_every_kind_come_together_in_the_order_of_the_file():
    lines = told(f"""\
sed: 1
source_definitions:
  net: {{kind: network, max_parent: 2}}
method_definitions:
  lost: {{class: "gone.py:A", threads: 0}}
  swept:
    class: {BAYES}
    grid:
      prior: [0.1, 0.2, 0.3]
      n_bin: [2, 3]
  searched:
    class: {BAYES}
    search:
      prior: {{uniform: [0.5, 0.1]}}
      n_bins: []
studies:
  it:
    cells:
      - sources: [net, magik]
        sampling: {{n_labelled: 20, prior: 30}}
    methods: [lost, swept, searched]
    reference: ["searched[select_by=oracle]"]
    metrics:
      - auc
      - f2
    tables: {{rows: [sorce], columns: [metod]}}
    figures: {{x: n_bins}}
""")
    assert places(lines) == [
        "config.yaml:1: sed",
        "config.yaml:3: source_definitions.net.max_parent",
        "config.yaml:5: method_definitions.lost.threads",
        "config.yaml:5: method_definitions.lost.class",
        "config.yaml:10: method_definitions.swept.grid.n_bin",
        "config.yaml:14: method_definitions.searched.search.prior",
        "config.yaml:15: method_definitions.searched.search.n_bins",
        "config.yaml:19: studies.it.cells.0.sources",
        "config.yaml:20: studies.it.cells.0.sampling.prior",
        "config.yaml:25: studies.it.metrics",
        "config.yaml:26: studies.it.tables.rows",
        "config.yaml:26: studies.it.tables.columns",
    ]
    assert lines[9] == "config.yaml:25: studies.it.metrics: 'f2' is not valid. Did you mean 'f1'?"


def test_planning_does_not_stop_at_its_first_fault():
    lines = told(f"""\
figures: {{x: priors}}
source_definitions:
  net: {{kind: network}}
  own: {{kind: function, call: "gone.py:load"}}
metric_definitions:
  m: {{call: "math:nothing"}}
method_definitions:
  pnb:
    params:
      prior: 2
  searched: {{class: "{BAYES}", search: {{n_bins: {{integer: [0, 9]}}}}}}
studies:
  it:
    cells:
      - {{sources: [net, own], labelling: {{rule: random, share: 0.5}}}}
      - {{sources: gaussians, sampling: {{n_labelled: 2, prior: 0.2}}}}
    methods: [pnb, searched]
    metrics: m
""")
    assert places(lines) == [
        "config.yaml:1: figures.x",
        "config.yaml:3: source_definitions.net.max_parents",
        "config.yaml:4: source_definitions.own.call",
        "config.yaml:6: metric_definitions.m.call",
        "config.yaml:10: method_definitions.pnb.params.prior",
        "config.yaml:11: method_definitions.searched.search.n_bins",
        "config.yaml:16: studies.it.cells.1.sampling",
    ]


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("n_unlabelled", "n_unlabeled", "5: studies.it.cells.0.sampling.n_unlabeled"),
        ("n_labelled", "n_labeled", "5: studies.it.cells.0.sampling.n_labeled"),
        ("n_labelled: 20, ", "", "5: studies.it.cells.0.sampling.n_labelled"),
        ("    methods: [pnb]", "", "2: studies.it.methods"),
        ("[pnb]", "[ptn]\n    reference: [ptan]", "7: studies.it.methods"),
        ("[pnb]", "[bbe]\n    metric: prior_error", "8: studies.it.metric"),
        ("[pnb]", "[a]\nmethod_definitions: {a: {clas: x}}", "8: method_definitions.a.clas"),
        ("[pnb]", "[a]\nmethod_definition: {a: {class: x}}", "8: method_definition"),
        ("[pnb]", "[a]\nmethod_definitions: [a]", "8: method_definitions"),
        ("[pnb]", "[a]\nmethod_definitions:\n  a:\n  a[C=1]: {}", "9: method_definitions.a"),
        ("[pnb]", "[a b]\nmethod_definitions: {a b: {}}", "8: method_definitions.a b"),
    ],
)
def test_one_slip_is_one_fault(old, new, place):
    assert places(told(STUDY.replace(old, new))) == [f"config.yaml:{place}"]


@pytest.mark.parametrize(
    ("amendment", "key"),
    [("threads: 0", "threads"), ("params: {copy: 1}", "params.copy"), ("draws: 3", "draws")],
)
def test_a_built_in_familys_fault_comes_once_under_its_name(amendment, key):
    text = f"method_definitions:\n  soft-label-svms:\n    {amendment}\n"
    lines = told(text + STUDY.replace("pnb", "soft-label-svms"))
    assert places(lines) == [f"config.yaml:3: method_definitions.soft-label-svms.{key}"]


def test_a_fault_in_a_built_in_entry_points_to_the_amendment_that_caused_it():
    lines = told(f"{STUDY}  calvo:\n    folds: 3\n    methods: [pnb]\nsources: gaussians")
    assert "config.yaml:10: studies.calvo.comparisons.paper.methods" in places(lines)
    assert len([line for line in lines if "comparisons.paper" in line]) == 1


def test_the_line_is_that_of_the_layer_that_gave_the_value():
    more = "seed: 1\nstudies:\n  it:\n    folds: 1\n    alpha: 5\n    block: 0\n"
    last = '{\n\t"batch_minutes": -1e-3,\n\t"studies": {"it": {\n\t\t"alpha": 7}}}'
    lines = told(
        f"{STUDY}    folds: 3\n    pairs: al\n",
        {"more.yaml": more, "last.json": last},
        {"studies": {"it": {"block": "x"}}},
    )
    assert places(lines) == [
        "config.yaml:9: studies.it.pairs",
        "more.yaml:4: studies.it.folds",
        "last.json:2: batch_minutes",
        "last.json:4: studies.it.alpha",
        "--config: studies.it.block",
    ]


def test_what_an_anchor_shares_is_wrong_once_and_may_be_overridden():
    text = STUDY.replace("it:", "it: &base") + "    folds: 1\n"
    text += "  same: *base\n  other:\n    <<: *base\n    replicates: 0\n"
    assert places(told(text)) == [
        "config.yaml:8: studies.it.folds",
        "config.yaml:12: studies.other.replicates",
    ]


def test_a_key_that_is_written_twice_is_refused_with_both_lines():
    section = f'method_definitions:\n  {{}}: {{{{class: "{BAYES}"}}}}\n'.format
    more = section("a") + STUDY.replace("pnb", "a, b") + "    replicates: 2\n" + section("b")
    assert told("", {"more.yaml": more}) == [
        "more.yaml:10: studies.it.replicates: written twice, here and on line 8. Make them one.",
        "more.yaml:11: method_definitions: written twice, here and on line 1. Make them one.",
    ]


@pytest.mark.parametrize(
    ("content", "start"),
    [
        ("seed: 1\nstudies:\n\tit: {}", "config.yaml:3: not valid YAML: a tab"),
        ("seed: 1\nmethods: [a, b\nresults: x\n", "config.yaml:3: not valid YAML: expected ','"),
        ("seed: 1\nmethods: *gone", "config.yaml:2: not valid YAML: found undefined alias"),
        ("seed: 1\nresults: a\x07", "config.yaml:2: the character U+0007"),
        ("- seed", "config.yaml:1: the file must hold keys"),
        (f"{STUDY}sed: 1".encode("utf-16"), "config.yaml:8: sed: unknown"),
        ("# é".encode("latin-1"), "config.yaml: the file must be saved as UTF-8"),
        (f"{STUDY}sed: 1".replace("\n", "\r\n").encode("utf-8-sig"), "config.yaml:8: sed: unknown"),
    ],
)
def test_a_file_that_cannot_be_read_as_it_stands(content, start):
    (line,) = told(content)
    assert line.startswith(start)


def test_hundreds_of_faults_are_cut_short():
    lines = told(STUDY + "".join(f"key{number}: 1\n" for number in range(200)))
    assert len(lines) == 31
    assert lines[0].startswith("config.yaml:8: key0")
    assert lines[-1] == "These are the first 30 of 200 errors."


def test_a_sound_config_has_none():
    assert told(STUDY) == []

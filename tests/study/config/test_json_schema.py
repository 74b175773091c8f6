import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator
from workspaces import ROOT

from posonly.migration import upgrade_workspace
from posonly.study.config.json_schema import json_schema
from posonly.workspace import SCHEMA_FILE, init_workspace

PUBLISHED = json.loads((ROOT / SCHEMA_FILE).read_text(encoding="utf-8"))
VALIDATOR = Draft7Validator(PUBLISHED)
SNIPPET = re.compile(r"(?:<!-- (.*?) -->\n)?```yaml\n(.*?)```", re.S)
CELLS = "studies: {it: {cells: [%s]}}"


def test_the_published_schema_is_current():
    renewal = f"python -m posonly.study.config.json_schema > {SCHEMA_FILE}"
    is_current = json_schema() == PUBLISHED
    assert is_current, f"Renew it: {renewal}"
    Draft7Validator.check_schema(PUBLISHED)


def test_it_accepts_every_config_of_the_project_and_of_its_manual():
    files = [ROOT / "config.yaml", *ROOT.glob("studies/*.yaml")]
    files += ROOT.glob("tests/workflow/version_1/*.yaml")
    texts = [file.read_text(encoding="utf-8") for file in files]
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        snippets = SNIPPET.findall(page.read_text(encoding="utf-8"))
        texts += [code for note, code in snippets if not re.search("envs/|profiles/|wrong", note)]
    assert len(texts) > 30
    for text in texts:
        VALIDATOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "studies:",
        "methods: my-own",
        "method_definitions: {ptan: {prior_from: [true, bbe], prior_scale: 1e-3}}",
        "method_definitions: {a: {search: {C: {log_uniform: [1e-3, 1]}, q: [1, 2], k: rbf}}}",
        "method_definitions: {'a[C=1]': {select_by: [proxy_auc, oracle], keep: n_iter_}}",
        "source_definitions: {magic: {binned: false}, mine: {positive: 1}}",
        "source_definitions: {magic: {kind: network, max_parents: 2}}",
    ],
)
def test_it_accepts_the_short_forms(text):
    VALIDATOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text",
    [
        "sed: 1",
        "seed: -1",
        "tables: {bold: bets}",
        "studies: {it: {metric: f1}}",
        "studies: {it: {alpha: 5}}",
        "studies: {it: {alpha: small}}",
        "studies: {it: {methods: []}}",
        "studies: {it: {methods: 'pnb,ptan'}}",
        CELLS % "{sampling: {n_labelled: 10, prior: 0.1}}",
        CELLS % "{sources: magic, sampling: {n_labelled: 10, prior: [30]}}",
        CELLS % "{sources: magic, labelling: {rule: random, shares: 0.1}}",
        "method_definitions: {ptan: {param: {}}}",
        "method_definitions: {a: {variant: 1}}",
        "method_definitions: {a: {search: {C: {loguniform: [1, 2]}}}}",
        "method_definitions: {a: {search: {C: {uniform: [1]}}}}",
        "source_definitions: {a: {kind: tabel}}",
        "source_definitions: {a: {kind: table, class_colum: y}}",
        "source_definitions: {magic: {bined: false}}",
    ],
)
def test_it_refuses_typical_mistakes(text):
    assert not VALIDATOR.is_valid(yaml.safe_load(text))


def test_each_key_is_described_with_its_default():
    def keys_in(node):
        if isinstance(node, dict):
            if node.get("additionalProperties") is False:
                yield from node["properties"].items()
            node = list(node.values())
        for inner in node if isinstance(node, list) else []:
            yield from keys_in(inner)

    keys = [(name, node) for name, node in keys_in(PUBLISHED) if node is not True]
    assert [name for name, node in keys if "description" not in node] == []
    assert dict(keys)["draws"]["default"] == 20


def test_a_workspace_gets_the_schema_and_an_upgrade_renews_only_ours(tmp_path):
    init_workspace(tmp_path)
    config = (tmp_path / "config.yaml").read_text()
    assert config.startswith(f"# yaml-language-server: $schema={SCHEMA_FILE}\n")
    file = tmp_path / SCHEMA_FILE
    file.write_text(file.read_text().replace("draws", "pulls"))
    assert upgrade_workspace(tmp_path)[0] == f"Renewed {SCHEMA_FILE}."
    assert json.loads(file.read_text()) == PUBLISHED
    file.unlink()
    assert upgrade_workspace(tmp_path)[0].startswith(f"Added {SCHEMA_FILE}.")
    assert len(upgrade_workspace(tmp_path)) == 1
    file.write_text("{}")
    upgrade_workspace(tmp_path)
    assert (file.read_text(), (tmp_path / "config.yaml").read_text()) == ("{}", config)

"""The definitions and studies that come with posonly, and that every config has."""

from functools import cache
from pathlib import Path

import yaml

from posonly.catalogue import read_catalogue, read_families
from posonly.datasets.sampling import Rule
from posonly.study.config.faults import Settings
from posonly.workspace import shipped_folder


def _read_settings(file: Path) -> Settings:
    return yaml.load(file.read_bytes(), yaml.CSafeLoader)  # ten times as quick as `safe_load`


@cache
def _definitions() -> Settings:
    return _read_settings(Path(__file__).with_name("definitions.yaml"))


@cache
def labelling_rules() -> dict[str, Rule]:
    return {name: Rule(**entry) for name, entry in _definitions()["labelling_rules"].items()}


@cache
def built_in_families() -> dict[str, list[str]]:
    return {name: list(variants) for name, variants in read_families().items()}


@cache
def shipped_layers() -> list[Settings]:
    """They are shared, so a caller must not change them."""
    definitions = {
        "method_definitions": read_catalogue(),
        "source_definitions": _definitions()["source_definitions"],
        "metric_definitions": _definitions()["metric_definitions"],
    }
    studies = sorted((shipped_folder() / "studies").glob("*.yaml"))
    return [definitions, *map(_read_settings, studies)]

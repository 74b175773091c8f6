"""The config of an archive: as it was given, but for comments and what the study does not use.

It keeps its two layers, since an entry of config.yaml replaces the built-in one of its name, and
one of --configfile amends it.
"""

import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from posonly._utils.errors import InputError
from posonly.study.cache.last_run import GivenConfig
from posonly.study.config.documents import Quoted, parse_document
from posonly.study.config.expand import family_of
from posonly.study.config.faults import Settings
from posonly.study.config.load import read_config
from posonly.study.config.references import PSEUDO_F
from posonly.study.config.schema import Config
from posonly.study.planning import outputs

# These say where and how to run, and bear on no result.
_RUN_KEYS = (
    *("results", "downloads", "templates", "cache"),
    *("default_studies", "retry_failed", "batch_minutes"),
)
# An entry refers only to those of its own section or a later one.
_SECTIONS = (
    *("collections", "studies"),
    *("method_definitions", "metric_definitions", "source_definitions"),
)
_PARAMETER_KEYS = {"params", "grid", "search"}
_NO_TEXT = re.compile(r"[Tt]rue|[Ff]alse|null|[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_TEXT_TAG = "tag:yaml.org,2002:str"
_LINE_WIDTH = 100


class _Quoted(str):
    """A parameter in quotes is text, even if it looks like a number."""


class _Dumper(yaml.SafeDumper):
    def represent_quoted(self, text: _Quoted) -> yaml.ScalarNode:
        return self.represent_scalar(_TEXT_TAG, str(text), style='"')

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(_Quoted, _Dumper.represent_quoted)


@dataclass(frozen=True)
class Layers:
    own: Settings  # of config.yaml
    overrides: Settings  # of --configfile and --config

    @classmethod
    def given(cls, given: GivenConfig) -> Self:
        documents = {name: parse_document(name, text) for name, text in given.texts.items()}
        quoted = frozenset().union(*(document.quoted() for document in documents.values()))
        own = documents[given.file].settings if given.file else {}
        return cls(_as_written(own, (), quoted), _as_written(given.overrides, (), quoted))

    def config(self) -> Config:
        """Return what the workflow makes of the files that `as_yaml` writes."""
        with tempfile.TemporaryDirectory() as folder:
            own, overrides = Path(folder, "config.yaml"), Path(folder, "overrides.yaml")
            own.write_text(as_yaml(self.own), encoding="utf-8")
            overrides.write_text(as_yaml(self.overrides), encoding="utf-8")
            return read_config(own, yaml.safe_load(overrides.read_bytes()), [overrides])

    def pruned(self, name: str, config: Config) -> "Layers":
        """Leave out each entry without which the study stays the same."""
        dropped = [*_RUN_KEYS] if name == PSEUDO_F else [*_RUN_KEYS, "pseudo_f"]
        layers = Layers(_without(self.own, dropped), _without(self.overrides, dropped))
        meaning = _meaning(name, config)
        used = _plainly_used(name, config)
        spare = [entry for entry in layers._entries() if entry not in used]
        # Usually all can go at once. Otherwise one that is referred to goes after its referrer.
        for entries in (spare, *([entry] for entry in 2 * spare)):
            fewer = Layers(*(_without_entries(layer, entries) for layer in layers._both()))
            if fewer != layers and fewer._means(name, meaning):
                layers = fewer
        return layers

    def texts(self) -> list[str]:
        """Return every value that is text."""
        return list(_texts_in(list(self._both())))

    def with_texts(self, change: Callable[[str], str]) -> "Layers":
        return Layers(with_texts(self.own, change), with_texts(self.overrides, change))

    def _both(self) -> tuple[Settings, Settings]:
        return self.own, self.overrides

    def _entries(self) -> list[tuple[str, str]]:
        pairs = [(key, layer.get(key) or {}) for key in _SECTIONS for layer in self._both()]
        return list(dict.fromkeys((key, name) for key, entries in pairs for name in entries))

    def _means(self, name: str, meaning: str) -> bool:
        try:
            return _meaning(name, self.config()) == meaning
        except (InputError, KeyError):
            return False


def as_yaml(settings: Settings) -> str:
    return yaml.dump(
        settings,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=_LINE_WIDTH,
    )


def merged(layers: list[Settings]) -> Settings:
    """Return one config.yaml with the entries of all these."""
    whole: Settings = {}
    for layer in layers:
        for key, value in layer.items():
            whole[key] = whole.get(key, {}) | value if key in _SECTIONS else value
    return whole


def studies_of(name: str, config: Config) -> list[str]:
    """Return the folders that a target fills. A collection's own comes last."""
    return [*outputs.members_of(name, config), name] if name in config.collections else [name]


def _as_written(value: Any, place: tuple[str, ...], quoted: Quoted) -> Any:
    """Give each text the quotes that it has in its file.

    --config leaves a parameter's number as text, which YAML would write in quotes.
    """
    if isinstance(value, list):
        return [_as_written(item, (*place, str(n)), quoted) for n, item in enumerate(value)]
    if isinstance(value, dict):
        return {
            _as_written(key, place, quoted): _as_written(item, (*place, str(key)), quoted)
            for key, item in value.items()
        }
    if not isinstance(value, str):
        return value
    if (place, value) in quoted:
        return _Quoted(value)
    is_parameter = not _PARAMETER_KEYS.isdisjoint(place[2:])
    return yaml.safe_load(value) if is_parameter and _NO_TEXT.fullmatch(value) else value


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif isinstance(value, str):
        yield value


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    if isinstance(value, dict):
        return {key: with_texts(item, change) for key, item in value.items()}
    return type(value)(change(value)) if isinstance(value, str) else value


def _without(settings: Settings, keys: list[str]) -> Settings:
    """An empty section goes too."""
    kept = {key: value for key, value in settings.items() if key not in keys}
    return {key: value for key, value in kept.items() if value or key not in _SECTIONS}


def _without_entries(layer: Settings, entries: list[tuple[str, str]]) -> Settings:
    sections = {
        key: {name: entry for name, entry in layer[key].items() if (key, name) not in entries}
        for key in _SECTIONS
        if key in layer
    }
    return _without(layer | sections, [])


def _own_studies(name: str, config: Config) -> list[str]:
    """Return the entries of `studies` behind a target, with those that narrowing leaves out."""
    if name in config.collections:
        return config.collections[name].studies
    return [config.pseudo_f.study] if name == PSEUDO_F and config.pseudo_f else [name]


def _plainly_used(name: str, config: Config) -> dict[tuple[str, str], object]:
    """Return the entries that a target names, directly or through another, by section and name."""
    used: dict[tuple[str, str], object] = {("collections", name): config.collections.get(name)}
    for study_name in _own_studies(name, config):
        study = used["studies", study_name] = config.studies[study_name]
        origins = [config.method_definitions[method].prior_from for method in study.methods]
        for method in [*study.methods, *origins]:
            if definition := config.method_definitions.get(method):
                used["method_definitions", family_of(method, config)] = None
                used["method_definitions", method] = definition
        for source in (source for entry in study.cells for source in entry.sources):
            used["source_definitions", source] = config.source_definitions[source]
        for metric in study.tested_metrics:
            used["metric_definitions", metric] = config.metric_definitions[metric]
    return used


def _meaning(name: str, config: Config) -> str:
    """Return a text that differs between two configs if their studies do."""
    parts: list[object] = [config.seed, _plainly_used(name, config)]
    for study in _own_studies(name, config):
        if name != PSEUDO_F and outputs.is_left_by_narrowing(study, config):
            view = outputs.view_of(study, config)
            parts += [view, outputs.analysis_of(study, config), outputs.style_of(study, config)]
            parts += [config.metric_definitions[metric] for metric in view.metrics]
    return repr(parts)

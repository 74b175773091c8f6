"""One config from its layers: what comes with posonly, config.yaml, and the command line."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml

from posonly._utils.errors import InputError, suggest
from posonly._utils.imports import separate_imports, unknown_parameters
from posonly.migration import keep_meaning_of_config
from posonly.study.config import expand
from posonly.study.config.cells import (
    PARAMETER_PREFIX,
    SCORE_COLUMNS,
    TAKEN_NAMES,
    TRUE_PRIOR,
    Coordinates,
    axes_of,
    kept_name,
)
from posonly.study.config.parsing import parse, require
from posonly.study.config.schema import Comparison, Config, Study
from posonly.study.config.shipped import Settings, built_in_families, read_settings, shipped_layers

# The sections of named entries, each with the keys that make an entry a whole definition.
_DEFINING_KEYS = {
    "method_definitions": {"class"},
    "source_definitions": {"kind"},
    "metric_definitions": {"call"},
    "studies": {"cells", "methods"},
}

_PARAMETER_KEYS = {"params", "grid", "search"}
_WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d*)")
_FLOAT = re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?")

Place = tuple[object, ...]  # the keys and positions that lead to a value

PSEUDO_F = "pseudo-f"
_RESERVED_NAMES = ("all", "stages", PSEUDO_F)
_RULE_PREFIX = "stage_"


def read_config(file: Path | None, overrides: Settings, override_files: Iterable[Path]) -> Config:
    """`overrides` are those of --configfile and --config, as Snakemake has read them."""
    files = [file, *override_files] if file else list(override_files)
    return make_config(read_settings(file) if file else {}, overrides, _quoted_places(files))


def make_config(
    own: Settings,
    overrides: Settings | None = None,
    quoted: frozenset[tuple[Place, str]] = frozenset(),
) -> Config:
    settings: Settings = {section: {} for section in _DEFINING_KEYS}
    for layer in (*shipped_layers(), _with_families_spelt_out(own)):
        settings = _amended(_without_redefined(settings, layer), layer)
    overrides = _with_families_spelt_out(overrides or {})
    settings = _amended(_without_misfits(settings, overrides), overrides)
    settings, families = _with_variants(_with_typed_params(settings, quoted))
    _check_amended_names(settings)
    config = parse(Config, settings)
    keep_meaning_of_config(config)
    for name in config.studies:  # a user's study keeps a name that a built-in collection has
        config.collections.pop(name, None)
    built_in = {name: ids for name, ids in built_in_families().items() if name not in families}
    expand.name_variants(config, built_in)
    expand.name_variants(config, families)
    expand.define_precisions_at(config)
    _check_references(config)
    return config


def _amended(settings: Settings, changes: Settings) -> Settings:
    """Mappings are merged key by key, as Snakemake merges config files. All else is replaced."""
    result = dict(settings)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = _amended(result[key], value)
        elif value is not None or key not in _DEFINING_KEYS:  # a section may be left empty
            result[key] = value
    return result


def _entries(settings: Settings, section: str) -> dict[str, Settings]:
    """Whatever is no mapping is left for the schema to refuse."""
    entries = settings.get(section)
    if not isinstance(entries, dict):
        return {}
    return {name: entry for name, entry in entries.items() if isinstance(entry, dict)}


def _with_families_spelt_out(layer: Settings) -> Settings:
    """An amendment of a built-in family is one of each of its variants, which their own go over."""
    entries = _entries(layer, "method_definitions")
    for family, ids in built_in_families().items():
        if family in entries and family not in ids and "class" not in entries[family]:
            written = dict(layer["method_definitions"])
            amendment = written.pop(family)
            spelt_out = _amended(dict.fromkeys(ids, amendment), written)
            layer = layer | {"method_definitions": spelt_out}
    return layer


def _with_variants(settings: Settings) -> tuple[Settings, expand.Families]:
    """An entry without a `class` may amend one variant of another."""
    written = settings["method_definitions"]
    if not isinstance(written, dict):
        return settings, {}
    variants, families = expand.expand_methods(written)
    amendments = {name: entry for name, entry in written.items() if name not in families}
    return settings | {"method_definitions": _amended(variants, amendments)}, families


def _check_amended_names(settings: Settings) -> None:
    """An entry that defines nothing was probably meant to amend one whose name is misspelt."""
    for section, keys in _DEFINING_KEYS.items():
        entries = _entries(settings, section)
        defined = [name for name, entry in entries.items() if not keys.isdisjoint(entry)]
        for name in entries:
            if name not in defined:
                needed = " and ".join(f"`{key}`" for key in sorted(keys))
                raise InputError(
                    f"Config key {section}.{name}: a new entry needs {needed}, "
                    f"and there is none of that name to amend. {suggest(name, defined)}"
                )


def _without_redefined(settings: Settings, layer: Settings) -> Settings:
    """A whole definition replaces the built-in one of its name, and inherits nothing from it."""
    emptied = {}
    for section, keys in _DEFINING_KEYS.items():
        whole = [name for name, entry in _entries(layer, section).items() if keys <= entry.keys()]
        emptied[section] = settings[section] | {name: {} for name in whole}
    return settings | emptied


def _without_misfits(settings: Settings, overrides: Settings) -> Settings:
    """An override that names another kind or class does not inherit what cannot fit it."""
    sources = _entries(settings, "source_definitions")
    for name, override in _entries(overrides, "source_definitions").items():
        if name in sources and override.get("kind") not in (None, sources[name].get("kind")):
            kept = {
                key: value for key, value in sources[name].items() if key in ("label", "prepare")
            }
            settings = _with_entry(settings, "source_definitions", name, kept)
    methods = _entries(settings, "method_definitions")
    for name, override in _entries(overrides, "method_definitions").items():
        if name in methods and override.get("class") not in (None, methods[name].get("class")):
            kept = _fitting_class(methods[name], str(override["class"]))
            settings = _with_entry(settings, "method_definitions", name, kept)
    return settings


def _with_entry(settings: Settings, section: str, name: str, entry: Settings) -> Settings:
    return settings | {section: settings[section] | {name: entry}}


def _fitting_class(method: Settings, path: str) -> Settings:
    params = method.get("params") or {}
    population_param = method.get("population_param")
    with separate_imports():
        unknown = unknown_parameters(path, [*params, population_param or ""])
    return method | {
        "params": {name: value for name, value in params.items() if name not in unknown},
        "population_param": None if population_param in unknown else population_param,
        "takes_groups": False,
    }


class _Quoted(str):
    pass


class _QuoteKeeper(yaml.SafeLoader):
    def construct_text(self, node: yaml.ScalarNode) -> str:
        return _Quoted(node.value) if node.style else node.value


_QuoteKeeper.add_constructor("tag:yaml.org,2002:str", _QuoteKeeper.construct_text)


def _quoted_places(files: Iterable[Path]) -> frozenset[tuple[Place, str]]:
    """Return the keys and values that stand in quotes in these files, and so are meant as text."""
    found: set[tuple[Place, str]] = set()
    for file in files:
        with file.open("rb") as stream:
            found.update(_quoted_in(yaml.load(stream, _QuoteKeeper), ()))
    return frozenset(found)


def _quoted_in(value: object, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(value, _Quoted):
        yield place, value
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from _quoted_in(item, (*place, position))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _quoted_in(key, place)
            yield from _quoted_in(item, (*place, key))


def _with_typed_params(settings: Settings, quoted: frozenset[tuple[Place, str]]) -> Settings:
    """Snakemake's YAML reads 1e-3 as text, and --config leaves all within a mapping as text.

    The schema converts the values whose type it knows, but not an estimator's parameters.
    """

    def convert(value: object, place: Place) -> object:
        if isinstance(value, list):
            return [convert(item, (*place, position)) for position, item in enumerate(value)]
        if isinstance(value, dict):
            return {
                convert(key, place): convert(item, (*place, key)) for key, item in value.items()
            }
        is_parameter = not _PARAMETER_KEYS.isdisjoint(place)
        if isinstance(value, str) and is_parameter and (place, value) not in quoted:
            return _typed(value)
        return value

    return {key: convert(value, (key,)) for key, value in settings.items()}


def _typed(text: str) -> object:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return _WORDS.get(text, text)


def _check_references(config: Config) -> None:
    """Check that every name in a config refers to something."""
    require("sources", config.sources, config.source_definitions)
    require("methods", config.methods, config.method_definitions)
    for name in config.method_definitions:
        _check_prior_from(name, config)
    for name in config.studies:
        _check_target("studies", name)
        _check_study(name, config)
    for name, collection in config.collections.items():
        _check_target("collections", name)
        require(f"collections.{name}.studies", collection.studies, config.studies)


def _check_target(section: str, name: str) -> None:
    if name in _RESERVED_NAMES or name.startswith(_RULE_PREFIX):
        raise InputError(f"Config key {section}.{name}: the workflow uses that name itself.")


def _check_prior_from(name: str, config: Config) -> None:
    origin = config.method_definitions[name].prior_from
    if origin == TRUE_PRIOR:
        return
    key = f"method_definitions.{name}.prior_from"
    require(key, [origin], [*config.method_definitions, TRUE_PRIOR])
    estimator = config.method_definitions[origin]
    for refused in ("supervised", "prior_param", "select_by", "whole_sample"):
        if getattr(estimator, refused):
            raise InputError(
                f"Config key {key}: {origin!r} has `{refused}`. Name a method that estimates the "
                "prior from P and U alone."
            )
    if estimator.conda not in (None, config.method_definitions[name].conda):
        raise InputError(f"Config key {key}: {origin!r} runs in its job, so both need one `conda`.")


def _check_study(name: str, config: Config) -> None:
    study = config.studies[name]
    key = f"studies.{name}"
    require(f"{key}.methods", study.methods, config.method_definitions)
    require(f"{key}.metrics", study.metrics, config.metric_definitions)
    fault = "is not among the study's `methods`"
    require(f"{key}.reference", study.reference, study.methods, fault)
    _check_against(key, study.against, study.methods, study.reference)
    _check_parameter_names(key, study, config)
    cells = _distinct_cells(key, study, config)
    _check_axis_types(key, cells)
    _check_kept_names(study, cells, config)
    for title, comparison in study.comparisons.items():
        at = f"{key}.comparisons.{title}"
        require(f"{at}.metrics", comparison.metrics, config.metric_definitions)
        _check_comparison(at, comparison, study, cells)
    if study.selection:
        require(f"{key}.selection.candidates", study.selection.candidates, study.methods)
        require(f"{key}.selection.baselines", study.selection.baselines, study.methods)
    for metric in study.tested_metrics:
        if metric in (*axes_of(cells), *SCORE_COLUMNS) or metric.startswith(PARAMETER_PREFIX):
            raise InputError(f"Config key metric_definitions.{metric}: the scores use that name.")


def _check_against(key: str, against: str | None, methods: list[str], reference: list[str]) -> None:
    if against is not None:
        tested = [method for method in methods if method not in reference]
        require(f"{key}.against", [against], tested, "is not one of the methods that are tested")


def _check_parameter_names(key: str, study: Study, config: Config) -> None:
    """Each parameter of a labelling rule becomes a column."""
    for number, entry in enumerate(study.cells):
        for name in (name for labelling in entry.labelling or [] for name in labelling.params):
            if _is_taken(name, config):
                raise InputError(
                    f"Config key {key}.cells.{number}.labelling.params.{name}: the results have "
                    "a column of that name already. Rename the rule's parameter."
                )


def _is_taken(column: str, config: Config) -> bool:
    is_metric = column in config.metric_definitions
    return column in TAKEN_NAMES or is_metric or column.startswith(PARAMETER_PREFIX)


def _check_kept_names(study: Study, cells: list[Coordinates], config: Config) -> None:
    for method in study.methods:
        for attribute in config.method_definitions[method].keep:
            name = kept_name(attribute)
            if _is_taken(name, config) or name in axes_of(cells):
                hint = " It is stored anyway, as `estimated_prior`." if name == "prior" else ""
                raise InputError(
                    f"Config key method_definitions.{expand.family_of(method, config)}.keep: "
                    f"{attribute!r} would be the column {name!r}, which is taken.{hint}"
                )


def _distinct_cells(key: str, study: Study, config: Config) -> list[Coordinates]:
    cells: dict[frozenset[object], Coordinates] = {}
    for number, entry in enumerate(study.cells):
        require(f"{key}.cells.{number}.sources", entry.sources, config.source_definitions)
        for source in entry.sources:
            for cell in expand.cells_of(source, entry):
                values = frozenset(cell.axes.items())
                if values in cells:
                    raise InputError(f"Config key {key}.cells.{number}: {cell.axes} occurs twice.")
                cells[values] = cell.axes
    return list(cells.values())


def _check_axis_types(key: str, cells: list[Coordinates]) -> None:
    for axis in axes_of(cells):
        if len({isinstance(cell[axis], str) for cell in cells if axis in cell}) > 1:
            raise InputError(
                f"Config key {key}.cells: the values of {axis!r} are one column of the results, "
                "so they must all be numbers, or none."
            )


def _check_comparison(
    key: str, comparison: Comparison, study: Study, cells: list[Coordinates]
) -> None:
    fault = "is not among the study's `methods`, so amend this comparison too"
    require(f"{key}.methods", comparison.methods, study.methods, fault)
    require(f"{key}.reference", comparison.reference, study.methods, fault)
    methods = comparison.methods or study.methods
    _check_against(key, comparison.against, methods, comparison.reference)
    require(f"{key}.cells", comparison.cells, dict.fromkeys(axis for c in cells for axis in c))
    for axis, values in comparison.cells.items():
        present = dict.fromkeys(cell[axis] for cell in cells if axis in cell)
        require(f"{key}.cells.{axis}", values, present)

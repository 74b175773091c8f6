"""One config from its layers: what comes with posonly, config.yaml, and the command line."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import product
from pathlib import Path

from posonly._utils.errors import InputError, suggest
from posonly._utils.imports import separate_imports, unknown_parameters
from posonly.migration import keep_meaning_of_config
from posonly.study.config import expand
from posonly.study.config.documents import Document, Quoted, read_document
from posonly.study.config.draft import BrokenConfig, Draft
from posonly.study.config.faults import ConfigError, Fault, Place, Settings, Written, refuse
from posonly.study.config.parsing import not_a_name, not_of_kind
from posonly.study.config.references import check_references, drop_unknown_names
from posonly.study.config.schema import METHOD_ID, NAME, Config
from posonly.study.config.shipped import built_in_families, shipped_layers

# The sections of named entries, each with the keys that make an entry a whole definition.
_DEFINING_KEYS = {
    "method_definitions": {"class"},
    "source_definitions": {"kind"},
    "metric_definitions": {"call"},
    "studies": {"cells", "methods"},
}
SECTIONS = (*_DEFINING_KEYS, "collections")
_SLIP_LIKENESS = 0.75  # of "clas" to "class", and not of "metrics" to "methods"

_PARAMETER_KEYS = {"params", "grid", "search"}
_WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d*)")
_FLOAT = re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?")


def read_config(file: Path | None, overrides: Settings, override_files: Iterable[Path]) -> Config:
    """`overrides` are those of --configfile and --config, as Snakemake has read them."""
    documents = _documents([file, *override_files] if file else override_files)
    own = documents[0].settings if file else {}
    for document in documents[1:] if file else documents:
        if document.repeated_keys:  # Snakemake has dropped all but the last of a section
            overrides = amended(document.settings, overrides)
    quoted = frozenset().union(*(document.quoted() for document in documents))
    repeated = [fault for document in documents for fault in document.repeated_keys]
    return _checked(Draft(faults=repeated), own, overrides, quoted)


def make_config(
    own: Settings, overrides: Settings | None = None, quoted: Quoted = frozenset()
) -> Config:
    return _checked(Draft(), own, overrides or {}, quoted)


def _documents(files: Iterable[Path]) -> list[Document]:
    documents = []
    faults = []
    for file in files:
        try:
            documents.append(read_document(file))
        except ConfigError as error:
            faults += error.faults
    refuse(faults)
    return documents


def _checked(draft: Draft, own: Settings, overrides: Settings, quoted: Quoted) -> Config:
    """Raise every fault that can be found without importing a method or reading a source."""
    own = _with_sound_sections(_with_typed_params(own, quoted), draft)
    overrides = _with_sound_sections(_with_typed_params(overrides, quoted), draft)
    draft.settings = _merged(own, overrides)
    families = _expand_methods(draft)
    _check_amended_names(draft)
    drop_unknown_names(draft, [*families, *built_in_families()])
    config = draft.validated()
    config.written = Written(amended(own, overrides), [families, built_in_families()])
    keep_meaning_of_config(config)
    for name in config.studies:  # a user's study keeps a name that a built-in collection has
        config.collections.pop(name, None)
    built_in = {name: ids for name, ids in built_in_families().items() if name not in families}
    expand.name_variants(config, built_in)
    expand.name_variants(config, families)
    expand.define_precisions_at(config)
    check_references(config, draft)
    if draft.faults:
        raise BrokenConfig(map(config.written.blame, draft.faults), config, draft)
    return config


def _merged(own: Settings, overrides: Settings) -> Settings:
    settings: Settings = {section: {} for section in SECTIONS}
    shipped = [_with_typed_params(layer, frozenset()) for layer in shipped_layers()]
    for layer in (*shipped, _with_families_spelt_out(own)):
        settings = amended(_without_redefined(settings, layer), layer)
    overrides = _with_families_spelt_out(overrides)
    return amended(_without_misfits(settings, overrides), overrides)


def amended(settings: Settings, changes: Settings, place: Place = ()) -> Settings:
    """Mappings are merged key by key, as Snakemake merges config files. All else is replaced."""
    result = dict(settings)
    for key, value in changes.items():
        are_mappings = isinstance(value, dict) and isinstance(result.get(key), dict)
        if are_mappings and not is_range((*place, key)):
            result[key] = amended(result[key], value, (*place, key))
        else:
            result[key] = value
    return result


def is_range(place: Place) -> bool:
    """One of a `search` is replaced whole, since two distributions would not make one."""
    return len(place) == 4 and place[::2] == ("method_definitions", "search")


def _with_sound_sections(layer: Settings, draft: Draft) -> Settings:
    """Return the layer with a mapping for each section, and a proper name for each entry."""
    sections: dict[str, Settings] = {section: {} for section in SECTIONS}
    _excuse_misplaced_entries(layer, draft)
    for section, sound in sections.items():
        entries = layer.get(section)
        if not isinstance(entries, dict | None):
            draft.report([Fault((section,), not_of_kind(entries, "entries by name"))])
            draft.excuse(section, ".*")
            continue
        pattern = METHOD_ID if section == "method_definitions" else NAME
        for name, entry in (entries or {}).items():
            if type(name) in (str, int, float) and re.search(pattern, str(name)):
                sound[str(name)] = entry
            else:
                draft.report([Fault((section, name), not_a_name(name))])
                draft.excuse(section, re.escape(str(name)))
    return layer | sections


def _excuse_misplaced_entries(layer: Settings, draft: Draft) -> None:
    """The schema refuses a misspelt section, and that says enough about the entries in it."""
    for key, entries in layer.items():
        is_misplaced = key not in Config.model_fields or key in ("methods", "sources")
        if is_misplaced and isinstance(entries, dict):
            for section, name in product(SECTIONS, entries):
                draft.excuse(section, rf"{re.escape(str(name))}(\[.+\])?")


def _entries(settings: Settings, section: str) -> dict[str, Settings]:
    """Whatever is no mapping is left for the schema to refuse."""
    entries = settings.get(section, {})
    return {name: entry for name, entry in entries.items() if isinstance(entry, dict)}


def _with_families_spelt_out(layer: Settings) -> Settings:
    """An amendment of a built-in family is one of each of its variants, which their own go over."""
    entries = _entries(layer, "method_definitions")
    for family, ids in built_in_families().items():
        if family in entries and family not in ids and "class" not in entries[family]:
            written = dict(layer["method_definitions"])
            amendment = written.pop(family)
            spelt_out = amended(dict.fromkeys(ids, amendment), written, ("method_definitions",))
            layer = layer | {"method_definitions": spelt_out}
    return layer


def _expand_methods(draft: Draft) -> expand.Families:
    """Give each variant an entry. One without a `class` may amend a variant of another."""
    section = "method_definitions"
    variants: Settings = {}
    families = {}
    for name, entry in draft.settings[section].items():
        if isinstance(entry, dict) and "class" not in entry:
            continue
        try:
            own = expand.variants_of_entry(name, entry)
            twice = [id for id in own if id in variants]
            if twice:
                raise ConfigError.at((section, name), f"{twice[0]!r} is defined twice.")
        except ConfigError as error:
            draft.report(error.faults)
            draft.set_aside((section, name))
            own = {name: draft.settings[section][name]}
        variants |= own
        families[name] = list(own)
    rest = {name: entry for name, entry in draft.settings[section].items() if name not in families}
    draft.settings = draft.settings | {section: amended(variants, rest, (section,))}
    return families


def _check_amended_names(draft: Draft) -> None:
    """An entry that defines nothing was probably meant to amend one whose name is misspelt."""
    for section, keys in _DEFINING_KEYS.items():
        entries = _entries(draft.settings, section)
        defined = dict.fromkeys(name for name in entries if not keys.isdisjoint(entries[name]))
        # A family comes before its variants, whose amendments its fault excuses.
        for name in sorted(entries.keys() - defined.keys()):
            if not draft.is_excused(section, name):
                draft.report([_not_defined((section, name), entries[name], keys, list(defined))])
            draft.set_aside((section, name))


def _not_defined(place: Place, entry: Settings, keys: set[str], defined: list[str]) -> Fault:
    for key in entry:
        for meant in get_close_matches(str(key), keys, cutoff=_SLIP_LIKENESS):
            return Fault((*place, key), f"unknown key. Did you mean {meant!r}?")
    needed = " and ".join(f"`{key}`" for key in sorted(keys))
    message = f"a new entry needs {needed}, and there is none of that name to amend."
    is_near_one = get_close_matches(place[-1], defined)
    return Fault(place, f"{message} {suggest(place[-1], defined)}" if is_near_one else message)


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
    if not isinstance(params, dict):
        return method
    try:
        with separate_imports():
            unknown = unknown_parameters(path, [*params, population_param or ""])
    except (InputError, TypeError):
        return method  # planning says so, among all other faults
    return method | {
        "params": {name: value for name, value in params.items() if name not in unknown},
        "population_param": None if population_param in unknown else population_param,
        "takes_groups": False,
    }


def _with_typed_params(layer: Settings, quoted: Quoted) -> Settings:
    """Snakemake's YAML reads 1e-3 as text, and --config leaves all within a mapping as text.

    The schema converts the values whose type it knows, but not an estimator's parameters.
    """

    def convert(value: object, place: Place) -> object:
        if isinstance(value, list):
            return [convert(item, (*place, str(position))) for position, item in enumerate(value)]
        if isinstance(value, dict):
            return {
                convert(key, place): convert(item, (*place, str(key)))
                for key, item in value.items()
            }
        is_parameter = not _PARAMETER_KEYS.isdisjoint(place[2:])
        if isinstance(value, str) and is_parameter and (place, value) not in quoted:
            return _typed(value)
        return value

    return {key: convert(value, (key,)) for key, value in layer.items()}


def _typed(text: str) -> object:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return _WORDS.get(text, text)

"""From what a config says in brief to each cell and method of a study, as the run is narrowed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from posonly.catalogue import (
    SWEPT_KEYS,
    EntryError,
    as_one_column,
    combinations,
    number_or_text,
    variants_of,
)
from posonly.datasets.sampling import Alterations, CaseControl, Draw, Rule, SingleSample
from posonly.study.config import schema
from posonly.study.config.cells import PARAMETER_PREFIX, Cell, Coordinates
from posonly.study.config.faults import ConfigError, Place, Settings
from posonly.study.config.parsing import not_a_name, parse
from posonly.study.config.schema import Config, Study

# Every study stores these, whether or not it tests them.
USUAL_METRICS = ("f1", "f1_unlabelled", "precision", "recall", "accuracy", "auc")

Families = dict[str, list[str]]  # the ids of each entry's variants

PRECISION_AT = re.compile(r"precision_at_([1-9]\d*)")


@dataclass(frozen=True)
class Grid:
    """The cells of one source under one entry of a study's `cells`."""

    source: str
    cells: list[Cell]
    replicates: int
    most_replicates: int  # in one job
    place: Place  # in the config


def grids_of(name: str, config: Config) -> list[Grid]:
    """Return the study's grids, narrowed by the config's `sources` and `replicates`."""
    study = config.studies[name]
    grids = []
    for number, entry in enumerate(study.cells):
        replicates = config.replicates or entry.replicates or study.replicates
        block = entry.block or study.block
        place: Place = ("studies", name, "cells", number)
        if not (entry.sampling and entry.labelling):
            place += ("sampling" if entry.sampling else "labelling",)
        for source in entry.sources:
            if config.sources is None or source in config.sources:
                grids.append(Grid(source, cells_of(source, entry), replicates, block, place))
    return grids


def job_grids_of(name: str, config: Config) -> list[Grid]:
    """Without `jobs_by_entry`, grids that differ only in their cells are joined."""
    grids = grids_of(name, config)
    if config.studies[name].jobs_by_entry:
        return grids
    joined: dict[tuple[object, ...], Grid] = {}
    for grid in grids:
        kind = grid.source, grid.cells[0].axes["scheme"], grid.replicates, grid.most_replicates
        if kind in joined:
            cells = joined[kind].cells + grid.cells
            joined[kind] = replace(grid, cells=cells, place=("studies", name, "cells"))
        else:
            joined[kind] = grid
    return list(joined.values())


def keeps_groups_together(study: Study, source: str, config: Config) -> bool:
    """Groups that decide the labelling are broad kinds, such as species, and too few for folds."""
    choice = config.source_definitions[source].group_folds
    if choice is not None:
        return choice
    entries = [entry for entry in study.cells if source in entry.sources]
    return not any(labelling.groups for entry in entries for labelling in entry.labelling or [])


def methods_of(name: str, config: Config) -> list[str]:
    methods = config.studies[name].methods
    return [method for method in methods if config.methods is None or method in config.methods]


def narrowing_note(name: str, config: Config) -> str:
    whole = config.model_copy(update={"sources": None, "methods": None, "replicates": None})
    all_grids = grids_of(name, whole)
    grids = grids_of(name, config)
    parts = []
    if len(grids) < len(all_grids):
        parts.append("sources " + ", ".join(dict.fromkeys(grid.source for grid in grids)))
    if methods_of(name, config) != methods_of(name, whole):
        parts.append("methods " + ", ".join(methods_of(name, config)))
    if config.replicates and any(config.replicates < grid.replicates for grid in all_grids):
        parts.append("1 replicate" if config.replicates == 1 else f"{config.replicates} replicates")
    return f"Narrowed run: {'; '.join(parts)}." if parts else ""


class _RuleUse(NamedTuple):
    """A labelling rule with one value for each of its settings."""

    axes: Coordinates
    rule: Rule
    share: float | None
    bias: float
    n_labelled: int | None


def cells_of(source: str, entry: schema.Cells) -> list[Cell]:
    """From an entry of a study's `cells` to a cell for each combination of its values."""
    uses = [use for labelling in entry.labelling or [] for use in _rule_uses(labelling)]
    if entry.sampling:
        plain = _case_control_cells(source, entry.sampling, uses)
    else:
        plain = _single_sample_cells(source, entry.draw, uses)
    cells = []
    for cell, altered in product(plain, combinations(entry.alter.given())):
        axes = cell.axes | entry.own_axes()
        axes |= {name: number_or_text(value) for name, value in altered.items()}
        alterations = Alterations(**altered) if altered else None  # type: ignore[arg-type]
        cells.append(Cell(axes, cell.design, entry.unit == "group", alterations))
    return cells


def _rule_uses(labelling: schema.Labelling) -> Iterator[_RuleUse]:
    default_bias = 0.0 if labelling.as_rule().reads == "nothing" else 1.0
    biases = labelling.bias or [default_bias]
    shares = labelling.share or (None,)
    counts = labelling.n_labelled or (None,)
    settings = product(combinations(labelling.params), shares, counts, biases)
    for params, share, count, bias in settings:
        axes: Coordinates = {"labelling": labelling.name or labelling.rule, "bias": bias}
        if share is not None:
            axes["share"] = share
        if count is not None:
            axes["n_labelled"] = count
        axes |= {name: number_or_text(value) for name, value in params.items()}
        yield _RuleUse(axes, labelling.as_rule(params), share, bias, count)


def _case_control_cells(
    source: str, sampling: schema.Sampling, uses: list[_RuleUse]
) -> Iterator[Cell]:
    sizes = product(sampling.n_labelled, sampling.prior, sampling.n_unlabelled)
    for use, (n_labelled, prior, n_unlabelled) in product(uses or (None,), sizes):
        axes: Coordinates = {"source": source, "scheme": "case-control"}
        axes |= {"n_labelled": n_labelled, "prior": prior, "n_unlabelled": n_unlabelled}
        if use is None:
            yield Cell(axes, CaseControl(n_labelled, n_unlabelled, prior))
        else:
            design = CaseControl(n_labelled, n_unlabelled, prior, use.rule, use.bias)
            yield Cell(axes | use.axes, design)


def _single_sample_cells(
    source: str, entry: schema.DrawEntry | None, uses: list[_RuleUse]
) -> Iterator[Cell]:
    draws = [Draw(*sizes) for sizes in product(entry.positives, entry.negatives)] if entry else []
    for use, draw in product(uses, draws or (None,)):
        axes: Coordinates = {"source": source, "scheme": "single-sample", **use.axes}
        if draw:
            axes |= {"n_positives": draw.positives, "n_negatives": draw.negatives}
        yield Cell(axes, SingleSample(use.rule, use.share, use.bias, draw, use.n_labelled))


def variants_of_entry(name: str, entry: Settings) -> Settings:
    """Return an entry for each variant, by its id."""
    place = ("method_definitions", name)
    family = parse(schema.WrittenMethod, entry, place)
    tidied = entry | family.model_dump(include={"grid", "label", "latex_label", "variant_id"})
    try:
        variants = variants_of(name, tidied)
    except EntryError as error:
        raise ConfigError.at((*place, error.key), str(error)) from None
    for id, variant in variants.items():
        if not re.search(schema.METHOD_ID, id):
            raise ConfigError.at((*place, "variant_id"), not_a_name(id))
        parse(schema.MethodDefinition, variant, place)  # so that a fault names the written key
    return variants


def family_of(method: str, config: Config) -> str:
    variant = config.method_definitions[method].variant
    return variant.family if variant else method


def parameters_of(methods: list[str], config: Config) -> dict[str, Coordinates]:
    """Return, for each method, its values of the keys that any of their families varies.

    The axes are named as the columns are. A method lacks those that its entry does not fix.
    """
    definitions = {name: config.method_definitions[name] for name in methods}
    variants = [method.variant for method in definitions.values() if method.variant]
    varied = dict.fromkeys(key for variant in variants for key in variant.varied)
    parameters: dict[str, Coordinates] = {name: {} for name in methods}
    fixed = {name: _fixed_settings(method) for name, method in definitions.items()}
    for key in varied:
        values = {name: own[key] for name, own in fixed.items() if key in own}
        for name, value in zip(values, as_one_column(list(values.values())), strict=True):
            parameters[name][PARAMETER_PREFIX + key] = value
    return parameters


def _fixed_settings(method: schema.MethodDefinition) -> dict[str, object]:
    replaced = {*method.grid, *method.search, method.prior_param, method.population_param}
    settings = {key: value for key, value in method.params.items() if key not in replaced}
    for key in SWEPT_KEYS:
        if method.select_by if key == "select_by" else method.uses_prior:
            settings[key] = getattr(method, key)
    return settings


def name_variants(config: Config, families: Families) -> None:
    """In every list of methods, put a family's variants in the place of its name."""

    def ids(names: list[str]) -> list[str]:
        return list(dict.fromkeys(id for name in names for id in families.get(name, [name])))

    if config.methods:
        config.methods = ids(config.methods)
    for study in config.studies.values():
        study.methods = ids(study.methods)
        study.reference = ids(study.reference)
        for comparison in study.comparisons.values():
            if comparison.methods:
                comparison.methods = ids(comparison.methods)
            comparison.reference = ids(comparison.reference)
        if study.selection:
            study.selection.candidates = ids(study.selection.candidates)
            study.selection.baselines = ids(study.selection.baselines)


def define_precisions_at(config: Config) -> None:
    definitions = config.metric_definitions
    for study in config.studies.values():
        for name in study.tested_metrics:
            match = PRECISION_AT.fullmatch(name)
            if match and name not in definitions:
                changes = {"params": {"k": int(match[1])}, "label": f"precision at {match[1]}"}
                definitions[name] = definitions["precision_at_k"].model_copy(update=changes)

"""Once a config is known to be wrong, find all else that is wrong with it.

Planning stops at its first fault, and spares the checks of what has run before. This runs each
check by itself, so it is slower, and a sound config never meets it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from posonly._utils.errors import InputError
from posonly.catalogue import SWEPT_KEYS
from posonly.study.config import schema
from posonly.study.config.cells import COMMON_AXES, DRAW_AXES, PARAMETER_PREFIX
from posonly.study.config.draft import BrokenConfig, Draft
from posonly.study.config.expand import grids_of, methods_of
from posonly.study.config.faults import (
    ConfigError,
    Fault,
    Place,
    Settings,
    faults_of,
    is_within,
    unknown_names,
    value_at,
)
from posonly.study.config.load import read_config
from posonly.study.config.references import PSEUDO_F
from posonly.study.config.schema import Config
from posonly.study.planning import checks, outputs
from posonly.study.planning.blocks import Sources, train_task
from posonly.study.planning.versions import Versions

_CELLS_OWN_AXES = (*COMMON_AXES, *DRAW_AXES, *schema.AlterEntry.model_fields, "case", "unit")


def read_checked_config(
    file: Path | None, overrides: Settings, override_files: Iterable[Path]
) -> Config:
    """As `read_config`, but a wrong config's error also has what planning would refuse next."""
    try:
        return read_config(file, overrides, override_files)
    except BrokenConfig as error:
        diagnosis = Diagnosis(error.remains, error.draft)
        diagnosis.examine_written()
        raise ConfigError([*error.faults, *diagnosis.faults]) from None


class _LayoutKey(NamedTuple):
    name: str  # as a message about the study's layouts has it
    place: Place
    entry: schema.Entry  # that holds it


class Diagnosis:
    def __init__(self, config: Config, draft: Draft | None = None) -> None:
        """`draft` knows which parts of the config only stand in for broken ones."""
        self.faults: list[Fault] = []
        self._config = config
        self._draft = draft or Draft()
        self._sources = Sources(config, Versions(config, is_forced=lambda job: False))
        self._examined: set[object] = set()

    def examine_written(self) -> None:
        """Examine each entry that the user has defined or amended, asked for or not."""
        config, is_written = self._config, self._config.written.has
        for name in config.studies:
            if is_written(("studies", name)):
                self.examine(name)
        if is_written(("default_studies",)):
            targets = [*config.studies, *config.collections]
            names = config.default_studies
            names = [name for name in names if not self._draft.is_excused("studies", name)]
            self.faults += unknown_names(("default_studies",), names, targets)
        for name in config.source_definitions:
            if is_written(("source_definitions", name)):
                self._examine_source(name)
        for name in config.metric_definitions:
            if is_written(("metric_definitions", name)):
                self._try(("metric_definitions", name), checks.check_metric_call, name, config)
        for name in config.method_definitions:
            place = ("method_definitions", name)
            if is_written(config.written.blame(Fault(place, "")).place):
                self._examine_method_names(name)

    def examine(self, target: str) -> None:
        config = self._config
        if target in config.collections:
            for member in outputs.members_of(target, config):
                self.examine(member)
        elif target != PSEUDO_F and outputs.is_left_by_narrowing(target, config):
            self._examine_study(target)

    def add(self, error: InputError) -> None:
        """Add what planning met, unless a check has said the same in a better place."""
        known = tuple(fault.message.removeprefix("it ") for fault in self.faults)
        self._report(fault for fault in faults_of(error) if not fault.message.endswith(known))

    def _examine_study(self, name: str) -> None:
        if not self._is_first(("studies", name)):
            return
        config = self._config
        study = config.studies[name]
        grids = grids_of(name, config)
        for grid in grids:
            is_sound = self._examine_source(grid.source)
            is_known = is_sound and self._has_its_own_keys(name)
            if not self._draft.is_damaged(grid.place):
                source = self._sources.preview(grid.source) if is_known else None
                self._try(grid.place, checks.check_cells, grid, source, study, config)
        has_all_metrics = not self._lacks_metrics(name)
        for method in methods_of(name, config):
            definition = config.method_definitions[method]
            place = ("method_definitions", method)
            if self._draft.is_damaged(place):
                self._examine_method_names(method)
            elif checks.needs_check(definition):
                metrics = study.tested_metrics if has_all_metrics else None
                if self._is_first((method, str(metrics))):
                    task = train_task(grids[0].source, definition, [], study, config)
                    self._try(place, checks.check_method, method, task, metrics, config)
        for metric in study.tested_metrics:
            self._try(("metric_definitions", metric), checks.check_metric, metric, name, config)
        self._try((), outputs.own_templates, Path(config.templates))
        self._report(self._layout_faults(name))

    def _examine_source(self, name: str) -> bool:
        """Return whether nothing is wrong with it."""
        place = ("source_definitions", name)
        if self._is_first(place):
            self._try(place, self._sources.job, name)
            self._try(place, checks.check_prepare, name, self._config)
        has_fault = any(is_within(fault.place, place) for fault in self.faults)
        return not (has_fault or self._draft.has_damage(place))

    def _examine_method_names(self, name: str) -> None:
        """Even a broken entry can be asked whether its class exists, and has its parameters."""
        place = ("method_definitions", name)
        entry = self._draft.damaged.get(place) or value_at(self._draft.settings, place)
        if isinstance(entry, dict) and not entry.get("conda") and self._is_first(place):
            try:
                checks.check_names(place, entry)
            except ConfigError as error:
                self.faults += map(self._config.written.blame, error.faults)

    def _has_its_own_keys(self, study: str) -> bool:
        """A key that was set aside may have changed what its cells need, as `folds` does."""
        places = [("studies", study, key) for key in ("folds", "protocol")]
        return not any(map(self._draft.is_damaged, places))

    def _lacks_metrics(self, study: str) -> bool:
        metrics = self._config.studies[study].tested_metrics
        places: list[Place] = [("studies", study, "metrics"), ("studies", study, "comparisons")]
        places += [("metric_definitions", metric) for metric in metrics]
        return any(map(self._draft.has_damage, places))

    def _is_first(self, check: object) -> bool:
        is_new = check not in self._examined
        self._examined.add(check)
        return is_new

    def _try(self, subject: Place, check: Callable[..., object], *arguments: object) -> None:
        if self._draft.is_damaged(subject):
            return
        try:
            check(*arguments)
        except InputError as error:
            self._report(faults_of(error))

    def _report(self, faults: Iterable[Fault]) -> None:
        sound = [fault for fault in faults if not self._draft.is_damaged(fault.place)]
        self.faults += map(self._config.written.blame, sound)

    def _layout_faults(self, name: str) -> Iterator[Fault]:
        """A layout's check stops at its first fault, so that key is emptied and it is run again."""
        config = self._config.model_copy(deep=True)
        doubtful = self._doubtful_axes(name)
        while True:
            try:
                outputs.publications_of(name, config)
                return
            except InputError as error:
                (fault, *_) = faults_of(error)
            message = fault.message.removeprefix(f"In the study {name}: ")
            named = [key for key in _layout_keys(name, config) if key.name in message]
            if not named:
                if not doubtful:
                    yield replace(fault, place=fault.place or ("studies", name), message=message)
                return
            key = min(named, key=lambda key: (message.index(key.name), -len(key.name)))
            axes = schema.as_list(getattr(key.entry, key.place[-1]))
            axis = next((str(axis) for axis in axes if repr(axis) in message), None)
            if not doubtful or (axis and axis.removeprefix(PARAMETER_PREFIX) not in doubtful):
                yield Fault(key.place, _without_key(message, key.name), axis)
            setattr(key.entry, key.place[-1], None)

    def _doubtful_axes(self, study: str) -> set[str]:
        """Return those that the study might have had, were its methods and cells sound."""
        config, draft = self._config, self._draft
        places: list[Place] = [("studies", study, "methods"), ("studies", study, "cells")]
        places += [("method_definitions", method) for method in config.studies[study].methods]
        if not any(map(draft.has_damage, places)):
            return set()
        variants = [method.variant for method in config.method_definitions.values()]
        varied = [key for variant in variants if variant for key in variant.varied]
        return {*_CELLS_OWN_AXES, *SWEPT_KEYS, *varied, *_keys_within(config.written.settings)}


def _layout_keys(name: str, config: Config) -> Iterator[_LayoutKey]:
    """Yield the keys that place an axis, the innermost first."""
    study = config.studies[name]
    levels: list[tuple[str, Place, Any]] = [
        (f"comparisons.{title}.", ("studies", name, "comparisons", title), comparison)
        for title, comparison in study.comparisons.items()
    ]
    for prefix, place, level in [*levels, ("", ("studies", name), study), ("", (), config)]:
        for block in ("tables", "figures"):
            entry = getattr(level, block)
            for key, axes in entry:
                if key in schema.PLACING_KEYS and axes:
                    yield _LayoutKey(f"{prefix}{block}.{key}", (*place, block, key), entry)


def _without_key(message: str, key: str) -> str:
    if message.startswith(f"{key} "):
        return f"it{message.removeprefix(key)}"
    return message.removeprefix(f"{key}: ")


def _keys_within(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from map(str, value)
        yield from _keys_within(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _keys_within(item)

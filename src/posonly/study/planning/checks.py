"""Find, before any job starts, what would make one fail at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from inspect import signature

import numpy as np

from posonly._utils.errors import InputError, suggest
from posonly._utils.imports import build, load, separate_imports, unknown_parameters
from posonly.catalogue import read_catalogue
from posonly.datasets.sampling import Rule
from posonly.datasets.source import Source
from posonly.study.cache.watcher.sitecustomize import ignore_local_bytecode
from posonly.study.config.cells import Cell, Needs
from posonly.study.config.expand import Grid, keeps_groups_together
from posonly.study.config.schema import Config, MethodDefinition, Study
from posonly.study.config.shipped import labelling_rules
from posonly.study.stages.tasks import Recipe, TrainTask, with_params

_METRIC_ARGUMENTS: dict[Needs, tuple[str, ...]] = {
    "calls": ("y_true", "predicted"),
    "scores": ("y_true", "scores"),
    "probabilities": ("y_true", "probabilities"),
    "prior": ("true_prior", "estimated_prior"),
    "interval": ("true_prior", "interval"),
    "counts": ("counts",),
}
_ANY_PRIOR = 0.5

_STAND_IN_SHAPE = (400, 2)  # enough positives for any sensible number of clusters


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Each check imports a user's code afresh, as its job will."""
    ignore_local_bytecode()
    try:
        with separate_imports():
            yield
    except (ValueError, TypeError) as error:
        raise InputError(f"Config key {key}: {error}") from error


def needs_check(method: MethodDefinition) -> bool:
    """A check is slow, as it imports scikit-learn. The catalogue's classifiers all pass."""
    return method not in _catalogue_classifiers()


@cache
def _catalogue_classifiers() -> list[MethodDefinition]:
    """A prior estimator is left out, since it suits only some metrics."""
    entries = read_catalogue().values()
    classifiers = [entry for entry in entries if not entry["class"].endswith("Estimator")]
    return [MethodDefinition.model_validate(entry) for entry in classifiers]


def check_method(name: str, task: TrainTask, metrics: list[str], config: Config) -> None:
    """One with a conda environment of its own cannot be imported here."""
    if task.conda:
        return
    key = f"method_definitions.{name}"
    scores_prior = any(config.metric_definitions[metric].scores_prior for metric in metrics)
    may_lack_predict = scores_prior and not task.tuning
    params: dict[str, object] = {}
    if task.population_param:
        _check_parameter(f"{key}.population_param", task.estimator, task.population_param)
        params[task.population_param] = task.population
    if task.prior and task.prior.param:
        _check_parameter(f"{key}.prior_param", task.estimator, task.prior.param)
        params[task.prior.param] = _ANY_PRIOR
    with blaming(key):
        for candidate in task.tuning.examples() if task.tuning else [{}]:
            _check_contract(with_params(task.estimator, candidate | params), may_lack_predict)
    if task.prior and task.prior.estimator:
        with blaming(f"{key}.prior_from"):
            _check_contract(task.prior.estimator, may_lack_predict=True)


def _check_contract(recipe: Recipe, may_lack_predict: bool) -> None:
    from posonly.methods.outputs import check_method_contract  # loads scikit-learn

    check_method_contract(build(recipe), may_lack_predict)


def _check_parameter(key: str, recipe: Recipe, name: str) -> None:
    """A nested one is left for building to check."""
    path = str(recipe["class"])
    with blaming(key):
        if "__" not in name and unknown_parameters(path, [name]):
            hint = suggest(name, signature(load(path)).parameters)
            raise InputError(f"{path} has no {name!r}. {hint}")


def check_prepare(source: str, config: Config) -> None:
    with blaming(f"source_definitions.{source}.prepare"):
        for step in config.source_definitions[source].prepare:
            build(step.recipe())


def check_metric(name: str, study: str, config: Config) -> None:
    metric = config.metric_definitions[name]
    if metric.needs_rows and not config.studies[study].stores_rows:
        raise InputError(
            f"Config key studies.{study}.keep_scores: the metric {name!r} needs each row's "
            f"{metric.needs}, so this must be true."
        )
    with blaming(f"metric_definitions.{name}"):
        _check_call(metric.call, _METRIC_ARGUMENTS[metric.needs], metric.params)
        # Ours check their parameters on any rows. A user's may need rows that we cannot guess.
        if is_built_in(metric.call) and metric.params and metric.needs_rows:
            load(metric.call)(np.array([0, 1]), np.array([0.0, 1.0]), **metric.params)


def is_built_in(path: str) -> bool:
    return path.startswith("posonly.")


def _check_call(path: str, arguments: tuple[str, ...], params: dict[str, object]) -> None:
    accepted = signature(load(path))
    try:
        accepted.bind(*arguments, **params)
    except TypeError as error:
        shown = ", ".join([*arguments, *(f"{name}=..." for name in params)])
        message = f"{path} cannot be called with ({shown}): {error}."
        own = list(accepted.parameters)[len(arguments) :]
        unknown = unknown_parameters(path, params)
        if unknown and own:
            message += f" {suggest(unknown[0], own)}"
        raise InputError(message) from error


def check_cells(grid: Grid, source: Source | None, study: Study, config: Config) -> None:
    """`source` is None if it is not at hand."""
    is_raw = not config.source_definitions[grid.source].prepare
    rules = {repr(cell.design.rule): cell.design.rule for cell in grid.cells}
    with blaming(grid.config_key):
        for rule in filter(None, rules.values()):
            _check_call(rule.call, ("X", "y", "rng"), rule.params)
            if is_built_in(rule.call) and rule.reads == "features" and rule.params:
                _try_parameters(rule, source if is_raw else None)
        if source is not None:
            try:
                _draw_each(grid, source, study, config)
            except InputError as error:
                raise InputError(f"on {grid.source}, {error}") from error


def _try_parameters(rule: Rule, source: Source | None) -> None:
    """Without the features that the rule will see, all but its `column` can be checked."""
    rng = np.random.default_rng(0)
    if source is None or source.positive is None:
        X = rng.normal(size=_STAND_IN_SHAPE)
        source = Source(X, X[:, 0] > 0)
        params = {name: value for name, value in rule.params.items() if name != "column"}
        rule = replace(rule, params=params)
    rule.weigh(source.X, source.classes(), rng)


def _draw_each(grid: Grid, source: Source, study: Study, config: Config) -> None:
    from posonly.study.stages.simulate import rows_outside_test_set, simulate  # slow to import

    if study.protocol == "test-set":
        source = source.take(rows_outside_test_set(source))
    source.in_replicate(grid.replicates - 1)  # it refuses more replicates than parts
    group_folds = keeps_groups_together(study, grid.source, config)
    for cell in map(_cheap_twin, grid.cells):
        simulate(source, cell, 0, config.seed, study.folds, group_folds, study.protocol)


def _cheap_twin(cell: Cell) -> Cell:
    """Random labelling gives the same sizes as a rule that needs the prepared features."""
    rule = cell.design.rule
    if rule is None or rule.picks == "all":
        return cell
    return replace(cell, design=replace(cell.design, rule=labelling_rules()["random"]))

"""Find, before any job starts, what would make one fail at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from inspect import signature

from posonly._utils import InputError, build, load, separate_imports
from posonly.datasets import SingleSample, Source
from posonly.study.cache.watcher import ignore_local_bytecode
from posonly.study.config import Cell, Config, Grid, labelling_rules


@contextmanager
def _blaming(key: str) -> Iterator[None]:
    """Each check imports a user's code afresh, as its job will."""
    ignore_local_bytecode()
    try:
        with separate_imports():
            yield
    except (ValueError, TypeError) as error:
        raise InputError(f"Config key {key}: {error}") from error


def check_method(name: str, config: Config) -> None:
    from posonly.methods import check_method_contract  # loads scikit-learn

    with _blaming(f"method_definitions.{name}"):
        check_method_contract(build(config.method_definitions[name].recipe()))


def check_prepare(source: str, config: Config) -> None:
    with _blaming(f"source_definitions.{source}.prepare"):
        for step in config.source_definitions[source].prepare:
            build(step.recipe())


def check_metric(name: str, config: Config) -> None:
    metric = config.metric_definitions[name]
    arguments = ("y_true", "calls") if metric.needs == "calls" else ("counts",)
    with _blaming(f"metric_definitions.{name}"):
        _check_call(metric.call, arguments, metric.params)


def check_cells(grid: Grid, source: Source | None, folds: int) -> None:
    """Draw one data set of each cell, if the source is at hand, to see that it can supply it."""
    from posonly.study.stages.simulate import simulate

    for cell in grid.cells:
        with _blaming(grid.config_key):
            if isinstance(cell.design, SingleSample):
                _check_call(cell.design.rule.call, ("X", "y", "rng"), cell.design.rule.params)
            if source is not None:
                try:
                    simulate(source, _cheap_twin(cell), replicate=0, study_seed=0, folds=folds)
                except InputError as error:
                    raise InputError(f"on {grid.source}, {error}") from error


def _cheap_twin(cell: Cell) -> Cell:
    """Random labelling gives the same sizes as a rule that needs the prepared features."""
    if isinstance(cell.design, SingleSample) and cell.design.share is not None:
        return replace(cell, design=replace(cell.design, rule=labelling_rules()["random"]))
    return cell


def _check_call(path: str, arguments: tuple[str, ...], params: dict[str, object]) -> None:
    try:
        signature(load(path)).bind(*arguments, **params)
    except TypeError as error:
        shown = ", ".join([*arguments, *(f"{name}=..." for name in params)])
        raise InputError(f"{path} cannot be called with ({shown}): {error}.") from error

"""Check that every name in a config refers to something."""

from posonly._utils import InputError
from posonly.study.config._cell import HALF_SUFFIXES, Coordinates
from posonly.study.config._grid import cells_of, metrics_of
from posonly.study.config._parsing import require
from posonly.study.config._schema import Comparison, Config, Study

PSEUDO_F = "pseudo-f"
_RESERVED_NAMES = ("all", "stages", PSEUDO_F)
_RULE_PREFIX = "stage_"
_OTHER_COLUMNS = ("replicate", "fold", "method", "fit_seconds")  # of the scores, beside the axes


def check_references(config: Config) -> None:
    require("sources", config.sources, config.source_definitions)
    require("methods", config.methods, config.method_definitions)
    for name in config.studies:
        if name in _RESERVED_NAMES or name.startswith(_RULE_PREFIX):
            raise InputError(f"Config key studies.{name}: the workflow uses that name itself.")
        _check_study(name, config)


def _check_study(name: str, config: Config) -> None:
    study = config.studies[name]
    key = f"studies.{name}"
    require(f"{key}.methods", study.methods, config.method_definitions)
    require(f"{key}.metrics", study.metrics, config.metric_definitions)
    cells = _distinct_cells(key, study, config)
    for title, comparison in study.comparisons.items():
        at = f"{key}.comparisons.{title}"
        require(f"{at}.metrics", comparison.metrics, config.metric_definitions)
        _check_comparison(at, comparison, study, cells)
    if study.selection:
        require(f"{key}.selection.candidates", study.selection.candidates, study.methods)
        require(f"{key}.selection.baselines", study.selection.baselines, study.methods)
    for metric in metrics_of(name, config):
        if metric in (*cells[0], *_OTHER_COLUMNS) or metric.endswith(HALF_SUFFIXES):
            raise InputError(f"Config key metric_definitions.{metric}: the scores use that name.")


def _distinct_cells(key: str, study: Study, config: Config) -> list[Coordinates]:
    cells: dict[tuple[object, ...], Coordinates] = {}
    for number, entry in enumerate(study.cells):
        require(f"{key}.cells.{number}.sources", entry.sources, config.source_definitions)
        for source in entry.sources:
            for cell in cells_of(source, entry):
                values = tuple(cell.axes.values())
                if values in cells:
                    raise InputError(f"Config key {key}.cells.{number}: {cell.axes} occurs twice.")
                cells[values] = cell.axes
    return list(cells.values())


def _check_comparison(
    key: str, comparison: Comparison, study: Study, cells: list[Coordinates]
) -> None:
    fault = "is not among the study's `methods`, so amend this comparison too"
    require(f"{key}.methods", comparison.methods, study.methods, fault)
    require(f"{key}.reference", comparison.reference, study.methods, fault)
    require(f"{key}.cells", comparison.cells, cells[0])
    for axis, values in comparison.cells.items():
        require(f"{key}.cells.{axis}", values, list(dict.fromkeys(cell[axis] for cell in cells)))

"""From a study's entry to its cells and methods, as the run is narrowed."""

from dataclasses import dataclass

from posonly.datasets import CaseControl, Draw, SingleSample
from posonly.study.config._cell import Cell
from posonly.study.config._schema import Cells, Config, Labelling, Sampling


@dataclass(frozen=True)
class Grid:
    """The cells of one source under one entry of a study's `cells`."""

    source: str
    cells: list[Cell]
    replicates: int
    most_replicates: int  # in one job
    config_key: str


def cells_of(source: str, entry: Cells) -> list[Cell]:
    if entry.sampling:
        return _case_control_cells(source, entry.sampling)
    draw = Draw(entry.draw.positives, entry.draw.negatives) if entry.draw else None
    cells = []
    for labelling in entry.labelling or []:
        cells += _single_sample_cells(source, labelling, draw)
    return cells


def _case_control_cells(source: str, sampling: Sampling) -> list[Cell]:
    return [
        Cell(
            {"source": source, "n_labelled": n_labelled, "prior": prior},
            CaseControl(n_labelled, sampling.n_unlabelled, prior),
        )
        for n_labelled in sampling.n_labelled
        for prior in sampling.prior
    ]


def _single_sample_cells(source: str, labelling: Labelling, draw: Draw | None) -> list[Cell]:
    rule = labelling.as_rule()
    default_bias = 0.0 if rule.reads == "nothing" else 1.0
    return [
        Cell(
            {"source": source, "labelling": labelling.name or labelling.rule, "bias": bias},
            SingleSample(rule, labelling.share, bias, draw),
        )
        for bias in labelling.bias or [default_bias]
    ]


def grids_of(name: str, config: Config) -> list[Grid]:
    """Return the study's grids, narrowed by the config's `sources` and `replicates`."""
    study = config.studies[name]
    grids = []
    for number, entry in enumerate(study.cells):
        replicates = config.replicates or entry.replicates or study.replicates
        block = entry.block or study.block
        key = f"studies.{name}.cells.{number}.{'sampling' if entry.sampling else 'labelling'}"
        for source in entry.sources:
            if config.sources is None or source in config.sources:
                grids.append(Grid(source, cells_of(source, entry), replicates, block, key))
    return grids


def methods_of(name: str, config: Config) -> list[str]:
    methods = config.studies[name].methods
    return [method for method in methods if config.methods is None or method in config.methods]


def metrics_of(name: str, config: Config) -> list[str]:
    """Return those that the study or one of its comparisons tests."""
    study = config.studies[name]
    metrics = list(study.metrics)
    for comparison in study.comparisons.values():
        metrics += comparison.metrics or []
    return list(dict.fromkeys(metrics))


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
        parts.append(f"{config.replicates} replicates")
    return f"Narrowed run: {'; '.join(parts)}." if parts else ""

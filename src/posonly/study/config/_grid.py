"""From a study's entry to its cells and methods, as the run is narrowed."""

from dataclasses import dataclass, replace

from posonly.study.config._cell import Cell
from posonly.study.config._schema import Config, Study
from posonly.study.config._sweeping import cells_of

# Every study stores these, whether or not it tests them.
USUAL_METRICS = ("f1", "f1_unlabelled", "precision", "recall", "accuracy", "auc")


@dataclass(frozen=True)
class Grid:
    """The cells of one source under one entry of a study's `cells`."""

    source: str
    cells: list[Cell]
    replicates: int
    most_replicates: int  # in one job
    config_key: str


def grids_of(name: str, config: Config) -> list[Grid]:
    """Return the study's grids, narrowed by the config's `sources` and `replicates`."""
    study = config.studies[name]
    grids = []
    for number, entry in enumerate(study.cells):
        replicates = config.replicates or entry.replicates or study.replicates
        block = entry.block or study.block
        key = f"studies.{name}.cells.{number}"
        if not (entry.sampling and entry.labelling):
            key += ".sampling" if entry.sampling else ".labelling"
        for source in entry.sources:
            if config.sources is None or source in config.sources:
                grids.append(Grid(source, cells_of(source, entry), replicates, block, key))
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
            joined[kind] = replace(grid, cells=cells, config_key=f"studies.{name}.cells")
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

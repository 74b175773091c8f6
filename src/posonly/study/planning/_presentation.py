"""What a study tests and shows, and the files that this gives, from the config alone."""

from dataclasses import asdict

from posonly.datasets import CaseControl
from posonly.study.config import Config, Grid, grids_of, methods_of, narrowing_note
from posonly.study.report import CellGroup, MethodView, OutputFile, View, figure_files, table_files
from posonly.study.statistics import Analysis, Family, Selection, analysis_files


def analysis_of(name: str, config: Config) -> Analysis:
    study = config.studies[name]
    methods = methods_of(name, config)
    cells = [cell.axes for grid in grids_of(name, config) for cell in grid.cells]

    def present(names: list[str]) -> list[str]:
        return [method for method in names if method in methods]

    families = [Family(None, methods, study.metrics)]
    for title, comparison in study.comparisons.items():
        listed = present(comparison.methods or methods)
        family = Family(
            comparison=title,
            tested=[method for method in listed if method not in comparison.reference],
            metrics=comparison.metrics or study.metrics,
            reference=present(comparison.reference),
            where=comparison.cells,
        )
        if family.tested and any(map(family.includes, cells)):
            families.append(family)
    selection = None
    if study.selection and present(study.selection.candidates):
        candidates = present(study.selection.candidates)
        selection = Selection(candidates, present(study.selection.baselines))
    return Analysis(list(cells[0]), cells, methods, study.alpha, families, selection)


def view_of(name: str, config: Config) -> View:
    study = config.studies[name]
    grids = grids_of(name, config)
    sources = {grid.source: config.source_definitions[grid.source] for grid in grids}
    methods = {}
    for method in methods_of(name, config):
        entry = config.method_definitions[method]
        methods[method] = MethodView(
            entry.label, entry.group, entry.params, entry.supervised, entry.population_param
        )
    return View(
        title=study.title or name,
        seed=config.seed,
        folds=study.folds,
        scheme="case-control" if study.is_case_control else "single-sample",
        source_labels={source: entry.label or source for source, entry in sources.items()},
        methods=methods,
        cell_groups=[_cell_group(grid) for grid in grids],
        narrowing_note=narrowing_note(name, config),
        comparison_titles={key: entry.title or key for key, entry in study.comparisons.items()},
    )


def _cell_group(grid: Grid) -> CellGroup:
    design = grid.cells[0].design
    return CellGroup(
        cells=[cell.axes for cell in grid.cells],
        replicates=grid.replicates,
        n_unlabelled=design.n_unlabelled if isinstance(design, CaseControl) else None,
        designs=[asdict(cell.design) for cell in grid.cells],
    )


def study_files(name: str, config: Config) -> dict[str, list[OutputFile]]:
    """Return the files of the study's folder, by the stage that makes them."""
    analysis = analysis_of(name, config)
    view = view_of(name, config)
    scores = [OutputFile("scores.parquet", "The scores of every fold")]
    if config.studies[name].predictions:
        scores.append(OutputFile("predictions.parquet", "Each held-out row's score and call"))
    return {
        "score": scores,
        "test": [OutputFile(path, "Summaries and tests") for path in analysis_files(analysis)],
        "tables": table_files(view, analysis),
        "figures": figure_files(view, analysis),
        "report": [
            OutputFile("report.html", "The report"),
            OutputFile("provenance.json", "How the results were made"),
        ],
    }

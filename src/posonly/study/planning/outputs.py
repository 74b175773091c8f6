"""What a study tests and shows, and the files that this gives, from the config alone."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from posonly._utils.errors import InputError, suggest
from posonly.study.config import schema
from posonly.study.config.cells import (
    CANDIDATES_FILE,
    CURVES_FILE,
    PARAMETER_PREFIX,
    Coordinates,
    axes_of,
)
from posonly.study.config.expand import (
    USUAL_METRICS,
    Grid,
    grids_of,
    methods_of,
    narrowing_note,
    parameters_of,
)
from posonly.study.config.faults import ConfigError
from posonly.study.config.parsing import require
from posonly.study.config.references import PSEUDO_F
from posonly.study.config.schema import PLACING_KEYS, STYLE_KEYS, Comparison, Config, Study
from posonly.study.planning.blocks import tuning_of
from posonly.study.planning.citations import citations_of
from posonly.study.report import design, view
from posonly.study.report.figure_layout import figure_files, pseudo_f_figure_files
from posonly.study.report.latex import check_template, template_names
from posonly.study.report.table_layout import table_files
from posonly.study.report.view import OutputFile
from posonly.study.statistics.plan import Analysis, Family, Selection

_RESERVED_IN_LAYOUTS = ("source", "method", "metric")
_SUFFIXES = (".tex", ".html")


@dataclass(frozen=True)
class Publication:
    """What one stage contributes to one study's folder."""

    study: str
    stage: str
    folder: Path
    files: list[OutputFile]

    @property
    def rule(self) -> str:
        return f"stage_publish_{self.study}_{self.stage}"

    @property
    def paths(self) -> list[str]:
        return [str(self.folder / file.path) for file in self.files]

    @staticmethod
    def is_shown(file: OutputFile) -> bool:
        """Is it for a person to look at? A figure is shown as PNG, so its PDF is not."""
        return file.path.endswith((".tex", ".png", ".html"))


def publications_of(study: str, config: Config) -> list[Publication]:
    if study == PSEUDO_F:
        by_stage = _pseudo_f_files(config)
    elif study in config.collections:
        by_stage = {"overview": [OutputFile("report.html", "Each of its studies in brief")]}
    else:
        by_stage = _study_files(study, config)
    folder = Path(config.results, study)
    return [Publication(study, stage, folder, files) for stage, files in by_stage.items()]


def is_left_by_narrowing(study: str, config: Config) -> bool:
    if study in config.collections:
        return bool(members_of(study, config))
    return study == PSEUDO_F or bool(grids_of(study, config) and methods_of(study, config))


def members_of(collection: str, config: Config) -> list[str]:
    """Return those of its studies that narrowing leaves."""
    studies = config.collections[collection].studies
    return [study for study in studies if is_left_by_narrowing(study, config)]


def all_publications(config: Config) -> list[Publication]:
    publications = []
    for study in [*config.studies, *config.collections, PSEUDO_F]:
        if is_left_by_narrowing(study, config):
            with suppress(InputError):  # it is raised again if that study is asked for
                publications += publications_of(study, config)
    return publications


def view_of(name: str, config: Config) -> view.View:
    study = config.studies[name]
    grids = grids_of(name, config)
    sources = {grid.source: config.source_definitions[grid.source] for grid in grids}
    methods = methods_of(name, config)
    parameters = parameters_of(methods, config)
    aliases = _parameter_aliases(parameters, [cell.axes for grid in grids for cell in grid.cells])
    stored = (*USUAL_METRICS, *study.tested_metrics)
    metrics = {key: _metric_view(key, config.metric_definitions[key]) for key in stored}
    return view.View(
        name=name,
        title=study.title or name,
        seed=config.seed,
        folds=study.folds,
        protocol=study.protocol,
        scored_rows=study.scored_rows,
        source_labels={source: entry.label or source for source, entry in sources.items()},
        methods={m: _method_view(config.method_definitions[m], parameters[m]) for m in methods},
        metrics=metrics,
        cell_groups=[_cell_group(grid) for grid in grids],
        narrowing_note=narrowing_note(name, config),
        comparison_titles={key: entry.title or key for key, entry in study.comparisons.items()},
        layout=_layout(aliases, config, study),
        citations=citations_of(grids, analysis_of(name, config), config),
        other_axes=_shared_layout_axes(name, config),
        comparison_layouts={
            key: _layout(aliases, config, study, comparison)
            for key, comparison in study.comparisons.items()
        },
    )


def _parameter_aliases(
    parameters: dict[str, Coordinates], cells: list[Coordinates]
) -> dict[str, str]:
    """A layout may leave out a parameter's prefix, unless the cells vary on that name."""
    taken = {*design.varying_axes(cells, axes_of(cells)), *_RESERVED_IN_LAYOUTS}
    every = parameters.values()
    axes = dict.fromkeys(axis for own in every for axis in own)
    varied = [axis for axis in axes if len({own[axis] for own in every if axis in own}) > 1]
    aliases = {axis.removeprefix(PARAMETER_PREFIX): axis for axis in varied}
    return {name: axis for name, axis in aliases.items() if name not in taken}


def _shared_layout_axes(name: str, config: Config) -> list[str]:
    """Return parameters, of rules and methods, that a layout may name though this run lacks them.

    The top-level layout serves other studies too, and narrowing may leave a family out.
    """
    entries = [entry for study in config.studies.values() for entry in study.cells]
    rules = [labelling for entry in entries for labelling in entry.labelling or []]
    of_any_study = {key for rule in rules for key in rule.params}
    of_any_study |= _varied_keys(config.method_definitions, config)
    tables, figures = config.tables, config.figures
    places = [tables.rows, tables.columns, tables.panels, figures.rows, figures.columns]
    named = {figures.x, *(axis for place in places for axis in place or [])}
    return sorted(of_any_study & named | _varied_keys(config.studies[name].methods, config))


def _varied_keys(methods: Iterable[str], config: Config) -> set[str]:
    """Return each with its prefix and without."""
    variants = [config.method_definitions[method].variant for method in methods]
    keys = {key for variant in variants if variant for key in variant.varied}
    return keys | {PARAMETER_PREFIX + key for key in keys}


def _metric_view(name: str, metric: schema.MetricDefinition) -> view.MetricView:
    return view.MetricView(
        label=metric.label or name,
        percent=metric.percent,
        greater_is_better=metric.greater_is_better,
        of_prior=metric.scores_prior,
        of_counts=metric.needs == "counts",
    )


def _method_view(method: schema.MethodDefinition, parameters: Coordinates) -> view.MethodView:
    variant = method.variant
    return view.MethodView(
        label=method.label,
        group=method.group,
        params=method.params,
        supervised=method.supervised,
        population_param=method.population_param,
        latex_label=method.latex_label,
        select_by=method.select_by,
        is_oracle=method.is_oracle,
        prior_from=method.prior_from if method.uses_prior else None,
        prior_scale=method.prior_scale,
        whole_sample=method.whole_sample,
        budget=_budget(method),
        keep=method.keep,
        family=variant.family if variant else None,
        family_label=variant.label if variant else None,
        parameters=parameters,
        varied=[PARAMETER_PREFIX + key for key in variant.varied] if variant else [],
    )


def _budget(method: schema.MethodDefinition) -> view.Budget | None:
    tuning = tuning_of(method, criteria=[])
    if tuning is None:
        return None
    return view.Budget(tuning.n_candidates, bool(tuning.search), tuning.validation, tuning.folds)


def _cell_group(grid: Grid) -> view.CellGroup:
    return view.CellGroup(
        cells=[cell.axes for cell in grid.cells],
        replicates=grid.replicates,
        designs=[asdict(cell.design) for cell in grid.cells],
    )


def style_of(name: str, config: Config) -> view.TableStyle:
    keys = _innermost([config.tables, config.studies[name].tables])
    return view.TableStyle(**{key: value for key, value in keys.items() if key in STYLE_KEYS})


def figure_width(name: str, config: Config) -> float:
    return _layout({}, config, config.studies[name]).figures.width


def _layout(aliases: dict[str, str], *levels: Config | Study | Comparison) -> view.Layout:
    tables = _spelt_out(_innermost([level.tables for level in levels]), aliases)
    figures = _spelt_out(_innermost([level.figures for level in levels]), aliases)
    without_style = {key: value for key, value in tables.items() if key not in STYLE_KEYS}
    return view.Layout(view.TableLayout(**without_style), view.FigureLayout(**figures))


def _spelt_out(keys: dict[str, Any], aliases: dict[str, str]) -> dict[str, Any]:
    spelt = dict(keys)
    for key in PLACING_KEYS & keys.keys():
        if isinstance(keys[key], list):
            spelt[key] = [aliases.get(name, name) for name in keys[key]]
        else:
            spelt[key] = aliases.get(keys[key], keys[key])
    return spelt


def _innermost(entries: list[BaseModel]) -> dict[str, Any]:
    """Later entries go over earlier ones. One that places any axis places them all."""
    keys: dict[str, Any] = {}
    for entry in entries:
        if entry.model_fields_set & PLACING_KEYS:
            keys = {key: value for key, value in keys.items() if key not in PLACING_KEYS}
        keys |= entry.model_dump(exclude_unset=True)
    return keys


def _study_files(name: str, config: Config) -> dict[str, list[OutputFile]]:
    """Return the files of the study's folder, by the stage that makes them."""
    analysis = analysis_of(name, config)
    shown = view_of(name, config)
    scores = [OutputFile("scores.parquet", "The scores of every fold")]
    if config.studies[name].predictions:
        scores.append(OutputFile("predictions.parquet", "Each held-out row's score and prediction"))
    if any(method.select_by for method in shown.methods.values()):
        scores.append(OutputFile(CANDIDATES_FILE, "Every candidate of the tuned methods"))
    if any(method.keep for method in shown.methods.values()):
        scores.append(OutputFile(CURVES_FILE, "The histories that the methods kept"))
    try:
        tables = table_files(shown, analysis)
        figures = figure_files(shown, analysis)
    except InputError as error:
        raise InputError(f"In the study {name}: {error}") from None
    return {
        "score": scores,
        "test": [OutputFile(path, "Summaries and tests") for path in analysis.files],
        "tables": tables,
        "figures": figures,
        "report": [
            OutputFile("report.html", "The report"),
            OutputFile("provenance.json", "How the results were made"),
        ],
    }


def analysis_of(name: str, config: Config) -> Analysis:
    """What a study tests, from the config alone."""
    study = config.studies[name]
    methods = methods_of(name, config)
    cells = [cell.axes for grid in grids_of(name, config) for cell in grid.cells]
    families = [_family(None, Comparison(), study, methods, config)]
    for title, comparison in study.comparisons.items():
        family = _family(title, comparison, study, methods, config)
        if family.tested and any(map(family.includes, cells)):
            families.append(family)
    selection = None
    if study.selection and _among(study.selection.candidates, methods):
        candidates = _among(study.selection.candidates, methods)
        selection = Selection(candidates, _among(study.selection.baselines, methods))
    metrics = config.metric_definitions
    lower_is_better = [key for key in study.tested_metrics if not metrics[key].greater_is_better]
    has_curves = any(config.method_definitions[method].keep for method in methods)
    return Analysis(
        axes_of(cells),
        cells,
        methods,
        study.alpha,
        families,
        selection,
        lower_is_better,
        has_curves,
    )


def _among(names: list[str], methods: list[str]) -> list[str]:
    return [name for name in names if name in methods]


def _family(
    title: str | None, comparison: Comparison, study: Study, methods: list[str], config: Config
) -> Family:
    """The study itself is a comparison that inherits everything. `methods` are those that run."""
    definitions = config.method_definitions
    given = comparison.model_fields_set
    listed = _among(comparison.methods or methods, methods)
    pairing = comparison if given & {"pairs", "against"} else study
    if "reference" in given:
        reference = _among(comparison.reference, methods)
    else:
        reference = _among(study.reference, listed)
    tested = [method for method in listed if method not in reference]
    bounds = [m for m in tested if definitions[m].sees_classes and m != pairing.against]
    if not study.test_upper_bounds and bounds != tested:
        reference += bounds
        tested = [method for method in tested if method not in bounds]
    metrics = comparison.metrics or study.metrics
    told = [method for method in tested if definitions[method].is_told_the_truth]
    return Family(
        comparison=title,
        tested=tested,
        metrics=metrics,
        reference=reference,
        where=comparison.cells,
        pairs=pairing.pairs,
        against=pairing.against if pairing.against in tested else None,
        correction=comparison.correction if "correction" in given else study.correction,
        told_the_answer={m: told for m in metrics if config.metric_definitions[m].scores_prior},
    )


def pseudo_f_grid(config: Config) -> Grid:
    if config.pseudo_f is None:
        raise ConfigError.at(("pseudo_f",), "give its `study` and `source`.")
    name = config.pseudo_f.study
    require("pseudo_f.study", [name], config.studies)
    grids = grids_of(name, config.model_copy(update={"sources": None}))
    require("pseudo_f.source", [config.pseudo_f.source], [grid.source for grid in grids])
    grid = next(grid for grid in grids if grid.source == config.pseudo_f.source)
    axes = [cell.axes for cell in grid.cells]
    if any("labelling" in cell for cell in axes) or len({c["n_unlabelled"] for c in axes}) > 1:
        message = f"{name!r} does not use `sampling` alone on that source, with one `n_unlabelled`."
        raise ConfigError.at(("pseudo_f", "study"), message)
    return grid


def _pseudo_f_files(config: Config) -> dict[str, list[OutputFile]]:
    sizes = [int(cell.axes["n_labelled"]) for cell in pseudo_f_grid(config).cells]
    curves = OutputFile("curves.parquet", "F and pseudo F at each training prior")
    return {"pseudo_f": [curves, *pseudo_f_figure_files(sizes)]}


def own_templates(folder: Path) -> dict[str, str]:
    """The workspace's own templates. Their text goes into the keys of the jobs that use them."""
    templates = {}
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix not in _SUFFIXES:
            continue
        if path.name not in template_names():
            raise InputError(
                f"{path} overrides no template. {suggest(path.name, template_names())}"
            )
        try:
            templates[path.name] = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{path} must be saved as UTF-8.") from None
        check_template(path.name, templates[path.name])
    return templates

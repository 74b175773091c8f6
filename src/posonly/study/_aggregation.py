"""Write the jobs of a study's own stages, whose outputs have fixed names.

Each leaves a receipt with its key and its files' hashes. A stage whose receipt does not match
gets a new job file, which makes Snakemake run it.
"""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from posonly._utils import write_text
from posonly.study._config import Config, Study, require
from posonly.study._grid import (
    Unit,
    check_supply,
    methods_of,
    narrowing_note,
    units_of,
)
from posonly.study._hashing import file_digest
from posonly.study._job import Job
from posonly.study._planner import Planner, new_job
from posonly.study.report import CellGroup, MethodView, SourceFacts, View
from posonly.study.statistics import Analysis, Family, Selection

OUTPUTS = {
    "score": "scores.parquet",
    "test": "summary.parquet",
    "tables": "tables.tex",
    "figures": "figures.tex",
    "report": "report.html",
    "pseudo_f": "curves.parquet",
}
_TEMPLATES = Path(__file__).parent / "report" / "templates"
_STYLE = Path(__file__).parents[1] / "files" / "templates" / "page.html"


def job_file(job: Job) -> Path:
    return job.folder / ".jobs" / f"{job.stage}.{job.key}.json"


def is_current(job: Job) -> bool:
    try:
        receipt = json.loads(job.receipt.read_text())
        if receipt["key"] != job.key:
            return False
        for name, sha256 in receipt["files"].items():
            path = job.folder / name
            if file_digest(path) != sha256 and path.suffix == ".parquet":
                print(f"{path} is damaged or was replaced; it will be made again.", file=sys.stderr)
                return False
    except (OSError, ValueError, KeyError):
        return False
    return True


def save(job: Job, current: bool) -> None:
    if not current:
        job.requested = time.time_ns()  # Snakemake ignores a newer file with the same content
    if not current or not job_file(job).exists():
        write_text(job_file(job), job.text())


def _job(stage: str, folder: Path, settings: dict[str, Any], inputs: list[Job]) -> Job:
    job = new_job(stage, f"make the {stage} stage of {folder.name}", settings, inputs)
    job.output = str(folder / OUTPUTS[stage])
    return job


def plan_study(name: str, planner: Planner) -> dict[str, Job]:
    config, study = planner.config, planner.config.studies[name]
    units, methods = units_of(name, config), methods_of(name, config)
    folder = Path(config.results, name)
    trainings, blocks = [], []
    for unit in units:
        if facts := planner.source(unit.source)[1]:
            check_supply(unit, facts, study.folds)
        simulations = planner.simulations(unit, study)
        for method in methods:
            trainings += [planner.training(unit, block, method, study) for block in simulations]
            blocks += [{"method": method, "stop": unit.replicates}] * len(simulations)
    score = _job("score", folder, {"blocks": blocks, "predictions": study.predictions}, trainings)
    test = _job("test", folder, asdict(_analysis(study, units, methods)), [score])
    view: dict[str, Any] = {
        "view": asdict(_view(name, config, units, methods)),
        "facts": {unit.source: asdict(_facts(unit.source, planner)) for unit in units},
    }
    templates = {path.name: file_digest(path) for path in (*_TEMPLATES.iterdir(), _STYLE)}
    style = {"style": config.tables.model_dump(), "template": templates["table.tex"]}
    tables = _job("tables", folder, view | style, [test])
    figures = _job("figures", folder, view, [test])
    pages = {"templates": [templates["report.html"], templates["page.html"]]}
    report = _job("report", folder, view | pages, [test, score, figures])
    return {job.stage: job for job in (score, test, tables, figures, report)}


def _analysis(study: Study, units: list[Unit], methods: list[str]) -> Analysis:
    def present(names: list[str]) -> list[str]:
        return [name for name in names if name in methods]

    cells = [cell["id"] for unit in units for cell in unit.cells]
    families = [Family(None, methods, study.metrics)]
    for name, comparison in study.comparisons.items():
        listed = present(comparison.methods or methods)
        family = Family(
            comparison=name,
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


def _view(name: str, config: Config, units: list[Unit], methods: list[str]) -> View:
    study = config.studies[name]
    shown = {"label", "group", "params", "supervised", "population_param"}
    return View(
        title=study.title or name,
        seed=config.seed,
        folds=study.folds,
        scheme="case-control" if study.cells[0].sampling else "single-sample",
        source_labels={
            unit.source: config.source_definitions[unit.source].label or unit.source
            for unit in units
        },
        methods={
            method: MethodView(**config.method_definitions[method].model_dump(include=shown))
            for method in methods
        },
        cell_groups=[
            CellGroup(
                cells=[cell["id"] for cell in unit.cells],
                replicates=unit.replicates,
                n_unlabelled=unit.cells[0]["design"].get("n_unlabelled"),
                designs=[cell["design"] for cell in unit.cells],
            )
            for unit in units
        ],
        narrowing_note=narrowing_note(name, config),
        comparison_titles={key: entry.title or key for key, entry in study.comparisons.items()},
    )


def _facts(source: str, planner: Planner) -> SourceFacts:
    job, facts = planner.source(source)
    if facts is None:
        return SourceFacts()
    details = {key: facts[key] for key in ("columns", "negatives", "given", "groups")}
    return SourceFacts(facts["note"], facts["positives"], job.settings["sha256"], details)


def plan_pseudo_f(config: Config, planner: Planner) -> dict[str, Job]:
    require("pseudo_f", ["pseudo_f"], [key for key, value in config if value is not None])
    assert config.pseudo_f is not None
    name, source = config.pseudo_f.study, config.pseudo_f.source
    require("pseudo_f.study", [name], config.studies)
    narrowed = config.model_copy(update={"sources": [source], "methods": None})
    sampled = [unit for unit in units_of(name, narrowed) if "prior" in unit.cells[0]["id"]]
    exact = [u.source for u in sampled if (planner.source(u.source)[1] or {}).get("exact")]
    require("pseudo_f.source", [source], exact or ["a network that the study samples"])
    blocks = planner.simulations(sampled[0], config.studies[name])
    settings = {
        "blocks": [block.settings for block in blocks],
        "stop": sampled[0].replicates,
        "training_priors": sorted(config.pseudo_f.training_priors),
    }
    inputs = [planner.source(source)[0], *blocks]
    return {"pseudo_f": _job("pseudo_f", Path(config.results, "pseudo-f"), settings, inputs)}

"""Write the jobs of a study's own stages, whose outputs have fixed names.

Each leaves a receipt with its key and its files' hashes. A stage whose receipt does not match
gets a new job file, which makes Snakemake run it.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

from posonly._utils import write_text
from posonly.study._config import Config, Study, require
from posonly.study._grid import (
    Unit,
    check_supply,
    methods_of,
    narrowing_note,
    repeats_positives,
    units_of,
)
from posonly.study._hashing import file_digest
from posonly.study._job import Job
from posonly.study._planner import Planner, new_job

OUTPUTS = {
    "score": "scores.parquet",
    "test": "summary.parquet",
    "tables": "tables.tex",
    "figures": "figures.tex",
    "report": "report.html",
    "pseudo_f": "curves.parquet",
}
_TEMPLATES = Path(__file__).parent / "templates"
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
    test = _job("test", folder, _test_settings(study, units, methods), [score])
    view = {"view": _view(name, planner, units, methods)}
    templates = {path.name: file_digest(path) for path in (*_TEMPLATES.iterdir(), _STYLE)}
    style = {"style": config.tables.model_dump(), "template": templates["table.tex"]}
    tables = _job("tables", folder, view | style, [test])
    figures = _job("figures", folder, view, [test])
    pages = {"templates": [templates["report.html"], templates["page.html"]]}
    report = _job("report", folder, view | pages, [test, score, figures])
    return {job.stage: job for job in (score, test, tables, figures, report)}


def _test_settings(study: Study, units: list[Unit], methods: list[str]) -> dict[str, Any]:
    def present(names: list[str]) -> list[str]:
        return [name for name in names if name in methods]

    ids = [cell["id"] for unit in units for cell in unit.cells]
    families = {".": {"methods": methods, "reference": [], "cells": {}, "metrics": study.metrics}}
    for name, comparison in study.comparisons.items():
        tested = [
            m for m in present(comparison.methods or methods) if m not in comparison.reference
        ]
        wanted = comparison.cells.items()
        if tested and any(all(cell[k] in values for k, values in wanted) for cell in ids):
            families[f"comparisons/{name}"] = {
                "methods": tested,
                "reference": present(comparison.reference),
                "cells": comparison.cells,
                "metrics": comparison.metrics or study.metrics,
            }
    selection = study.selection and {k: present(v) for k, v in study.selection.model_dump().items()}
    return {
        "cell": list(ids[0]),
        "alpha": study.alpha,
        "families": families,
        "selection": selection if selection and selection["candidates"] else None,
    }


def _view(name: str, planner: Planner, units: list[Unit], methods: list[str]) -> dict[str, Any]:
    """Names and notes, which only what a person reads depends on."""
    config, study = planner.config, planner.config.studies[name]
    sources = {}
    for source in dict.fromkeys(unit.source for unit in units):
        job, facts = planner.source(source)
        label = config.source_definitions[source].label or source
        sources[source] = (facts or {}) | {"label": label, "sha256": job.settings.get("sha256")}
        if facts and any(repeats_positives(unit, facts) for unit in units if unit.source == source):
            repeated = f"At the highest p, {label} repeats positives within U, also across folds."
            sources[source]["note"] = f"{facts['note']} {repeated}".strip()
    shown = {"label", "group", "params", "supervised", "population_param"}
    return {
        "title": study.title or name,
        "narrowed": narrowing_note(name, config),
        "seed": config.seed,
        "folds": study.folds,
        "sources": sources,
        "methods": {m: config.method_definitions[m].model_dump(include=shown) for m in methods},
        "units": [{"cells": unit.cells, "replicates": unit.replicates} for unit in units],
        "titles": {f"comparisons/{n}": c.title or n for n, c in study.comparisons.items()},
    }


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

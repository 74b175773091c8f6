"""The report: one self-contained page, and provenance.json, the record of how it was made."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from posonly._utils.errors import plural
from posonly._utils.io import write_text
from posonly.files.html import page_environment
from posonly.study.config.cells import CANDIDATES_FILE, CURVES_FILE
from posonly.study.report import wording
from posonly.study.report.best_means import NO_SIGNIFICANCE, bolds_best
from posonly.study.report.figure_captions import caption_and_note
from posonly.study.report.figure_layout import FigurePlan, SourcePlan, plan_curves, plan_figures
from posonly.study.report.findings import findings
from posonly.study.report.fit_tables import failures_table, tuning_table
from posonly.study.report.latex import render, template_loader
from posonly.study.report.losses import losses
from posonly.study.report.protocol import protocol_paragraphs
from posonly.study.report.results import Results
from posonly.study.report.table import Table
from posonly.study.report.table_layout import PROTOCOL, REFERENCES, TableKind, plan_tables
from posonly.study.report.tables import make_table
from posonly.study.report.view import CellGroup, View
from posonly.study.report.wording import join_sentences, listed
from posonly.study.statistics.plan import Analysis, Family


def write_report(
    results: Results,
    figures_folder: Path,
    provenance: Mapping[str, Any],
    folder: Path,
    fits: pd.DataFrame,
) -> None:
    """Write report.html and provenance.json, with the figures from `write_figures`.

    `provenance` is recorded as it is, with `config` set here. The page shows its `format_version`
    and `key`, and for each of its `methods` the `class`, `params`, `code_fingerprints` and
    `packages`. `fits` has the `count` of each combination of `method`, `status`, `failure` and
    `chosen`.
    """
    record = {**provenance, "config": _config_record(results)}
    write_text(folder / "provenance.json", json.dumps(record, indent=1))

    view = results.view
    families = results.analysis.families
    study, *comparisons = (_section(results, family, figures_folder) for family in families)
    page = render(
        page_environment(template_loader(results.templates)),
        "report.html",
        title=view.title,
        view=view,
        facts=results.facts,
        study=study,
        comparisons=comparisons,
        notes=protocol_paragraphs(results),
        files=_files(view),
        failed=_failures_finding(results, fits),
        failures=failures_table(view, fits),
        tuning=tuning_table(view, fits),
        training=_training(view, provenance["methods"]),
        provenance=record,
    )
    write_text(folder / "report.html", page)


@dataclass(frozen=True)
class Item:
    title: str
    short_caption: str
    note: str
    content: Table | bytes  # a figure is PNG

    @property
    def caption(self) -> str:
        return join_sentences(self.short_caption, self.note)


@dataclass(frozen=True)
class Group:
    """Figures or tables of one kind."""

    members: list[Item]
    shared: str = ""  # always empty, but a workspace's copy of the template may read it


def _section(results: Results, family: Family, figures_folder: Path) -> dict[str, object]:
    """Return what the template shows of the study, or of one comparison."""
    view = results.view
    figure_plans = plan_figures(view, results.analysis, family)
    table_plans = [plan for plan in plan_tables(view, results.analysis) if plan.family == family]

    def figures(plans: Iterable[FigurePlan]) -> Group:
        items = []
        for plan in plans:
            png = (figures_folder / f"{plan.stem}.png").read_bytes()
            caption = caption_and_note(results, plan)
            items.append(Item(plan.description.removesuffix("."), *caption, png))
        return Group(items)

    def tables(*kinds: TableKind) -> Group:
        items = []
        for plan in table_plans:
            if plan.kind in kinds:
                table = make_table(results, plan)
                title = plan.description.removesuffix(".")
                items.append(Item(title, table.short_caption, table.note, table))
        return Group(items)

    return {
        "title": view.title_of(family),
        "findings": findings(results, family),
        "against": family.against and view.method_label(family.against),
        "losses": losses(results, family),
        "notes": _notes_on_tests(results, family),
        "figure_width": view.layout_of(family).figures.width,
        "score_figures": figures(p for p in figure_plans if isinstance(p, SourcePlan)),
        "curve_figures": figures(plan_curves(results, family)),
        "rank_figures": figures(p for p in figure_plans if not isinstance(p, SourcePlan)),
        "datasets": tables("datasets"),
        "cases": tables("by-case"),
        "scores": tables("scores"),
        "ranks": tables("by-source", "ranks"),
        "wins": tables("wins"),
        "candidates": tables("parts"),
        "selection": tables("selection"),
        "costs": tables("costs"),
    }


def _files(view: View) -> dict[str, str]:
    """Return what each of the files beside the page holds."""
    files = {PROTOCOL.path: "this text, for a paper", REFERENCES.path: "the works that it cites"}
    if any(method.select_by for method in view.methods.values()):
        files[CANDIDATES_FILE] = "every candidate of the tuned methods"
    if any(method.keep for method in view.methods.values()):
        files[CURVES_FILE] = "the histories that the methods kept"
    return files


def _notes_on_tests(results: Results, family: Family) -> list[str]:
    """Say what bold means, unless nothing is bold, and which methods were not tested."""
    sentences = [wording.untested_notes(results.view, family, family.shown, family.metrics)]
    if bolds_best(results.view, family):
        rule = f"Bold: the best mean; {NO_SIGNIFICANCE}. The conclusions rest on the tests."
        sentences.insert(0, rule)
    elif results.tests(family)["decidable"].any():
        sentences.insert(0, wording.bold_meaning(results, family))
    return [sentence for sentence in sentences if sentence]


def _failures_finding(results: Results, fits: pd.DataFrame) -> str:
    view = results.view
    failed = fits[fits["status"] != "ok"].groupby("method")["count"].sum()
    if failed.empty:
        return ""
    methods = [method for method in view.methods if method in failed]
    counts = listed(f"{view.method_label(method)} ({failed[method]:,})" for method in methods)
    summary = results.summary(results.analysis.families[0])
    lost = summary[summary["n_replicates"] == 0].groupby("method", sort=False).size()
    gaps = listed(f"{view.method_label(m)} in {plural(n, 'cell')}" for m, n in lost.items())
    return join_sentences(
        f"{failed.sum():,} of {fits['count'].sum():,} fits failed: {counts}.",
        "A replicate with a failed fit has no score, and each test uses only complete pairs.",
        "A mean over fewer replicates counts as the best only if it is also ahead in those pairs.",
        f"With no complete replicate, and so not compared: {gaps}." if gaps else "",
    )


def _training(view: View, trained: Mapping[str, Any]) -> dict[str, object]:
    """Return how each method was trained, and the packages grouped by the methods that use them."""
    methods = []
    users: dict[str, list[str]] = {}
    for name, method in trained.items():
        label = view.method_label(name) if name in view.methods else name
        params = method.get("params", {})
        methods.append(
            {
                "id": name,
                "label": label,
                "estimator": method["class"],
                "params": ", ".join(f"{param}={value!r}" for param, value in params.items()),
                "code_fingerprints": method["code_fingerprints"],
            }
        )
        for package in _packages(method["packages"]):
            users.setdefault(package, []).append(label)

    by_users: dict[tuple[str, ...], list[str]] = {}
    for package in sorted(users, key=str.lower):
        by_users.setdefault(tuple(users[package]), []).append(package)
    groups = []
    for labels in sorted(by_users, key=len, reverse=True):
        who = "All methods" if len(labels) == len(methods) else ", ".join(labels)
        groups.append({"users": who, "packages": by_users[labels]})
    return {"methods": methods, "package_groups": groups}


def _packages(environments: Iterable[dict[str, str]]) -> set[str]:
    """A method's jobs may have run in several environments."""
    return {f"{name} {version}" for found in environments for name, version in found.items()}


def _config_record(results: Results) -> dict[str, object]:
    """People read provenance.json with their own code, so its keys are spelt out here."""
    view = results.view
    families = results.analysis.families
    return {
        "title": view.title,
        "narrowed": view.narrowing_note,
        "seed": view.seed,
        "folds": view.folds,
        "protocol": view.protocol,
        "scored_rows": view.scored_rows,
        "metrics": {name: asdict(metric) for name, metric in view.metrics.items()},
        "sources": {source: _source_record(results, source) for source in view.source_labels},
        "methods": {name: asdict(method) for name, method in view.methods.items()},
        "units": [_group_record(group) for group in view.cell_groups],
        "titles": {f"comparisons/{name}": title for name, title in view.comparison_titles.items()},
        "layouts": {str(family.folder): asdict(view.layout_of(family)) for family in families},
        "statistics": _analysis_record(results.analysis),
    }


def _source_record(results: Results, source: str) -> dict[str, object]:
    facts = results.facts[source]
    return {
        "exact": facts.positives is None,
        "positives": facts.positives,
        **facts.details,
        "note": wording.source_note(results, source),
        "label": results.view.source_labels[source],
        "sha256": facts.sha256,
    }


def _group_record(group: CellGroup) -> dict[str, object]:
    pairs = zip_longest(group.cells, group.designs)
    cells = [{"id": cell, "design": design} for cell, design in pairs]
    return {"cells": cells, "replicates": group.replicates}


def _analysis_record(analysis: Analysis) -> dict[str, object]:
    families = {}
    for family in analysis.families:
        families[str(family.folder)] = {
            "methods": family.tested,
            "reference": family.reference,
            "cells": family.where,
            "metrics": family.metrics,
            "pairs": family.pairs,
            "against": family.against,
            "correction": family.correction,
            "told_the_answer": family.told_the_answer,
        }
    return {
        "cell": analysis.axes,
        "alpha": analysis.alpha,
        "families": families,
        "selection": asdict(analysis.selection) if analysis.selection else None,
    }

"""The stages after scoring: the tests, the tables, the figures, the report and an overview.

Each imports its own code late, so that it neither waits for nor depends on that of the others.
"""

from collections.abc import Iterable
from dataclasses import asdict, replace
from itertools import islice

import pyarrow as pa

from posonly._utils.io import from_json
from posonly.study.cache.jobs import Stored
from posonly.study.cache.storage import SourceFacts, read_arrays, read_parquet, write_parquet
from posonly.study.report.results import Results
from posonly.study.report.view import OverviewTask, PresentTask
from posonly.study.stages.context import Context
from posonly.study.statistics.plan import Analysis

_OUTCOME_COLUMNS = ["method", "status", "failure", "chosen"]


def run_test(context: Context) -> None:
    """Write the summaries and tests of the study and of each comparison, and the mean curves."""
    from posonly.study.statistics.analysis import analyse

    job = context.job
    frames = analyse(job.input("scores").path / "scores.parquet", context.task(Analysis))
    provenance = context.provenance()
    for name, frame in frames.items():
        table = pa.Table.from_pandas(frame, preserve_index=False)
        write_parquet(job.output / name, table, provenance)


def run_tables(context: Context) -> None:
    """Write a LaTeX file for each table, and tables.tex, a document of them all."""
    from posonly.study.report.tables import write_tables

    write_tables(_read_results(context), context.job.output)


def run_figures(context: Context) -> None:
    """Write each figure as PNG, PDF and LaTeX, and figures.tex, a document of them all."""
    from posonly.study.report.figures import write_figures

    write_figures(_read_results(context), context.job.output)


def run_report(context: Context) -> None:
    """Write report.html and provenance.json."""
    from posonly.study.report.page import write_report

    job = context.job
    results = _read_results(context)
    scores = job.input("scores")
    stored = Stored(scores.path / "scores.parquet", scores.key)
    outcomes, of_scores = read_parquet(stored, _OUTCOME_COLUMNS)
    fits = outcomes.group_by(_OUTCOME_COLUMNS, use_threads=False).aggregate([([], "count_all")])
    counted = fits.to_pandas().rename(columns={"count_all": "count"})
    provenance = replace(context.provenance(), methods=of_scores.methods)
    write_report(results, job.input("figures").path, asdict(provenance), job.output, counted)


def run_overview(context: Context) -> None:
    """Write a collection's report.html."""
    from posonly.study.report.overview import write_overview

    job = context.job
    task = context.task(OverviewTask)
    sources = iter(job.inputs["sources"])
    studies = [
        _results_of(study, summaries, islice(sources, len(study.view.source_labels)))
        for study, summaries in zip(task.studies, job.inputs["summaries"], strict=True)
    ]
    write_overview(task.title, studies, job.output)


def _read_results(context: Context) -> Results:
    job = context.job
    return _results_of(context.task(PresentTask), job.input("summaries"), job.inputs["sources"])


def _results_of(task: PresentTask, summaries: Stored, sources: Iterable[Stored]) -> Results:
    facts = {}
    for name, source in zip(task.view.source_labels, sources, strict=True):
        facts[name] = SourceFacts(**from_json(str(read_arrays(source, ["facts"])["facts"])))
    return Results.read(summaries.path, task, facts)

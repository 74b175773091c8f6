"""Stage: report.html and provenance.json."""

from dataclasses import asdict, replace

from posonly.study.cache import Stored, read_parquet
from posonly.study.report import write_report
from posonly.study.stages._context import Context
from posonly.study.stages._results import read_results
from posonly.study.stages.tasks import PresentTask


def run(context: Context) -> None:
    job = context.job
    results = read_results(job, context.task(PresentTask))
    scores = job.input("scores")
    _, of_scores = read_parquet(Stored(scores.path / "scores.parquet", scores.key), columns=[])
    provenance = replace(context.provenance(), methods=of_scores.methods)
    write_report(results, job.input("figures").path, asdict(provenance), job.output)

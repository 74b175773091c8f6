"""Stage: each figure as PNG and PDF, and figures.tex, a document of them all."""

from pathlib import Path

from posonly.study._job import Job
from posonly.study._job_results import read_results
from posonly.study.report import figure_files, write_figures


def run(job: Job) -> list[Path]:
    results = read_results(job)
    write_figures(results, job.folder)
    return [job.folder / file.path for file in figure_files(results.view, results.analysis)]

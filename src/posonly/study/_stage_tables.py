"""Stage: a LaTeX file per table, and tables.tex, a document of them all."""

from pathlib import Path

from posonly.study._job import Job
from posonly.study._job_results import read_results
from posonly.study.report import TableStyle, table_files, write_tables


def run(job: Job) -> list[Path]:
    results = read_results(job)
    write_tables(results, TableStyle(**job.settings["style"]), job.folder)
    return [job.folder / file.path for file in table_files(results.view, results.analysis)]

"""Stage: report.html, and provenance.json."""

from pathlib import Path

from posonly.study._job import Job
from posonly.study._job_results import read_results
from posonly.study._storage import read_table
from posonly.study.report import write_report


def run(job: Job) -> list[Path]:
    scored = read_table(*job.input(1), columns=[])[1]
    provenance = job.provenance() | {"methods": scored["methods"]}
    write_report(read_results(job), job.folder, provenance, job.folder)
    return [Path(job.output), job.folder / "provenance.json"]

"""The results that a job presents."""

from pydantic import TypeAdapter

from posonly.study._job import Job
from posonly.study._storage import read_table
from posonly.study.report import Results, SourceFacts, View
from posonly.study.statistics import Analysis


def read_results(job: Job) -> Results:
    """The job's first input is the test stage."""
    tested = read_table(*job.input(0), columns=[])[1]
    analysis = TypeAdapter(Analysis).validate_python(tested["config"])
    view = TypeAdapter(View).validate_python(job.settings["view"])
    facts = TypeAdapter(dict[str, SourceFacts]).validate_python(job.settings["facts"])
    return Results.read(job.folder, view, analysis, facts)

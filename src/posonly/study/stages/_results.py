"""The inputs of the stages that present a study."""

from posonly.study.cache import Job, SourceFacts, from_json, read_arrays
from posonly.study.report import Results
from posonly.study.stages.tasks import PresentTask


def read_results(job: Job, task: PresentTask) -> Results:
    facts = {}
    for name, source in zip(task.view.source_labels, job.inputs["sources"], strict=True):
        facts[name] = SourceFacts(**from_json(str(read_arrays(source, ["facts"])["facts"])))
    return Results.read(
        job.input("summaries").path, task.view, task.analysis, facts, task.templates
    )

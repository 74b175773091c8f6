"""Stage: a LaTeX file per table, and tables.tex, a document of them all."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from posonly._utils import write_text
from posonly.study._job import Job
from posonly.study._latex import document, escape, included
from posonly.study._results import Results
from posonly.study._tables import Tables


def run(job: Job) -> list[Path]:
    latex = Environment(
        "<%",
        "%>",
        "<<",
        ">>",
        "<#",
        "#>",
        trim_blocks=True,
        finalize=escape,
        undefined=StrictUndefined,
    )
    template = latex.from_string((Path(__file__).parent / "templates/table.tex").read_text())
    results, style = Results(job), job.settings["style"]
    tables, names = Tables(results, style["decimals"]), []
    for family in results.families:
        opening = [] if family.folder.name else [tables.datasets(), *tables.selection()]
        for table in (*opening, *tables.of(family), *tables.costs(family)):
            names.append(family.folder / "tables" / f"{table.name}.tex")
            write_text(job.folder / names[-1], template.render(table=table, **style) + "\n")
    write_text(job.output, document(list(map(included, names))))
    return [Path(job.output), *(job.folder / name for name in names)]

"""Stage: each figure as PNG and PDF, and figures.tex, a document of them all."""

import textwrap
from pathlib import Path

from posonly._utils import write_text
from posonly.files import plot_style, save_figure
from posonly.study._figures import rank_figure, source_figure
from posonly.study._job import Job
from posonly.study._latex import document, escape
from posonly.study._results import Results


def run(job: Job) -> list[Path]:
    results, written, pages = Results(job), [Path(job.output)], []
    with plot_style():
        for family in results.families:
            figures = {s: (source_figure(results, family, s), [s]) for s in family.sources}
            if (ranks := results.ranks(family)).shape[1] > 1 and len(ranks):
                figure = rank_figure(ranks, family.metrics[0], results.alpha)
                figures["critical-difference"] = figure, family.sources
            for name, (figure, sources) in figures.items():
                if notes := results.notes(sources):
                    figure.supxlabel(textwrap.fill(notes, 120), size=8, color="0.35")
                stem = family.folder / "figures" / name
                written += save_figure(figure, job.folder / stem)
                pages.append(
                    "\\begin{figure}\\centering\n"
                    f"\\includegraphics[width=\\linewidth]{{{stem.as_posix()}.pdf}}\n"
                    f"\\caption{{{escape(family.title)}: {escape(name)}.}}\n\\end{{figure}}"
                )
    write_text(job.output, document(pages))
    return written

"""Which figures there are, and their names. No score is needed, and planning loads this."""

from collections.abc import Iterable
from dataclasses import dataclass

from posonly.study.report._outputs import OutputFile, check_distinct
from posonly.study.report._view import View, sources_of
from posonly.study.statistics import Analysis, Family

FIGURES_DOCUMENT = OutputFile("figures.tex", "A LaTeX document of all the figures.")
PSEUDO_F_METHODS = ("pnb", "ptan")
_FORMATS = ("png", "pdf")  # those of `save_figure`


@dataclass(frozen=True)
class FigurePlan:
    family: Family
    name: str
    description: str
    sources: list[str]

    @property
    def stem(self) -> str:
        """The path without its suffix."""
        return str(self.family.folder / "figures" / self.name)


@dataclass(frozen=True)
class SourcePlan(FigurePlan):
    """The scores on one source."""


@dataclass(frozen=True)
class RanksPlan(FigurePlan):
    """The critical-difference diagram."""


def figure_files(view: View, analysis: Analysis) -> list[OutputFile]:
    """Return exactly the files that `write_figures` writes, whatever the scores."""
    files = [FIGURES_DOCUMENT]
    for family in analysis.families:
        for plan in plan_figures(view, analysis, family):
            files += _in_each_format(plan.stem, plan.description, family.comparison)
    check_distinct(files)
    return files


def plan_figures(view: View, analysis: Analysis, family: Family) -> list[FigurePlan]:
    sources = sources_of(analysis.cells_of(family))
    plans: list[FigurePlan] = []
    for source in sources:
        description = f"{view.source_labels[source]}: the mean scores of each method."
        plans.append(SourcePlan(family, source, description, [source]))
    if len(view.pu_methods(family)) > 1:
        metric = view.metric_label(family.metrics[0])
        description = f"Mean ranks by {metric}, with the critical difference."
        plans.append(RanksPlan(family, "critical-difference", description, sources))
    return plans


def pseudo_f_figure_files(sizes: Iterable[int]) -> list[OutputFile]:
    """Return the files that `write_pseudo_f_figures` writes for these values of `n_labelled`."""
    files = []
    for size in dict.fromkeys(sizes):
        for method in PSEUDO_F_METHODS:
            description = (
                f"Actual F and pseudo F against the training prior: {method.upper()}, "
                f"{size:,} known positives."
            )
            files += _in_each_format(pseudo_f_stem(method, size), description)
    return files


def pseudo_f_stem(method: str, size: int) -> str:
    return f"figures/{method}-{size}"


def _in_each_format(stem: str, description: str, comparison: str | None = None) -> list[OutputFile]:
    return [OutputFile(f"{stem}.{suffix}", description, comparison) for suffix in _FORMATS]

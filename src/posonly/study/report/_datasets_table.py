"""The table of the data sets that a study draws."""

from itertools import pairwise

from posonly.study.report._captions import datasets_caption
from posonly.study.report._results import Results
from posonly.study.report._table import Table, unmarked
from posonly.study.report._table_plans import DatasetsPlan
from posonly.study.report._view import CellGroup

# Longer lists are cut short, so that the table fits the width of a page.
_MAX_PRIORS_LISTED = 4
_MAX_LABELLINGS_LISTED = 3
_STEP_DECIMALS = 9  # steps that differ only by rounding error are equal


def datasets_table(results: Results, plan: DatasetsPlan) -> Table:
    view = results.view
    if view.case_control:
        headings = ["Priors", "|P|", "|U|"]
        describe = _case_control_design
    else:
        headings = ["Labelling", "Cells", "Replicates"]
        describe = _single_sample_design
    rows = []
    for group in view.cell_groups:
        source = view.source_labels[group.source]
        rows.append(unmarked(source, *describe(group), f"{group.n_datasets:,}"))
    header = ["Source", *headings, "Data sets"]
    return Table(plan.name, datasets_caption(results), header, rows, n_text_columns=2)


def _case_control_design(group: CellGroup) -> list[str]:
    priors = list(dict.fromkeys(float(cell["prior"]) for cell in group.cells))
    sizes = dict.fromkeys(f"{cell['n_labelled']:,}" for cell in group.cells)
    return [_list_priors(priors), "; ".join(sizes), f"{group.n_unlabelled:,}"]


def _list_priors(priors: list[float]) -> str:
    steps = {round(later - earlier, _STEP_DECIMALS) for earlier, later in pairwise(priors)}
    if len(priors) > _MAX_PRIORS_LISTED and len(steps) == 1:
        return f"{priors[0]}; {priors[1]}; ...; {priors[-1]}"
    return "; ".join(map(str, priors))


def _single_sample_design(group: CellGroup) -> list[str]:
    labellings = list(dict.fromkeys(str(cell["labelling"]) for cell in group.cells))
    if len(labellings) > _MAX_LABELLINGS_LISTED:
        labellings = [*labellings[:_MAX_LABELLINGS_LISTED], "..."]
    return [", ".join(labellings), str(len(group.cells)), str(group.replicates)]

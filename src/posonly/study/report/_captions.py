"""The caption of each kind of table."""

from posonly.study.report._notes import join_sentences, notes
from posonly.study.report._results import Results
from posonly.study.report._table_plans import ScoresPlan, SelectionPlan

RANKS_CAPTION = (
    "Means over all cells. Cells of one source share its data, so read ranks as a summary."
)


def scores_caption(results: Results, plan: ScoresPlan, has_daggers: bool) -> str:
    """All pieces of a split table have the same caption."""
    view = results.view
    family = plan.family
    sentences = []
    if family.comparison is not None:
        sentences.append(f"{view.title_of(family)}.")
    sentences.append(
        f"{view.sources_label(plan.sources)}: mean {view.metric_label(plan.metric)} in percent "
        f"over {_replicate_range(results, plan)} replicates."
    )
    sentences.append(
        "Bold: the best, and those not significantly below it (Wilcoxon signed-rank, "
        f"Benjamini-Yekutieli, level {results.analysis.alpha:g})."
    )
    if has_daggers:
        sentences.append(
            "A dagger means too few replicates to reach that level: no tie is claimed."
        )
    if family.reference:
        sentences.append(f"Not tested: {', '.join(family.reference)}.")
    return join_sentences(*sentences, notes(results, plan.sources))


def _replicate_range(results: Results, plan: ScoresPlan) -> str:
    counts = results.summary(plan.family, plan.sources)["n_replicates"]
    if counts.min() == counts.max():
        return str(counts.min())
    return f"{counts.min()} to {counts.max()}"


def datasets_caption(results: Results) -> str:
    total = sum(group.n_datasets for group in results.view.cell_groups)
    sources = list(results.view.source_labels)
    return join_sentences(f"The {total:,} data sets.", notes(results, sources))


def costs_caption(results: Results, sources: list[str], yardstick: str | None) -> str:
    sentences = ["Milliseconds per fit, on one core."]
    if yardstick is not None:
        sentences.append(f"In brackets: the speed-up over {yardstick}.")
    return join_sentences(*sentences, notes(results, sources))


def parts_caption(results: Results) -> str:
    return join_sentences(
        "How the parts combine, with means over all cells in percent.", results.view.narrowing_note
    )


def selection_caption(results: Results, plan: SelectionPlan) -> str:
    metric = results.view.metric_label(plan.metric)
    return join_sentences(
        f"Best of {len(plan.candidates)} methods by {metric}, in percent.",
        "One half of each held-out fold chooses; the other, which neither trained nor chose, "
        "reports.",
        "The baselines are on the reporting half.",
        results.view.narrowing_note,
    )

"""Sentences that captions and the page share."""

import re
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from posonly._utils.errors import plural
from posonly.catalogue import CRITERION_NAMES
from posonly.study.config.cells import GREATEST_PRIOR, TRUE_PRIOR, Coordinates
from posonly.study.report.design import (
    PRIOR_SCALE,
    SELECT_BY,
    all_under,
    axis_label,
    axis_meaning,
    cells_from,
    sources_of,
)
from posonly.study.report.parameters import unfold
from posonly.study.report.results import Results
from posonly.study.report.view import View, joined
from posonly.study.statistics.plan import Analysis, Family

BEST_HINT = "To make the best mean bold, with no test, set `tables: {bold: best}` in the config."

CORRECTIONS = {"benjamini-yekutieli": "Benjamini-Yekutieli", "holm": "Holm"}
_ALWAYS_ON_UNLABELLED = "f1_unlabelled"
_LEAST_P_GIVEN = 0.001  # far in its tail, the chi-squared approximation is rough
_BARE_COMMA = re.compile(r", (?![^()]*\))")  # outside brackets
_AXES_TO_EXPLAIN = ("n_labelled", "prior", "n_unlabelled", "share")


def title(view: View, family: Family) -> str:
    """The study's own tables need none."""
    if family.comparison is None:
        return ""
    text = view.title_of(family)
    return text if text.endswith((".", "?", "!")) else f"{text}."


def quantities(view: View, metrics: list[str]) -> str:
    """Return a phrase such as "F in percent (higher is better)"."""
    phrases = []
    for name in metrics:
        metric = view.metrics[name]
        unit = " in percent" if metric.percent else ""
        better = "higher" if metric.greater_is_better else "lower"
        phrases.append(f"{metric.label}{unit} ({better} is better)")
    return ", ".join(phrases)


def key_to_axes(axes: list[str]) -> str:
    """Explain those whose headings do not explain themselves."""
    keys = [f"{axis_label(a)}: {axis_meaning(a)}" for a in _AXES_TO_EXPLAIN if a in axes]
    if not keys:
        return ""
    return f"{'; '.join(keys)}."


def listed(names: Iterable[str], conjunction: str = "and") -> str:
    """Return a phrase such as "a, b and c"."""
    names = list(names) or [""]
    *others, last = names
    separator = _separator(names)
    before_last = " " if separator == ", " else separator
    return joined([joined(others, separator), last], f"{before_last}{conjunction} ")


def _separator(names: Iterable[str]) -> str:
    """Commas would not tell "nnPU, linear" from two methods."""
    return "; " if any(_BARE_COMMA.search(name) for name in names) else ", "


def replicates(view: View, cells: list[Coordinates]) -> str:
    """Return a phrase such as "5 to 20 replicates of 5-fold cross-validation"."""
    groups = [group for group in view.cell_groups if any(cell in group.cells for cell in cells)]
    fewest = min(group.replicates for group in groups)
    most = max(group.replicates for group in groups)
    text = plural(most, "replicate")
    if fewest < most:
        text = f"{fewest} to {text}"
    if view.protocol == "folds":
        return f"{text} of {view.folds}-fold cross-validation"
    return text


def scored_rows(results: Results, cells: list[Coordinates], metrics: list[str]) -> str:
    view = results.view
    of_rows = [metric for metric in metrics if not view.metrics[metric].of_prior]
    if not of_rows:
        return "The prior is that of the unlabelled training rows."
    sources = sources_of(cells)
    exact = [source for source in sources if is_exact(results, source, cells)]
    only_unlabelled = view.scored_rows == "unlabelled" or of_rows == [_ALWAYS_ON_UNLABELLED]
    sentence = _protocol(view, only_unlabelled)
    if not exact:
        return sentence
    how = _on_a_network(view, of_rows)
    if exact == sources:
        return f"{how[0].upper()}{how[1:]}."
    labels = ", ".join(view.source_labels[source] for source in exact)
    return f"{sentence} On {labels}, {how}."


def _on_a_network(view: View, metrics: list[str]) -> str:
    """There, only metrics of counts are exact. The others take the held-out unlabelled rows."""
    of_counts = [view.metric_label(name) for name in metrics if view.metrics[name].of_counts]
    if len(of_counts) == len(metrics):
        return "scores are exact, for a row drawn like the unlabelled ones"
    exception = f", except for the exact {', '.join(of_counts)}" if of_counts else ""
    return f"scored on the held-out unlabelled rows{exception}"


def is_exact(results: Results, source: str, cells: list[Coordinates]) -> bool:
    """A distribution that is sampled for P and U is scored on all its states."""
    if results.view.protocol != "folds":
        return False
    is_distribution = results.facts[source].positives is None
    return is_distribution and all_under("case-control", cells_from([source], cells))


def _protocol(view: View, only_unlabelled: bool) -> str:
    if view.protocol == "transductive":
        return "Transductive: fitted on all rows, and scored on the unlabelled ones."
    if view.protocol == "test-set":
        return "Scored on the fixed test set."
    if only_unlabelled:
        return "Scored on the held-out unlabelled rows."
    return "Scored on all held-out rows."


def p_value(value: float) -> str:
    if value < _LEAST_P_GIVEN:
        return f"p-value below {_LEAST_P_GIVEN:g}"
    return f"p-value {value:.2g}"


def test_used(results: Results, family: Family) -> str:
    correction = CORRECTIONS[family.correction]
    return f"Wilcoxon signed-rank, {correction} correction, level {results.analysis.alpha:g}"


def bold_meaning(results: Results, family: Family) -> str:
    test = test_used(results, family)
    if family.against is not None:
        named = results.view.method_label(family.against)
        return join_sentences(
            joined([named, f"is tested against each other method ({test})."], " "),
            "Bold: the methods that beat it, or else it and its ties; and the best mean, unless "
            "that loses.",
        )
    if family.pairs == "all":
        return (
            "Bold: the best mean and those not significantly worse, unless another method beats "
            f"them (all pairs; {test})."
        )
    return f"Bold: the best mean and those not significantly worse ({test})."


def failed_fits(summary: pd.DataFrame) -> str:
    """`summary` has the rows that the table rests on."""
    n_failed = summary["n_failed"].sum()
    if n_failed == 0:
        return ""
    return (
        f"{n_failed:,} of {summary['n_fits'].sum():,} fits failed; means and tests use only "
        "complete replicates and pairs."
    )


def capped_priors(view: View, summary: pd.DataFrame) -> str:
    """`summary` has the rows that are shown. A label such as "prior x 4" is not true of these."""
    capped = summary[summary["n_capped"] > 0]
    n_fits = plural(int(capped["n_capped"].sum()), "fit")
    remark = f"In {n_fits}, the prior to be given exceeded {GREATEST_PRIOR} and was capped there"
    return listing(view, remark, capped["method"].unique())


def join_sentences(*sentences: str) -> str:
    """Empty ones are left out."""
    return joined(sentences, " ")


def notes(results: Results, sources: list[str]) -> str:
    """A line that several sources' notes share is given once."""
    lines = [line for source in sources for line in source_note(results, source).splitlines()]
    return join_sentences(*dict.fromkeys(lines), results.view.narrowing_note)


def source_note(results: Results, source: str) -> str:
    note = join_sentences(results.facts[source].note, _test_set(results, source))
    if not _repeats_positives(results, source):
        return note
    label = results.view.source_labels[source]
    repeats = f"At the highest p, {label} repeats positives within U"
    if results.view.protocol == "folds":
        repeats += "; copies of a row share a fold"
    return join_sentences(note, f"{repeats}.")


def _test_set(results: Results, source: str) -> str:
    facts = results.facts[source]
    if results.view.protocol != "test-set" or not facts.test_rows:
        return ""
    share = facts.test_positives / facts.test_rows
    label = results.view.source_labels[source]
    return f"The test set of {label} has {facts.test_rows:,} rows, {share:.1%} of them positive."


def _repeats_positives(results: Results, source: str) -> bool:
    available = results.facts[source].positives
    if available is None:
        return False
    if results.view.protocol == "test-set":
        available -= results.facts[source].test_positives
    cells = cells_from([source], results.analysis.cells)
    return any(_positives_needed(cell) > available for cell in cells)


def _positives_needed(cell: Coordinates) -> int:
    if cell["scheme"] != "case-control":
        return 0
    hidden = round(float(cell["prior"]) * int(cell["n_unlabelled"]))
    return int(cell["n_labelled"]) + hidden


def method_notes(view: View, methods: list[str]) -> str:
    """Methods of which the same is to be said share a sentence."""
    by_remark: dict[str, list[str]] = {}
    for method in methods:
        for remark in _remarks(view, method):
            by_remark.setdefault(remark, []).append(method)
    sentences = [listing(view, remark, named) for remark, named in by_remark.items()]
    return join_sentences(*sentences)


def _remarks(view: View, name: str) -> list[str]:
    method = view.methods[name]
    remarks = []
    if method.supervised:
        remarks.append("Trained on the true classes")
    if SELECT_BY in method.varied:  # then its label or its heading has the criterion
        remarks.append("Tuned on the training rows")
        if method.is_oracle:
            remarks.append("Tuned by the true classes")
    elif method.select_by:
        judged_on = (
            "the true classes of the training rows" if method.is_oracle else "the training rows"
        )
        remarks.append(f"Tuned on {judged_on} by {CRITERION_NAMES[method.select_by]}")
    if method.prior_from:
        scaled = "" if method.prior_scale == 1 else f"{method.prior_scale:g} times"
        if PRIOR_SCALE in method.varied:  # then its label or its heading has the factor
            scaled = "a multiple of"
        remarks.append(joined(["Told", scaled, _prior(view, method.prior_from)], " "))
    if method.prior_from and method.whole_sample is False:
        remarks.append("Given the prior of the unlabelled rows alone, whichever rows are scored")
    if method.population_param:
        remarks.append("Told which population is scored")
    return remarks


def _prior(view: View, origin: str) -> str:
    if origin == TRUE_PRIOR:
        is_for_other_rows = view.protocol == "test-set"
        return "the true prior of the training rows" if is_for_other_rows else "the true prior"
    estimator = view.method_label(origin) if origin in view.methods else origin
    return joined(["the prior as estimated by", estimator], " ")


def untested_notes(view: View, family: Family, methods: list[str], metrics: list[str]) -> str:
    sentences = [listing(view, "Not tested", [m for m in methods if m in family.reference])]
    for metric in metrics:
        told = [m for m in methods if m in family.tested and m not in family.tested_on(metric)]
        remark = f"Not tested on {view.metric_label(metric)}, having been told the answer"
        sentences.append(listing(view, remark, told))
    return join_sentences(*sentences)


def listing(view: View, remark: str, methods: Iterable[str]) -> str:
    """Return a sentence such as "Not tested: a, b.", or none if there are no methods."""
    names = names_of(view, methods)
    labels = joined(names, _separator(names))
    if not labels:
        return ""
    return joined([remark, ": ", labels, "."])


def names_of(view: View, methods: Iterable[str]) -> dict[str, list[str]]:
    """Return the methods by their labels. A family that is there in full goes by one name."""
    methods = list(methods)
    if len(methods) < 2:
        return {view.method_label(name): [name] for name in methods}
    families: dict[str, list[str]] = {}
    for name, method in view.methods.items():
        families.setdefault(method.family or name, []).append(name)
    labels = {family: _family_label(view, variants) for family, variants in families.items()}
    names = {}
    for name in methods:
        family = view.methods[name].family or name
        if len(families[family]) == 1 or not set(families[family]) <= set(methods):
            names[view.method_label(name)] = [name]
        elif list(labels.values()).count(labels[family]) == 1:
            names[labels[family]] = families[family]
        else:
            names[f"{labels[family]} ({family})"] = families[family]
    return names


def _family_label(view: View, variants: list[str]) -> str:
    """With all that it varies unfolded, a family is one series, whose label holds no value."""
    if len(variants) == 1:
        return view.method_label(variants[0])
    family = Family(None, variants, metrics=[])
    no_cells = Analysis(axes=[], cells=[], methods=variants, alpha=1, families=[family])
    varied = view.methods[variants[0]].varied
    series = unfold(replace(view, cell_groups=[]), no_cells, family, varied).view
    return series.method_label(next(iter(series.methods)))

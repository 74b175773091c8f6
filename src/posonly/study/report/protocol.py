"""A study's protocol in prose: its data, scoring, methods, tuning and tests."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from itertools import zip_longest
from math import prod
from typing import TypeVar

from posonly._utils.errors import plural
from posonly.catalogue import CRITERION_NAMES
from posonly.study.config.cells import TRUE_PRIOR, Coordinates
from posonly.study.report import design, wording
from posonly.study.report.best_means import bolds_best
from posonly.study.report.bibliography import cited
from posonly.study.report.results import Results
from posonly.study.report.view import Budget, MethodView, View, joined
from posonly.study.report.wording import join_sentences, listed
from posonly.study.statistics.plan import Family

_Key = TypeVar("_Key", bound=Hashable)

_MOST_LISTED = 4  # numbers; of more, only the ends are given
_RULES = {
    "random": "picks them at random",
    "easy": "favours those that a supervised model is sure of",
    "hard": "favours those that a supervised model doubts",
    "feature": "favours those towards one end of a feature",
    "subclass": "favours some clusters of them",
    "distance": "takes those farthest from the origin",
    "correlation": "takes those most like one random positive",
    "group": "takes those of certain groups",
    "given": "takes those that the source marks as known",
    "exchanged": "takes those that the source does not mark as known",
}
_BUILT_IN_RULE = re.compile(r"posonly\.datasets\.labelling\.(\w+):weights")
_OWN_RULE = "is defined for this study"


def protocol_paragraphs(results: Results) -> list[str]:
    """In LaTeX they cite every work in `View.citations`."""
    view = results.view
    software = cited(view, "The experiments are run with posonly", "software")
    paragraphs = [
        [*_data(results), wording.notes(results, list(view.source_labels))],
        _scoring(results),
        [_methods(view), *_knowledge(results), _sentence(software)],
        _tuning(results),
        _tests(results),
    ]
    return [join_sentences(*sentences) for sentences in paragraphs if any(sentences)]


def _sentence(*parts: str) -> str:
    return joined([joined(parts, " "), "."])


def _names(view: View, methods: Iterable[str]) -> str:
    return listed(wording.names_of(view, methods))


def _grouped(view: View, key: Callable[[MethodView], _Key | None]) -> dict[_Key, list[str]]:
    """Return the methods by their keys. Those whose key is None are left out."""
    groups: dict[_Key, list[str]] = {}
    for name, method in view.methods.items():
        if (its_key := key(method)) is not None:
            groups.setdefault(its_key, []).append(name)
    return groups


def _values(view: View, cells: list[Coordinates], axis: str) -> str:
    """Return a phrase such as "100, 500 or 1,000", or "" if no cell has the axis."""
    values = sorted({float(cell[axis]) for cell in cells if axis in cell})
    labels = [view.value_label(axis, value) for value in values]
    if len(labels) > _MOST_LISTED:
        return f"{labels[0]} to {labels[-1]}"
    return listed(labels, "or")


def _data(results: Results) -> list[str]:
    view = results.view
    cells = results.analysis.cells
    labels = [cited(view, label, f"source:{name}") for name, label in view.source_labels.items()]
    origin = "one source," if len(labels) == 1 else f"{len(labels)} sources:"
    opening = "Data sets of known positives (P) and unlabelled rows (U) are made from"
    sentences = [_sentence(opening, origin, listed(labels))]
    for scheme, describe in (("case-control", _case_control), ("single-sample", _single_sample)):
        if of_scheme := [cell for cell in cells if cell["scheme"] == scheme]:
            sentences.append(describe(view, of_scheme))
    return [*sentences, *_labelling(view), *_alterations(view, cells), _extent(view, cells)]


def _case_control(view: View, cells: list[Coordinates]) -> str:
    return (
        f"Under case-control sampling, P has {_values(view, cells, 'n_labelled')} rows and U has "
        f"{_values(view, cells, 'n_unlabelled')} others, of which a share p of "
        f"{_values(view, cells, 'prior')} is positive."
    )


def _single_sample(view: View, cells: list[Coordinates]) -> str:
    amounts = [_values(view, cells, axis) for axis in ("share", "n_labelled")]
    sizes = [f"{amount} of the positives" for amount in amounts if amount]
    if any("share" not in cell and "n_labelled" not in cell for cell in cells):
        sizes.append("all the positives that the labelling rule takes")
    sample = "the source's rows"
    drawn = [cell for cell in cells if "n_positives" in cell]
    if drawn:
        draw = (
            f"a draw of {_values(view, drawn, 'n_positives')} positives and "
            f"{_values(view, drawn, 'n_negatives')} negatives"
        )
        sample = draw if drawn == cells else f"{sample}, or {draw}"
    return (
        f"Under single-sample labelling, a data set has {sample}; "
        f"P is {', or '.join(sizes)}, and U is the rest."
    )


def _labelling(view: View) -> list[str]:
    names_by_rule: dict[str, dict[str, None]] = {}
    biased = []
    for group in view.cell_groups:
        for cell, drawn in zip_longest(group.cells, group.designs):
            name = str(cell.get("labelling", "random"))
            rule = drawn["rule"] if drawn else None
            rule_id = _BUILT_IN_RULE.sub(r"\1", rule["call"]) if isinstance(rule, dict) else name
            names_by_rule.setdefault(rule_id, {})[name] = None
            if "bias" in cell and rule_id != "random":
                biased.append(cell)
    if list(names_by_rule) == ["random"]:
        return ["The known positives are chosen at random."]
    clauses = []
    for rule_id, names in names_by_rule.items():
        quoted = [
            f"\N{LEFT DOUBLE QUOTATION MARK}{n}\N{RIGHT DOUBLE QUOTATION MARK}" for n in names
        ]
        subject = listed(quoted) if len(quoted) == 1 else f"each of {listed(quoted)}"
        clause = f"{subject} {_RULES.get(rule_id, _OWN_RULE)}"
        clauses.append(cited(view, clause, f"rule:{rule_id}"))
    sentences = [_sentence("A rule chooses the known positives:", joined(clauses, "; "))]
    if any(cell["bias"] != 1 for cell in biased):
        bias = _values(view, biased, "bias")
        sentences.append(f"The rule picks {bias} of P (the bias), and the rest is drawn at random.")
    return sentences


def _alterations(view: View, cells: list[Coordinates]) -> list[str]:
    def where(axis: str, unaltered: object) -> tuple[str, list[Coordinates]]:
        altered = [cell for cell in cells if cell.get(axis, unaltered) != unaltered]
        return "In every setting," if altered == cells else "In some settings,", altered

    sentences = []
    scope, altered = where("unit", "row")
    if altered:
        sentences.append(f"{scope} whole groups of rows are drawn, labelled and counted.")
    scope, altered = where("copies", 1)
    if altered:
        sentences.append(f"{scope} each row then comes {_values(view, altered, 'copies')} times.")
    scope, altered = where("noise_columns", 0)
    if altered:
        count = _values(view, altered, "noise_columns")
        sentences.append(f"{scope} columns of noise are added ({count}).")
    scope, altered = where("shuffle", False)
    if altered:
        sentences.append(f"{scope} the features are shuffled among the rows, to remove all signal.")
    return sentences


def _extent(view: View, cells: list[Coordinates]) -> str:
    counts = sorted({group.replicates for group in view.cell_groups})
    replicates = plural(counts[-1], "replicate")
    if len(counts) > 1:
        replicates = f"{counts[0]} to {replicates}"
    if len(cells) == 1:
        return f"There is one setting, or cell, with {replicates}."
    n_combinations = prod(len(design.grouped(cells, [axis])) for axis in design.present_axes(cells))
    some = "" if n_combinations == len(cells) else " Not every combination is run."
    return f"There are {len(cells):,} settings, or cells, each with {replicates}.{some}"


def _scoring(results: Results) -> list[str]:
    view = results.view
    if view.protocol == "folds":
        rows = "the unlabelled rows" if view.scored_rows == "unlabelled" else "all rows"
        how = (
            f"Each data set is split into {view.folds} folds, stratified by label and class. A "
            f"method is fitted to all folds but one and scored on {rows} of that one, against "
            "their true classes, and a replicate's score is the mean over its folds. All methods "
            "get the same data sets and folds."
        )
    elif view.protocol == "test-set":
        how = (
            "Data sets are made of a source's training rows. A method is fitted to a whole data "
            "set, and scored on the source's fixed test set. All methods get the same data sets."
        )
    else:
        how = (
            "The evaluation is transductive: a method is fitted to a whole data set, and scored "
            "against the true classes of its unlabelled rows, by out-of-fold predictions if it "
            "makes those or is cross-fitted. All methods get the same data sets."
        )
    families = results.analysis.families
    metrics = list(dict.fromkeys(metric for family in families for metric in family.metrics))
    reported = f"We report {listed(map(view.metric_label, metrics))}."
    if any(view.metrics[metric].of_prior for metric in metrics):
        reported += " An estimated prior is compared with that of the unlabelled training rows."
    return [how, reported, _exact_scores(results, metrics)]


def _exact_scores(results: Results, metrics: list[str]) -> str:
    view = results.view
    sampled = [cell for cell in results.analysis.cells if cell["scheme"] == "case-control"]
    sources = [s for s in design.sources_of(sampled) if wording.is_exact(results, s, sampled)]
    of_rows = [metric for metric in metrics if not view.metrics[metric].of_prior]
    if not sources or not of_rows:
        return ""
    exact = [view.metric_label(m) for m in of_rows if view.metrics[m].of_counts]
    held_out = [view.metric_label(m) for m in of_rows if not view.metrics[m].of_counts]
    ways = []
    if exact:
        ways.append(
            f"{listed(exact)} exactly instead, over all states of the distribution, for a row "
            "drawn like the unlabelled ones"
        )
    if held_out:
        ways.append(f"{listed(held_out)} on the held-out unlabelled rows")
    labels = listed(view.source_labels[source] for source in sources)
    return f"For case-control samples of {labels}, we compute {', and '.join(ways)}."


def _methods(view: View) -> str:
    labels = []
    for name, methods in wording.names_of(view, view.methods).items():
        label = name if len(methods) == 1 else f"{name} in {len(methods)} variants"
        labels.append(cited(view, label, *(f"method:{method}" for method in methods)))
    opening = "The method is" if len(labels) == 1 else "The methods are"
    return _sentence(opening, listed(labels))


def _knowledge(results: Results) -> list[str]:
    """Say what methods are given beside features and labels."""
    view = results.view
    sentences = []
    if supervised := [name for name, method in view.methods.items() if method.supervised]:
        sentences.append(_sentence("The true classes are used to train", _names(view, supervised)))
    for origin, told in _grouped(view, lambda method: method.prior_from).items():
        sentences += _on_prior(view, origin, told)
    if capped := wording.capped_priors(view, results.summary(results.analysis.families[0])):
        sentences.append(capped)
    sentences += _on_whole_samples(results)
    if aware := [name for name, method in view.methods.items() if method.population_param]:
        opening = "The scored population, all rows or the unlabelled ones, is named to"
        sentences.append(_sentence(opening, _names(view, aware)))
    methods = view.methods.values()
    exceptions = []
    if any(method.supervised or method.prior_from == TRUE_PRIOR for method in methods):
        exceptions.append("this")
    if any(method.is_oracle for method in methods):
        exceptions.append("the oracle tuning below")
    subject = f"Apart from {listed(exceptions)}, no method" if exceptions else "No method"
    return [*sentences, f"{subject} is told the true prior or the class of any unlabelled row."]


def _on_prior(view: View, origin: str, told: list[str]) -> list[str]:
    prior = "The true class prior of the training rows"
    if origin != TRUE_PRIOR:
        estimator = view.method_label(origin) if origin in view.methods else origin
        estimator = cited(view, estimator, f"method:{origin}")
        prior = joined(["A class prior that", estimator, "estimates from the training rows"], " ")
    sentences = [_sentence(prior, "is given to", _names(view, told))]

    by_entry: dict[str, list[str]] = {}
    for name in told:
        by_entry.setdefault(view.methods[name].family or name, []).append(name)
    by_factors: dict[tuple[float, ...], list[str]] = {}
    for variants in by_entry.values():
        factors = tuple(sorted({view.methods[name].prior_scale for name in variants}))
        if factors != (1,):
            by_factors.setdefault(factors, []).extend(variants)
    clauses = [
        joined(["by", listed([f"{f:g}" for f in factors], "or"), "for", _names(view, scaled)], " ")
        for factors, scaled in by_factors.items()
    ]
    if clauses:
        opening = "Its value among the unlabelled rows is first multiplied"
        sentences.append(_sentence(opening, joined(clauses, "; ")))
    return sentences


def _on_whole_samples(results: Results) -> list[str]:
    """In a single sample, U has a lower share of positives than all rows have."""
    view = results.view
    if design.all_under("case-control", results.analysis.cells):
        return []
    sentences = []
    takers = [name for name, method in view.methods.items() if method.prior_from]
    exceptions = [name for name in takers if not _may_get_whole_sample(view.methods[name])]
    scores_all_rows = view.scored_rows == "all" or view.protocol == "test-set"
    if scores_all_rows and takers != exceptions:
        rule = (
            "In a single sample, a method that takes the prior as a parameter is fitted to P "
            "against all training rows, and the prior is their share of positives"
        )
        but = joined([", except for", _names(view, exceptions)], " ") if exceptions else ""
        sentences.append(_sentence(joined([rule, but])))
    if asked := [name for name, method in view.methods.items() if method.whole_sample]:
        opening = "A single sample's P is set against all its training rows, and not just U, for"
        sentences.append(_sentence(opening, _names(view, asked)))
    return sentences


def _may_get_whole_sample(method: MethodView) -> bool:
    if method.whole_sample is not None:
        return method.whole_sample
    return not (method.population_param or method.supervised)


def _tuning(results: Results) -> list[str]:
    view = results.view
    budgets = _grouped(view, lambda method: method.budget)
    if not budgets:
        untuned = "No parameter is tuned, beyond any search that is part of a method."
        return [untuned, _selection(results)]
    sentences = [
        _sentence(joined(["For ", _names(view, methods), ","]), _budget(view, budget))
        for budget, methods in budgets.items()
    ]
    tuned = [name for methods in budgets.values() for name in methods]
    if len(budgets) > 1:
        sentences.append("These budgets differ, so the methods are not tuned on equal terms.")
    elif len(wording.names_of(view, tuned)) > 1:
        sentences.append("All tuned methods thus have the same budget.")
    sentences += _criteria(view, tuned)
    sentences.append("The best candidate is then fitted to the whole training set.")
    if len(tuned) < len(view.methods):
        sentences.append("No other method is tuned, beyond any search that is part of it.")
    return [*sentences, _selection(results)]


def _criteria(view: View, tuned: list[str]) -> list[str]:
    by_criterion = _grouped(view, lambda method: method.select_by)
    every_family = Counter({view.methods[name].family or name for name in tuned})
    sentences = []
    variant = "One variant of each tuned method"
    for criterion, methods in by_criterion.items():
        if len(by_criterion) == 1:
            opening = "The criterion is"
        elif Counter(view.methods[name].family for name in methods) == every_family:
            opening = f"{variant} chooses by"
            variant = "Another variant of each"
        else:
            opening = joined(["For ", _names(view, methods), ", the criterion is"])
        name = cited(view, CRITERION_NAMES[criterion], f"criterion:{criterion}")
        nature = ", which needs no known negatives"
        if view.methods[methods[0]].is_oracle:
            nature = ", which uses the true classes, and so is not available in practice"
        sentences.append(_sentence(opening, joined([name, nature])))
    return sentences


def _budget(view: View, budget: Budget) -> str:
    candidates = plural(budget.n_candidates, "candidate")
    if budget.is_random:
        search = cited(view, f"a random search of {candidates}", "search")
    else:
        search = f"a grid of {candidates}"
    if budget.validation is None:
        judge = f"by {budget.folds}-fold cross-validation within each training set"
    else:
        judge = f"on a held-out {100 * budget.validation:.10g}% of each training set"
    return joined([search, "is judged", judge], " ")


def _selection(results: Results) -> str:
    selection = results.analysis.selection
    if selection is None:
        return ""
    return (
        f"Separately, the best of {plural(len(selection.candidates), 'method')} is chosen by the "
        "true classes of one half of each held-out fold's scored rows, and reported on the other "
        "half; that choice is not available in practice."
    )


def _tests(results: Results) -> list[str]:
    view = results.view
    study = results.analysis.families[0]
    tested = [
        family
        for family in results.analysis.families
        if any(len(family.tested_on(metric)) > 1 for metric in family.metrics)
    ]
    sentences = [_on_failures(results)]
    if not tested:
        return [*sentences, "No test of significance is made."]
    test = cited(view, "the two-sided Wilcoxon signed-rank test", "test:wilcoxon")
    level = f"over its replicates, at level {results.analysis.alpha:g}"
    sentences.append(_sentence("Within a setting, methods are compared by", test, level))
    if study in tested:
        sentences.append(_sentence("We test", _pairs(view, study)))
    ways = {_pairs(view, family): family for family in tested if family != study}
    if ways:
        sentences.append("Comparisons of chosen methods or settings are each corrected separately.")
        sentences += [
            _sentence("In", "these," if len(ways) == 1 else "some,", "we test", way)
            for way in ways
            if study not in tested or way != _pairs(view, study)
        ]
    if study in tested and study.reference:
        sentences.append(_sentence("The tests leave out", _names(view, study.reference)))
    if any(any(family.told_the_answer.values()) for family in tested):
        sentences.append("A method that is given the true prior is not tested on its estimate.")
    if all(results.tests(family).empty for family in tested):
        sentences.append("No two methods have scores to compare, so none of these tests is made.")
    elif not any(results.tests(family)["decidable"].any() for family in tested):
        sentences.append("With so few replicates, none of these tests can reach that level.")
    if "test:friedman" in view.citations:
        friedman = cited(view, "Friedman's test", "test:friedman")
        nemenyi = cited(view, "Nemenyi's", "test:nemenyi")
        opening = "Across sources, the methods' ranks are compared by"
        sentences.append(_sentence(opening, friedman, "and, where that rejects, by", nemenyi))
        if all(results.ranks(family)["friedman_p"].isna().all() for family in tested):
            sentences.append("Too few sources can be ranked for these to decide.")
    if bolds_best(view, study):
        sentences.append("Where a table has the best mean in bold, no significance is implied.")
    return sentences


def _pairs(view: View, family: Family) -> str:
    pairs: str
    if family.against is not None:
        pairs = joined([view.method_label(family.against), "against each other method"], " ")
    elif family.pairs == "all":
        pairs = "every pair of methods"
    else:
        pairs = "the method with the best mean against each other one"
    name = f"the {wording.CORRECTIONS[family.correction]} correction"
    correction = cited(view, name, f"test:{family.correction}")
    return joined([pairs, ", with ", correction, " over all tests of a metric"])


def _on_failures(results: Results) -> str:
    summary = results.summary(results.analysis.families[0])
    n_failed = summary["n_failed"].sum()
    if n_failed == 0:
        return ""
    return (
        f"Of {summary['n_fits'].sum():,} fits, {n_failed:,} failed. A replicate with a failed fit "
        "has no score for that method, and each test uses only complete pairs."
    )

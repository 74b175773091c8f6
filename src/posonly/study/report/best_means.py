"""The rule `bold: best`: which means are bold where no test is asked, and how to say so."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isnan
from typing import NamedTuple

from posonly.study.report.table import NumberFormat
from posonly.study.report.view import View
from posonly.study.report.wording import join_sentences, listing
from posonly.study.statistics.plan import Family

NO_SIGNIFICANCE = "significance is not implied"
BEST_RANK = f"Bold: the best mean rank; {NO_SIGNIFICANCE}."
NO_RIVALS = "No two methods compete for the best mean, so nothing is bold."


class Mean(NamedTuple):
    value: float
    n_replicates: int


def bolds_best(view: View, family: Family) -> bool:
    return view.layout_of(family).tables.bold == "best"


def contenders(view: View, family: Family, metric: str) -> list[str]:
    """Return those that may be bold. One that sees true classes may not, even if it is tested."""
    return [name for name in view.pu_methods(family) if name in family.tested_on(metric)]


def never_bold(view: View, family: Family, methods: list[str], metrics: list[str]) -> str:
    others = [method for method in methods if method not in view.pu_methods(family)]
    references = [method for method in others if not view.methods[method].sees_true_classes]
    sentences = [listing(view, "Never bold", references)]
    if references != others:
        sentences.append("Methods that see the true classes are never bold.")
    for metric in metrics:
        left_out = {*others, *contenders(view, family, metric)}
        remark = f"Never bold by {view.metric_label(metric)}, having been told the answer"
        sentences.append(listing(view, remark, [m for m in methods if m not in left_out]))
    return join_sentences(*sentences)


@dataclass
class BestMeans:
    """Picks the bold entries of one table, and remembers what its caption must say of them."""

    view: View
    family: Family
    has_bold: bool = False
    has_passed_over: bool = False  # a mean over fewer replicates that would have been bold

    def among(self, means: Mapping[str, Mean], metric: str, show: NumberFormat) -> set[str]:
        """Return the methods whose mean is the best, or is printed as the best is.

        A mean over fewer replicates than another's may lack the hard ones, so it is not the best.
        """
        allowed = contenders(self.view, self.family, metric)
        rivals = {m: mean for m, mean in means.items() if m in allowed and not isnan(mean.value)}
        if len(rivals) < 2:
            return set()
        most = max(mean.n_replicates for mean in rivals.values())
        fullest = {m: mean.value for m, mean in rivals.items() if mean.n_replicates == most}
        best_of = max if self.view.metrics[metric].greater_is_better else min
        best = best_of(fullest.values())
        self.has_bold = True
        self.has_passed_over |= any(
            show(best_of(mean.value, best)) == show(mean.value)
            for method, mean in rivals.items()
            if method not in fullest
        )
        return {method for method, value in fullest.items() if show(value) == show(best)}

    def key(self, scope: str = "") -> str:
        """`scope` goes on from "the best mean"."""
        if not self.has_bold:
            return NO_RIVALS
        among = ", of those with the most replicates" if self.has_passed_over else ""
        return f"Bold: the best mean{scope}{among}; {NO_SIGNIFICANCE}."

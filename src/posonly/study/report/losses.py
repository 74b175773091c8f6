"""Where the method that a study holds against the others is behind: to whom, and by how much."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from posonly._utils.errors import plural
from posonly.study.config.cells import Coordinates
from posonly.study.report import design, wording
from posonly.study.report.results import Results
from posonly.study.report.table import NumberFormat, Table, TableEntry, number_format, unmarked
from posonly.study.report.table_captions import fitted_caption
from posonly.study.report.view import View
from posonly.study.statistics.plan import Family, cell_places
from posonly.study.statistics.tests import adjust, least_p, signed_rank_test

_CANNOT_TELL = "cannot tell"
_BEYOND_CHANCE = {"loss": "yes", "undecided": _CANNOT_TELL}  # by a test's outcome
_ONLY_SEEDS = (
    "These replicates differ only in folds and seeds. So a gap beyond chance would recur on the "
    "same rows, but perhaps not on others."
)


@dataclass(frozen=True)
class Losses:
    """By one metric."""

    metric: str  # its label
    sentences: list[str]
    over_sources: Table | None  # None if it would add nothing
    by_cell: Table | None  # None if it is behind nowhere


def losses(results: Results, family: Family) -> list[Losses]:
    """There are none to give unless the family names a method in `against`."""
    if family.against is None:
        return []
    found = []
    for metric in family.metrics:
        pairs = _pairs(results, family, metric)
        if not pairs.empty:
            found.append(_Contest(results, family, metric, pairs).losses())
    return found


def _pairs(results: Results, family: Family, metric: str) -> pd.DataFrame:
    """Return a row per tested cell and rival. `lead` is the rival's, whichever way is better."""
    analysis = results.analysis
    tests = results.tests(family, metric)
    means = results.by_cell_and_method(family, f"{metric}_mean", analysis.cells, family.tested)
    places = cell_places(tests, analysis.cells, analysis.axes)
    pairs = pd.DataFrame(
        {
            "cell": places,
            "source": [analysis.cells[place]["source"] for place in places],
            "case": [analysis.cells[place].get("case", "") for place in places],
            "rival": tests["method"].to_numpy(),
            "outcome": tests["outcome"].to_numpy(),
        }
    )
    pairs["own"] = [means.at[place, family.against] for place in places]
    pairs["theirs"] = [means.at[pair] for pair in zip(places, pairs["rival"], strict=True)]
    sign = -1 if metric in analysis.lower_is_better else 1
    return pairs.assign(lead=sign * (pairs["theirs"] - pairs["own"])).dropna()


@dataclass(frozen=True)
class _Contest:
    results: Results
    family: Family
    metric: str
    pairs: pd.DataFrame

    @property
    def view(self) -> View:
        return self.results.view

    @property
    def named(self) -> str:
        return self.view.method_label(str(self.family.against))

    @property
    def show(self) -> NumberFormat:
        metric = self.view.metrics[self.metric]
        return number_format(metric, self.results.style.decimals, self.pairs["own"])

    def losses(self) -> Losses:
        # A test goes by ranks, so it can find a loss where the means show none.
        is_behind = (self.pairs["lead"] > 0) | (self.pairs["outcome"] == "loss")
        behind = self.pairs[is_behind].sort_values("lead", ascending=False, kind="stable")
        label = self.view.metric_label(self.metric)
        if behind.empty:
            cells = plural(self.pairs["cell"].nunique(), "cell")
            sentence = f"In the {cells} compared, no method has a better mean than {self.named}."
            return Losses(label, [sentence], self._over_sources(), None)
        sentences = [self._of_rival(rows) for _, rows in behind.groupby("rival", sort=False)]
        if self._repeats_one_data_set() and (behind["outcome"] == "loss").any():
            sentences.append(_ONLY_SEEDS)
        return Losses(label, sentences, self._over_sources(), self._by_cell(behind))

    def _repeats_one_data_set(self) -> bool:
        cells = self.results.analysis.cells_of(self.family)
        is_drawn = any("n_labelled" in cell or "n_positives" in cell for cell in cells)
        is_given = all(cell.get("labelling") == "given" for cell in cells)
        return is_given and not is_drawn and self.view.protocol == "transductive"

    def _of_rival(self, behind: pd.DataFrame) -> str:
        worst = behind.iloc[0]
        cells = plural((self.pairs["rival"] == worst["rival"]).sum(), "cell")
        n_lost = (behind["outcome"] == "loss").sum()
        n_open = (behind["outcome"] == "undecided").sum()
        surely = f"beyond chance in {n_lost or 'none'}"
        if n_open == len(behind):
            surely = "with too few replicates to tell that from chance"
        elif n_open:
            surely += f", with too few replicates to tell in {n_open}"
        return (
            f"{self.named} is behind {self.view.method_label(worst['rival'])} in {len(behind):,} "
            f"of {cells}, {surely}. The widest gap is on {self._place(worst['cell'])}: "
            f"{self.show(worst['own'])} against {self.show(worst['theirs'])}."
        )

    def _place(self, place: int) -> str:
        cells = self.results.analysis.cells
        cell = cells[place]
        settings = [self.view.setting_label(axis, cell[axis]) for axis in _naming_axes(cell, cells)]
        return ", ".join(settings)

    def _by_cell(self, behind: pd.DataFrame) -> Table:
        rows = []
        for pair in behind.itertuples():
            texts = unmarked(self._place(pair.cell), self.view.method_label(pair.rival))
            numbers = unmarked(*map(self.show, (pair.own, pair.theirs, pair.lead)))
            verdict = _BEYOND_CHANCE.get(pair.outcome, "no")
            rows.append([*texts, *numbers, TableEntry(verdict, bold=pair.outcome == "loss")])
        caption = fitted_caption(
            f"Each cell in which {self.named} is behind by "
            f"{wording.quantities(self.view, [self.metric])}, the widest gap first.",
            "Each cell in which the method is behind.",
            key="Bold: the gap is significant.",
            notes=[
                "Chance is that of the replicates "
                f"({wording.test_used(self.results, self.family)}), and not of which rows a source "
                "happens to have."
            ],
        )
        header = ["Data", "Rival", self.named, "The rival", "Behind by", "Beyond chance?"]
        return Table("losses", "", caption.short, header, rows, 2, note=caption.note)

    def _over_sources(self) -> Table | None:
        """A source's cells share its rows, so it counts once, as in the ranks."""
        if self.pairs["source"].nunique() < 2:
            return None
        keys = ["case", "rival"]
        measures = ["own", "theirs", "lead"]
        by_source = self.pairs.groupby([*keys, "source"], sort=False)[measures].mean()
        contests = dict(list(by_source.groupby(level=keys, sort=False)))
        verdicts = self._verdicts([sources["lead"].to_numpy() for sources in contests.values()])
        has_cases = self.pairs["case"].ne("").any()
        if not has_cases and set(verdicts) == {_CANNOT_TELL}:
            return None
        rows = []
        for ((case, rival), sources), verdict in zip(contests.items(), verdicts, strict=True):
            own, theirs, lead = sources.mean()
            gap = f"{self.show(abs(lead))} {'behind' if lead > 0 else 'ahead'}"
            n_behind = f"{(sources['lead'] > 0).sum()} of {len(sources)}"
            texts = unmarked(case, self.view.method_label(rival), self.show(own), self.show(theirs))
            rows.append([*texts, TableEntry(gap, bold=lead > 0), *unmarked(n_behind, verdict)])
        header = ["Case", "Rival", self.named, "The rival", "Gap", "Behind on", "Beyond chance?"]
        caption = fitted_caption(
            f"Means over the sources of {wording.quantities(self.view, [self.metric])}.",
            "Means over the sources.",
            key="Bold: the rival has the better mean.",
            notes=[
                "Chance is that of the sources, each counted once "
                f"({wording.test_used(self.results, self.family)})."
            ],
        )
        first = 0 if has_cases else 1
        rows = [row[first:] for row in rows]
        return Table("gaps", "", caption.short, header[first:], rows, 2 - first, note=caption.note)

    def _verdicts(self, leads: list[np.ndarray]) -> list[str]:
        """Return "yes", "no", or "cannot tell" where even the least p-value would not do."""
        alpha, correction = self.results.analysis.alpha, self.family.correction
        p_values = np.array([signed_rank_test(lead, np.zeros_like(lead)).p_value for lead in leads])
        least = np.minimum([least_p(len(lead)) for lead in leads], p_values)
        conditions = [adjust(p_values, correction) <= alpha, adjust(least, correction) <= alpha]
        return np.select(conditions, ["yes", "no"], _CANNOT_TELL).tolist()


def _naming_axes(cell: Coordinates, cells: list[Coordinates]) -> list[str]:
    """The source, the case, and whatever else tells the cell from others."""
    always = [axis for axis in ("source", "case") if axis in cell]
    return list(dict.fromkeys([*always, *design.telling_axes(cell, cells)]))

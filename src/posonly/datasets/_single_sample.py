"""The single-sample scheme: one sample is drawn, and a rule labels some of its positives."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from posonly._utils import InputError
from posonly.datasets._sample import Sample
from posonly.datasets.labelling import Rule
from posonly.datasets.sources import Source, take_rows

if TYPE_CHECKING:
    from posonly._utils import Rows


@dataclass(frozen=True)
class Draw:
    positives: int
    negatives: int


@dataclass(frozen=True)
class SingleSample:
    rule: Rule
    share: float | None = None  # of the positives to label, unless the rule picks them all itself
    bias: float = 1.0  # the rule picks this part of those, and chance the rest
    draw: Draw | None = None  # None takes the whole source

    def sample(self, source: Source, rng: np.random.Generator) -> Sample:
        rows, positive = self._rows(source, rng)
        if self.share is None:
            shown = take_rows(self._read_by_rule(source), rows)
            labelled = (self.rule.weigh(shown, positive, rng) > 0) & positive
        else:
            labelled = np.zeros(len(rows), dtype=bool)
            n_labelled = round(self.share * np.count_nonzero(positive))
            n_by_rule = round(self.bias * n_labelled)
            ranked = self._ranked_positives(source, rows, positive, n_by_rule, rng)
            labelled[ranked[:n_by_rule]] = True
            labelled[rng.choice(ranked[n_by_rule:], n_labelled - n_by_rule, replace=False)] = True
        return Sample(rows, labelled, positive)

    def _ranked_positives(
        self,
        source: Source,
        rows: np.ndarray,
        positive: np.ndarray,
        n_picks: int,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Return their positions in `rows`, in the order in which the rule picks them."""
        candidates = rng.permutation(np.flatnonzero(positive))  # so that ties fall at random
        order = np.concatenate([candidates, np.flatnonzero(~positive)])
        shown = take_rows(self._read_by_rule(source), rows[order])
        weights = self.rule.weigh(shown, positive[order], rng)[: len(candidates)]
        if self.rule.picks == "by-chance":
            if np.count_nonzero(weights) < n_picks:
                raise InputError(
                    f"{self.rule.call} gives a chance to only {np.count_nonzero(weights)} of the "
                    f"{len(weights)} positives, too few for a `share` of {self.share}."
                )
            # Who wins a race of exponential clocks is a weighted draw without replacement.
            weights = weights / rng.exponential(size=len(weights))
        return candidates[np.argsort(-weights, kind="stable")]

    def _read_by_rule(self, source: Source) -> "Rows":
        columns = {"groups": source.groups, "given": source.given}
        column = columns.get(self.rule.reads, source.X)
        if column is None:
            raise InputError(f"the rule needs a source that has `{self.rule.reads}`.")
        return column

    def _rows(self, source: Source, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return the sample's rows and their true classes."""
        if self.draw is None:
            if source.likelihoods is not None:
                raise InputError("the source is a distribution, so labelling it needs `draw`.")
            return np.arange(len(source.classes())), source.classes()
        positives = _draw_class(source, True, self.draw.positives, rng)
        negatives = _draw_class(source, False, self.draw.negatives, rng)
        rows = np.concatenate([positives, negatives])
        return rows, np.arange(len(rows)) < len(positives)


def _draw_class(source: Source, positive: bool, count: int, rng: np.random.Generator) -> np.ndarray:
    if source.likelihoods is not None:
        chances = source.likelihoods[int(positive)]
        return rng.choice(len(chances), count, p=chances)
    pool = np.flatnonzero(source.classes() == positive)
    if count > len(pool):
        kind = "positives" if positive else "negatives"
        raise InputError(f"draw.{kind}: the most that the source has is {len(pool)}.")
    return rng.choice(pool, count, replace=False)

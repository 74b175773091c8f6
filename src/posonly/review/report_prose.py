"""The opening sentences of a review's report, and its paragraph on the method.

Every estimate in them is one of `status.summary`, rounded as the command prints it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from posonly._utils.errors import plural
from posonly.ranking.prose import INTERVALS_OF_CHECKS
from posonly.review import advice
from posonly.review.advice import Figure, Summary
from posonly.review.goals import COUNT, PRECISION, TOTAL
from posonly.review.settings import Settings
from posonly.review.state import State


class Nouns(NamedTuple):
    row: str
    positive: str  # an adjective
    positives: str


OF_ROWS = Nouns("row", "positive", "positives")
OF_PAPERS = Nouns("record", "relevant", "relevant records")


def _are(n: int) -> str:
    return f"{n:,} is" if n == 1 else f"{n:,} are"


def _with_interval(figure: Figure, predicate: str = "") -> str:
    if figure.is_wide:
        doubt = f"95% interval, too wide to act on; best guess {figure.value}"
        return f"between {figure.low} and {figure.high}{predicate} ({doubt})"
    return f"about {figure.value}{predicate} (95% interval {figure.low} to {figure.high})"


class Prose:
    """`found` is the summary of that state."""

    def __init__(self, found: Summary, state: State, settings: Settings, nouns: Nouns) -> None:
        self._found = found
        self._rows = found["rows"]
        self._figures = advice.figures(found)
        self._state = state
        self._settings = settings
        self._nouns = nouns
        self._target = f"{100 * found['wanted']['recall']:g}%"
        self._has_groups = state.table.group_names is not None
        self.rests_on_checks = bool(found["planned_checks"] and state.unread.any())

    def opening(self) -> list[str]:
        """Return three sentences, or four if there is a shortlist."""
        count = self._count() if COUNT in self._figures else self._no_count()
        shortlist = [self._precision()] if PRECISION in self._figures else []
        return [self._progress(), count, *shortlist, self._verdict()]

    def _progress(self) -> str:
        rows, (row, positive, _) = self._rows, self._nouns
        table = self._state.table
        n_others = int(self._state.unlabelled.sum())
        n_read = n_others - rows["candidate"]
        start = (
            f"Of {plural(rows['known'] + n_others, row)}, {_are(rows['known'])} known to be "
            f"{positive}"
        )
        if table.is_copy is not None and (n_copies := int((table.is_copy & table.present).sum())):
            start += f" (among them {plural(n_copies, 'duplicate')})"
        if n_others == 0:
            return f"{start}."
        if n_read == 0:
            return f"{start}, and none of the other {n_others:,} has been read yet."
        share = f"{n_read:,}" if rows["candidate"] else "all"
        unsure = f", and {rows['unsure']:,} left unsure" if rows["unsure"] else ""
        return (
            f"{start}; {share} of the other {n_others:,} {'has' if share == '1' else 'have'} been "
            f"read, with {rows['confirmed']:,} confirmed as {positive}{unsure}."
        )

    def _no_count(self) -> str:
        row, _, positives = self._nouns
        lack = f"count of the {positives}, since that takes planned checks of a random sample"
        are_finds = self._state.classes[self._state.read_in_turn] == 1
        if len(are_finds) == 0:
            return f"There is no {lack}."
        n_in_vain = len(are_finds) - 1 - int(np.flatnonzero(are_finds).max(initial=-1))
        lately = "the last one read was still a find"
        if n_in_vain:
            lately = f"the last {n_in_vain:,} brought no find"
        return f"The likeliest {row}s were read first, and {lately}; there is no {lack}."

    def _count(self) -> str:
        row, _, positives = self._nouns
        count, total = self._figures[COUNT], self._figures.get(TOTAL)
        basis = f"With every {row} read"
        included = ""
        if self._rows["candidate"]:
            drawn = "whole groups" if self._has_groups else f"{row}s"
            basis = f"Going by {count.rests_on} of {drawn} drawn at random"
            included = ", the confirmed included" if self._rows["confirmed"] else ""
        sentence = (
            f"{basis}, the number of {positives} outside the known ones is "
            f"{self._amount(count)}{included}"
        )
        if total:
            sentence += f", and their total of {self._found['amount']!r} is {self._amount(total)}"
        if n_uncounted := self._found["uncounted"]:
            sentence += (
                f"; that leaves out {plural(n_uncounted, f'new {row}')}, though the interval "
                "allows that all are positive"
            )
        return f"{sentence}."

    def _amount(self, figure: Figure) -> str:
        if self._rows["candidate"] + self._rows["unsure"] == 0:
            return figure.value
        return _with_interval(figure)

    def _precision(self) -> str:
        row, positive, _ = self._nouns
        figure = self._figures[PRECISION]
        shortlist = f"the shortlist of {plural(self._found['shortlist'], row)}"
        if not (self._state.shortlist & (self._state.unread | self._state.unsure)).any():
            return f"All of {shortlist} has been read, and {figure.value} of it is {positive}."
        share = _with_interval(figure, f" of it is {positive}")
        return f"Going by a random sample of {shortlist}, {share}."

    def _verdict(self) -> str:
        found, (row, _, positives) = self._found, self._nouns
        search = self._state.search
        n_left = search.n_unread + search.n_unsure
        if n_left == 0:
            return f"The search is complete, since no {row} is left unread or unsure."
        goal = f"{self._target} of all {positives}"
        if found["basis"] == "none":
            return (
                f"It is too early to stop the search, since nothing shows yet that {goal} are "
                "found."
            )
        if search.is_met_in_any_case(found["wanted"]["recall"]):
            return (
                f"The search can stop: with only {plural(n_left, row)} unread or unsure, at least "
                f"{goal} are found in any case."
            )
        if found["basis"] != found["recall"]["basis"]:  # the trend promises more, but is not needed
            return (
                f"The search can stop: planned checks show, with 95% confidence, that at least "
                f"{goal} are found."
            )
        recall = self._figures["recall"]
        if search.n_unread == 0:
            return (
                f"Every {row} has been read, but the unsure ones leave the share of the "
                f"{positives} that is found between {recall.low} and {recall.high}, so settle "
                f"them to be sure of {self._target}."
            )
        verdict = "The search can stop" if found["can_stop"] else "It is too early to stop"
        return (
            f"{verdict} at a target of {self._target} recall: between {recall.low} and "
            f"{recall.high} of all {positives} are found (95% interval; best guess {recall.value}),"
            f" a figure that rests on {recall.rests_on}."
        )

    def method(self) -> str:
        parts = (self._on_model(), self._on_finding(), self._on_checks(), self._on_recall())
        return " ".join(sentence for part in parts for sentence in part)

    def _on_model(self) -> Iterator[str]:
        row, positive, positives = self._nouns
        table, texts = self._state.table, self._settings.text_positions
        yield (
            f"A table of {plural(int(table.present.sum()), row)}, {self._rows['known']:,} of them "
            f"known to be {positive}, was reviewed with posonly {self._found['version']} (seed "
            f"{self._settings.seed})."
        )
        models = []
        if texts or sparse.issparse(table.X):
            models.append("a linear support vector machine on the words and topics of the texts")
        if not sparse.issparse(table.X) and table.X.shape[1] > len(texts):
            models.append(
                f"logistic regression on the {'other ' if texts else ''}columns and on Gaussian "
                f"kernels of them, with boosted trees once there are enough {positives}"
            )
        yield f"The {row}s were ranked by {', together with '.join(models)}."
        answers = ", and again as answers came in" if self._state.is_answered.any() else ""
        yield f"The model was fitted to the known {positives} and the unlabelled {row}s{answers}."
        if self._has_groups:
            group = self._settings.group
            alike = "of one group" if group is None else f"with the same {str(group)!r}"
            yield f"All {row}s {alike} were offered together, and count as one check."

    def _on_finding(self) -> Iterator[str]:
        state, (row, positive, _) = self._state, self._nouns
        n_read = len(state.read_in_turn)
        if n_read == 0:
            return
        n_finds = int((state.classes[state.read_in_turn] == 1).sum())
        yield (
            f"Reading from the top of the ranking settled {plural(n_read, row)}, and found "
            f"{n_finds:,} {positive}."
        )
        if n_probes := int(state.is_probe[state.read_in_turn].sum()):
            yield (
                f"Once the likeliest gave few more finds, {n_probes:,} of those were drawn at "
                f"random, in case a kind of {positive} {row} had been missed."
            )

    def _on_checks(self) -> Iterator[str]:
        state, row = self._state, self._nouns.row
        if self.rests_on_checks:
            yield from self._on_counting()
        elif self._rows["candidate"] == 0:
            yield f"Every {row} was read, so the figures rest on no sample."
        if PRECISION in self._figures:
            yield (
                f"The precision of a shortlist of {plural(self._found['shortlist'], row)} was "
                "estimated from a sample of it with equal chances. Its interval is of Clopper and "
                "Pearson's kind, for a finite list."
            )
        if self._figures and state.unsure.any():
            yield f"The intervals allow that each unsure {row} may be of either class."

    def _on_counting(self) -> Iterator[str]:
        state = self._state
        begun = state.begun(state.counting_rounds)
        by_amount = any(drawn.record.goal == TOTAL for drawn in begun)
        subject = "The count and the total rest" if TOTAL in self._figures else "The count rests"
        yield (
            f"{subject} on {self._figures[COUNT].rests_on} in {plural(len(begun), 'round')}, drawn "
            "by systematic sampling down the ranking, with recorded chances that follow the "
            f"model's forecast{' and, for a total, the size of the amount' * by_amount}."
        )
        is_corrected = not all(drawn.is_imported for drawn in begun)
        yield (
            "Each answer was weighted by the inverse of its chance (Horvitz and Thompson 1952)"
            f"{', with a ratio correction by the forecast' * is_corrected}."
        )
        if len(begun) > 1:
            yield "Rounds were averaged with weights that do not depend on their own answers."
        yield INTERVALS_OF_CHECKS

    def _on_recall(self) -> Iterator[str]:
        found, (row, _, positives) = self._found, self._nouns
        if not found["recall"] or self._rows["candidate"] == 0:
            return
        yield f"Recall is the share of all {positives} that is known or confirmed."
        if found["recall"]["basis"] == "assumed":
            yield (
                f"It was estimated by a Bayesian fit of the rate of finds against the depth of "
                f"reading, carried on to the unread {row}s. That assumes that the rate goes on "
                f"falling, and allows for some {positives} that rank far down."
            )
        else:
            yield f"Its estimate rests on {found['recall']['rests_on']}."
        outcome = "has been met" if found["can_stop"] else "has not been met"
        yield (
            f"The rule for stopping, that recall is at least {self._target} at the low end of a "
            f"95% interval, {outcome}."
        )

"""A model of scores that can be taken apart: a sum of tables over one cue or two."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

_FALSE_ALARMS = 0.01  # the chance that any cue which has no bearing on the scores gets a table
_SWEEPS = 8  # over all tables; later ones move credit from a cue to a better one that resembles it
_PAIRED_CUES = 16  # the strongest, of which every pair is tried; the cost is quadratic
_PAIRED_LEVELS = 6  # at most, of each cue in a pair, so that the cells stay well filled
_SHRINKAGE = 2  # a cell's mean counts this many further rows of no effect
_LEAST_GAIN = 0.0005  # of the variance; smaller tables slow every row and are never a main reason
_LEAST_PAIR_GAIN = 0.002  # higher, since pairs also pick up what bins leave of single cues


class Levels(NamedTuple):
    """One cue's reading of some rows."""

    codes: np.ndarray  # from 0
    n_codes: int  # that are possible
    ordered: bool  # then the last code means missing, and the others rise with the value


class Term(NamedTuple):
    cues: tuple[int, ...]
    groups: tuple[np.ndarray, ...]  # for each cue, what each of its codes adds to the cell's number
    effects: np.ndarray  # of each cell, against the average row


class _Table:
    """A term while it is fitted."""

    def __init__(
        self, cues: tuple[int, ...], groups: tuple[np.ndarray, ...], levels: Sequence[Levels]
    ) -> None:
        self._cues = cues
        self._groups = groups
        self._cells = _cells(groups, [levels[cue].codes for cue in cues])
        n_cells = sum(group.max() for group in groups) + 1
        self._sizes = np.bincount(self._cells, minlength=n_cells)
        self._effects = np.zeros(n_cells)
        self.gain = 0.0  # the mean square that it explains; 0 while it is left out

    def refit(self, residual: np.ndarray, chance: float) -> None:
        """Take from `residual` what the cells explain, if luck has less than that `chance`."""
        if self.gain:
            residual += self._effects[self._cells]
        sums = np.bincount(self._cells, residual, len(self._sizes))
        effects = sums / (self._sizes + _SHRINKAGE)
        effects -= np.average(effects, weights=self._sizes)
        gain = float(effects @ sums) / len(residual)
        least = _LEAST_GAIN if len(self._cues) == 1 else _LEAST_PAIR_GAIN
        if gain < least or not self._is_beyond_luck(residual, sums, chance):
            self.gain = 0.0
            return
        self.gain = gain
        self._effects = np.where(self._sizes > 0, effects, 0)
        residual -= self._effects[self._cells]

    def _is_beyond_luck(self, residual: np.ndarray, sums: np.ndarray, chance: float) -> bool:
        filled = self._sizes > 0
        sizes = self._sizes[filled]
        squares = np.bincount(self._cells, residual**2, len(filled))[filled]
        squared_sums = sums[filled] ** 2
        # A cell's own scatter counts where it is greater, so that a few odd rows prove nothing.
        variances = np.maximum(
            sizes * squares.sum() / len(residual), squares - squared_sums / sizes
        )
        return (squared_sums / variances).sum() > chdtri(len(sizes) - 1, chance)

    def term(self) -> Term:
        return Term(self._cues, self._groups, self._effects)


def fit_terms(
    levels: Sequence[Levels], target: np.ndarray, n_screened: int, last: Collection[int] = ()
) -> tuple[list[Term], float]:
    """Return the terms, and the share of the variance that they explain.

    `target` has mean 0 and variance 1. The cues were picked from `n_screened` by their likeness
    to it, so that is the number of chances that luck had. The cues in `last` get only the credit
    that no other can take.
    """
    chance = _FALSE_ALARMS / max(n_screened, 1)
    singles = [_Table((cue,), (np.arange(own.n_codes),), levels) for cue, own in enumerate(levels)]
    for table in singles:
        table.refit(target.copy(), chance)
    strongest_first = sorted(_by_gain(singles), key=lambda cue: cue in last)
    for table in singles:
        table.gain = 0.0

    residual = target.copy()
    tables = _backfit([singles[cue] for cue in strongest_first], residual, chance)
    pairs = _pairs(_by_gain(singles)[:_PAIRED_CUES], levels)
    tables = _backfit(tables + pairs, residual, min(chance, _FALSE_ALARMS / max(len(pairs), 1)))
    return [table.term() for table in tables], float(1 - residual.var())


def contributions(terms: Sequence[Term], codes: dict[int, np.ndarray]) -> np.ndarray:
    """Return what each cue adds to each row's score: (n_rows, n_cues), in the order of `codes`.

    The two cues of a pair share its effect equally.
    """
    totals = {cue: np.zeros(len(own), dtype=np.float32) for cue, own in codes.items()}
    for term in terms:
        cells = _cells(term.groups, [codes[cue] for cue in term.cues])
        share = (term.effects / len(term.cues)).astype(np.float32)[cells]
        for cue in term.cues:
            totals[cue] += share
    return np.column_stack(list(totals.values()))


def _cells(groups: Sequence[np.ndarray], codes: Sequence[np.ndarray]) -> np.ndarray:
    if len(groups) == 1:
        return codes[0]
    return groups[0][codes[0]] + groups[1][codes[1]]


def _by_gain(tables: Sequence[_Table]) -> list[int]:
    return sorted(range(len(tables)), key=lambda number: -tables[number].gain)


def _backfit(tables: list[_Table], residual: np.ndarray, chance: float) -> list[_Table]:
    """Fit each table in turn to what the others leave, and return those that stay."""
    for _ in range(_SWEEPS):
        for table in tables:
            table.refit(residual, chance)
    return [table for table in tables if table.gain]


def _pairs(cues: Sequence[int], levels: Sequence[Levels]) -> list[_Table]:
    groups = {cue: _coarse_groups(levels[cue]) for cue in cues}
    tables = []
    for first, second in combinations(cues, 2):
        stride = groups[second].max() + 1
        tables.append(_Table((first, second), (groups[first] * stride, groups[second]), levels))
    return tables


def _coarse_groups(levels: Levels) -> np.ndarray:
    """Return a group for each code: runs of about equal size, or the commonest and the rest."""
    if levels.n_codes <= _PAIRED_LEVELS:
        return np.arange(levels.n_codes)
    sizes = np.bincount(levels.codes, minlength=levels.n_codes)
    if not levels.ordered:
        places = np.argsort(np.argsort(-sizes, kind="stable"))
        return np.minimum(places, _PAIRED_LEVELS - 1)
    present = sizes[:-1]
    middles = (np.cumsum(present) - present / 2) / (present.sum() + 1)
    return np.append((middles * _PAIRED_LEVELS).astype(np.intp), _PAIRED_LEVELS)

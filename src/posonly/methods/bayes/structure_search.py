"""Networks in which a column has several parents: the search for a graph, EM, and scoring.

A graph is a matrix `arcs[child, parent]`. A family is a column and its parents. The score is
Cooper and Herskovits's: the log probability of the counts, when all tables are equally likely
beforehand. Indices in inner loops are unsigned, which spares numba's test for negative ones.

In a fitted network each column has a table, in which its own value varies fastest and its last
parent's slowest. The tables lie end to end, and together must have fewer than 2**16 cells. Ratios
are multiplied, which spares logarithms, and a float holds their product over a few dozen columns.
A set of so many columns also fits in the bits of one word.
"""

import math
from copy import copy
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from posonly._utils.jit import inlined, kernel, kernel_using, subkernel, with_twin
from posonly.methods.bayes import simd
from posonly.methods.bayes.counts import groups_of, pack
from posonly.methods.bayes.simd import add_complex
from posonly.preprocessing.columns import Coded

# Neighbouring columns are counted as one, in groups of up to so many joint values. Larger groups
# take fewer passes over the rows, but their tables take longer to unpack.
_MAX_GROUP_VALUES = 27  # four binary columns, three of three values, or two of five bins

_MAX_COLUMNS = 63  # a column's ancestors are the bits of one integer

_FAMILIES_AT_ONCE = 4  # in scoring; a row's odds are then read and written once for all of them

_N_CLASSES = 2
_TIE = 1e-6  # gains this close are equal, so that rounding never picks a move

_PRIOR_LIMITS = (0.01, 0.99)  # so that EM cannot give up a class altogether


class _Columns(NamedTuple):
    codes: np.ndarray  # (n_columns, n_rows)
    sizes: np.ndarray
    groups: np.ndarray  # the group of each column
    digits: np.ndarray  # [column, joint value of its group]: the column's own value
    group_starts: np.ndarray  # the groups' joint values are numbered on from one to the next
    joint_values: np.ndarray  # (n_groups, n_rows), in that numbering


class GraphSearch:
    """Finds graphs for one set of rows, under any division of their weights between the classes.

    The weights may sum to at most `total_weight`. No parent takes a family beyond `max_cells`
    joint values, and an arc must add more than `arc_cost` to the score.
    """

    def __init__(self, rows: Coded, total_weight: float, max_cells: int, arc_cost: float) -> None:
        if len(rows.sizes) > _MAX_COLUMNS:
            raise ValueError(f"The search for a graph takes at most {_MAX_COLUMNS} columns.")
        self._columns = _grouped(rows)
        self._max_cells = max_cells
        self._arc_cost = arc_cost
        most = int(total_weight) + rows.sizes.max()
        self._log_factorials = gammaln(np.arange(most + 2) + 1)

    @property
    def rows(self) -> Coded:
        return Coded(self._columns.codes, self._columns.sizes)

    def among(self, positions: np.ndarray) -> "GraphSearch":
        """Return the search for some of the rows."""
        narrowed = copy(self)
        narrowed._columns = self._columns._replace(
            codes=self._columns.codes.take(positions, axis=1),
            joint_values=self._columns.joint_values.take(positions, axis=1),
        )
        return narrowed

    def climb(self, arcs: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
        """Add, remove or reverse one arc at a time, the best first, until none helps.

        `positive` and `negative` hold each row's weight in that class.
        """
        # As one complex number, a row's two weights are added in one instruction.
        weights = np.empty(len(positive), complex)
        weights.real, weights.imag = positive, negative
        return _climb(
            arcs.copy(),
            self._columns,
            weights,
            self._log_factorials,
            self._max_cells,
            self._arc_cost,
        )


def _grouped(rows: Coded) -> _Columns:
    groups = groups_of(tuple(rows.sizes.tolist()), _MAX_GROUP_VALUES)
    group_of_column = np.arange(len(groups.sizes)).repeat(np.diff(groups.firsts))
    starts = np.append(0, np.cumsum(groups.sizes))
    joint_values = pack(rows.codes, groups) + starts[:-1, None].astype(np.uint16)
    digits = groups.digits.astype(np.int64)
    return _Columns(rows.codes, rows.sizes, group_of_column, digits, starts, joint_values)


def _family_cells(
    child: int, is_parent: np.ndarray, codes: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, int]:
    """Return each row's cell in the family's table, and the table's length."""
    members = np.append(child, np.flatnonzero(is_parent))
    lengths = np.cumprod(sizes[members])
    return lengths // sizes[members] @ codes[members], int(lengths[-1])


def _climb_in_numpy(
    arcs: np.ndarray,
    columns: _Columns,
    weights: np.ndarray,
    log_factorials: np.ndarray,
    max_cells: int,
    arc_cost: float,
) -> np.ndarray:
    sizes = columns.sizes
    codes = columns.codes.astype(np.intp)
    by_class = weights.real.copy(), weights.imag.copy()
    whole_numbers = np.arange(len(log_factorials), dtype=float)

    def log_factorial(counts: np.ndarray) -> float:
        return np.interp(counts, whole_numbers, log_factorials).sum()

    def score(size: int, cells: np.ndarray, n_cells: int) -> float:
        counts = np.array([np.bincount(cells, own, n_cells) for own in by_class]).reshape(-1, size)
        of_totals = log_factorial(counts.sum(axis=1) + size - 1)
        return len(counts) * log_factorials[size - 1] + log_factorial(counts) - of_totals

    def gains_of(child: int) -> np.ndarray:
        cells, n_cells = _family_cells(child, arcs[child], codes, sizes)
        scores = np.full(len(arcs), -np.inf)
        for other, size in enumerate(sizes):
            if arcs[child, other]:
                fewer = arcs[child] & (np.arange(len(arcs)) != other)
                family = _family_cells(child, fewer, codes, sizes)
                scores[other] = score(sizes[child], *family) + arc_cost
            elif other != child and n_cells * size <= max_cells:
                family = cells + n_cells * codes[other], n_cells * size
                scores[other] = score(sizes[child], *family) - arc_cost
        return scores - score(sizes[child], cells, n_cells)

    gains = np.array([gains_of(child) for child in range(len(arcs))])
    while True:
        child, parent, reverse = _best_move(arcs, gains)
        if child < 0:
            return arcs
        arcs[child, parent] = not arcs[child, parent]
        gains[child] = gains_of(child)
        if reverse:
            arcs[parent, child] = True
            gains[parent] = gains_of(parent)


@with_twin(_climb_in_numpy)
@kernel_using(simd)
def _climb(
    arcs: np.ndarray,
    columns: _Columns,
    weights: np.ndarray,
    log_factorials: np.ndarray,
    max_cells: int,
    arc_cost: float,
) -> np.ndarray:
    n_columns = len(arcs)
    gains = np.empty((n_columns, n_columns))  # from adding an arc, or removing it if it is there
    changed = np.ones(n_columns, np.bool_)
    while True:
        for child in range(n_columns):
            if changed[child]:
                gain = _gains(child, arcs[child], columns, weights, log_factorials, max_cells)
                for other in range(n_columns):
                    cost = -arc_cost if arcs[child, other] else arc_cost
                    gains[child, other] = gain[other] - cost
                changed[child] = False
        child, parent, reverse = _best_move(arcs, gains)
        if child < 0:
            return arcs
        arcs[child, parent] = not arcs[child, parent]
        changed[child] = True
        if reverse:
            arcs[parent, child] = True
            changed[parent] = True


@subkernel
def _best_move(arcs: np.ndarray, gains: np.ndarray) -> tuple[int, int, bool]:
    """Return an arc's child, or -1 for no move, its parent, and whether to reverse it."""
    ancestors = _ancestors(arcs)
    move = (-1, -1, False)
    best = 0.0
    for child in range(len(arcs)):
        for parent in range(len(arcs)):
            gain = gains[child, parent]
            if gain > best + _TIE and not (ancestors[parent] >> child) & 1:
                best = gain
                move = (child, parent, False)
            gain += gains[parent, child]
            if arcs[child, parent] and gain > best + _TIE:
                has_detour = False
                for other in range(len(arcs)):
                    has_detour |= arcs[child, other] and ((ancestors[other] >> parent) & 1) == 1
                if not has_detour:
                    best = gain
                    move = (child, parent, True)
    return move


@subkernel
def _ancestors(arcs: np.ndarray) -> np.ndarray:
    """For each column, a bit for each from which a path leads to it, by Warshall's algorithm."""
    reached = np.zeros(len(arcs), np.int64)
    for column in range(len(arcs)):
        for parent in range(len(arcs)):
            reached[column] |= arcs[column, parent] << parent
    for middle in range(len(arcs)):
        for column in range(len(arcs)):
            reached[column] |= reached[middle] * (reached[column] >> middle & 1)
    return reached


@subkernel
def _gains(
    child: int,
    is_parent: np.ndarray,
    columns: _Columns,
    weights: np.ndarray,
    log_factorials: np.ndarray,
    max_cells: int,
) -> np.ndarray:
    """Return the change in a family's score if each column joined it, or left it."""
    sizes = columns.sizes
    size = sizes[child]
    joint, n_cells = _count_beside_family(child, is_parent, columns, weights, max_cells)
    family = np.zeros(n_cells, np.complex128)
    for value in range(columns.group_starts[1]):  # any one group's values cover all rows
        _add(family, 0, joint, value * n_cells, n_cells)
    current = _score(family, size, log_factorials)

    gains = np.full(len(sizes), -np.inf)
    stride = size  # of the next parent, in the family's table
    for other in range(len(sizes)):
        if is_parent[other]:  # sum it out
            counts = np.zeros(n_cells // sizes[other], np.complex128)
            for block in range(n_cells // stride):
                _add(counts, block // sizes[other] * stride, family, block * stride, stride)
            stride *= sizes[other]
        elif other != child and n_cells * sizes[other] <= max_cells:  # sum out its neighbours
            counts = np.zeros(n_cells * sizes[other], np.complex128)
            first = columns.group_starts[columns.groups[other]]
            for value in range(first, columns.group_starts[columns.groups[other] + 1]):
                digit = columns.digits[other, value - first]
                _add(counts, digit * n_cells, joint, value * n_cells, n_cells)
        else:
            continue
        gains[other] = _score(counts, size, log_factorials) - current
    return gains


@subkernel
def _count_beside_family(
    child: int, is_parent: np.ndarray, columns: _Columns, weights: np.ndarray, max_cells: int
) -> tuple[np.ndarray, int]:
    """Return a table of the family's counts for each joint value of a group, and its length."""
    cells = np.empty(len(weights), np.uint16)
    n_cells = _locate(cells, 0, child, columns.codes, columns.sizes, is_parent)

    n_groups = 1  # enough for the family's own counts, which are all that a full family needs
    for other in range(len(is_parent)):
        if n_cells * columns.sizes[other] <= max_cells:
            n_groups = columns.groups[other] + 1

    joint_values = columns.joint_values
    joint = np.zeros(columns.group_starts[n_groups] * n_cells, np.complex128)
    places = np.empty(len(cells), np.uint32)
    for group in range(n_groups):
        for row in range(len(cells)):  # apart from the next loop, so that it is vectorised
            places[row] = joint_values[group, row] * np.uint32(n_cells) + cells[row]
        for row in range(len(cells)):
            add_complex(joint, places[row], weights, row)
    return joint, n_cells


@inlined
def _add(target: np.ndarray, first: int, source: np.ndarray, first_added: int, n: int) -> None:
    for cell in range(n):
        add_complex(target, first + cell, source, first_added + cell)


@inlined
def _score(counts: np.ndarray, size: int, log_factorials: np.ndarray) -> float:
    """`counts` has a run of the child's `size` values for each joint value of the parents."""
    score = 0.0
    for first in range(0, len(counts), size):
        total = 0j
        run = _N_CLASSES * log_factorials[size - 1]
        for cell in range(np.uint64(first), np.uint64(first + size)):
            total += counts[cell]
            run += _log_factorial(counts[cell].real, log_factorials)
            run += _log_factorial(counts[cell].imag, log_factorials)
        run -= _log_factorial(total.real + size - 1, log_factorials)
        run -= _log_factorial(total.imag + size - 1, log_factorials)
        score += run
    return score


@inlined
def _log_factorial(count: float, log_factorials: np.ndarray) -> float:
    """Linear between whole numbers."""
    whole = np.uint32(count)
    below = log_factorials[whole]
    return below + (count - whole) * (log_factorials[whole + np.uint32(1)] - below)


class Families(NamedTuple):
    """One fitted network."""

    arcs: np.ndarray
    ratios: np.ndarray  # of each cell's probability given the parents, positives over negatives
    prior: float

    def odds(self, rows: Coded) -> np.ndarray:
        """A family with an unseen value counts nothing."""
        return product_of_odds([self], rows, power=1)


def product_of_odds(networks: list[Families], rows: Coded, power: float) -> np.ndarray:
    """Multiply the networks' odds, each to that power."""
    has_unseen = rows.codes.max(axis=1, initial=0) == rows.sizes
    prior_odds = math.prod(network.prior / (1 - network.prior) for network in networks)
    odds = np.full(rows.shape[0], prior_odds**power)
    for arcs, ratios, _ in networks:
        # Copies, as a kernel would compile anew for arrays unpickled from a read-only memory map.
        factors = np.append(ratios**power, 1.0)
        _multiply_by_ratios(odds, rows.codes, rows.sizes, has_unseen, arcs.copy(), factors)
    return odds


def fit_families(
    arcs: np.ndarray,
    rows: Coded,
    known: np.ndarray,
    unlabelled: np.ndarray,
    posteriors: np.ndarray,
    n_steps: int,
) -> tuple[Families, np.ndarray]:
    """Run EM from each row's chance of being positive. Return the network and U's new chances.

    `known` and `unlabelled` hold each row's weight in P and in U.
    """
    posteriors = posteriors.copy()
    ratios, prior = _em(rows.codes, rows.sizes, arcs, known, unlabelled, posteriors, n_steps)
    return Families(arcs, ratios, prior), posteriors


def _em_in_numpy(
    codes: np.ndarray,
    sizes: np.ndarray,
    arcs: np.ndarray,
    known: np.ndarray,
    unlabelled: np.ndarray,
    posteriors: np.ndarray,
    n_steps: int,
) -> tuple[np.ndarray, float]:
    families = [_family_cells(child, own, codes, sizes) for child, own in enumerate(arcs)]

    def given_parents(child: int, weights: np.ndarray) -> np.ndarray:
        cells, n_cells = families[child]
        counts = 1 + np.bincount(cells, weights, n_cells).reshape(-1, sizes[child])
        return (counts / counts.sum(axis=1, keepdims=True)).ravel()

    for _ in range(n_steps):
        hidden = unlabelled * posteriors
        prior = _prior(hidden.sum(keepdims=True), unlabelled.sum(keepdims=True), 1)
        odds = np.full(len(hidden), prior / (1 - prior))
        ratios = []
        for child, (cells, _) in enumerate(families):
            positive = given_parents(child, known + hidden)
            ratios.append(positive / given_parents(child, unlabelled - hidden))
            odds *= ratios[-1][cells]
        np.copyto(posteriors, odds / (1 + odds), where=unlabelled > 0)
    return np.concatenate(ratios), prior


@with_twin(_em_in_numpy)
@kernel
def _em(
    codes: np.ndarray,
    sizes: np.ndarray,
    arcs: np.ndarray,
    known: np.ndarray,
    unlabelled: np.ndarray,
    posteriors: np.ndarray,
    n_steps: int,
) -> tuple[np.ndarray, float]:
    """Overwrites the `posteriors` of the rows that have weight in U."""
    n_columns, n_rows = codes.shape
    cells = np.empty((n_columns, n_rows), np.uint16)
    starts = np.zeros(n_columns + 1, np.int64)
    for child in range(n_columns):
        starts[child + 1] = _locate(cells[child], starts[child], child, codes, sizes, arcs[child])

    in_known = np.zeros(starts[-1])
    in_unlabelled = np.zeros(starts[-1])
    hidden = np.zeros(starts[-1])
    members = np.empty(n_rows, np.uint32)  # the rows of U, and their cells side by side
    member_cells = np.empty((n_rows, n_columns), np.uint16)
    n_members = 0
    for row in range(n_rows):
        if known[row] > 0:
            for child in range(n_columns):
                in_known[cells[child, row]] += known[row]
        if unlabelled[row] > 0:
            weight = unlabelled[row]
            share = weight * posteriors[row]
            for child in range(n_columns):
                cell = cells[child, row]
                in_unlabelled[cell] += weight
                hidden[cell] += share
                member_cells[n_members, child] = cell
            members[n_members] = row
            n_members += 1

    ratios = np.empty(starts[-1])
    prior = 0.0
    for step in range(n_steps):
        _refit(ratios, in_known, in_unlabelled, hidden, sizes, starts)
        prior = _prior(hidden, in_unlabelled, starts[1])
        for member in range(n_members):
            odds = prior / (1 - prior)
            for child in range(n_columns):
                odds *= ratios[member_cells[member, child]]
            posteriors[members[member]] = odds / (1 + odds)
        if step + 1 == n_steps:
            break
        for place in range(len(hidden)):
            hidden[place] = 0
        for member in range(n_members):
            share = unlabelled[members[member]] * posteriors[members[member]]
            for child in range(n_columns):
                hidden[member_cells[member, child]] += share
    return ratios, prior


@inlined
def _locate(
    cells: np.ndarray,
    start: int,
    child: int,
    codes: np.ndarray,
    sizes: np.ndarray,
    is_parent: np.ndarray,
) -> int:
    """Write each row's cell in the table that begins at `start`, and return where that ends."""
    own = codes[child]
    for row in range(len(cells)):
        cells[row] = np.uint16(start) + own[row]
    n_cells = sizes[child]
    for parent in range(len(sizes)):
        if is_parent[parent]:
            values = codes[parent]
            stride = np.uint16(n_cells)
            for row in range(len(cells)):
                cells[row] += values[row] * stride
            n_cells *= sizes[parent]
    return start + n_cells


@inlined
def _refit(
    ratios: np.ndarray,
    known: np.ndarray,
    unlabelled: np.ndarray,
    hidden: np.ndarray,
    sizes: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Write the ratios from the counts, after adding one row of each class to every cell."""
    for child in range(len(sizes)):
        for first in range(starts[child], starts[child + 1], sizes[child]):
            n_positive = 0.0
            n_negative = 0.0
            for cell in range(first, first + sizes[child]):
                positive = 1 + known[cell] + hidden[cell]
                negative = 1 + unlabelled[cell] - hidden[cell]
                ratios[cell] = positive / negative
                n_positive += positive
                n_negative += negative
            for cell in range(first, first + sizes[child]):
                ratios[cell] *= n_negative / n_positive


@inlined
def _prior(hidden: np.ndarray, unlabelled: np.ndarray, n_cells: int) -> float:
    """From the first table, of `n_cells`. Without any U, it is a half."""
    n_hidden = 0.0
    n_unlabelled = 0.0
    for cell in range(n_cells):
        n_hidden += hidden[cell]
        n_unlabelled += unlabelled[cell]
    if n_unlabelled == 0:
        return 0.5
    return min(max(n_hidden / n_unlabelled, _PRIOR_LIMITS[0]), _PRIOR_LIMITS[1])


def _multiply_by_ratios_in_numpy(
    odds: np.ndarray,
    codes: np.ndarray,
    sizes: np.ndarray,
    has_unseen: np.ndarray,
    arcs: np.ndarray,
    ratios: np.ndarray,
) -> None:
    is_unseen = codes == sizes[:, None]
    start = 0
    for child, is_parent in enumerate(arcs):
        cells, n_cells = _family_cells(child, is_parent, codes, sizes)
        is_skipped = is_unseen[child] | is_unseen[is_parent].any(axis=0)
        odds *= ratios[np.where(is_skipped, -1, start + cells)]
        start += n_cells


@with_twin(_multiply_by_ratios_in_numpy)
@kernel
def _multiply_by_ratios(
    odds: np.ndarray,
    codes: np.ndarray,
    sizes: np.ndarray,
    has_unseen: np.ndarray,
    arcs: np.ndarray,
    ratios: np.ndarray,
) -> None:
    """The last of the `ratios` is 1: for a family with an unseen value, and to fill a batch up."""
    n_columns, n_rows = codes.shape
    neutral = len(ratios) - 1
    cells = np.empty((_FAMILIES_AT_ONCE, n_rows), np.uint16)
    start = 0
    for first in range(0, n_columns, _FAMILIES_AT_ONCE):
        for child in range(first, first + _FAMILIES_AT_ONCE):
            own = cells[child - first]
            if child >= n_columns:
                for row in range(n_rows):
                    own[row] = neutral
                continue
            start = _locate(own, start, child, codes, sizes, arcs[child])
            for column in range(n_columns):
                if has_unseen[column] and (column == child or arcs[child, column]):
                    _put_where(own, neutral, codes[column], sizes[column])
        for row in range(n_rows):
            product = odds[row]
            for family in range(_FAMILIES_AT_ONCE):
                product *= ratios[cells[family, row]]
            odds[row] = product


@inlined
def _put_where(cells: np.ndarray, cell: int, values: np.ndarray, value: int) -> None:
    """`cells[values == value] = cell`."""
    for row in range(len(cells)):
        if values[row] == value:
            cells[row] = cell

"""Naive Bayes and TAN models, many at a time: from counts to tables, and from tables to scores.

Tables have shape (n_cells, n_models). With S samples, model m belongs to sample m % S.
Indices in inner loops are unsigned, which spares numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np

from posonly._utils.jit import inlined, kernel, kernel_using, with_twin
from posonly.folds import Folds, bounds_of
from posonly.methods.bayes import simd
from posonly.methods.bayes.counts import Counter, Layout
from posonly.methods.bayes.simd import (
    LANES,
    LOG_OF_TWO,
    Lanes,
    begin_log,
    finish_log,
    load,
    log,
    spread,
    store,
)
from posonly.preprocessing.columns import Coded

_TIE = 1e-12  # weights this close are equal, so that rounding never picks an edge
_NO_EDGE = -1.0  # below every weight, since mutual information is not negative

_ROWS_AT_ONCE = 2048  # their running sums stay in the fastest cache


class Networks(NamedTuple):
    """A model per prior and sample."""

    parents: np.ndarray  # (n_models, n_columns), -1 for none
    ratios: np.ndarray  # every table of log ratios, end to end; see `_log_ratios`
    offsets: np.ndarray  # (n_models, n_columns): where each table starts
    prior_log_odds: np.ndarray  # (n_models,)

    def log_odds(self, rows: Coded) -> np.ndarray:
        """Score rows with the only model."""
        return self.log_odds_by_sample(rows, np.array([0, rows.shape[0]]))[0]

    def log_odds_by_sample(self, rows: Coded, bounds: np.ndarray) -> np.ndarray:
        """Return (n_priors, n_rows); the rows between two bounds get that sample's models."""
        return _score_rows(rows.codes, rows.sizes, bounds, *map(_writeable, self))


def _writeable(array: np.ndarray) -> np.ndarray:
    """An array unpickled from a memory map is read-only, for which a kernel would compile anew."""
    return array if array.flags.writeable else array.copy()


def positive_networks(
    known: np.ndarray, unlabelled: np.ndarray, priors: np.ndarray, layout: Layout
) -> Networks:
    """Fit a model per prior and sample, from counts of shape (n_cells, n_samples)."""
    positive = laplace_tables(known, layout)
    negative = negative_tables(positive, unlabelled, priors, layout)
    return build_networks(positive, negative, priors, layout)


def network_of_all_rows(counter: Counter, labelled: np.ndarray, prior: float) -> Networks:
    known, unlabelled = counter.count_labels(labelled)
    return positive_networks(known, unlabelled, np.array([prior], dtype=float), counter.layout)


def out_of_fold_log_odds(rows: Coded, counter: Counter, folds: Folds, prior: float) -> np.ndarray:
    """Return the scores of PNB or PTAN, in the rows' own order."""
    known, unlabelled = counter.count_without_each(folds)
    networks = positive_networks(known, unlabelled, np.array([prior]), counter.layout)
    scores = np.empty(len(folds.order))
    scores[folds.order] = networks.log_odds_by_sample(rows.rows(folds.order), folds.bounds)[0]
    return scores


def build_networks(
    positive: np.ndarray, negative: np.ndarray, priors: np.ndarray, layout: Layout
) -> Networks:
    """Build a model per prior and sample, from the tables of both classes.

    `positive` has a column per sample and `negative` one per model.
    """
    n_samples = positive.shape[1]
    model_priors = priors.repeat(n_samples)
    if len(layout.pairs) > 0:
        parents = spanning_trees(_edge_weights(positive, negative, priors, layout), layout)
    else:
        parents = np.full((len(model_priors), len(layout.sizes)), -1, dtype=np.int64)
    ratios, offsets = _log_ratios(positive, negative, parents, layout)
    prior_log_odds = np.log(model_priors / (1 - model_priors))
    return Networks(parents, ratios, offsets, prior_log_odds)


def _edge_weights(
    positive: np.ndarray, negative: np.ndarray, priors: np.ndarray, layout: Layout
) -> np.ndarray:
    """Return (n_pairs, n_models): the two classes' mutual information, weighed by the prior."""
    n_pairs = len(layout.pairs)
    both = mutual_information(np.concatenate([positive, negative], axis=1), layout)
    by_prior = both.reshape(n_pairs, 1 + len(priors), positive.shape[1])
    share = priors[:, None]
    return (share * by_prior[:, :1] + (1 - share) * by_prior[:, 1:]).reshape(n_pairs, -1)


@with_twin()
@kernel
def totals(counts: np.ndarray, layout: Layout) -> np.ndarray:
    """Return each sample's number of rows, or total weight."""
    sums = np.zeros(counts.shape[1])
    for cell in range(layout.starts[1]):  # those of the first column
        for sample in range(len(sums)):
            sums[sample] += counts[cell, sample]
    return sums


def _laplace_tables_in_numpy(counts: np.ndarray, layout: Layout) -> np.ndarray:
    return (1 + counts) / (layout.block_size[:, None] + totals(counts, layout))


@with_twin(_laplace_tables_in_numpy)
@kernel
def laplace_tables(counts: np.ndarray, layout: Layout) -> np.ndarray:
    """Return the probabilities after adding one row to every cell."""
    n_rows = totals(counts, layout)
    tables = np.empty(counts.shape)
    for cell in range(len(counts)):
        for sample in range(len(n_rows)):
            smoothed_total = layout.block_size[cell] + n_rows[sample]
            tables[cell, sample] = (1 + counts[cell, sample]) / smoothed_total
    return tables


@kernel
def negative_tables(
    positive: np.ndarray, unlabelled: np.ndarray, priors: np.ndarray, layout: Layout
) -> np.ndarray:
    """Subtract the expected positives from U's counts, clip, rescale and smooth.

    `positive` holds probabilities and `unlabelled` counts, both (n_cells, n_samples).
    """
    starts = layout.starts
    n_cells, n_samples = positive.shape
    n_unlabelled = totals(unlabelled, layout)
    tables = np.empty((n_cells, len(priors) * n_samples))
    for model in range(tables.shape[1]):
        sample = model % n_samples
        n_hidden = priors[model // n_samples] * n_unlabelled[sample]
        n_negative = n_unlabelled[sample] - n_hidden
        for block in range(len(starts) - 1):
            remaining = 0.0  # the block's counts after the subtraction
            for cell in range(starts[block], starts[block + 1]):
                count = max(unlabelled[cell, sample] - n_hidden * positive[cell, sample], 0.0)
                tables[cell, model] = count
                remaining += count
            floor = 1 / (starts[block + 1] - starts[block] + n_negative)  # for an empty cell
            scale = n_negative / remaining * floor  # the probability that each count adds
            for cell in range(starts[block], starts[block + 1]):
                tables[cell, model] = floor + tables[cell, model] * scale
    return tables


def _joint_tables(tables: np.ndarray, layout: Layout, first: int, second: int) -> np.ndarray:
    """Return (values of `first`, values of `second`, n_models)."""
    block = len(layout.sizes) + layout.pair_index[first, second]
    shape = *layout.sizes[sorted([first, second])], -1
    joint = tables[layout.starts[block] : layout.starts[block + 1]].reshape(shape)
    return joint if first < second else joint.swapaxes(0, 1)


def _mutual_information_in_numpy(tables: np.ndarray, layout: Layout) -> np.ndarray:
    information = np.empty((len(layout.pairs), tables.shape[1]))
    for pair, (lower, higher) in enumerate(layout.pairs):
        joint = _joint_tables(tables, layout, lower, higher)
        independent = joint.sum(axis=1, keepdims=True) * joint.sum(axis=0)
        information[pair] = (joint * np.log(joint / independent)).sum(axis=(0, 1))
    return information


@with_twin(_mutual_information_in_numpy)
@kernel_using(simd)
def mutual_information(tables: np.ndarray, layout: Layout) -> np.ndarray:
    """From probabilities of shape (n_cells, n_models), return (n_pairs, n_models)."""
    n_models = tables.shape[1]
    information = np.empty((len(layout.pairs), n_models))
    table = np.empty((layout.largest_block, LANES))
    scratch = np.empty((2 * layout.largest_block, LANES))
    for pair in range(len(layout.pairs)):
        height = layout.sizes[layout.pairs[pair, 0]]
        width = layout.sizes[layout.pairs[pair, 1]]
        start = layout.starts[len(layout.sizes) + pair]
        for first in range(0, n_models, LANES):
            n_lanes = min(LANES, n_models - first)
            for cell in range(height * width):
                store(table, cell, spread(1.0))  # for the lanes that no model takes
                for lane in range(n_lanes):
                    table[cell, lane] = tables[start + cell, first + lane]
            store(scratch, 0, pair_information(table, height, width, scratch))
            for lane in range(n_lanes):
                information[pair, first + lane] = scratch[0, lane]
    return information


@inlined
def pair_information(table: np.ndarray, height: int, width: int, scratch: np.ndarray) -> Lanes:
    """From lanes for each cell of a row-major joint table. `scratch` is twice as long."""
    n_cells = height * width
    for column in range(width):
        column_sum = spread(0.0)
        for row in range(height):
            column_sum += load(table, row * width + column)
        store(scratch, n_cells + column, column_sum)

    # Two short loops over the cells, in each of which the processor can work on several at once.
    in_bits = spread(0.0)
    for row in range(height):
        row_sum = spread(0.0)
        for column in range(width):
            row_sum += load(table, row * width + column)
        for column in range(width):
            cell = row * width + column
            independent = row_sum * load(scratch, n_cells + column)
            exponent, z = begin_log(load(table, cell), independent)
            in_bits += load(table, cell) * exponent
            store(scratch, cell, z)
    information = in_bits * LOG_OF_TWO
    for cell in range(n_cells):
        information += load(table, cell) * finish_log(load(scratch, cell))
    return information


@with_twin()
@kernel
def spanning_trees(weights: np.ndarray, layout: Layout) -> np.ndarray:
    """Return each column's parent in Prim's maximum spanning tree from column 0, for each model.

    `weights` has shape (n_pairs, n_models). Ties go to the lower column. A column that no edge
    reaches starts another tree.
    """
    n_columns = len(layout.sizes)
    n_models = weights.shape[1]
    parents = np.empty((n_models, n_columns), np.int64)
    best_edge = np.empty(n_columns)  # from the tree to each column
    # The columns not yet in the tree, in order. Unsigned, to spare numba's test for negative ones.
    outside = np.empty(n_columns, np.uint32)
    for model in range(n_models):
        for column in range(n_columns):
            parents[model, column] = -1
            best_edge[column] = _NO_EDGE
            outside[column] = column
        newest = np.uint32(0)
        for n_outside in range(n_columns - 1, 0, -1):
            heaviest = -np.inf
            chosen = newest
            for place in range(n_outside):
                column = outside[place]
                if column >= newest:  # close the gap that it leaves
                    column = outside[place + 1]
                outside[place] = column
                pair = layout.pair_index[newest, column]
                if pair >= 0:
                    weight = weights[np.uint64(pair), model]
                    lead = weight - best_edge[column]
                    if lead >= -_TIE and (lead > _TIE or newest < parents[model, column]):
                        best_edge[column] = weight
                        parents[model, column] = newest
                if best_edge[column] > heaviest + _TIE:
                    heaviest = best_edge[column]
                    chosen = column
            newest = chosen
    return parents


def _log_ratios_in_numpy(
    positive: np.ndarray, negative: np.ndarray, parents: np.ndarray, layout: Layout
) -> tuple[np.ndarray, np.ndarray]:
    def given_parent(tables: np.ndarray, model: int, column: int, parent: int) -> np.ndarray:
        marginal = tables[layout.starts[column] : layout.starts[column + 1], model]
        if parent < 0:
            return marginal[None]
        joint = _joint_tables(tables, layout, parent, column)[..., model]
        return np.vstack([joint / joint.sum(axis=1, keepdims=True), marginal])

    ratios = []
    for (column, model), parent in np.ndenumerate(parents.T):
        above = given_parent(positive, model % positive.shape[1], column, parent)
        below = given_parent(negative, model, column, parent)
        ratios.append(np.column_stack([np.log(above / below), np.zeros(len(above))]).ravel())
    offsets = bounds_of(ratios)[:-1].reshape(parents.T.shape).T
    return np.concatenate(ratios), offsets.copy()


@with_twin(_log_ratios_in_numpy)
@kernel_using(simd)
def _log_ratios(
    positive: np.ndarray, negative: np.ndarray, parents: np.ndarray, layout: Layout
) -> tuple[np.ndarray, np.ndarray]:
    """Return log P(value | parent) of positives over negatives, and where each table starts.

    A table has a row per parent value and a column per own value. Its last column, for an
    unseen value, is 0. Its last row, for an unseen parent or none, holds the marginal ratio.
    """
    n_models, n_columns = parents.shape
    offsets = np.empty((n_models, n_columns), np.int64)
    n_cells = 0
    for column in range(n_columns):
        for model in range(n_models):
            offsets[model, column] = n_cells
            parent = parents[model, column]
            height = layout.sizes[parent] + 1 if parent >= 0 else 1
            n_cells += height * (layout.sizes[column] + 1)

    ratios = np.empty(n_cells)
    for column in range(n_columns):
        size = layout.sizes[column]
        own_block = layout.starts[column]
        for model in range(n_models):
            sample = model % positive.shape[1]
            parent = parents[model, column]
            row_start = offsets[model, column]
            if parent >= 0:
                pair_block = layout.starts[n_columns + layout.pair_index[column, parent]]
                parent_size = layout.sizes[parent]
                # A pair's block has a row for each value of its lower column.
                step = parent_size if column < parent else 1
                parent_step = 1 if column < parent else size
                for parent_value in range(parent_size):
                    first = pair_block + parent_value * parent_step
                    positive_sum = 0.0
                    negative_sum = 0.0
                    for value in range(size):
                        positive_sum += positive[first + value * step, sample]
                        negative_sum += negative[first + value * step, model]
                    for value in range(size):
                        above = positive[first + value * step, sample] * negative_sum
                        below = negative[first + value * step, model] * positive_sum
                        ratios[row_start + value] = log(above / below)
                    ratios[row_start + size] = 0.0
                    row_start += size + 1
            for value in range(size):
                ratio = positive[own_block + value, sample] / negative[own_block + value, model]
                ratios[row_start + value] = log(ratio)
            ratios[row_start + size] = 0.0
    return ratios, offsets


class _Table(NamedTuple):
    """One column's log ratios. A row's cell is its parent's value * `stride` + its own."""

    column: int
    parent: int  # without one, any column will do, since the stride is 0
    stride: np.uint16
    start: np.uint64
    length: int


def _score_rows_in_numpy(
    codes: np.ndarray,
    sizes: np.ndarray,
    bounds: np.ndarray,
    parents: np.ndarray,
    ratios: np.ndarray,
    offsets: np.ndarray,
    prior_log_odds: np.ndarray,
) -> np.ndarray:
    n_samples = len(bounds) - 1
    scores = np.empty((len(parents) // n_samples, codes.shape[1]))
    for model, own_parents in enumerate(parents):
        prior, sample = divmod(model, n_samples)
        rows = slice(bounds[sample], bounds[sample + 1])
        strides = np.where(own_parents < 0, 0, sizes + 1)[:, None]
        cells = offsets[model, :, None] + codes[own_parents, rows] * strides + codes[:, rows]
        scores[prior, rows] = prior_log_odds[model] + ratios[cells].sum(axis=0)
    return scores


@with_twin(_score_rows_in_numpy)
@kernel
def _score_rows(
    codes: np.ndarray,
    sizes: np.ndarray,
    bounds: np.ndarray,
    parents: np.ndarray,
    ratios: np.ndarray,
    offsets: np.ndarray,
    prior_log_odds: np.ndarray,
) -> np.ndarray:
    """Return (n_priors, n_rows) log odds."""
    n_samples = len(bounds) - 1
    n_columns = len(sizes)
    scores = np.empty((len(parents) // n_samples, codes.shape[1]))
    sums = np.empty(_ROWS_AT_ONCE)
    cells = np.empty(_ROWS_AT_ONCE, np.uint16)
    for model in range(len(parents)):
        sample = model % n_samples
        out = scores[model // n_samples]
        for first in range(bounds[sample], bounds[sample + 1], _ROWS_AT_ONCE):
            stop = min(first + _ROWS_AT_ONCE, bounds[sample + 1])
            rows = range(np.uint64(first), np.uint64(stop))
            for row in rows:
                out[row] = prior_log_odds[model]
            for column in range(0, n_columns, 2):
                a = _table(column, parents[model, column], offsets[model, column], sizes)
                if column + 1 == n_columns:
                    for row in rows:
                        out[row] += ratios[a.start + _cell(a, codes, row)]
                    continue
                b = _table(
                    column + 1, parents[model, column + 1], offsets[model, column + 1], sizes
                )
                if a.length * b.length <= stop - first:
                    _add_from_sums(out, rows, a, b, codes, ratios, sums, cells)
                    continue
                for row in rows:
                    of_a = ratios[a.start + _cell(a, codes, row)]
                    of_b = ratios[b.start + _cell(b, codes, row)]
                    out[row] += of_a + of_b
    return scores


@inlined
def _table(column: int, parent: int, start: int, sizes: np.ndarray) -> _Table:
    width = sizes[column] + 1
    if parent < 0:
        return _Table(column, column, np.uint16(0), np.uint64(start), width)
    return _Table(column, parent, np.uint16(width), np.uint64(start), width * (sizes[parent] + 1))


@inlined
def _cell(table: _Table, codes: np.ndarray, row: int) -> np.uint64:
    return codes[table.parent, row] * table.stride + codes[table.column, row]


@inlined
def _short_cell(table: _Table, codes: np.ndarray, row: int) -> np.uint16:
    """In a small table. A vector holds four times as many numbers of this width."""
    return np.uint16(_cell(table, codes, row))


@inlined
def _add_from_sums(
    out: np.ndarray,
    rows: range,
    a: _Table,
    b: _Table,
    codes: np.ndarray,
    ratios: np.ndarray,
    sums: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Two small tables become one of all their sums. `sums` and `cells` are scratch."""
    width = np.uint64(b.length)
    for cell_a in range(np.uint64(a.length)):
        for cell_b in range(width):
            sums[cell_a * width + cell_b] = ratios[a.start + cell_a] + ratios[b.start + cell_b]
    for place in range(rows.stop - rows.start):  # apart from the next loop, to be vectorised
        row = rows.start + place
        cells[place] = _short_cell(a, codes, row) * np.uint16(width) + _short_cell(b, codes, row)
    for place in range(rows.stop - rows.start):
        out[rows.start + place] += sums[cells[place]]


class Pooled:
    """Each `Networks` counts as the mean of its models, times its weight."""

    def __init__(self, members: list[tuple[Networks, float]], sizes: np.ndarray) -> None:
        keys = [_edge_keys(networks.parents) for networks, _ in members]
        distinct = np.unique(np.concatenate(keys))
        columns, parents = _edges_of(distinct, len(sizes))
        has_parent = parents >= 0
        # A table has a row per parent value and a column per own value, and one more for unseen.
        widths = sizes[columns] + 1
        heights = np.where(has_parent, sizes[parents] + 1, 1)
        lengths = widths * heights
        starts = np.cumsum(lengths) - lengths

        self._tables = np.zeros(lengths.sum())
        self._constant = 0.0
        for (networks, weight), own_keys in zip(members, keys, strict=True):
            n_models = len(networks.parents)
            weighted = networks.ratios * (weight / n_models)
            edges = np.searchsorted(distinct, own_keys.ravel())
            offsets = networks.offsets.ravel()
            _add_tables(self._tables, starts[edges], weighted, offsets, lengths[edges])
            self._constant += weight * networks.prior_log_odds.mean()

        # Without a parent, column 0 stands in, and a stride of 0 makes its value irrelevant.
        strides = np.where(has_parent, widths, 0)
        self._edges = np.column_stack([columns, np.maximum(parents, 0), strides, starts])

    def score(self, rows: Coded) -> np.ndarray:
        edges = self._edges.astype(np.uint64)
        return self._constant + _sum_tables(rows.codes, edges, _writeable(self._tables))


def _edge_keys(parents: np.ndarray) -> np.ndarray:
    """Number each pair of a column and its parent, which may be -1."""
    n_columns = parents.shape[1]
    return np.arange(n_columns) * (n_columns + 1) + parents + 1


def _edges_of(keys: np.ndarray, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    columns, rest = np.divmod(keys, n_columns + 1)
    return columns, rest - 1


@with_twin()
@kernel
def _add_tables(
    target: np.ndarray,
    target_starts: np.ndarray,
    source: np.ndarray,
    source_starts: np.ndarray,
    lengths: np.ndarray,
) -> None:
    for table in range(len(lengths)):
        for cell in range(lengths[table]):
            target[target_starts[table] + cell] += source[source_starts[table] + cell]


def _sum_tables_in_numpy(codes: np.ndarray, edges: np.ndarray, tables: np.ndarray) -> np.ndarray:
    scores = np.zeros(codes.shape[1])
    for column, parent, stride, start in edges.astype(np.intp):
        scores += tables[start + codes[parent] * stride + codes[column]]
    return scores


@with_twin(_sum_tables_in_numpy)
@kernel
def _sum_tables(codes: np.ndarray, edges: np.ndarray, tables: np.ndarray) -> np.ndarray:
    scores = np.zeros(codes.shape[1])
    cells = np.empty(len(scores), np.uint16)  # enough, as a test of the limits on columns shows
    for first in range(0, len(scores), _ROWS_AT_ONCE):
        stop = min(first + _ROWS_AT_ONCE, len(scores))
        for edge in range(len(edges)):
            column, parent, stride, start = edges[edge]
            rows = range(np.uint64(first), np.uint64(stop))
            for row in rows:  # apart from the next loop, so that it is vectorised
                cells[row] = codes[parent, row] * np.uint16(stride) + codes[column, row]
            for row in rows:
                scores[row] += tables[start + cells[row]]
    return scores

"""The wrapper's candidate models, with a lane for each of eight priors. Only predictions are kept.

A table is worked out where it is needed, which is quicker than fetching it from memory.

A sample's eight trees share most edges. So each distinct edge gets one table of log ratios, which
is 0 in the lanes that lack the edge, and one look-up serves them all.
"""

from typing import NamedTuple

import numpy as np

from posonly._utils.jit import inlined, kernel_using
from posonly.methods.bayes import networks, simd
from posonly.methods.bayes.counts import Layout
from posonly.methods.bayes.networks import pair_information
from posonly.methods.bayes.simd import LANES, Lanes, load, log, spread, store, where_positive
from posonly.preprocessing.columns import Coded

_ROWS_AT_ONCE = 128  # their cells stay in the fastest cache

# The fields of an edge. Its table has a row for each value of the parent.
_N_FIELDS = 3
_COLUMN = 0
_PARENT = 1  # or -1
_START = 2  # of its table


class _Evidence(NamedTuple):
    positive: np.ndarray  # (n_cells, n_samples) probabilities
    unlabelled: np.ndarray  # (n_cells,) counts
    n_unlabelled: float


class Candidates:
    """The models of several samples of P against one U, at any priors.

    `known` has the counts of each sample, (n_cells, n_samples), and `unlabelled` those of U.
    """

    def __init__(self, known: np.ndarray, unlabelled: np.ndarray, layout: Layout) -> None:
        positive = networks.laplace_tables(known, layout)
        self._layout = layout
        self._n_samples = known.shape[1]
        n_unlabelled = networks.totals(unlabelled, layout).item()
        self._evidence = _Evidence(positive, unlabelled.ravel(), n_unlabelled)
        self._has_trees = len(layout.pairs) > 0
        if self._has_trees:
            self._positive_information = networks.mutual_information(positive, layout)
        self._no_parents = np.full((self._n_samples * LANES, len(layout.sizes)), -1, np.int64)

    def weight_predicted(
        self, priors: list[float], rows: Coded, weights: np.ndarray, bounds: np.ndarray
    ) -> list[np.ndarray]:
        """Return, for each prior, the weight that each sample's model predicts to be positive.

        The rows between two bounds get that sample's models. None may have an unseen value.
        """
        n_priors = len(priors)
        padded = priors + priors[-1:] * (-n_priors % LANES)
        predicted: list[np.ndarray] = []
        for lanes in np.array(padded).reshape(-1, 1, LANES):
            parents = self._trees(lanes) if self._has_trees else self._no_parents
            by_sample = _weight_predicted(
                self._evidence, lanes, parents, self._layout, rows.codes, weights, bounds
            )
            predicted.extend(by_sample.T)
        return predicted[:n_priors]

    def _trees(self, priors: np.ndarray) -> np.ndarray:
        weights = _edge_weights(self._evidence, self._positive_information, priors, self._layout)
        return networks.spanning_trees(weights.reshape(-1, self._n_samples * LANES), self._layout)


@inlined
def _write_negative_table(
    out: np.ndarray, evidence: _Evidence, sample: int, prior: Lanes, start: int, size: int
) -> None:
    """As `negative_tables`, for one sample's block of `size` cells at `start`."""
    n_hidden = prior * evidence.n_unlabelled
    n_negative = evidence.n_unlabelled - n_hidden
    remaining = spread(0.0)
    for cell in range(size):
        at = np.uint64(start + cell)  # spares numba's test for a negative index
        count = evidence.unlabelled[at] - n_hidden * evidence.positive[at, sample]
        count = where_positive(count, count)
        store(out, cell, count)
        remaining += count
    floor = 1.0 / (float(size) + n_negative)
    scale = n_negative / remaining * floor
    for cell in range(size):
        store(out, cell, floor + load(out, cell) * scale)


@kernel_using(networks, simd)
def _edge_weights(
    evidence: _Evidence, positive_information: np.ndarray, priors: np.ndarray, layout: Layout
) -> np.ndarray:
    """Return both classes' mutual information, weighed by the prior, by pair and then sample."""
    n_pairs, n_samples = positive_information.shape
    weights = np.empty((n_pairs * n_samples, LANES))
    table = np.empty((layout.largest_block, LANES))
    scratch = np.empty((2 * layout.largest_block, LANES))
    prior = load(priors, 0)
    for pair in range(n_pairs):
        height = layout.sizes[layout.pairs[pair, 0]]
        width = layout.sizes[layout.pairs[pair, 1]]
        start = layout.starts[len(layout.sizes) + pair]
        for sample in range(n_samples):
            _write_negative_table(table, evidence, sample, prior, start, height * width)
            of_negatives = (1.0 - prior) * pair_information(table, height, width, scratch)
            of_positives = prior * positive_information[pair, sample]
            store(weights, pair * n_samples + sample, of_positives + of_negatives)
    return weights


@kernel_using(simd)
def _weight_predicted(
    evidence: _Evidence,
    priors: np.ndarray,
    parents: np.ndarray,
    layout: Layout,
    codes: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
) -> np.ndarray:
    """Return lanes for each sample. `parents` has shape (n_samples * LANES, n_columns)."""
    n_samples = len(bounds) - 1
    most_edges = LANES * len(layout.sizes)
    edges = np.empty((most_edges, _N_FIELDS), np.int64)
    has_edge = np.empty((most_edges, LANES))
    cells = np.empty((most_edges, _ROWS_AT_ONCE), np.uint32)
    negative = np.empty((layout.largest_block, LANES))
    predicted = np.empty((n_samples, LANES))
    prior = load(priors, 0)
    prior_log_odds = log(prior / (1.0 - prior))
    for sample in range(n_samples):
        n_edges, n_cells = _list_edges(edges, has_edge, parents, sample, layout.sizes)
        ratios = np.empty((n_cells, LANES))
        for edge in range(n_edges):
            present = load(has_edge, edge)
            _write_ratios(ratios, edges[edge], present, evidence, sample, prior, layout, negative)
        for cell in range(n_cells):
            store(ratios, cell, log(load(ratios, cell)))

        total = spread(0.0)
        for first in range(bounds[sample], bounds[sample + 1], _ROWS_AT_ONCE):
            n_rows = min(_ROWS_AT_ONCE, bounds[sample + 1] - first)
            _locate(cells, edges, n_edges, codes, first, n_rows, layout.sizes)
            for place in range(n_rows):
                score = prior_log_odds
                for edge in range(n_edges):
                    score += load(ratios, cells[edge, place])
                total += where_positive(score, spread(weights[first + place]))
        store(predicted, sample, total)
    return predicted


@inlined
def _list_edges(
    edges: np.ndarray, has_edge: np.ndarray, parents: np.ndarray, sample: int, sizes: np.ndarray
) -> tuple[int, int]:
    """Write the distinct edges, and 1 for the lanes that have each. Count them and their cells."""
    n_edges = 0
    n_cells = 0
    for column in range(len(sizes)):
        first_of_column = n_edges
        for lane in range(LANES):
            parent = parents[sample * LANES + lane, column]
            edge = first_of_column
            while edge < n_edges and edges[edge, _PARENT] != parent:
                edge += 1
            if edge == n_edges:
                edges[edge, _COLUMN] = column
                edges[edge, _PARENT] = parent
                edges[edge, _START] = n_cells
                store(has_edge, edge, spread(0.0))
                n_edges += 1
                n_cells += sizes[column] * (sizes[parent] if parent >= 0 else 1)
            has_edge[edge, lane] = 1.0
    return n_edges, n_cells


@inlined
def _write_ratios(
    ratios: np.ndarray,
    edge: np.ndarray,
    present: Lanes,
    evidence: _Evidence,
    sample: int,
    prior: Lanes,
    layout: Layout,
    negative: np.ndarray,
) -> None:
    """As `networks._log_ratios` before its logarithms, for one edge. `negative` is scratch."""
    column = edge[_COLUMN]
    parent = edge[_PARENT]
    size = layout.sizes[column]
    parent_size = 1
    start = layout.starts[column]
    if parent >= 0:
        parent_size = layout.sizes[parent]
        start = layout.starts[len(layout.sizes) + layout.pair_index[column, parent]]
    _write_negative_table(negative, evidence, sample, prior, start, size * parent_size)

    # A pair's block has a row for each value of its lower column.
    step = parent_size if column < parent else 1
    parent_step = 1 if column < parent else size
    for parent_value in range(parent_size):
        first = parent_value * parent_step
        positive_sum = 0.0
        negative_sum = spread(0.0)
        for value in range(size):
            positive_sum += evidence.positive[start + first + value * step, sample]
            negative_sum += load(negative, first + value * step)
        for value in range(size):
            above = evidence.positive[start + first + value * step, sample] * negative_sum
            below = load(negative, first + value * step) * positive_sum
            ratio = present * (above / below) + (1.0 - present)
            store(ratios, edge[_START] + parent_value * size + value, ratio)


@inlined
def _locate(
    cells: np.ndarray,
    edges: np.ndarray,
    n_edges: int,
    codes: np.ndarray,
    first: int,
    n_rows: int,
    sizes: np.ndarray,
) -> None:
    """Write the cell of each edge and row. Unsigned indices let the loop be vectorised."""
    for edge in range(n_edges):
        column = edges[edge, _COLUMN]
        has_parent = edges[edge, _PARENT] >= 0
        parent = edges[edge, _PARENT] if has_parent else column
        stride = np.uint16(sizes[column] if has_parent else 0)
        start = np.uint32(edges[edge, _START])
        for place in range(np.uint64(n_rows)):
            row = np.uint64(first) + place
            # A vector holds four times as many numbers of this width as of numba's usual one.
            cell = np.uint16(codes[parent, row] * stride + codes[column, row])
            cells[edge, place] = start + cell

"""Sum each row's log ratios.

Indices in inner loops are unsigned, which spares numba's test for negative ones.
"""

from collections.abc import Callable, Sequence

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from posonly._utils import kernel

_LANES = 12  # models scored in one step: a round of the wrapper's ten, in whole vectors of four
# So many rows' running sums stay in the fastest cache.
_ROWS_APART = 2048
_ROWS_TOGETHER = 256


@kernel
def score_apart(
    codes: np.ndarray,
    sizes: np.ndarray,
    bounds: np.ndarray,
    parents: np.ndarray,
    ratios: np.ndarray,
    offsets: np.ndarray,
    prior_log_odds: np.ndarray,
) -> np.ndarray:
    """Return (n_priors, n_rows) log odds, taking one model at a time."""
    n_samples = len(bounds) - 1
    n_columns = len(sizes)
    scores = np.empty((len(parents) // n_samples, codes.shape[1]))
    for model in range(len(parents)):
        sample = model % n_samples
        out = scores[model // n_samples]
        for position in range(bounds[sample], bounds[sample + 1], _ROWS_APART):
            first = np.uint64(position)
            stop = np.uint64(min(position + _ROWS_APART, bounds[sample + 1]))
            for row in range(first, stop):
                out[row] = prior_log_odds[model]
            # Two columns a pass, a and b, halve the loads and stores of the running sum.
            for a in range(0, n_columns - 1, 2):
                b = a + 1
                parent_a, stride_a = _parent_and_stride(parents[model, a], sizes[a])
                parent_b, stride_b = _parent_and_stride(parents[model, b], sizes[b])
                start_a = np.uint64(offsets[model, a])
                start_b = np.uint64(offsets[model, b])
                for row in range(first, stop):
                    cell_a = start_a + codes[parent_a, row] * stride_a + codes[a, row]
                    cell_b = start_b + codes[parent_b, row] * stride_b + codes[b, row]
                    out[row] += ratios[cell_a] + ratios[cell_b]
            if n_columns % 2 == 1:
                last = n_columns - 1
                parent, stride = _parent_and_stride(parents[model, last], sizes[last])
                start = np.uint64(offsets[model, last])
                for row in range(first, stop):
                    out[row] += ratios[start + codes[parent, row] * stride + codes[last, row]]
    return scores


@kernel
def _parent_and_stride(parent: int, size: int) -> tuple[np.uint64, np.uint64]:
    """Return the column whose value picks a table's row, and the distance between rows."""
    if parent < 0:
        return np.uint64(0), np.uint64(0)  # any column will do, as its value is multiplied by 0
    return np.uint64(parent), np.uint64(size + 1)


@kernel
def score_together(
    codes: np.ndarray,
    sizes: np.ndarray,
    bounds: np.ndarray,
    parents: np.ndarray,
    ratios: np.ndarray,
    offsets: np.ndarray,
    prior_log_odds: np.ndarray,
) -> np.ndarray:
    """As `score_apart`. A sample's models share most edges, so one look-up serves them all."""
    n_samples = len(bounds) - 1
    n_priors = len(parents) // n_samples
    scores = np.empty((n_priors, codes.shape[1]))
    sums = np.empty((_ROWS_TOGETHER, _LANES))
    for sample in range(n_samples):
        for first_prior in range(0, n_priors, _LANES):
            priors = np.arange(first_prior, min(first_prior + _LANES, n_priors))
            models = priors * n_samples + sample
            edges, tables = _merge(sizes, parents, ratios, offsets, models)
            for position in range(bounds[sample], bounds[sample + 1], _ROWS_TOGETHER):
                first = np.uint64(position)
                n_rows = np.uint64(min(_ROWS_TOGETHER, bounds[sample + 1] - position))
                sums[:n_rows] = 0
                for edge in range(len(edges)):
                    column, parent, stride, start = edges[edge]
                    for place in range(n_rows):
                        row = first + place
                        cell = start + codes[parent, row] * stride + codes[column, row]
                        _add_lanes(sums, place, tables, cell)  # type: ignore[call-arg, arg-type]
                for lane in range(len(models)):
                    out = scores[priors[lane]]
                    constant = prior_log_odds[models[lane]]
                    for place in range(n_rows):
                        out[first + place] = sums[place, lane] + constant
    return scores


@kernel
def _merge(
    sizes: np.ndarray,
    parents: np.ndarray,
    ratios: np.ndarray,
    offsets: np.ndarray,
    models: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct edges, and their tables with a lane per model (0 where it lacks one).

    An edge is a column, its parent, its table's stride and its table's start.
    """
    n_columns = len(sizes)
    edges = np.empty((n_columns * len(models), 4), np.uint64)
    starts = np.empty((n_columns, len(models)), np.int64)
    lengths = np.empty_like(starts)
    n_edges = 0
    n_cells = 0
    for column in range(n_columns):
        for lane, model in enumerate(models):
            parent = parents[model, column]
            height = sizes[parent] + 1 if parent >= 0 else 1
            lengths[column, lane] = height * (sizes[column] + 1)
            twin = 0  # the first lane with this edge
            while parents[models[twin], column] != parent:
                twin += 1
            if twin < lane:
                starts[column, lane] = starts[column, twin]
                continue
            starts[column, lane] = n_cells
            edges[n_edges, 0] = column
            edges[n_edges, 1], edges[n_edges, 2] = _parent_and_stride(parent, sizes[column])
            edges[n_edges, 3] = n_cells
            n_edges += 1
            n_cells += lengths[column, lane]

    tables = np.zeros((n_cells, _LANES))
    for column in range(n_columns):
        for lane, model in enumerate(models):
            target = np.uint64(starts[column, lane])
            source = np.uint64(offsets[model, column])
            for cell in range(np.uint64(lengths[column, lane])):
                tables[target + cell, lane] = ratios[source + cell]
    return edges[:n_edges], tables


# A wPTAN or wPNB fit takes 1.4 times as long with a plain loop here, and 1.1 (wPTAN) to 1.4 (wPNB)
# times with `score_apart` alone: benchmarks/fast_paths.py.
@intrinsic
def _add_lanes(
    typing_context: object,
    target: types.Array,
    target_row: types.Integer,
    source: types.Array,
    source_row: types.Integer,
) -> tuple[Signature, Callable[..., None]]:
    """`target[target_row] += source[source_row]` as one vector; numba would add one by one."""
    vector = ir.VectorType(ir.DoubleType(), _LANES)
    alignment = 8  # that of one float: a row may start anywhere

    def generate(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: Sequence[ir.Value]
    ) -> None:
        def address(array_type: types.Array, array: ir.Value, row: ir.Value) -> ir.Value:
            data = context.make_array(array_type)(context, builder, array).data
            offset = builder.mul(row, ir.Constant(ir.IntType(64), _LANES))
            return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())

        target_address = address(target, values[0], values[1])
        source_address = address(source, values[2], values[3])
        total = builder.fadd(
            builder.load(target_address, align=alignment),
            builder.load(source_address, align=alignment),
        )
        builder.store(total, target_address, align=alignment)

    return types.void(target, types.uint64, source, types.uint64), generate

"""Sum each row's log ratios."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from posonly._utils import kernel

_LANES = 12  # models scored in one step
_TILE = 256  # rows whose sums stay in the fastest cache


@kernel
def score(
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
    for model in range(len(parents)):
        sample, out = model % n_samples, scores[model // n_samples]
        for start in range(bounds[sample], bounds[sample + 1], 2048):
            first, stop = np.uint64(start), np.uint64(min(start + 2048, bounds[sample + 1]))
            for row in range(first, stop):
                out[row] = prior_log_odds[model]
            # Two columns a pass halve the loads and stores of the running sum.
            for i in range(0, len(sizes) - 1, 2):
                k = i + 1
                above_i, width_i, at_i = _table(sizes, parents, offsets, model, i)
                above_k, width_k, at_k = _table(sizes, parents, offsets, model, k)
                for row in range(first, stop):
                    out[row] += (
                        ratios[at_i + codes[above_i, row] * width_i + codes[i, row]]
                        + ratios[at_k + codes[above_k, row] * width_k + codes[k, row]]
                    )
            if len(sizes) % 2:
                i = len(sizes) - 1
                above_i, width_i, at_i = _table(sizes, parents, offsets, model, i)
                for row in range(first, stop):
                    out[row] += ratios[at_i + codes[above_i, row] * width_i + codes[i, row]]
    return scores


@kernel
def _table(
    sizes: np.ndarray, parents: np.ndarray, offsets: np.ndarray, model: int, i: int
) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Return the column that picks the table's row, the row's width and the table's start."""
    parent = parents[model, i]
    width = sizes[i] + 1 if parent >= 0 else 0
    return np.uint64(max(parent, 0)), np.uint64(width), np.uint64(offsets[model, i])


@intrinsic
def _add_lanes(_: Any, target: Any, target_row: Any, source: Any, source_row: Any) -> Any:
    """`target[target_row] += source[source_row]` as one vector; numba would add one by one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), _LANES)
        places = []
        for n in (0, 2):
            data = context.make_array(signature.args[n])(context, builder, arguments[n]).data
            offset = builder.mul(arguments[n + 1], ir.Constant(ir.IntType(64), _LANES))
            places.append(builder.bitcast(builder.gep(data, [offset]), vector.as_pointer()))
        total = builder.fadd(*(builder.load(place, align=8) for place in places))
        builder.store(total, places[0], align=8)

    return types.void(target, types.uint64, source, types.uint64), generate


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
    """As `score`. A sample's models share most edges, so one look-up serves them all."""
    n_samples = len(bounds) - 1
    scores = np.empty((len(parents) // n_samples, codes.shape[1]))
    sums = np.empty((_TILE, _LANES))
    for sample in range(n_samples):
        for first in range(0, len(scores), _LANES):
            models = np.arange(first, min(first + _LANES, len(scores))) * n_samples + sample
            edges, tables = _merge(sizes, parents, ratios, offsets, models)
            for start in range(bounds[sample], bounds[sample + 1], _TILE):
                base, n_rows = np.uint64(start), np.uint64(min(_TILE, bounds[sample + 1] - start))
                sums[:n_rows] = 0
                for edge in range(len(edges)):
                    i, above = edges[edge, 0], edges[edge, 1]
                    width, at = edges[edge, 2], edges[edge, 3]
                    for row in range(n_rows):
                        cell = at + codes[above, base + row] * width + codes[i, base + row]
                        _add_lanes(sums, row, tables, cell)  # type: ignore[call-arg]
                for lane in range(len(models)):
                    out, prior = scores[first + lane], prior_log_odds[models[lane]]
                    for row in range(n_rows):
                        out[base + row] = sums[row, lane] + prior
    return scores


@kernel
def _merge(
    sizes: np.ndarray,
    parents: np.ndarray,
    ratios: np.ndarray,
    offsets: np.ndarray,
    models: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct edges, and their tables with a lane per model (0 where it lacks one)."""
    edges = np.empty((len(sizes) * len(models), 4), np.uint64)
    places = np.empty((len(sizes), len(models)), np.int64)
    lengths = np.empty_like(places)
    n_edges = n_cells = 0
    for i in range(len(sizes)):
        for lane, model in enumerate(models):
            parent, twin = parents[model, i], 0
            lengths[i, lane] = (sizes[i] + 1) * (sizes[parent] + 1 if parent >= 0 else 1)
            while parents[models[twin], i] != parent:
                twin += 1
            places[i, lane] = places[i, twin] if twin < lane else n_cells
            if twin == lane:
                edges[n_edges, 0], edges[n_edges, 1] = i, max(parent, 0)
                edges[n_edges, 2], edges[n_edges, 3] = sizes[i] + 1 if parent >= 0 else 0, n_cells
                n_edges, n_cells = n_edges + 1, n_cells + lengths[i, lane]
    tables = np.zeros((n_cells, _LANES))
    for i in range(len(sizes)):
        for lane, model in enumerate(models):
            target, source = np.uint64(places[i, lane]), np.uint64(offsets[model, i])
            for cell in range(np.uint64(lengths[i, lane])):
                tables[target + cell, lane] = ratios[source + cell]
    return edges[:n_edges], tables

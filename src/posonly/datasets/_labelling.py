"""Rules that decide which positives of a data set are the known ones."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from posonly.datasets._sampling import Problem
from posonly.datasets.sources import Source, take_rows


def correlations(X: Any, row: int) -> np.ndarray:
    """Return each row's Pearson correlation with one row; 0 where either is constant."""
    n = X.shape[1]
    chosen = X[[row]].toarray()[0] if sparse.issparse(X) else X[row]
    centred = chosen - chosen.mean()
    squares = (X * X).sum(axis=1)
    spread = squares - X.sum(axis=1) ** 2 / n
    scale = np.sqrt(np.where(spread > 1e-12 * squares, spread, 0) * (centred @ centred))
    return np.divide(X @ centred, scale, out=np.zeros(len(scale)), where=scale > 0)


def _as_numbers(X: Any) -> Any:
    if isinstance(X, pd.DataFrame):
        numbers = X.select_dtypes("number")
        rest = X.drop(columns=numbers.columns).astype(object)
        parts = [numbers.fillna(numbers.mean()).fillna(0)]
        X = pd.concat(parts + ([pd.get_dummies(rest)] if rest.shape[1] else []), axis=1)
    return sparse.csr_array(X, dtype=float) if sparse.issparse(X) else np.asarray(X, dtype=float)


def _preference(X: Any, rule: str, rng: np.random.Generator) -> np.ndarray:
    if rule == "random":
        return np.zeros(X.shape[0])
    X = _as_numbers(X)
    if rule == "distance":
        return (X * X).sum(axis=1)
    return correlations(X, int(rng.integers(X.shape[0])))


def label(
    source: Source,
    rng: np.random.Generator,
    *,
    rule: str,
    bias: float = 1.0,
    share: float | None = None,
    groups: list[str] | None = None,
    draw: dict[str, int] | None = None,
) -> Problem:
    """Label a source, or a draw of so many `positives` and `negatives` from it.

    "random", "distance" and "correlation" label `share` of the positives: `bias` of those by
    the rule and the rest at random. "group" labels the positives in `groups`, "given" those that
    the publisher did, and "exchanged" the others.
    """
    rows, positive = _rows(source, draw, rng)
    if rule == "group":
        assert source.groups is not None and groups is not None
        chosen = np.isin(source.groups[rows], groups)
    elif rule in ("given", "exchanged"):
        assert source.given is not None
        chosen = source.given[rows] == (rule == "given")
    else:
        assert share is not None
        candidates = rng.permutation(np.flatnonzero(positive))  # so that ties fall at random
        preference = _preference(take_rows(source.X, rows[candidates]), rule, rng)
        ranked = candidates[np.argsort(-preference.round(12), kind="stable")]
        count = round(share * len(ranked))
        by_rule = round(bias * count)
        chosen = np.zeros(len(rows), dtype=bool)
        chosen[ranked[:by_rule]] = True
        chosen[rng.choice(ranked[by_rule:], count - by_rule, replace=False)] = True
    return Problem(rows, chosen & positive, positive)


def _rows(
    source: Source, draw: dict[str, int] | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    if draw is None:
        return np.arange(source.X.shape[0]), source.classes()
    sizes = draw["positives"], draw["negatives"]
    if source.likelihoods is not None:
        shares = source.likelihoods[::-1]
        parts = [rng.choice(len(p), n, p=p) for p, n in zip(shares, sizes, strict=True)]
    else:
        pools = np.flatnonzero(source.classes()), np.flatnonzero(~source.classes())
        parts = [rng.choice(pool, n, replace=False) for pool, n in zip(pools, sizes, strict=True)]
    return np.concatenate(parts), np.arange(sum(sizes)) < sizes[0]

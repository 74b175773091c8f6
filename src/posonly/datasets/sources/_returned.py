"""Check what a source's function returned, and bring it into the forms that studies store."""

import numpy as np
import pandas as pd
from scipy import sparse

from posonly._utils import Rows
from posonly.datasets.sources._source import Source

_NUMBER_KINDS = "biuf"


def as_source(returned: object) -> Source:
    """Raise a ValueError that says what is wrong, if anything is."""
    if isinstance(returned, Source):
        return _checked(returned)
    if not isinstance(returned, tuple | list) or len(returned) not in (2, 3):
        found = type(returned).__name__
        if isinstance(returned, tuple | list):
            found += f" of length {len(returned)}"
        raise ValueError(f"expected `X, y`, or `X, y, groups`, or a Source; got {found}.")
    groups = returned[2] if len(returned) == 3 else None
    return _checked(Source(returned[0], positive=returned[1], groups=groups))


def _checked(source: Source) -> Source:
    X = _features(source.X)
    n_rows = X.shape[0]
    if (source.positive is None) == (source.likelihoods is None):
        raise ValueError("it needs either the classes `y` or `likelihoods`, and not both.")
    return Source(
        X,
        positive=_classes(source.positive, n_rows),
        likelihoods=_likelihoods(source.likelihoods, n_rows),
        groups=_groups(source.groups, n_rows),
        given=_flags("given", source.given, n_rows),
        note=source.note,
    )


def _features(X: Rows) -> Rows:
    if sparse.issparse(X):
        rows = sparse.csr_array(X)
    elif isinstance(X, pd.DataFrame):
        rows = X
    else:
        rows = _dense(X)
    if rows.ndim != 2:
        raise ValueError(f"X must have rows and columns, but has the shape {rows.shape}.")
    return rows


def _dense(X: object) -> Rows:
    try:
        array = np.asarray(X)
    except ValueError:
        raise ValueError("the rows of X differ in length.") from None
    if array.ndim != 2 or array.dtype.kind in _NUMBER_KINDS:
        return array
    # One array would turn the numbers beside a text column into text.
    return pd.DataFrame(np.asarray(X, dtype=object)).infer_objects().rename(columns=str)


def _column(name: str, values: object, n_rows: int) -> np.ndarray:
    column = np.asarray(values)
    if column.shape != (n_rows,):
        raise ValueError(f"X has {n_rows:,} rows, but {name} has the shape {column.shape}.")
    return column


def _flags(name: str, values: object, n_rows: int) -> np.ndarray | None:
    if values is None:
        return None
    column = _column(name, values, n_rows)
    if column.dtype == bool:
        return column
    others = column[~pd.Series(column, dtype=object).isin([0, 1]).to_numpy()]
    if len(others):
        raise ValueError(f"{name} must be boolean, or 0 and 1, but holds {others.tolist()[0]!r}.")
    return column.astype(bool)


def _classes(y: object, n_rows: int) -> np.ndarray | None:
    positive = _flags("y", y, n_rows)
    if positive is None:
        return None
    if not positive.any():
        raise ValueError("y has no positives; a study needs both classes.")
    if positive.all():
        raise ValueError("y has no negatives; a study needs both classes.")
    return positive


def _likelihoods(values: object, n_rows: int) -> np.ndarray | None:
    if values is None:
        return None
    likelihoods = np.asarray(values, dtype=float)
    if likelihoods.shape != (2, n_rows):
        raise ValueError(f"likelihoods has the shape {likelihoods.shape}, not {(2, n_rows)}.")
    if (likelihoods < 0).any() or not np.allclose(likelihoods.sum(axis=1), 1):
        raise ValueError("each class's likelihoods must be probabilities that sum to 1.")
    return likelihoods


def _groups(values: object, n_rows: int) -> np.ndarray | None:
    if values is None:
        return None
    groups = _column("groups", values, n_rows)
    missing = pd.isna(groups)
    if groups.dtype == object or missing.any():
        # Objects could be stored only by pickling. An empty name is a row without a group.
        return np.where(missing, "", groups.astype(str))
    return groups

"""Check what a source's function returned, and bring it into the forms that studies store."""

import numpy as np
import pandas as pd

from posonly.datasets.sources._features import array_if_wide, as_rows
from posonly.datasets.sources._source import Source
from posonly.datasets.sources._stacking import mask_of_test, stack_rows

_FORMS = "`X, y`, or `X, y, groups`, or `X, y, X_test, y_test`, or a Source"


def as_source(returned: object) -> Source:
    """Raise a ValueError that says what is wrong, if anything is."""
    match returned:
        case Source():
            return _checked(returned)
        case (X, y) | (X, y, None):
            return _checked(Source(X, np.asarray(y)))
        case (X, y, groups):
            return _checked(Source(X, np.asarray(y), groups=np.asarray(groups)))
        case (X, y, X_test, y_test):
            return _checked(_with_test_set(X, y, X_test, y_test))
        case tuple() | list():
            found = f"{type(returned).__name__} of length {len(returned)}"
        case _:
            found = type(returned).__name__
    raise ValueError(f"expected {_FORMS}; got {found}.")


def _with_test_set(X: object, y: object, X_test: object, y_test: object) -> Source:
    train = as_rows(X)
    try:
        test = as_rows(X_test, "X_test")
    except ValueError as error:
        raise ValueError(f"{error} The order is `X, y, X_test, y_test`.") from None
    n_train = train.shape[0]
    n_test = test.shape[0]
    classes = [_flags("y", y, n_train), _flags("y_test", y_test, n_test, "X_test")]
    mask = mask_of_test(n_train, n_test)
    return Source(stack_rows(train, test), np.concatenate(classes), test=mask)


def _checked(source: Source) -> Source:
    X = array_if_wide(as_rows(source.X))
    n_rows = X.shape[0]
    if (source.positive is None) == (source.likelihoods is None):
        raise ValueError("it needs either the classes `y` or `likelihoods`, and not both.")
    checked = Source(
        X,
        positive=_optional_flags("y", source.positive, n_rows),
        likelihoods=_likelihoods(source.likelihoods, n_rows),
        groups=_groups(source.groups, n_rows),
        given=_optional_flags("given", source.given, n_rows),
        test=_optional_flags("test", source.test, n_rows),
        note=source.note,
    )
    _check_classes(checked)
    return checked


def _column(name: str, values: object, n_rows: int, beside: str = "X") -> np.ndarray:
    column = np.asarray(values)
    if column.shape != (n_rows,):
        raise ValueError(f"{beside} has {n_rows:,} rows, but {name} has the shape {column.shape}.")
    return column


def _flags(name: str, values: object, n_rows: int, beside: str = "X") -> np.ndarray:
    column = _column(name, values, n_rows, beside)
    if column.dtype == bool:
        return column
    others = column[~pd.Series(column, dtype=object).isin([0, 1]).to_numpy()]
    if len(others):
        raise ValueError(f"{name} must be boolean, or 0 and 1, but holds {others.tolist()[0]!r}.")
    return column.astype(bool)


def _optional_flags(name: str, values: object, n_rows: int) -> np.ndarray | None:
    return None if values is None else _flags(name, values, n_rows)


def _check_classes(source: Source) -> None:
    if source.positive is None:
        if source.test is not None:
            raise ValueError("a distribution has no rows to set aside as `test`.")
    elif source.test is None:
        _check_both("y", source.positive)
    else:
        _check_both("the training set", source.positive[~source.test])
        _check_both("the test set", source.positive[source.test])


def _check_both(name: str, positive: np.ndarray) -> None:
    if not positive.any():
        raise ValueError(f"{name} has no positives; a study needs both classes.")
    if positive.all():
        raise ValueError(f"{name} has no negatives; a study needs both classes.")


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

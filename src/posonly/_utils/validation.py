"""Checks of parameters, labels and row weights, and seeds, which all estimators share.

pandas and scikit-learn are imported late, since a job that only draws data sets needs neither.
"""

import random
import sys
import warnings
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from posonly._utils.errors import InputError, caller_level, first_few, suggest

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from posonly._utils.types import Features, Rows

_USUAL_LABELS = ([0, 1], [-1, 1])  # booleans and floats compare equal to these

Seed = int | np.random.RandomState | np.random.Generator | None
Seeded = TypeVar("Seeded")

SEED_LIMIT = 2**31  # every library takes a seed below this

# Dividing leaves noise in the last digits, which could decide a tie. Nine digits are kept.
_KEPT_BITS = 30


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_between(name: str, value: object, low: float, high: float = np.inf) -> None:
    """Require a number strictly between the limits."""
    if not isinstance(value, Real) or not low < float(value) < high:
        wanted = f"above {low}" if high == np.inf else f"strictly between {low} and {high}"
        raise ValueError(f"{name} must be a number {wanted}; got {value!r}.")


def check_within(name: str, value: object, low: float, high: float) -> None:
    """Require a number from `low` up to, but not including, `high`."""
    if not isinstance(value, Real) or not low <= float(value) < high:
        below = "" if high == np.inf else f" and below {high}"
        raise ValueError(f"{name} must be a number of at least {low}{below}; got {value!r}.")


def check_count(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")


def check_grid(name: str, values: Sequence[float]) -> None:
    """Require a list of numbers above 0."""
    if np.ndim(values) != 1 or len(values) == 0:
        raise ValueError(f"{name} must be a list of numbers; got {values!r}.")
    for value in values:
        check_between(f"Each of {name}", value, 0)


def check_enough(labelled: np.ndarray, positives: int, unlabelled: int, user: str) -> None:
    """Require so many known positives and unlabelled rows; `user` is what needs them."""
    n_known = int(np.count_nonzero(labelled))
    n_unlabelled = len(labelled) - n_known
    if n_known < positives:
        raise ValueError(f"{user} needs at least {positives} known positives; got {n_known}.")
    if n_unlabelled < unlabelled:
        raise ValueError(f"{user} needs at least {unlabelled} unlabelled rows; got {n_unlabelled}.")


def read_labels(s: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """As `read_classes`, with a warning where the greater label may not mean a known positive."""
    classes, labelled = read_classes(s)
    if classes.tolist() not in _USUAL_LABELS:
        unlabelled, positive = classes.tolist()
        warnings.warn(
            f"{positive!r} is taken as the positive label because it sorts last, and "
            f"{unlabelled!r} as unlabelled. To say which you mean, pass 1 for known positives "
            "and 0 for unlabelled rows.",
            stacklevel=caller_level(),
        )
    return classes, labelled


def read_classes(s: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the two labels in order, and a mask of the rows that have the greater."""
    import pandas as pd
    from sklearn.utils import column_or_1d

    if s is None:
        raise ValueError("Learning requires y to be passed, but the target y is None.")
    labels = np.asarray(s)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if not _are_integers(labels) and pd.isna(labels).any():
        raise ValueError("The labels contain NaN or None; give unlabelled rows a label such as 0.")
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError("The labels contain infinity; use 1 for a known positive, otherwise 0.")
    classes = _distinct(labels)
    _check_two(classes)
    return classes, labels == classes[1]


def read_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    """Return a weight for each row: 1, unless they are given."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.array(sample_weight, dtype=float)
    if weights.shape != (n_rows,) or not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must hold a finite weight of at least 0 for each row.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row.")
    return weights


def _are_integers(labels: np.ndarray) -> bool:
    return labels.dtype.kind in "iub"  # signed, unsigned or boolean


def _distinct(labels: np.ndarray) -> np.ndarray:
    if _are_integers(labels) and len(labels) > 0:
        low = labels.min()
        high = labels.max()
        if int(high) - int(low) == 1:  # spares a sort in the usual case
            return np.array([low, high])
    try:
        return np.unique(labels)
    except TypeError:
        found = first_few(map(repr, dict.fromkeys(labels)))
        raise ValueError(f"The labels mix types that cannot be ordered: {found}.") from None


def _check_two(classes: np.ndarray) -> None:
    """scikit-learn's checks look for some of the words in these messages."""
    if len(classes) > 2:
        continuous = classes.dtype.kind == "f" and (classes % 1).any()
        kind = "continuous values" if continuous else "values"
        found = first_few(map(repr, classes.tolist()))
        raise ValueError(
            "Only binary classification is supported. The labels must mark known positives and "
            f"unlabelled rows, but have {len(classes)} {kind}: {found}."
        )
    if len(classes) < 2:
        found = f"only one class, {classes.item()!r}" if len(classes) == 1 else "0 samples"
        raise ValueError(
            f"At least 1 known positive and 1 unlabelled row are needed; the labels have {found}."
        )


def positions_of(columns: Sequence[str | int] | None, names: list[object], role: str) -> list[int]:
    """Each of `columns` is one of `names`, or else a position."""
    if columns is None:
        return []
    listed = [columns] if isinstance(columns, str) else columns
    return sorted({position_of(column, names, f"{role}_columns") for column in listed})


def position_of(column: object, names: Sequence[object], key: str) -> int:
    """`column` is one of `names`, or else a position. `key` is the setting that gave it."""
    if isinstance(column, bool) or not isinstance(column, str | Integral | tuple):
        raise InputError(f"{key}: give names or positions; got {column!r}.")
    if column in names:
        return list(names).index(column)
    last = len(names) - 1
    if isinstance(column, Integral):
        if -len(names) <= int(column) <= last:
            return int(column) % len(names)
        raise InputError(f"{key}: give a position from 0 to {last}; got {column}.")
    if not any(isinstance(name, str) for name in names):
        raise InputError(
            f"{key}: the columns have no names, so give the position of {column!r}, from 0 to "
            f'{last}. In a pipeline, set_output(transform="pandas") keeps names.'
        )
    raise InputError(f"{key}: there is no column {column!r}. {suggest(column, names)}")


def take(X: "Features", positions: np.ndarray) -> "Rows":
    """Return some rows of a table in any form that a caller may pass."""
    if isinstance(X, np.ndarray):
        return X.take(positions, axis=0)  # several times as fast as indexing
    from sklearn.utils import _safe_indexing, indexable

    return _safe_indexing(*indexable(X), positions)


def generator(seed: Seed) -> np.random.Generator:
    if isinstance(seed, np.random.RandomState):
        seed = int(seed.randint(SEED_LIMIT))
    return np.random.default_rng(seed)


def seed_global_generators(seed: int) -> None:
    """Outside code may draw from these. torch's is left alone until something imports torch."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def seed_estimator(
    estimator: Seeded, seed: int | np.random.Generator, *, overwrite: bool = False
) -> Seeded:
    """Set each `random_state` that is None, in nested estimators too, and return the estimator.

    A number is given to all of them. A generator draws another seed for each. With `overwrite`,
    those that have a value are set too.
    """
    get_params: Callable[[], dict[str, object]] | None = getattr(estimator, "get_params", None)
    params = get_params() if get_params else getattr(estimator, "__dict__", {})
    names = [name for name in params if name.endswith("random_state")]
    if not overwrite:
        names = [name for name in names if params[name] is None]
    for name in names:
        value = int(seed.integers(SEED_LIMIT)) if isinstance(seed, np.random.Generator) else seed
        if hasattr(estimator, name):
            setattr(estimator, name, value)  # quicker than set_params, which not every class has
        else:
            cast("BaseEstimator", estimator).set_params(**{name: value})
    return estimator


def unless_all_one(weights: np.ndarray | None) -> np.ndarray | None:
    """Return None for weights that change nothing, so that a caller may take a quicker way."""
    if weights is None or (weights == 1).all():
        return None
    return weights


def weighted_variance(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the variance of each column."""
    centre = np.average(values, axis=0, weights=weights)
    return np.average((values - centre) ** 2, axis=0, weights=weights)


def weighted_deviation(values: np.ndarray, weights: np.ndarray) -> float:
    total = weights.sum()
    centre = (weights * values).sum() / total  # np.average's checks would take longer than this
    return float(np.sqrt((weights * (values - centre) ** 2).sum() / total))


def weighted_mean(values: np.ndarray, weights: np.ndarray, among: np.ndarray) -> float:
    """Return the mean over the rows that a mask picks."""
    rows = np.flatnonzero(among)  # they index several times as fast as a mask
    picked = weights[rows]
    return float((picked * values[rows]).sum() / picked.sum())


def effective_size(weights: np.ndarray) -> float:
    """The number of equal rows that give a mean as precisely as these weighted ones (Kish)."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def relative_weights(weights: np.ndarray) -> np.ndarray:
    """Return each weight over the greatest, the same whatever their scale."""
    fractions, exponents = np.frexp(weights / weights.max())
    return np.ldexp(np.round(fractions * 2**_KEPT_BITS), exponents - _KEPT_BITS)


def weight_of_a_row(weights: np.ndarray) -> float:
    """Return the total weight over the effective size."""
    return float(np.average(weights, weights=weights))


def effective_weights(weights: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Scale P and U each to sum to its effective size. Equal weights become 1.

    The prior is a share of U, so it does not depend on the size of one against the other.
    """
    if unless_all_one(weights) is None:
        return weights
    scaled = np.empty(len(weights))
    for side in (labelled, ~labelled):
        relative = relative_weights(weights[side])
        scaled[side] = relative / weight_of_a_row(relative)
    return scaled

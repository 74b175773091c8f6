"""Checks of parameters and labels, shared by estimators and metrics."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d

_WORDS_FOR_UNLABELLED = {"u", "unlabelled", "unlabeled", "unknown"}


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_between(name: str, value: Any, low: float, high: float = np.inf) -> None:
    """Require a number strictly between the limits."""
    if not isinstance(value, Real) or not low < float(value) < high:
        wanted = f"above {low}" if high == np.inf else f"strictly between {low} and {high}"
        raise ValueError(f"{name} must be a number {wanted}; got {value!r}.")


def check_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}.")


def read_labels(s: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the two labels in order, and a mask of the rows that have the greater."""
    if s is None:
        raise ValueError("Learning requires y to be passed, but the target y is None.")
    plain = type(s) is np.ndarray and s.ndim == 1
    labels = np.asarray(s) if plain else _as_column(s)
    if labels.dtype.kind not in "iub" and pd.isna(labels).any():
        raise ValueError("The labels contain NaN or None; give unlabelled rows a label such as 0.")
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError("The labels contain infinity; use 1 for a known positive, otherwise 0.")
    classes = _distinct(labels)
    if len(classes) > 2:
        listed = ", ".join(map(repr, classes[:10].tolist())) + ", ..." * (len(classes) > 10)
        kind = "continuous values" if labels.dtype.kind == "f" and (classes % 1).any() else "values"
        raise ValueError(
            "Only binary classification is supported. The labels must mark known positives and "
            f"unlabelled rows, but have {len(classes)} {kind}: {listed}."
        )
    if len(classes) < 2:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "0 samples"
        raise ValueError(
            f"At least 1 known positive and 1 unlabelled row are needed; the labels have {found}."
        )
    if isinstance(classes[1], str) and classes[1].lower() in _WORDS_FOR_UNLABELLED:
        warnings.warn(
            f"{str(classes[1])!r} is taken as the positive label because it sorts last. "
            "Pass 1 for known positives and 0 for unlabelled rows.",
            stacklevel=3,
        )
    return classes, labels == classes[1]


def _as_column(s: ArrayLike) -> np.ndarray:
    values = np.asarray(s)
    return values if values.ndim == 1 else column_or_1d(values, warn=True)


def _distinct(labels: np.ndarray) -> np.ndarray:
    if labels.dtype.kind in "iub" and len(labels):
        low, high = labels.min(), labels.max()
        if int(high) - int(low) == 1:  # spares a sort in the usual case
            return np.array([low, high])
    try:
        return np.unique(labels)
    except TypeError:
        found = ", ".join(map(repr, pd.unique(labels)[:10]))
        raise ValueError(f"The labels mix types that cannot be ordered: {found}.") from None


def check_enough(labelled: np.ndarray, positives: int, unlabelled: int, user: str) -> None:
    n_positive = int(np.count_nonzero(labelled))
    for kind, found, least in (
        ("known positives", n_positive, positives),
        ("unlabelled rows", len(labelled) - n_positive, unlabelled),
    ):
        if found < least:
            raise ValueError(f"{user} needs at least {least} {kind}; got {found}.")

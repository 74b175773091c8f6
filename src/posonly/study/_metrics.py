"""Scores from a fold's stored counts. Editing or adding one retrains nothing."""

from collections.abc import Callable
from typing import Any


def _ratio(top: Any, bottom: Any) -> Any:
    return (top / bottom).where(bottom > 0, 0.0)


def _f1(found: Any, wrong: Any, missed: Any) -> Any:
    return _ratio(2 * found, 2 * found + wrong + missed)


# `c` has the counts on P (tp_p, fn_p) and on U (tp_u, fp_u, fn_u, tn_u). For a distribution, those
# on P are 0 and those on U are exact probabilities.
METRICS: dict[str, Callable[[Any], Any]] = {
    "f1": lambda c: _f1(c.tp_p + c.tp_u, c.fp_u, c.fn_p + c.fn_u),
    "f1_unlabelled": lambda c: _f1(c.tp_u, c.fp_u, c.fn_u),
    "precision": lambda c: _ratio(c.tp_p + c.tp_u, c.tp_p + c.tp_u + c.fp_u),
    "recall": lambda c: _ratio(c.tp_p + c.tp_u, c.tp_p + c.tp_u + c.fn_p + c.fn_u),
    "accuracy": lambda c: _ratio(
        right := c.tp_p + c.tp_u + c.tn_u, right + c.fn_p + c.fn_u + c.fp_u
    ),
    "auc": lambda c: c.auc,
}

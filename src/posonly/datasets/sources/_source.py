"""A source: labelled rows, or a distribution over all possible rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np

if TYPE_CHECKING:  # importing pandas would double the time to plan or simulate
    from numpy.typing import ArrayLike

    from posonly._utils import Features, Rows


@dataclass(frozen=True)
class Source:
    X: "Rows"
    positive: np.ndarray | None = None  # each row's true class
    likelihoods: np.ndarray | None = None  # instead: P(row | class), negatives first
    groups: np.ndarray | None = None
    given: np.ndarray | None = None  # the positives that the publisher labelled
    note: str = ""  # shown wherever results on this source are

    def classes(self) -> np.ndarray:
        if self.positive is None:
            raise ValueError("A distribution has no rows to label; use `sampling` with it.")
        return self.positive


Loaded: TypeAlias = "tuple[Features, ArrayLike] | tuple[Features, ArrayLike, ArrayLike] | Source"


class LoadFunction(Protocol):
    """What a source is written as: a function whose parameters are the keys of its config entry.

    It returns `X, y`, or `X, y, groups`, or a `Source` for a distribution, a note or the
    publisher's labels. `X` is an array, a list of rows, a sparse matrix or a DataFrame. `y` is
    boolean or 0 and 1, and has both classes.

    The config is checked against the annotations, by pydantic's rules, before any file is read.
    A parameter without one, and `**kwargs`, get the config's values untouched.

    A parameter annotated `Path` names a file. The function's module may have a dict `REMOTE_FILES`,
    from such parameters' names to `RemoteFile` files. Where the config leaves one out, it gets the
    path of that file, found or downloaded. A parameter annotated `RemoteNames` is no config
    key: it gets the names of the parameters that were filled so.
    """

    def __call__(self, **params: object) -> Loaded: ...


def take_rows(X: "Rows", rows: np.ndarray) -> "Rows":
    if isinstance(X, np.ndarray):
        return X.take(rows, axis=0)
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    return X[rows]

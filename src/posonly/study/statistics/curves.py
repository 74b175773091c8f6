"""From the curves of every fit to a mean curve for each cell and method.

A mean is over the same fits at every step, since those that run longest are no fair sample. So a
fit that has stopped keeps its last value, and there is no mean where any fit's value is not finite.
As with scores, folds are averaged first, and a replicate with a failed fit is left out.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from posonly.study.statistics.plan import Analysis, cell_places
from posonly.study.statistics.tests import interval_margin

_MOST_STEPS = 500  # of a mean curve, spread evenly; no plot could show more
_COLUMNS = {
    "cell": int,
    "method": str,
    "curve": str,
    "step": float,
    "n_replicates": int,
    "n_fits": int,
    "n_running": int,
    "n_not_finite": int,
    "mean": float,
    "std": float,
    "low": float,
    "high": float,
}

Replicate = tuple[int, str, int]  # its cell's place, its method and its number


class _Key(NamedTuple):
    cell: int  # its place in the analysis
    method: str
    curve: str


class _History(NamedTuple):
    """One curve of one fit."""

    steps: np.ndarray  # ascending
    values: np.ndarray


@dataclass
class _Steps:
    """Those at which some fit has a value. A history may log one only every few epochs."""

    logged: np.ndarray = field(default_factory=lambda: np.array([]))
    first_stop: float = np.inf

    def add(self, history: _History) -> None:
        self.logged = np.union1d(self.logged, history.steps[~np.isnan(history.values)])
        self.first_stop = min(self.first_stop, history.steps[-1])


class _MeanCurve:
    """Welford's running mean and variance over replicates, at each of the kept steps."""

    def __init__(self, steps: _Steps) -> None:
        self._logged = steps.logged
        places = np.linspace(0, len(steps.logged) - 1, min(_MOST_STEPS, len(steps.logged)))
        last_with_all = steps.logged[steps.logged <= steps.first_stop][-1:]
        self._steps = np.union1d(steps.logged[places.round().astype(int)], last_with_all)
        self._n_replicates = 0
        self._n_fits = 0
        self._n_running = np.zeros(len(self._steps), dtype=int)
        self._n_not_finite = np.zeros(len(self._steps), dtype=int)
        self._mean = np.zeros(len(self._steps))
        self._squares = np.zeros(len(self._steps))

    def add(self, folds: list[_History]) -> None:
        values = np.mean([self._add_fit(history) for history in folds], axis=0)
        self._n_replicates += 1
        deviation = values - self._mean
        self._mean += deviation / self._n_replicates
        self._squares += deviation * (values - self._mean)

    def _add_fit(self, history: _History) -> np.ndarray:
        """Return its latest value by each step, which is NaN before its first."""
        is_logged = np.isin(history.steps, self._logged)
        n_so_far = np.searchsorted(history.steps[is_logged], self._steps, side="right")
        values = np.append(np.nan, history.values[is_logged])[n_so_far]
        self._n_fits += 1
        self._n_running += self._steps <= history.steps[-1]
        self._n_not_finite += ~np.isfinite(values)
        return values

    def columns(self) -> dict[str, object]:
        mean = np.where(np.isfinite(self._mean), self._mean, np.nan)
        std = np.sqrt(self._squares / (self._n_replicates - 1))
        margin = interval_margin(std, np.array(self._n_replicates))
        return {
            "step": self._steps,
            "n_replicates": self._n_replicates,
            "n_fits": self._n_fits,
            "n_running": self._n_running,
            "n_not_finite": self._n_not_finite,
            "mean": mean,
            "std": std,
            "low": mean - margin,
            "high": mean + margin,
        }


def summarise_curves(
    curves: Path, analysis: Analysis, failed: Collection[Replicate]
) -> pd.DataFrame:
    """Return a row per cell, method, curve and step. `cell` is a place in `analysis.cells`.

    `curves` is a parquet file in which one method's folds of a replicate lie in one row group. It
    is read twice, a group at a time, so memory does not grow with the number of replicates.
    """
    steps: dict[_Key, _Steps] = defaultdict(_Steps)
    for key, folds in _replicates(curves, analysis, failed):
        for history in folds:
            steps[key].add(history)
    means = {key: _MeanCurve(of_key) for key, of_key in steps.items()}
    keys = sorted(means, key=lambda key: (key.cell, analysis.methods.index(key.method)))
    # A fit may diverge, and one replicate has no variance. Both give NaN.
    with np.errstate(invalid="ignore", over="ignore"):
        for key, folds in _replicates(curves, analysis, failed):
            means[key].add(folds)
        frames = [pd.DataFrame(key._asdict() | means[key].columns()) for key in keys]
    summary = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=[*_COLUMNS])
    return summary.astype(_COLUMNS)


def _replicates(
    curves: Path, analysis: Analysis, failed: Collection[Replicate]
) -> Iterator[tuple[_Key, list[_History]]]:
    """Yield each curve of each replicate, with its history in each fold."""
    columns = [*analysis.axes, "method", "curve", "replicate", "fold", "step", "value"]
    with pq.ParquetFile(curves, page_checksum_verification=True) as file:
        for number in range(file.num_row_groups):
            rows = file.read_row_group(number, columns, use_threads=False).to_pandas()
            found: dict[tuple[_Key, int], list[_History]] = defaultdict(list)
            for key, replicate, history in _histories(rows, analysis):
                if key.cell >= 0 and (key.cell, key.method, replicate) not in failed:
                    found[key, replicate].append(history)
            yield from ((key, folds) for (key, _), folds in found.items())


def _histories(rows: pd.DataFrame, analysis: Analysis) -> Iterator[tuple[_Key, int, _History]]:
    """Yield each with its replicate. The points of one history are adjacent rows."""
    if rows.empty:
        return
    fits = rows[["method", "curve", "replicate", "fold"]]
    fits = fits.assign(cell=cell_places(rows, analysis.cells, analysis.axes))
    starts = np.flatnonzero(fits.ne(fits.shift()).any(axis="columns"))
    steps = np.split(rows["step"].to_numpy(dtype=float), starts[1:])
    values = np.split(rows["value"].to_numpy(dtype=float), starts[1:])
    for number, (method, curve, replicate, _, cell) in enumerate(fits.iloc[starts].to_numpy()):
        yield _Key(cell, method, curve), replicate, _History(steps[number], values[number])

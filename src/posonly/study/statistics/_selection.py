"""Choose among methods on one half of a held-out fold, and report on the other half.

The reporting rows neither train the candidates nor choose among them, so picking the best of
many earns no credit that it does not deserve.
"""

from itertools import product

import numpy as np
import pandas as pd

from posonly.study.statistics._analysis import SELECTION_METRICS, Selection

HALF_COLUMNS = [
    f"{metric}_{half}" for metric, half in product(SELECTION_METRICS, ("choice", "report"))
]


def select(scores: pd.DataFrame, axes: list[str], selection: Selection) -> pd.DataFrame:
    """Return a row per metric, cell, replicate and fold, except where a candidate has no score."""
    by_metric = [_select_by(metric, scores, axes, selection) for metric in SELECTION_METRICS]
    return pd.concat(by_metric, ignore_index=True)


def _select_by(
    metric: str, scores: pd.DataFrame, axes: list[str], selection: Selection
) -> pd.DataFrame:
    fold_keys = [*axes, "replicate", "fold"]
    choosing = scores.pivot(index=fold_keys, columns="method", values=f"{metric}_choice")
    choosing = choosing[selection.candidates].dropna()
    reporting = scores.pivot(index=fold_keys, columns="method", values=f"{metric}_report")
    reporting = reporting.loc[choosing.index]

    folds = np.arange(len(choosing))
    winners = choosing.to_numpy().argmax(axis=1)
    choices = pd.DataFrame(
        {
            "metric": metric,
            "chosen": np.array(selection.candidates)[winners],
            "on_choice": choosing.to_numpy()[folds, winners],
            "on_report": reporting[selection.candidates].to_numpy()[folds, winners],
        },
        index=choosing.index,
    )
    for baseline in selection.baselines:
        choices[f"baseline:{baseline}"] = reporting[baseline]
    return choices.reset_index()

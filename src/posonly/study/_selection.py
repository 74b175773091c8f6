"""Choose among methods on one half of a held-out fold, and report on the other half.

The reporting rows neither train the candidates nor choose among them, so picking the best of
many earns no credit that it does not deserve.
"""

import pandas as pd


def select(
    scores: pd.DataFrame, cell: list[str], candidates: list[str], baselines: list[str]
) -> pd.DataFrame:
    """Return a row per cell, replicate, fold and metric."""
    parts = []
    for metric in ("accuracy", "auc"):
        choice, report = (
            scores.pivot(index=[*cell, "replicate", "fold"], columns="method", values=column)
            for column in (f"{metric}_choice", f"{metric}_report")
        )
        choice = choice[candidates].dropna()
        report, chosen = report.loc[choice.index], choice.idxmax(axis=1)
        part = pd.DataFrame({"metric": metric, "chosen": chosen, "on_choice": choice.max(axis=1)})
        part["on_report"] = report.to_numpy()[
            range(len(report)), report.columns.get_indexer(chosen)
        ]
        parts.append(part.join(report[baselines].add_prefix("baseline:")).reset_index())
    return pd.concat(parts, ignore_index=True)

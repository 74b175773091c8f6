"""A finished `dedpul` study beside the figures of Ivanov 2020. Usage: dedpul.py [RESULTS]."""

import sys
from pathlib import Path

import pandas as pd
from common import show

SOURCES = ("wine", "pageblock", "concrete")

# Means over the result files in the author's repository, dimonenka/DEDPUL (MIT).
PUBLISHED = {
    ("dedpul", "prior_error"): (0.035, 0.066, 0.102),
    ("tice", "prior_error"): (0.048, 0.068, 0.193),
    ("tice-ivanov", "prior_error"): (0.048, 0.068, 0.193),
    ("km2", "prior_error"): (0.154, 0.108, 0.277),
    ("dedpul", "accuracy"): (0.977, 0.893, 0.826),
    ("nnpu", "accuracy"): (0.977, 0.871, 0.794),
}


def rows(scores):
    for (method, metric), figures in PUBLISHED.items():
        ours = scores[scores.method == method].groupby("source")[metric].mean()
        pairs = zip(SOURCES, figures, strict=True)
        cells = {source: f"{ours[source]:.3f} / {figure:.3f}" for source, figure in pairs}
        yield {"metric": metric, "method": method} | cells


if __name__ == "__main__":
    results = Path(sys.argv[1] if len(sys.argv) > 1 else "results")
    print("Means over the five priors and all replicates, ours / published\n")
    show(pd.DataFrame(rows(pd.read_parquet(results / "dedpul/scores.parquet"))))

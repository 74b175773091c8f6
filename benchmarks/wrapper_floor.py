"""Which published cells of the wrapper lie below all that its stated search interval can give?

The floor of a cell is the mean, over samples, of the worst F at any training prior from 0.05 to
0.95. No criterion can choose worse than that.
"""

import numpy as np
from common import CELL, published, show
from wrapper_readings import STRUCTURES, Trial

SAMPLES_PER_CELL = 20
INTERVAL = np.linspace(0.05, 0.95, 91)
LOWER_PRIORS = (0.01, 0.02)
MARGIN = 10  # points of F, far more than chance or our other data can explain


def cell_means(cell, method, rng):
    samples = []
    for _ in range(SAMPLES_PER_CELL):
        trial = Trial(*cell, STRUCTURES[method], rng)
        samples.append([trial.f_at(INTERVAL).min(), *trial.f_at(np.array(LOWER_PRIORS))])
    return np.mean(samples, axis=0)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    cells = published().query("method in @STRUCTURES")
    measured = ["floor", *(f"F at {prior}" for prior in LOWER_PRIORS)]
    rows = cells[[*CELL, "method"]].itertuples(index=False)
    cells[measured] = [cell_means(cell, method, rng) for *cell, method in rows]
    below = cells[cells.f_percent < cells.floor - MARGIN].rename(columns={"f_percent": "published"})
    print(f"{len(below)} of {len(cells)} cells are over {MARGIN} points below their floor")
    near = (cells.floor - cells.f_percent).between(MARGIN - 1, MARGIN)
    print(f"and {near.sum()} more are within a point of that")
    by_source = below.groupby("source")[["published", *measured]].mean()
    by_source.loc["all"] = below[["published", *measured]].mean()
    show(by_source.assign(cells=[*below.groupby("source").size(), len(below)]), 1)
    show(below.groupby("prior").size().to_frame("cells"))

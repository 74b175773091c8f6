"""Draw labelling.png: the positives that each labelling rule picks."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from posonly.datasets.sampling import Rule, SingleSample
from posonly.datasets.source import Source

rng = np.random.default_rng(0)
centres = np.repeat([[2, 0], [1, 3], [4, 3], [5, -1], [-1, 0]], [200, 130, 90, 60, 480], axis=0)
X = centres + rng.normal(size=centres.shape) * np.repeat([0.7, 1.3], 480)[:, None]
y = np.arange(960) < 480


def rule(name, picks="by-chance", **params):
    return Rule(f"posonly.datasets.labelling.{name}:weights", picks, params=params)


rules = {
    "random": rule("random"),
    "easy": rule("easy"),
    "easy, form: rank": rule("easy", form="rank"),
    "hard": rule("hard"),
    "feature, column: 1": rule("feature", column=1),
    "subclass": rule("subclass"),
    "distance": rule("distance", "heaviest"),
    "hard, power: 30": rule("hard", power=30),
}
figure = Figure(figsize=(10, 5.4), layout="constrained")
for axes, (title, chosen) in zip(figure.subplots(2, 4).flat, rules.items(), strict=True):
    known = SingleSample(chosen, share=0.15).sample(Source(X, y), rng).labelled
    axes.scatter(*X[~y].T, s=5, color="0.8", label="negative")
    axes.scatter(*X[y & ~known].T, s=5, color="#56B4E9", label="hidden positive")
    axes.scatter(*X[known].T, s=14, color="#D55E00", marker="D", label="known positive")
    axes.set(title=title, xticks=[], yticks=[])
figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
figure.savefig(Path(__file__).parent / "images/labelling.png", dpi=90)

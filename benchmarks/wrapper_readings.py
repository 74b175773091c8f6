"""Which reading of the wrapper gives its published columns? And what does an estimated prior do?

Each reading takes the best of a fine grid of training priors, on five samples per published cell.
"""

from itertools import product

import numpy as np
import pandas as pd
from common import CELL, published, show, source

from posonly import WrapperPositiveBayesClassifier
from posonly.datasets._sampling import Sampler
from posonly.methods.bayes.kernels._counting import Counter
from posonly.methods.bayes.positive import positive_networks
from posonly.methods.bayes.wrapper import PriorEvaluator, repeated_folds, uniform_rows
from posonly.preprocessing._encoding import Encoder

PRIORS = np.append([0.001, 0.005, 0.01, 0.02, 0.03], np.linspace(0.05, 0.95, 31))
CRITERIA = {
    "r / (share + p_t), as printed": lambda r, share: r / (share + PRIORS),
    "r / share + p_t": lambda r, share: r / share + PRIORS,
    "r / share": lambda r, share: r / share,
    "r^2 / share (Lee-Liu)": lambda r, share: r * r / share,
    "2 r p_t / (share + p_t) (eq. 5)": lambda r, share: 2 * r * PRIORS / (share + PRIORS),
}


def trial(name, n_labelled, prior, structure, rng):
    data, sampler = source(name), Sampler(source(name))
    rows, s, _ = sampler.draw(n_labelled * 4 // 5, 4000, prior, rng)  # as in one fold
    test, _, y = sampler.draw(1, 4000, 0.5, rng)
    positives = prior + (n_labelled / 5000 if data.likelihoods is None else 0)

    def f_percent(called):
        found = positives * called[..., y].mean(axis=-1)
        return 200 * found / (found + (1 - prior) * called[..., ~y].mean(axis=-1) + positives)

    encoder = Encoder(5)
    coded = encoder.fit_transform(data.X[rows])
    counter, folds = Counter(coded, structure), repeated_folds(s, 5, 5, rng)
    networks = positive_networks(*counter.count_labels(s), PRIORS, counter.layout)
    f = f_percent(
        networks.log_odds_by_sample(encoder.transform(data.X[test]), np.array([0, 4001])) > 0
    )
    uniform = uniform_rows(coded.sizes, rng)
    references = {
        "U": coded.rows(np.flatnonzero(~s)),
        "uniform": uniform.rows(rng.choice(uniform.shape[0], 8000)),
    }
    for where, reference in references.items():
        recall, share = PriorEvaluator(coded, s, counter, folds, reference).evaluate(PRIORS)
        for (criterion, formula), lowest in product(CRITERIA.items(), (0.05, 0.001)):
            with np.errstate(all="ignore"):
                values = np.nan_to_num(formula(recall, share), nan=0, posinf=0)
            yield (
                criterion,
                where,
                f"{lowest:.1%}",
                f[np.argmax(np.where(lowest <= PRIORS, values, -1))],
            )
    for option in ("training", "estimated"):
        model = WrapperPositiveBayesClassifier(
            structure=structure, criterion_prior=option, random_state=rng
        )
        yield (
            f"criterion_prior={option}",
            "U",
            "5.0%",
            f_percent(model.fit(data.X[rows], s).predict(data.X[test])),
        )


if __name__ == "__main__":
    rng, cells = np.random.default_rng(0), published().query("method in ('wpnb', 'wptan')")
    reading = ["criterion", "share over", "lowest p_t"]
    results = pd.DataFrame(
        [
            (*cell, method, paper, *result)
            for *cell, method, paper in cells.itertuples(index=False)
            for _ in range(5)
            for result in trial(*cell, "tan" if method == "wptan" else "naive", rng)
        ],
        columns=[*CELL, "method", "paper", *reading, "f"],
    )
    means = results.groupby([*CELL, "method", *reading], as_index=False).mean()
    means["gap"] = (means.f - means.paper).abs()
    gaps = means.pivot_table("gap", reading, "method").sort_values("wpnb")
    show(
        gaps.add_suffix(": gap").join(means.pivot_table("f", reading, "method").add_suffix(": F")),
        1,
    )
    closest = means.set_index(reading).sort_index().loc[gaps.index[0]]
    show(closest.pivot_table("gap", "method", "source"), 1)

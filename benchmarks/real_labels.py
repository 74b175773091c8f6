"""Counts where the labels were not hidden at random by us, and false alarms of leaks.

It needs the folders natural/, reviews/, money/, species/ and more/ under POSONLY_DATA.

    python benchmarks/real_labels.py [counts] [leaks]
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import CONFIG, ROOT, mirror_table, show, source

from posonly import assess, make_pu, read_table
from posonly.assessment.leaks import find_leaks
from posonly.assessment.rows import as_rows, groups_with_copies
from posonly.preprocessing.columns import free_text_positions
from posonly.prior.labels import Labels

N_CHECKS = 100
N_PLANS = 100
N_LABELLINGS = 10
SHARES_KNOWN = (0.05, 0.2, 0.5, 0.8)

# Each table's known positives, its true classes, and the columns that are no features.
NATURAL = {
    "diabetes": ("diagnosed", "diabetic", ["seqn", "gh"]),
    "wilms": ("local_unfavourable", "central_unfavourable", ["seqno", "in.subcohort"]),
    "disease_genes": ("omim_2013", "omim_2019", ["gene"]),
}
DATED = r"_20\d\d$"  # the lists of disease genes

# Under random labels every column is honest, so all are kept but the class.
CLASSES = {
    "natural/diabetes": "diabetic",
    "natural/wilms": "central_unfavourable",
    "natural/disease_genes": "omim_2019",
    "natural/technical_debt": "corrected_label",
    "money/sales": "Insp",
    "money/lending_club": "bad",
    "money/credit_data": "bad",
    "money/taiwan_default": "default",
}


def claims():
    """The tutorial's table. Its truth is the first draw of the generator that made it."""
    table = read_table(ROOT / "examples/claims.csv").drop(columns="claim")
    table = table.sort_index(axis="columns")  # as the command does, so that both fit alike
    known = table.pop("caught") == "yes"
    return table, known.to_numpy(), np.random.default_rng(0).random(len(table)) < 0.15


def natural(name):
    known, truth, others = NATURAL[name]
    table = mirror_table(f"natural/{name}.csv.gz")
    unused = {known, truth, *others, *table.filter(regex=DATED)}
    return (
        table.drop(columns=list(unused)),
        table[known].to_numpy() == 1,
        table[truth].to_numpy() == 1,
    )


def in_words(estimate):
    return f"{estimate.value:,.0f} ({estimate.low:,.0f} to {estimate.high:,.0f})"


def counts():
    rows = []
    for name, (X, s, y) in {
        "claims": claims(),
        **{name: natural(name) for name in NATURAL},
    }.items():
        hidden = y & ~s
        assumed = assess("auto", X, s, labelling="random", random_state=0)
        plans = [assumed.plan_checks(N_CHECKS, seed) for seed in range(N_PLANS)]
        checked = [plan.estimate(y[plan.rows]) for plan in plans]
        share = hidden.sum() / (~s).sum()
        predicted = assumed.predicted & ~s
        rows.append(
            {
                "table": name,
                "hidden": hidden.sum(),
                "if labelling were random": in_words(assumed.count),
                "precision said": assumed.precision.value,
                "true": y[predicted].mean(),
                "checks: error": np.mean([abs(c.prior / share - 1) for c in checked]),
                "covers": np.mean([c.interval[0] <= share <= c.interval[1] for c in checked]),
            }
        )
    show(pd.DataFrame(rows), digits=2)


def tables_with_classes():
    mirror = Path(os.environ["POSONLY_DATA"])
    for name, column in CLASSES.items():
        table = mirror_table(f"{name}.csv.gz")
        yield name, table.drop(columns=column), table[column].isin([1, "fraud"])
    for path in sorted(mirror.glob("reviews/*.csv.gz")):
        table = pd.read_csv(path)
        yield f"reviews/{path.name}", table.drop(columns="included"), table["included"] == 1
    for path in [*sorted(mirror.glob("more/*.csv.gz")), mirror / "adult/adult.csv.gz"]:
        table = pd.read_csv(path)
        classes = table.iloc[:, -1]
        yield path.name, table.iloc[:, :-1], classes == classes.value_counts().index[1]
    for path in sorted(mirror.glob("species/*_test*.csv.gz")):
        table = pd.read_csv(path)
        commonest = table.filter(regex=r"^[a-z]+\d\d$").isin([1]).sum().idxmax()
        yield path.name, table.drop(columns=commonest), table[commonest] == 1
    for name in CONFIG.source_definitions:
        try:
            loaded = source(name)
        except (OSError, ValueError):  # it is not in the mirror
            continue
        is_table = np.ndim(loaded.X) <= 2  # and no stack of images
        if loaded.positive is not None and is_table:
            yield name, loaded.X, loaded.positive


def leaks():
    rows = []
    for name, table, y in tables_with_classes():
        X = as_rows(table)
        texts = free_text_positions(X)
        names = list(getattr(X, "columns", range(X.shape[1])))
        found = []
        for seed in range(N_LABELLINGS * len(SHARES_KNOWN)):
            share = SHARES_KNOWN[seed % len(SHARES_KNOWN)]
            s = make_pu(X, y, share=max(share, 5 / y.sum()), random_state=seed) == 1
            found.append(
                find_leaks(X, Labels.of(s, groups=groups_with_copies(X, s, None)), texts, names)
            )
        alarms = [leak.message for of_draw in found for leak in of_draw]
        rows.append({"table": name, "labellings": len(found), "alarms": len(alarms)})
        print(*dict.fromkeys(alarms), sep="\n", end="\n" if alarms else "", file=sys.stderr)
    show(pd.DataFrame(rows))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ["counts", "leaks"]:
        {"counts": counts, "leaks": leaks}[part]()

"""A review's counts and totals, beside a simple random sample and monetary-unit sampling.

A script plays the auditor. It needs the hard cases' tables and money/ under POSONLY_DATA.

    python benchmarks/review_counting.py [rounds] [watching] [months] [others] [--draws 200]
"""

import argparse
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from common import mirror_table, show
from hard_draws import draw, tables

from posonly import Review

FIRST_SEED = 2000  # lower ones were looked at in development
N_CHECKS = 100  # in two rounds
N_TIPS = 5
SHARE_LABELLED_LATE = 0.05  # of the hidden positives
N_RIVAL_SAMPLES = 500
N_PARTS = 4
SHARE_KNOWN = 0.3  # of the positives in a table of money
MOST_ROWS = 10_000  # drawn from one

WANTED_WIDTH = 0.5  # at which the person who watches the interval stops
CHECKS_A_LOOK = 20
MOST_CHECKS = 400

N_MONTHS = 12
ROWS_A_MONTH = 500
MONTHS_KEPT = 6
CHECKS_A_MONTH = 40
FINDS_A_MONTH = 20
LATER_IF_POSITIVE, BLUR = 6, 8  # in years of age, by which the rows arrive
INFLATION = 1.05
SHARES_KNOWN_BY_SIZE = (0.5, 0.1)  # of the large positives, and of the small
SHARE_CORRECTED, CORRECTION = 0.02, 1.5

N_FINDS = 300
A_FIFTH = 0.2

HARD_CASES = ["usual", "bias: easy", "bias: feature", "bias: subclass"]
# Each one's class, its amount, and the columns that are no features.
MONEY = {
    "credit_data": ("bad", "Amount", []),
    "lending_club": ("bad", "funded_amnt", []),
    "taiwan_default": ("default", "BILL_AMT1", ["ID"]),
    "sales": ("Insp", "Val", ["ID"]),
}


@cache
def money(name):
    """Of the sales, only the inspected have a true class."""
    label, amount, unused = MONEY[name]
    table = mirror_table(f"money/{name}.csv.gz").drop(columns=unused)
    table = table[table[label] != "unkn"].rename(columns={amount: "amount"})
    return table.drop(columns=label), table[label].isin([1, "fraud"]).to_numpy()


def problem(case, seed, role):
    """Return X with a column "amount", the known positives, the true classes, and a generator."""
    rng = np.random.default_rng(seed)
    if case in MONEY:
        X, y = money(case)
        rows = rng.permutation(len(y))[:MOST_ROWS]
        X, y = X.iloc[rows].reset_index(drop=True), y[rows]
        return X, y & (rng.random(len(y)) < SHARE_KNOWN), y, rng
    names = tables(case, role)
    X, s, y, _ = draw(case, names[seed % len(names)], seed)
    X = pd.DataFrame(X).reset_index(drop=True).rename(columns=str)
    return X.assign(amount=rng.lognormal(7, 1, len(y))), s, y, rng


def values_of(X, goal):
    return X["amount"].fillna(0).to_numpy() if goal == "total" else np.ones(len(X))


def check(review, n, goal, y):
    rows = review.next(n, goal)
    review.answer(rows, y[rows])
    return rows


def holds(estimate, truth):
    margin = 1e-9 * abs(truth)
    return float(estimate.low - margin <= truth <= estimate.high + margin)


def rival_error(values, y, rng):
    """Return the mean error of systematic sampling by size, in a random order.

    With sizes of 1 that is a simple random sample. Rows above the step are all checked.
    """
    sizes = np.abs(values)
    is_certain = np.zeros(len(y), dtype=bool)
    while True:
        step = sizes[~is_certain].sum() / (N_CHECKS - is_certain.sum())
        if not (sizes[~is_certain] > step).any():
            break
        is_certain |= sizes > step
    signed = np.sign(values) * y
    errors = []
    for _ in range(N_RIVAL_SAMPLES):
        order = rng.permutation(np.flatnonzero(~is_certain))
        points = step * (rng.random() + np.arange(N_CHECKS - is_certain.sum()))
        drawn = order[np.searchsorted(np.cumsum(sizes[order])[:-1], points)]
        errors.append(step * signed[drawn].sum() - (values * y)[~is_certain].sum())
    return np.abs(errors).mean()


def two_rounds(job):
    """The rival gets the tips and late labels first, and then draws all its checks."""
    case, goal, seed, role = job
    X, s, y, rng = problem(case, seed, role)
    review = Review(X, s, amount="amount", random_state=seed)
    first = check(review, N_CHECKS // 2, goal, y)
    tips = rng.choice(np.setdiff1d(np.flatnonzero(y & ~s), first), N_TIPS, replace=False)
    review.answer(tips, "yes")
    s = s | (y & (rng.random(len(y)) < SHARE_LABELLED_LATE))
    review.update(X, s)
    check(review, N_CHECKS // 2, goal, y)

    values = values_of(X, goal)
    hidden = values * (y & ~s)
    estimate = getattr(review, goal)()
    is_open = ~s & ~np.isin(np.arange(len(y)), tips)
    # The parts follow a column, so that they differ in their rates.
    column = X.select_dtypes("number").iloc[:, 0].fillna(0)
    parts = pd.qcut(column.rank(method="first"), N_PARTS, labels=False).to_numpy()
    by_part = getattr(review, goal)(by=parts).itertuples()
    return {
        "case": case,
        "goal": goal,
        "error": abs(estimate.value / hidden.sum() - 1),
        "rival's": rival_error(values[is_open], y[is_open], rng) / hidden.sum(),
        "bias": estimate.value / hidden.sum() - 1,
        "covers": holds(estimate, hidden.sum()),
        "width": (estimate.high - estimate.low) / hidden.sum(),
        "parts cover": np.mean(
            [holds(part, hidden[parts == part.Index].sum()) for part in by_part]
        ),
    }


def watching(job):
    case, goal, seed, role = job
    X, s, y, _ = problem(case, seed, role)
    review = Review(X, s, amount="amount", random_state=seed)
    for n_checks in range(CHECKS_A_LOOK, MOST_CHECKS + 1, CHECKS_A_LOOK):  # noqa: B007
        check(review, CHECKS_A_LOOK, goal, y)
        estimate = getattr(review, goal)()
        if estimate.high - estimate.low <= WANTED_WIDTH * estimate.value:
            break
    truth = values_of(X, goal) @ (y & ~s)
    return {"case": case, "goal": goal, "checks": n_checks, "covers": holds(estimate, truth)}


def months(seed):
    """Each month's card holders are older and likelier to default, and their bills inflate.

    Each month the confirmed rows are labelled, other labels arrive, some bills are corrected, and
    the rows of half a year ago go.
    """
    rng = np.random.default_rng(seed)
    X, y = money("taiwan_default")
    rows = rng.permutation(len(y))[: (N_MONTHS + 1) * ROWS_A_MONTH]
    arrival = X["AGE"].to_numpy()[rows] + rng.normal(LATER_IF_POSITIVE * y[rows], BLUR)
    rows = rows[np.argsort(arrival)]
    month = np.arange(len(rows)) // ROWS_A_MONTH
    X, y = X.iloc[rows].reset_index(drop=True).astype(float).rename_axis("holder"), y[rows]
    X["amount"] *= INFLATION**month
    is_large = X["amount"] > X["amount"].median()
    s = y & (rng.random(len(y)) < np.where(is_large, *SHARES_KNOWN_BY_SIZE))

    lines, answered = [], {}
    with tempfile.TemporaryDirectory() as folder:
        Review(X[month == 0], s[month == 0], amount="amount", folder=folder, random_state=seed)
        for now in range(N_MONTHS + 1):
            review = Review.open(folder)
            present = (month <= now) & (month > now - MONTHS_KEPT)
            if now:
                s = s | (y & (month < now) & (rng.random(len(y)) < SHARE_LABELLED_LATE))
                s[[row for row in answered if y[row]]] = True
                is_corrected = (month < now) & (rng.random(len(y)) < SHARE_CORRECTED)
                X.loc[is_corrected, "amount"] *= CORRECTION
                review.update(X[present], s[present])
            for n, goal in ((CHECKS_A_MONTH, ("count", "total")[now % 2]), (FINDS_A_MONTH, "find")):
                answered |= {row: y[row] for row in check(review, n, goal, y)}
            hidden = y & ~s & present
            stored = review.history().set_index("row")["answer"] == "yes"
            count = review.count()
            lines.append(
                {
                    "month": now,
                    "count covers": holds(count, hidden.sum()),
                    "total covers": holds(review.total(), X["amount"] @ hidden),
                    "error": abs(count.value / hidden.sum() - 1),
                    "bias": count.value / hidden.sum() - 1,
                    "answers lost": len(answered.items() - stored.to_dict().items()),
                }
            )
    return lines


def shortlist(review, X, s, y, rng):
    """the precision of a shortlist, from 50 checks"""
    check(review, N_CHECKS // 2, "precision", y)
    return review.precision(), y[review.shortlist()].mean()


def unsure(review, X, s, y, rng):
    """a fifth of the positive checks are left unsure"""
    rows = review.next(N_CHECKS, "count")
    review.answer(rows, np.where(y[rows] & (rng.random(len(rows)) < A_FIFTH), np.nan, y[rows]))
    return review.count(), (y & ~s).sum()


def much_finding(review, X, s, y, rng):
    """300 of the likeliest rows are read between the rounds"""
    for n, goal in [(N_CHECKS // 2, "count"), (N_FINDS, "find"), (N_CHECKS // 2, "count")]:
        check(review, n, goal, y)
    return review.count(), (y & ~s).sum()


def total_by_count(review, X, s, y, rng):
    """a total from the checks for a count"""
    check(review, N_CHECKS, "count", y)
    return review.total(), X["amount"] @ (y & ~s)


def both_signs(review, X, s, y, rng):
    """a total, with a third of the amounts negative"""
    X = X.assign(amount=X["amount"] * rng.choice([1, 1, -1], len(y)))
    review = Review(X, s, amount="amount", random_state=rng)
    check(review, N_CHECKS, "total", y)
    return review.total(), X["amount"] @ (y & ~s)


def taken_out(review, X, s, y, rng):
    """the confirmed rows, and a fifth of the others, leave between the rounds"""
    rows = np.array(check(review, N_CHECKS // 2, "count", y))
    stays = ~np.isin(np.arange(len(y)), rows[y[rows]]) & (rng.random(len(y)) > A_FIFTH)
    review.update(X[stays], s[stays])
    check(review, N_CHECKS // 2, "count", y)
    return review.count(), (y & ~s & stays).sum()


def in_groups(review, X, s, y, rng):
    """100 people are checked, each with several rows (RAND's health insurance experiment)"""
    X, s, y, groups = draw("twins", "randhie", int(rng.integers(FIRST_SEED, 2 * FIRST_SEED)))
    review = Review(pd.DataFrame(X).reset_index(drop=True), s, groups=groups, random_state=rng)
    check(review, N_CHECKS, "count", y)
    return review.count(), (y & ~s).sum()


OTHERS = [shortlist, unsure, much_finding, total_by_count, both_signs, taken_out, in_groups]


def others(job):
    """The four hard cases take turns."""
    story, seed, role = job
    X, s, y, rng = problem(HARD_CASES[seed % len(HARD_CASES)], seed, role)
    estimate, truth = story(Review(X, s, amount="amount", random_state=seed), X, s, y, rng)
    error = estimate.value / truth - 1
    return {
        "case": story.__doc__,
        "error": abs(error),
        "bias": error,
        "covers": holds(estimate, truth),
    }


def report_rounds(rows):
    frame = pd.DataFrame(rows)
    kinds = frame.assign(
        case=np.where(frame["case"].isin(list(MONEY)), "all money", "all hard cases")
    )
    frame = pd.concat([frame, kinds, frame.assign(case="all")])
    by_case = frame.groupby(["goal", "case"], sort=False)
    means = by_case.mean()
    means.insert(2, "ratio", means["error"] / means["rival's"])
    means.insert(3, "its standard error", by_case["error"].sem() / means["rival's"])
    show(means.sort_index(level="goal", sort_remaining=False))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["rounds", "watching", "months", "others"])
    parser.add_argument("--role", default="confirmed", choices=["developed", "confirmed"])
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    options = parser.parse_args()
    role = options.role
    seeds = range(options.first_seed, options.first_seed + options.draws)
    cases = [*HARD_CASES, *(MONEY if role == "confirmed" else ["credit_data"])]

    def jobs(seeds):
        return [
            (c, goal, seed, role) for c in cases for goal in ("count", "total") for seed in seeds
        ]

    with ProcessPoolExecutor(initializer=warnings.simplefilter, initargs=["ignore"]) as pool:
        if "rounds" in options.parts:
            report_rounds(pool.map(two_rounds, jobs(seeds)))
        if "watching" in options.parts:
            frame = pd.DataFrame(pool.map(watching, jobs(seeds[: len(seeds) // 16])))
            show(frame.drop(columns="goal").groupby("case", sort=False).mean())
            show(frame.drop(columns="case").groupby("goal").mean())
        if "months" in options.parts:
            lines = [line for run in pool.map(months, seeds[: len(seeds) // 3]) for line in run]
            show(pd.DataFrame(lines).groupby("month").mean())
        if "others" in options.parts:
            rows = pool.map(others, product(OTHERS, seeds[: len(seeds) // 3], [role]))
            show(pd.DataFrame(rows).groupby("case", sort=False).mean())


if __name__ == "__main__":
    main()

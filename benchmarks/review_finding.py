"""How much of a review must be read, and when it can stop, beside a replica of ASReview and buscar.

A script plays the reviewer, from five known papers. The model was chosen on the reviews
"developed", and the trend's prior on all of them. Neither has seen the other texts.
It needs reviews/, natural/, tcdb/ and the hard cases' tables under POSONLY_DATA.

    python benchmarks/review_finding.py [papers] [texts] [tables] [page] [--draws 10]
    python benchmarks/review_finding.py --picture FILE
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from common import mirror_table, show, source
from hard_draws import REVIEWS, draw, tables
from matplotlib.figure import Figure
from scipy import sparse
from scipy.stats import hypergeom
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from posonly import Review
from posonly.review import rounds
from posonly.review.answers import Given
from posonly.review.goals import ROWS_TO_READ
from posonly.review.records import word_of

FIRST_SEED = 3000  # lower ones were looked at in development
LATER_FOR_TABLES = 1000  # and for tables, these too
N_KNOWN = 5
BATCH = 10  # rows between two fits, for both tools
BATCH_OF_A_TABLE = 30
TARGETS = (0.8, 0.9, 0.95)
TARGETS_OF_THE_PAGE = (0.8, 0.9)  # 0.95 takes nearly all rows, one fit each
N_SUBCLASSES = 3
PICTURED, PICTURED_TARGET = "kitchenham", 0.9

# ASReview's default model, ELAS u4.
REPLICA_C = 0.11
REPLICA_RATIO = 9.8
BUSCAR_RISK = 0.05

SIZES_OF_DIGITS = (80, 60, 1860)  # the first class, the second, and the negatives
N_KNOWN_DIGITS = 10

OTHER_TEXTS = ["proteins", "code comments"]
SIZES_OF_TEXTS = [(400, 20), (800, 80), (1200, 15), (1500, 40), (2000, 100)]  # rows and positives


@cache
def papers(name):
    table = mirror_table(f"reviews/{name}.csv.gz")
    X = table[["title", "abstract"]]
    return X, replica_words(X), table["included"].to_numpy() == 1


@cache
def all_texts(name):
    """The proteins' records come as words that are numbered."""
    if name == "proteins":
        counts = source("tcdb")
        rows = sparse.csr_matrix(counts.X)
        texts = [" ".join(f"{word:06}" for word in row.indices) for row in rows]
        return pd.Series(texts), counts.positive
    table = mirror_table("natural/technical_debt.csv.gz").drop_duplicates("comment")
    return table["comment"], table["corrected_label"].to_numpy() == 1


def other_texts(name, seed, rng):
    """Return a sample that has the size of a review."""
    texts, y = all_texts(name)
    n_rows, n_positives = SIZES_OF_TEXTS[seed % len(SIZES_OF_TEXTS)]
    sizes = [(y, n_positives), (~y, n_rows - n_positives)]
    rows = rng.permutation(np.hstack([rng.choice(np.flatnonzero(of), n, False) for of, n in sizes]))
    X = pd.DataFrame({"title": "", "abstract": texts.to_numpy()[rows]})
    return X[["abstract"]], replica_words(X), y[rows]


def replica_words(X):
    reader = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, max_df=0.95)
    return reader.fit_transform(X["title"].fillna("") + " " + X["abstract"].fillna(""))


def subclass(words, positives, rng):
    """Cluster the positives by topic, and return one cluster that has enough."""
    topics = normalize(TruncatedSVD(10, random_state=0).fit_transform(words[positives]))
    clusters = KMeans(N_SUBCLASSES, random_state=int(rng.integers(2**31))).fit_predict(topics)
    return positives[clusters == rng.choice(np.flatnonzero(np.bincount(clusters) >= N_KNOWN))]


def by_posonly(X, s, y, seed, batch):
    """Return the answers in order, the stop for each target, and the hits of recall's interval."""
    texts = list(pd.DataFrame(X).columns.intersection(["title", "abstract"]))
    review = Review(X, s, random_state=seed, text_columns=texts)
    found, stops, hits = [], {}, []
    while len(stops) < len(TARGETS) or s.sum() + sum(found) < max(TARGETS) * y.sum():
        rows = review.next(batch)
        review.answer(rows, y[rows])
        found += y[rows].tolist()
        if len(stops) < len(TARGETS):
            if recall := review.recall():
                hits.append(recall.low <= (s.sum() + sum(found)) / y.sum() <= recall.high)
            for target in TARGETS:
                if review.can_stop(target):
                    stops.setdefault(target, len(found))
    return np.array(found), stops, hits


def on_the_page(X, s, y, seed):
    """It gives a verdict after every answer, and picks each row without the last answer."""
    session = Review(X, s, random_state=seed, text_columns=["title", "abstract"])._session
    found, stops = [], {}
    state = before = session.state()
    while len(stops) < len(TARGETS_OF_THE_PAGE):
        picks = rounds.likeliest(before, session.model(before).scores, ROWS_TO_READ, seed)
        with session.folder.writing():
            (row,), _ = rounds.for_finding(session.folder, state, picks.first_among(state.unread))
        session.answer([Given(int(row), word_of(y[row]))])
        found.append(y[row])
        before, state = state, session.state()
        for target in TARGETS_OF_THE_PAGE:
            if state.search.verdict(target):
                stops.setdefault(target, len(found))
    return np.array(found), stops


def of_the_page(job):
    """Both ways start from the same papers."""
    name, seed = job
    X, _, y = papers(name)
    known = np.random.default_rng(seed).choice(np.flatnonzero(y), N_KNOWN, replace=False)
    s = np.isin(np.arange(len(y)), known)
    row = measures("page", *on_the_page(X, s, y, seed), s, y)
    row |= measures("by tens", *by_posonly(X, s, y, seed, BATCH)[:2], s, y)
    return {"known": "random", "data": name} | {k: v for k, v in row.items() if "95" not in k}


def by_replica(words, s, y, rng):
    """It needs one negative to start, and gets that for nothing."""
    read = [*np.flatnonzero(s), rng.choice(np.flatnonzero(~y))]
    n_given = len(read)
    stops = {}
    while len(read) < len(y):
        classes = y[read]
        weights = np.where(classes, REPLICA_RATIO * (~classes).sum() / classes.sum(), 1)
        svm = LinearSVC(C=REPLICA_C, random_state=0)
        svm.fit(words[read], classes, sample_weight=weights / weights.mean())
        scores = svm.decision_function(words)
        scores[read] = -np.inf
        read += np.argsort(-scores)[: min(BATCH, len(y) - len(read))].tolist()
        for target in TARGETS:
            if buscar(y[read[n_given:]], len(y) - n_given, s.sum(), target) < BUSCAR_RISK:
                stops.setdefault(target, len(read) - n_given)
        if len(stops) == len(TARGETS) and y[read].sum() >= max(TARGETS) * y.sum():
            break
    return y[read[n_given:]], stops


def buscar(found, n_rows, n_known, target):
    """Return the least p-value, over the last stretches of answers, of having missed the target.

    Callaghan and Müller-Hansen (2020). The known papers count as found, as they do for posonly.
    """
    starts = np.append(0, np.flatnonzero(found) + 1)
    before = np.append(0, np.cumsum(found))[starts]
    n_too_many = int((n_known + found.sum()) / target + 1e-9) + 1 - n_known - before
    n_then = n_rows - starts
    if (n_too_many > n_then).any():
        return 0.0
    return np.nanmin(hypergeom.cdf(found.sum() - before, n_then, n_too_many, len(found) - starts))


def measures(tool, found, stops, s, y):
    recalls = (s.sum() + np.append(0, np.cumsum(found))) / y.sum()
    row = {f"{tool}: to 95%": np.argmax(recalls >= 0.95) / len(y)}
    for target, n_read in stops.items():
        row[f"{tool}: stop {target}"] = n_read / len(y)
        row[f"{tool}: right {target}"] = float(recalls[n_read] >= target)
    return row


def of_papers(job):
    known, name, seed = job
    rng = np.random.default_rng(seed)
    X, words, y = other_texts(name, seed, rng) if name in OTHER_TEXTS else papers(name)
    if known == "shuffled":
        y = rng.permutation(y)
    pool = subclass(words, np.flatnonzero(y), rng) if known == "subclass" else np.flatnonzero(y)
    s = np.isin(np.arange(len(y)), rng.choice(pool, N_KNOWN, replace=False))
    batch = 3 * BATCH if known == "shuffled" else BATCH  # nearly all is read, at little interest
    found, stops, hits = by_posonly(X, s, y, seed, batch)
    row = {"known": known, "data": name, **measures("posonly", found, stops, s, y)}
    if known == "random":
        row |= measures("replica", *by_replica(words, s, y, rng), s, y)
    return row | {"recall's interval covers": np.mean(hits)}


def two_digits(name, rng):
    """Two classes are positive, and all the known rows are of the first."""
    table = mirror_table(f"more/{name}.csv.gz")
    classes = table.pop(table.columns[-1]).to_numpy()
    first, second = rng.choice(np.unique(classes), 2, replace=False)
    kinds = [classes == first, classes == second, ~np.isin(classes, [first, second])]
    drawn = zip(kinds, SIZES_OF_DIGITS, strict=True)
    rows = np.concatenate([rng.choice(np.flatnonzero(kind), n, False) for kind, n in drawn])
    return table.to_numpy()[rows], np.arange(len(rows)) < N_KNOWN_DIGITS, ~kinds[-1][rows]


def of_a_table(job):
    known, name, seed = job
    if known == "one class of two":
        X, s, y = two_digits(name, np.random.default_rng(seed))
    else:
        X, s, y, _ = draw(known, name, seed)
        X = pd.DataFrame(X).reset_index(drop=True)
    found, stops, hits = by_posonly(X, s, y, seed, BATCH_OF_A_TABLE)
    row = {"known": known, "data": name, **measures("posonly", found, stops, s, y)}
    return row | {"recall's interval covers": np.mean(hits)}


def draw_picture(path, seed):
    """Show one run of each tool on one review."""
    rng = np.random.default_rng(seed)
    X, words, y = papers(PICTURED)
    s = np.isin(np.arange(len(y)), rng.choice(np.flatnonzero(y), N_KNOWN, replace=False))
    runs = {
        "posonly": by_posonly(X, s, y, seed, BATCH)[:2],
        "replica of ASReview, with buscar": by_replica(words, s, y, rng),
    }
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    for (tool, (found, stops)), style in zip(runs.items(), ["-", "--"], strict=True):
        n_found = N_KNOWN + np.append(0, np.cumsum(found))
        stop = stops[PICTURED_TARGET]
        (line,) = axes.plot(n_found[: stop + 1], style, label=f"{tool}: stops at {stop:,}")
        axes.plot(stop, n_found[stop], "o", color=line.get_color())
    axes.axhline(y.sum(), color="grey", linewidth=0.5)
    axes.set(xlim=(0, len(y)), ylim=(0, None), xlabel=f"papers read, of {len(y):,}")
    axes.set_ylabel(f"relevant papers found, of {y.sum()}")
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=110)


def report(rows):
    frame = pd.DataFrame(rows)
    means = frame.drop(columns="data").groupby("known", sort=False).mean()
    show(means.assign(runs=frame["known"].value_counts()).T.rename_axis("mean"))
    if "replica: to 95%" in frame:
        columns = frame.filter(regex=r"to 95%|0\.9$").columns
        show(frame[frame["known"] == "random"].groupby("data")[columns].mean())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["papers", "texts", "tables"])
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--picture", help="only draw one run, to this file")
    options = parser.parse_args()
    if options.picture:
        draw_picture(options.picture, options.first_seed)
        return

    def seeds(times=1, later=0):
        first = options.first_seed + later
        return range(first, first + times * options.draws)

    def jobs(kinds, names, seeds):
        return list(product(kinds, names, seeds))

    kinds = ["random", "subclass"]
    with ProcessPoolExecutor(initializer=warnings.simplefilter, initargs=["ignore"]) as pool:
        if "papers" in options.parts:
            report(pool.map(of_papers, jobs([*kinds, "shuffled"], REVIEWS["confirmed"], seeds())))
            report(pool.map(of_papers, jobs(["random"], REVIEWS["developed"], seeds())))
        if "page" in options.parts:
            names = [name for role in REVIEWS.values() for name in role]
            report(pool.map(of_the_page, product(names, seeds())))
        if "texts" in options.parts:
            report(pool.map(of_papers, jobs(kinds, OTHER_TEXTS, seeds(3))))
        if "tables" in options.parts:
            cases = {case: tables(case, "confirmed") for case in ("usual", "bias: subclass")}
            cases["one class of two"] = ["optdigits"]
            in_turn = [
                (case, names[seed % len(names)], seed)
                for case, names in cases.items()
                for seed in seeds(2, later=LATER_FOR_TABLES)
            ]
            report(pool.map(of_a_table, in_turn))


if __name__ == "__main__":
    main()

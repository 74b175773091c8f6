"""The automatic classifier on the data sets of the study `hard-cases`.

It measures what a study's metrics cannot: the warnings, the intervals, requests, checks, and
LightGBM, which the package does not depend on. Each case's draws go round its tables in turn.

    python benchmarks/hard_cases.py [--tables developed] [--draws 42] [--keep FILE]
"""

import argparse
import json
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from hard_draws import CASES, draw, tables
from hard_report import BIASED, REQUESTS, report
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

from posonly import (
    AutoPUClassifier,
    LabelLeakWarning,
    LabellingBiasWarning,
    NoSignalWarning,
    NumericEncoder,
)
from posonly.assessment.findings import conclude
from posonly.assessment.ledger import Ledger
from posonly.assessment.thresholds import Goal

FIRST_SEED = 2000  # lower ones were looked at in development
N_DRAWS_FOR_RIVALS = 14  # two of each table, since they take about half of a trial's time
N_CHECKS = 100
SURE = 0.9  # a score
ALL_CASES = [*CASES, "reviews"]
CHECKED = ["usual", "few", "rare", "reviews", *BIASED]
WITHOUT_RIVALS = ["none hidden", "no signal", "reviews"]
RIVALS = {
    "lightgbm": LGBMClassifier(
        n_estimators=200, learning_rate=0.04, num_leaves=12, n_jobs=1, verbose=-1, random_state=0
    ),
    "forest": RandomForestClassifier(200, min_samples_leaf=5, random_state=0),
}


def fit(data, seed, checked=None, labelling="random"):
    """Return the model and its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = AutoPUClassifier(labelling=labelling, random_state=seed)
        model.fit(data.X, data.s, groups=data.groups, checked=checked)
    return model, caught


def measures(model, data):
    hidden = data.y[~data.s]
    predicted = model.oof_decision_[~data.s] > 0
    sure = model.oof_proba_[~data.s, 1] >= SURE
    row = {
        "sure": sure.sum(),
        "sure_and_positive": hidden[sure].sum(),
        "prior": model.prior_,
        "low": model.prior_interval_[0],
        "high": model.prior_interval_[1],
        "claimed": model.estimated_precision_,
        "precision": hidden[predicted].mean(),
        "precision_low": model.precision_interval_[0],
        "precision_high": model.precision_interval_[1],
    }
    if hidden.any():
        row["ap"] = average_precision_score(hidden, model.oof_decision_[~data.s])
        row["f"] = f1_score(hidden, predicted)
        row["recall"] = predicted[hidden].mean()
        row["recall_low"], row["recall_high"] = model.recall_interval_
    return row


def requests(model, data, ledger):
    """What was reached, for each request that was granted. A request needs no further fit."""
    hidden = data.y[~data.s]
    row = {}
    for measure, wanted in REQUESTS:
        findings = conclude(model.scoring_, "random", ledger, Goal(**{measure: wanted}))
        if findings.outcome.granted:
            ranking = findings.ranking
            left = ranking.labels.candidates[~data.s]
            above = ranking.above[~data.s][left]
            positive = hidden[left]
            reached = positive[above].mean() if measure == "precision" else above[positive].mean()
            row[f"{measure} {wanted}"] = reached if positive.any() or measure == "precision" else 1
    return row


def warned(model, caught):
    categories = {warning.category for warning in caught}
    return {
        "no_signal": NoSignalWarning in categories,
        "bias": LabellingBiasWarning in categories,
        "leak": LabelLeakWarning in categories,
        "near_copies": any("groups=" in str(warning.message) for warning in caught),
        "nothing_hidden": "no positives seem" in model.explain(),
    }


def rivals(data, seed):
    X = data.X if sparse.issparse(data.X) else NumericEncoder().fit_transform(data.X)
    groups = np.arange(len(data.s)) if data.groups is None else data.groups
    folds = list(StratifiedGroupKFold(shuffle=True, random_state=seed).split(X, data.s, groups))
    row = {}
    for name, rival in RIVALS.items():
        scores = cross_val_predict(rival, X, data.s, cv=folds, method="predict_proba")[:, 1]
        row[name] = average_precision_score(data.y[~data.s], scores[~data.s])
    return row


def planned_checks(model, data, seed):
    plan = model.plan_checks(N_CHECKS, random_state=seed)
    estimate = plan.estimate(data.y[plan.rows])
    hidden = data.y[~data.s]
    predicted = model.oof_decision_[~data.s] > 0
    low, high = estimate.precision_interval
    least, most = estimate.recall_interval
    return {
        "prior": estimate.prior,
        "low": estimate.interval[0],
        "high": estimate.interval[1],
        "covers_precision": low <= hidden[predicted].mean() <= high,
        "covers_recall": least <= predicted[hidden].mean() <= most,
        "contradicts": estimate.contradicts_random_labelling,
    }


def requests_after_checks(model, data, seed):
    plan = model.plan_checks(N_CHECKS, random_state=seed)
    ledger = plan.with_answers(data.y[plan.rows])
    return requests(fit(data, seed, ledger.answers)[0], data, ledger)


def top_fed_back(model, data, seed):
    ranked = np.argsort(-np.where(data.s, -np.inf, model.oof_decision_))
    top = ranked[:N_CHECKS]
    rest = ranked[N_CHECKS : (~data.s).sum()]
    checked = np.full(len(data.s), np.nan)
    checked[top] = data.y[top]
    refitted, _ = fit(data, seed, checked)
    return {
        "prior": refitted.prior_,
        "ap_before": average_precision_score(data.y[rest], model.oof_decision_[rest]),
        "ap_after": average_precision_score(data.y[rest], refitted.oof_decision_[rest]),
    }


def trial(job, skipped=()):
    warnings.simplefilter("ignore")
    case, table, seed, has_rivals = job
    data = draw(case, table, seed)
    model, caught = fit(data, seed)
    parts = {"": measures(model, data) | warned(model, caught)}
    if case not in BIASED:
        parts["asked_"] = requests(model, data, Ledger.empty(len(data.s)))
    if "rivals" not in skipped and has_rivals:
        parts["rival_"] = rivals(data, seed)
    if case in CHECKED:
        parts["checks_"] = planned_checks(model, data, seed)
    if "requests" not in skipped and case in CHECKED:
        parts["checked_asked_"] = requests_after_checks(model, data, seed)
    if "refits" not in skipped and case in CHECKED and case != "reviews":
        parts["top_"] = top_fed_back(model, data, seed)
    if "refits" not in skipped and case in ("usual", *BIASED):
        parts["mode_"] = measures(fit(data, seed, labelling="biased")[0], data)
    if case == "twins":
        single = data.one_row_each()
        parts["single_"] = measures(fit(single, seed)[0], single)
        parts["ungrouped_"] = warned(*fit(data._replace(groups=None), seed))
    row = {part + key: float(value) for part in parts for key, value in parts[part].items()}
    return {"case": case, "table": table, "seed": seed, "truth": data.y[~data.s].mean()} | row


def jobs(role, n_draws, cases, first_seed):
    for number in range(n_draws):
        for case in cases:
            names = tables(case, role)
            has_rivals = number < N_DRAWS_FOR_RIVALS and case not in WITHOUT_RIVALS
            yield case, names[number % len(names)], first_seed + number // len(names), has_rivals


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--tables", choices=("confirmed", "developed"), default="confirmed")
    parser.add_argument("--draws", type=int, default=42)
    parser.add_argument("--cases", nargs="+", choices=ALL_CASES, default=ALL_CASES)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument(
        "--skip",
        nargs="+",
        choices=("rivals", "requests", "refits"),
        default=(),
        help="the slow parts: rivals, requests after checks, and refits with other settings",
    )
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a file of finished trials, to resume from")
    options = parser.parse_args()

    kept = options.keep.read_text() if options.keep and options.keep.exists() else ""
    rows = [json.loads(line) for line in kept.splitlines()]
    done = {(row["case"], row["table"], row["seed"]) for row in rows}
    wanted = jobs(options.tables, options.draws, options.cases, options.first_seed)
    left = [job for job in wanted if job[:3] not in done]
    with ProcessPoolExecutor(options.workers) as pool:
        for row in pool.map(partial(trial, skipped=options.skip), left):
            rows.append(row)
            if options.keep:
                with options.keep.open("a") as file:
                    print(json.dumps(row), file=file)
    report(pd.DataFrame(rows))


if __name__ == "__main__":
    main()

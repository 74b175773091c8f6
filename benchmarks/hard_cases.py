"""The automatic classifier on the data sets of the study `hard-cases`.

It measures what a study's metrics cannot: the warnings, the precision's interval, checks, and
LightGBM, which the package does not depend on. Each case's draws go round its tables in turn.

    python benchmarks/hard_cases.py [--tables developed] [--draws 42] [--keep FILE]
"""

import argparse
import json
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from hard_draws import CASES, draw, tables
from hard_report import BIASED, report
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

from posonly import AutoPUClassifier, LabellingBiasWarning, NoSignalWarning, NumericEncoder

FIRST_SEED = 1000  # lower ones were looked at in development
N_CHECKS = 100
CHECKED = ["usual", "few", "rare", *BIASED]
RIVALS = {
    "lightgbm": LGBMClassifier(
        n_estimators=200, learning_rate=0.04, num_leaves=12, n_jobs=1, verbose=-1, random_state=0
    ),
    "forest": RandomForestClassifier(200, min_samples_leaf=5, random_state=0),
}


def fit(data, seed, checked=None, **options):
    """Return the model and its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = AutoPUClassifier(random_state=seed, **options)
        model.fit(data.X, data.s, groups=data.groups, checked=checked)
    return model, caught


def measures(model, data):
    hidden = data.y[~data.s]
    called = model.oof_decision_[~data.s] > 0
    row = {
        "prior": model.prior_,
        "low": model.prior_interval_[0],
        "high": model.prior_interval_[1],
        "at_most": model.prior_is_upper_bound_,
        "claimed": model.estimated_precision_,
        "precision": hidden[called].mean(),
        "precision_low": model.precision_interval_[0],
        "precision_high": model.precision_interval_[1],
    }
    if hidden.any():
        row["ap"] = average_precision_score(hidden, model.oof_decision_[~data.s])
        row["f"] = f1_score(hidden, called)
    return row


def warned(model, caught):
    categories = {warning.category for warning in caught}
    return {
        "no_signal": NoSignalWarning in categories,
        "bias": LabellingBiasWarning in categories,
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
    called = model.oof_decision_[~data.s] > 0
    low, high = estimate.precision_interval
    least, most = estimate.recall_interval
    return {
        "prior": estimate.prior,
        "low": estimate.interval[0],
        "high": estimate.interval[1],
        "covers_precision": low <= hidden[called].mean() <= high,
        "covers_recall": least <= called[hidden].mean() <= most,
        "contradicts": estimate.contradicts_random_labelling,
    }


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


def trial(job):
    warnings.simplefilter("ignore")
    case, table, seed = job
    data = draw(case, table, seed)
    model, caught = fit(data, seed)
    parts = {"": measures(model, data) | warned(model, caught)}
    if case not in ("none hidden", "no signal"):
        parts["rival_"] = rivals(data, seed)
    if case in CHECKED:
        parts["checks_"] = planned_checks(model, data, seed)
        parts["top_"] = top_fed_back(model, data, seed)
    if case in ("usual", *BIASED):
        parts["mode_"] = measures(fit(data, seed, labelling="biased")[0], data)
    if case == "twins":
        single = data.one_row_each()
        parts["single_"] = measures(fit(single, seed)[0], single)
        parts["ungrouped_"] = warned(*fit(data._replace(groups=None), seed))
    row = {part + key: float(value) for part in parts for key, value in parts[part].items()}
    return {"case": case, "table": table, "seed": seed, "truth": data.y[~data.s].mean()} | row


def jobs(role, n_draws, cases):
    for number in range(n_draws):
        for case in cases:
            names = tables(case, role)
            yield case, names[number % len(names)], FIRST_SEED + number // len(names)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--tables", choices=("confirmed", "developed"), default="confirmed")
    parser.add_argument("--draws", type=int, default=42)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a file of finished trials, to resume from")
    options = parser.parse_args()

    kept = options.keep.read_text() if options.keep and options.keep.exists() else ""
    rows = [json.loads(line) for line in kept.splitlines()]
    done = {(row["case"], row["table"], row["seed"]) for row in rows}
    left = [job for job in jobs(options.tables, options.draws, options.cases) if job not in done]
    with ProcessPoolExecutor(options.workers) as pool:
        for row in pool.map(trial, left):
            rows.append(row)
            if options.keep:
                with options.keep.open("a") as file:
                    print(json.dumps(row), file=file)
    report(pd.DataFrame(rows))


if __name__ == "__main__":
    main()

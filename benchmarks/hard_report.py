"""The tables of hard_cases.py. Each figure is a mean over a case's draws."""

import pandas as pd
from common import show

BIASED = ["bias: easy", "bias: feature", "bias: subclass"]
REQUESTS = [("precision", 0.5), ("precision", 0.8), ("recall", 0.8), ("recall", 0.95)]
ROUNDING = 1e-9


def covers(low, value, high):
    return (low - ROUNDING <= value) & (value <= high + ROUNDING)


def relative_error(estimate, trials):
    return (estimate - trials.truth).abs() / trials.truth


def from_p_and_u(trials):
    return {
        "true prior": trials.truth,
        "estimate": trials.prior,
        "covers": covers(trials.low, trials.truth, trials.high),
        "width": trials.high - trials.low,
        "precision too high by": trials.claimed - trials.precision,
        "its interval covers": covers(
            trials.precision_low, trials.precision, trials.precision_high
        ),
        "recall's interval covers": covers(
            trials.recall_low, trials.recall, trials.recall_high
        ).where(trials.recall.notna()),
        "its width": trials.recall_high - trials.recall_low,
    }


def sure_rows(trials):
    totals = trials.groupby("case")[["sure", "sure_and_positive"]].transform("sum")
    return {"rows a draw": trials.sure, "positive": totals.sure_and_positive / totals.sure}


def requests(trials, part="asked_"):
    columns = {}
    for measure, wanted in REQUESTS:
        name = f"{measure} {wanted}"
        reached = trials.reindex(columns=[part + name]).iloc[:, 0]
        columns[f"{name}: granted"] = reached.notna()
        columns[f"{name}: reached"] = (reached >= wanted - ROUNDING).where(reached.notna())
    return columns


def requests_after_checks(trials):
    return requests(trials, "checked_asked_")


def warnings(trials):
    names = ["no_signal", "nothing_hidden", "bias", "leak", "near_copies"]
    return {name.replace("_", " "): trials[name] for name in names}


def ranking(trials):
    return {"AP": trials.ap, "LightGBM": trials.rival_lightgbm, "forest": trials.rival_forest}


def twins(trials):
    return {
        "F with groups": trials.f,
        "F, one row a group": trials.single_f,
        "warns without groups": trials.ungrouped_near_copies,
    }


def checks(trials):
    return {
        "error without": relative_error(trials.prior, trials),
        "error with": relative_error(trials.checks_prior, trials),
        "covers": covers(trials.checks_low, trials.truth, trials.checks_high),
        "width over count": (trials.checks_high - trials.checks_low) / trials.truth,
        "precision covered": trials.checks_covers_precision,
        "recall covered": trials.checks_covers_recall,
        "contradicts": trials.checks_contradicts,
    }


def feedback(trials):
    return {
        "error before": relative_error(trials.prior, trials),
        "error after": relative_error(trials.top_prior, trials),
        "AP of the rest, before": trials.top_ap_before,
        "AP after": trials.top_ap_after,
    }


def biased_mode(trials):
    return {
        "gain in AP": trials.mode_ap - trials.ap,
        "prior error": (trials.prior - trials.truth).abs(),
        "prior error, biased mode": (trials.mode_prior - trials.truth).abs(),
        "its interval covers": covers(trials.mode_low, trials.truth, trials.mode_high),
    }


# Each table, and a column that only its cases have.
TABLES = {
    from_p_and_u: "prior",
    sure_rows: "prior",
    requests: "prior",
    warnings: "prior",
    ranking: "rival_forest",
    twins: "single_f",
    checks: "checks_prior",
    requests_after_checks: "checked_asked_recall 0.8",
    feedback: "top_prior",
    biased_mode: "mode_prior",
}


def report(all_trials):
    for columns_of, needed in TABLES.items():
        if needed not in all_trials:
            continue
        trials = all_trials.dropna(subset=needed)
        cases = pd.DataFrame(columns_of(trials), dtype=float).groupby(trials.case, sort=False)
        print(columns_of.__name__.replace("_", " ").capitalize())
        show(cases.mean().assign(draws=cases.size()))

"""The columns of the results, beside the axes and the metrics."""

from posonly.study.config._cell import HALVES

FIT_KEYS = ("replicate", "fold", "method")
FIT_NOTES = ("status", "failure", "chosen", "selected_by")
PRIORS = ("true_prior", "given_prior", "estimated_prior")
HALF_METRICS = ("accuracy", "auc")  # those that are also scored on each half of a fold
HALF_SCORES = tuple(f"{metric}_{half}" for half in HALVES for metric in HALF_METRICS)
ROW_COLUMNS: tuple[str, ...] = ("row", "labelled", "positive", "score", "predicted", "probability")

SCORE_COLUMNS: tuple[str, ...] = (*FIT_KEYS, "fit_seconds", *HALF_SCORES, *PRIORS, *FIT_NOTES)
VERDICT_COLUMNS: tuple[str, ...] = (
    *("n_replicates", "n_fits", "n_failed", "metric", "best", "against", "outcome"),
    *("p_value", "p_adjusted", "n_pairs", "decidable", "tied", "on_choice", "on_report"),
)

"""`assess`: check what was asked, fit the estimator, and hand its scores to the assessment."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from posonly._utils.errors import InputError
from posonly._utils.types import Features, Rows
from posonly._utils.validation import Seed, check_enough, positions_of, read_labels, take
from posonly.assessment import findings, rows
from posonly.assessment.copies import find_copies
from posonly.assessment.findings import LIBRARY_TERMS, Terms
from posonly.assessment.ledger import Ledger, match_rows
from posonly.assessment.plan import CheckPlan
from posonly.assessment.result import Assessment, Table
from posonly.assessment.rows import LEAST_GROUPS, ColumnNames
from posonly.assessment.thresholds import Goal
from posonly.fitting import Method, Task, fit_method
from posonly.preprocessing.columns import free_text_positions

_NO_ROW_PASSES = np.inf  # as a threshold


def assess(
    estimator: BaseEstimator | str,
    X: Features,
    s: ArrayLike,
    *,
    labelling: str = "unknown",
    groups: ArrayLike | None = None,
    checked: ArrayLike | Ledger | None = None,
    random_state: Seed = None,
    prior: float | None = None,
    precision: float | None = None,
    recall: float | None = None,
    top: int | None = None,
    labelling_columns: ColumnNames = None,
    text_columns: ColumnNames = None,
) -> Assessment:
    """Rank the rows with any classifier, and say what is known of the hidden positives.

    P and U alone give a ranking. A count, a precision and a recall also need a basis: your word on
    how the known positives were chosen, a prior, or planned checks.

    Parameters
    ----------
    estimator : classifier or str
        Any scikit-learn classifier, or a method's id such as "auto". It is cloned. Unless it takes
        categories and gaps itself, it gets the columns as numbers.
    X : array, DataFrame or sparse matrix of shape (n_rows, n_columns)
    s : array of shape (n_rows,)
        1 for a known positive and 0 for an unlabelled row.
    labelling : {"unknown", "random", "biased"}, default="unknown"
        "random" says that the known positives are a random sample of all positives (SCAR).
        "biased" says that this holds only within each kind of positive (SAR).
    groups : array of shape (n_rows,) or None, default=None
        Rows of one person or thing have the same value. They stay in one fold.
    checked : array of shape (n_rows,), a plan's `with_answers(...)`, or None, default=None
        An array has 1 or 0 for each row that someone chose to look at, and otherwise NaN. Only
        the answers of a plan give a count.
    random_state : int, generator or None, default=None
        It replaces the estimator's own.
    prior : float or None, default=None
        The share of positives among the unlabelled rows, if it is known.
    precision, recall : float or None, default=None
        Put the threshold where the interval supports this much. They need a basis.
    top : int or None, default=None
        Otherwise, predict so many candidates positive. By default, F is made highest.
    labelling_columns : sequence of names or positions, or None, default=None
        With "biased": the columns on which a positive's chance of being known depends.
    text_columns : sequence of names or positions, or None, default=None
        Columns of free text. None finds them by their look.

    Returns
    -------
    Assessment
        With `scores`, `predicted`, `basis`, `count`, `precision`, `recall`, `warnings`,
        `summary()` and more.

    See Also
    --------
    AutoPUClassifier : The default classifier, as a scikit-learn estimator.
    read_table : Read a file as `posonly rank` does.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(1000, 2)) + 4 * (np.arange(1000) < 400)[:, None]
    >>> s = np.arange(1000) < 200
    >>> assess("auto-bayes", X, s, random_state=0).count is None
    True
    >>> count = assess("auto-bayes", X, s, labelling="random", random_state=0).count
    >>> count.low < 200 < count.high
    True
    """
    method = Method.of(estimator, random_state)
    goal = Goal(method.setting("precision", precision), method.setting("recall", recall), top)
    prior = method.setting("prior", prior)

    data = rows.as_rows(X)
    names = list(getattr(data, "columns", range(data.shape[1])))
    labelled = _read_known(s, data.shape[0])
    ledger = read_ledger(checked, data, labelled)
    texts = method.setting("text_columns", text_columns)
    text_positions = (
        free_text_positions(data) if texts is None else positions_of(texts, names, "text")
    )
    named = method.setting("labelling_columns", labelling_columns)
    labelling_positions = positions_of(named, names, "labelling")
    check_options(labelling, prior, goal, ledger)
    method.check_suits(labelling, prior, goal, labelling_positions)

    table = Table(data, text_positions, _originals(data, labelled, ledger, text_positions))
    kept = table.kept
    check_enough(labelled[kept], LEAST_GROUPS, LEAST_GROUPS, "assess")
    ledger = ledger.take(kept)
    task = Task(
        X=data if len(kept) == len(labelled) else take(data, kept),
        labelled=labelled[kept],
        groups=None if groups is None else rows.read_groups(groups, len(labelled))[kept],
        answers=ledger.answers,
        names=names,
        text_positions=text_positions,
        labelling=labelling,
        labelling_positions=labelling_positions,
        prior=prior,
    )
    fit = fit_method(method, task)

    calibration = fit.scoring.calibration
    can_predict = calibration.has_signal or calibration.is_given or ledger.rounds
    goal = goal._replace(threshold=fit.threshold if can_predict else _NO_ROW_PASSES)
    found = findings.conclude(fit.scoring, labelling, ledger, goal)
    for caution in findings.cautions(found):
        warnings.warn(caution, stacklevel=2)
    return Assessment(found, table, fit, method.given_seed)


def _read_known(s: ArrayLike, n_rows: int) -> np.ndarray:
    _, labelled = read_labels(s)
    if len(labelled) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but there are {len(labelled)} labels.")
    return labelled


def read_ledger(checked: ArrayLike | Ledger | None, X: Rows, labelled: np.ndarray) -> Ledger:
    if checked is None:
        return Ledger.empty(len(labelled))
    is_list_of_rounds = isinstance(checked, list) and any(isinstance(c, Ledger) for c in checked)
    if isinstance(checked, CheckPlan) or is_list_of_rounds:
        raise TypeError(
            "For planned checks, give checked=plan.with_answers(answers) of the latest plan. It "
            "holds the earlier rounds too."
        )
    if isinstance(checked, Ledger):
        if checked.fingerprints is not None:
            positions = match_rows(checked.fingerprints, rows.fingerprints_of_rows(X, labelled))
            checked = checked.moved(positions, len(labelled))
        return Ledger(rows.read_checked(checked.answers, labelled), checked.rounds)
    return Ledger(rows.read_checked(checked, labelled))


def check_options(
    labelling: str, prior: float | None, goal: Goal, ledger: Ledger, terms: Terms = LIBRARY_TERMS
) -> None:
    findings.check_request(labelling, prior, goal)
    if goal.request and goal.top is not None:
        raise InputError(f"Set the threshold by a {goal.request[0]} or by the top rows, not both.")
    if prior is not None and ledger.rounds:
        raise InputError("The planned checks give the count; drop the prior.")
    if goal.request and labelling == "unknown" and prior is None and not ledger.rounds:
        raise InputError(
            f"The table alone cannot say what {goal.request[0]} a threshold has. To request one, "
            f"{findings.ways_to_a_basis(terms)}."
        )


def _originals(
    X: Rows, labelled: np.ndarray, ledger: Ledger, text_positions: Sequence[int]
) -> np.ndarray:
    """A row that someone has refuted is no copy of a positive, however alike they look."""
    originals = find_copies(X, labelled, text_positions)
    return np.where(ledger.answers == 0, np.arange(len(labelled)), originals)

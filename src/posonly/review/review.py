"""`Review`: look at rows in rounds, to find the positives, count them, and know when to stop."""

import os
import warnings
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_list_like
from scipy import sparse
from scipy.special import expit

from posonly._utils.errors import InputError, caller_level
from posonly._utils.types import Features
from posonly._utils.validation import SEED_LIMIT, Seed, generator, positions_of
from posonly.assessing import read_ledger
from posonly.assessment.findings import SCATTERED
from posonly.assessment.leaks import LabelLeakWarning, find_leaks
from posonly.assessment.ledger import Ledger
from posonly.assessment.rows import ColumnNames, as_rows
from posonly.assessment.stopping import Recall, Verdict
from posonly.assessment.thresholds import Estimate
from posonly.files.write import storable
from posonly.preprocessing.columns import free_text_positions
from posonly.prior.labels import Labels
from posonly.review import advice, listings, status
from posonly.review.answers import Given, Receipt, as_names, as_notes, as_words, for_each
from posonly.review.folder import Folder, check_is_free
from posonly.review.goals import DEFAULT_RECALL, DEFAULT_WIDTH, FIND
from posonly.review.merging import Changes
from posonly.review.records import WITHDRAWN
from posonly.review.session import Session
from posonly.review.settings import Settings
from posonly.review.state import State
from posonly.review.status import Targets
from posonly.review.table import (
    Table,
    as_features,
    in_order_of,
    is_column_name,
    plain_name,
)

Names = Hashable | Iterable[Hashable]
ForEach = ArrayLike | Mapping[Any, Any] | Iterable[Any] | None
Parts = Hashable | ArrayLike


class Review:
    """Look at rows in rounds: find the hidden positives, count them, total them, and stop in time.

    `next` offers rows, a person looks at them, and `answer` takes what they saw. A count or a total
    rests on rows drawn by recorded chances [1]_, so it holds however the known positives were
    chosen. Recall rests on those, or on the falling rate of the finds, and says which.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix of shape (n_rows, n_columns)
        Rows are named by its index, or else by their positions.
    s : array of shape (n_rows,)
        1 for a known positive and 0 for an unlabelled row.
    groups : array of shape (n_rows,), the name of a column, or None, default=None
        Rows of one person or thing have the same value. They are offered together, as one check.
        A column that is named here is not learnt from.
    amount : the name of a column, or None, default=None
        What `total` adds up. It may hold zeros, negative numbers and gaps.
    folder : path or None, default=None
        A new or empty folder, in which all is stored as it happens. None keeps it in memory.
        A copy or a pickle of a review with a folder opens that folder; without, it holds all.
    random_state : int, generator or None, default=None
    checked : array of shape (n_rows,), a plan's `with_answers(...)`, or None, default=None
        The answers so far, as for `assess`.
    text_columns : sequence of names or positions, or None, default=None
        Columns of free text. None finds them by their look.

    See Also
    --------
    assess : Rank the rows once, with any classifier.

    References
    ----------
    .. [1] Horvitz and Thompson (1952). A generalization of sampling without replacement from a
       finite universe. Journal of the American Statistical Association 47(260).
       doi:10.1080/01621459.1952.10483446.

    Examples
    --------
    >>> truth = np.arange(1000) < 300
    >>> X = np.random.default_rng(0).normal(size=(1000, 2)) + 3 * truth[:, None]
    >>> review = Review(X, np.arange(1000) < 100, random_state=0)
    >>> rows = review.next(100, goal="count")
    >>> review.answer(rows, truth[rows]).stored
    100
    >>> review.count().low < 200 < review.count().high
    True
    """

    def __init__(
        self,
        X: Features,
        s: ArrayLike,
        *,
        groups: ArrayLike | Hashable | None = None,
        amount: Hashable | None = None,
        folder: str | os.PathLike[str] | None = None,
        random_state: Seed = None,
        checked: ArrayLike | Ledger | None = None,
        text_columns: ColumnNames = None,
    ) -> None:
        path = None if folder is None else Path(folder).expanduser()
        if path is not None:
            check_is_free(path)
        rows = as_features(X)
        table = Table.of(rows, s, groups, amount)
        names = list(getattr(table.X, "columns", range(table.X.shape[1])))
        if text_columns is None:
            texts = free_text_positions(table.X)
        elif sparse.issparse(rows):
            raise InputError("A sparse matrix has no text columns; give the texts themselves.")
        else:  # a position is among all the columns, that of the groups included
            given = rows.columns[positions_of(text_columns, list(rows.columns), "text")]
            texts = [position for position, name in enumerate(names) if name in given]
        settings = Settings(
            seed=_as_seed(random_state),
            text_positions=texts,
            amount=plain_name(amount),
            group=plain_name(groups) if is_column_name(groups, rows) else None,
        )
        if isinstance(checked, pd.Series):
            checked = in_order_of(table.names, checked, "checked")
        ledger = None if checked is None else read_ledger(checked, as_rows(X), table.known)
        # Before the start, so that a warning that is raised as an error leaves no folder.
        if table.known.any() and not table.known.all():
            labels = Labels.of(table.known, groups=table.groups)
            for leak in find_leaks(table.X, labels, texts, names):
                warnings.warn(leak.message, LabelLeakWarning, stacklevel=2)
        if ledger is not None and ledger.is_scattered:
            _warn(SCATTERED)
        self._session = Session.start(table, settings, path, ledger)

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "Review":
        """Go on with the review in a folder. Others may have it open at the same time."""
        review = cls.__new__(cls)
        review._session = Session.open(Path(folder).expanduser())
        review._session.state()
        return review

    def next(
        self, n: int, goal: str = FIND, *, shortlist: int | Names | None = None
    ) -> list[Hashable]:
        """Return the names of n rows to look at, or of all that are left.

        A row is offered again until it has an answer, so answer "unsure" to pass it by. With
        `groups`, these are the unread rows of n groups.

        Parameters
        ----------
        n : int
        goal : {"find", "count", "total", "precision"}, default="find"
            "find" gives the likeliest rows. The others give a random sample, in random order: work
            from the first on, and stop anywhere.
        shortlist : int, names of rows, or None, default=None
            For "precision": so many of the best unread rows, or just these. None keeps the last
            shortlist, or else takes the rows that seem likelier to be positive than not.
        """
        if shortlist is None or isinstance(shortlist, int | np.integer):
            length = shortlist.item() if isinstance(shortlist, np.integer) else shortlist
            offer = self._session.next(n, goal, length)
        else:
            places = self._places_of(shortlist)
            if len(places) == 0:
                raise InputError("The shortlist is empty, so there is nothing to check.")
            offer = self._session.next(n, goal, places)
        return self._state().table.names[offer.rows].tolist()

    def answer(
        self,
        rows: Names,
        answers: ForEach,
        *,
        notes: ForEach = None,
        who: str | None = None,
    ) -> Receipt:
        """Store what a person saw. A row that was not offered is a tip, and welcome.

        Parameters
        ----------
        rows : a name, or a sequence of them
        answers : one for each row, a dict by their names, or one for all
            1, True or "yes"; 0, False or "no"; and "unsure", None or NaN.
        notes : texts, given in the same ways, or None, default=None
        who : str or None, default=None
            With a name, it replaces only that person's earlier answer, and a row on which people
            disagree is unsure. Without, it replaces all. `history` keeps every one.

        Returns
        -------
        A receipt, with `stored`, `repeated`, `changed`, `disputed`, `against_label` and `outdated`.
        """
        if who is not None and not isinstance(who, str):
            raise InputError(f"who must be the name of one person; got {who!r}.")
        places = self._places_of(rows)
        names = self._state().table.names[places]
        words = as_words(for_each(names, answers, "answers"))
        texts = as_notes(for_each(names, notes, "notes", gaps=True))
        parts = zip(places.tolist(), words, texts, strict=True)
        return self._session.answer([Given(*each, who=who or "") for each in parts])

    def withdraw(self, rows: Names) -> None:
        """Take back the answers of these rows, so that they are unread again."""
        self._session.answer([Given(place, WITHDRAWN) for place in self._places_of(rows).tolist()])

    def update(self, X: Features, s: ArrayLike, *, groups: ArrayLike | None = None) -> Changes:
        """Take the whole table as it is now: with new rows, labels and values, and less some rows.

        Rows are followed by their names. One that has gone leaves every figure, but its answer is
        kept. New rows are uncounted until the next planned round. Without `groups`, each row stays
        in its group, and a new one is a group by itself.

        Returns
        -------
        The numbers of rows `added`, `gone`, `back`, `corrected`, `labelled` and `unlabelled`.
        """
        settings = self._session.settings
        self._check_is_not_of_a_file("update")
        if groups is not None and self._state().table.group_names is None:
            raise InputError("This review began without groups, and cannot be given them now.")
        given = settings.group if groups is None else groups
        return self._session.update(Table.of(X, s, given, settings.amount))

    def ranking(self) -> pd.DataFrame:
        """Return every row's `status`, `score` and `note`, indexed by its name.

        The order is: known, confirmed, the candidates from the best down, unsure, and refuted. A
        score is between 0 and 1, but is no probability.
        """
        return listings.ranking(self._session, self._state())

    def score(self, X: Features) -> pd.Series:
        """Score the rows of another table, in its order, with all that the review has learnt."""
        self._check_is_not_of_a_file("score")
        rows = as_features(X)
        scores, drift = self._session.score(rows)
        _warn(*drift)
        return pd.Series(expit(scores), getattr(rows, "index", None), name="score")

    def count(self, by: Parts | None = None) -> Estimate | pd.DataFrame | None:
        """Estimate the positives among the rows that are not in P, the confirmed included.

        Parameters
        ----------
        by : the name of a column, a value for each row, or None, default=None

        Returns
        -------
        An `Estimate`, or with `by` a frame of `value`, `low` and `high`, whose values add up to
        the whole. None before any planned check for a count or a total, unless all is read.
        """
        state = self._state()
        _warn(status.uncounted_warning(state))
        if by is None:
            return state.count
        return status.in_parts(state, self._parts(state, by), np.ones(len(state.table)))

    def total(self, by: Parts | None = None) -> Estimate | pd.DataFrame | None:
        """As `count`, for the sum of those positives' amounts. A gap adds nothing."""
        state = self._state()
        amounts = self._session.amounts(state)
        if state.tally is not None:
            _warn(status.uncounted_warning(state), status.gaps_warning(state))
        if by is None:
            return state.tally.estimate(amounts) if state.tally else None
        return status.in_parts(state, self._parts(state, by), amounts)

    def shortlist(self) -> list[Hashable]:
        """Return the names of the rows that `precision` is of."""
        state = self._state()
        return state.table.names[state.shortlist & state.table.present].tolist()

    def precision(self) -> Estimate | None:
        """Estimate the share of positives in the shortlist. None before any check of it."""
        tally = self._state().tally_of_shortlist
        return tally.share() if tally else None

    def recall(self) -> Recall | None:
        """Estimate the share of all positives, those of P included, that is known or confirmed.

        Returns
        -------
        An `Estimate` that also has a `basis`, "assumed" or "checks", and says in `rests_on` what
        that is. None until there is one: 30 rows read as the likeliest, or planned checks.
        """
        return self._state().search.recall()

    def can_stop(self, recall: float = DEFAULT_RECALL) -> Verdict:
        """Say whether even the low end of the recall's interval is so high.

        Returns
        -------
        A verdict, which is true or false in an `if`, and has a `basis` and a `reason`.
        """
        status.check_recall(recall)
        return self._state().search.verdict(recall)

    def summary(
        self, *, recall: float = DEFAULT_RECALL, width: float = DEFAULT_WIDTH
    ) -> dict[str, Any]:
        """Return where the review stands, and how much more is needed, as values fit for JSON.

        Parameters
        ----------
        recall : float, default=0.95
            The one that is wanted.
        width : float, default=0.5
            The wanted width of the interval of a count or a total, as a share of its value.
        """
        return status.summary(self._session, Targets(recall, width))

    def explain(self, *, recall: float = DEFAULT_RECALL, width: float = DEFAULT_WIDTH) -> str:
        """Say the same in words, and what to do next."""
        found = self.summary(recall=recall, width=width)
        return "\n".join(advice.in_words(found, lambda n, goal: f'next({n}, goal="{goal}")'))

    def history(self) -> pd.DataFrame:
        """Return every answer ever given, oldest first: `row`, `answer`, `note`, `who`, `time`."""
        return listings.history(self._session)

    def rounds(self) -> pd.DataFrame:
        """Return every row of every round: its `round`, `goal`, `row`, `chance` and `time`.

        On a large table a planned round draws ahead, so some may not have been offered yet.
        """
        return listings.rounds(self._state())

    def _check_is_not_of_a_file(self, command: str) -> None:
        if self._session.settings.recipe is not None:
            raise InputError(
                "This review was started from a file, and another table must be read as that one "
                f"was. Use `posonly review {command}`."
            )

    def _state(self) -> State:
        return self._session.state()

    def _places_of(self, rows: Names) -> np.ndarray:
        table = self._state().table
        return table.places_of(as_names(rows, table.names.nlevels))

    def _parts(self, state: State, by: Parts) -> pd.Series:
        """Return a value for each row that the review has ever held."""
        table = state.table
        is_name = isinstance(by, tuple) or not is_list_like(by)
        group_column = self._session.settings.group
        if is_name and table.group_names is not None and plain_name(by) == group_column:
            return table.group_names.rename(group_column)
        if is_column_name(by, table.X):
            return table.column(by)
        values = in_order_of(table.names[table.in_order], by, "by")
        # Rows that have gone borrow a value, which is not used, since a gap would change the type.
        values = storable(values.infer_objects().to_frame()).iloc[np.maximum(table.positions, 0), 0]
        return values.reset_index(drop=True).rename(getattr(by, "name", None))

    def __getstate__(self) -> Folder:
        return self._session.folder

    def __setstate__(self, folder: Folder) -> None:
        self._session = Session(folder)

    def __repr__(self) -> str:
        state = self._state()
        n_rows, n_answered = state.table.present.sum(), state.is_answered.sum()
        return f"<Review of {n_rows:,} rows, {n_answered:,} of them answered>"


def _as_seed(random_state: Seed) -> int:
    """It is stored, so that whoever opens the folder draws the same rows."""
    rng = generator(random_state)
    if isinstance(random_state, int | np.integer) and random_state < SEED_LIMIT:
        return int(random_state)
    return int(rng.integers(SEED_LIMIT))


def _warn(*messages: str | None) -> None:
    for message in filter(None, messages):
        warnings.warn(message, stacklevel=caller_level())

"""A review's report: one page that stands by itself, and prints well."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jinja2 import FileSystemLoader
from scipy import sparse
from scipy.special import expit

from posonly._utils.errors import first_few
from posonly._utils.validation import take
from posonly.assessment.reasons import Reasons
from posonly.files.html import page_environment, to_the_minute
from posonly.files.titles import cut_to, on_one_line, titles_of
from posonly.ranking.prisma import are_papers
from posonly.ranking.provenance import HORVITZ_AND_THOMPSON, SOFTWARE
from posonly.review import advice, report_appendix
from posonly.review.advice import Summary
from posonly.review.cells import Cells, as_text
from posonly.review.chart import TEMPLATES, finds_chart
from posonly.review.goals import COUNT, GOAL_NAMES, TOTAL
from posonly.review.listings import notes_of
from posonly.review.report_prose import OF_PAPERS, OF_ROWS, Prose
from posonly.review.session import Session
from posonly.review.state import State

_CONFIRMED_SHOWN = 20
_UNREAD_SHOWN = 10
_COLUMNS_NAMED = 40
_DECIMALS_OF_A_SUM = 2
_WIDEST_TEXT = 200  # of a title or a note; about three lines of its cell


class _Span(NamedTuple):
    """An estimate in words, and where its marks lie in a bar, as percentages of that."""

    value: str
    low: str
    high: str
    marks: dict[str, float]


class _Confirmed(NamedTuple):
    name: str
    title: str
    amount: str
    note: str


class _Unread(NamedTuple):
    name: str
    title: str
    score: float
    reasons: str


def report_page(session: Session, state: State, found: Summary, command: str) -> str:
    """`found` is the summary of that state, and `command` the one that would write the page."""
    cells = Cells(session, state)
    with_table = report_appendix.came_with_table(state)
    is_of_papers = cells.are_references or are_papers(cells.all.columns)
    prose = Prose(found, state, session.settings, OF_PAPERS if is_of_papers else OF_ROWS)
    figures = advice.figures(found)
    rows = _Rows(cells)
    folder = session.folder.path
    times = [state.versions[-1].time, *(drawn.record.time for drawn in state.rounds[-1:])]
    times += [answer.time for answer in state.answers[-1:]]

    template = page_environment(FileSystemLoader(TEMPLATES)).get_template("report.html")
    return template.render(
        title="Review" if folder is None else f"Review: {folder.name}",
        last_change=to_the_minute(max(times)),
        found=found,
        opening=prose.opening(),
        warnings=found["warnings"],
        has_intervals=bool(figures) and bool((state.unread | state.unsure).any()),
        steps=[step.words for step in advice.steps(found)],
        figures=[(figure, _span_of_figure(found, key)) for key, figure in figures.items()],
        parts=_parts(found),
        chart=finds_chart(state),
        row_name=rows.heading,
        title_name=rows.title_heading,
        confirmed=rows.confirmed(),
        confirmed_total=rows.confirmed_total(),
        unread=rows.best_unread(session, state.unread & ~state.awaits_a_check),
        n_waiting=int(state.awaits_a_check.sum()),
        flow=report_appendix.flow(state, can_stop=found["can_stop"]) if is_of_papers else None,
        n_with_table=int((with_table & state.unlabelled).sum()),
        method=prose.method(),
        references=[SOFTWARE, *([HORVITZ_AND_THOMPSON] if prose.rests_on_checks else [])],
        version=found["version"],
        seed=found["seed"],
        command=command,
        columns=_columns_in_words(state),
        tables=report_appendix.given_tables(session.folder, state),
        rounds=report_appendix.round_lines(state, with_table),
        goal_names=GOAL_NAMES,
        people=report_appendix.people(state.answers),
    )


def _span_of_figure(found: Summary, key: str) -> _Span:
    estimate = found[key]
    if key in (COUNT, TOTAL):
        return _spans([estimate])[0]
    return _Span(*advice.percentages(estimate), _marks(estimate, 0, 1))


def _spans(estimates: Sequence[dict[str, float]]) -> list[_Span]:
    """They share one scale, which takes in 0."""
    least = min(0, *(estimate["low"] for estimate in estimates))
    most = max(0, *(estimate["high"] for estimate in estimates))
    return [_Span(*advice.amounts(each), _marks(each, least, most)) for each in estimates]


def _marks(estimate: dict[str, float], least: float, most: float) -> dict[str, float]:
    places = {"zero": 0, **{end: estimate[end] for end in ("value", "low", "high")}}
    return {name: round(100 * (at - least) / (most - least or 1), 1) for name, at in places.items()}


def _parts(found: Summary) -> dict[str, list[tuple[str, _Span]]]:
    """Return each part's name and estimate, for the count, and for any total."""
    parts = found.get("by", {}).get("parts") or []
    names = [part["part"] for part in parts]
    return {
        key: list(zip(names, _spans([part[key] for part in parts]), strict=True))
        for key in (COUNT, TOTAL)
        if parts and key in parts[0]
    }


def _columns_in_words(state: State) -> str:
    X = state.table.X
    if sparse.issparse(X):
        return f"a sparse matrix of {X.shape[1]:,} columns"
    return first_few(map(str, X.columns), _COLUMNS_NAMED)


class _Rows:
    """The rows that the report lists."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self._state = cells.state
        self._table = cells.table
        naming = cells.recipe.named_by if cells.recipe else []
        self.heading = ", ".join(naming) or str(cells.name_column)
        self._titles = titles_of(cells.all)
        if self._titles is not None and self._titles.name in naming:
            self._titles = None
        self.title_heading = None if self._titles is None else self._titles.name

    def _names_and_titles(self, rows: np.ndarray) -> list[tuple[str, str]]:
        names = map(as_text, self._table.names[rows].tolist())
        titles = [""] * len(rows) if self._titles is None else self._titles.iloc[rows].tolist()
        return list(zip(names, map(_shortened, titles), strict=True))

    def confirmed(self) -> list[_Confirmed]:
        """The largest amounts of either sign come first, and otherwise the earliest finds."""
        rows = np.flatnonzero(self._state.confirmed)
        amounts = self._table.amounts
        order = [self._state.answers_of(row)[0].number for row in rows.tolist()]
        rows = rows[np.argsort(order if amounts is None else -abs(amounts[rows]), kind="stable")]
        rows = rows[:_CONFIRMED_SHOWN]
        written = [""] * len(rows) if amounts is None else _amounts_in_words(amounts[rows])
        return [
            _Confirmed(*named, amount, _shortened(notes_of(self._state.answers_of(row))))
            for row, named, amount in zip(
                rows.tolist(), self._names_and_titles(rows), written, strict=True
            )
        ]

    def confirmed_total(self) -> str | None:
        if self._table.amounts is None:
            return None
        total = np.nansum(self._table.amounts[self._state.confirmed])
        return _amounts_in_words(np.array([total]).round(_DECIMALS_OF_A_SUM))[0]

    def best_unread(self, session: Session, may_be_shown: np.ndarray) -> list[_Unread]:
        rows = np.flatnonzero(may_be_shown)
        if len(rows) == 0:
            return []
        scores = session.model(self._state).scores
        rows = rows[np.argsort(-scores[rows], kind="stable")[:_UNREAD_SHOWN]]
        X = self._table.X
        typed = self._cells.all.iloc[rows][X.columns] if self._cells.recipe else None
        reasons = Reasons(X, scores, session.settings.text_positions).of(take(X, rows), typed)
        return [
            _Unread(*named, expit(scores[row]), own)
            for row, named, own in zip(rows, self._names_and_titles(rows), reasons, strict=True)
        ]


def _shortened(text: object) -> str:
    return cut_to(on_one_line(text), _WIDEST_TEXT)


def _amounts_in_words(amounts: np.ndarray) -> list[str]:
    """Money keeps both digits of its cents, so that the points line up."""
    given = amounts[~np.isnan(amounts)]
    has_cents = (given % 1).any() and (given.round(2) == given).all()
    form = ",.2f" if has_cents else ",.15g"
    return ["" if pd.isna(amount) else format(amount, form) for amount in amounts]

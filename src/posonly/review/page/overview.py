"""The screens on the whole review: status, history, search, export and the report."""

import io
import shlex
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from flask import Response, abort, render_template, request, send_file

from posonly._utils.errors import InputError
from posonly.ranking.output import as_html
from posonly.review import advice, status
from posonly.review.cells import Cells
from posonly.review.chart import finds_chart
from posonly.review.export import default_format, write_export
from posonly.review.goals import EXPORTS
from posonly.review.page import lookup
from posonly.review.page.desk import Desk, Said, said_of
from posonly.review.page.preferences import Preferences
from posonly.review.report import report_page
from posonly.review.state import State
from posonly.review.status import Targets

_ROWS_A_PAGE = 50
_DIGITS = 12  # so that 99.9% is 0.999
_FORMATS = {
    ".csv": "CSV",
    ".xlsx": "Excel workbook",
    ".ris": "RIS, for a reference manager",
    ".tsv": "Tab-separated text",
    ".parquet": "Parquet",
}


class _Line(NamedTuple):
    """A row in a list."""

    row: int
    name: str
    text: str
    said: Said


class Overview:
    """`name` is that of the review's folder."""

    def __init__(self, desk: Desk, name: str) -> None:
        self._desk = desk
        self._session = desk.session
        self._name = name

    def status(self) -> str:
        state = self._session.state()
        by = request.args.get("by") or None
        found = status.summary(self._session, self._targets(), state, by)
        return render_template(
            "status.html",
            found=found,
            verdict=advice.verdict(found),
            figures=advice.figures(found),
            steps=list(advice.steps(found)),
            chart=finds_chart(state),
            columns=self._desk.cards(state).columns_to_part_by,
            by=found.get("by"),
            amounts=advice.amounts,
            command=self._status_command(by),
        )

    def set_target(self) -> tuple[str, int]:
        percent = request.form.get("recall", type=float)
        if percent is None or not 1 <= percent <= 100:
            raise InputError("Give the recall as a percentage from 1 to 100, such as 95.")
        Preferences.change(self._session.folder, recall=round(percent / 100, _DIGITS))
        return "", 204

    def history(self) -> str:
        state = self._session.state()
        kind = request.args.get("kind", "")
        if kind not in ("", *lookup.KINDS_OF_ANSWER):
            abort(404)
        rows = lookup.answered(state, kind)
        if words := lookup.words_in(request.args.get("q", "")):
            index = self._desk.cards(state).index
            rows = rows[lookup.in_history(index, state, words)[rows]]
        kinds = lookup.KINDS_OF_ANSWER
        return render_template("history.html", kinds=kinds, **self._page_of(rows, state))

    def search(self) -> str:
        state = self._session.state()
        rows = np.empty(0, dtype=int)
        if words := lookup.words_in(request.args.get("q", "")):
            rows = lookup.in_table(self._desk.cards(state).index, state, words)
        return render_template("search.html", **self._page_of(rows, state))

    def _page_of(self, rows: np.ndarray, state: State) -> dict[str, Any]:
        n_pages = max(-(-len(rows) // _ROWS_A_PAGE), 1)
        page = min(max(request.args.get("page", 1, type=int), 1), n_pages)
        shown = rows[(page - 1) * _ROWS_A_PAGE :][:_ROWS_A_PAGE].tolist()
        cards = self._desk.cards(state)
        preferences = Preferences.of(self._session.folder)
        lines = [
            _Line(row, cards.name(row), cards.line(row, preferences), said_of(row, state))
            for row in shown
        ]
        return {"lines": lines, "n_rows": len(rows), "page": page, "n_pages": n_pages}

    def export(self) -> str:
        cells = Cells(self._session)
        return render_template(
            "export.html",
            formats=_FORMATS,
            own_format=default_format(cells, "table"),
            has_open_checks=cells.state.awaits_a_check.any(),
            has_shortlist=cells.state.shortlist.any(),
        )

    def export_file(self) -> Response:
        cells = Cells(self._session)
        what = request.args.get("what", "table")
        extension = request.args.get("format") or default_format(cells, what)
        if what not in EXPORTS or extension not in (*_FORMATS, default_format(cells, what)):
            abort(404)
        with tempfile.TemporaryDirectory(prefix="posonly-") as private:
            path = Path(private, f"{what}{extension}")
            try:
                write_export(self._session, cells, what, path)
            except InputError as error:
                raise InputError(str(error).replace(str(path), path.name)) from error
            return self._download(path.read_bytes(), path.name)

    def report(self) -> Response:
        by = request.args.get("by") or None
        command = self._status_command(by, "--report", "report.html")
        state = self._session.state()
        found = status.summary(self._session, self._targets(), state, by)
        page = as_html(report_page(self._session, state, found, command))
        return self._download(page, "report.html") if "download" in request.args else Response(page)

    def _download(self, content: bytes, name: str) -> Response:
        return send_file(
            io.BytesIO(content),
            "application/octet-stream",
            as_attachment=True,
            download_name=" ".join(f"{self._name}-{name}".split()),
        )

    def _targets(self) -> Targets:
        return Preferences.of(self._session.folder).targets

    def _status_command(self, by: str | None, *options: str) -> str:
        """Return the one that gives the same figures."""
        target = ["--recall", str(self._targets().recall)]
        parts = ["--by", by] if by else []
        return shlex.join(["posonly", "review", "status", self._name, *target, *parts, *options])

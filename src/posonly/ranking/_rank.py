"""`posonly rank`, from files to files."""

import logging
import warnings
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from posonly._utils import atomic
from posonly.files import write_table
from posonly.ranking._cautions import cautions
from posonly.ranking._fitting import fit_ranking
from posonly.ranking._further import assess_further
from posonly.ranking._input import read_input
from posonly.ranking._model import make_model
from posonly.ranking._outputs import (
    RowReasons,
    check_sheet,
    ranked_further,
    ranked_groups,
    ranked_rows,
)
from posonly.ranking._report import report_page
from posonly.ranking._request import Request
from posonly.ranking._summary import findings, further_line, method_line, reading_lines

_log = logging.getLogger(__name__)


def rank(request: Request) -> None:
    request.validate()
    model = make_model(request)
    data = read_input(request)
    for line in reading_lines(data):
        _say(line)

    with warnings.catch_warnings(record=True) as caught:
        ranking = fit_ranking(model, data, request)
    found = findings(data, ranking)
    warned = cautions(data, ranking, request) + [str(warning.message) for warning in caught]
    warned = list(dict.fromkeys(warned))  # once, though every fold may give it

    reasons = RowReasons(data, ranking)
    tables = {request.output: ranked_rows(data, ranking, reasons)}
    if request.group_output:
        tables[request.group_output] = ranked_groups(data, ranking, reasons)
    if data.further:
        result = assess_further(ranking, ranking.score(data.further.X))
        tables[data.further.output] = ranked_further(data.further, result, reasons)
        found.append(further_line(result, ranking, request))
    sheet = request.sheet_output()
    if sheet and request.check:
        tables[sheet] = check_sheet(data, ranking, request.check, request.seed)
    pages = {}
    if request.report:
        pages[request.report] = report_page(data, ranking, request, found, warned, reasons)
    _write(tables, pages)

    _say(method_line(ranking, request))
    for line in found:
        _say(line)
    for line in warned:
        _say(f"Warning: {line}")
    written = ", ".join(str(path) for path in [*tables, *pages])
    _say(f"Wrote {written}; known positives come first.")
    if sheet:
        _say(
            f"Write yes or no under 'answer' in {sheet}, from the top down. Then run this again "
            f"with --checked {sheet} in place of --check."
        )


def _say(line: str) -> None:
    print("".join(map(_printable, line)), flush=True)


def _printable(character: str) -> str:
    """Control characters in a name must not reach the terminal."""
    if character.isprintable():
        return character
    return character.encode("unicode_escape").decode()


def _write(tables: dict[Path, pd.DataFrame], pages: dict[Path, str]) -> None:
    """No file takes its place until all are complete."""
    with ExitStack() as stack:
        for path, frame in tables.items():
            _log.info("writing %s", path)
            scratch = stack.enter_context(atomic(path))
            write_table(frame, path, scratch)
        for path, html in pages.items():
            scratch = stack.enter_context(atomic(path))
            scratch.write_text(html, encoding="utf-8")

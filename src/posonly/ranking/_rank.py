"""`posonly rank`, from files to files."""

import logging
import warnings
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from posonly._utils import atomic
from posonly.files import write_table
from posonly.ranking._fitting import Ranking, fit_ranking
from posonly.ranking._input import RankingInput, read_input
from posonly.ranking._model import make_model
from posonly.ranking._report import report_page
from posonly.ranking._request import Request
from posonly.ranking._summary import cautions, findings, method_line, reading_lines

_log = logging.getLogger(__name__)


def rank(request: Request) -> None:
    request.check()
    model = make_model(request)
    data = read_input(request)
    for line in reading_lines(data):
        _say(line)

    with warnings.catch_warnings(record=True) as caught:
        ranking = fit_ranking(model, data, request)
    tables = _ranked_tables(data, ranking, request)
    pages = {}
    if request.report:
        pages[request.report] = report_page(data, ranking, request)
    _write(tables, pages)

    _say(method_line(ranking, request))
    for line in findings(data, ranking, request):
        _say(line)
    warned = cautions(ranking, request) + [str(warning.message) for warning in caught]
    for line in dict.fromkeys(warned):  # once, though every fold may give it
        _say(f"Warning: {line}")
    written = ", ".join(str(path) for path in [*tables, *pages])
    _say(f"Wrote {written}; known positives come first.")


def _say(line: str) -> None:
    print("".join(map(_printable, line)), flush=True)


def _printable(character: str) -> str:
    """Control characters in a name must not reach the terminal."""
    if character.isprintable():
        return character
    return character.encode("unicode_escape").decode()


def _ranked_tables(
    data: RankingInput, ranking: Ranking, request: Request
) -> dict[Path, pd.DataFrame]:
    ranked = _ranked(data.rows, ranking.probability, ranking.called, data.labelled)
    tables = {request.output: ranked}
    further = data.further
    if further:
        outputs = ranking.outputs(further.X)
        labelled = np.zeros(len(further.rows), dtype=bool)
        called = outputs.called
        tables[further.output] = _ranked(further.rows, outputs.probability, called, labelled)
    return tables


def _ranked(
    rows: pd.DataFrame, probability: np.ndarray, called: np.ndarray, labelled: np.ndarray
) -> pd.DataFrame:
    """Best first. Among equal scores, known positives lead, and then the rows called positive."""
    score = np.where(labelled, 1.0, probability)
    predicted = called | labelled
    order = np.lexsort((~predicted, ~labelled, -score))
    return rows.assign(score=score, predicted=predicted.astype(int)).iloc[order]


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

"""`posonly rank`, from files to files."""

import logging
import warnings
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from posonly._utils import atomic
from posonly.files import check_fits, read_table, write_table
from posonly.ranking._fitting import fit, make_model
from posonly.ranking._problem import Problem
from posonly.ranking._request import Request
from posonly.ranking._summary import cautions, findings, method_line, page

_log = logging.getLogger(__name__)


def _say(line: str) -> None:
    """Control characters in a name must not reach the terminal."""
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), flush=True)


def _ranked(
    rows: pd.DataFrame, probability: np.ndarray, called: np.ndarray, known: np.ndarray
) -> pd.DataFrame:
    score, called = np.where(known, 1.0, probability), called | known
    ranked = rows.assign(score=score, predicted=called * 1)
    return ranked.iloc[np.lexsort((~called, ~known, -score))]


def rank(request: Request) -> None:
    request.check()
    model, problem = make_model(request), Problem(request)
    check_fits(request.output, problem.rows)
    further_output, tables = request.further_output(), list(problem.tables)
    if request.score and further_output:
        tables.append(read_table(request.score, problem.X.columns[0], request.reading))
        further_rows, further_X = problem.further(tables[-1])
        check_fits(further_output, further_rows)
    for table in tables:
        _say(f"Read {table.path}: {len(table.cells):,} rows; {'; '.join(table.notes)}.")
    width = min(max(map(len, problem.readings)), 30)
    for name, reading in problem.readings.items():
        _say(f"  {name:{width}}  {reading}")
    with warnings.catch_warnings(record=True) as caught:
        fitted = fit(model, problem, request)
    outputs = {
        request.output: _ranked(problem.rows, fitted.probability, fitted.called, problem.labelled)
    }
    if further_output:
        unknown = np.zeros(len(further_rows), dtype=bool)
        outputs[further_output] = _ranked(further_rows, *fitted.score(further_X), unknown)
    _write(outputs, request.report, page(problem, fitted, request) if request.report else "")
    for line in (method_line(fitted, request), *findings(problem, fitted, request)):
        _say(line)
    for line in dict.fromkeys([*cautions(fitted, request), *(str(w.message) for w in caught)]):
        _say(f"Warning: {line}")
    written = ", ".join(map(str, filter(None, [*outputs, request.report])))
    _say(f"Wrote {written}; known positives come first.")


def _write(outputs: dict[Path, pd.DataFrame], report: Path | None, html: str) -> None:
    """No file takes its place until all are complete."""
    with ExitStack() as stack:
        for path, frame in outputs.items():
            _log.info("writing %s", path)
            write_table(frame, path, stack.enter_context(atomic(path)))
        if report:
            stack.enter_context(atomic(report)).write_text(html, encoding="utf-8")

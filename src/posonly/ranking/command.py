"""`posonly rank`: read the files, call `assess`, write the files, and say what was found."""

import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError
from posonly.assessing import assess, check_options
from posonly.assessment.findings import Terms, blend_in_words, cautions
from posonly.assessment.further import Further, further_statement
from posonly.assessment.result import Assessment
from posonly.files.ris import RANKING
from posonly.files.table import RawTable
from posonly.files.titles import cut_to, on_one_line, titles_of, width_of
from posonly.files.write import format_of
from posonly.fitting import Method
from posonly.methods.base import AllowsForBias
from posonly.ranking.decisions import as_notes, doubts_about_decisions, with_decisions
from posonly.ranking.input import RankingInput, read_input
from posonly.ranking.output import (
    WIDEST_NAME,
    Files,
    as_html,
    as_json,
    column_lines,
    file_lines,
    with_columns,
    write_files,
)
from posonly.ranking.provenance import sources_of
from posonly.ranking.request import Request
from posonly.ranking.rows import REASONS, STATUS
from posonly.ranking.sheets import PlanRecord, blank_sheet, plan_path
from posonly.ranking.terminal import printable, say, warn

_TERMS = Terms(
    checks="--check 100",
    labelling="--labelling random or biased",
    biased="--labelling biased",
    groups="--group",
)
_REASONS_BY_STATUS = {"confirmed": "checked: yes", "refuted": "checked: no"}
_SURE = ("known", "confirmed")
_TITLES_SHOWN = 5
_SCREEN = (100, 24)  # columns and lines, where the output goes to no terminal
_NARROWEST_TITLE = 40


def rank(request: Request, scratch_files: list[Path]) -> None:
    """Each scratch file is added to the list before it is made, for an interrupt to remove."""
    request.validate()
    if request.check_output and format_of(request.check_output) == ".ris":
        raise InputError("RIS has no place for answers; end --check-output in .csv or .xlsx.")
    method = Method.of(request.method, request.seed)
    method.check_suits(request.labelling, request.prior, request.goal, request.labelling_columns)
    data = read_input(request)
    check_options(request.labelling, request.prior, request.goal, data.ledger, _TERMS)
    say(*file_lines(data.tables), *column_lines(data.features), *data.answers.notes)
    # Before the long work, during which someone may save a file again.
    sources = sources_of(data.tables, request.checked_files()) if request.report else []

    result, of_method = _assess(data, request)
    found = result.statements(_TERMS)
    warned = [*data.doubts, *_own_cautions(data, method, request)]
    warned += [*map(str, cautions(result.findings, _TERMS)), *of_method]

    reasons = _reasons_of_rows(data, result)
    rows = data.rows.as_typed
    if format_of(request.output) == ".ris":
        if not request.label:
            rows = rows.drop(columns=data.rows.label_column)  # the decision tells the files apart
        rows = _with_decisions(rows, result.status, data, data.tables[0])
    ranked = _ranked_rows(rows, result, reasons, request.top, request.output)
    files: Files = {request.output: ranked}
    if request.group_output:
        files[request.group_output] = _ranked_groups(data, result, reasons)
    if table := data.further:
        further = result.score(table.X, table.labelled)
        own_reasons = result.reasons(table.X, table.typed_features)
        rows = table.rows
        if format_of(table.output) == ".ris":
            rows = _with_decisions(rows, further.status, data, data.tables[-1])
        files[table.output] = _ranked_rows(rows, further, own_reasons, request.top, table.output)
        found.append(further_statement(further, result.findings, str(request.score)))
        warned += further.warnings
    sheet = request.sheet_output()
    if sheet and request.check:
        files |= _sheet_and_plan(data, result, request.check, request.seed, sheet)
    method_line = _method_line(result, request)
    if request.report:
        from posonly.ranking.report import Printed, report_page  # only this needs matplotlib

        printed = Printed([method_line, *found], warned)
        page = report_page(data, result, reasons, request, printed, sources)
        files[request.report] = as_html(page)
    if request.summary:
        summary = result.summary() | {"warnings": warned, "command": request.command}
        files[request.summary] = as_json(summary)
    write_files(files, scratch_files)

    say(method_line, *found, *_title_lines(data, result))
    warn(*warned)
    order = "known positives come first" if request.top is None else "the best candidates only"
    say(f"Wrote {', '.join(map(str, files))}; {order}.")
    if sheet:
        say(
            f"Write yes or no under 'answer' in {sheet}, from the top down, and keep the .plan "
            f"file. Then run this again with --checked {sheet} in place of --check."
        )


def _assess(data: RankingInput, request: Request) -> tuple[Assessment, list[str]]:
    """Also return the method's own warnings. Those of the assessment are in its result."""
    with warnings.catch_warnings(record=True) as caught:
        result = assess(
            request.method,
            data.features.X,
            data.rows.labelled,
            labelling=request.labelling,
            groups=data.rows.groups,
            checked=data.ledger,
            random_state=request.seed,
            prior=request.prior,
            precision=request.precision,
            recall=request.recall,
            top=request.top,
            labelling_columns=data.labelling_columns or None,
            text_columns=[name for name, kind in data.features.kinds.items() if kind == "text"],
        )
    messages = dict.fromkeys(str(warning.message) for warning in caught)  # every fold may give one
    return result, [message for message in messages if message not in result.warnings]


def _own_cautions(data: RankingInput, method: Method, request: Request) -> Iterator[str]:
    yield from data.rows.advice_on_groups(request.id)
    if not request.label:
        yield from doubts_about_decisions(data.rows, unlabelled=data.tables[1])
    needs_columns = isinstance(method.model, AllowsForBias) and hasattr(
        method.model, "labelling_columns"
    )
    if needs_columns and not request.labelling_columns:
        yield (
            "With no --labelling-column, the data can hardly tell being positive from being "
            "labelled, so the scores may be far off."
        )


def _method_line(result: Assessment, request: Request) -> str:
    blend = blend_in_words(result.learner_weights)
    method = request.method
    if blend and result.findings.scoring.counted_by:
        method += " for the count, and auto for the ranking"
    if blend:
        method += f" ({blend})"
    if request.labelling_columns:
        method += f", with labelling by {', '.join(request.labelling_columns)}"
    return f"Method: {method}; seed {request.seed}."


def _title_lines(data: RankingInput, result: Assessment) -> Iterator[str]:
    """The best candidates, if they have titles. Each fits on one line of the terminal."""
    titles = titles_of(data.rows.as_typed)
    best = result.order[result.status[result.order] == "candidate"][:_TITLES_SHOWN]
    if titles is None or not len(best):
        return
    has_ids = bool(data.id_columns) and titles.name not in data.id_columns
    names = [cut_to(printable(data.row_name(row)), WIDEST_NAME) for row in best]
    widest = max(map(width_of, names))
    yield "Top candidates, with their scores:"
    for row, name in zip(best, names, strict=True):
        start = f"  {result.scores[row]:.3f}  "
        if has_ids:
            start += name + " " * (widest - width_of(name) + 2)
        room = max(shutil.get_terminal_size(_SCREEN).columns - width_of(start), _NARROWEST_TITLE)
        yield start + cut_to(printable(on_one_line(titles.iloc[row])) or "(no title)", room)


def _reasons_of_rows(data: RankingInput, result: Assessment) -> np.ndarray:
    """They quote the values as they were typed."""
    reasons = result.reasons(shown=data.rows.as_typed[data.features.X.columns])
    for status, words in _REASONS_BY_STATUS.items():
        reasons[result.status == status] = words
    noun = "" if data.id_columns else "row "
    for row in np.flatnonzero(result.originals != np.arange(len(reasons))):
        reasons[row] = f"a copy of the known positive {noun}{data.row_name(result.originals[row])}"
    return reasons


def _with_decisions(
    cells: pd.DataFrame, status: np.ndarray, data: RankingInput, source: RawTable
) -> pd.DataFrame:
    label, answers = data.rows.label_column, data.rows.answer_columns
    return with_decisions(cells, status, label, answers, are_references=source.holds_references)


def _ranked_rows(
    rows: pd.DataFrame,
    result: Assessment | Further,
    reasons: np.ndarray,
    top: int | None,
    path: Path,
) -> pd.DataFrame:
    is_known = result.status == "known"
    results = {
        STATUS: result.status,
        "score": np.where(is_known, 1.0, result.scores),
        "predicted": (result.predicted | is_known).astype(int),
        REASONS: reasons,
    }
    if format_of(path) == ".ris":
        predictions = [f"predicted {each}" for each in results["predicted"]]
        results = {RANKING: as_notes(result.status, results["score"], predictions, reasons)}
    order = result.order
    shown = order if top is None else order[result.status[order] == "candidate"][:top]
    return with_columns(rows, results).iloc[shown]


def _ranked_groups(data: RankingInput, result: Assessment, reasons: np.ndarray) -> pd.DataFrame:
    """A group with a known or confirmed positive scores 1, and any other its rows' mean."""
    is_sure = np.isin(result.status, _SURE)
    by_row = {
        "score": np.where(is_sure, 1.0, result.scores),
        "is_sure": is_sure,
        "predicted": result.predicted,
    }
    groups = pd.DataFrame(by_row).groupby(data.rows.groups)
    best_rows = groups["score"].idxmax().to_numpy()
    has_sure = groups["is_sure"].any().to_numpy()
    results = {
        "rows": groups.size().to_numpy(),
        "known_positives": groups["is_sure"].sum().to_numpy(),
        "score": np.where(has_sure, 1.0, groups["score"].mean()),
        "best_score": groups["score"].max().to_numpy(),
        "predicted": (has_sure | (groups["predicted"].mean().to_numpy() >= 1 / 2)).astype(int),
        REASONS: reasons[best_rows],
    }
    table = with_columns(data.rows.as_typed.iloc[best_rows][[data.rows.group_column]], results)
    return table.iloc[np.lexsort((-results["score"], ~has_sure))]


def _sheet_and_plan(data: RankingInput, result: Assessment, n: int, seed: int, path: Path) -> Files:
    """Draw `n` rows to check, for a sheet at `path`."""
    n_open = int((result.status == "candidate").sum())
    rng = np.random.default_rng([seed, n_open])  # so that a further round starts elsewhere
    drawn = result.plan_checks(n, rng)

    rows = data.answers.table.rows
    others = [
        name for name in [*data.features.X.columns, *rows.columns] if name not in data.id_columns
    ]
    plan = PlanRecord.of(rows, data.id_columns, others, result.status)
    origin = plan.origin(drawn.rows)
    sheet = blank_sheet(rows, data.id_columns, drawn.rows, drawn.chances, origin)
    return {path: sheet, plan_path(path, str(origin.plan)): plan.to_bytes()}

"""From the scores of every fold to summaries, verdicts between methods, and choices among them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from posonly.study.config.cells import (
    CURVES_FILE,
    FIT_KEYS,
    FIT_NOTES,
    GREATEST_PRIOR,
    HALF_METRICS,
    HALF_SCORES,
    PARAMETER_PREFIX,
)
from posonly.study.statistics.curves import summarise_curves
from posonly.study.statistics.plan import (
    MEAN_CURVES_FILE,
    SELECTION_FILE,
    Analysis,
    Family,
    Selection,
    cell_places,
)
from posonly.study.statistics.tests import (
    adjust,
    interval_margin,
    least_p,
    rank_over_sources,
    signed_rank_test,
)

# A working column, which no axis or metric can be called: the place of a row's cell.
_CELL = "(cell)"
_REPLICATE_KEYS = [_CELL, "method", "replicate"]
_FIT_COUNTS = ["n_fits", "n_failed", "n_capped"]
_BATCH_ROWS = 50_000  # pandas takes as long to start on a frame as to work through this many

# By method, in the analysis's order: a score for each replicate, or NaN. Greater is better.
_CellScores = dict[str, np.ndarray]

_TEST_COLUMNS = {
    _CELL: int,
    "best": str,
    "against": str,
    "method": str,
    "p_value": float,
    "direction": int,
    "n_pairs": int,
}

_Outcomes = dict[tuple[str, str], str]  # in one cell, for the first of two methods, in both orders
_ByCell = dict[int, _Outcomes]

_REVERSED = {"win": "loss", "tie": "tie", "loss": "win", "undecided": "undecided"}
_COUNT_COLUMNS = {"win": "wins", "tie": "ties", "loss": "losses", "undecided": "undecided"}


def analyse(scores: Path, analysis: Analysis) -> dict[str, pd.DataFrame]:
    """Return a frame for each name in `analysis.files`.

    `scores` is a parquet file with a row per cell, replicate, fold and method. Its row groups may
    come in any order, but one method's folds of a replicate must lie in one group. Any curves
    lie beside it.
    """
    cells = _cell_frame(analysis, pq.read_schema(scores))
    means = _replicate_means(scores, analysis).sort_values(_REPLICATE_KEYS)
    frames: dict[str, pd.DataFrame] = {}
    for family in analysis.families:
        frames |= _analyse_family(family, means, cells, analysis)
    if analysis.selection:
        frames[SELECTION_FILE] = _with_axes(_select(scores, analysis.selection, analysis), cells)
    if analysis.has_curves:
        failed = means.loc[means["n_failed"] > 0, _REPLICATE_KEYS].itertuples(index=False)
        curves = summarise_curves(scores.with_name(CURVES_FILE), analysis, set(failed))
        frames[MEAN_CURVES_FILE] = _with_axes(curves.rename(columns={"cell": _CELL}), cells)
    return frames


def _analyse_family(
    family: Family, means: pd.DataFrame, cells: pd.DataFrame, analysis: Analysis
) -> dict[str, pd.DataFrame]:
    places = [place for place, cell in enumerate(analysis.cells) if family.includes(cell)]
    shown = [method for method in analysis.methods if method in family.shown]
    means = means[means[_CELL].isin(places) & means["method"].isin(shown)]
    index = pd.MultiIndex.from_product([places, shown], names=[_CELL, "method"])
    summary = _summarise(means, index)

    tests, wins, ranks = {}, {}, {}
    for metric in family.metrics:
        tested = [method for method in shown if method in family.tested_on(metric)]
        sign = -1 if metric in analysis.lower_is_better else 1
        scores = sign * means.pivot(index=[_CELL, "method"], columns="replicate", values=metric)
        by_cell = _by_cell(scores, tested)
        best = {cell: _best_method(of_cell, analysis.alpha) for cell, of_cell in by_cell.items()}
        tests[metric] = _compare(by_cell, best, family, analysis.alpha)
        outcomes = _outcomes(tests[metric])
        verdicts = _bold(best, outcomes, family)
        summary[f"{metric}_best"] = pd.array(list(map(verdicts.get, summary.index)), "boolean")
        wins[metric] = _count_wins(outcomes, family, tested)

        cell_means = sign * summary[f"{metric}_mean"].unstack("method")[tested]
        by_source = cell_means.rename(index=cells["source"].to_dict())
        ranks[metric] = rank_over_sources(by_source, analysis.alpha)
    return {
        family.file("summary"): _with_axes(summary.reset_index(), cells),
        family.file("tests"): _with_axes(_stack(tests), cells),
        family.file("wins"): _stack(wins),
        family.file("ranks"): _stack(ranks),
    }


def _cell_frame(analysis: Analysis, schema: pa.Schema) -> pd.DataFrame:
    """Return a row per cell, whose columns have the types that `schema` gives them."""
    columns = {}
    for axis in analysis.axes:
        values = pa.array([cell.get(axis) for cell in analysis.cells])
        columns[axis] = values.cast(schema.field(axis).type)
    return pa.table(columns).to_pandas()


def _with_axes(rows: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Replace the column `_CELL` by the columns of `cells`, at the front."""
    axes = cells.iloc[rows[_CELL].to_numpy()].reset_index(drop=True)
    return pd.concat([axes, rows.drop(columns=_CELL).reset_index(drop=True)], axis="columns")


def _by_cell(scores: pd.DataFrame, methods: list[str]) -> dict[int, _CellScores]:
    """`scores` has a row per cell and method. Those without any score are left out."""
    scored = scores.dropna(how="all")
    rows = dict(zip(scored.index, scored.to_numpy(), strict=True))
    cells: dict[int, _CellScores] = {}
    for cell in scored.index.unique(_CELL):
        for method in methods:
            if (cell, method) in rows:
                cells.setdefault(cell, {})[method] = rows[cell, method]
    return cells


def _stack(by_metric: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(by_metric, names=["metric"]).reset_index("metric").reset_index(drop=True)


def _fits(scores: Path, analysis: Analysis, measures: list[str]) -> Iterator[pd.DataFrame]:
    """Yield a row per fit: its keys, `n_failed` (1 or 0), and its measures if it is ok."""
    keys = list(FIT_KEYS)
    for batch in _batches(scores, [*analysis.axes, *keys, "status", *measures]):
        failed = batch["status"].ne("ok")
        rows = batch[measures].astype(float).mask(failed, axis="index")
        rows[_CELL] = cell_places(batch, analysis.cells, analysis.axes)
        rows[keys] = batch[keys]
        rows["n_failed"] = failed.astype(int)
        yield rows[rows[_CELL] >= 0]


def _batches(scores: Path, columns: list[str]) -> Iterator[pd.DataFrame]:
    """A batch has whole row groups, so it parts no replicate's folds."""
    with pq.ParquetFile(scores, page_checksum_verification=True) as file:
        numbers: list[int] = []
        n_rows = 0
        for number in range(file.num_row_groups):
            numbers.append(number)
            n_rows += file.metadata.row_group(number).num_rows
            if n_rows >= _BATCH_ROWS or number == file.num_row_groups - 1:
                yield file.read_row_groups(numbers, columns, use_threads=False).to_pandas()
                numbers = []
                n_rows = 0


def _replicate_means(scores: Path, analysis: Analysis) -> pd.DataFrame:
    """Average over folds, leaving a row per cell, method and replicate, with `_FIT_COUNTS`.

    A replicate with a failed fit has no mean: its other folds may be the easier ones.
    """
    others = {*analysis.axes, *FIT_KEYS, *FIT_NOTES, *HALF_SCORES}
    names = [name for name in pq.read_schema(scores).names if name not in others]
    measures = [name for name in names if not name.startswith(PARAMETER_PREFIX)]
    parts = []
    for rows in _fits(scores, analysis, measures):
        rows = rows.assign(n_capped=rows.get("given_prior", np.nan) >= GREATEST_PRIOR)
        replicates = rows.groupby(_REPLICATE_KEYS, sort=False)
        means = replicates[measures].mean()
        means["n_fits"] = replicates.size()
        means["n_failed"] = replicates["n_failed"].sum()
        means["n_capped"] = replicates["n_capped"].sum()
        means.loc[means["n_failed"] > 0, measures] = np.nan
        parts.append(means.reset_index())
    return pd.concat(parts, ignore_index=True)


def _summarise(means: pd.DataFrame, index: pd.MultiIndex) -> pd.DataFrame:
    """Return a row for each cell and method in `index`. `means` has one for each replicate."""
    measures = list(means.columns.drop([*_REPLICATE_KEYS, *_FIT_COUNTS]))
    groups = means.assign(n_replicates=means["n_failed"] == 0).groupby([_CELL, "method"])
    counts = groups[["n_replicates", *_FIT_COUNTS]].sum().reindex(index, fill_value=0)
    columns = dict(counts.items())
    for measure in measures:
        found = groups[measure].agg(["mean", "std", "count"]).reindex(index)
        margin = interval_margin(found["std"].to_numpy(), found["count"].to_numpy())
        columns[f"{measure}_mean"] = found["mean"]
        columns[f"{measure}_std"] = found["std"]
        columns[f"{measure}_low"] = found["mean"] - margin
        columns[f"{measure}_high"] = found["mean"] + margin
    return pd.DataFrame(columns)


def _compare(
    cells: dict[int, _CellScores], best: dict[int, str], family: Family, alpha: float
) -> pd.DataFrame:
    """Return a row per cell and pair. The tests of all cells are corrected together."""
    rows = []
    for cell, scores in cells.items():
        for against, method in _pairs(list(scores), best[cell], family):
            test = signed_rank_test(scores[against], scores[method])
            rows.append((cell, best[cell], against, method, *test))
    tests = pd.DataFrame(rows, columns=list(_TEST_COLUMNS)).astype(_TEST_COLUMNS)

    p_values = tests["p_value"].to_numpy()
    tests["p_adjusted"] = adjust(p_values, family.correction)
    # Decidable: the test would pass if every test had the least p that its pairs can give.
    least = np.minimum([least_p(n_pairs) for n_pairs in tests["n_pairs"]], p_values)
    tests["decidable"] = adjust(least, family.correction) <= alpha
    tied = tests["p_adjusted"] > alpha
    tests["tied"] = tied.astype("boolean").where(tests["decidable"])
    cases = [~tests["decidable"], tied, tests.pop("direction") > 0]
    tests["outcome"] = pd.Series(np.select(cases, ["undecided", "tie", "win"], "loss"), dtype=str)
    return tests


def _best_method(scores: _CellScores, alpha: float) -> str:
    """Return the method with the best mean, of those with the most replicates.

    A mean over fewer replicates may lack the hard ones. Such a method takes over only if it is
    ahead on the replicates that both have, in the mean and by the uncorrected test.
    """
    counts = {method: np.count_nonzero(~np.isnan(values)) for method, values in scores.items()}
    most = max(counts.values())
    fullest = [method for method in scores if counts[method] == most]
    best = max(fullest, key=lambda method: np.nanmean(scores[method]))
    for method in scores:
        if counts[method] == most:
            continue
        test = signed_rank_test(scores[method], scores[best])
        is_ahead = test.p_value <= alpha and test.direction > 0
        if is_ahead and np.nanmean(scores[method] - scores[best]) > 0:
            best = method
    return best


def _pairs(methods: list[str], best: str, family: Family) -> list[tuple[str, str]]:
    if family.against is None and family.pairs == "all":
        return list(combinations(methods, 2))
    against = family.against or best
    if against not in methods:
        return []
    return [(against, method) for method in methods if method != against]


def _bold(bests: dict[int, str], by_cell: _ByCell, family: Family) -> dict[tuple[int, str], bool]:
    """Return, by cell and method, true for bold and false for significantly behind.

    A method of which no test can tell is left out.
    """
    verdicts: dict[tuple[int, str], bool] = {}
    for cell, best in bests.items():
        if family.against is not None:
            of_cell = _bold_against(family.against, best, by_cell[cell])
        elif family.pairs == "all":
            of_cell = _not_behind(best, by_cell[cell]) | _losers(by_cell[cell])
        else:
            of_cell = _not_behind(best, by_cell[cell])
        verdicts |= {(cell, method): verdict for method, verdict in of_cell.items()}
    return verdicts


def _count_wins(by_cell: _ByCell, family: Family, methods: list[str]) -> pd.DataFrame:
    """Count the cells in which two methods met.

    Each pair has a row from either side, unless the family names a method to test against.
    """
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for outcomes in by_cell.values():
        for pair, outcome in outcomes.items():
            counts[pair][outcome] += 1
    rows = []
    for pair in permutations(methods, 2):
        if pair in counts and family.against in (None, pair[0]):
            rows.append((*pair, *(counts[pair][outcome] for outcome in _COUNT_COLUMNS)))
    types = {"against": str, "method": str} | dict.fromkeys(_COUNT_COLUMNS.values(), int)
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _outcomes(tests: pd.DataFrame) -> _ByCell:
    by_cell: _ByCell = defaultdict(dict)
    for cell, against, method, outcome in tests[[_CELL, "against", "method", "outcome"]].to_numpy():
        by_cell[cell][against, method] = outcome
        by_cell[cell][method, against] = _REVERSED[outcome]
    return by_cell


def _not_behind(anchor: str, outcomes: _Outcomes) -> dict[str, bool]:
    """The anchor is bold, with every method that it was able to beat and did not."""
    verdicts = {anchor: True}
    for (first, second), outcome in outcomes.items():
        if first == anchor and outcome != "undecided":
            verdicts[second] = outcome != "win"
    return verdicts


def _losers(outcomes: _Outcomes) -> dict[str, bool]:
    return {first: False for (first, _), outcome in outcomes.items() if outcome == "loss"}


def _bold_against(named: str, best: str, outcomes: _Outcomes) -> dict[str, bool]:
    losers = _losers(outcomes)
    # A tie with a beaten method does not tell whether one is behind the winner too.
    enough = ("win",) if named in losers else ("win", "tie")
    leaders = {first: True for (first, _), outcome in outcomes.items() if outcome in enough}
    return {best: True} | leaders | losers


def _select(scores: Path, selection: Selection, analysis: Analysis) -> pd.DataFrame:
    """Return a row per metric, cell, replicate and fold, in that order.

    A failed fit is never chosen. A fold is left out if every candidate failed, or if one that did
    not fail has no score.

    The choice is made by the true classes, which a user of PU methods does not have. The reporting
    rows neither train the candidates nor choose among them, so picking the best of many earns no
    credit that it does not deserve.
    """
    methods = selection.candidates + selection.baselines
    batches = _fits(scores, analysis, list(HALF_SCORES))
    halves = pd.concat(rows[rows["method"].isin(methods)] for rows in batches)
    by_metric = [_select_by(metric, halves, selection) for metric in HALF_METRICS]
    return pd.concat(by_metric, ignore_index=True)


def _select_by(metric: str, fits: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    def by_method(column: str, methods: list[str]) -> pd.DataFrame:
        wide = fits.pivot(index=[_CELL, "replicate", "fold"], columns="method", values=column)
        return wide.reindex(columns=methods)

    failed = by_method("n_failed", selection.candidates) == 1
    choosing = by_method(f"{metric}_choice", selection.candidates).mask(failed, -np.inf)
    choosing = choosing[~failed.all(axis="columns")].dropna()
    methods = list(dict.fromkeys(selection.candidates + selection.baselines))
    reporting = by_method(f"{metric}_report", methods).loc[choosing.index]

    folds = np.arange(len(choosing))
    winners = choosing.to_numpy().argmax(axis=1)
    choices = pd.DataFrame(
        {
            "metric": metric,
            "chosen": np.array(selection.candidates)[winners],
            "on_choice": choosing.to_numpy()[folds, winners],
            "on_report": reporting[selection.candidates].to_numpy()[folds, winners],
        },
        index=choosing.index,
    )
    for baseline in selection.baselines:
        choices[f"baseline:{baseline}"] = reporting[baseline]
    return choices.reset_index()

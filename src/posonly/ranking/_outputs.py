"""The tables that a ranking is written as."""

import numpy as np
import pandas as pd

from posonly.auto import Reasons
from posonly.auto.checks import draw_checks
from posonly.files import plain
from posonly.ranking._further import FurtherResult
from posonly.ranking._input import FurtherRows, RankingInput
from posonly.ranking._ranking import Ranking
from posonly.ranking._rows import REASONS
from posonly.ranking._sheet import SheetLine

_CHECKED = {1.0: "checked: yes", 0.0: "checked: no"}


class RowReasons:
    """Each row's main reasons, quoting its values as they were typed."""

    def __init__(self, data: RankingInput, ranking: Ranking) -> None:
        assessment = ranking.assessment
        self._reasons = None
        if assessment.calibration.has_signal:  # otherwise they would be reasons for noise
            self._reasons = Reasons(
                data.X, assessment.scores, data.text_positions, date_positions=data.date_positions
            )
        self.of_training = self.of(data.X, data.rows[data.X.columns])
        for answer, words in _CHECKED.items():
            self.of_training[assessment.labels.checked == answer] = words

    def of(self, X: pd.DataFrame, typed: pd.DataFrame) -> np.ndarray:
        if self._reasons is None:
            return np.full(len(X), "", dtype=object)
        return self._reasons.of(X, shown=typed)


def ranked_rows(data: RankingInput, ranking: Ranking, reasons: RowReasons) -> pd.DataFrame:
    """Known positives lead, and confirmed ones follow. Refuted ones come last."""
    assessment = ranking.assessment
    labels = assessment.labels
    is_sure = labels.labelled | labels.confirmed
    called = is_sure | (labels.candidates & assessment.above_cut)
    order = np.lexsort((-assessment.scores, labels.refuted, ~is_sure, ~labels.labelled))
    return _with_results(data.rows, assessment.probability, called, reasons.of_training).iloc[order]


def ranked_further(
    further: FurtherRows, result: FurtherResult, reasons: RowReasons
) -> pd.DataFrame:
    texts = reasons.of(further.X, further.typed_features)
    table = _with_results(further.rows, result.probability, result.called, texts)
    return table.iloc[np.argsort(-result.scores, kind="stable")]


def _with_results(
    rows: pd.DataFrame, probability: np.ndarray, called: np.ndarray, reasons: np.ndarray
) -> pd.DataFrame:
    name = _free_name(REASONS, rows)
    return rows.assign(score=probability, predicted=called.astype(int), **{name: reasons})


def _free_name(name: str, rows: pd.DataFrame) -> str:
    taken = set(map(plain, rows.columns))
    while name in taken:
        name = f"posonly {name}"
    return name


def ranked_groups(data: RankingInput, ranking: Ranking, reasons: RowReasons) -> pd.DataFrame:
    """A group with a known or confirmed positive scores 1, and any other its rows' mean."""
    assessment = ranking.assessment
    labels = assessment.labels
    by_row = pd.DataFrame(
        {
            "score": assessment.probability,
            "is_sure": labels.labelled | labels.confirmed,
            "called": labels.candidates & assessment.above_cut,
        }
    )
    groups = by_row.groupby(data.groups)
    best_rows = groups["score"].idxmax().to_numpy()
    is_sure = groups["is_sure"].any().to_numpy()
    results = {
        "rows": groups.size().to_numpy(),
        "known_positives": groups["is_sure"].sum().to_numpy(),
        "score": np.where(is_sure, 1.0, groups["score"].mean()),
        "best_score": groups["score"].max().to_numpy(),
        "predicted": (is_sure | (groups["called"].mean().to_numpy() >= 1 / 2)).astype(int),
        REASONS: reasons.of_training[best_rows],
    }
    table = data.rows.iloc[best_rows][[data.group_column]]
    table = table.assign(**{_free_name(name, table): column for name, column in results.items()})
    return table.iloc[np.lexsort((-results["score"], ~is_sure))]


def check_sheet(data: RankingInput, ranking: Ranking, n: int, seed: int) -> pd.DataFrame:
    assessment = ranking.assessment
    left = np.flatnonzero(assessment.labels.candidates)
    rng = np.random.default_rng([seed, len(left)])  # so that a further round starts elsewhere
    drawn, weights = draw_checks(
        assessment.scores[left], assessment.expected[left], np.ones(len(left)), n, rng
    )
    lines = [SheetLine(place, left[drawn[place]], weights[place]) for place in range(n)]
    return data.sheets.blank(lines, first_columns=data.id_columns)

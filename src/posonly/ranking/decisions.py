"""A screening tool's decisions: those that the files bring, and those that RIS output gets."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError, plural
from posonly.files.labels import UnclearAnswerError, yes_or_no
from posonly.files.references import DECISION, References
from posonly.files.ris import is_decision
from posonly.files.table import RawTable, plain, text_of
from posonly.ranking.rows import LabelledRows

_DECISIONS_BY_STATUS = {"known": "1", "confirmed": "1", "refuted": "0"}


def decision_column(rows: pd.DataFrame) -> str | None:
    """Return its name, which a table may spell in any letter case."""
    if DECISION in rows.columns:
        return DECISION
    return next((name for name in rows.columns if plain(name) == DECISION), None)


def check_all_relevant(positives: RawTable, unlabelled: RawTable) -> None:
    """A screening tool exports every record, whatever the decision on it."""
    name = decision_column(positives.cells)
    if name is None or not (positives.holds_references or unlabelled.holds_references):
        return
    try:
        decisions = yes_or_no(positives.cells[name])
    except UnclearAnswerError:  # a table's column of that name may hold something else
        return
    n_irrelevant = int((decisions == 0).sum())
    n_not_seen = positives.n_not_seen if isinstance(positives, References) else 0
    marked = [f"{plural(n_irrelevant, 'record')} as irrelevant"] if n_irrelevant else []
    if n_not_seen and (decisions == 1).any():  # by itself, it is only a tool's default
        marked.append(f"{plural(n_not_seen, 'record')} as not seen")
    if marked:
        raise InputError(
            f"{positives.path} marks {' and '.join(marked)}, but every record of --positives is "
            "taken for a known positive. Export only the relevant ones, or give all records in "
            f"one file with --label {DECISION}."
        )


def doubts_about_decisions(rows: LabelledRows, unlabelled: RawTable) -> Iterator[str]:
    """Those of the second file are used only on request."""
    name = decision_column(rows.as_typed)
    if not unlabelled.holds_references or name is None or name in rows.answer_columns:
        return
    if n_decided := int(rows.as_typed[name][~rows.labelled].notna().sum()):
        yield (
            f"{unlabelled.path} has a decision on {plural(n_decided, 'record')}, but they "
            f"count as unlabelled; --checked {DECISION} uses the decisions."
        )


def as_notes(statuses: Iterable[str], scores: Iterable[float], *more: Iterable[str]) -> np.ndarray:
    """One for each record, since a reference manager shows every note by itself."""
    notes = [
        "; ".join([f"status {status}", f"score {score:.4f}", *filter(None, phrases)])
        for status, score, *phrases in zip(statuses, scores, *more, strict=True)
    ]
    return np.array(notes, dtype=object)


def with_decisions(
    cells: pd.DataFrame,
    status: np.ndarray,
    label_column: str,
    answer_columns: Sequence[str],
    *,
    are_references: bool,
) -> pd.DataFrame:
    """A known or checked record gets our decision, and any other keeps its own."""
    ours = pd.Series([_DECISIONS_BY_STATUS.get(each, "") for each in status], cells.index)
    name = decision_column(cells)
    if name is None:
        return cells.assign(**{DECISION: ours})
    if plain(name) == plain(label_column) and not are_references:
        # A table's 0 may only mean unlabelled.
        return cells.rename(columns={name: f"{name} (label)"}).assign(**{DECISION: ours})

    theirs = cells[name].astype(object).map(text_of)
    if name in answer_columns:
        # A yes or no that was read is in ours already.
        theirs = theirs.where(ours == "", "")
    are_decisions = theirs.map(is_decision)
    columns = {
        DECISION: ours.where((ours != "") | ~are_decisions, theirs),
        f"{name} (as typed)": theirs.where(~are_decisions, ""),  # such as "maybe": a note
    }
    return cells.drop(columns=name).assign(**columns)

"""A review as tables for a person: its ranking, its answers and its rounds."""

import numpy as np
import pandas as pd
from scipy.special import expit

from posonly.review.folder import AnswerRecord
from posonly.review.records import NO, UNSURE, YES, standing
from posonly.review.session import Session
from posonly.review.state import STATUSES, State

# What an export shows for each status.
DECISIONS = {"known": YES, "confirmed": YES, "refuted": NO, "unsure": UNSURE, "candidate": ""}


def by_row(session: Session, state: State) -> pd.DataFrame:
    """Return the present rows' status, score and note, in the order of a ranking, by place."""
    scores = session.model(state).scores
    status = state.status
    classes = state.classes_or_labels
    notes = np.full(len(scores), "", dtype=object)
    for row in np.flatnonzero(state.is_answered).tolist():
        notes[row] = notes_of(state.answers_of(row))
    columns = {
        "status": np.array(STATUSES, dtype=object)[status],
        "score": np.where(np.isnan(classes), expit(scores), classes),
        "note": notes,
    }
    order = np.lexsort((-scores, status))
    return pd.DataFrame(columns).iloc[order[state.table.present[order]]]


def notes_of(answers: list[AnswerRecord]) -> str:
    return "; ".join(dict.fromkeys(each.note for each in standing(answers).values() if each.note))


def ranking(session: Session, state: State) -> pd.DataFrame:
    ranked = by_row(session, state)
    return ranked.set_axis(state.table.names[ranked.index])


def history(session: Session) -> pd.DataFrame:
    names = session.state().table.names
    answers = pd.DataFrame(session.records.answers, columns=AnswerRecord._fields)
    answers["row"] = names[answers["row"].to_numpy(dtype=int)].to_flat_index()
    return answers.set_index("number")[["row", "answer", "note", "who", "time"]]


def rounds(state: State) -> pd.DataFrame:
    lines = [
        (drawn.record.number, drawn.record.goal, name, chance, drawn.record.time)
        for drawn in state.rounds
        for name, chance in zip(state.table.names[drawn.rows], drawn.chances, strict=True)
    ]
    return pd.DataFrame(lines, columns=["round", "goal", "row", "chance", "time"])

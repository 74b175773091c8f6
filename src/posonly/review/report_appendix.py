"""The record of a review, for its report: the tables, the rounds, the people and the flow."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from posonly._utils.errors import plural
from posonly.files.html import to_the_minute
from posonly.ranking.prisma import Flow
from posonly.ranking.provenance import Source
from posonly.review.folder import AnswerRecord, Folder, Version
from posonly.review.goals import FIND
from posonly.review.merging import Changes
from posonly.review.records import WITHDRAWN, standing
from posonly.review.state import Drawn, State
from posonly.review.updating import IN_BOTH_FILES, THE_TABLE

_MOST_SIZES = 4  # that one line of merged rounds lists; otherwise it gives their range


class GivenTable(NamedTuple):
    time: str
    posonly: str
    command: str | None  # None if it was given in Python
    changes: str
    sources: list[Source]


class Line(NamedTuple):
    """One of the table of rounds."""

    name: str
    yes: int
    no: int
    unsure: int
    goal: str = ""
    dates: Sequence[str] = ()  # the first and the last, or only one
    size: str = ""
    is_sum: bool = False


class Person(NamedTuple):
    name: str
    n_answers: int
    first: str
    last: str


def given_tables(folder: Folder, state: State) -> list[GivenTable]:
    with folder.reading():
        return [_given_table(folder, version) for version in state.versions]


def _given_table(folder: Folder, version: Version) -> GivenTable:
    """The stored copy stands for a table that came from Python, or through a pipe."""
    about = version.about
    files = about.get("files", [])
    sources = [Source(file["name"], file["sha256"]) for file in files if file["sha256"]]
    if not files or len(sources) < len(files):
        stored = folder.digests(version.number).items()
        sources += [Source(name, digest, "as the review stored it") for name, digest in stored]
    changes = Changes(**about["changes"]).in_words() if "changes" in about else ""
    time = to_the_minute(version.time)
    return GivenTable(time, version.posonly, about.get("command"), changes, sources)


def came_with_table(state: State) -> np.ndarray:
    """Mark the rows that only the table has answered, outside any round."""
    answered = np.flatnonzero(state.is_answered).tolist()
    rows = [row for row in answered if set(standing(state.answers_of(row))) == {THE_TABLE}]
    return np.isin(np.arange(len(state.table)), rows) & (state.round_of_answer == 0)


def round_lines(state: State, with_table: np.ndarray) -> list[Line]:
    """Each answered row is in one line. The last has the sums that the report opens with."""
    answered = np.flatnonzero(state.is_answered)
    classes, numbers = state.classes[answered], state.round_of_answer[answered]

    def line(name: str, rows: np.ndarray, sign: int = 1) -> Line:
        kinds = (classes == 1, classes == 0, np.isnan(classes))
        yes, no, unsure = (sign * int((rows & kind).sum()) for kind in kinds)
        return Line(name, yes, no, unsure)

    lines = []
    for run in _runs(state.rounds):
        first, last = run[0].record, run[-1].record
        name = f"Round {first.number}"
        if len(run) > 1:
            name = f"Rounds {first.number} to {last.number}"
        lines.append(
            line(name, (first.number <= numbers) & (numbers <= last.number))._replace(
                goal=first.goal,
                dates=sorted({each.time.partition("T")[0] for each in (first, last)}),
                size=_sizes(run) if len(run) > 1 else _size(state, run[0]),
            )
        )
    is_counted = state.unlabelled[answered]
    others = [
        line("Answers that came with the table", with_table[answered]),
        line("Tips and other answers outside the rounds", (numbers == 0) & ~with_table[answered]),
        line("Less the rows that are labelled positive, or have gone", ~is_counted, sign=-1),
    ]
    lines += [each for each in others if each.yes or each.no or each.unsure]
    return [*lines, line("In all", is_counted)._replace(is_sum=True)] if lines else []


def _runs(rounds: Sequence[Drawn]) -> Iterator[list[Drawn]]:
    """Rounds for finding that follow each other on one table go together."""

    def key(drawn: Drawn) -> tuple[int, int]:
        record = drawn.record
        return record.table_number, 0 if record.goal == FIND else record.number

    return (list(run) for _, run in groupby(rounds, key))


def _sizes(run: Sequence[Drawn]) -> str:
    n_by_size = Counter(len(drawn.rows) for drawn in run)
    if len(n_by_size) > _MOST_SIZES:
        return f"{len(run):,} rounds of {min(n_by_size):,} to {max(n_by_size):,} rows"
    parts = (f"{plural(n, 'round')} of {plural(size, 'row')}" for size, n in n_by_size.items())
    return ", ".join(parts)


def _size(state: State, drawn: Drawn) -> str:
    size = plural(len(drawn.rows), "row")
    if (n_groups := len(np.unique(drawn.turns))) < len(drawn.rows):
        size += f" in {plural(n_groups, 'group')}"
    if drawn.design is None:
        return size
    size += f", from {drawn.design['open'].sum():,}"
    if drawn.is_imported:
        return f"{size}, drawn before the review"
    n_in_sample = int(state.in_sample(drawn).sum())
    return size if n_in_sample == len(drawn.rows) else f"{size}; {n_in_sample:,} in the sample"


def people(answers: Sequence[AnswerRecord]) -> list[Person]:
    times = defaultdict(list)
    for answer in answers:
        if answer.answer != WITHDRAWN:
            times[answer.who].append(answer.time)
    return [
        Person(who, len(own), to_the_minute(min(own)), to_the_minute(max(own)))
        for who, own in times.items()
    ]


def flow(state: State, *, can_stop: bool) -> Flow:
    """A paper that was found in a round stays a screened one after an update has labelled it."""
    table = state.table
    known = table.present & table.known
    is_copy = known & (False if table.is_copy is None else table.is_copy)
    was_found = known & ~is_copy & (state.round_of_answer > 0) & (state.classes == 1)
    return Flow(
        known=int((known & ~is_copy & ~was_found).sum()),
        duplicates=int(is_copy.sum()) + state.versions[0].about.get(IN_BOTH_FILES, 0),
        unscreened=int(state.unread.sum()),
        excluded=int(state.refuted.sum()),
        unsure=int(state.unsure.sum()),
        sought=int((state.confirmed | was_found).sum()),
        can_stop=can_stop,
    )

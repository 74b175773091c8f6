"""A table's caption, short enough for print, and the note under it that has the rest."""

from collections.abc import Iterable
from typing import NamedTuple

from posonly.study.report import wording
from posonly.study.report.latex import count_words
from posonly.study.report.results import Results
from posonly.study.report.table_layout import TablePlan
from posonly.study.report.wording import join_sentences

MOST_WORDS = 40
_WORDS_FOR_PART = 2  # "Part 1/2.", if the table is split


class Caption(NamedTuple):
    short: str
    note: str


def fitted_caption(
    *subjects: str,
    title: str = "",
    setting: str = "",
    key: str = "",
    notes: Iterable[str] = (),
) -> Caption:
    """Fill the caption with sentences by their importance. Those without room begin the note.

    `subjects` say what the table shows, ever more briefly. The last and the `key`, which says how
    to read it, hold none of the user's labels. So there is always room for them.
    """

    def fits(*sentences: str) -> bool:
        return count_words(join_sentences(*sentences, key)) <= MOST_WORDS - _WORDS_FOR_PART

    opening = next(filter(fits, subjects))
    displaced = [] if opening == subjects[0] else [subjects[0]]
    if fits(title, opening):
        opening = join_sentences(title, opening)
    else:
        displaced.insert(0, title)
    if fits(opening, setting):
        opening = join_sentences(opening, setting)
    else:
        displaced.append(setting)
    return Caption(join_sentences(opening, key), join_sentences(*displaced, *notes))


def caption_of(
    results: Results,
    plan: TablePlan,
    *subjects: str,
    setting: str = "",
    key: str = "",
    notes: Iterable[str] = (),
) -> Caption:
    """Add the family's title, and notes on the methods, the sources and a narrowed run."""
    view = results.view
    ending = [wording.method_notes(view, plan.methods), wording.notes(results, plan.sources)]
    title = wording.title(view, plan.family)
    notes = [*notes, *ending]
    return fitted_caption(*subjects, title=title, setting=setting, key=key, notes=notes)

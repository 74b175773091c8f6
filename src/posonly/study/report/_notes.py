"""What a reader must know of the sources and of the run, wherever their results appear."""

from posonly.study.report._results import Results
from posonly.study.report._view import CellGroup


def join_sentences(*sentences: str) -> str:
    """Empty ones are left out."""
    return " ".join(sentence for sentence in sentences if sentence)


def notes(results: Results, sources: list[str]) -> str:
    return join_sentences(source_notes(results, sources), results.view.narrowing_note)


def source_notes(results: Results, sources: list[str]) -> str:
    """A note that several sources share is given once."""
    distinct = dict.fromkeys(source_note(results, source) for source in sources)
    return join_sentences(*distinct)


def source_note(results: Results, source: str) -> str:
    note = results.facts[source].note
    if not _repeats_positives(results, source):
        return note
    label = results.view.source_labels[source]
    repeats = f"At the highest p, {label} repeats positives within U; copies of a row share a fold."
    return join_sentences(note, repeats)


def _repeats_positives(results: Results, source: str) -> bool:
    available = results.facts[source].positives
    if available is None or not results.view.case_control:
        return False
    groups = [group for group in results.view.cell_groups if group.source == source]
    return any(_most_positives_needed(group) > available for group in groups)


def _most_positives_needed(group: CellGroup) -> int:
    assert group.n_unlabelled is not None  # every case-control cell has a size of U
    needed = []
    for cell in group.cells:
        hidden = round(float(cell["prior"]) * group.n_unlabelled)
        needed.append(int(cell["n_labelled"]) + hidden)
    return max(needed)

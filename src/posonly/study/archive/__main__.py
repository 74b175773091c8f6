"""What an archive's README has its reader run, in the archive's folder."""

import argparse
import difflib
import sys
import tempfile
from pathlib import Path

from pydantic import TypeAdapter

from posonly._utils.errors import InputError, plural
from posonly.study.archive.manifest import RESULTS, WORKSPACE, ArchivedStudy, Manifest
from posonly.study.cache.storage import SourceFacts
from posonly.study.report.results import Results
from posonly.study.report.tables import write_tables
from posonly.study.report.view import PresentTask
from posonly.study.statistics.analysis import analyse

_FROM_SCORES = "from-scores"


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}")
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("compare", help="compare the rebuilt tables with the archived ones")
    actions.add_parser(_FROM_SCORES, help="make the tables from the archived scores, and compare")
    from_scores = parser.parse_args(argv).action == _FROM_SCORES
    try:
        studies = Manifest.read(Path()).studies
    except InputError as error:
        sys.exit(str(error))
    rebuilt = Path(_FROM_SCORES) if from_scores else Path(WORKSPACE, RESULTS)
    n_faults = 0
    for name, study in studies.items():
        if from_scores:
            _tabulate(study, Path(RESULTS, name, "scores.parquet"), rebuilt / name)
        timed = [] if from_scores else study.timed
        n_faults += _compare(study.tables, timed, Path(RESULTS, name), rebuilt / name)
    return int(n_faults > 0)


def _tabulate(study: ArchivedStudy, scores: Path, folder: Path) -> None:
    task = TypeAdapter(PresentTask).validate_python(study.task)
    facts = {source: SourceFacts(**values) for source, values in study.facts.items()}
    with tempfile.TemporaryDirectory() as scratch:
        for name, frame in analyse(scores, task.analysis).items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            frame.to_parquet(Path(scratch, name), index=False)
        write_tables(Results.read(Path(scratch), task, facts), folder)


def _compare(tables: list[str], timed: list[str], archived: Path, rebuilt: Path) -> int:
    """Return how many tables are missing or differ."""
    compared = [name for name in tables if name not in timed]
    faults = [_fault(archived / name, rebuilt / name) for name in compared]
    n_same = faults.count("")
    print(*filter(None, faults), sep="", end="")
    print(f"{archived.name}: {n_same} of {plural(len(compared), 'file')} of tables are the same.")
    if timed:
        print(f"  Not compared, since running times always differ: {', '.join(timed)}")
    return len(compared) - n_same


def _fault(archived: Path, rebuilt: Path) -> str:
    for path in (archived, rebuilt):
        if not path.is_file():
            return f"{path} is missing.\n"
    old, new = (path.read_text("utf-8").splitlines(keepends=True) for path in (archived, rebuilt))
    return "".join(difflib.unified_diff(old, new, str(archived), str(rebuilt), n=0))


if __name__ == "__main__":
    sys.exit(main())

"""Which table a command is to read, and what `posonly rank` was asked to do with it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import chain, count
from pathlib import Path

from posonly._utils.errors import InputError
from posonly.assessment.thresholds import Goal
from posonly.files.table import ReadOptions
from posonly.files.write import format_of

_LARGEST_SEED = 2**32 - 1  # that scikit-learn takes


@dataclass(frozen=True)
class TableRequest:
    """A field has the name of its option."""

    tables: Sequence[Path]  # one with a label column, or the positives and the unlabelled rows
    _: KW_ONLY
    label: str | None = None
    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    unlabelled_value: Sequence[str] = ()
    id: Sequence[str] = ()
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()
    keep: Sequence[str] = ()
    group: str | None = None
    checked: Sequence[str] = ()  # each is a file, or else a column
    seed: int = 0
    reading: ReadOptions = field(default_factory=ReadOptions)

    def checked_files(self) -> list[Path]:
        return [Path(entry) for entry in self.checked if Path(entry).is_file()]

    def checked_columns(self) -> list[str]:
        return [entry for entry in self.checked if not Path(entry).is_file()]

    def folders_of_plans(self, output: Path) -> list[Path]:
        return [path.parent for path in (*self.checked_files(), output, *self.tables)]

    def unused_columns(self) -> list[str]:
        """Those that are named as no features."""
        return [*self.ignore, *self.id, *self.checked_columns()]

    def validate(self) -> None:
        if not 0 <= self.seed <= _LARGEST_SEED:
            raise InputError(f"--seed is {self.seed}; give a number from 0 to {_LARGEST_SEED}.")
        if self.negative and not self.label:
            raise InputError("--negative is a value of the label; give TABLE with --label.")
        if self.unlabelled_value and not self.label:
            raise InputError("--unlabelled-value is a value of the label; give TABLE with --label.")


@dataclass(frozen=True)
class Request(TableRequest):
    output: Path
    method: str = "auto"
    labelling: str = "unknown"
    prior: float | None = None
    precision: float | None = None
    recall: float | None = None
    top: int | None = None
    score: Path | None = None
    score_output: Path | None = None
    report: Path | None = None
    summary: Path | None = None
    command: str | None = None  # as it was typed, for the summary and the report
    labelling_columns: Sequence[str] = ()
    group_output: Path | None = None
    check: int | None = None
    check_output: Path | None = None

    @property
    def goal(self) -> Goal:
        return Goal(self.precision, self.recall, self.top)

    def further_output(self) -> Path | None:
        """Where the ranking of `score` goes."""
        if self.score is None:
            return None
        return self.score_output or with_ending(self.output, "-further")

    def sheet_output(self) -> Path | None:
        """Where the rows to check go. A file that is there may hold answers, so the name is new."""
        if self.check is None or self.check_output:
            return self.check_output
        stem = stem_of(self.output)
        extension = ".xlsx" if format_of(self.output) == ".xlsx" else ".csv"
        rounds = chain([""], (f"-{number}" for number in count(2)))
        paths = (self.output.with_name(f"{stem}-checks{end}{extension}") for end in rounds)
        return next(path for path in paths if not path.exists())

    def validate(self) -> None:
        shares = {"prior": self.prior, "precision": self.precision, "recall": self.recall}
        for name, share in shares.items():
            if share is not None and not 0 < share < 1:
                raise InputError(
                    f"--{name} is {share:g}; give a share between 0 and 1, such as 0.2."
                )
        super().validate()
        check_number_of_rows("--top", self.top)
        if self.score_output and not self.score:
            raise InputError("--score-output needs a table to score; give --score.")
        if self.group_output and not self.group:
            raise InputError("--group-output needs a column of groups; give --group.")
        check_number_of_rows("--check", self.check)
        if self.check_output and self.check is None:
            raise InputError("--check-output needs a number of rows to check; give --check.")
        if self.check_output and self.check_output.exists():
            raise InputError(f"{self.check_output} exists, and may hold answers; name a new file.")
        self._check_outputs()

    def paths(self) -> list[Path]:
        """Return every file that the command names."""
        outputs = (self.output, self.score_output, self.group_output, self.check_output)
        others = (self.score, self.report, self.summary)
        return [*self.tables, *self.checked_files(), *filter(None, (*outputs, *others))]

    def _check_outputs(self) -> None:
        tables = (self.output, self.further_output(), self.group_output, self.sheet_output())
        outputs = [path for path in tables if path]
        for path in outputs:
            format_of(path)  # raises if the name does not tell
        outputs += filter(None, (self.report, self.summary))
        inputs = [path for path in (*self.tables, self.score, *self.checked_files()) if path]
        check_outputs(outputs, inputs)


def check_number_of_rows(option: str, number: int | None) -> None:
    if number is not None and number < 1:
        raise InputError(f"{option} is {number}; give a number of rows, such as 100.")


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    taken = list(inputs)
    for path in outputs:
        if any(_is_same_file(path, other) for other in taken):
            raise InputError(
                f"{path} would overwrite an input or another output; choose another name."
            )
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file.")
        taken.append(path)


def stem_of(path: Path) -> str:
    return path.name[: path.name.lower().rindex(format_of(path))]


def with_ending(path: Path, ending: str) -> Path:
    """Beside out.csv.gz, the ending -further gives out-further.csv.gz."""
    stem = stem_of(path)
    return path.with_name(stem + ending + path.name.removeprefix(stem))


def _is_same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()

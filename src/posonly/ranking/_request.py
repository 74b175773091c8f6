"""What `posonly rank` was asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from posonly._utils import InputError
from posonly.files import ReadOptions, format_of


@dataclass(frozen=True)
class Request:
    tables: Sequence[Path]  # one with a label column, or the positives and the unlabelled rows
    output: Path
    label: str | None = None
    positive: str | None = None
    id: Sequence[str] = ()
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()
    keep: Sequence[str] = ()
    method: str = "auto"
    prior: float | None = None
    precision: float | None = None
    recall: float | None = None
    seed: int = 0
    score: Path | None = None
    score_output: Path | None = None
    report: Path | None = None
    reading: ReadOptions = ReadOptions()  # noqa: RUF009 (it is frozen)

    def further_output(self) -> Path | None:
        if self.score is None or self.score_output:
            return self.score_output
        name = self.output.name
        cut = name.lower().rindex(format_of(self.output))
        return self.output.with_name(f"{name[:cut]}-further{name[cut:]}")

    def check(self) -> None:
        for name in ("prior", "precision", "recall"):
            if (value := getattr(self, name)) is not None and not 0 < value < 1:
                raise InputError(
                    f"--{name} is {value:g}; give a share between 0 and 1, such as 0.2."
                )
        if not 0 <= self.seed < 2**32:
            raise InputError(f"--seed is {self.seed}; give a number from 0 to {2**32 - 1}.")
        if self.score_output and not self.score:
            raise InputError("--score-output needs a table to score; give --score.")
        tables = [path for path in (self.output, self.further_output()) if path]
        for path in tables:
            format_of(path)
        taken = [path for path in (*self.tables, self.score) if path]
        for path in filter(None, [*tables, self.report]):
            if any(_same(path, other) for other in taken):
                raise InputError(
                    f"{path} would overwrite an input or another output; choose another name."
                )
            if path.is_dir():
                raise InputError(f"{path} is a folder; name a file.")
            taken.append(path)


def _same(first: Path, second: Path) -> bool:
    both = first.exists() and second.exists()
    return first.samefile(second) if both else first.resolve() == second.resolve()

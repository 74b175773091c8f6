"""Aligned DNA windows in two files, such as ACCDON's true and false sites."""

from pathlib import Path
from typing import ClassVar

import numpy as np

from posonly._utils import InputError
from posonly.datasets import Source
from posonly.datasets.sources._definition import Definition, Published
from posonly.datasets.sources._dna import UNKNOWN, encode, fasta_records, text_lines


def _windows(path: Path) -> list[str]:
    with text_lines(path) as file:
        lines = [line.strip() for line in file if line.strip()]
    if not lines:
        raise InputError(f"{path} holds no sequence.")
    return [bases for _, bases in fasta_records(path)] if lines[0][0] == ">" else lines


class Sequences(Definition):
    """Each file is FASTA or has a sequence a line. Constant positions (the AG or GT) go."""

    file_fields: ClassVar[set[str]] = {"positives", "negatives"}
    positives: Path
    negatives: Path

    def files(self) -> dict[str, Published | Path]:
        return {"positives": self.positives, "negatives": self.negatives}

    def load(self, paths: dict[str, Path]) -> Source:
        sites, decoys = _windows(paths["positives"]), _windows(paths["negatives"])
        for path, windows in zip(paths.values(), (sites, decoys), strict=True):
            for number, bases in enumerate(windows, 1):
                if len(bases) != len(sites[0]) or not bases.isalpha():
                    raise InputError(
                        f"Sequence {number} of {path}, {bases[:40]!r}, is not {len(sites[0])} "
                        "bases like the first positive."
                    )
        X = encode("".join(sites + decoys)).reshape(-1, len(sites[0]))
        positive = np.arange(len(X)) < len(sites)
        clean = (X != UNKNOWN).all(axis=1)
        if len(set(positive[clean])) < 2:
            raise InputError(f"{self.positives} or {self.negatives} has no window of A, C, G, T.")
        varying = np.ptp(X[clean], axis=0) > 0
        return Source(np.ascontiguousarray(X[clean][:, varying]), positive[clean])

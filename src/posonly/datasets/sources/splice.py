"""Splice sites and decoys, cut from a genome and its annotation."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import model_validator

from posonly._utils import InputError
from posonly.datasets import Source
from posonly.datasets.sources._definition import Definition, Published
from posonly.datasets.sources._dna import (
    UNKNOWN,
    encode,
    fasta_records,
    reverse_complement,
    text_lines,
)

_CHR20_MD5 = "0dec9660ec1efaaf33281c0d5ea2560f"
_CHR20_TOTALS = {"exons": range(24_000, 27_000), "coding": range(15_000, 19_000)}
_SITES = {"acceptor": ("AG", 18, 3), "donor": ("GT", 3, 4)}  # bases, and how many before and after
_TRANSCRIPT = re.compile(r'transcript_id "?([^";]+)')

Span = tuple[int, int]  # from 0, the end excluded


@dataclass
class Strand:
    exons: list[Span] = field(default_factory=list)
    coding: list[Span] = field(default_factory=list)
    introns: list[Span] = field(default_factory=list)


def _same_chromosome(first: str, second: str) -> bool:
    return first.removeprefix("chr") == second.removeprefix("chr")


def read_annotation(path: Path, chromosome: str, length: int) -> dict[str, Strand]:
    """Stop codons count as coding, since some files include them in the CDS."""
    strands = {"+": Strand(), "-": Strand()}
    transcripts: dict[tuple[str, str], list[Span]] = defaultdict(list)
    with text_lines(path) as file:
        for number, line in enumerate(file, 1):
            if not _same_chromosome(line.partition("\t")[0], chromosome):
                continue
            try:
                _, _, feature, first, last, _, sign, _, attributes = line.split("\t")[:9]
                span = int(first) - 1, int(last)
                if not 0 <= span[0] < span[1] <= length:
                    raise ValueError(f"it lies outside the {length:,} bases of {chromosome}")
                if feature == "exon":
                    strands[sign].exons.append(span)
                    transcripts[sign, _TRANSCRIPT.findall(attributes)[0]].append(span)
                elif feature in ("CDS", "stop_codon"):
                    strands[sign].coding.append(span)
            except (ValueError, KeyError, IndexError) as error:
                raise InputError(f"Line {number} of {path} is no usable GTF: {error}.") from None
    for (sign, _), exons in transcripts.items():
        gaps = [(before[1], after[0]) for before, after in pairwise(sorted(exons))]
        strands[sign].introns += [gap for gap in gaps if gap[1] - gap[0] >= 4]
    if not any(strand.introns for strand in strands.values()):
        raise InputError(f"{path} has no spliced transcript on {chromosome}.")
    return strands


def _covered(spans: np.ndarray, length: int) -> np.ndarray:
    mask = np.zeros(length, dtype=bool)
    for start, end in np.unique(spans, axis=0):
        mask[start:end] = True
    return mask


def _reads(bases: np.ndarray, at: np.ndarray, pair: str) -> np.ndarray:
    first, second = encode(pair)
    return (bases[at] == first) & (bases[at + 1] == second)


def cut_windows(
    forward: np.ndarray, strands: dict[str, Strand], sign: str, site: str, decoys: str
) -> list[np.ndarray]:
    """Return one strand's windows around sites and around decoys, without the AG or GT."""
    length = len(forward)
    bases = forward if sign == "+" else reverse_complement(forward)

    def oriented(spans: list[Span]) -> np.ndarray:
        array = np.array(spans, dtype=np.int64).reshape(-1, 2)
        return array if sign == "+" else length - array[:, ::-1]

    pair, before, after = _SITES[site]
    introns = oriented(strands[sign].introns)
    donors, acceptors = introns[:, 0], introns[:, 1] - 2
    annotated = donors if site == "donor" else acceptors
    sites = np.unique(annotated[_reads(bases, donors, "GT") & _reads(bases, acceptors, "AG")])
    region = _covered(oriented(strands[sign].coding) if decoys == "coding" else introns, length)
    if decoys == "intron":
        region[_covered(oriented(strands["+"].exons + strands["-"].exons), length)] = False
    first, second = encode(pair)
    candidates = np.flatnonzero(region[:-1] & (bases[:-1] == first) & (bases[1:] == second))
    others = candidates[region[candidates + 1] & ~np.isin(candidates, annotated)]
    windows = []
    for at in (sites, others):
        at = at[(at >= before) & (at + 2 + after <= length)]
        cut = sliding_window_view(bases, before + 2 + after)[at - before]
        windows.append(np.delete(cut[(cut != UNKNOWN).all(axis=1)], [before, before + 1], axis=1))
    return windows


class SpliceSites(Definition):
    """Without `genome` and `annotation`: GRCh37 chromosome 20 and GENCODE 19."""

    file_fields: ClassVar[set[str]] = {"genome", "annotation"}
    site: Literal["acceptor", "donor"]
    decoys: Literal["coding", "intron"]
    chromosome: str = "chr20"
    genome: Path | None = None
    annotation: Path | None = None

    @model_validator(mode="after")
    def _has_its_genome(self) -> Self:
        if self.genome is None and not _same_chromosome(self.chromosome, "chr20"):
            raise ValueError(f"`genome` must name a FASTA file that holds {self.chromosome}")
        return self

    def files(self) -> dict[str, Published | Path]:
        genome = "https://hgdownload.soe.ucsc.edu/goldenPath/hg19/chromosomes/chr20.fa.gz"
        annotation = (
            "https://ftp.ebi.ac.uk/pub/databases/gencode/Gencode_human/release_19/"
            "gencode.v19.annotation.gtf.gz"
        )
        return {
            "genome": self.genome or Published("splice_chr20/chr20.fa", genome),
            "annotation": self.annotation
            or Published("splice_chr20/gencode19_chr20.gtf", annotation),
        }

    def load(self, paths: dict[str, Path]) -> Source:
        bases = self._bases(paths["genome"])
        strands = read_annotation(paths["annotation"], self.chromosome, len(bases))
        if self.annotation is None and _same_chromosome(self.chromosome, "chr20"):
            for kind, plausible in _CHR20_TOTALS.items():
                total = sum(len(getattr(strand, kind)) for strand in strands.values())
                if total not in plausible:
                    raise InputError(
                        f"{paths['annotation']} has {total:,} {kind} rows on chr20, which is not "
                        "plausible for GENCODE 19. Replace it, or delete it."
                    )
        cuts = (cut_windows(bases, strands, sign, self.site, self.decoys) for sign in "+-")
        sites, decoys = (np.vstack(kind) for kind in zip(*cuts, strict=True))
        X = np.ascontiguousarray(np.vstack([sites, decoys]))
        note = f"Sites cut from {self.chromosome} of a genome, not the paper's ACCDON data."
        return Source(X, np.arange(len(X)) < len(sites), note=note)

    def _bases(self, path: Path) -> np.ndarray:
        for name, bases in fasta_records(path):
            if not _same_chromosome(name, self.chromosome):
                continue
            digest = hashlib.md5(bases.upper().encode(), usedforsecurity=False).hexdigest()
            if self.genome is None and digest != _CHR20_MD5:
                raise InputError(
                    f"The bases in {path} have the MD5 checksum {digest}, but GRCh37 chromosome 20 "
                    f"has {_CHR20_MD5}. Replace the file, or delete it."
                )
            return encode(bases)
        raise InputError(f"{path} has no sequence named {self.chromosome}.")

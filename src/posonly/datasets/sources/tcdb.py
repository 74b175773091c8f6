"""Swiss-Prot records, positive when the protein is in TCDB (Elkan and Noto 2008)."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from posonly._utils import InputError
from posonly.datasets import Source
from posonly.datasets.sources._definition import Definition, Published
from posonly.datasets.sources._uniprot import species_of

_COPY = (
    "https://raw.githubusercontent.com/zflin/PU_learning/"
    "382da434dbe0d5e4cb84a84897bf744d4a5f7e6f/data_raw"
)
_SIZES = {"P": 2453, "Q": 348, "N": 4558}
_ACCESSION_LINE = re.compile(r"^AC +(\w+).*\n?", re.MULTILINE)


def read_records(paths: dict[str, Path]) -> pd.DataFrame:
    records = []
    for part, size in _SIZES.items():
        with zipfile.ZipFile(paths[part]) as archive:
            members = sorted(name for name in archive.namelist() if re.match(rf"{part}/\d", name))
            if len(members) != size:
                raise InputError(f"{paths[part]} has {len(members):,} records, not {size:,}.")
            for member in members:
                text = archive.read(member).decode("latin-1")
                accession = _ACCESSION_LINE.findall(text)[0]
                records.append((part, member, accession, _ACCESSION_LINE.sub("", text)))
    return pd.DataFrame(records, columns=["set", "member", "accession", "text"])


def species_table(url: str, paths: dict[str, Path]) -> bytes:
    """Look up the positives, the only records whose species a labelling rule uses."""
    records = read_records(paths).query("set != 'N'").drop(columns="text")
    records["species"] = records["accession"].map(species_of(list(records["accession"]), url))
    return records.to_csv(sep="\t", index=False).encode()


class Tcdb(Definition):
    """Counts of lower-case words. A study keeps only the words of its training folds."""

    def files(self) -> dict[str, Published | Path]:
        service = "https://rest.uniprot.org/uniprotkb/search"
        return {
            **{part: Published(f"tcdb/{part}.zip", f"{_COPY}/{part}.zip") for part in _SIZES},
            "species": Published("tcdb/species.tsv", service, derive=species_table),
        }

    def load(self, paths: dict[str, Path]) -> Source:
        records = read_records(paths)
        species = pd.read_csv(paths["species"], sep="\t", index_col="member", na_filter=False)
        return Source(
            sparse.csr_array(CountVectorizer(dtype=np.float64).fit_transform(records["text"])),
            positive=(records["set"] != "N").to_numpy(),
            groups=records["member"].map(species["species"]).fillna("").to_numpy(dtype=str),
            given=(records["set"] == "P").to_numpy(),
        )

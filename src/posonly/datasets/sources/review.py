"""A systematic review: the papers that its search found, of which its authors included a few."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

from posonly._utils.errors import InputError
from posonly.datasets.content import GITHUB, PublishedTable, check_columns, get_csv, zero_or_one
from posonly.datasets.download import RemoteFile, RemoteNames
from posonly.datasets.loading import Text
from posonly.datasets.source import Source
from posonly.files.read import read_table

Name = Literal[
    "adhd",
    "antihistamines",
    "calcium",
    "estrogens",
    "hypoglycemics",
    "kitchenham",
    "nudging",
    "opioids",
    "relaxants",
    "triptans",
    "wilson",
]

_TEXTS = ("title", "abstract")
_INCLUDED = "included"
_ASREVIEW_LABEL = "label_included"

_SYNERGY = f"{GITHUB}/asreview/synergy-dataset/38b35218e4d0f99621cec5a8a25a0147bb88c654/datasets"
_ACROSS_AREAS = f"{GITHUB}/asreview/paper-evaluating-models-across-research-areas"


def load(
    path: Path,
    published: RemoteNames,
    name: Name | None = None,
    text: tuple[Text, ...] = _TEXTS,
    class_column: Text | None = None,
) -> Source:
    """`name` is a published review, and `path` your own. Its class is 1 for an included paper."""
    if name and "path" in published:
        papers = _REVIEWS[name].table(name).read(path)
        note = _REVIEWS[name].credit
    else:
        papers = read_table(path)
        note = ""
    label = class_column or (_ASREVIEW_LABEL if _ASREVIEW_LABEL in papers else _INCLUDED)
    check_columns(papers, [*text, label], path)
    included = zero_or_one(papers[label], path).to_numpy()
    return Source(papers[list(text)].astype("string").fillna(""), included, note=note)


class _Review(NamedTuple):
    url: str
    checksum: str  # of the titles and the labels
    credit: str

    def table(self, name: str) -> PublishedTable:
        checked = f"title|{_INCLUDED}"
        return PublishedTable(f"reviews/{name}.csv", self.url, _download, checked, self.checksum)


def _download(url: str) -> pd.DataFrame:
    papers = get_csv(url).rename(columns={_ASREVIEW_LABEL: _INCLUDED})
    return papers[[*_TEXTS, _INCLUDED]]


def _drug_review(file: str, checksum: str) -> _Review:
    credit = "The drug reviews' decisions are from Cohen, Hersh, Peterson and Yen (2006)."
    return _Review(f"{_SYNERGY}/Cohen_2006/output/local/{file}.csv", checksum, credit)


_REVIEWS = {
    "adhd": _drug_review("ADHD", "2e758062bf61cf1eed1d7025d240e16c"),
    "antihistamines": _drug_review("Antihistamines", "fea7a25f1228f3ad4bedcc74f52db365"),
    "calcium": _drug_review("CalciumChannelBlockers", "4564dd880a9b96d7389409a68b0931d6"),
    "estrogens": _drug_review("Estrogens", "9f0ec81dac06b229fe9e1b10088cb83d"),
    "hypoglycemics": _drug_review("OralHypoglycemics", "2edd7ff56ff2a6295eafc29675dda623"),
    "opioids": _drug_review("Opiods", "4e6980400a006a1530d1eb0d2e50f40e"),  # so spelt there
    "relaxants": _drug_review("SkeletalMuscleRelaxants", "5a4152e4343cac634db301e6b85bd934"),
    "triptans": _drug_review("Triptans", "4f6b429df6ffd7f21d221883c89c83a2"),
    "kitchenham": _Review(
        f"{_SYNERGY}/Hall_Wahono_Radjenovic_Kitchenham/output/Kitchenham_2010.csv",
        "ae3158d3e79123d0760730d7c7325f76",
        "The software papers were screened by Kitchenham et al. (2010).",
    ),
    "nudging": _Review(
        f"{_ACROSS_AREAS}/02acdce95aef693d365c811a13e5c906c61c452b/datasets/sim_datasets/nudging.csv",
        "87fa6e0f746fd10a5bdd285698c2cf01",
        "The papers on nudging were screened by Nagtegaal, Tummers, Noordegraaf and Bekkers "
        "(2019).",
    ),
    "wilson": _Review(
        f"{_ACROSS_AREAS}/b541016fb61a5ded4f1d0fa72b58066ff732635a/datasets/sim_datasets/wilson.csv",
        "f6159ac0fbfe7b3cef96818df276a3c7",
        "The papers on Wilson disease were screened by Appenzeller-Herzog et al. (2019).",
    ),
}


def _remote_file(params: Mapping[str, object]) -> RemoteFile:
    name = params["name"]
    if not isinstance(name, str):
        raise InputError("A review needs the `name` of a published one, or the `path` of your own.")
    return _REVIEWS[name].table(name).file


REMOTE_FILES = {"path": _remote_file}

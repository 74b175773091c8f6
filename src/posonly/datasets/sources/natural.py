"""Tables whose known positives are those that were known in practice, before a closer look."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

from posonly.datasets.content import GITHUB, PublishedTable, get_csv
from posonly.datasets.download import RemoteFile
from posonly.datasets.source import Source

Name = Literal["diabetes", "technical_debt", "wilms"]

_DIABETIC_FROM = 6.5  # percent of glycohaemoglobin
_UNFAVOURABLE = 2  # the code of that histology
_PROJECTS = (
    *("apache-ant-1.7.0", "apache-jmeter-2.10", "argouml", "columba-1.4-src", "emf-2.4.1"),
    *("hibernate-distribution-3.3.2.GA", "jEdit-4.2", "jfreechart-1.0.19", "jruby-1.4.0", "sql12"),
)


def load(name: Name, data: Path) -> Source:
    """The rule `given` labels the known rows. A false one among them counts as a positive."""
    natural = _SETS[name]
    rows = natural.table.read(data)
    known = rows[natural.known].to_numpy() == 1
    true = rows[natural.true].to_numpy() == 1
    note = natural.credit
    n_false = (known & ~true).sum()
    if n_false:
        note += (
            f" Of those {known.sum():,} known positives, {n_false:,} are false, so only scores on "
            "the unlabelled rows hold."
        )
    groups = rows[natural.group].to_numpy(str) if natural.group else None
    return Source(rows[list(natural.features)], true | known, groups=groups, given=known, note=note)


class _Natural(NamedTuple):
    table: PublishedTable
    features: tuple[str, ...]
    known: str
    true: str
    credit: str
    group: str | None = None


def _diabetes(url: str) -> pd.DataFrame:
    """`dx` is a diagnosis of diabetes or pre-diabetes, and `tx` taking medicine for it."""
    people = get_csv(url, "\t")
    diagnosed = (people["dx"] == 1) | (people["tx"] == 1)
    diabetic = diagnosed | (people["gh"] >= _DIABETIC_FROM)
    return people.assign(diagnosed=diagnosed.astype(int), diabetic=diabetic.astype(int))


def _wilms(url: str) -> pd.DataFrame:
    patients = get_csv(url)
    return patients.assign(
        local_unfavourable=(patients["instit"] == _UNFAVOURABLE).astype(int),
        central_unfavourable=(patients["histol"] == _UNFAVOURABLE).astype(int),
    )


def _technical_debt(folder: str) -> pd.DataFrame:
    """Each project has two files of the same comments, with the first and the corrected labels."""
    projects = []
    for project in _PROJECTS:
        first = get_csv(f"{folder}/original/{project}.csv")
        corrected = get_csv(f"{folder}/corrected/{project}.csv")
        if not first["ID"].equals(corrected["ID"]):
            raise ValueError(f"the two files of {project} list different comments")
        columns = {
            "project": project,
            "comment": first["Abstract"],
            "first_label": (first["label"] == "yes").astype(int),
            "corrected_label": (corrected["label"] == "yes").astype(int),
        }
        projects.append(pd.DataFrame(columns))
    return pd.concat(projects)


_SETS = {
    "diabetes": _Natural(
        PublishedTable(
            "natural/diabetes.csv",
            "https://hbiostat.org/data/repo/nhgh.tsv",
            _diabetes,
            "seqn|diagnosed|diabetic",
            "f58657964a5e16fcf6087b461115456c",
        ),
        features=(
            *("sex", "age", "re", "income", "wt", "ht", "bmi", "leg", "arml", "armc", "waist"),
            *("tri", "sub", "albumin", "bun", "SCr"),
        ),
        known="diagnosed",
        true="diabetic",
        credit="Diabetes: the diagnosed are known, and a blood test finds the rest (NHANES "
        "2009-2010, prepared by F. Harrell).",
    ),
    "technical_debt": _Natural(
        PublishedTable(
            "natural/technical_debt.csv",
            f"{GITHUB}/ai-se/Jitterbug/9f98ce58ea040a2bf2fcc35222931757de3b8dc2/new_data",
            _technical_debt,
            "project|first_label|corrected_label",
            "6be279a6dcff31d469d453c75cb2b203",
        ),
        features=("comment",),
        known="first_label",
        true="corrected_label",
        credit="Technical debt: the comments that Maldonado and Shihab (2015) marked are known, "
        "and Yu, Fahid, Tu and Menzies (2020) found the rest.",
        group="project",
    ),
    "wilms": _Natural(
        PublishedTable(
            "natural/wilms.csv",
            f"{GITHUB}/vincentarelbundock/Rdatasets/cc03c29690889dbe83089f5206e2422db8c3f71f"
            "/csv/survival/nwtco.csv",
            _wilms,
            "seqno|local_unfavourable|central_unfavourable",
            "bf9c4c7bac3c2c3809be4c0a16a56724",
        ),
        features=("stage", "study", "age", "rel", "edrel"),
        known="local_unfavourable",
        true="central_unfavourable",
        credit="Wilms tumours: those that the local hospital read as unfavourable are known, and "
        "the central laboratory's reading is the truth (National Wilms Tumor Study; Breslow and "
        "Chatterjee 1999).",
    ),
}


def _remote_file(params: Mapping[str, object]) -> RemoteFile:
    return _SETS[str(params["name"])].table.file


REMOTE_FILES = {"data": _remote_file}

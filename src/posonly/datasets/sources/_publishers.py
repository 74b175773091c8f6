"""Make a table with a header and a last column `class` from what its publisher serves."""

import io
import zipfile

import numpy as np
import pandas as pd

_ADULT_COLUMNS = [
    *("age", "workclass", "fnlwgt", "education", "education_num", "marital_status", "occupation"),
    *("relationship", "race", "sex", "capital_gain", "capital_loss", "hours_per_week"),
    *("native_country", "class"),
]
_RAND_COLUMNS = [
    *("site", "coins", "year", "income", "xage", "female", "educdec", "meddol", "drugdol"),
    *("mdvis", "notmdvis", "num", "mhi", "disea", "ghindx", "hlthg", "hlthf", "hlthp"),
]
_RAND_DECIMALS = 2  # cents


def wine(body: bytes) -> pd.DataFrame:
    """The class is the colour; the quality is a feature."""
    colours = [
        pd.read_csv(_member(body, f"winequality-{colour}.csv"), sep=";").assign(**{"class": colour})
        for colour in ("red", "white")
    ]
    return pd.concat(colours, ignore_index=True)


def pageblock(body: bytes) -> pd.DataFrame:
    table = pd.read_csv(io.BytesIO(body))
    classes = table.pop("class")
    return table.assign(**{"class": classes})


def concrete(body: bytes) -> pd.DataFrame:
    table = pd.read_csv(io.BytesIO(body))
    strength = table.pop("Concrete compressive strength")
    return table.assign(**{"class": np.where(strength > strength.mean(), "strong", "weak")})


def adult(body: bytes) -> pd.DataFrame:
    return pd.read_csv(_member(body, "adult.data"), names=_ADULT_COLUMNS, skipinitialspace=True)


def caravan(body: bytes) -> pd.DataFrame:
    table = _with_header(pd.read_csv(io.BytesIO(body), sep="\t", header=None))
    return table.assign(**{"class": table["class"].map({0: "No", 1: "Yes"})})


def randhie(body: bytes) -> pd.DataFrame:
    """A row for each person and year. `physlm` is 1 for a physical limitation."""
    served = pd.read_csv(io.BytesIO(body))
    table = served[_RAND_COLUMNS].round(_RAND_DECIMALS)
    table.insert(0, "person", pd.factorize(served["zper"])[0] + 1)
    return table.assign(**{"class": np.where(served["physlm"] == 1, "limited", "not limited")})


def keel(name: str, body: bytes) -> pd.DataFrame:
    """KEEL's lines of description begin with @. Rows with a missing value are dropped."""
    rows = pd.read_csv(
        _member(body, f"{name}.dat"),
        header=None,
        comment="@",
        na_values=["?", "<null>"],
        skipinitialspace=True,
    )
    return _with_header(rows.dropna())


def _member(archive: bytes, name: str) -> io.BytesIO:
    return io.BytesIO(zipfile.ZipFile(io.BytesIO(archive)).read(name))


def _with_header(rows: pd.DataFrame) -> pd.DataFrame:
    names = [f"a{number}" for number in range(1, rows.shape[1])]
    return rows.set_axis([*names, "class"], axis="columns")

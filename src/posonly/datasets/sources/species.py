"""Presence-only records of a region's species, with a separate survey (Elith et al. 2020).

Each species is a part of the source. Its presences are known, the background sites are unlabelled,
and the survey's sites are its test set.
"""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError, suggest
from posonly.datasets.content import GITHUB, PublishedTable, check_columns, zero_or_one
from posonly.datasets.download import RemoteFile, RemoteNames, get
from posonly.datasets.loading import PathList, Text
from posonly.datasets.source import IN_EVERY_PART, Source
from posonly.files.read import read_table

Region = Literal["AWT", "CAN", "NSW", "NZ", "SA", "SWI"]

_DISDAT = f"{GITHUB}/rspatial/disdat/HEAD/inst/extdata"
_SPECIES = "spid"
_SITE = "siteid"
_NO_PREDICTORS = (_SITE, _SPECIES, "x", "y", "occ", "group")
_CHECKED = rf"{_SITE}|{_SPECIES}|(awt|can|sa)\d\d"  # a survey has a column for each species

_NOTE = "Each replicate is one species, scored on a separate survey."


def load(
    presences: Path,
    background: Path,
    survey: PathList,
    published: RemoteNames,
    region: Region | None = None,
    species: tuple[Text, ...] = (),
    category: tuple[Text, ...] | None = None,
) -> Source:
    """`region` is a published one. Files of your own need the same layout."""

    def read(role: str, paths: Sequence[Path]) -> list[pd.DataFrame]:
        if region is None or role not in published:
            return [read_table(path) for path in paths]
        return [table.read(path) for table, path in zip(_tables(region, role), paths, strict=True)]

    (records,) = read("presences", [presences])
    (sites,) = read("background", [background])
    surveys = dict(zip(survey, read("survey", survey), strict=True))
    predictors = [name for name in sites.columns if name not in _NO_PREDICTORS]
    check_columns(records, [_SPECIES, *predictors], presences)
    for path, surveyed in surveys.items():
        check_columns(surveyed, predictors, path)

    recorded = records[_SPECIES].astype(str).str.removesuffix(".0")
    blocks = [_Block(sites, np.zeros(len(sites), dtype=bool), IN_EVERY_PART, is_test=False)]
    for part, name in enumerate(_chosen(species, sorted(set(recorded)), presences)):
        known = records[recorded == name]
        blocks.append(_Block(known, np.ones(len(known), dtype=bool), part, is_test=False))
        blocks.append(_Block(*_survey_of(name, surveys), part, is_test=True))

    if category is None:
        category = _REGIONS[region].categories if region else ()
    check_columns(sites[predictors], list(category), background)
    note = f"{_NOTE}\n{_REGIONS[region].credit}" if region and published else _NOTE
    return _stacked(blocks, predictors, category, note)


class _Block(NamedTuple):
    sites: pd.DataFrame
    present: np.ndarray  # background sites count as absent, since nobody looked
    part: int
    is_test: bool


def _chosen(asked: Sequence[str], recorded: list[str], path: Path) -> Sequence[str]:
    for name in asked:
        if name not in recorded:
            raise InputError(f"species: {path} has no {name!r}. {suggest(name, recorded)}")
    return asked or recorded


def _survey_of(name: str, surveys: dict[Path, pd.DataFrame]) -> tuple[pd.DataFrame, np.ndarray]:
    for path, sites in surveys.items():
        if name in sites.columns:
            return sites, zero_or_one(sites[name], path).to_numpy()
    raise InputError(
        f"{' and '.join(map(str, surveys))} has no column for the species {name!r}. "
        "List those that were surveyed under `species`."
    )


def _stacked(
    blocks: list[_Block], predictors: list[str], categories: Sequence[str], note: str
) -> Source:
    X = pd.concat([block.sites[predictors] for block in blocks], ignore_index=True)
    sizes = [len(block.sites) for block in blocks]
    positive = np.concatenate([block.present for block in blocks])
    test = np.repeat([block.is_test for block in blocks], sizes)
    return Source(
        X.astype(dict.fromkeys(categories, "category")),
        positive,
        given=positive & ~test,
        test=test,
        parts=np.repeat([block.part for block in blocks], sizes),
        note=note,
    )


class _Region(NamedTuple):
    credit: str
    categories: tuple[str, ...] = ()  # predictors that are coded as numbers
    groups: tuple[str, ...] = ()  # of species, if each has a survey of its own


_REGIONS = {
    "AWT": _Region(
        "The Wet Tropics' records are from A. Ford, S. Williams and K. Richardson, in Elith et al. "
        "(2020).",
        groups=("bird", "plant"),
    ),
    "CAN": _Region(
        "Ontario's records are from the Royal Ontario Museum (M. Peck) and the Breeding Bird Atlas "
        "(M. Cadman), in Elith et al. (2020).",
        categories=("ontveg",),
    ),
    "NSW": _Region(
        "New South Wales's records are from S. Ferrier and colleagues, in Elith et al. (2020).",
        categories=("vegsys",),
        groups=("ba", "db", "nb", "ot", "ou", "rt", "ru", "sr"),
    ),
    "NZ": _Region(
        "New Zealand's records are from the Allan Herbarium and the National Vegetation Survey "
        "(J. Overton and S. Wiser), in Elith et al. (2020).",
        categories=("age", "toxicats"),
    ),
    "SA": _Region(
        "South America's records are from B. Loiselle and L. Lohmann of the Missouri Botanical "
        "Garden, and its surveys from A. Gentry, in Elith et al. (2020)."
    ),
    "SWI": _Region(
        "Switzerland's records are from N. Zimmermann, T. Wohlgemuth and M. Abegg, in Elith et al. "
        "(2020).",
        categories=("calc",),
    ),
}

# Of the sites' ids, and which species is at each. None is recorded for the other regions.
_CHECKSUMS = {
    "AWT_presences": "97d3f5f151b0f238c571de9adc2a42a1",
    "AWT_background": "234b047d201e4a046a53c331841d3179",
    "AWT_test_bird": "97150c3bde74a9186b273d92260d4f8b",
    "AWT_test_plant": "9d81bfd21a4b9064724ad08b5d89b3fe",
    "CAN_presences": "c21df5b8390855562afa7677529cf91e",
    "CAN_background": "4197068eea2cf30875d404fa2f1f51eb",
    "CAN_test": "b65e74422a44204d3a1300c0cb420a27",
    "SA_presences": "b538268cfe41edb66a3154ee99083722",
    "SA_background": "234b047d201e4a046a53c331841d3179",
    "SA_test": "8fb4315568cf7c273c138cbe37d50833",
}


def _tables(region: str, role: str) -> list[PublishedTable]:
    suffixes = [f"_{group}" for group in _REGIONS[region].groups] or [""]
    theirs_by_ours = {
        "presences": {"presences": "train_po"},
        "background": {"background": "train_bg"},
        "survey": {f"test{suffix}": f"test_pa{suffix}" for suffix in suffixes},
    }
    return [
        PublishedTable(
            f"species/{region}_{ours}.csv",
            f"{_DISDAT}/{region}{theirs}.rds",
            _get_survey if role == "survey" else _get_rds,
            _CHECKED,
            _CHECKSUMS.get(f"{region}_{ours}"),
        )
        for ours, theirs in theirs_by_ours[role].items()
    ]


def _get_rds(url: str) -> pd.DataFrame:
    import rdata  # late, since it is slow to load and only a download needs it

    body = get(url)
    try:
        with warnings.catch_warnings(action="ignore"):  # of text with no stated encoding
            return pd.DataFrame(rdata.read_rds(io.BytesIO(body))).rename(columns=str)
    except Exception as error:  # the parser has no error of its own
        raise ValueError(f"{url} holds no data frame of R ({error})") from error


def _get_survey(url: str) -> pd.DataFrame:
    """The species found at the sites are in one file, and the sites' predictors in another."""
    found = _get_rds(url)
    sites = _get_rds(url.replace("test_pa", "test_env"))
    if found[_SITE].tolist() != sites[_SITE].tolist():
        raise ValueError("the survey's two files list different sites")
    return sites.assign(**{name: found[name].array for name in found if name not in sites})


def _remote_files(params: Mapping[str, object], role: str) -> list[RemoteFile]:
    region = params["region"]
    if not isinstance(region, str):
        raise InputError(f"Species need a published `region`, or your own file under `{role}`.")
    return [table.file for table in _tables(region, role)]


REMOTE_FILES = {
    "presences": lambda params: _remote_files(params, "presences")[0],
    "background": lambda params: _remote_files(params, "background")[0],
    "survey": lambda params: _remote_files(params, "survey"),
}

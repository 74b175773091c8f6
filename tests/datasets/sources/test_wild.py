"""Reviews, species and natural labels. Made-up downloads are served on the loopback address."""

import io
import re
from dataclasses import replace
from typing import get_args
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
import rdata

from posonly._utils.errors import InputError
from posonly.datasets import content, download
from posonly.datasets.content import content_checksum
from posonly.datasets.sources import natural, review, species
from posonly.methods.field_recipes import free_text_positions
from posonly.study.config.expand import grids_of
from posonly.study.config.load import make_config

PAPERS = pd.DataFrame({"included": [1, 0], "title": ["Zinc, again", "null"]})
COHEN = (
    b"record_id,pubmedID,title,keywords,authors,abstract,label_abstract_screening,label_included\n"
    b'1,17,"Zinc, again",Zinc,A B,It works.,1,1\n2,18,null,,C D,,1,0\n'
)


@pytest.fixture
def publish(server, monkeypatch):
    """Serve files by the ends of their paths, in place of every publisher."""

    def get(url):
        return download.get(server.url + urlsplit(url).path)

    def serve(files):
        def answer(path):
            found = [body for end, body in files.items() if path.endswith(end)]
            return (200, found[0]) if found else (404, b"")

        server.answer = answer

    for module in (content, species):
        monkeypatch.setattr(module, "get", get)
    return serve


def expect_review(monkeypatch, name, papers):
    changed = review._REVIEWS[name]._replace(checksum=content_checksum(papers))
    monkeypatch.setitem(review._REVIEWS, name, changed)


def test_a_checksum_minds_the_labels_but_not_the_form_or_the_order():
    checksum = content_checksum(PAPERS)
    copy = pd.DataFrame({"included": [0.0, 1.0], "title": ["NULL", " zinc again."]})
    assert content_checksum(copy) == checksum
    assert content_checksum(PAPERS.assign(included=[0, 1])) != checksum
    assert content_checksum(PAPERS.iloc[[0, 1, 1]]) != checksum


@pytest.mark.parametrize(
    ("name", "end", "body"),
    [
        ("opioids", "Cohen_2006/output/local/Opiods.csv", COHEN),
        (
            "wilson",
            "sim_datasets/wilson.csv",
            b'"id","title","abstract","included"\n9,"Zinc, again","It works.",1\n11,"null",NA,0\n',
        ),
    ],
    ids=["cohen", "wilson"],
)
def test_a_review_is_downloaded_once(publish, server, monkeypatch, load_kind, name, end, body):
    publish({end: body})
    expect_review(monkeypatch, name, PAPERS)
    load_kind("review", name=name)
    source = load_kind("review", name=name)
    assert source.X.to_dict("list") == {
        "title": ["Zinc, again", "null"],
        "abstract": ["It works.", ""],
    }
    assert source.positive.tolist() == [True, False]
    assert re.search(r"\(20\d\d\)", source.note)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("body", "fault"),
    [(COHEN, "has the content checksum"), (b"<html>Sign in</html>", "lacks a column")],
    ids=["other rows", "a page"],
)
def test_another_download_is_refused_and_not_stored(publish, load_kind, tmp_path, body, fault):
    publish({"ADHD.csv": body})
    with pytest.raises(InputError, match=fault):
        load_kind("review", name="adhd")
    assert list(tmp_path.rglob("*.csv")) == []


def test_a_stored_file_is_checked_too(publish, load_kind, tmp_path):
    (tmp_path / "reviews").mkdir()
    PAPERS.assign(abstract="").to_csv(tmp_path / "reviews/adhd.csv")
    with pytest.raises(InputError, match=r"adhd\.csv has the content checksum"):
        load_kind("review", name="adhd")


def test_a_review_of_your_own(load_kind, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_bytes(COHEN)
    source = load_kind("review", path=path, text=["title", "keywords"])
    assert list(source.X) == ["title", "keywords"]
    assert source.positive.tolist() == [True, False]
    assert source.note == ""
    with pytest.raises(InputError, match=r"Row 1 of .* neither 0 nor 1 under 'pubmedID'"):
        load_kind("review", path=path, class_column="pubmedID")
    with pytest.raises(InputError, match="no column 'titel'"):
        load_kind("review", path=path, text=["titel"])
    with pytest.raises(InputError, match="`name` of a published one, or the `path`"):
        load_kind("review")


def expect_natural(monkeypatch, name, **checked):
    entry = natural._SETS[name]
    checksum = content_checksum(pd.DataFrame(checked).sort_index(axis="columns"))
    table = replace(entry.table, checksum=checksum)
    monkeypatch.setitem(natural._SETS, name, entry._replace(table=table))


def test_diabetes_is_known_by_a_diagnosis_and_found_by_a_blood_test(
    publish, monkeypatch, load_kind
):
    features = natural._SETS["diabetes"].features
    people = pd.DataFrame({"seqn": [1, 2, 3, 4], "tx": [1, 0, 0, 0], "dx": [0, 1, 0, 0]})
    people = people.assign(gh=[5, 5, 6.5, 6.4], **dict.fromkeys(features, "NA"))
    publish({"nhgh.tsv": people.to_csv(sep="\t", index=False).encode()})
    expect_natural(
        monkeypatch, "diabetes", seqn=[1, 2, 3, 4], diagnosed=[1, 1, 0, 0], diabetic=[1, 1, 1, 0]
    )
    source = load_kind("natural", name="diabetes")
    assert source.given.tolist() == [True, True, False, False]
    assert source.positive.tolist() == [True, True, True, False]
    assert {"gh", "dx", "tx", "seqn"}.isdisjoint(source.X)


def test_a_false_known_positive_is_known_all_the_same(publish, monkeypatch, load_kind):
    readings = [(2, 2), (2, 1), (1, 2), (1, 1)]
    lines = ["rownames,seqno,instit,histol,stage,study,rel,edrel,age,in.subcohort"]
    lines += [f"{n},{n},{a},{b},1,3,0,90,25,FALSE" for n, (a, b) in enumerate(readings)]
    publish({"survival/nwtco.csv": "\n".join(lines).encode()})
    labels = {"local_unfavourable": [1, 1, 0, 0], "central_unfavourable": [1, 0, 1, 0]}
    expect_natural(monkeypatch, "wilms", seqno=range(4), **labels)
    source = load_kind("natural", name="wilms")
    assert source.given.tolist() == [True, True, False, False]
    assert source.positive[~source.given].tolist() == [True, False]
    assert "Of those 2 known positives, 1 are false" in source.note


def test_technical_debt_joins_the_first_and_the_corrected_labels(publish, monkeypatch, load_kind):
    text = "ID,projectname,classification,Abstract,label\n0,p,DESIGN,// hack,yes\n"
    text += "1,p,NONE,// todo,{}\n2,p,NONE,// fine,no\n"
    labels = {"original": "no", "corrected": "yes"}
    projects = natural._PROJECTS
    publish(
        {
            f"{folder}/{project}.csv": text.format(label).encode()
            for folder, label in labels.items()
            for project in projects
        }
    )
    expected = {"first_label": [1, 0, 0] * 10, "corrected_label": [1, 1, 0] * 10}
    expect_natural(monkeypatch, "technical_debt", project=np.repeat(projects, 3), **expected)
    source = load_kind("natural", name="technical_debt")
    assert source.X["comment"].tolist() == ["// hack", "// todo", "// fine"] * 10
    assert source.groups.tolist() == np.repeat(projects, 3).tolist()


def sites(values, **others):
    """With the columns that are no predictors, and two that are."""
    names = [f"site{value}" for value in values]
    first = {"siteid": names, **others, "x": 1.5, "y": 2.5, "group": "any"}
    return pd.DataFrame(first | {"rain": np.array(values, float), "vegsys": 3.0})


def as_rds(frame):
    file = io.BytesIO()
    texts = frame.select_dtypes(exclude="number").columns
    converted = rdata.conversion.convert_python_to_r_data(
        frame.astype(dict.fromkeys(texts, object))
    )
    rdata.unparser.unparse_fileobj(file, converted)
    return file.getvalue()


def new_south_wales():
    """Return its files. The species nsw01 is in the first group's survey, and nsw02 in the last."""
    files = {
        "NSWtrain_po.rds": sites([1, 2, 3], spid=["nsw02", "nsw01", "nsw02"], occ=1.0),
        "NSWtrain_bg.rds": sites([10, 11], spid="pseudo", occ=0.0),
    }
    for group in species._REGIONS["NSW"].groups:
        surveyed = sites([20, 21] if group == "ba" else [30, 31, 32])
        name = {"ba": "nsw01", "sr": "nsw02"}.get(group, "other")
        found = surveyed[["group", "siteid", "x", "y"]].assign(**{name: surveyed["rain"] % 2})
        files |= {f"NSWtest_env_{group}.rds": surveyed, f"NSWtest_pa_{group}.rds": found}
    return files


def test_each_species_has_its_presences_the_background_and_its_own_survey(publish, load_kind):
    publish({name: as_rds(frame) for name, frame in new_south_wales().items()})
    source = load_kind("species", region="NSW")
    assert list(source.X) == ["rain", "vegsys"]
    assert source.X["vegsys"].dtype == "category"
    assert "S. Ferrier" in source.note
    for replicate, known, surveyed in [(0, [2], [20, 21]), (1, [1, 3], [30, 31, 32])]:
        part = source.take(source.in_replicate(replicate))
        rain = part.X["rain"].to_numpy()
        assert rain[part.given].tolist() == known
        assert rain[~part.given & ~part.test].tolist() == [10, 11]
        assert rain[part.test].tolist() == surveyed
        assert part.positive[part.test].tolist() == [value % 2 == 1 for value in surveyed]
    with pytest.raises(InputError, match="The most `replicates` is 2"):
        source.in_replicate(2)


@pytest.mark.parametrize(
    ("name", "body", "fault"),
    [
        ("NSWtest_env_ba.rds", as_rds(sites([21, 20])), "list different sites"),
        ("NSWtrain_po.rds", b"<html>Sign in</html>", "holds no data frame of R"),
    ],
    ids=["another order", "a page"],
)
def test_a_wrong_file_of_species_is_refused(publish, load_kind, name, body, fault):
    publish({name: as_rds(frame) for name, frame in new_south_wales().items()} | {name: body})
    with pytest.raises(InputError, match=fault):
        load_kind("species", region="NSW")


def test_species_of_your_own(load_kind, tmp_path):
    frames = {
        "presences": sites([1, 2], spid=["oak", "ash"]),
        "background": sites([10, 11]),
        "survey": sites([20, 21], oak=[0, 1]),
    }
    paths = {role: tmp_path / f"{role}.csv" for role in frames}
    for role, frame in frames.items():
        frame.to_csv(paths[role], index=False)
    source = load_kind("species", **paths, species=["oak"])
    assert source.X["rain"].tolist() == [10, 11, 1, 20, 21]
    with pytest.raises(InputError, match="no column for the species 'ash'"):
        load_kind("species", **paths)
    with pytest.raises(InputError, match="has no 'oaks'"):
        load_kind("species", **paths, species=["oaks"])
    with pytest.raises(InputError, match="your own file under `background`"):
        load_kind("species", presences=paths["presences"])


CONFIG = make_config({})


@pytest.mark.parametrize("name", get_args(review.Name))
def test_the_mirrors_reviews_are_free_text_and_in_each_case_that_they_can_fill(
    mirror, load_kind, name
):
    source = load_kind("review", name=name)
    assert free_text_positions(source.X) == [0, 1]
    grids = [grid for grid in grids_of("wild-reviews", CONFIG) if grid.source == f"review-{name}"]
    counts = [grid.cells[0].axes["n_labelled"] for grid in grids]
    assert counts == [count for count in (5, 10, 20) if source.positive.sum() - count >= 3]


@pytest.mark.parametrize(
    ("region", "n_presences", "n_predictors"),
    [("AWT", 3806, 13), ("CAN", 5063, 11), ("SA", 2220, 11)],
)
def test_the_study_takes_every_species_of_the_mirrors_regions(
    mirror, load_kind, region, n_presences, n_predictors
):
    source = load_kind("species", region=region)
    assert (source.given.sum(), source.X.shape[1]) == (n_presences, n_predictors)
    replicates = {grid.source: grid.replicates for grid in grids_of("wild-species", CONFIG)}
    assert replicates[f"species-{region.lower()}"] == source.parts.max() + 1


@pytest.mark.parametrize(
    ("name", "known", "hidden", "texts"),
    [("diabetes", 931, 145, []), ("wilms", 406, 129, []), ("technical_debt", 4071, 426, [0])],
)
def test_the_mirrors_natural_labels(mirror, load_kind, name, known, hidden, texts):
    source = load_kind("natural", name=name)
    assert (source.given.sum(), source.positive[~source.given].sum()) == (known, hidden)
    assert free_text_positions(source.X) == texts

"""Several studies under one name."""

from pathlib import Path

import pytest
from in_process import PLAIN_RUN

from posonly._utils.errors import InputError
from posonly.study.config.load import make_config
from posonly.study.planning.workflow import Workspace


def study(source):
    cells = [{"sources": source, "sampling": {"n_labelled": 20, "prior": 0.3}}]
    return {"cells": cells, "methods": ["pnb"], "replicates": 1}


SETTINGS = {
    "studies": {"first": study("synthetic-2"), "second": study("synthetic-3")},
    "collections": {"both": {"studies": ["first", "second"]}},
}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reports(target, **settings):
    paths = map(Path, Workspace(make_config(SETTINGS | settings), PLAIN_RUN).outputs(target))
    return [path.parent.name for path in paths if path.name == "report.html"]


def test_a_collection_gives_its_studies_and_a_page_of_its_own():
    assert reports("both") == ["first", "second", "both"]
    assert reports("all", default_studies=["both", "first"]) == ["first", "second", "both"]


def test_narrowing_may_leave_a_study_out():
    assert reports("both", sources=["synthetic-3"]) == ["second", "both"]
    with pytest.raises(InputError, match="'magic' is not in the study both"):
        reports("both", sources=["magic"])


def test_a_misspelt_study_is_named():
    with pytest.raises(InputError, match=r"collections\.both\.studies: 'frist'.*'first'"):
        make_config(SETTINGS | {"collections": {"both": {"studies": "frist"}}})


def test_a_users_study_keeps_the_name_of_a_built_in_collection():
    assert "wild" in make_config({}).collections
    assert reports("wild", studies={"wild": study("synthetic-2")}, collections={}) == ["wild"]

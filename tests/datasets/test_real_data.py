import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file

from posonly._utils._errors import InputError
from posonly.datasets.sources._fetching import locate
from posonly.datasets.sources.splice import SpliceSites
from posonly.datasets.sources.tcdb import Tcdb
from posonly.datasets.sources.uci import Advertisements, Magic, Nursery, Theorems


def load(definition, mirror):
    return definition.load(locate(definition, mirror))


@pytest.mark.parametrize(
    ("definition", "columns", "positives"),
    [
        (Magic(), 10, 12_332),
        (Nursery(), 8, 4044),
        (Advertisements(), 1555, 459),
        (Theorems(positive="unproved"), 51, 2554),
        (SpliceSites(site="acceptor", decoys="coding"), 21, 6136),
        (SpliceSites(site="donor", decoys="intron"), 7, 6228),
    ],
)
def test_sizes(mirror, definition, columns, positives):
    source = load(definition, mirror)
    assert (source.X.shape[1], source.positive.sum()) == (columns, positives)


def test_magic_has_three_equal_bins(mirror):
    assert np.bincount(load(Magic(), mirror).X[:, 0]).tolist() == [6340] * 3


def test_heuristic_5_is_the_publishers_class(mirror):
    source = load(Theorems(positive="heuristic-5"), mirror)
    names = ("train.csv.gz", "validation.csv", "test.csv")
    split = pd.concat(pd.read_csv(mirror / "fotp" / name, header=None) for name in names)
    ours, theirs = source.X[source.positive], split[split[55] == 1].to_numpy()
    for column in range(8):  # the publisher's columns are rescaled, and its rows in another order
        pair = np.sort(ours[:, column]), np.sort(theirs[:, column])
        assert np.corrcoef(*pair)[0, 1] > 0.999999


def test_tcdb_words_agree_with_the_published_counts(mirror):
    source = load(Tcdb(), mirror)
    assert (source.X.shape[0], source.positive.sum(), source.given.sum()) == (7359, 2801, 2453)
    published = load_svmlight_file(str(mirror / "tcdb/P.svmlight.gz"))[0]
    ours, theirs = (np.sort(np.diff(X.indptr)) for X in (source.X[source.given], published))
    assert np.corrcoef(ours, theirs)[0, 1] > 0.99
    assert ours.mean() / theirs.mean() == pytest.approx(1, abs=0.35)


def test_a_short_file_is_refused(tmp_path):
    (tmp_path / "ad.data").write_text("1,2,3,0,ad.\n")
    with pytest.raises(InputError, match=r"ad\.data has 1 rows"):
        Advertisements().load({"data": tmp_path / "ad.data"})

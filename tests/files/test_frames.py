import pandas as pd
import pytest

from posonly import read_table

TYPED = """\
Claims of 2024

claim;zip;long;amount;n;day;clock;town;known
aB01;01234;123456789012345678;1.234,50 €;1;31.01.2024;08:30;North;yes
Ab01;00501;123456789012345679;2,00 €;2;01.02.2024;09:00;north ;
cD02;10001;123456789012345670;n/a;3;;;North;
eF03;10001;123456789012345671;3,25 €;4;02.02.2024;10:15;North;yes
"""


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "claims.csv"
    path.write_text(TYPED, encoding="cp1252")
    return path


def test_a_path_alone_gives_each_column_its_type(path):
    frame = read_table(str(path))
    assert frame.claim.tolist() == ["aB01", "Ab01", "cD02", "eF03"]
    assert frame.zip.tolist() == ["01234", "00501", "10001", "10001"]
    assert frame.long.nunique() == 4
    assert frame.amount.fillna(-1).tolist() == [1234.5, 2, -1, 3.25]
    assert frame.n.dtype == "int64"
    assert frame.day[:2].tolist() == [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")]
    assert frame.clock[0] == pd.Timedelta(minutes=510)
    assert set(frame.town) == {"North"}
    assert (frame.known == "yes").tolist() == [True, False, False, True]


def test_the_options_are_those_of_the_command(path):
    frame = read_table(path, category="n", missing=["north"])
    assert frame.n.tolist() == ["1", "2", "3", "4"]
    assert frame.town.isna().all()
    with pytest.raises(ValueError, match="no column 'twon'"):
        read_table(path, category=["twon"])
    with pytest.raises(ValueError, match="no file"):
        read_table(path.with_name("gone.csv"))


def test_a_doubt_is_a_warning(tmp_path):
    path = tmp_path / "levels.csv"
    path.write_text("level,n\n" + "".join(f"{n}.5,{n}\n" for n in range(60)) + "refused,1\n")
    with pytest.warns(UserWarning, match="'refused'.* is no number"):
        assert read_table(path).level.isna().sum() == 1

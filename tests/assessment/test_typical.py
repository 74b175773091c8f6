import numpy as np
import pandas as pd
import pytest

from posonly.assessment.typical import Categories, Range, typical_of


@pytest.mark.parametrize(
    "values", [np.arange(100), pd.date_range("2020-01-01", periods=100), np.arange(100.0) ** 3]
)
def test_the_range_leaves_a_tenth_on_either_side_and_a_twentieth_is_unusual(values):
    typical = typical_of(pd.Series(values).sample(frac=1, random_state=0))
    assert (typical.low, typical.high) == (10, 89)
    assert [typical.unusual(row) for row in (0, 4, 5, 94, 95, 99)] == [
        ("low", 1),
        ("low", 5),
        None,
        None,
        ("high", 5),
        ("high", 1),
    ]


def test_a_value_that_many_share_is_not_unusual_though_it_is_the_lowest():
    typical = Range(pd.Series([0] * 97 + [1] * 3))
    assert typical.unusual(0) is None
    assert typical.unusual(99) == ("high", 3)


def test_a_gap_is_unusual_only_where_gaps_are_few():
    assert Range(pd.Series([np.nan, *range(99)])).unusual(0) == ("empty", 1)
    assert Range(pd.Series([np.nan] * 50 + [1] * 50)).unusual(0) is None
    assert typical_of(pd.Series([np.nan] * 3)).common == {0: 1}


def test_categories_are_given_by_their_first_rows():
    column = pd.Series(["b"] * 30 + ["a"] * 67 + ["c"] * 2 + [None], index=range(100, 200))
    typical = typical_of(column)
    assert typical.common == {130: 0.67, 100: 0.3}
    assert [typical.unusual(row) for row in (100, 197, 199)] == [None, ("rare", 2), ("empty", 1)]


def test_where_all_values_are_rare_none_is_unusual():
    typical = Categories(pd.Series([f"shop {number // 2}" for number in range(200)]))
    assert (typical.common, typical.n_distinct, typical.unusual(0)) == ({}, 100, None)

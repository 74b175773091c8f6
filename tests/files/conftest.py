from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_array_equal

from posonly.files.cells import _STANDS_FOR_DIGITS
from posonly.files.texts import TEXT, Texts

MOST_REMEMBERED = 50  # texts; with so few, compiling the pattern is all of the time


@cache
def matches_among_few(pattern, *texts):
    return pc.match_substring_regex(pa.array(texts, TEXT), pattern)


def plain_matches(array, pattern):
    if len(array) <= MOST_REMEMBERED:
        return matches_among_few(pattern, *array.tolist())
    return pc.match_substring_regex(array, pattern)


@pytest.fixture(autouse=True)
def shapes_match_as_their_texts_do(monkeypatch):
    """A pattern that names digits would get wrong answers from the shapes, and no error."""
    by_shape = Texts.have

    def have(texts, pattern):
        found = by_shape(texts, pattern)
        if pattern != _STANDS_FOR_DIGITS:  # which asks about the shape itself
            assert_array_equal(found, plain_matches(texts.array, pattern), pattern)
        return found

    monkeypatch.setattr(Texts, "have", have)

import pyarrow.compute as pc
import pytest
from numpy.testing import assert_array_equal

from posonly.files.cells import _STANDS_FOR_DIGITS
from posonly.files.texts import Texts

MOST_REMEMBERED = 50  # texts; with so few, compiling the pattern is all of the time
CHECKED = {}  # by the pattern and the texts


@pytest.fixture(autouse=True)
def shapes_match_as_their_texts_do(monkeypatch):
    """A pattern that names digits would get wrong answers from the shapes, and no error."""
    by_shape = Texts.have

    def checked(texts, pattern):
        found = by_shape(texts, pattern)
        if pattern != _STANDS_FOR_DIGITS:  # which asks about the shape itself
            assert_array_equal(found, pc.match_substring_regex(texts.array, pattern), pattern)
        return found

    def have(texts, pattern):
        if len(texts) > MOST_REMEMBERED:
            return checked(texts, pattern)
        key = (pattern, *texts.array.tolist())
        if key not in CHECKED:
            CHECKED[key] = checked(texts, pattern)
        return CHECKED[key].copy()

    monkeypatch.setattr(Texts, "have", have)

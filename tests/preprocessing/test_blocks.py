import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy.sparse.linalg import norm

from posonly.preprocessing.blocks import FeatureMaker

RNG = np.random.default_rng(0)
TEXTS = [" ".join(f"w{word}" for word in RNG.integers(200, size=30)) for _ in range(60)]


def test_a_word_is_the_same_in_either_text_column():
    table = pd.DataFrame({"title": TEXTS[:30], "abstract": TEXTS[30:]})
    maker = FeatureMaker(text=[0, 1], seed=0)
    words = maker.fit_transform(table).documents.words
    swapped = maker.transform(table[["abstract", "title"]]).documents.words
    assert_allclose(swapped.toarray(), words.toarray())


def test_a_short_text_counts_for_less_than_a_whole_one():
    table = pd.DataFrame({"text": [*TEXTS, "w1 w2", None]})
    lengths = norm(FeatureMaker(text=[0], seed=0).fit_transform(table).documents.words, axis=1)
    assert_allclose(np.quantile(lengths, [0.3, 1]), 1)
    assert 0 == lengths[-1] < lengths[-2] < 0.4


def test_new_rows_are_made_as_the_training_rows_were():
    table = pd.DataFrame({"x": range(120), "text": TEXTS * 2, "town": [*map(str, range(60))] * 2})
    maker = FeatureMaker(text=[1], seed=0)
    fitted = maker.fit_transform(table)
    again = maker.transform(table.iloc[5:9])
    assert fitted.plain.shape == (120, 1 + 40 + 40)
    assert_allclose(again.plain, fitted.plain[5:9], atol=1e-5)
    assert_allclose(again.documents.topics, fitted.documents.topics[5:9], atol=1e-5)

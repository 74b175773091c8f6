"""Unlabelled rows that are known positives over again, perhaps retyped.

A search that is run beside a list of known papers finds those papers too, in another letter case
and with a publisher's name added. They would top the ranking, and be counted as finds.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.utils import gen_batches

from posonly._utils.types import Rows, Sparse
from posonly.assessment.rows import row_hashes
from posonly.preprocessing.columns import as_texts
from posonly.preprocessing.words import words_of

_NO_COPY = -1

# Texts are compared by their pairs of adjacent words, which two on one subject seldom share.
_N_PAIRS = 2**24  # to which they are hashed
_LEAST_SHARED = 0.7  # of the pairs in either text
_LEAST_PAIRS = 5  # shared, over all text columns; shorter texts are alike by chance
_MOST_ROWS_A_PAIR = 10  # a pair in more rows is no clue to any of them
_LEAST_CLUES = 3  # rarer pairs that two rows must share to be compared in full
_LEAST_AGREEING = 0.5  # of the other columns

# Rows also repeat by chance, or because they are written from a template. How often unlabelled
# rows repeat each other shows that.
_USUAL_REPEATS_OF_TEXT = 0.1  # searches that are merged have about so many
_PAIRS_BEYOND_CHANCE = 50  # so long a text, such as an abstract, repeats only as a copy
_FEWEST_COPIES = 5
_TIMES_CHANCE = 10
_UNLABELLED_PER_KNOWN = 5  # with so many and no repeat among them, one copy is no coincidence

_ROWS_SAMPLED = 500  # for how often texts repeat
_ROWS_AT_ONCE = 5000  # bounds the memory
_SEED = 0  # fixed, so that a table always has the same copies


def find_copies(X: Rows, labelled: np.ndarray, text_positions: Sequence[int]) -> np.ndarray:
    """Return each row's own position, or for a copy of a known positive, that of the original."""
    own = np.arange(len(labelled))
    if sparse.issparse(X):
        return own
    frame = pd.DataFrame(X)
    if len(text_positions):
        original = _copies_by_text(frame, labelled, text_positions)
    else:
        original = _copies_by_values(frame, labelled)
    return np.where(original == _NO_COPY, own, original)


def _are_beyond_chance(original: np.ndarray, labelled: np.ndarray, repeat_rate: float) -> bool:
    n_copied = len(np.unique(original[original != _NO_COPY]))
    return bool(n_copied >= max(_FEWEST_COPIES, _TIMES_CHANCE * repeat_rate * labelled.sum()))


def _copies_by_values(frame: pd.DataFrame, labelled: np.ndarray) -> np.ndarray:
    patterns, distinct = pd.factorize(row_hashes(frame))
    known_with_pattern = np.full(len(distinct), _NO_COPY)
    known_with_pattern[patterns[labelled]] = np.flatnonzero(labelled)
    original = np.where(labelled, _NO_COPY, known_with_pattern[patterns])

    repeat_rate = float(pd.Series(patterns[~labelled]).duplicated(keep=False).mean())
    never_repeat = repeat_rate == 0 and (~labelled).sum() >= _UNLABELLED_PER_KNOWN * labelled.sum()
    if never_repeat or _are_beyond_chance(original, labelled, repeat_rate):
        return original
    return np.full(len(labelled), _NO_COPY)


def _copies_by_text(
    frame: pd.DataFrame, labelled: np.ndarray, text_positions: Sequence[int]
) -> np.ndarray:
    table = _Texts(frame, text_positions)
    unlabelled = np.flatnonzero(~labelled)
    original = np.full(len(labelled), _NO_COPY)
    known, copies = table.alike(np.flatnonzero(labelled), unlabelled)
    original[copies] = known
    if len(copies) == 0:
        return original

    sample = np.random.default_rng(_SEED).permutation(unlabelled)[:_ROWS_SAMPLED]
    repeated, twins = table.alike(sample, unlabelled)
    repeat_rate = len(np.unique(repeated[~table.share_much(repeated, twins)])) / len(sample)
    if repeat_rate <= _USUAL_REPEATS_OF_TEXT or _are_beyond_chance(original, labelled, repeat_rate):
        return original
    is_sure = table.share_much(known, copies)
    sure = np.full(len(labelled), _NO_COPY)
    sure[copies[is_sure]] = known[is_sure]
    return sure


class _Texts:
    """A table with free text, whose rows can be compared."""

    def __init__(self, frame: pd.DataFrame, text_positions: Sequence[int]) -> None:
        reader = HashingVectorizer(
            strip_accents="unicode",
            tokenizer=words_of,
            token_pattern=None,
            ngram_range=(2, 2),
            n_features=_N_PAIRS,
            binary=True,
            norm=None,
            alternate_sign=False,
            dtype=np.float32,
        )
        texts = (as_texts(frame.iloc[:, position]) for position in text_positions)
        self._pairs = [sparse.csr_array(reader.transform(column)) for column in texts]
        self._others = frame.iloc[:, np.delete(np.arange(frame.shape[1]), text_positions)]
        self._clues = _rare_columns(sparse.hstack(self._pairs, format="csr"))

    def alike(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the pairs of one row from each that say the same, as two arrays."""
        pairs = []
        for batch in gen_batches(len(second), _ROWS_AT_ONCE):
            shared = sparse.coo_array(self._clues[first] @ self._clues[second[batch]].T)
            enough = shared.data >= _LEAST_CLUES
            pairs.append([first[shared.row[enough]], second[batch][shared.col[enough]]])
        left, right = np.hstack(pairs)
        same = (left != right) & self._same_texts(left, right) & self._same_values(left, right)
        return left[same], right[same]

    def share_much(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        n_shared = [(pairs[left] * pairs[right]).sum(axis=1) for pairs in self._pairs]
        return np.sum(n_shared, axis=0) >= _PAIRS_BEYOND_CHANCE

    def _same_texts(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """A text that one row lacks, as a reference may lack its abstract, is passed over."""
        agree = np.ones(len(left), dtype=bool)
        n_shared = np.zeros(len(left))
        for pairs in self._pairs:
            sizes = pairs.sum(axis=1)
            shared = (pairs[left] * pairs[right]).sum(axis=1)
            in_either = sizes[left] + sizes[right] - shared
            agree &= (shared >= _LEAST_SHARED * in_either) | (sizes[left] * sizes[right] == 0)
            n_shared += shared
        return agree & (n_shared >= _LEAST_PAIRS)

    def _same_values(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        first, second = (self._others.iloc[rows].reset_index(drop=True) for rows in (left, right))
        both_filled = first.notna() & second.notna()
        n_agreeing = ((first == second) & both_filled).sum(axis=1).to_numpy()
        return n_agreeing >= _LEAST_AGREEING * both_filled.sum(axis=1).to_numpy()


def _rare_columns(has_pair: Sparse) -> Sparse:
    """Keep the pairs of words that only a few rows share."""
    _, columns, sizes = np.unique(has_pair.indices, return_inverse=True, return_counts=True)
    compact = sparse.csr_array(
        (has_pair.data, columns, has_pair.indptr), shape=(has_pair.shape[0], len(sizes))
    )
    return compact[:, np.flatnonzero((sizes > 1) & (sizes <= _MOST_ROWS_A_PAIR))]

"""Columns, gaps and words that restate the label.

Known positives often come from another source than the rest, and it shows: a column that is filled
only for them, a date of entry, a database's signature in the text. A model learns that mark, and
finds nothing else.

An honest column cannot tell a known positive from a hidden one. However strong it is, unlabelled
rows therefore accompany the known ones in each of its values. A leak is a trait that many known
positives have, and next to no unlabelled row.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from posonly._utils.types import Rows, Sparse
from posonly.metrics import ends_of_ties
from posonly.preprocessing.columns import as_numbers, as_texts
from posonly.preprocessing.words import TOKEN, as_written
from posonly.prior.labels import Labels

_FEWEST_ROWS = 20  # in a table; below this, matching the label may be chance
_EXCEPTIONS = 0.02  # unlabelled rows with a trait, for each known one: a copy may have slips
_ROWS_A_CATEGORY = 5  # on average; with fewer, the categories would fit any labels

# How many known positives must have the trait. If half of all positives are known, 20 in a row
# happen by chance once in a million.
_LEAST_KNOWN = 20
_LEAST_SHARE_OF_KNOWN = 0.1
# A gap or a word hardly ever marks positives alone, so fewer do, if they are much of P.
_LEAST_KNOWN_IF_MARKED = 8
_SHARE_IF_FEWER = 0.4

# Beside the end of a strong honest column, most rows are still known. A leak ends abruptly.
_ROWS_BESIDE = 20
_MOST_KNOWN_BESIDE = 0.35

# Known positives that were entered in one period.
_PERIOD_QUANTILES = (0.05, 0.95)  # of the known positives
_PERIODS_BESIDE = 3  # on each side, which show how many rows are usual
_MOST_UNLABELLED_IN_PERIOD = 0.25
_LEAST_HIDDEN_PER_KNOWN = 0.2  # an honest period has more, unless nearly all positives are known
_Z_OF_EXCESS = 2.5
_SECONDS_A_DAY = 86_400

_LONGEST_PHRASE = 3  # in words: a signature may be made of common ones
# Phrases are sought in samples, before all rows are counted.
_KNOWN_SAMPLED = 1000
_UNLABELLED_SAMPLED = 1000
_MARGIN = 0.5  # for the luck of the sample of P
_SEED = 0  # fixed, so that a table always has the same leaks


class LabelLeakWarning(UserWarning):
    """A column, its gaps or some words restate the label, so a model finds no hidden positive.

    See Also
    --------
    assess, AutoPUClassifier : They look for such leakage [1]_, and name the column.

    References
    ----------
    .. [1] Kaufman, Rosset, Perlich and Stitelman (2012). Leakage in data mining: formulation,
       detection, and avoidance. ACM TKDD 6(4). doi:10.1145/2382577.2382579.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", LabelLeakWarning)  # a fit in here stops at a leak
    """


class Leak(NamedTuple):
    position: int  # of the column
    name: str
    evidence: str
    phrases: tuple[str, ...] = ()  # if only these words of a text leak

    @property
    def message(self) -> str:
        what = "those words" if self.phrases else "it"
        return (
            f"Column {self.name!r} restates the label: {self.evidence}. A model learns that in "
            f"place of what positives are like, so leave {what} out."
        )


class _Tally(NamedTuple):
    """The rows that have a trait, of P and of U. Each is an array, with an entry for each trait."""

    known: np.ndarray
    unlabelled: np.ndarray

    def leaking(self, least_known: float) -> np.ndarray:
        return (self.known >= least_known) & (self.unlabelled <= _EXCEPTIONS * self.known)

    def in_words(self, trait: int) -> str:
        n_unlabelled = self.unlabelled[trait]
        others = f"{n_unlabelled:,} unlabelled" if n_unlabelled else "no other"
        return f"in {self.known[trait]:,} known positives and {others}"


def find_leaks(
    X: Rows, labels: Labels, text_positions: Sequence[int], names: Sequence[object]
) -> list[Leak]:
    """The rows of one group count as one."""
    rows = labels.single_rows(np.random.default_rng(_SEED))
    labelled = labels.labelled[rows]
    if len(rows) < _FEWEST_ROWS:
        return []
    if sparse.issparse(X):
        return list(_sparse_leaks(X[rows], labelled))
    frame = pd.DataFrame(X, copy=False)
    if len(rows) < len(frame):
        frame = frame.iloc[rows]

    leaks = []
    for position, (_, column) in enumerate(frame.items()):
        name = str(names[position])
        if evidence := _leak_of_gaps(column.isna().to_numpy(), labelled):
            leaks.append(Leak(position, name, evidence))
        elif position in text_positions:
            phrases, evidence = _leak_of_words(as_texts(column), labelled)
            if phrases:
                leaks.append(Leak(position, name, evidence, phrases))
        elif evidence := _leak_of_values(column, labelled):
            leaks.append(Leak(position, name, evidence))
    return leaks


def _least_known(labelled: np.ndarray) -> float:
    return max(_LEAST_KNOWN, _LEAST_SHARE_OF_KNOWN * labelled.sum())


def _least_known_if_marked(labelled: np.ndarray) -> float:
    fewer = max(_LEAST_KNOWN_IF_MARKED, _SHARE_IF_FEWER * labelled.sum())
    return min(_least_known(labelled), fewer)


def _allowed_errors(labelled: np.ndarray) -> float:
    return _EXCEPTIONS * min(labelled.sum(), (~labelled).sum())


def _tally(codes: np.ndarray, labelled: np.ndarray) -> _Tally:
    n_codes = codes.max() + 1
    known = np.bincount(codes[labelled], minlength=n_codes)
    return _Tally(known, np.bincount(codes[~labelled], minlength=n_codes))


def _leak_of_gaps(missing: np.ndarray, labelled: np.ndarray) -> str | None:
    if not missing.any():
        return None
    tally = _tally(missing.astype(np.intp), labelled)
    leaking = tally.leaking(min(_least_known_if_marked(labelled), labelled.sum()))
    if not leaking.any():
        return None
    trait = int(leaking.argmax())
    return f"it is {('filled', 'empty')[trait]} {tally.in_words(trait)}"


def _leak_of_values(column: pd.Series, labelled: np.ndarray) -> str | None:
    numbers = as_numbers(column)
    if numbers is None:
        return _leak_of_categories(column.astype(str), labelled)
    is_date = column.dtype.kind == "M"
    if not is_date and _shares_every_value(numbers, labelled):
        return None
    errors = min(_errors_of_best_threshold(signed, labelled) for signed in (numbers, -numbers))
    if errors <= _allowed_errors(labelled):
        return "its size tells the known positives from all other rows"
    return _leak_of_a_range(numbers, labelled) or (
        _leak_of_a_period(numbers, labelled) if is_date else None
    )


def _shares_every_value(numbers: np.ndarray, labelled: np.ndarray) -> bool:
    """A quick way to clear a column of a few values: each has too many unlabelled rows to leak."""
    known = np.sort(numbers.compress(labelled))
    values = known[ends_of_ties(known)]
    unlabelled = np.sort(numbers.compress(~labelled))
    n_sharing = unlabelled.searchsorted(values, side="right") - unlabelled.searchsorted(values)
    return bool(n_sharing.min() > _EXCEPTIONS * len(known))


def _leak_of_categories(column: pd.Series, labelled: np.ndarray) -> str | None:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    tally = _tally(codes, labelled)
    leaking = tally.leaking(_least_known(labelled))
    if leaking.any():
        trait = int(np.argmax(leaking * tally.known))
        return f"it is {values[trait]!r} {tally.in_words(trait)}"
    has_few_values = _ROWS_A_CATEGORY * len(values) <= len(codes)
    if has_few_values and np.minimum(*tally).sum() <= _allowed_errors(labelled):
        return "its values tell the known positives from all other rows"
    return None


def _errors_of_best_threshold(numbers: np.ndarray, labelled: np.ndarray) -> int:
    """Count the rows that are wrong if those from some number up are taken for the known."""
    numbers = np.where(np.isnan(numbers), -np.inf, numbers)
    known = np.sort(numbers[labelled])
    unlabelled = np.sort(numbers[~labelled])
    known_below = np.arange(len(known))
    unlabelled_from = len(unlabelled) - np.searchsorted(unlabelled, known)
    return int((known_below + unlabelled_from).min())


def _leak_of_a_range(numbers: np.ndarray, labelled: np.ndarray) -> str | None:
    """Find the range with the most known positives and next to no other row, such as one week."""
    present = ~np.isnan(numbers)
    known = np.sort(numbers[present & labelled])
    unlabelled = np.sort(numbers[present & ~labelled])
    # Of the unlabelled rows, so many lie below each known one, and so many not above it.
    below = np.searchsorted(unlabelled, known, side="left")
    up_to = np.searchsorted(unlabelled, known, side="right")
    least = _least_known(labelled)
    if len(known) < least:
        return None
    for n_exceptions in {0, int(_EXCEPTIONS * least), int(_EXCEPTIONS * len(known) / 2)}:
        ends = np.searchsorted(up_to, below + n_exceptions, side="right")
        first = int(np.argmax(ends - np.arange(len(known))))
        last = int(ends[first]) - 1
        tally = _Tally(np.array([last - first + 1]), np.array([up_to[last] - below[first]]))
        if tally.leaking(least)[0] and _ends_abruptly(known[[first, last]], numbers, labelled):
            return f"a range of its values occurs {tally.in_words(0)}"
    return None


def _ends_abruptly(ends: np.ndarray, numbers: np.ndarray, labelled: np.ndarray) -> bool:
    for distances in (ends[0] - numbers, numbers - ends[1]):
        outside = np.sort(distances[distances > 0])
        if len(outside):
            reach = outside[:_ROWS_BESIDE][-1]
            if labelled[(distances > 0) & (distances <= reach)].mean() > _MOST_KNOWN_BESIDE:
                return False
    return True


def _leak_of_a_period(times: np.ndarray, labelled: np.ndarray) -> str | None:
    """Were the known positives entered in one period, while other rows came in as ever?

    If positives really gathered there, the hidden ones would make it busier than usual.
    """
    known = times[labelled & ~np.isnan(times)]
    unlabelled = times[~labelled & ~np.isnan(times)]
    if len(known) < _least_known(labelled) or len(unlabelled) == 0:
        return None
    start, end = np.quantile(known, _PERIOD_QUANTILES, method="nearest")
    length = end - start + _SECONDS_A_DAY
    n_known = np.count_nonzero((known >= start) & (known <= end))
    n_within = np.count_nonzero((unlabelled >= start) & (unlabelled <= end))
    n_usual = max(
        np.count_nonzero((distances > 0) & (distances <= _PERIODS_BESIDE * length))
        / _PERIODS_BESIDE
        for distances in (start - unlabelled, unlabelled - end)
    )
    most_hidden = n_within - n_usual + _Z_OF_EXCESS * np.sqrt(n_within + n_usual / _PERIODS_BESIDE)
    is_short = n_within <= _MOST_UNLABELLED_IN_PERIOD * len(unlabelled)
    if is_short and most_hidden < _LEAST_HIDDEN_PER_KNOWN * n_known:
        return (
            f"one short period has {n_known:,} known positives, and no more other rows than usual"
        )
    return None


def _sparse_leaks(X: Sparse, labelled: np.ndarray) -> Iterator[Leak]:
    least = min(_least_known_if_marked(labelled), labelled.sum())
    for verb, tally in zip(("nonzero", "zero"), _presence(X != 0, labelled), strict=True):
        for position in np.flatnonzero(tally.leaking(least)).tolist():
            yield Leak(position, str(position), f"it is {verb} {tally.in_words(position)}")


def _presence(has: Sparse, labelled: np.ndarray) -> tuple[_Tally, _Tally]:
    """Return the tallies of having each column, and of lacking it."""
    known = np.ravel(has.T @ labelled.astype(np.intp))
    unlabelled = np.ravel(has.T @ (~labelled).astype(np.intp))
    return _Tally(known, unlabelled), _Tally(labelled.sum() - known, (~labelled).sum() - unlabelled)


def _leak_of_words(texts: list[str], labelled: np.ndarray) -> tuple[tuple[str, ...], str]:
    """Return the phrases that only known positives have, or that only they lack, and an example."""
    least = _least_known_if_marked(labelled)
    phrases = _suspect_phrases(texts, labelled, least)
    if not phrases:
        return (), ""
    having, lacking = _presence(_phrase_reader(vocabulary=phrases).transform(texts), labelled)
    leaking = np.flatnonzero(having.leaking(least) | lacking.leaking(least))
    if len(leaking) == 0:
        return (), ""

    is_had = having.leaking(least)
    n_known = np.where(is_had, having.known, lacking.known)
    example = max(leaking.tolist(), key=lambda trait: (n_known[trait], len(phrases[trait])))
    verb, tally = ("occurs", having) if is_had[example] else ("is missing", lacking)
    evidence = f"{as_written(phrases[example])!r} {verb} {tally.in_words(example)}"
    return tuple(phrases[trait] for trait in leaking), evidence


def _suspect_phrases(texts: list[str], labelled: np.ndarray, least: float) -> list[str]:
    """Return those that a sample of each side does not clear. Few are left to count in all rows."""
    rng = np.random.default_rng(_SEED)
    analyse = _phrase_reader().build_analyzer()
    known, unlabelled = (rng.permutation(np.flatnonzero(side)) for side in (labelled, ~labelled))

    in_known = Counter(
        phrase for row in known[:_KNOWN_SAMPLED] for phrase in set(analyse(texts[row]))
    )
    n_known = min(len(known), _KNOWN_SAMPLED)
    least_sampled = least if n_known == len(known) else _MARGIN * least * n_known / len(known)
    allowed = _EXCEPTIONS * len(known)

    had = {phrase for phrase, size in in_known.items() if size >= least_sampled}
    # What nearly all unlabelled rows have, one of the first few has.
    first_rows = unlabelled[: min(int(allowed) + 1, _UNLABELLED_SAMPLED)]
    usual = {phrase for row in first_rows for phrase in analyse(texts[row])}
    lacked = {phrase for phrase in usual if n_known - in_known[phrase] >= least_sampled}

    exceptions: Counter[str] = Counter()
    for row in unlabelled[:_UNLABELLED_SAMPLED]:
        if not had and not lacked:  # as a rule, after a few rows
            break
        in_row = set(analyse(texts[row]))
        excepted = (had & in_row) | (lacked - in_row)
        exceptions.update(excepted)
        cleared = {phrase for phrase in excepted if exceptions[phrase] > allowed}
        had -= cleared
        lacked -= cleared
    return sorted(had | lacked)


def _phrase_reader(vocabulary: Sequence[str] | None = None) -> CountVectorizer:
    return CountVectorizer(
        token_pattern=TOKEN, ngram_range=(1, _LONGEST_PHRASE), binary=True, vocabulary=vocabulary
    )


def without_phrases(texts: pd.Series, phrases: Sequence[str]) -> pd.Series:
    """Blank each word that is part of one of the phrases."""
    leaking = {tuple(phrase.split()) for phrase in phrases}

    def cleaned(text: str) -> str:
        words = re.findall(TOKEN, text.lower())
        dropped: set[int] = set()
        for length in range(1, _LONGEST_PHRASE + 1):
            for start in range(len(words) - length + 1):
                if tuple(words[start : start + length]) in leaking:
                    dropped.update(range(start, start + length))
        places = iter(range(len(words)))
        return re.sub(TOKEN, lambda word: "" if next(places) in dropped else word[0], text.lower())

    return texts.map(cleaned, na_action="ignore")

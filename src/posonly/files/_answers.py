"""Yes and no, as people type them."""

import numpy as np
import pandas as pd

from posonly.files._labels import spelling

_YES = {
    *("1", "yes", "y", "true", "t", "positive", "pos", "+", "confirmed", "✓", "✔", "☑", "✅"),
    *("ja", "j", "oui", "si", "sí", "sì", "sim", "wahr", "vrai", "verdadero"),
}
_NO = {
    *("0", "-1", "no", "n", "false", "f", "negative", "neg", "refuted", "✗", "✘", "❌"),
    *("nein", "nee", "nej", "non", "não", "falsch", "faux", "falso"),
}
# An x or a dash may mean a yes, a no or neither, so they are in no list.
_NEITHER = {"", "?", "na", "n/a", "nan", "unknown", "unsure", "not sure", "maybe", "skip"}


class UnclearAnswerError(ValueError):
    def __init__(self, position: int, value: object) -> None:
        super().__init__(f"{value!r} is neither a yes nor a no")
        self.position = position


def yes_or_no(cells: pd.Series) -> np.ndarray:
    """Return 1 for a yes, 0 for a no, and NaN for a cell that is empty or undecided."""
    codes, values = pd.factorize(cells)
    meanings = []
    for code, value in enumerate(values.tolist()):
        word = spelling(value)
        if word not in _YES | _NO | _NEITHER:
            raise UnclearAnswerError(int(np.argmax(codes == code)), value)
        meanings.append(np.nan if word in _NEITHER else float(word in _YES))
    return np.array([*meanings, np.nan])[codes]  # a missing value's code is -1

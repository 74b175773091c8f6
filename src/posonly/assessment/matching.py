"""Find rows again, in a table that has since been sorted, edited, labelled or added to."""

from typing import NamedTuple

import numpy as np
import pandas as pd

NOT_FOUND = -1

_FEWEST_RENUMBERED = 2


class Fingerprints(NamedTuple):
    """Two hashes for each row, and whether it is a known positive."""

    ids: np.ndarray
    values: np.ndarray
    known: np.ndarray


def match_rows(old: Fingerprints, new: Fingerprints) -> np.ndarray:
    """Return the new position of each old row, or NOT_FOUND.

    A row whose values were corrected is found by its ID. But an ID that only counts the rows goes
    to another row when the table is sorted, and then the values decide.
    """
    before, after = (pd.DataFrame(prints._asdict()) for prints in (old, new))

    def paired(found: np.ndarray, keys: list[str]) -> np.ndarray:
        """Of identical rows, a known one is paired with a known one."""
        for tried in ([*keys, "known"], keys):
            found = _with_pairs(found, before[tried], after[tried])
        return found

    none = np.full(len(before), NOT_FOUND)
    unchanged = paired(none, ["ids", "values"])
    by_values = paired(unchanged, ["values"])
    unique_ids = (side[["ids"]].drop_duplicates(keep=False) for side in (before, after))
    by_id = _with_pairs(unchanged, *unique_ids)

    n_by_id = np.count_nonzero(by_id != unchanged)
    n_by_values = np.count_nonzero(by_values != unchanged)
    is_renumbered = n_by_id > 0 and n_by_values >= max(_FEWEST_RENUMBERED, n_by_id / 2)
    has_other_ids = not np.isin(old.ids, new.ids).any()
    return paired(none, ["values"]) if is_renumbered or has_other_ids else by_id


def have_twins(prints: Fingerprints, *, by_id: bool) -> np.ndarray:
    """Mark the rows that another is just like: in its values and, if asked, in its ID too."""
    keys = ["values", "ids"] if by_id else ["values"]
    return pd.DataFrame(prints._asdict()).duplicated(keys, keep=False).to_numpy()


def _with_pairs(found: np.ndarray, old: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """Pair the rows that are left by their keys, in turn where a key repeats."""
    keys = list(old.columns)
    left = (old[found[old.index] == NOT_FOUND], new[~new.index.isin(found)])
    first, second = (side.assign(turn=side.groupby(keys).cumcount()).reset_index() for side in left)
    pairs = first.merge(second, on=[*keys, "turn"], suffixes=("_old", "_new"))
    extended = found.copy()
    extended[pairs["index_old"]] = pairs["index_new"]
    return extended


def moved(values: np.ndarray, positions: np.ndarray, n_rows: int, if_new: object) -> np.ndarray:
    """From a value for each old row to one for each row of the new table."""
    now = np.full(n_rows, if_new, dtype=values.dtype)
    found = positions != NOT_FOUND
    now[positions[found]] = values[found]
    return now

"""Tell a column of free text from one of categories, by a rule of thumb."""

from posonly.files._columns import Column

_FEWEST_TEXTS = 20  # below this, being distinct may be chance
_DISTINCT_TEXTS = 0.5  # the least share; values that repeat more serve as categories
_SPACES_IN_TEXT = 3  # on average; names and places have fewer


def is_free_text(column: Column) -> bool:
    if column.kind != "category":
        return False
    values = column.values.dropna()
    if values.nunique() < max(_FEWEST_TEXTS, _DISTINCT_TEXTS * len(values)):
        return False
    return bool(values.str.count(" ").mean() >= _SPACES_IN_TEXT)

"""From `--labelling-column` to the columns that a method sees."""

import numpy as np

from posonly._utils import InputError
from posonly.preprocessing import NumericEncoder
from posonly.ranking._input import RankingInput
from posonly.ranking._request import Request


def labelling_names(data: RankingInput, request: Request) -> list[str]:
    names = [data.tables[0].find(typed) for typed in request.labelling_columns]
    for name in names:
        if name not in data.X.columns:
            raise InputError(f"--labelling-column {name!r} is {data.readings[name]}.")
    return names


def labelling_positions(encoder: NumericEncoder, data: RankingInput, request: Request) -> list[int]:
    """A column of categories has become several, and so may one with missing numbers."""
    encoded_names: list[str] = []
    for name in labelling_names(data, request):
        is_text = data.X.columns.get_loc(name) in data.text_positions
        alone = NumericEncoder(text_positions=[0] if is_text else []).fit(data.X[[name]])
        encoded_names.extend(alone.get_feature_names_out())
    return np.flatnonzero(np.isin(encoder.get_feature_names_out(), encoded_names)).tolist()

"""From `--labelling-column` to the encoded columns that a method sees."""

import numpy as np

from posonly._utils import InputError
from posonly.preprocessing import NumericEncoder
from posonly.ranking._input import RankingInput
from posonly.ranking._request import Request


def labelling_positions(encoder: NumericEncoder, data: RankingInput, request: Request) -> list[int]:
    """A column of categories has become several, and so may one with missing numbers."""
    encoded_names: list[str] = []
    for typed in request.labelling_columns:
        name = data.tables[0].find(typed)
        if name not in data.X.columns:
            raise InputError(f"--labelling-column {name!r} is {data.readings[name]}.")
        is_text = data.X.columns.get_loc(name) in data.text_positions
        alone = NumericEncoder(text_positions=[0] if is_text else []).fit(data.X[[name]])
        encoded_names.extend(alone.get_feature_names_out())
    return np.flatnonzero(np.isin(encoder.get_feature_names_out(), encoded_names)).tolist()

"""Were the answered rows picked, and not simply taken in turn?

Planned rows come in random order, so any unbroken stretch of them is a sample. Answers with many
gaps between them may be those of a sheet that was sorted or filtered first.
"""

import numpy as np

# So many gaps are put down to rows that could not be judged.
_USUAL_GAPS = 3
_USUAL_GAPS_PER_ANSWER = 0.1

SCATTERED = (
    "The answered rows are scattered over the plan. If they were picked by sorting, by their look "
    "or by their answer, the estimates are wrong; answer the others too."
)


def are_scattered(places: np.ndarray) -> bool:
    """`places` are the answered rows' positions in the order in which they were drawn."""
    n_gaps = (np.diff(np.sort(places)) > 1).sum()
    return bool(n_gaps > max(_USUAL_GAPS, _USUAL_GAPS_PER_ANSWER * len(places)))

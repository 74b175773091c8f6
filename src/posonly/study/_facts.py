"""What planning and reporting need to know of a source."""

from collections import Counter
from typing import Any

from posonly.datasets import Source


def facts_of(source: Source) -> dict[str, Any]:
    positive, exact = source.positive, source.likelihoods is not None
    groups = None if source.groups is None else dict(Counter(source.groups[positive].tolist()))
    return {
        "exact": exact,
        "columns": source.X.shape[1],
        "positives": None if positive is None else int(positive.sum()),
        "negatives": None if positive is None else int((~positive).sum()),
        "given": None if source.given is None else int((source.given & source.classes()).sum()),
        "groups": groups,
        "note": source.note,
    }

"""The count of failed fits with which a run ends."""

from collections import Counter
from pathlib import Path

_VERBS = {"failed": "failed", "timeout": "timed out"}


def failure_count(scores: Path) -> str:
    import pyarrow.parquet as pq  # late, since few studies need it

    with pq.ParquetFile(scores) as file:
        fits = file.read(["method", "status", "failure"], use_threads=False)
    outcomes = Counter(zip(fits["method"].to_pylist(), fits["status"].to_pylist(), strict=True))
    failures = {key: count for key, count in outcomes.items() if key[1] != "ok"}
    if not failures:
        return f"None of its {len(fits):,} fits failed."
    parts = [f"{method}: {n:,} {_VERBS[status]}" for (method, status), n in failures.items()]
    ((cause, _),) = Counter(fits["failure"].drop_null().to_pylist()).most_common(1)
    return (
        f"{sum(failures.values()):,} of its {len(fits):,} fits failed ({'; '.join(parts)}).\n"
        f"The report has every cause. The commonest: {cause}\n"
        "To repeat just these fits, add --config retry_failed=true"
    )

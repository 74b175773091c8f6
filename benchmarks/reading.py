"""How the cost of reading a table grows, and what a refusal costs past each limit (Linux).

The peer is pandas' reader of the format, which checks nothing. It is set against `read_table`, and
against all that `posonly rank` does before it fits. Each runs in a process of its own, and what
importing takes is left out. Arguments choose among the parts: read_table, refusals and growth.
"""

import bz2
import gzip
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.dataset  # pandas would load it while it is timed
import pyarrow.parquet as pq
from common import RSS_UNITS_PER_MB, show
from pyarrow import feather

from posonly._utils.errors import InputError
from posonly.files.read import read_table
from posonly.ranking.input import read_input
from posonly.ranking.request import Request

MEGABYTE = 2**20
MEMORY_CAP = 1000 * MEGABYTE  # for a refusal, beyond what importing takes
PAST_THE_BYTES = 2100  # megabytes
PAST_THE_ROWS = 5_000_001
PAST_THE_COLUMNS = 50_001

ROWS_WRITTEN_AT_ONCE = 10_000  # by itself, pandas would write a wide table row by row

WRITERS = {
    "parquet": pd.DataFrame.to_parquet,
    "jsonl": partial(pd.DataFrame.to_json, orient="records", lines=True),
    "xlsx": partial(pd.DataFrame.to_excel, index=False),
}
PEERS = {
    "csv": pd.read_csv,
    "parquet": pd.read_parquet,
    "jsonl": partial(pd.read_json, lines=True),
    "xlsx": pd.read_excel,
}
# Each usual shape, as rows and columns, beside one that is ten times as long or as wide.
SHAPES = [
    ("csv", (100_000, 20), (1_000_000, 20)),
    ("csv", (100, 2_000), (100, 20_000)),
    ("parquet", (100_000, 20), (1_000_000, 20)),
    ("parquet", (100, 2_000), (100, 20_000)),
    ("jsonl", (100_000, 20), (1_000_000, 20)),
    ("xlsx", (5_000, 20), (50_000, 20)),
    ("xlsx", (100, 1_000), (100, 10_000)),
]
LONG, WIDE = (1_000_000, 20), (100, 20_000)
REPEATS = 5  # of which the median is shown
BYTES_WARMED = 1200 * MEGABYTE  # more than either reader takes


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measures(n_rows, n_columns, rng):
    """Three decimals after one digit could be thousands, which is the most work to settle."""
    columns = dict(enumerate(rng.uniform(1, 10, (n_columns, n_rows)).round(3)))
    for place in range(0, n_columns, 4):
        columns[place] = rng.choice(["north", "south", "east", "west"], n_rows)
    return pd.DataFrame(columns).add_prefix("x")


def records(n_rows, n_columns, rng):
    """An ID, a time, and then numbers, dates and categories, some with gaps or quotes."""

    def with_gaps(values):
        return pd.Series(values).mask(rng.random(n_rows) < 0.05)

    start = np.datetime64("2015-01-01T00:00:00")
    kinds = [
        lambda: rng.normal(size=n_rows),
        lambda: with_gaps(rng.normal(size=n_rows).round(4)),
        lambda: rng.integers(0, 100, n_rows),
        lambda: with_gaps(rng.choice(["North East", "south", "Zürich", "west"], n_rows)),
        lambda: rng.lognormal(5, 1, n_rows).round(2),
        lambda: rng.integers(0, 2, n_rows),
        lambda: rng.choice(["bolt, steel", "nut, brass", 'the "old" one', "plain"], n_rows),
        lambda: start + rng.integers(0, 3000, n_rows).astype("timedelta64[D]"),
        lambda: rng.uniform(1, 10, n_rows).round(3),
        lambda: with_gaps(rng.integers(0, 100_000, n_rows)).astype("Int64"),
    ]
    ids = [f"C{number:07}" for number in rng.permutation(n_rows)]
    others = {f"x{place}": kinds[place % len(kinds)]() for place in range(n_columns - 2)}
    return pd.DataFrame({"id": ids, "time": start + rng.integers(0, 3 * 10**8, n_rows), **others})


def write_table(path, n_rows, n_columns, draw=measures):
    rng = np.random.default_rng(0)
    table = draw(n_rows, n_columns, rng)
    table = pd.concat([table, pd.Series(rng.random(n_rows) < 0.2, dtype=int, name="known")], axis=1)
    if path.suffix == ".csv":
        decimals = "%.3f" if draw is measures else None
        table.to_csv(path, index=False, float_format=decimals, chunksize=ROWS_WRITTEN_AT_ONCE)
    else:
        WRITERS[path.suffix[1:]](table, path)


def read(path):
    read_input(Request([path], path.with_name("out.csv"), label="known"))


def refuse(path):
    cap = psutil.Process().memory_info().data + MEMORY_CAP
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    try:
        read(path)
    except InputError as error:
        assert "the limit" in str(error), error
    else:
        raise AssertionError(f"{path} was read")


def cost(function, path):
    """Return CPU seconds, and the megabytes by which the peak rose."""
    before = psutil.Process().memory_info().rss
    start = time.process_time()
    function(path)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / RSS_UNITS_PER_MB * 2**20
    return np.array([seconds, (peak - before) / MEGABYTE])


def cost_in_warm_memory(function, path):
    """Return the cost after a child has filled and freed memory, which leaves our peak as it is.

    A virtual machine may otherwise fetch idle memory from its host, at a cost that varies widely.
    """
    touch = f"import numpy; numpy.ones({BYTES_WARMED}, 'uint8')"
    subprocess.run([sys.executable, "-c", touch], check=True)
    return cost(function, path)


def against_pandas(folder, suffix, shape, draw):
    path = folder / f"table.{suffix}"
    apart(write_table, path, *shape, draw)
    readers = (read_table, PEERS[suffix])
    costs = [[apart(cost_in_warm_memory, each, path) for each in readers] for _ in range(REPEATS)]
    (seconds, megabytes), (peer_seconds, peer_megabytes) = np.median(costs, axis=0)
    return {
        "format": suffix,
        "table": draw.__name__,
        "shape": "{:,} x {:,}".format(*shape),
        "seconds": seconds,
        "MB": round(megabytes),
        "time / peer's": seconds / peer_seconds,
        "memory / peer's": megabytes / peer_megabytes,
    }


def growth(folder, suffix, usual, tenfold):
    path = folder / f"table.{suffix}"
    apart(write_table, path, *usual)
    usual_seconds, usual_megabytes = apart(cost, read, path)
    apart(write_table, path, *tenfold)
    seconds, megabytes = apart(cost, read, path)
    peer_seconds, peer_megabytes = apart(cost, PEERS[suffix], path)
    return {
        "format": suffix,
        "from": "{:,} x {:,}".format(*usual),
        "to": "{:,} x {:,}".format(*tenfold),
        "growth of time": seconds / usual_seconds,
        "of memory": megabytes / usual_megabytes,
        "seconds": seconds,
        "MB": round(megabytes),
        "time / peer's": seconds / peer_seconds,
        "memory / peer's": megabytes / peer_megabytes,
    }


def write_large_file(path):
    with path.open("wb") as file:
        file.truncate(PAST_THE_BYTES * MEGABYTE)


def write_packed(pack, path):
    path.write_bytes(pack(b"1,0\n" * (MEGABYTE // 4)) * PAST_THE_BYTES)


def write_large_zip(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("table.csv", "w", force_zip64=True) as member,
    ):
        for _ in range(PAST_THE_BYTES):
            member.write(b"1,0\n" * (MEGABYTE // 4))


def write_long_csv(path):
    path.write_bytes(b"x," * 20 + b"known\n" + (b"1.25," * 20 + b"0\n") * PAST_THE_ROWS)


def write_wide_csv(path):
    names = ",".join(f"x{number}" for number in range(PAST_THE_COLUMNS))
    path.write_text(f"{names}\n" + ("1," * (PAST_THE_COLUMNS - 1) + "0\n") * 1000)


def write_zeros(write, n_rows, n_columns, path):
    zeros = pa.array(np.zeros(n_rows))
    write(pa.table({f"x{number}": zeros for number in range(n_columns)}), path)


def write_repeated_text(path):
    texts = pa.DictionaryArray.from_arrays(np.zeros(1_000_000, np.int32), ["text " * 1000])
    pq.write_table(pa.table({"x": texts}), path, store_schema=False)


def write_sparse_json(n_rows, n_keys, path):
    path.write_text("".join(f'{{"known": 1, "x{row % n_keys}": 1}}\n' for row in range(n_rows)))


def write_long_stata(path):
    zeros = pd.DataFrame(np.zeros((PAST_THE_ROWS, 20), np.float32)).add_prefix("x")
    zeros.to_stata(path, write_index=False)


PAST_THE_LIMITS = {
    "text, bytes": write_large_file,
    "text, rows": write_long_csv,
    "text, columns": write_wide_csv,
    "gzip, bytes": partial(write_packed, gzip.compress),
    "bzip2, bytes": partial(write_packed, bz2.compress),
    "zip, bytes": write_large_zip,
    "parquet, bytes of numbers": partial(write_zeros, pq.write_table, 4_000_000, 150),
    "parquet, bytes of text": write_repeated_text,
    "parquet, rows": partial(write_zeros, pq.write_table, PAST_THE_ROWS, 40),
    "parquet, columns": partial(write_zeros, pq.write_table, 100, PAST_THE_COLUMNS),
    "Feather, bytes": partial(write_zeros, feather.write_feather, 4_000_000, 150),
    "Feather, rows": partial(write_zeros, feather.write_feather, PAST_THE_ROWS, 40),
    "JSON Lines, bytes": partial(write_sparse_json, 100_000, 40_000),
    "JSON Lines, rows": partial(write_sparse_json, PAST_THE_ROWS, 1),
    "JSON Lines, columns": partial(write_sparse_json, PAST_THE_COLUMNS, PAST_THE_COLUMNS),
    "Stata, rows": write_long_stata,
}


def refusal(folder, name):
    path = folder / "too-large"
    apart(PAST_THE_LIMITS[name], path)
    seconds, megabytes = apart(cost, refuse, path)
    return {"past the limit": name, "seconds": seconds, "MB": round(megabytes)}


PARTS = {
    "read_table": (against_pandas, product(["csv", "parquet"], [LONG, WIDE], [measures, records])),
    "refusals": (refusal, product(PAST_THE_LIMITS)),
    "growth": (growth, SHAPES),
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or PARTS:
            measure, cases = PARTS[part]
            show(pd.DataFrame([measure(Path(scratch), *case) for case in cases]), digits=1)

"""Read a frame from the bytes of a parquet file."""

import pandas as pd
import pyarrow as pa


def frame_from_parquet(content: bytes, *, check_pages: bool = False) -> pd.DataFrame:
    """pyarrow gets a copy of its own, because its threads let go of their input late.

    One that lets go of a Python object while Python exits aborts the process (apache/arrow#34314).
    """
    copy = pa.BufferOutputStream()
    copy.write(content)
    source = pa.BufferReader(copy.getvalue())
    return pd.read_parquet(source, engine="pyarrow", page_checksum_verification=check_pages)

from unittest import mock

import pandas as pd
from pandas.testing import assert_frame_equal

from posonly._utils.parquet import frame_from_parquet


def test_what_pyarrow_reads_from_holds_no_python_object():
    """A thread of pyarrow may keep it until Python exits, as the mock's record of calls does."""
    freed = []

    class Watched(bytes):
        def __del__(self):
            freed.append(True)

    frame = pd.DataFrame({"number": [1.5, 2.5], "text": ["a", "b"]})
    with mock.patch.object(pd, "read_parquet", wraps=pd.read_parquet):
        found = frame_from_parquet(Watched(frame.to_parquet()))
        assert freed
    assert_frame_equal(found, frame)

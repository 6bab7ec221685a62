import pandas as pd
import pytest

from truegauge.archive.export import write_table
from truegauge.archive.store import open_archive


@pytest.mark.parametrize(("name", "read"), [("rows.csv", pd.read_csv), ("rows.parquet", pd.read_parquet)])
def test_a_table_large_enough_for_several_threads_keeps_its_order(tmp_path, name, read):
    query = "SELECT 'P' || (n % 7) AS point, n FROM range(1_000_000) numbers(n) ORDER BY point, n"
    with open_archive(tmp_path / "archive.duckdb", write=True, create=True) as archive:
        archive.execute("SET threads = 4")
        assert write_table(archive, query, tmp_path / name, "UTC") == 1_000_000
    assert pd.MultiIndex.from_frame(read(tmp_path / name)).is_monotonic_increasing

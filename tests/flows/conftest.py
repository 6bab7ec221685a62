from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A site that takes dam files from dam/ and buoy files from fleet/. Call it to rewrite its truegauge.toml."""
    monkeypatch.chdir(tmp_path)
    for folder in ("dam", "fleet"):
        Path(folder).mkdir()

    def write(top="", dam="", buoy=""):
        Path("truegauge.toml").write_text(
            f"{top}\n[dam]\nsources = 'dam/*.csv'\noverdue_days = 0\n{dam}\n"
            f"[buoy]\nsources = 'fleet/*.csv'\noverdue_days = 0\n{buoy}"
        )
        return tmp_path / "truegauge.toml"

    write()
    return write


@pytest.fixture
def assert_flags_equal(sql):
    """Hold the archive's current flags and events to those of an in-memory result."""

    def compare(result, kind="dam", archive="archive.duckdb"):
        name, value = ("point", "value") if kind == "dam" else ("buoy", "lat")
        for table, expected, columns in (
            ("flags", result.flags, [name, "time", value, "flag", "reason", "explanation"]),
            ("events", result.events, [name, "kind", "start", "end", "explanation"]),
        ):
            found = sql(f"FROM {kind}_{table}", archive)
            pd.testing.assert_frame_equal(plain(found[columns]), plain(expected[columns].drop_duplicates()))

    def plain(table):
        times = {column: table[column].dt.tz_localize(None) for column in table.select_dtypes("datetimetz")}
        text = table.assign(**times).astype(object).map(lambda cell: "" if pd.isna(cell) else str(cell))
        return text.sort_values(list(text)).reset_index(drop=True)

    return compare
